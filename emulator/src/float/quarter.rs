//! The two FP8 formats of ipu21: no infinity, no -0, and 0x80 as the one NaN (manual 2.10.4.3).

use ipu_isa::abi::{QuarterFormat, power_of_two};

use super::order::Class;
use super::{Flags, Narrowing, half};

const NAN: u32 = QuarterFormat::NAN as u32;
const LARGEST: u32 = QuarterFormat::LARGEST as u32;

/// F143 or F152.
#[derive(Clone, Copy)]
pub(crate) struct Quarter(QuarterFormat);

/// The factor that the six bits of `$FP_SCL` stand for.
pub(crate) fn scale_factor(bits: u32) -> f32 {
    power_of_two((bits as i32) << 26 >> 26)
}

impl Quarter {
    const fn by_bit(bit: u32) -> Self {
        Self(match bit & 1 {
            1 => QuarterFormat::F143,
            _ => QuarterFormat::F152,
        })
    }

    /// The format that `$FP_NFMT` gives the AMP weights.
    pub(crate) const fn of_weights(formats: u32) -> Self {
        Self::by_bit(formats)
    }

    /// The format that `$FP_NFMT` gives the registers.
    pub(crate) const fn of_registers(formats: u32) -> Self {
        Self::by_bit(formats >> 1)
    }

    pub(crate) const fn fraction_bits(self) -> u32 {
        self.0.fraction_bits()
    }

    /// The value of a byte. The NaN is a signalling one.
    pub(crate) fn operand(self, bits: u32, flags: &mut Flags) -> f32 {
        flags.raise(Flags::INV, bits == NAN);
        self.0.widen(bits as u8)
    }

    /// Scales an f16 and rounds it to a byte.
    pub(crate) fn narrow(
        self,
        bits: u32,
        scale: f32,
        narrowing: Narrowing,
        flags: &mut Flags,
    ) -> u32 {
        let value = half::operand(bits, flags) * scale;
        let (byte, saturated) = self.0.round(value, narrowing.noise);
        flags.raise(Flags::OFLO, saturated);
        if saturated && narrowing.nanoo {
            *flags |= Flags::INV;
            return NAN;
        }
        byte.into()
    }

    pub(crate) fn class(self, bits: u32) -> u32 {
        let class = match bits & LARGEST {
            _ if bits == NAN => Class::SignallingNan,
            0 => Class::Zero,
            magnitude if magnitude >> self.fraction_bits() == 0 => Class::Denormal,
            _ => Class::Normal,
        };
        class.code(bits > NAN)
    }
}

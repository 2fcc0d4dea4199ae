//! The two FP8 formats of ipu21: no infinity, no -0, and 0x80 as the one NaN (manual 2.10.4.3).

use super::order::Class;
use super::round::{Grid, power_of_two};
use super::{Flags, Narrowing, half};

const NAN: u32 = 0x80;
const LARGEST: u32 = 0x7f;

/// F143 or F152.
#[derive(Clone, Copy)]
pub(crate) struct Quarter(Grid);

/// The factor that the six bits of `$FP_SCL` stand for.
pub(crate) fn scale_factor(bits: u32) -> f32 {
    power_of_two((bits as i32) << 26 >> 26)
}

impl Quarter {
    const fn by_bit(bit: u32) -> Self {
        Self(match bit & 1 {
            1 => Grid {
                fraction_bits: 3,
                min_exponent: -7,
            },
            _ => Grid {
                fraction_bits: 2,
                min_exponent: -15,
            },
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

    /// The value of a byte. The NaN is a signalling one.
    pub(crate) fn operand(self, bits: u32, flags: &mut Flags) -> f32 {
        if bits == NAN {
            *flags |= Flags::INV;
            return f32::NAN;
        }
        let magnitude = self.0.value(bits & LARGEST);
        if bits > NAN { -magnitude } else { magnitude }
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
        if value.is_nan() {
            return NAN;
        }
        let magnitude = self.0.round(value, narrowing.noise);
        flags.raise(Flags::OFLO, magnitude > LARGEST);
        if magnitude > LARGEST && narrowing.nanoo {
            *flags |= Flags::INV;
            return NAN;
        }
        u32::from(magnitude != 0 && value < 0.0) << 7 | magnitude.min(LARGEST)
    }

    pub(crate) fn class(self, bits: u32) -> u32 {
        let class = match bits & LARGEST {
            _ if bits == NAN => Class::SignallingNan,
            0 => Class::Zero,
            magnitude if magnitude >> self.0.fraction_bits == 0 => Class::Denormal,
            _ => Class::Normal,
        };
        class.code(bits > NAN)
    }
}

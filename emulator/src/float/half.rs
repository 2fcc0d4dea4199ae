//! f16 arithmetic: denormals are kept, no result is infinite, and an infinite operand is invalid
//! (manual 2.10.4.2).

use ipu_isa::abi::round_to_half;

use super::single::{self, Single};
use super::{Flags, Format, Narrowing};

/// The f16 format, in the low bits of a word.
pub(crate) struct Half;

const QUIET_NAN: u32 = 0x7ece;
const LARGEST: u32 = 0x7bff;

impl Format for Half {
    const SIGN: u32 = 1 << 15;
    const INFINITY: u32 = 0x7c00;
    const QUIET: u32 = 1 << 9;

    fn flush(bits: u32) -> u32 {
        bits
    }

    fn quiet_nan(_: &mut Flags) -> u32 {
        QUIET_NAN
    }
}

fn widen(bits: u32) -> f32 {
    ::half::f16::from_bits(bits as u16).to_f32_const()
}

/// The value of an arithmetic operand. Infinity is read as a signalling NaN.
#[inline(always)]
pub(crate) fn operand(bits: u32, flags: &mut Flags) -> f32 {
    /// The difference between the two formats' biases, as the exponent field of an f32.
    const REBIAS: u32 = (127 - 15) << 23;
    let magnitude = bits & 0x7fff;
    if (0x400..Half::INFINITY).contains(&magnitude) {
        return f32::from_bits((bits & Half::SIGN) << 16 | ((magnitude << 13) + REBIAS));
    }
    if bits & Half::INFINITY == Half::INFINITY {
        flags.raise(Flags::INV, bits & Half::QUIET == 0);
        return f32::NAN;
    }
    widen(bits)
}

/// `f16tof32`, which keeps infinities.
pub(crate) fn to_single(bits: u32, flags: &mut Flags) -> u32 {
    flags.raise(Flags::INV, Half::is_signalling(bits));
    single::pack(widen(bits), flags)
}

/// The bits of a result. An infinite one saturates like an overflow, but raises nothing here.
pub(crate) fn pack(value: f32, narrowing: Narrowing, flags: &mut Flags) -> u32 {
    if value.is_nan() {
        return QUIET_NAN;
    }
    let sign = value.to_bits() >> 16 & Half::SIGN;
    if value.is_finite() {
        let rounded = round_to_half(value, narrowing.noise);
        if Half::magnitude(rounded) <= LARGEST {
            return rounded;
        }
        *flags |= Flags::OFLO;
        flags.raise(Flags::INV, narrowing.nanoo);
    }
    if narrowing.nanoo {
        QUIET_NAN
    } else {
        sign | LARGEST
    }
}

/// An f32 rounded stochastically, or infinity if there is more to it than that.
#[inline(always)]
pub(crate) fn round_with_noise(bits: u32, noise: u32) -> u32 {
    round_to_half(f32::from_bits(bits), Some(noise))
}

/// `f32tof16`.
pub(crate) fn from_single(bits: u32, narrowing: Narrowing, flags: &mut Flags) -> u32 {
    let value = single::operand(bits, flags);
    if value.is_infinite() {
        *flags |= Flags::INV;
        return QUIET_NAN;
    }
    pack(value, narrowing, flags)
}

/// An accumulator as a result. Its overflow is reported now (manual 4.1.3.19).
pub(crate) fn read_out(sum: u32, narrowing: Narrowing, flags: &mut Flags) -> u32 {
    if Single::is_nan(sum) {
        return QUIET_NAN;
    }
    flags.raise(Flags::OFLO, single::read(sum).is_infinite());
    from_single(sum, narrowing, flags)
}

//! f32 arithmetic: IEEE, but with denormals flushed and a single NaN (manual 2.10.4.1).

use super::{Flags, Format};

/// The f32 format.
pub(crate) struct Single;

/// Assumed: the manual says only that it rounds to the f16 quiet NaN, 0x7ece.
const QUIET_NAN: u32 = 0x7fd9_c07e;

/// A denormal operand cannot have changed a sum that is zero or at least this. Also, every f32 from
/// here up is a whole multiple of the least normal one, so no sum of them is denormal.
pub(crate) const SAFE: f32 = f32::MIN_POSITIVE * (1 << 26) as f32;

impl Format for Single {
    const SIGN: u32 = 1 << 31;
    const INFINITY: u32 = 0x7f80_0000;
    const QUIET: u32 = 1 << 22;

    #[inline]
    fn flush(bits: u32) -> u32 {
        if bits & Self::INFINITY == 0 {
            bits & Self::SIGN
        } else {
            bits
        }
    }

    fn quiet_nan(flags: &mut Flags) -> u32 {
        *flags |= Flags::MADE_NAN;
        QUIET_NAN
    }
}

/// The value of an operand.
#[inline]
pub(crate) fn read(bits: u32) -> f32 {
    f32::from_bits(Single::flush(bits))
}

/// The value of an operand that raises INV if it is a signalling NaN.
#[inline]
pub(crate) fn operand(bits: u32, flags: &mut Flags) -> f32 {
    flags.raise(Flags::INV, Single::is_signalling(bits));
    read(bits)
}

/// The bits of a result.
#[inline]
pub(crate) fn pack(value: f32, flags: &mut Flags) -> u32 {
    if value.is_nan() {
        Single::quiet_nan(flags)
    } else {
        Single::flush(value.to_bits())
    }
}

#[inline(always)]
fn arithmetic(x: u32, y: u32, flags: &mut Flags, operation: impl Fn(f32, f32) -> f32) -> u32 {
    let result = operation(f32::from_bits(x), f32::from_bits(y));
    let is_denormal = |bits: u32| (bits << 1).wrapping_sub(1) < 0x00ff_ffff;
    if result.is_normal() && !is_denormal(x) && !is_denormal(y) {
        return result.to_bits();
    }
    let (bits, raised) = unusual(x, y, operation(read(x), read(y)));
    *flags |= raised;
    bits
}

/// The bits and flags of an arithmetic result that may be anything.
#[inline(never)]
fn unusual(x: u32, y: u32, result: f32) -> (u32, Flags) {
    let (a, b, mut flags) = (read(x), read(y), Flags::empty());
    if result.is_nan() {
        let signalling = Single::is_signalling(x) || Single::is_signalling(y);
        flags.raise(Flags::INV, signalling || !(a.is_nan() || b.is_nan()));
    } else if result.is_infinite() && a.is_finite() && b.is_finite() {
        // Only a division is infinite with a zero operand.
        flags |= if b == 0.0 { Flags::DIV0 } else { Flags::OFLO };
    }
    (pack(result, &mut flags), flags)
}

#[inline(always)]
pub(crate) fn add(x: u32, y: u32, flags: &mut Flags) -> u32 {
    let sum = f32::from_bits(x) + f32::from_bits(y);
    match is_beyond_denormals(sum) {
        true => sum.to_bits(),
        false => arithmetic(x, y, flags, |a, b| a + b),
    }
}

#[inline(always)]
pub(crate) fn sub(x: u32, y: u32, flags: &mut Flags) -> u32 {
    arithmetic(x, y, flags, |a, b| a - b)
}

#[inline(always)]
pub(crate) fn mul(x: u32, y: u32, flags: &mut Flags) -> u32 {
    arithmetic(x, y, flags, |a, b| a * b)
}

pub(crate) fn div(x: u32, y: u32, flags: &mut Flags) -> u32 {
    arithmetic(x, y, flags, |a, b| a / b)
}

pub(crate) fn abs_add(x: u32, y: u32, flags: &mut Flags) -> u32 {
    arithmetic(x, y, flags, |a, b| a.abs() + b.abs())
}

/// Whether a sum is finite, and at least [`SAFE`].
#[inline(always)]
fn is_beyond_denormals(sum: f32) -> bool {
    (SAFE.to_bits() << 1..Single::INFINITY << 1).contains(&(sum.to_bits() << 1))
}

/// Adds to an accumulator, where overflow and opposite infinities raise nothing (manual 2.10.9).
#[inline(always)]
pub(crate) fn accumulate(sum: u32, value: f32, flags: &mut Flags) -> u32 {
    let result = f32::from_bits(sum) + value;
    match is_beyond_denormals(result) {
        true => result.to_bits(),
        false => pack(read(sum) + value, flags),
    }
}

/// `sum + x * y`, with the product rounded and flushed first (manual 4.1.3.27).
#[inline(always)]
pub(crate) fn mac(sum: u32, x: u32, y: u32, flags: &mut Flags) -> u32 {
    let mut raised = Flags::empty();
    let product = mul(x, y, &mut raised);
    *flags |= raised & Flags::INV;
    accumulate(sum, f32::from_bits(product), flags)
}

/// An accumulator as a result. Its overflow is reported now (manual 4.1.3.19).
#[inline]
pub(crate) fn read_out(sum: u32, flags: &mut Flags) -> u32 {
    flags.raise(Flags::OFLO, read(sum).is_infinite());
    pack(read(sum), flags)
}

/// `f32int`.
pub(crate) fn integral(x: u32, mode: u32, flags: &mut Flags) -> u32 {
    let round = match mode & 7 {
        1 => f32::ceil,
        2 => f32::floor,
        3 => f32::trunc,
        4 => f32::round,
        _ => f32::round_ties_even,
    };
    pack(round(operand(x, flags)), flags)
}

/// The nearest integer. There is no saturation: anything outside `least..=most` gives `least`.
pub(crate) fn to_integer(x: u32, least: i64, most: i64, flags: &mut Flags) -> u32 {
    let rounded = f64::from(read(x).round_ties_even());
    let fits = least as f64 <= rounded && rounded <= most as f64;
    flags.raise(Flags::INV, !fits);
    (if fits { rounded as i64 } else { least }) as u32
}

/// Maps an integer of `bits` bits into (-0.5, 0.5), symmetrically.
pub(crate) fn symmetric_unit(value: u32, bits: u32) -> f32 {
    let range = (1_u64 << bits) as f64;
    ((2.0 * f64::from(value) + 1.0 - range) / (2.0 * range)) as f32
}

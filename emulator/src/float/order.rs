//! Comparisons, extremes and classes, which are alike for f32 and f16 (manual 2.10.8, 4.1.3.50).

use super::{Flags, Format};
use std::cmp::Ordering;

/// A key that sorts numbers, with -0 below +0.
fn rank<F: Format>(bits: u32) -> i64 {
    let magnitude = i64::from(F::magnitude(bits));
    if bits & F::SIGN == 0 {
        magnitude
    } else {
        !magnitude
    }
}

/// How two operands compare. Any NaN, even a quiet one, is invalid.
pub(crate) fn compare<F: Format>(x: u32, y: u32, flags: &mut Flags) -> Option<Ordering> {
    let (x, y) = (F::flush(x), F::flush(y));
    if F::is_nan(x) || F::is_nan(y) {
        *flags |= Flags::INV;
        None
    } else if F::magnitude(x | y) == 0 {
        Some(Ordering::Equal)
    } else {
        Some(rank::<F>(x).cmp(&rank::<F>(y)))
    }
}

/// `y` if it stands to `x` as `wanted`, else `x`. A number beats a quiet NaN.
fn extreme<F: Format>(x: u32, y: u32, wanted: Ordering, flags: &mut Flags) -> u32 {
    let (x, y) = (F::flush(x), F::flush(y));
    if F::is_signalling(x) || F::is_signalling(y) {
        *flags |= Flags::INV;
        F::quiet_nan(flags)
    } else if !F::is_nan(y) && (F::is_nan(x) || rank::<F>(y).cmp(&rank::<F>(x)) == wanted) {
        y
    } else {
        x
    }
}

pub(crate) fn max<F: Format>(x: u32, y: u32, flags: &mut Flags) -> u32 {
    extreme::<F>(x, y, Ordering::Greater, flags)
}

pub(crate) fn min<F: Format>(x: u32, y: u32, flags: &mut Flags) -> u32 {
    extreme::<F>(x, y, Ordering::Less, flags)
}

pub(crate) fn abs_max<F: Format>(x: u32, y: u32, flags: &mut Flags) -> u32 {
    max::<F>(F::magnitude(x), F::magnitude(y), flags)
}

pub(crate) fn clamp<F: Format>(x: u32, low: u32, high: u32, flags: &mut Flags) -> u32 {
    if [x, low, high].into_iter().any(F::is_nan) {
        flags.raise(Flags::INV, [x, low, high].into_iter().any(F::is_signalling));
        F::quiet_nan(flags)
    } else if compare::<F>(x, high, flags) == Some(Ordering::Greater) {
        F::flush(high)
    } else {
        max::<F>(x, low, flags)
    }
}

/// The kinds of value that the `class` instructions tell apart.
#[derive(Clone, Copy)]
pub(super) enum Class {
    SignallingNan,
    QuietNan,
    Infinity,
    Zero,
    Denormal,
    Normal,
}

impl Class {
    /// Working code fixes 1, 2 and 5, and that 3 and 4 are the infinities. The rest is assumed.
    pub(super) const fn code(self, negative: bool) -> u32 {
        let positive = !negative as u32;
        match self {
            Self::SignallingNan => 1,
            Self::QuietNan => 2,
            Self::Infinity => 3 + positive,
            Self::Zero => 5 + positive,
            Self::Denormal => 7 + positive,
            Self::Normal => 9 + positive,
        }
    }
}

pub(crate) fn class<F: Format>(bits: u32) -> u32 {
    let class = match F::magnitude(F::flush(bits)) {
        _ if F::is_signalling(bits) => Class::SignallingNan,
        _ if F::is_nan(bits) => Class::QuietNan,
        0 => Class::Zero,
        magnitude if magnitude == F::INFINITY => Class::Infinity,
        magnitude if magnitude & F::INFINITY == 0 => Class::Denormal,
        _ => Class::Normal,
    };
    class.code(bits & F::SIGN != 0)
}

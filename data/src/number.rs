//! A double or a 64-bit integer, and the forms in which a tile can compare it.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Neg;

/// Doubles hold every integer up to this one.
pub(crate) const GAPS_START: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A double or a 64-bit integer, held exactly. Numbers compare by value, whichever they were made
/// from. The two zeros are equal, and NaN is above everything else.
///
/// ```
/// use ipu_data::Number;
///
/// assert!(Number::from(9_007_199_254_740_993_i64) > Number::from(9_007_199_254_740_992.0));
/// assert_eq!(Number::from(-0.0), Number::from(0_u64));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Number {
    /// The number, rounded towards zero.
    double: f64,
    /// What that takes from the magnitude of an integer: less than 2¹¹.
    rest: u16,
}

impl Number {
    /// Zero.
    pub const ZERO: Self = Self {
        double: 0.0,
        rest: 0,
    };

    /// Whether it is NaN.
    pub fn is_nan(self) -> bool {
        self.double.is_nan()
    }

    /// The absolute value.
    pub fn abs(self) -> Self {
        let double = self.double.abs();
        Self { double, ..self }
    }

    /// The value, if it is an integer whose magnitude is from 2⁵³ to below 2⁶⁴.
    pub fn long_integer(self) -> Option<i128> {
        let magnitude = self.double.abs();
        (GAPS_START..u64::MAX as f64)
            .contains(&magnitude)
            .then(|| (magnitude as i128 + i128::from(self.rest)) * self.double.signum() as i128)
    }

    /// The value, or else its odd neighbour among the doubles. That rounds to a float or a half as
    /// the number itself does, which the nearest double may not.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.double.to_bits() | u64::from(self.rest != 0))
    }

    /// The nearest double.
    pub(crate) fn nearest(self) -> f64 {
        self.long_integer().map_or(self.double, |long| long as f64)
    }

    /// What it has beyond [`Self::nearest`].
    pub(crate) fn excess(self) -> i16 {
        (self.long_integer()).map_or(0, |long| (long - long as f64 as i128) as i16)
    }

    /// The number that has this nearest double and this excess.
    pub(crate) fn with_excess(nearest: f64, excess: i16) -> Self {
        match excess {
            0 => nearest.into(),
            _ => Self::from_integer(nearest as i128 + i128::from(excess)),
        }
    }

    /// An integer of over 64 bits becomes the nearest double.
    pub(crate) fn from_integer(integer: i128) -> Self {
        match u64::try_from(integer.unsigned_abs()) {
            Ok(magnitude) if integer < 0 => -Self::from(magnitude),
            Ok(magnitude) => magnitude.into(),
            Err(_) => (integer as f64).into(),
        }
    }

    /// The sum, which is exact for integers.
    pub(crate) fn plus(self, other: Self) -> Self {
        let integer = |number: Self| {
            let whole = number.double.fract() == 0.0 && number.double.abs() <= u64::MAX as f64;
            whole.then(|| number.long_integer().unwrap_or(number.double as i128))
        };
        match integer(self).zip(integer(other)) {
            Some((a, b)) => Self::from_integer(a + b),
            None => (self.nearest() + other.nearest()).into(),
        }
    }

    /// The least double that is not below it. A double is below the one if it is below the other.
    pub fn ceil_to_double(self) -> f64 {
        if self.rest != 0 && self.double > 0.0 {
            self.double.next_up()
        } else {
            self.double
        }
    }

    /// The same among the floats, less the denormals, which the chip reads as zero.
    pub fn ceil_to_float(self) -> f32 {
        let double = self.ceil_to_double();
        let float = match double as f32 {
            nearest if f64::from(nearest) < double => nearest.next_up(),
            nearest => nearest,
        };
        match float.is_subnormal() {
            true if float > 0.0 => f32::MIN_POSITIVE,
            true => 0.0,
            false => float,
        }
    }

    /// The number as an integer of 96 bits in ones' complement, which has the same order. The
    /// magnitude is the bits of the double, and then a word for the rest.
    pub fn key(self) -> i128 {
        let magnitude = i128::from(self.double.abs().to_bits()) << 32 | i128::from(self.rest);
        if self.double < 0.0 {
            !magnitude
        } else {
            magnitude
        }
    }
}

impl From<f64> for Number {
    fn from(double: f64) -> Self {
        Self { double, rest: 0 }
    }
}

impl From<u64> for Number {
    fn from(integer: u64) -> Self {
        let dropped = (u64::BITS - f64::MANTISSA_DIGITS).saturating_sub(integer.leading_zeros());
        let rest = integer % (1 << dropped);
        Self {
            double: (integer - rest) as f64,
            rest: rest as u16,
        }
    }
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self::from_integer(integer.into())
    }
}

impl Neg for Number {
    type Output = Self;

    fn neg(self) -> Self {
        let double = -self.double;
        Self { double, ..self }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Number {}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self.long_integer() {
            Some(integer) => integer.to_string(),
            None => format!("{:?}", self.double),
        };
        f.pad(text.strip_suffix(".0").unwrap_or(&text))
    }
}

//! One value of a tile type, and the rules by which a number in a file becomes one.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use half::f16;
use ipu_isa::abi::{QuarterFormat, Scalar, nearest_half};

/// One value of a scalar type. Equality compares the bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    scalar: Scalar,
    bits: u64,
}

impl Value {
    /// The value in the low bits.
    pub fn from_bits(scalar: Scalar, bits: u64) -> Self {
        Self {
            scalar,
            bits: bits & mask(scalar),
        }
    }

    /// The values that lie side by side in `bytes`, little-endian.
    pub fn decode(scalar: Scalar, bytes: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        let values = bytes.chunks_exact(scalar.size() as usize);
        values.map(move |bytes| Self::from_bits(scalar, little_endian(bytes)))
    }

    /// Its type.
    pub fn scalar(self) -> Scalar {
        self.scalar
    }

    /// Its bits, extended with zeros.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The integer, unless the type is `quarter`, `half`, `float` or `double`.
    pub fn to_integer(self) -> Option<i128> {
        let unused = 64 - 8 * self.scalar.size();
        match self.scalar {
            scalar if scalar.is_float() => None,
            scalar if scalar.is_signed_integer() => {
                Some(((self.bits << unused).cast_signed() >> unused).into())
            }
            _ => Some(self.bits.into()),
        }
    }

    /// The number, which is exact for every type but the 64-bit integers.
    pub fn to_f64(self) -> f64 {
        match (self.to_integer(), self.scalar) {
            (Some(integer), _) => integer as f64,
            (None, Scalar::F8(format)) => format.widen(self.bits as u8).into(),
            (None, Scalar::F16) => f16::from_bits(self.bits as u16).to_f64(),
            (None, Scalar::F64) => f64::from_bits(self.bits),
            (None, _) => f32::from_bits(self.bits as u32).into(),
        }
    }

    /// Its position among the values of its type. Both zeros are at 0.
    pub fn rank(self) -> i128 {
        self.to_integer().unwrap_or_else(|| {
            let magnitude = self.bits & mask(self.scalar) >> 1;
            i128::from(magnitude) * if magnitude == self.bits { 1 } else { -1 }
        })
    }
}

impl fmt::Display for Value {
    /// Writes the shortest text that a case file reads back as the same number.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.to_f64();
        let text = match (self.scalar, self.to_integer()) {
            (Scalar::Bool, Some(flag @ 0..=1)) => (flag == 1).to_string(),
            (_, Some(integer)) => integer.to_string(),
            _ if number.is_nan() => "nan".to_owned(),
            (Scalar::F16, _) if number.fract() != 0.0 => {
                let rounded =
                    (0..5).filter_map(|digits| format!("{number:.digits$e}").parse().ok());
                let same = |&short: &f64| nearest_half(short).to_f64() == number;
                format!("{:?}", rounded.into_iter().find(same).unwrap_or(number))
            }
            (Scalar::F64, _) => format!("{number:?}"),
            _ => format!("{:?}", number as f32),
        };
        f.pad(text.strip_suffix(".0").unwrap_or(&text))
    }
}

/// A number as a file gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    /// A whole number.
    Integer(i128),
    /// Any other.
    Float(f64),
    /// The bits of a value, whatever its type.
    Bits(u64),
}

/// Why a number is no value of a type.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
#[non_exhaustive]
pub enum LiteralError {
    #[error("{number} does not fit in `{scalar}`, which holds {} to {}", .range.start(), .range.end())]
    Range {
        number: String,
        scalar: Scalar,
        range: Box<RangeInclusive<i128>>,
    },
    #[error("{0:?} is too large for `{1}`; write `inf` if infinity is meant")]
    Overflow(f64, Scalar),
    #[error("{0:?} is too large for `quarter`, which holds up to {1} in this format")]
    QuarterOverflow(f64, f64),
    #[error("{0:?} is not a whole number, as `{1}` needs")]
    Fraction(f64, Scalar),
    #[error("{0:#x} has more bits than `{1}`")]
    Bits(u64, Scalar),
    #[error("\"{0}\" is neither a number nor a bit pattern such as \"0x7fc00000\"")]
    Text(String),
}

impl Literal {
    /// Floating-point types round to nearest, ties to even. Nothing else may change the number.
    pub fn to_value(self, scalar: Scalar) -> Result<Value, LiteralError> {
        let out_of_range = |number| {
            let range = Box::new(integer_range(scalar));
            Err(LiteralError::Range {
                number,
                scalar,
                range,
            })
        };
        let fits = |integer| integer_range(scalar).contains(&integer);
        let bits = match self {
            Self::Bits(bits) if bits > mask(scalar) => {
                return Err(LiteralError::Bits(bits, scalar));
            }
            Self::Bits(bits) => bits,
            Self::Integer(integer) if scalar == Scalar::F32 => (integer as f32).to_bits().into(),
            Self::Integer(integer) if scalar.is_float() => float_bits(integer as f64, scalar)?,
            Self::Integer(integer) if fits(integer) => integer as u64,
            Self::Integer(integer) => return out_of_range(integer.to_string()),
            Self::Float(float) if scalar.is_float() => float_bits(float, scalar)?,
            Self::Float(float) if float.fract() != 0.0 => {
                return Err(LiteralError::Fraction(float, scalar));
            }
            Self::Float(float) if fits(float as i128) => float as i128 as u64,
            Self::Float(float) => return out_of_range(format!("{float:?}")),
        };
        Ok(Value::from_bits(scalar, bits))
    }
}

impl From<Value> for Literal {
    fn from(value: Value) -> Self {
        value
            .to_integer()
            .map_or(Self::Float(value.to_f64()), Self::Integer)
    }
}

impl FromStr for Literal {
    type Err = LiteralError;

    /// Reads what TOML has no number for: bit patterns, and integers from 2^63 on.
    fn from_str(text: &str) -> Result<Self, LiteralError> {
        let number = match (text.strip_prefix("0x"), text) {
            (Some(digits), _) => u64::from_str_radix(digits, 16).ok().map(Self::Bits),
            (None, "nan" | "inf" | "-inf") => text.parse().ok().map(Self::Float),
            (None, _) => text.parse().ok().map(Self::Integer),
        };
        number.ok_or_else(|| LiteralError::Text(text.to_owned()))
    }
}

pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn mask(scalar: Scalar) -> u64 {
    u64::MAX >> (64 - 8 * scalar.size())
}

pub(super) fn integer_range(scalar: Scalar) -> RangeInclusive<i128> {
    let all = i128::from(mask(scalar));
    match scalar {
        Scalar::Bool => 0..=1,
        _ if scalar.is_signed_integer() => -(all / 2) - 1..=all / 2,
        _ => 0..=all,
    }
}

fn float_bits(number: f64, scalar: Scalar) -> Result<u64, LiteralError> {
    let bits = match scalar {
        Scalar::F8(format) => format
            .nearest(number)
            .ok_or_else(|| {
                LiteralError::QuarterOverflow(number, format.widen(QuarterFormat::LARGEST).into())
            })?
            .into(),
        Scalar::F16 => nearest_half(number).to_bits().into(),
        Scalar::F64 if number.is_nan() => 0x7ff8 << 48,
        Scalar::F64 => number.to_bits(),
        _ if number.is_nan() => 0x7fc0_0000,
        _ => (number as f32).to_bits().into(),
    };
    if number.is_finite() && Value::from_bits(scalar, bits).to_f64().is_infinite() {
        return Err(LiteralError::Overflow(number, scalar));
    }
    Ok(bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_once_to_nearest_even() {
        let bits = |number| {
            Literal::Float(number)
                .to_value(Scalar::F16)
                .map(Value::bits)
        };
        let tie = 1.0 + 1.0 / 2048.0;
        assert_eq!(bits(tie), Ok(0x3c00));
        assert_eq!(bits(tie + 1e-12), Ok(0x3c01));
        assert_eq!(bits(-tie - 1e-12), Ok(0xbc01));
        assert_eq!(bits(tie + 1.0 / 1024.0 - 1e-12), Ok(0x3c01));
        assert_eq!(bits(1e-300), Ok(0));
        assert_eq!(bits(65_519.999_999), Ok(0x7bff));
        assert_eq!(
            bits(65520.0),
            Err(LiteralError::Overflow(65520.0, Scalar::F16))
        );
    }

    #[test]
    fn every_half_prints_as_text_that_reads_back() {
        for value in (0..=0xffff)
            .step_by(3)
            .map(|bits| Value::from_bits(Scalar::F16, bits))
        {
            let read = Literal::Float(value.to_string().parse().unwrap()).to_value(Scalar::F16);
            assert!(read == Ok(value) || value.to_f64().is_nan(), "{value}");
        }
        assert_eq!(Value::from_bits(Scalar::F16, 0x2e66).to_string(), "0.1");
        assert_eq!(Value::from_bits(Scalar::F16, 0x7bff).to_string(), "65504");
    }
}

//! Types and numbers, with the arithmetic of C++ and IEEE 754, worked in `i128` and `f64`.
//!
//! An operation gives `None` where C++ leaves it undefined, and where the tile is known to differ
//! from IEEE 754: at infinities, and at the denormals of `float`.

use std::cmp::Ordering;
use std::fmt;

use half::f16;

/// The type of a lane, with its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Signed(u32),
    Unsigned(u32),
    Real(u32),
}

use Scalar::{Real, Signed, Unsigned};

pub const INT: Scalar = Signed(32);
pub const SCALARS: [Scalar; 11] = [
    Real(32),
    Real(16),
    INT,
    Unsigned(32),
    Signed(16),
    Unsigned(16),
    Signed(8),
    Unsigned(8),
    Signed(64),
    Unsigned(64),
    Real(64),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Int(i128),
    Float(f64),
}

use Number::{Float, Int};

impl Number {
    pub fn int(self) -> i128 {
        let Int(value) = self else {
            panic!("{self:?} is not an integer")
        };
        value
    }

    pub fn float(self) -> f64 {
        let Float(value) = self else {
            panic!("{self:?} is not a float")
        };
        value
    }

    pub fn is_nan(self) -> bool {
        matches!(self, Float(value) if value.is_nan())
    }

    pub fn compare(self, operator: &str, other: Self) -> bool {
        match self.partial_cmp(&other) {
            None => operator == "!=",
            Some(Ordering::Less) => matches!(operator, "<" | "<=" | "!="),
            Some(Ordering::Equal) => matches!(operator, "==" | "<=" | ">="),
            Some(Ordering::Greater) => matches!(operator, ">" | ">=" | "!="),
        }
    }
}

impl Scalar {
    pub fn bits(self) -> u32 {
        let (Signed(bits) | Unsigned(bits) | Real(bits)) = self;
        bits
    }

    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    pub fn is_real(self) -> bool {
        matches!(self, Real(_))
    }

    pub fn times(self, lanes: usize) -> Type {
        Type {
            scalar: self,
            lanes,
        }
    }

    pub fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits();
        match self {
            Signed(_) => value << spare >> spare,
            _ => ((value as u128) << spare >> spare) as i128,
        }
    }

    fn holds(self, value: i128) -> bool {
        self.wrap(value) == value
    }

    /// To nearest, and to even at a tie.
    pub fn round(self, value: f64) -> Option<Number> {
        let (rounded, least, most) = match self.bits() {
            16 => {
                let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
                let step = 2_f64.powi(exponent.clamp(-14, 16) - 10);
                ((value / step).round_ties_even() * step, 0.0, 65504.0)
            }
            32 => (
                f64::from(value as f32),
                f32::MIN_POSITIVE.into(),
                f32::MAX.into(),
            ),
            _ => (value, f64::MIN_POSITIVE, f64::MAX),
        };
        let is_unusual = rounded.abs() > most || value != 0.0 && value.abs() < least;
        (!is_unusual).then_some(Float(rounded))
    }

    pub fn convert(self, number: Number) -> Option<Number> {
        match (self, number) {
            (Real(32), Int(value)) => self.round((value as f32).into()),
            (Real(_), Int(value)) => self.round(value as f64),
            (Real(_), Float(value)) => self.round(value),
            (_, Int(value)) => Some(Int(self.wrap(value))),
            (_, Float(value)) => {
                (!value.is_nan() && self.holds(value as i128)).then_some(Int(value as i128))
            }
        }
    }

    pub fn encode(self, number: Number) -> Vec<u8> {
        let bits = match (self.bits(), number) {
            (_, Int(value)) => value as u64,
            (16, Float(value)) => f16::from_f64(value).to_bits().into(),
            (32, Float(value)) => (value as f32).to_bits().into(),
            (_, Float(value)) => value.to_bits(),
        };
        bits.to_le_bytes()[..self.bytes()].to_vec()
    }

    pub fn decode(self, bytes: &[u8]) -> Number {
        let bits = bytes
            .iter()
            .rev()
            .fold(0, |bits, byte| bits << 8 | u64::from(*byte));
        match self {
            Real(16) => Float(f16::from_bits(bits as u16).into()),
            Real(32) => Float(f32::from_bits(bits as u32).into()),
            Real(_) => Float(f64::from_bits(bits)),
            _ => Int(self.wrap(bits.into())),
        }
    }

    /// The `typedef`s of this type and its vectors.
    pub fn declarations(self) -> String {
        let name = match self.bits() {
            16 if self.is_real() => "__fp16",
            32 if self.is_real() => "float",
            64 if self.is_real() => "double",
            8 => "char",
            16 => "short",
            32 => "int",
            _ => "long long",
        };
        let sign = match self {
            Signed(_) => "signed ",
            Unsigned(_) => "unsigned ",
            Real(_) => "",
        };
        let vectors = [2, 4].map(|lanes| self.times(lanes));
        let vectors = vectors.map(|ty| {
            format!(
                "typedef {self} {ty} __attribute__((vector_size({})));\n",
                ty.bytes()
            )
        });
        format!("typedef {sign}{name} {self};\n{}", vectors.concat())
    }
}

impl Type {
    pub fn bytes(self) -> usize {
        self.scalar.bytes() * self.lanes
    }

    /// A binary operator on one lane. Narrow integers are promoted, unless they are in a vector.
    pub fn apply(self, operator: &str, left: Number, right: Number) -> Option<Number> {
        if let (Float(left), Float(right)) = (left, right) {
            return self.scalar.round(match operator {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                _ if right == 0.0 => return None,
                _ => left / right,
            });
        }
        let promoted = if self.lanes == 1 && self.scalar.bits() < 32 {
            INT
        } else {
            self.scalar
        };
        let (left, right) = (left.int(), right.int());
        let exact = match operator {
            "+" => left + right,
            "-" => left - right,
            "*" => left.wrapping_mul(right),
            "/" => left.checked_div(right)?,
            "%" => promoted
                .holds(left.checked_div(right)?)
                .then(|| left % right)?,
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "<<" => (left >= 0).then(|| left << right)?,
            _ => left >> right,
        };
        (matches!(promoted, Unsigned(_)) || promoted.holds(exact))
            .then(|| Int(self.scalar.wrap(exact)))
    }

    /// A constant, in C++.
    pub fn literal(self, lanes: &[Number]) -> String {
        let lanes = lanes.iter().map(|lane| match *lane {
            Float(value) => format!("{}({value:?})", self.scalar),
            Int(value) if INT.holds(value) => format!("{}({value})", self.scalar),
            Int(value) => format!("{}({:#x}ULL)", self.scalar, value as u64),
        });
        let lanes = Vec::from_iter(lanes).join(", ");
        if self.lanes == 1 {
            lanes
        } else {
            format!("{self}{{{lanes}}}")
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Signed(bits) => write!(out, "i{bits}"),
            Unsigned(bits) => write!(out, "u{bits}"),
            Real(bits) => write!(out, "f{bits}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            1 => write!(out, "{}", self.scalar),
            lanes => write!(out, "{}x{lanes}", self.scalar),
        }
    }
}

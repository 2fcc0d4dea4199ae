//! The registers that each type takes, and those that a function must preserve.

use super::{Element, FieldType, Scalar, Shape};
use crate::{Register, RegisterFile, RegisterGroup};

/// The registers that one value takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterClass {
    /// One `$m` register: integers and pointers.
    Main,
    /// An `$m` pair: `uint2`, `long long` and packed addresses.
    MainPair,
    /// One `$a` register: `float`, `half` and `half2`.
    Aux,
    /// An `$a` pair: `float2` and `half4`.
    AuxPair,
    /// Four `$a` registers: `float4` and `half8`.
    AuxQuad,
}

impl RegisterClass {
    /// Every class.
    pub const ALL: &[Self] = &[
        Self::Main,
        Self::MainPair,
        Self::Aux,
        Self::AuxPair,
        Self::AuxQuad,
    ];

    /// Its file, and the number of its registers.
    pub const fn shape(self) -> (RegisterFile, u8) {
        match self {
            Self::Main => (RegisterFile::Main, 1),
            Self::MainPair => (RegisterFile::Main, 2),
            Self::Aux => (RegisterFile::Aux, 1),
            Self::AuxPair => (RegisterFile::Aux, 2),
            Self::AuxQuad => (RegisterFile::Aux, 4),
        }
    }

    /// The class with this [shape](Self::shape).
    pub fn with_shape(file: RegisterFile, count: u8) -> Option<Self> {
        let mut all = Self::ALL.iter().copied();
        all.find(|class| class.shape() == (file, count))
    }

    /// The class that these registers belong to.
    pub fn of_group(group: RegisterGroup) -> Option<Self> {
        Self::with_shape(group.first().file(), group.count())
    }

    /// The class that holds a value of this type. All that is not one plain value is a pointer.
    pub fn of_type(ty: &FieldType) -> Option<Self> {
        let count = ty.element.size().div_ceil(4) as u8;
        match ty.shape {
            Shape::Value(1) if ty.element.scalar.is_float() && ty.element.scalar != Scalar::F64 => {
                Self::with_shape(RegisterFile::Aux, count)
            }
            Shape::Value(1) => Self::with_shape(RegisterFile::Main, count),
            _ => Some(Self::Main),
        }
    }

    /// The groups of this class in its file, lowest first.
    pub fn groups(self) -> impl Iterator<Item = RegisterGroup> {
        let (file, count) = self.shape();
        let firsts = (0..file.writable()).step_by(count.into());
        firsts.filter_map(move |first| RegisterGroup::new(Register::new(file, first), count))
    }

    /// Those that carry arguments and results: within `$m0` to `$m3`, or `$a0` to `$a5`. Each
    /// argument takes the lowest that is still free, and the result the lowest of all.
    pub fn arguments(self) -> impl Iterator<Item = RegisterGroup> {
        let (file, count) = self.shape();
        let registers = if file == RegisterFile::Main { 4 } else { 6 };
        self.groups().take((registers / count).into())
    }
}

impl Element {
    /// Whether it is too wide for Graphcore's compiler to give an `r`
    /// operand, which takes 32 bits, or a vector of 64.
    pub const fn is_too_wide(self) -> bool {
        self.size() > 8 || self.scalar.size() == 8
    }
}

/// Whether a function must leave `register` as it was: `$m7` to `$m10`, `$sp`, `$a6` and `$a7`.
pub const fn is_preserved(register: Register) -> bool {
    matches!(
        (register.file(), register.number()),
        (RegisterFile::Main, 7..=11) | (RegisterFile::Aux, 6..=7)
    )
}

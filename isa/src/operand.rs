//! The kinds of operand, and the values that each takes.

use crate::RegisterFile;
use std::fmt;
use std::ops::RangeInclusive;

/// What follows a register operand in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Suffix {
    /// Nothing.
    None,
    /// `:B` repeats an f32 across the lanes.
    Broadcast,
    /// `:BL` repeats the low f16.
    BroadcastLow,
    /// `:BU` repeats the high f16.
    BroadcastHigh,
    /// `+=` advances a pointer by a stride.
    Step,
    /// `++` advances a pointer by a fixed amount.
    Increment,
    /// `>>` shifts out a used mini-delta.
    Shift,
    /// `@` is replaced by the next delta.
    At,
}

impl Suffix {
    /// How it is written.
    pub const fn text(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Broadcast => ":B",
            Self::BroadcastLow => ":BL",
            Self::BroadcastHigh => ":BU",
            Self::Step => "+=",
            Self::Increment => "++",
            Self::Shift => ">>",
            Self::At => "@",
        }
    }
}

/// What one operand of a form accepts. A number in brackets is the width of the field in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    /// An aligned group of registers. Its value is the lowest register number.
    Register {
        /// The file that they come from.
        file: RegisterFile,
        /// 1, 2 or 4.
        count: u8,
        /// What must follow the name.
        suffix: Suffix,
    },
    /// A constant, zero-extended.
    Unsigned(u8),
    /// A constant, sign-extended.
    Signed(u8),
    /// A 32-bit constant, signed or not, whose low 20 bits are clear.
    Upper12,
    /// An unsigned constant, or a symbol.
    Absolute(u8),
    /// A branch target: a constant counts words, a symbol bytes.
    Branch(u8),
    /// The vertex offset of `run`, in words from the start of memory; or a symbol.
    RunOffset,
}

impl OperandKind {
    /// The least and the greatest value.
    pub const fn range(self) -> RangeInclusive<i64> {
        match self {
            Self::Register { count, .. } => 0..=16 - count as i64,
            Self::Unsigned(bits) | Self::Absolute(bits) | Self::Branch(bits) => 0..=(1 << bits) - 1,
            Self::Signed(bits) => -(1 << (bits - 1))..=(1 << (bits - 1)) - 1,
            Self::Upper12 => i32::MIN as i64..=0xfff0_0000,
            Self::RunOffset => 0..=0xffff,
        }
    }

    /// What every value is a multiple of.
    pub const fn granule(self) -> i64 {
        match self {
            Self::Register { count, .. } => count as i64,
            Self::Upper12 => 1 << 20,
            _ => 1,
        }
    }

    /// Whether it takes this value.
    pub fn fits(self, value: i64) -> bool {
        self.range().contains(&value) && value & (self.granule() - 1) == 0
    }

    /// The bits for a value that fits, before they are cut to the field's width.
    pub(crate) const fn field(self, value: i64) -> u32 {
        match self {
            Self::Upper12 => value as u32 >> 20,
            _ => value as u32,
        }
    }

    pub(crate) const fn value(self, field: u32) -> i64 {
        match self {
            Self::Signed(bits) => (field as i64) << (64 - bits) >> (64 - bits),
            Self::Upper12 => (field as i64) << 20,
            _ => field as i64,
        }
    }
}

/// A placeholder such as `$aN:N+1` or `simm16`.
impl fmt::Display for OperandKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Register {
                file,
                count: 1,
                suffix,
            } => write!(f, "${}N{}", file.letter(), suffix.text()),
            Self::Register {
                file,
                count,
                suffix,
            } => {
                write!(f, "${}N:N+{}{}", file.letter(), count - 1, suffix.text())
            }
            Self::Unsigned(bits) | Self::Absolute(bits) => write!(f, "zimm{bits}"),
            Self::Signed(bits) => write!(f, "simm{bits}"),
            Self::Upper12 => f.write_str("immz12"),
            Self::Branch(_) => f.write_str("label"),
            Self::RunOffset => f.write_str("zimm16"),
        }
    }
}

/// Short names for the tables.
pub(crate) mod shorthand {
    use super::{OperandKind, Suffix};
    use crate::RegisterFile::{self, Aux, Main};
    pub(crate) use OperandKind::{Absolute, Branch, RunOffset, Signed, Unsigned, Upper12};

    const fn group(file: RegisterFile, count: u8, suffix: Suffix) -> OperandKind {
        OperandKind::Register {
            file,
            count,
            suffix,
        }
    }

    pub(crate) const M: OperandKind = group(Main, 1, Suffix::None);
    pub(crate) const M2: OperandKind = group(Main, 2, Suffix::None);
    pub(crate) const M_STEP: OperandKind = group(Main, 1, Suffix::Step);
    pub(crate) const M2_STEP: OperandKind = group(Main, 2, Suffix::Step);
    pub(crate) const M_INC: OperandKind = group(Main, 1, Suffix::Increment);
    pub(crate) const M_SHIFT: OperandKind = group(Main, 1, Suffix::Shift);
    pub(crate) const M_AT: OperandKind = group(Main, 1, Suffix::At);
    pub(crate) const A: OperandKind = group(Aux, 1, Suffix::None);
    pub(crate) const A2: OperandKind = group(Aux, 2, Suffix::None);
    pub(crate) const A4: OperandKind = group(Aux, 4, Suffix::None);
    pub(crate) const AB: OperandKind = group(Aux, 1, Suffix::Broadcast);
    pub(crate) const ABL: OperandKind = group(Aux, 1, Suffix::BroadcastLow);
    pub(crate) const ABU: OperandKind = group(Aux, 1, Suffix::BroadcastHigh);
}

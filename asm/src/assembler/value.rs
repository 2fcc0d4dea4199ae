//! What an expression stands for, and the arithmetic on plain numbers.

use super::lexer::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SymbolId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TermId(pub(super) usize);

/// The value of an expression, as far as it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Number(i64),
    /// A label, or a symbol that is not defined yet, plus a number.
    Offset(SymbolId, i64),
    /// An operation that must wait for a definition.
    Deferred(TermId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    OrNot,
    And,
    Xor,
    Add,
    Subtract,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Both,
    Either,
}

/// The precedence of the comparisons.
const COMPARISON: u8 = 3;

impl Operator {
    /// The binary operator that a token is.
    pub(super) fn of(kind: Kind) -> Option<Self> {
        Some(match kind {
            Kind::Star => Self::Multiply,
            Kind::Slash => Self::Divide,
            Kind::Percent => Self::Remainder,
            Kind::ShiftLeft => Self::ShiftLeft,
            Kind::ShiftRight => Self::ShiftRight,
            Kind::Or => Self::Or,
            Kind::Bang => Self::OrNot,
            Kind::And => Self::And,
            Kind::Xor => Self::Xor,
            Kind::Plus => Self::Add,
            Kind::Minus => Self::Subtract,
            Kind::Equal => Self::Equal,
            Kind::NotEqual => Self::NotEqual,
            Kind::Less => Self::Less,
            Kind::LessEqual => Self::LessEqual,
            Kind::Greater => Self::Greater,
            Kind::GreaterEqual => Self::GreaterEqual,
            Kind::AndAnd => Self::Both,
            Kind::OrOr => Self::Either,
            _ => return None,
        })
    }

    /// How tightly it binds. This is the GNU order, which is not C's.
    pub(super) fn precedence(self) -> u8 {
        match self {
            Self::Either => 1,
            Self::Both => 2,
            Self::Equal
            | Self::NotEqual
            | Self::Less
            | Self::LessEqual
            | Self::Greater
            | Self::GreaterEqual => COMPARISON,
            Self::Add | Self::Subtract => 4,
            Self::Or | Self::OrNot | Self::And | Self::Xor => 5,
            Self::Multiply
            | Self::Divide
            | Self::Remainder
            | Self::ShiftLeft
            | Self::ShiftRight => 6,
        }
    }

    /// Whether its result stays the same when one number is added to both operands.
    pub(super) fn is_relative(self) -> bool {
        self == Self::Subtract || self.precedence() == COMPARISON
    }

    /// The result in wrapping 64-bit arithmetic, unless it divides by zero.
    pub(super) fn apply(self, a: i64, b: i64) -> Option<i64> {
        // LLVM shifts with the host's instruction, which takes the count modulo 64.
        let places = b & 63;
        Some(match self {
            Self::Divide | Self::Remainder if b == 0 => return None,
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.wrapping_div(b),
            Self::Remainder => a.wrapping_rem(b),
            Self::ShiftLeft => a << places,
            Self::ShiftRight => (a.cast_unsigned() >> places).cast_signed(),
            Self::Or => a | b,
            Self::OrNot => a | !b,
            Self::And => a & b,
            Self::Xor => a ^ b,
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Equal => -i64::from(a == b),
            Self::NotEqual => -i64::from(a != b),
            Self::Less => -i64::from(a < b),
            Self::LessEqual => -i64::from(a <= b),
            Self::Greater => -i64::from(a > b),
            Self::GreaterEqual => -i64::from(a >= b),
            Self::Both => i64::from(a != 0 && b != 0),
            Self::Either => i64::from(a != 0 || b != 0),
        })
    }
}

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

/// The precedence of the comparisons.
const COMPARISON: u8 = 3;

/// Tokens as binary operators.
impl Kind {
    /// How tightly it binds, or 0 if it is no operator. This is the GNU order, which is not C's.
    pub(super) fn precedence(self) -> u8 {
        match self {
            Self::OrOr => 1,
            Self::AndAnd => 2,
            Self::Equal
            | Self::NotEqual
            | Self::Less
            | Self::LessEqual
            | Self::Greater
            | Self::GreaterEqual => COMPARISON,
            Self::Plus | Self::Minus => 4,
            Self::Or | Self::Bang | Self::And | Self::Xor => 5,
            Self::Star | Self::Slash | Self::Percent | Self::ShiftLeft | Self::ShiftRight => 6,
            _ => 0,
        }
    }

    /// Whether its result stays the same when one number is added to both operands.
    pub(super) fn is_relative(self) -> bool {
        self == Self::Minus || self.precedence() == COMPARISON
    }

    /// The result in wrapping 64-bit arithmetic, unless it divides by zero.
    pub(super) fn apply(self, a: i64, b: i64) -> Option<i64> {
        // LLVM shifts with the host's instruction, which takes the count modulo 64.
        let places = b & 63;
        Some(match self {
            Self::Slash | Self::Percent if b == 0 => return None,
            Self::Star => a.wrapping_mul(b),
            Self::Slash => a.wrapping_div(b),
            Self::Percent => a.wrapping_rem(b),
            Self::ShiftLeft => a << places,
            Self::ShiftRight => (a.cast_unsigned() >> places).cast_signed(),
            Self::Or => a | b,
            Self::Bang => a | !b,
            Self::And => a & b,
            Self::Xor => a ^ b,
            Self::Plus => a.wrapping_add(b),
            Self::Minus => a.wrapping_sub(b),
            Self::Equal => -i64::from(a == b),
            Self::NotEqual => -i64::from(a != b),
            Self::Less => -i64::from(a < b),
            Self::LessEqual => -i64::from(a <= b),
            Self::Greater => -i64::from(a > b),
            Self::GreaterEqual => -i64::from(a >= b),
            Self::AndAnd => i64::from(a != 0 && b != 0),
            Self::OrOr => i64::from(a != 0 || b != 0),
            _ => return None,
        })
    }
}

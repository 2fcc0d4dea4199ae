//! The binary operators of C, for `#if` and for the constants of C++.

/// How tightly a binary operator binds; 0 for anything else.
pub(crate) fn precedence(operator: &str) -> u8 {
    match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | "<=" | ">" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => 0,
    }
}

/// A signed or unsigned integer of 64 bits.
#[derive(Clone, Copy)]
pub(crate) struct Integer {
    pub(crate) bits: i64,
    pub(crate) is_unsigned: bool,
}

impl From<bool> for Integer {
    fn from(truth: bool) -> Self {
        Self::new(truth.into(), false)
    }
}

impl Integer {
    pub(crate) fn new(bits: i64, is_unsigned: bool) -> Self {
        Self { bits, is_unsigned }
    }

    /// The result of a binary operator, unless it divides by zero.
    pub(crate) fn apply(self, operator: &str, right: Self) -> Option<Self> {
        let is_shift = matches!(operator, "<<" | ">>");
        let is_unsigned = self.is_unsigned || (right.is_unsigned && !is_shift);
        let widen = |bits: i64| {
            if is_unsigned {
                i128::from(bits.cast_unsigned())
            } else {
                i128::from(bits)
            }
        };
        let (a, b) = (widen(self.bits), widen(right.bits));
        let places = right.bits.cast_unsigned().min(64);
        let wide = match operator {
            "||" => return Some((a != 0 || b != 0).into()),
            "&&" => return Some((a != 0 && b != 0).into()),
            "==" => return Some((a == b).into()),
            "!=" => return Some((a != b).into()),
            "<" => return Some((a < b).into()),
            "<=" => return Some((a <= b).into()),
            ">" => return Some((a > b).into()),
            ">=" => return Some((a >= b).into()),
            "|" => a | b,
            "^" => a ^ b,
            "&" => a & b,
            "<<" => a << places,
            ">>" => a >> places.min(63),
            "+" => a + b,
            "-" => a - b,
            "*" => a.wrapping_mul(b),
            "/" => a.checked_div(b)?,
            _ => a.checked_rem(b)?,
        };
        Some(Self::new(wide as i64, is_unsigned))
    }
}

/// The result of an operator on signed operands, unless it is a shift or a division with none.
pub(crate) fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    let result = Integer::new(left, false).apply(operator, Integer::new(right, false))?;
    match operator {
        "<<" | ">>" if !(0..64).contains(&right) => None,
        "/" | "%" if (left, right) == (i64::MIN, -1) => None,
        _ => Some(result.bits),
    }
}

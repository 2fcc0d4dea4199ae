//! Integer operations on words, which are folded as they are appended.

use super::{Base, Function, Op, Word};

/// An operation of the main pipe. One that takes a single operand ignores its second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::back) enum Int {
    Add,
    Sub,
    Mul,
    And,
    /// The first operand without the bits of the second.
    Andc,
    Or,
    Xor,
    Shl,
    Shr,
    Sar,
    Min,
    Max,
    Eq,
    Ne,
    Slt,
    Ult,
    Clz,
    Popc,
    /// The low halves of both operands.
    Lows,
    Highs,
}

impl Int {
    pub(in crate::back) const fn commutes(self) -> bool {
        use Int::*;
        matches!(self, Add | Mul | And | Or | Xor | Min | Max | Eq | Ne)
    }

    /// Whether the aux pipe has it too.
    pub(in crate::back) const fn is_in_both_pipes(self) -> bool {
        use Int::*;
        matches!(self, And | Andc | Or | Lows | Highs)
    }

    pub(in crate::back) fn of(self, x: u32, y: u32) -> u32 {
        match self {
            Self::Add => x.wrapping_add(y),
            Self::Sub => x.wrapping_sub(y),
            Self::Mul => x.wrapping_mul(y),
            Self::And => x & y,
            Self::Andc => x & !y,
            Self::Or => x | y,
            Self::Xor => x ^ y,
            Self::Shl => x.wrapping_shl(y),
            Self::Shr => x.wrapping_shr(y),
            Self::Sar => (x as i32).wrapping_shr(y) as u32,
            Self::Min => (x as i32).min(y as i32) as u32,
            Self::Max => (x as i32).max(y as i32) as u32,
            Self::Eq => (x == y).into(),
            Self::Ne => (x != y).into(),
            Self::Slt => ((x as i32) < y as i32).into(),
            Self::Ult => (x < y).into(),
            Self::Clz => x.leading_zeros(),
            Self::Popc => x.count_ones(),
            Self::Lows => x & 0xffff | y << 16,
            Self::Highs => x >> 16 | y & 0xffff_0000,
        }
    }
}

/// The bits above those that `most` needs.
fn above(most: u64) -> u32 {
    u32::MAX.checked_shl(64 - most.leading_zeros()).unwrap_or(0)
}

fn below(bit: u32) -> u32 {
    !u32::MAX.checked_shl(bit).unwrap_or(0)
}

impl Function {
    pub(in crate::back) fn int(&mut self, op: Int, x: Word, y: Word) -> Word {
        let rank = |word: Word| (self[word].constant.map(|it| it.base == Base::Zero), word);
        let swaps = op.commutes() && rank(x) > rank(y);
        let (x, y) = if swaps { (y, x) } else { (x, y) };
        if let Some(word) = self.fold(op, x, y) {
            return word;
        }
        let zeros = self.zeros(op, x, y);
        if zeros == u32::MAX {
            return self.number(0);
        }
        if let Some(&word) = self.appended.get(&(self.cursor, op, x, y)) {
            return word;
        }
        let word = self.produce(Op::Int(op), 1, &[x, y])[0];
        (self[word].made_by, self[word].zeros) = (Some((op, x, y)), zeros);
        self.appended.insert((self.cursor, op, x, y), word);
        word
    }

    /// The same with a number as the second operand.
    pub(in crate::back) fn with(&mut self, op: Int, x: Word, y: u32) -> Word {
        let y = self.number(y);
        self.int(op, x, y)
    }

    /// The same with a number as the first.
    pub(in crate::back) fn from(&mut self, op: Int, x: u32, y: Word) -> Word {
        let x = self.number(x);
        self.int(op, x, y)
    }

    pub(in crate::back) fn select(&mut self, test: Word, yes: Word, no: Word) -> Word {
        match (
            self.as_number(test),
            self.as_number(yes),
            self.as_number(no),
        ) {
            (Some(0), ..) => return no,
            (Some(_), ..) => return yes,
            _ if yes == no => return yes,
            (_, Some(1), Some(0)) => return test,
            (_, Some(0), Some(1)) => return self.with(Int::Eq, test, 0),
            _ => {}
        }
        let word = self.produce(Op::Select, 1, &[test, yes, no])[0];
        self[word].zeros = self[yes].zeros & self[no].zeros;
        word
    }

    /// The greatest unsigned value that a word can have.
    pub(in crate::back) fn most(&self, word: Word) -> u32 {
        !self[word].zeros
    }

    fn zeros(&self, op: Int, x: Word, y: Word) -> u32 {
        let (zx, zy) = (self[x].zeros, self[y].zeros);
        let (most_x, most_y) = (u64::from(!zx), u64::from(!zy));
        let (low_x, low_y) = (zx.trailing_ones(), zy.trailing_ones());
        match (op, self.as_number(y)) {
            (Int::Add, _) => above(most_x + most_y) | below(low_x.min(low_y)),
            (Int::Sub, _) => below(low_x.min(low_y)),
            (Int::Mul, _) => above(most_x * most_y) | below(low_x + low_y),
            (Int::And, _) => zx | zy,
            (Int::Andc, number) => zx | number.unwrap_or(0),
            (Int::Or | Int::Xor | Int::Min | Int::Max, _) => zx & zy,
            (Int::Shl | Int::Shr | Int::Sar, Some(count)) => !op.of(!zx, count),
            (Int::Shl, None) => below(low_x),
            (Int::Shr, None) => above(most_x),
            (Int::Sar, None) => 0,
            (Int::Eq | Int::Ne | Int::Slt | Int::Ult, _) => !1,
            (Int::Clz | Int::Popc, _) => !63,
            (Int::Lows | Int::Highs, _) => op.of(zx, zy),
        }
    }

    fn fold(&mut self, op: Int, x: Word, y: Word) -> Option<Word> {
        use Int::*;
        if let (Some(x), Some(y)) = (self.as_number(x), self.as_number(y)) {
            return Some(self.number(op.of(x, y)));
        }
        if matches!(op, Lows | Highs) {
            return self.fold_halves(op, x, y);
        }
        if let Some(number) = self.as_number(y) {
            return self.fold_number(op, x, number);
        }
        Some(match (op, self[x].constant, self[y].constant) {
            (And | Or | Min | Max, ..) if x == y => x,
            (Sub | Xor | Andc | Ne | Slt | Ult, ..) if x == y => self.number(0),
            (Eq, ..) if x == y => self.number(1),
            (Sub, Some(x), Some(y)) if x.base == y.base => self.number(Sub.of(x.offset, y.offset)),
            (Ult, ..) if self.as_number(x)? >= self.most(y) => self.number(0),
            _ => return None,
        })
    }

    fn fold_number(&mut self, op: Int, x: Word, y: u32) -> Option<Word> {
        use Int::*;
        let most = self.most(x);
        if let Some(constant) = self[x].constant {
            let known = constant.base.known_bits();
            match op {
                And if y & !known == 0 => return Some(self.number(constant.offset & y)),
                And if y | known == u32::MAX => {
                    return Some(self.constant(constant.base, constant.offset & y));
                }
                Add => return Some(self.constant(constant.base, Add.of(constant.offset, y))),
                _ => {}
            }
        }
        Some(match (op, y) {
            (Add | Or | Xor | Shl | Shr | Sar, 0) | (Mul, 1) => x,
            (Sub, _) => self.with(Add, x, y.wrapping_neg()),
            (Andc, _) => self.with(And, x, !y),
            (Mul, _) if y.is_power_of_two() => self.with(Shl, x, y.ilog2()),
            (And, _) if most & !y == 0 => x,
            (Or, _) if most & !y == 0 => self.number(y),
            (Sar, _) if most >> 31 == 0 => self.with(Shr, x, y),
            (Ult, 0) => self.number(0),
            (Ult, _) if most < y => self.number(1),
            (Slt, 0) if most >> 31 == 0 => self.number(0),
            (Eq | Ne, _) if y & !most != 0 => self.number((op == Ne).into()),
            (Ne, 0) | (Eq, 1) if most == 1 => x,
            (Xor | Ne, 1) if most == 1 => self.with(Eq, x, 0),
            _ => return self.fold_twice(op, self[x].made_by?, y),
        })
    }

    /// Folds `op` of a number into the operation that made its first operand.
    fn fold_twice(&mut self, op: Int, (inner, a, b): (Int, Word, Word), y: u32) -> Option<Word> {
        use Int::*;
        Some(match (inner, op, y) {
            (Add, Add, _) if self[b].constant.is_some() => {
                let sum = self.with(Add, b, y);
                self.int(Add, a, sum)
            }
            (And, And, _) => self.with(And, a, self.as_number(b)? & y),
            (Eq, Eq, 0) => self.int(Ne, a, b),
            (Ne, Eq, 0) => self.int(Eq, a, b),
            (Lows, And, ..=0xffff) => self.with(And, a, y),
            (Lows, Shr, 16) => self.with(And, b, 0xffff),
            (Highs, And, 0xffff) => self.with(Shr, a, 16),
            _ => return None,
        })
    }

    /// The word that a half of `word` was taken from, and whether it is the high half there.
    fn half_of(&self, word: Word, is_high: bool) -> (Word, bool) {
        match (self[word].made_by, is_high) {
            (Some((op @ (Int::Lows | Int::Highs), x, y)), _) => {
                self.half_of(if is_high { y } else { x }, op == Int::Highs)
            }
            (Some((Int::And, x, y)), false) if self.as_number(y) == Some(0xffff) => (x, false),
            (Some((Int::Shr, x, y)), false) if self.as_number(y) == Some(16) => (x, true),
            _ => (word, is_high),
        }
    }

    fn fold_halves(&mut self, op: Int, x: Word, y: Word) -> Option<Word> {
        let is_high = op == Int::Highs;
        match (self.half_of(x, is_high), self.half_of(y, is_high)) {
            ((low, false), (high, true)) if low == high => Some(low),
            ((a, from_a), (b, from_b)) if from_a == from_b && (a, b) != (x, y) => {
                Some(self.int(if from_a { Int::Highs } else { Int::Lows }, a, b))
            }
            _ => None,
        }
    }
}

//! Integers of any width, from operations on words.

use super::super::code::Int::{self, *};
use super::super::code::Word;
use super::{Legaliser, Result, Words};
use crate::ir::{Binary, IntTest, Type};

impl Legaliser<'_, '_> {
    /// Cuts an integer to so many bits, or extends it with zeros.
    pub(super) fn resize(&mut self, words: &[Word], bits: u32) -> Words {
        let mut words = words.to_vec();
        words.resize(bits.div_ceil(32) as usize, self.f.number(0));
        if let Some(top) = words.last_mut() {
            *top = self
                .f
                .with(And, *top, u32::MAX >> (bits.wrapping_neg() % 32));
        }
        words
    }

    /// Copies the sign to the top of the last word.
    pub(super) fn fill_sign(&mut self, words: &[Word], bits: u32) -> Words {
        let (mut words, spare) = (words.to_vec(), bits.wrapping_neg() % 32);
        if let Some(top) = words.last_mut() {
            *top = match bits {
                1 => self.f.from(Sub, 0, *top),
                _ => {
                    let raised = self.f.with(Shl, *top, spare);
                    self.f.with(Sar, raised, spare)
                }
            };
        }
        words
    }

    /// All ones if it is negative, and otherwise 0.
    pub(super) fn sign(&mut self, words: &[Word], bits: u32) -> Word {
        let filled = self.fill_sign(words, bits);
        self.f.with(Sar, filled[filled.len() - 1], 31)
    }

    pub(super) fn extend(&mut self, words: &[Word], from: u32, to: u32, is_signed: bool) -> Words {
        if !is_signed || to <= from {
            return self.resize(words, to);
        }
        let mut filled = self.fill_sign(words, from);
        filled.resize(to.div_ceil(32) as usize, self.sign(words, from));
        self.resize(&filled, to)
    }

    pub(super) fn bitwise(&mut self, op: Int, x: &[Word], y: &[Word]) -> Words {
        x.iter()
            .zip(y)
            .map(|(&x, &y)| self.f.int(op, x, y))
            .collect()
    }

    pub(super) fn select(&mut self, test: Word, yes: &[Word], no: &[Word]) -> Words {
        yes.iter()
            .zip(no)
            .map(|(&yes, &no)| self.f.select(test, yes, no))
            .collect()
    }

    /// A sum or a difference, modulo a whole number of words.
    pub(super) fn sum(&mut self, op: Int, x: &[Word], y: &[Word]) -> Words {
        let mut carry = self.f.number(0);
        let word = |(&x, &y)| {
            let mut step = |x, y| {
                let result = self.f.int(op, x, y);
                let lesser = if op == Add { result } else { x };
                (result, self.f.int(Ult, lesser, y))
            };
            let (partial, first) = step(x, y);
            let (result, second) = step(partial, carry);
            carry = self.f.int(Or, first, second);
            result
        };
        x.iter().zip(y).map(word).collect()
    }

    fn product(&mut self, x: &[Word], y: &[Word]) -> Words {
        let zeros = vec![self.f.number(0); x.len()];
        let mut total = zeros.clone();
        for (i, &a) in x.iter().enumerate() {
            for (j, &b) in y[..y.len() - i].iter().enumerate() {
                let mut term = zeros.clone();
                term[i + j] = self.f.int(Mul, a, b);
                if let Some(high) = term.get_mut(i + j + 1) {
                    *high = self.f.high_product(a, b);
                }
                total = self.sum(Add, &total, &term);
            }
        }
        total
    }

    pub(super) fn shift(&mut self, op: Binary, bits: u32, x: &[Word], count: Word) -> Words {
        let (mut words, fill) = match op {
            Binary::AShr => (self.fill_sign(x, bits), self.sign(x, bits)),
            _ => (x.to_vec(), self.f.number(0)),
        };
        // From here on, bits move from each word to the one before it.
        let (forth, back) = if op == Binary::Shl {
            (Shl, Shr)
        } else {
            (Shr, Shl)
        };
        if op == Binary::Shl {
            words.reverse();
        }
        let count_in_word = match self.f.as_number(count) {
            Some(count) => self.f.number(count % 32),
            None => count,
        };
        for index in 0..words.len() {
            let next = words.get(index + 1).copied();
            let op = if next.is_none() && op == Binary::AShr {
                Sar
            } else {
                forth
            };
            words[index] = self.f.int(op, words[index], count_in_word);
            let entering = match (next, self.f.as_number(count_in_word)) {
                (None, _) | (_, Some(0)) => continue,
                (Some(next), Some(count)) => self.f.with(back, next, 32 - count),
                (Some(next), None) => {
                    let (once, rest) = (self.f.with(back, next, 1), self.f.from(Sub, 31, count));
                    self.f.int(back, once, rest)
                }
            };
            words[index] = self.f.int(Or, words[index], entering);
        }
        for distance in (0..).map(|bit| 1 << bit).take_while(|&it| it < x.len()) {
            let bit = self.f.with(And, count, 32 * distance as u32);
            let test = self.f.with(Ne, bit, 0);
            let moved = [&words[distance..], &vec![fill; distance]].concat();
            words = self.select(test, &moved, &words);
        }
        if op == Binary::Shl {
            words.reverse();
        }
        self.resize(&words, bits)
    }

    /// Negates `x` if `sign` is all ones.
    pub(super) fn negate_by(&mut self, sign: Word, x: &[Word], bits: u32) -> Words {
        let signs = vec![sign; x.len()];
        let flipped = self.bitwise(Xor, x, &signs);
        let result = self.sum(Sub, &flipped, &signs);
        self.resize(&result, bits)
    }

    pub(super) fn arithmetic(
        &mut self,
        op: Binary,
        bits: u32,
        x: &[Word],
        y: &[Word],
    ) -> Result<Words> {
        let words = match op {
            Binary::Add => self.sum(Add, x, y),
            Binary::Sub => self.sum(Sub, x, y),
            Binary::Mul => self.product(x, y),
            Binary::Shl | Binary::LShr | Binary::AShr => self.shift(op, bits, x, y[0]),
            _ => self.divide(op, bits, x, y)?,
        };
        Ok(self.resize(&words, bits))
    }

    fn divide(&mut self, op: Binary, bits: u32, x: &[Word], y: &[Word]) -> Result<Words> {
        let is_signed = matches!(op, Binary::SDiv | Binary::SRem);
        let is_quotient = matches!(op, Binary::SDiv | Binary::UDiv);
        let needed = |this: &Self, words: &[Word]| {
            1 + words
                .iter()
                .rposition(|&it| this.f.as_number(it) != Some(0))
                .unwrap_or(0)
        };
        let words = if is_signed {
            x.len()
        } else {
            needed(self, x).max(needed(self, y))
        };
        let (x, y) = (&x[..words], &y[..words]);
        let divisor = self.f.as_number(y[0]).filter(|&it| words == 1 && it != 0);
        if divisor.is_some() && is_signed {
            let signs = [x, y].map(|it| self.sign(it, bits));
            let (x, y) = (
                self.negate_by(signs[0], x, bits),
                self.negate_by(signs[1], y, bits),
            );
            let (op, sign) = match is_quotient {
                true => (Binary::UDiv, self.f.int(Xor, signs[0], signs[1])),
                false => (Binary::URem, signs[0]),
            };
            let magnitude = self.divide(op, bits, &x, &y)?;
            return Ok(self.negate_by(sign, &magnitude, bits));
        }
        if let Some(divisor) = divisor {
            let quotient = self.f.divide_by(x[0], divisor);
            let whole = self.f.with(Mul, quotient, divisor);
            return Ok(vec![if is_quotient {
                quotient
            } else {
                self.f.int(Sub, x[0], whole)
            }]);
        }
        let size = ["si", "di"]
            .get(words - 1)
            .ok_or("a division has at most 64 bits")?;
        let (sign, result) = (
            if is_signed { "" } else { "u" },
            if is_quotient { "div" } else { "mod" },
        );
        let ty = Type::Int(32 * words as u32);
        let [x, y] = [x, y].map(|it| self.extend(it, bits, ty.bits(), is_signed));
        self.call_runtime(
            &format!("__{sign}{result}{size}3"),
            &ty,
            &[(&ty, &x), (&ty, &y)],
        )
    }

    pub(super) fn equal(&mut self, x: &[Word], y: &[Word]) -> Word {
        let (same, all) = (self.bitwise(Eq, x, y), self.f.number(1));
        same.into_iter()
            .fold(all, |all, word| self.f.int(And, all, word))
    }

    pub(super) fn less(&mut self, is_signed: bool, bits: u32, x: &[Word], y: &[Word]) -> Word {
        let [x, y] = [x, y].map(|it| {
            if is_signed {
                self.fill_sign(it, bits)
            } else {
                it.to_vec()
            }
        });
        let mut result = None;
        for index in 0..x.len() {
            let op = if is_signed && index + 1 == x.len() {
                Slt
            } else {
                Ult
            };
            let here = self.f.int(op, x[index], y[index]);
            result = Some(result.map_or(here, |below| {
                let is_tie = self.f.int(Eq, x[index], y[index]);
                self.f.select(is_tie, below, here)
            }));
        }
        result.unwrap_or_else(|| self.f.number(0))
    }

    pub(super) fn int_test(&mut self, test: IntTest, bits: u32, x: &[Word], y: &[Word]) -> Word {
        use IntTest as T;
        let is_signed = matches!(test, T::Slt | T::Sle | T::Sgt | T::Sge);
        let result = match test {
            T::Eq | T::Ne => self.equal(x, y),
            T::Ult | T::Slt | T::Uge | T::Sge => self.less(is_signed, bits, x, y),
            T::Ugt | T::Sgt | T::Ule | T::Sle => self.less(is_signed, bits, y, x),
        };
        match test {
            T::Ne | T::Uge | T::Sge | T::Ule | T::Sle => self.f.with(Eq, result, 0),
            _ => result,
        }
    }
}

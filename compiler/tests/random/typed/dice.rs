//! Seeded choices.

use super::numbers::{Number, SCALARS, Scalar, Type};

#[derive(Default)]
pub struct Dice(pub u64);

impl Dice {
    /// SplitMix64.
    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let word = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.word() % end as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of the choices, if there are any.
    pub fn among<T: Copy>(&mut self, choices: impl Iterator<Item = T>) -> Option<T> {
        let choices = Vec::from_iter(choices);
        (!choices.is_empty()).then(|| self.pick(&choices))
    }

    /// Mostly `float` and `half`.
    pub fn scalar(&mut self) -> Scalar {
        let common = self.pick(&[2, 2, 4, 8, 8, SCALARS.len()]);
        self.pick(&SCALARS[..common])
    }

    pub fn ty(&mut self) -> Type {
        let scalar = self.scalar();
        scalar.times(if scalar.bits() == 64 {
            1
        } else {
            self.pick(&[1, 1, 2, 4])
        })
    }

    /// Small numbers are often equal, and keep most arithmetic in range. Others use every bit.
    pub fn number(&mut self, scalar: Scalar, is_small: bool) -> Number {
        let word = self.word();
        match (scalar.is_real(), is_small) {
            (true, true) => {
                Number::Float(self.pick(&[0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -2.5, 3.0, 7.0]))
            }
            (true, false) => scalar
                .round(word as i64 as f64 / 2_f64.powi(self.pick(&[58, 60, 62, 64])))
                .unwrap(),
            (false, true) if matches!(scalar, Scalar::Signed(_)) => {
                Number::Int(i128::from(word % 24) - 8)
            }
            (false, true) => Number::Int((word % 24).into()),
            (false, false) => {
                Number::Int(scalar.wrap(word.into()) >> self.pick(&[0, 0, 1, scalar.bits() / 2]))
            }
        }
    }

    pub fn lanes(&mut self, ty: Type) -> Vec<Number> {
        let is_small = self.one_in(2);
        if self.one_in(3) {
            return vec![self.number(ty.scalar, is_small); ty.lanes];
        }
        (0..ty.lanes)
            .map(|_| self.number(ty.scalar, is_small))
            .collect()
    }
}

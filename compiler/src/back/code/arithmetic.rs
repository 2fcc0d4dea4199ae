//! Wide products and division by a constant, for which the tile has no instruction.

use super::Int::{Add, And, Mul, Shr, Sub};
use super::{Function, Word};

impl Function {
    /// The upper word of an unsigned product.
    pub(in crate::back) fn high_product(&mut self, x: Word, y: Word) -> Word {
        if self.most(x).checked_mul(self.most(y)).is_some() {
            return self.number(0);
        }
        let [x0, y0] = [x, y].map(|word| self.with(And, word, 0xffff));
        let [x1, y1] = [x, y].map(|word| self.with(Shr, word, 16));
        let product_plus = |f: &mut Self, a, b, carry| {
            let product = f.int(Mul, a, b);
            let sum = f.int(Add, product, carry);
            [f.with(And, sum, 0xffff), f.with(Shr, sum, 16), sum]
        };
        let zero = self.number(0);
        let [_, carry, _] = product_plus(self, x0, y0, zero);
        let [middle, first, _] = product_plus(self, x1, y0, carry);
        let [_, second, _] = product_plus(self, x0, y1, middle);
        let [.., high] = product_plus(self, x1, y1, first);
        self.int(Add, high, second)
    }

    /// The unsigned quotient by a number other than 0, through its reciprocal.
    pub(in crate::back) fn divide_by(&mut self, x: Word, divisor: u32) -> Word {
        if divisor.is_power_of_two() {
            return self.with(Shr, x, divisor.ilog2());
        }
        let (most, divisor) = (u128::from(self.most(x)), u128::from(divisor));
        for shift in 0..64 {
            let factor = (1_u128 << shift).div_ceil(divisor);
            let is_exact = (factor * divisor - (1 << shift)) * most < 1 << shift;
            if is_exact && shift < 32 && (factor * most) >> 32 == 0 {
                let product = self.with(Mul, x, factor as u32);
                return self.with(Shr, product, shift);
            }
            if is_exact && shift >= 32 && factor >> 32 == 0 {
                let factor = self.number(factor as u32);
                let product = self.high_product(x, factor);
                return self.with(Shr, product, shift - 32);
            }
        }
        // The factor has 33 bits, so `x` is added to the product by its lower 32.
        let bits = divisor.ilog2() + 1;
        let factor = self.number((1_u128 << (32 + bits)).div_ceil(divisor) as u32);
        let product = self.high_product(x, factor);
        let rest = self.int(Sub, x, product);
        let half = self.with(Shr, rest, 1);
        let sum = self.int(Add, half, product);
        self.with(Shr, sum, bits - 1)
    }
}

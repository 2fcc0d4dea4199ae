//! The accumulator instructions on ordinary values.

use super::{Quick, magnitude};
use crate::vector::{Lanes, Wide};
use crate::{Assumptions, Entries};
use ipu_isa::AuxOp;

impl<W: Wide> Quick<'_, W> {
    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> W {
        W::from_row(&self.core.floating.accumulators[index & 31])
    }

    #[inline(always)]
    pub(super) fn set_entry(&mut self, index: usize, value: W) {
        self.group
            .set(&mut self.core.floating.accumulators[index & 31], value);
    }

    /// Makes these the running sums of the first units, if all is ordinary.
    #[inline(always)]
    fn commit<const N: usize>(&mut self, sums: [W; N], result: [W; 2]) -> Option<[W; 2]> {
        self.ordinary()?;
        for (unit, sum) in sums.into_iter().enumerate() {
            self.set_entry(2 * unit, sum);
        }
        Some(result)
    }

    #[inline(always)]
    pub(super) fn sum(&mut self, x: W, y: W) -> W {
        self.watch.single(x.float_add(y))
    }

    #[inline(always)]
    pub(super) fn add_terms<const N: usize>(&mut self, mut terms: [W; N]) -> Option<[W; 2]> {
        let magnitudes = matches!(self.decoded.aux.op, AuxOp::F32AbsAcc | AuxOp::F16AbsAcc);
        for (unit, term) in terms.iter_mut().enumerate() {
            let sum = self.entry(2 * unit);
            *term = self.sum(if magnitudes { magnitude(sum) } else { sum }, *term);
        }
        self.commit(terms, [W::splat(0); 2])
    }

    #[inline(always)]
    pub(super) fn add_products<const N: usize>(&mut self, factors: [(W, W); N]) -> Option<[W; 2]> {
        let mut products = [W::splat(0); N];
        for (product, (x, y)) in products.iter_mut().zip(factors) {
            *product = self.watch.term(x).float_mul(self.watch.term(y));
        }
        self.add_terms(products)
    }

    #[inline(always)]
    pub(super) fn mac(&mut self) -> Option<[W; 2]> {
        let [x0, x1, y0, y1] = self.sources;
        match self.decoded.aux.words {
            1 => self.add_products([(x0, y0)]),
            _ => self.add_products([(x0, y0), (x1, y1)]),
        }
    }

    #[inline(always)]
    pub(super) fn axpy(&mut self) -> Option<[W; 2]> {
        let scale = self.watch.term(W::from_row(&self.core.floating.tas));
        let (mut sums, mut previous) = ([scale; 2], [scale; 2]);
        for unit in 0..2 {
            previous[unit] = self.watch.single(self.entry(2 * unit));
            let product = scale.float_mul(self.watch.term(self.sources[unit]));
            sums[unit] = self.sum(product, self.sources[2 + unit]);
        }
        self.commit(sums, previous)
    }

    #[inline(always)]
    pub(super) fn accumulate_halves(&mut self) -> Option<[W; 2]> {
        let mut terms = [W::splat(0); 8];
        for (index, term) in terms.iter_mut().enumerate() {
            let value = self.sources[index / 2].widen()[index % 2];
            *term = match self.decoded.aux.op {
                AuxOp::F16AbsAcc => magnitude(value),
                AuxOp::F16SqAcc => value.float_mul(value),
                _ => value,
            };
        }
        match self.decoded.aux.words {
            2 => self.add_terms([terms[0], terms[1], terms[2], terms[3]]),
            _ => self.add_terms(terms),
        }
    }

    /// Products of f16 values are exact in f32, so a two-term dot product is one f32 addition.
    #[inline(always)]
    fn dot([x0, x1]: [W; 2], [y0, y1]: [W; 2]) -> W {
        x0.float_mul(y0).float_add(x1.float_mul(y1))
    }

    #[inline(always)]
    pub(super) fn cmac(&mut self) -> Option<[W; 2]> {
        let [x0, x1, y0, y1] = self.sources;
        let first = Self::dot(x0.widen(), y0.widen());
        self.assume(Assumptions::DOT_PRODUCT);
        match self.decoded.aux.words {
            1 => self.add_terms([first]),
            _ => self.add_terms([first, Self::dot(x1.widen(), y1.widen())]),
        }
    }

    #[inline(always)]
    fn first_halves(&mut self) -> Option<[W; 2]> {
        let low = self.narrow([self.entry(0), self.entry(2)], 0)?;
        Some([low, self.narrow([self.entry(4), self.entry(6)], 1)?])
    }

    #[inline(always)]
    pub(super) fn gacc(&mut self) -> Option<[W; 2]> {
        let result = self.first_halves()?;
        self.checked(result)
    }

    #[inline(always)]
    pub(super) fn mix(&mut self) -> Option<[W; 2]> {
        let previous = self.first_halves()?;
        let scales = W::from_row(&self.core.floating.tas).widen();
        let mut sums = [W::splat(0); 4];
        for (unit, sum) in sums.iter_mut().enumerate() {
            let (x, y) = (
                self.sources[unit / 2].widen(),
                self.sources[2 + unit / 2].widen(),
            );
            *sum = self
                .watch
                .finite(Self::dot(scales, [x[unit % 2], y[unit % 2]]));
        }
        self.assume(Assumptions::DOT_PRODUCT);
        self.commit(sums, previous)
    }

    /// For the first set.
    #[inline(always)]
    pub(super) fn gina(&mut self, halves: bool) -> Option<[W; 2]> {
        let chain = Some(self.decoded.aux.imm as usize & 3).filter(|&chain| chain < 2)?;
        let (mut input, mut head) = (
            [self.sources[0], self.sources[1]],
            [self.entry(chain), self.entry(chain + 2)],
        );
        if halves {
            input = self.watch.halves(input[0]).widen();
            head[0] = self.narrow(head, 0)?;
        } else {
            for value in [input[0], input[1], head[0], head[1]] {
                self.watch.single(value);
            }
        }
        self.ordinary()?;
        let entries = &mut self.core.floating.accumulators;
        entries.shift(chain, chain, super::amp::rows(input), 8);
        Some(head)
    }
}

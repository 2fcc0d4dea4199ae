//! Arithmetic, comparisons and conversions on ordinary values.

use super::Quick;
use crate::Assumptions;
use crate::engine::ordinary::{Binary, magnitude, not, rank};
use crate::vector::Wide;
use ipu_isa::AuxOp;

/// Compares two ordinary f32 values. Adding zero turns -0 into +0.
#[inline(always)]
fn compare<W: Wide>(op: AuxOp, x: W, y: W) -> W {
    use AuxOp::*;
    let (x, y) = (
        rank(x.float_add(W::splat(0))),
        rank(y.float_add(W::splat(0))),
    );
    match op {
        F32CmpEq | F16CmpEq => x.equals(y),
        F32CmpNe | F16CmpNe => not(x.equals(y)),
        F32CmpLt | F16CmpLt => x.less(y),
        F32CmpGe | F16CmpGe => not(x.less(y)),
        F32CmpGt | F16CmpGt => y.less(x),
        _ => not(y.less(x)),
    }
}

#[inline(always)]
fn clamp<W: Wide>(x: W, [low, high]: [W; 2]) -> W {
    compare(AuxOp::F32CmpGt, x, high).select(high, Binary::Max.apply(x, low))
}

impl<W: Wide> Quick<'_, W> {
    #[inline(always)]
    pub(super) fn singles(&mut self, operation: Binary) -> Option<[W; 2]> {
        let mut result = [W::splat(0); 2];
        for (word, result) in result.iter_mut().enumerate() {
            if word == 1 && self.decoded.aux.results == 1 {
                break;
            }
            let (x, y) = (self.sources[word], self.sources[2 + word]);
            *result = operation.apply(x, y);
            if operation == Binary::Mul {
                self.watch.term(x);
                self.watch.term(y);
            }
            if operation.is_arithmetic() {
                self.watch.single(*result);
            } else {
                self.watch.single(x);
                self.watch.single(y);
            }
        }
        self.checked(result)
    }

    #[inline(always)]
    pub(super) fn halves(&mut self, operation: Binary) -> Option<[W; 2]> {
        let mut result = [W::splat(0); 2];
        for (word, result) in result.iter_mut().enumerate() {
            let (x, y) = (self.sources[word], self.sources[2 + word]);
            let ([x0, x1], [y0, y1]) = (x.widen(), y.widen());
            let values = [operation.apply(x0, y0), operation.apply(x1, y1)];
            if operation.is_arithmetic() {
                *result = self.narrow(values, word)?;
            } else {
                self.watch.halves(x);
                self.watch.halves(y);
                *result = W::narrow(values);
            }
        }
        self.checked(result)
    }

    #[inline(always)]
    pub(super) fn compare_singles(&mut self) -> Option<[W; 2]> {
        let ([x0, x1, y0, y1], op) = (self.sources, self.decoded.aux.op);
        for source in self.sources {
            self.watch.single(source);
        }
        self.checked([compare(op, x0, y0), compare(op, x1, y1)])
    }

    #[inline(always)]
    pub(super) fn compare_halves(&mut self) -> Option<[W; 2]> {
        let (mut result, op) = ([W::splat(0); 2], self.decoded.aux.op);
        for (word, result) in result.iter_mut().enumerate() {
            let [x0, x1] = self.watch.halves(self.sources[word]).widen();
            let [y0, y1] = self.watch.halves(self.sources[2 + word]).widen();
            *result = compare(op, x0, y0)
                .right(16)
                .or(compare(op, x1, y1).left(16));
        }
        self.checked(result)
    }

    /// Zeros are left to the aux pipe, since they take less time.
    #[inline(always)]
    pub(super) fn divide(&mut self, x: W, y: W) -> Option<[W; 2]> {
        let (x, y) = (self.watch.term(x), self.watch.single(y));
        self.watch.refuse(magnitude(x).is_zero());
        let quotient = self.watch.single(x.float_div(y));
        self.ordinary()?;
        self.assume(Assumptions::FLOAT_LATENCY);
        Some([quotient; 2])
    }

    /// The same goes for zeros and negative values here.
    #[inline(always)]
    pub(super) fn root(&mut self) -> Option<[W; 2]> {
        let x = self.watch.single(self.sources[0]);
        self.watch.refuse(x.less(W::splat(1)));
        self.ordinary()?;
        self.assume(Assumptions::FLOAT_LATENCY);
        Some([x.map(|x| f32::from_bits(x).sqrt().to_bits()); 2])
    }

    #[inline(always)]
    pub(super) fn clamp_singles(&mut self) -> Option<[W; 2]> {
        let [x0, x1, low, high] = self.sources;
        for source in self.sources {
            self.watch.single(source);
        }
        self.checked([clamp(x0, [low, high]), clamp(x1, [low, high])])
    }

    #[inline(always)]
    pub(super) fn clamp_halves(&mut self) -> Option<[W; 2]> {
        let (limits, mut result) = (self.watch.halves(self.sources[2]).widen(), [W::splat(0); 2]);
        for (word, result) in result.iter_mut().enumerate() {
            let [low, high] = self.watch.halves(self.sources[word]).widen();
            *result = W::narrow([clamp(low, limits), clamp(high, limits)]);
        }
        self.checked(result)
    }

    /// Applies an operation to the two f16 of each word.
    #[inline(always)]
    fn across(&mut self, operation: Binary) -> [W; 2] {
        let [a, b] = self.watch.halves(self.sources[0]).widen();
        let [c, d] = self.watch.halves(self.sources[1]).widen();
        [operation.apply(a, b), operation.apply(c, d)]
    }

    #[inline(always)]
    pub(super) fn pair_sums(&mut self) -> Option<[W; 2]> {
        let sums = self.across(Binary::Add);
        self.checked(sums)
    }

    #[inline(always)]
    pub(super) fn pair_maxima(&mut self) -> Option<[W; 2]> {
        let maxima = W::narrow(self.across(Binary::Max));
        self.checked([maxima; 2])
    }

    /// For values below 2^22, which adding a constant rounds to whole numbers.
    #[inline(always)]
    pub(super) fn single_to_integer(&mut self, signed: bool) -> Option<[W; 2]> {
        const LIMIT: f32 = (1 << 22) as f32;
        let (x, shifter) = (self.sources[0], W::splat((3.0 * LIMIT).to_bits()));
        let whole = x.float_add(shifter).minus(shifter);
        self.watch
            .refuse(not(magnitude(x).less(W::splat(LIMIT.to_bits()))));
        if !signed {
            self.watch.refuse(whole.less(W::splat(0)));
        }
        self.checked([whole; 2])
    }

    #[inline(always)]
    pub(super) fn half_to_single(&mut self) -> Option<[W; 2]> {
        let used = if self.decoded.aux.results == 1 {
            0xffff
        } else {
            u32::MAX
        };
        let result = self.watch.halves(self.sources[0].mask(used)).widen();
        self.checked(result)
    }

    /// A denormal rounds to zero, flushed or not.
    #[inline(always)]
    pub(super) fn single_to_half(&mut self) -> Option<[W; 2]> {
        let [a, b, c, d] = self.sources;
        let mut result = [self.narrow([a, b], 0)?, self.narrow([c, d], 1)?];
        if self.decoded.aux.words == 1 {
            result[0] = result[0].mask(0xffff).or(result[0].left(16));
        }
        self.checked(result)
    }
}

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
                *result = self.narrow(values)?;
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
    pub(super) fn divide(&mut self) -> Option<[W; 2]> {
        let (x, y) = (
            self.watch.term(self.sources[0]),
            self.watch.single(self.sources[2]),
        );
        self.watch.refuse(magnitude(x).is_zero());
        let quotient = self.watch.single(x.float_div(y));
        self.ordinary()?;
        self.assume(Assumptions::FLOAT_LATENCY);
        Some([quotient; 2])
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
        let b = if self.decoded.aux.words == 1 { a } else { b };
        let result = [self.narrow([a, b])?, self.narrow([c, d])?];
        self.checked(result)
    }
}

//! AMP and SLIC on ordinary values.

use super::Quick;
use crate::Assumptions;
use crate::aux_pipe::{Dataflow, Move, Partials};
use crate::engine::ordinary::dot;
use crate::state::Row;
use crate::vector::Wide;
use ipu_isa::AmpFlags;

#[inline(always)]
pub(super) fn rows<W: Wide>([low, high]: [W; 2]) -> [Row; 2] {
    [low.to_row(), high.to_row()]
}

impl<W: Wide> Quick<'_, W> {
    #[inline(always)]
    fn offered(&mut self, set: Move) -> [W; 2] {
        let [low, high] = set.offered(&mut self.core.floating.accumulators);
        [W::from_row(&low), W::from_row(&high)]
    }

    #[inline(always)]
    fn both_single(&mut self, [low, high]: [W; 2]) -> [W; 2] {
        [self.watch.single(low), self.watch.single(high)]
    }

    #[inline(always)]
    pub(super) fn single_amp(&mut self, flow: Dataflow, sets: usize) -> Option<[W; 2]> {
        let flags = AmpFlags(self.decoded.aux.imm as u8);
        let moves = [Move::single(flow, flags, 0), Move::single(flow, flags, 1)];
        let entering = rows(self.both_single([self.sources[2], self.sources[3]]));
        let result = self.offered(moves[moves[0].phase & (sets - 1)]);
        let result = self.both_single(result);
        let (weights, watch) = (self.shared.weights::<W>(self.core), &mut self.watch);
        weights.normal.then_some(())?;
        let entries = &mut self.core.floating.accumulators;
        let inputs = [self.sources[0], W::from_row(&self.core.floating.tas)];
        let mut sums = [[Row::default(); 8]; 2];
        for set in 0..sets {
            let input = watch.term(inputs[set]);
            let weight = moves[set].weight & 7;
            for (unit, sum) in sums[set].iter_mut().enumerate().take(moves[set].units) {
                let product = input.float_mul(W::splat(weights.singles[8 * set + unit][weight]));
                let addend = W::from_row(&moves[set].addend(entries, &entering, unit));
                *sum = watch.single(addend.float_add(product)).to_row();
            }
        }
        self.ordinary()?;
        for set in 0..sets {
            moves[set].commit(&mut self.core.floating.accumulators, &entering, &sums[set]);
        }
        if sets == 2 {
            self.core.floating.tas = inputs[0].to_row();
        }
        self.assume(Assumptions::AMP_FLAGS);
        Some(result)
    }

    #[inline(always)]
    pub(super) fn half_amp(&mut self, flow: Dataflow, partials: Partials) -> Option<[W; 2]> {
        let flags = AmpFlags(self.decoded.aux.imm as u8);
        let moves = [Move::half(flow, flags, 0), Move::half(flow, flags, 1)];
        let (word, given) = (flags.weight_word(), [self.sources[2], self.sources[3]]);
        let (mut entering, mut result, mut sets) = ([rows(given); 2], self.offered(moves[0]), 1);
        if partials == Partials::Half {
            sets = usize::from(self.decoded.aux.results).min(2);
            for set in 0..sets {
                entering[set] = rows(self.watch.halves(given[set]).widen());
                let offered = self.offered(moves[set]);
                result[set] = self.narrow(offered, set)?;
            }
        } else {
            self.both_single(given);
            match partials {
                Partials::Single => _ = self.both_single(result),
                _ => result[0] = self.narrow(result, 0)?,
            }
        }
        let (weights, watch) = (self.shared.weights::<W>(self.core), &mut self.watch);
        let ([a, b], [c, d]) = (self.sources[0].widen(), self.sources[1].widen());
        let factors = weights.factors(word, [a, b, c, d], watch);
        let (entries, mut sums) = (
            &mut self.core.floating.accumulators,
            [[Row::default(); 8]; 2],
        );
        for set in 0..sets {
            for (unit, sum) in sums[set].iter_mut().enumerate().take(moves[set].units) {
                let addend = W::from_row(&moves[set].addend(entries, &entering[set], unit));
                let product = dot(factors, weights.halves(8 * set + unit, word));
                let total = watch.term(addend).float_add(product);
                *sum = watch.finite(total).to_row();
            }
        }
        self.ordinary()?;
        for set in 0..sets {
            moves[set].commit(
                &mut self.core.floating.accumulators,
                &entering[set],
                &sums[set],
            );
        }
        self.assume(Assumptions::AMP_FLAGS | Assumptions::DOT_PRODUCT);
        if self.has_drawn {
            self.assume(Assumptions::AMP_ROUNDING);
        }
        Some(result)
    }
}

//! AMP and SLIC on ordinary values.

use super::{Quick, Watch};
use crate::Assumptions;
use crate::aux_pipe::{Partials, Phase, Step};
use crate::decode::split;
use crate::state::Row;
use crate::vector::{Group, Wide};
use ipu_isa::AmpFlags;

/// Four products of 22 bits sum exactly in an f64 if their exponents lie within this of each other.
const EXACT_SPREAD: u32 = 29;

/// The AMP weights, prepared for use.
pub(super) struct Weights {
    /// As f32: the eight of each unit.
    singles: [Row; 16],
    /// No f32 weight is denormal.
    normal: bool,
    /// As f16: for each unit, the low halves of its eight 32-bit words, and the high halves.
    halves: [[[f64; 8]; 2]; 16],
    /// In lane `2k`, the greatest spread of exponents within any unit's weight word `k`.
    spreads: Row,
}

/// The least exponent of the non-zero f32 values, less one, and the greatest.
#[inline(always)]
fn exponents<W: Wide, const N: usize>(values: [W; N]) -> (W, W) {
    let (mut least, mut most) = (W::splat(u32::MAX), W::splat(0));
    for value in values {
        let exponent = value.left(1).right(24);
        (least, most) = (least.least(exponent.offset(u32::MAX)), most.most(exponent));
    }
    (least, most)
}

#[inline(always)]
fn spread<W: Wide>((least, most): (W, W)) -> W {
    most.minus(least.offset(1))
}

impl Weights {
    #[inline(always)]
    fn new<W: Wide>(words: &[[u64; 4]; 16]) -> Self {
        let mut weights = Self {
            singles: [Row::default(); 16],
            normal: false,
            halves: [[[0.0; 8]; 2]; 16],
            spreads: Row::default(),
        };
        let (neighbour, mut spreads, mut watch) = (
            W::from_row(&Row([1, 0, 3, 2, 5, 4, 7, 6])),
            W::splat(0),
            Watch::new(),
        );
        for (unit, words) in words.iter().enumerate() {
            weights.singles[unit].copy_from_slice(words.map(split).as_flattened());
            let [low, high] = watch.term(W::from_row(&weights.singles[unit])).widen();
            weights.halves[unit] = [
                W::double_lanes(low.to_double()),
                W::double_lanes(high.to_double()),
            ];
            let (least, most) = exponents([low, high]);
            spreads = spreads.most(spread((
                least.least(least.permute(neighbour)),
                most.most(most.permute(neighbour)),
            )));
        }
        weights.normal = watch.passes(Group::new(u8::MAX, 0)).is_some();
        weights.spreads = spreads.to_row();
        weights
    }
}

/// What one set does in one instruction.
#[derive(Clone, Copy)]
struct Move<W> {
    /// The sums start from the staged partials, and the old sums are staged.
    swap: bool,
    /// The sums start from those of the next engine, or from the entering partials.
    slide: bool,
    /// The staged values move on by one engine.
    shift: bool,
    /// The set's first accumulator.
    base: usize,
    units: usize,
    entering: [W; 2],
}

impl<W: Wide> Move<W> {
    /// The entries that a set offers as its result.
    #[inline(always)]
    fn offered(&self, entries: &[Row; 32], step: Step) -> [W; 2] {
        let head = (self.base + usize::from(step == Step::Amp && !self.swap)) & 17;
        [W::from_row(&entries[head]), W::from_row(&entries[head + 2])]
    }

    /// The value that a unit adds to.
    #[inline(always)]
    fn addend(&self, entries: &[Row; 32], unit: usize) -> W {
        if self.slide && unit + 2 >= self.units {
            return self.entering[unit & 1];
        }
        let from = if self.slide {
            4
        } else {
            usize::from(self.swap)
        };
        W::from_row(&entries[(self.base + 2 * unit + from) & 31])
    }

    #[inline(always)]
    fn commit(&self, entries: &mut [Row; 32], sums: &[W; 8]) {
        if self.shift {
            for unit in 0..self.units - 2 {
                let index = self.base + 2 * unit;
                entries[(index + 1) & 31] = entries[(index + 4 + usize::from(!self.swap)) & 31];
            }
            let last = self.base + 2 * self.units - 3;
            entries[last & 31] = self.entering[0].to_row();
            entries[(last + 2) & 31] = self.entering[1].to_row();
        }
        for (unit, sum) in sums.iter().enumerate().take(self.units) {
            entries[(self.base + 2 * unit) & 31] = sum.to_row();
        }
    }
}

impl<W: Wide> Quick<'_, W> {
    #[inline(always)]
    fn prepare_weights(&mut self) {
        if self.shared.weights.is_none() {
            let (words, slot) = (&self.core.weights, &mut self.shared.weights);
            W::apart(
                #[inline(always)]
                || *slot = Some(Weights::new::<W>(words)),
            );
        }
    }

    #[inline(always)]
    pub(super) fn single_amp(&mut self, step: Step, sets: usize) -> Option<[W; 2]> {
        self.prepare_weights();
        let weights = self
            .shared
            .weights
            .as_ref()
            .filter(|weights| weights.normal)?;
        let (flags, watch) = (AmpFlags(self.decoded.aux.imm as u8), &mut self.watch);
        let (entries, amp) = (&self.core.floating.accumulators, step == Step::Amp);
        let entering = [watch.single(self.sources[2]), watch.single(self.sources[3])];
        let inputs = [self.sources[0], W::from_row(&self.core.floating.tas)];
        let moves = [0, 1].map(
            #[inline(always)]
            |set| {
                let phase = Phase::new(step, flags, set).number;
                let (swap, slide, shift) = (
                    amp && phase == 0,
                    !amp && phase == 0,
                    amp && phase.is_multiple_of(2),
                );
                Move {
                    swap,
                    slide,
                    shift,
                    base: 16 * set,
                    units: 2 * flags.engines(),
                    entering,
                }
            },
        );
        let mut sums = [[W::splat(0); 8]; 2];
        for set in 0..sets {
            let (input, weight) = (
                watch.term(inputs[set]),
                Phase::new(step, flags, set).weight & 7,
            );
            for (unit, sum) in sums[set].iter_mut().enumerate().take(moves[set].units) {
                let product =
                    watch.term(input.float_mul(W::splat(weights.singles[8 * set + unit][weight])));
                let addend = watch.term(moves[set].addend(entries, unit));
                *sum = watch.single(addend.float_add(product));
            }
        }
        let [low, high] =
            moves[Phase::new(step, flags, 0).number & (sets - 1)].offered(entries, step);
        let result = [watch.single(low), watch.single(high)];
        self.ordinary()?;
        for set in 0..sets {
            moves[set].commit(&mut self.core.floating.accumulators, &sums[set]);
        }
        if sets == 2 {
            self.core.floating.tas = inputs[0].to_row();
        }
        self.assume(Assumptions::AMP_FLAGS);
        Some(result)
    }

    #[inline(always)]
    pub(super) fn half_amp(&mut self, step: Step, partials: Partials) -> Option<[W; 2]> {
        self.prepare_weights();
        let (flags, amp) = (AmpFlags(self.decoded.aux.imm as u8), step == Step::Amp);
        let (word, entering) = (flags.weight_word(), [self.sources[2], self.sources[3]]);
        let first = Move {
            swap: amp && word == 0,
            slide: !amp,
            shift: amp,
            base: 0,
            units: 2 * flags.engines(),
            entering,
        };
        let (mut moves, mut sets) = ([first, Move { base: 16, ..first }], 1);
        let mut result = first.offered(&self.core.floating.accumulators, step);
        if partials == Partials::Half {
            sets = usize::from(self.decoded.aux.results).min(2);
            for set in 0..sets {
                moves[set].entering = self.watch.halves(entering[set]).widen();
                result[set] =
                    self.narrow(moves[set].offered(&self.core.floating.accumulators, step))?;
            }
        } else {
            for value in [entering[0], entering[1], result[0], result[1]] {
                self.watch.single(value);
            }
        }
        let (weights, watch) = (self.shared.weights.as_ref()?, &mut self.watch);
        let ([a, b], [c, d]) = (self.sources[0].widen(), self.sources[1].widen());
        let spread = spread(exponents([a, b, c, d])).offset(weights.spreads[2 * word]);
        watch.odd = watch.odd.or(W::splat(EXACT_SPREAD).less(spread));
        let [a, b, c, d] = [a.to_double(), b.to_double(), c.to_double(), d.to_double()];
        let mut sums = [[W::splat(0); 8]; 2];
        for set in 0..sets {
            for (unit, sum) in sums[set].iter_mut().enumerate().take(first.units) {
                let [low, high] = &weights.halves[8 * set + unit];
                let dot = W::add_product(W::product(a, low[2 * word]), b, high[2 * word]);
                let dot = W::add_product(
                    W::add_product(dot, c, low[2 * word + 1]),
                    d,
                    high[2 * word + 1],
                );
                let addend = watch.term(moves[set].addend(&self.core.floating.accumulators, unit));
                // A dot product is zero or at least 2^-48, so the sum cannot be denormal.
                *sum = watch.finite(addend.float_add(W::from_double(dot)));
            }
        }
        self.ordinary()?;
        for set in 0..sets {
            moves[set].commit(&mut self.core.floating.accumulators, &sums[set]);
        }
        self.assume(Assumptions::AMP_FLAGS | Assumptions::DOT_PRODUCT);
        Some(result)
    }
}

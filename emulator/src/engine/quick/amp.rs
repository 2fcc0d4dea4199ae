//! AMP and SLIC on ordinary values.

use super::Quick;
use crate::Assumptions;
use crate::aux_pipe::{Partials, Phase, Step};
use crate::decode::split;
use crate::vector::Wide;
use half::f16;
use ipu_isa::{AmpFlags, AuxOp};

/// Four products of 22 bits sum exactly in an f64 if their exponents lie within this of each other.
const EXACT_SPREAD: u32 = 29;

/// What a set does besides adding to its sums.
#[derive(Clone, Copy)]
struct Movement {
    /// The sums start from the staged partials, and the old sums are staged.
    swap: bool,
    /// The sums start from those of the next engine, or from the entering partials.
    slide: bool,
    /// The staged values move on by one engine.
    shift: bool,
}

impl<W: Wide> Quick<'_, W> {
    /// The value that a unit of a set adds to.
    #[inline(always)]
    fn addend(
        &self,
        set: usize,
        unit: usize,
        movement: Movement,
        entering: [W; 2],
        units: usize,
    ) -> W {
        let index = 16 * set + 2 * unit;
        if !movement.slide {
            self.entry(index + usize::from(movement.swap))
        } else if unit + 2 < units {
            self.entry(index + 4)
        } else {
            entering[unit % 2]
        }
    }

    #[inline(always)]
    fn commit_set(
        &mut self,
        set: usize,
        sums: &[W; 8],
        movement: Movement,
        entering: [W; 2],
        units: usize,
    ) {
        for (unit, &sum) in sums.iter().enumerate().take(units) {
            let index = 16 * set + 2 * unit;
            if movement.shift {
                let staged = if unit + 2 < units {
                    self.entry(index + 4 + usize::from(!movement.swap))
                } else {
                    entering[unit % 2]
                };
                self.set_entry(index + 1, staged);
            }
            self.set_entry(index, sum);
        }
    }

    #[inline(always)]
    fn offered(&self, set: usize, movement: Movement, step: Step) -> [W; 2] {
        let base = 16 * set + usize::from(step == Step::Amp && !movement.swap);
        [self.entry(base), self.entry(base + 2)]
    }

    #[inline(always)]
    pub(super) fn single_amp(&mut self) -> Option<[W; 2]> {
        let (step, sets) = match self.decoded.aux.op {
            AuxOp::F32SisoAmp => (Step::Amp, 1),
            AuxOp::F32SisoV2Amp => (Step::Amp, 2),
            AuxOp::F32SisoSlic => (Step::Slic, 1),
            _ => (Step::Slic, 2),
        };
        let flags = AmpFlags(self.decoded.aux.imm as u8);
        let units = 2 * flags.engines();
        let entering = [
            self.watch.single(self.sources[2]),
            self.watch.single(self.sources[3]),
        ];
        let inputs = [self.sources[0], W::from_row(&self.core.floating.tas)];
        let movement = |set| {
            let (phase, amp) = (Phase::new(step, flags, set).number, step == Step::Amp);
            Movement {
                swap: amp && phase == 0,
                slide: !amp && phase == 0,
                shift: amp && phase % 2 == 0,
            }
        };
        let mut sums = [[W::splat(0); 8]; 2];
        for set in 0..sets {
            let (input, weight) = (
                self.watch.term(inputs[set]),
                Phase::new(step, flags, set).weight,
            );
            for (unit, sum) in sums[set].iter_mut().enumerate().take(units) {
                let weight = split(self.core.weights[8 * set + unit][weight / 2 % 4])[weight % 2];
                let product = input.float_mul(self.watch.term(W::splat(weight)));
                *sum = self.sum(
                    self.addend(set, unit, movement(set), entering, units),
                    product,
                );
            }
        }
        let giver = Phase::new(step, flags, 0).number & (sets - 1);
        let [low, high] = self.offered(giver, movement(giver), step);
        let result = [self.watch.single(low), self.watch.single(high)];
        self.ordinary()?;
        for (set, sums) in sums.iter().enumerate().take(sets) {
            self.commit_set(set, sums, movement(set), entering, units);
        }
        if sets == 2 {
            self.set(|core| &mut core.floating.tas, inputs[0]);
        }
        self.assume(Assumptions::AMP_FLAGS);
        Some(result)
    }

    #[inline(always)]
    pub(super) fn half_amp(&mut self) -> Option<[W; 2]> {
        let (step, partials) = match self.decoded.aux.op {
            AuxOp::F16SisoAmp => (Step::Amp, Partials::Single),
            AuxOp::F16SisoSlic => (Step::Slic, Partials::Single),
            AuxOp::F16HihoAmp | AuxOp::F16HihoV4Amp => (Step::Amp, Partials::Half),
            _ => (Step::Slic, Partials::Half),
        };
        let flags = AmpFlags(self.decoded.aux.imm as u8);
        let (units, amp) = (2 * flags.engines(), step == Step::Amp);
        let movement = Movement {
            swap: amp && flags.weight_word() == 0,
            slide: !amp,
            shift: amp,
        };
        let sets = if partials == Partials::Half {
            usize::from(self.decoded.aux.results).min(2)
        } else {
            1
        };
        let mut entering = [[self.sources[2], self.sources[3]]; 2];
        let mut result = self.offered(0, movement, step);
        if partials == Partials::Half {
            for set in 0..sets {
                entering[set] = self.watch.halves(self.sources[2 + set]).widen();
                result[set] = self.narrow(self.offered(set, movement, step))?;
            }
        } else {
            for value in [entering[0][0], entering[0][1], result[0], result[1]] {
                self.watch.single(value);
            }
        }
        let ([a, b], [c, d]) = (self.sources[0].widen(), self.sources[1].widen());
        let inputs = [a.to_double(), b.to_double(), c.to_double(), d.to_double()];
        let (mut sums, mut weight_spread) = ([[W::splat(0); 8]; 2], 0);
        for set in 0..sets {
            for (unit, sum) in sums[set].iter_mut().enumerate().take(units) {
                let word = self.core.weights[8 * set + unit][flags.weight_word()];
                let weights = [0, 16, 32, 48].map(|shift| f16::from_bits((word >> shift) as u16));
                weight_spread = weight_spread.max(spread(
                    weights.map(|weight| weight.to_f32_const().to_bits()),
                ));
                let mut dot = W::product(inputs[0], weights[0].to_f64_const());
                for lane in 1..4 {
                    dot = W::add_product(dot, inputs[lane], weights[lane].to_f64_const());
                }
                let addend =
                    self.watch
                        .term(self.addend(set, unit, movement, entering[set], units));
                *sum = self.watch.single(addend.float_add(W::from_double(dot)));
            }
        }
        let too_wide = W::splat(EXACT_SPREAD).less(spread([a, b, c, d]).offset(weight_spread));
        self.watch.odd = self.watch.odd.or(too_wide);
        self.ordinary()?;
        for set in 0..sets {
            self.commit_set(set, &sums[set], movement, entering[set], units);
        }
        self.assume(Assumptions::AMP_FLAGS | Assumptions::DOT_PRODUCT);
        Some(result)
    }
}

/// How far apart the exponents of the non-zero f32 values are.
#[inline(always)]
fn spread<V: crate::vector::Vector>(values: [V; 4]) -> V {
    let (mut least, mut most) = (V::splat(u32::MAX), V::splat(0));
    for value in values {
        let exponent = value.left(1).right(24);
        least = least.least(exponent.offset(u32::MAX));
        most = most.most(exponent);
    }
    most.minus(least.offset(1))
}

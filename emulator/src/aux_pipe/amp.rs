//! AMP and SLIC (manual 2.10.11). A set is four engines of two units, with 16 accumulators.

use super::{AuxPipe, Words, lane_of};
use crate::Assumptions;
use crate::decode::split;
use crate::float::dot::dot;
use crate::float::quarter::{self, Quarter};
use crate::float::single::Single;
use crate::float::{Format, half};
use ipu_isa::AmpFlags;
use std::array::from_fn;

/// Matrix product, or convolution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Amp,
    Slic,
}

/// The format of the narrow inputs and weights.
#[derive(Clone, Copy)]
pub(super) enum Input {
    Half,
    Quarter,
}

/// The formats of the partial sums that enter, and of the results that leave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Partials {
    Single,
    SingleToHalf,
    /// One word for each set in use.
    Half,
}

/// What one set does in one f32 instruction.
#[derive(Clone, Copy)]
pub(crate) struct Phase {
    pub(crate) number: usize,
    /// Which of a unit's eight f32 weights it uses.
    pub(crate) weight: usize,
}

impl Phase {
    /// The second set runs one instruction behind the first.
    #[inline(always)]
    pub(crate) const fn new(step: Step, flags: AmpFlags, set: usize) -> Self {
        match step {
            Step::Amp => {
                let number = (flags.amp_phase() + 7 * set) % 8;
                Self {
                    number,
                    weight: number,
                }
            }
            Step::Slic => {
                let number = flags.slic_phase() ^ set;
                Self {
                    number,
                    weight: 2 * flags.weight_word() + number,
                }
            }
        }
    }
}

impl AuxPipe<'_> {
    fn amp_flags(&mut self) -> AmpFlags {
        self.assume(Assumptions::AMP_FLAGS);
        AmpFlags(self.imm() as u8)
    }

    fn single_partials(&mut self) -> Words {
        self.admit_singles([self.sources[2], self.sources[3]])
    }

    /// Starts a round: the staged partials become the sums, and the finished sums are staged.
    fn swap_chains(&mut self, set: usize, engines: usize) {
        for unit in 8 * set..8 * set + 2 * engines {
            let (sum, staged) = (self.entry(2 * unit), self.entry(2 * unit + 1));
            self.set_entry(2 * unit, staged);
            self.set_entry(2 * unit + 1, sum);
        }
    }

    /// Adds to each enabled unit of a set the dot product of the input and one of its weight words.
    fn add_dot_products(&mut self, set: usize, flags: AmpFlags, input: Input) {
        let units = 8 * set..8 * set + 2 * flags.engines();
        let word = |pipe: &Self, unit: usize| split(pipe.core.weights[unit][flags.weight_word()]);
        match input {
            Input::Half => {
                let x: [f32; 4] = from_fn(|i| half::operand(self.half(i), &mut self.flags));
                for unit in units {
                    let word = word(self, unit);
                    let weights: [f32; 4] =
                        from_fn(|i| half::operand(lane_of(&word, 16, i), &mut self.flags));
                    self.add_to(unit, dot(&x, &weights));
                }
            }
            Input::Quarter => {
                let formats = self.core.floating.format[self.lane];
                let scale = quarter::scale_factor(self.core.floating.scale[self.lane]);
                let (ours, theirs) = (Quarter::of_registers(formats), Quarter::of_weights(formats));
                let x: [f32; 8] =
                    from_fn(|i| ours.operand(lane_of(&self.sources, 8, i), &mut self.flags));
                for unit in units {
                    let word = word(self, unit);
                    let weights: [f32; 8] =
                        from_fn(|i| theirs.operand(lane_of(&word, 8, i), &mut self.flags));
                    self.add_to(unit, dot(&x, &weights) * scale);
                }
            }
        }
    }

    /// The forms with f16 or FP8 inputs.
    pub(super) fn narrow_amp(&mut self, step: Step, input: Input, partials: Partials) -> Words {
        self.assume(Assumptions::DOT_PRODUCT);
        let flags = self.amp_flags();
        let sets = if partials == Partials::Half {
            self.results()
        } else {
            1
        };
        let mut sums = [[0; 2]; 2];
        for (set, sums) in sums.iter_mut().enumerate().take(sets) {
            let entering = match partials {
                Partials::Half => self.widen_pair(self.sources[2 + set]),
                Partials::Single | Partials::SingleToHalf => self.single_partials(),
            };
            if step == Step::Slic {
                *sums = self.shift(16 * set, entering, flags.engines());
            } else if flags.weight_word() == 0 {
                self.swap_chains(set, flags.engines());
            }
            self.add_dot_products(set, flags, input);
            if step == Step::Amp {
                *sums = self.shift(16 * set + 1, entering, flags.engines());
            }
        }
        if partials == Partials::Single {
            return self.read_out_singles(sums[0]);
        }
        // The results follow the rounding mode. The ipu2 manual says so, and that of ipu21 says both.
        let rounding = self.rounding();
        if rounding.draw.is_some() {
            self.assume(Assumptions::AMP_ROUNDING);
        }
        self.read_out_halves(&sums.as_flattened()[..2 * sets], rounding)
    }

    /// The forms with an f32 input. `$TAS` carries the input to the second set.
    pub(super) fn single_amp(&mut self, step: Step, sets: usize) -> Words {
        let (flags, partials) = (self.amp_flags(), self.single_partials());
        let inputs = [self.sources[0], self.core.floating.tas[self.lane]];
        let mut offered = [[0; 2]; 2];
        for set in 0..sets {
            let (phase, base) = (Phase::new(step, flags, set), 16 * set);
            offered[set] = self.head(base + usize::from(step == Step::Amp && phase.number != 0));
            match (step, phase.number) {
                (Step::Amp, 0) => self.swap_chains(set, flags.engines()),
                (Step::Slic, 0) => _ = self.shift(base, partials, flags.engines()),
                _ => {}
            }
            for unit in 8 * set..8 * set + 2 * flags.engines() {
                let weight = split(self.core.weights[unit][phase.weight / 2])[phase.weight % 2];
                self.add_product_to(unit, inputs[set], weight);
            }
            if step == Step::Amp && phase.number % 2 == 0 {
                self.shift(base + 1, partials, flags.engines());
            }
        }
        if sets == 2 {
            self.core.floating.tas[self.lane] = Single::flush(inputs[0]);
        }
        self.read_out_singles(offered[Phase::new(step, flags, 0).number % sets])
    }
}

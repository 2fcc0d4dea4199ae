//! How undefined values move through the accumulators, and through the chains of AMP and SLIC.
//! An undefined sum can trap only when it is read out, and an undefined operand when it enters.

use super::aux_step::{AuxStep, INV, NOTHING, Words};
use super::shadow::{HIGH, LOW, Shadow, any, collect};
use crate::registers::Slot;
use ipu_isa::{AmpFlags, Csr, FpControl};

/// Matrix product, or convolution.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Amp,
    Slic,
}

/// The formats of the partial sums that enter, and of the results that leave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Partials {
    Single,
    SingleToHalf,
    Half,
}

impl AuxStep<'_, '_> {
    fn entry(&mut self, index: usize) -> Shadow {
        self.step.get(Slot::accumulator(index))
    }

    fn set_entry(&mut self, index: usize, shadow: Shadow) {
        self.step.set(Slot::accumulator(index), shadow);
    }

    fn copy_entry(&mut self, to: usize, from: usize) {
        let shadow = self.entry(from);
        self.set_entry(to, shadow);
    }

    fn head(&mut self, base: usize) -> Words {
        [self.entry(base), self.entry(base + 2)]
    }

    /// Moves a chain on by one engine: `input` enters at the last engine, and the head leaves.
    fn shift(&mut self, base: usize, input: Words, engines: usize) -> Words {
        let (head, last) = (self.head(base), base + 4 * (engines - 1));
        for index in (base..last).step_by(2) {
            self.copy_entry(index, index + 4);
        }
        self.set_entry(last, input[0]);
        self.set_entry(last + 2, input[1]);
        head
    }

    fn admit(&mut self, operand: Shadow) -> Shadow {
        self.deciding(any([operand]), INV)
    }

    fn admit_singles(&mut self, word: usize) -> Words {
        [word, word + 1].map(|word| self.admit(self.sources[word]))
    }

    fn admit_halves(&mut self, word: usize) -> Words {
        [2 * word, 2 * word + 1].map(|lane| self.admit(self.half(lane)))
    }

    fn add_to(&mut self, unit: usize, term: Shadow) {
        let sum = any([self.entry(2 * unit), self.admit(term)]);
        self.set_entry(2 * unit, sum);
    }

    fn read_out_singles(&mut self, sums: Words) -> Words {
        self.computed(sums.map(|sum| any([sum])), FpControl::OFLO)
    }

    /// An overflow to f16 is also invalid if it gives a NaN.
    fn read_out_halves(&mut self, sums: &[Shadow]) -> Words {
        let control = self.step.tile.csr(self.step.context, Csr::FpCtl);
        let mut flags = FpControl::OFLO;
        flags.set(INV, control.unwrap_or(0) & FpControl::NANOO.bits() != 0);
        self.rounded(collect(16, sums.len(), |lane| sums[lane]), flags)
    }

    /// Adds a term made from the sources to each of the first units.
    pub(super) fn add_each(
        &mut self,
        units: usize,
        term: impl Fn(&[Shadow; 4], usize) -> Shadow,
    ) -> Words {
        for unit in 0..units {
            self.add_to(unit, term(&self.sources, unit));
        }
        NOTHING
    }

    pub(super) fn axpy(&mut self) -> Words {
        let (previous, scale) = (self.head(0), self.step.get(Slot::TAS));
        for unit in 0..2 {
            let sum = self.admit(any([self.sources[unit], self.sources[2 + unit], scale]));
            self.set_entry(2 * unit, sum);
        }
        self.read_out_singles(previous)
    }

    pub(super) fn gacc(&mut self) -> Words {
        let sums = [0, 2, 4, 6].map(|index| self.entry(index));
        self.read_out_halves(&sums)
    }

    pub(super) fn mix(&mut self) -> Words {
        let (previous, scales) = (self.gacc(), self.step.get(Slot::TAS));
        for unit in 0..4 {
            let sum = self.admit(any([self.half(unit), self.half(4 + unit), scales]));
            self.set_entry(2 * unit, sum);
        }
        previous
    }

    fn gina(&mut self, input: Words) -> Words {
        let second_set = self.aux.constant & 2 != 0 && self.step.tile.target().amp_units() > 8;
        let chain = 16 * usize::from(second_set) + (self.aux.constant & 1) as usize;
        self.shift(chain, input, 4)
    }

    pub(super) fn single_gina(&mut self) -> Words {
        let input = self.admit_singles(0);
        let head = self.gina(input);
        self.read_out_singles(head)
    }

    pub(super) fn half_gina(&mut self) -> Words {
        let input = self.admit_halves(0);
        let head = self.gina(input);
        self.read_out_halves(&head)
    }

    fn stage(&mut self, from: usize, count: usize) {
        for index in 0..count {
            self.copy_entry(2 * index + 1, from + 2 * index);
        }
    }

    pub(super) fn stacc(&mut self) -> Words {
        let phase = (self.aux.constant & 1) as usize;
        let head = self.head(phase);
        self.stage(4 + phase, 6 - 2 * phase);
        head
    }

    pub(super) fn istacc(&mut self) -> Words {
        let (phase, head) = ((self.aux.constant & 1) as usize, self.head(1));
        if phase == 0 {
            self.stage(5, 2);
        }
        for lane in 0..4 {
            let pair = self.half(lane).only(LOW) | self.half(4 + lane).only(HIGH);
            self.set_entry(4 * lane + 2 * phase, pair);
        }
        head
    }

    fn swap_chains(&mut self, set: usize, engines: usize) {
        for unit in 8 * set..8 * set + 2 * engines {
            let sum = self.entry(2 * unit);
            self.copy_entry(2 * unit, 2 * unit + 1);
            self.set_entry(2 * unit + 1, sum);
        }
    }

    /// The forms with f16 or FP8 inputs. `format` is what else the products depend on.
    pub(super) fn narrow_amp(&mut self, flow: Flow, partials: Partials, format: Shadow) -> Words {
        let flags = AmpFlags(self.aux.constant as u8);
        let input = any([self.sources[0], self.sources[1], format]);
        let sets = match partials {
            Partials::Half => self.results(),
            Partials::Single | Partials::SingleToHalf => 1,
        };
        let mut sums = [NOTHING; 2];
        for (set, sums) in sums.iter_mut().enumerate().take(sets) {
            let entering = match partials {
                Partials::Half => self.admit_halves(2 + set),
                Partials::Single | Partials::SingleToHalf => self.admit_singles(2),
            };
            if flow == Flow::Slic {
                *sums = self.shift(16 * set, entering, flags.engines());
            } else if flags.weight_word() == 0 {
                self.swap_chains(set, flags.engines());
            }
            for unit in 8 * set..8 * set + 2 * flags.engines() {
                let [low, high] = self.step.weight(4 * unit + flags.weight_word());
                self.add_to(unit, any([input, low, high]));
            }
            if flow == Flow::Amp {
                *sums = self.shift(16 * set + 1, entering, flags.engines());
            }
        }
        match partials {
            Partials::Single => self.read_out_singles(sums[0]),
            Partials::SingleToHalf | Partials::Half => {
                self.read_out_halves(&sums.as_flattened()[..2 * sets])
            }
        }
    }

    /// The forms with an f32 input. The second set runs one instruction behind, on `$TAS`.
    pub(super) fn single_amp(&mut self, flow: Flow, sets: usize) -> Words {
        let (flags, partials) = (AmpFlags(self.aux.constant as u8), self.admit_singles(2));
        let phase_of = |set: usize| match flow {
            Flow::Amp => (flags.amp_phase() + 7 * set) % 8,
            Flow::Slic => flags.slic_phase() ^ set,
        };
        let mut offered = [NOTHING; 2];
        for (set, offered) in offered.iter_mut().enumerate().take(sets) {
            let (phase, base) = (phase_of(set), 16 * set);
            let input = match set {
                0 => self.sources[0],
                _ => self.step.get(Slot::TAS),
            };
            *offered = self.head(base + usize::from(flow == Flow::Amp && phase != 0));
            match (flow, phase) {
                (Flow::Amp, 0) => self.swap_chains(set, flags.engines()),
                (Flow::Slic, 0) => _ = self.shift(base, partials, flags.engines()),
                _ => {}
            }
            let weight = match flow {
                Flow::Amp => phase,
                Flow::Slic => 2 * flags.weight_word() + phase,
            };
            for unit in 8 * set..8 * set + 2 * flags.engines() {
                let weight = self.step.weight(4 * unit + weight / 2)[weight % 2];
                self.add_to(unit, any([input, weight]));
            }
            if flow == Flow::Amp && phase % 2 == 0 {
                self.shift(base + 1, partials, flags.engines());
            }
        }
        if sets == 2 {
            self.step.set(Slot::TAS, any([self.sources[0]]));
        }
        self.read_out_singles(offered[phase_of(0) % sets])
    }
}

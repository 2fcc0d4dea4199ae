//! The arithmetic of the accumulator instructions on shadows. The emulator says how values move.
//! An undefined sum can trap only when it is read out, and an undefined operand when it enters.

use super::aux_propagation::{AuxPropagation, INV, Words};
use super::shadow::{HIGH, LOW, Shadow, any, collect, lane};
use crate::registers::Slot;
use ipu_emulator::{Accumulate, AmpUnits, Entries, Term};
use ipu_isa::{FpControl, Target};

impl AuxPropagation<'_, '_> {
    #[inline(always)]
    fn admit(&mut self, operand: Shadow) -> Shadow {
        self.deciding(any([operand]), INV)
    }

    #[inline(always)]
    fn add(&mut self, sum: Shadow, term: Shadow) -> Shadow {
        any([sum, self.admit(term)])
    }
}

impl Entries for AuxPropagation<'_, '_> {
    type Value = Shadow;

    #[inline(always)]
    fn accumulator(&mut self, index: usize) -> Shadow {
        self.shadows.get(Slot::accumulator(index))
    }

    #[inline(always)]
    fn set_accumulator(&mut self, index: usize, shadow: Shadow) {
        self.shadows.set(Slot::accumulator(index), shadow);
    }
}

impl AmpUnits for AuxPropagation<'_, '_> {
    /// With the weight word.
    type Inputs<const N: usize> = (Shadow, usize);

    fn inputs<const N: usize>(&mut self, word: usize, _: usize) -> (Shadow, usize) {
        let format = match N {
            8 => self.quarter_format(),
            _ => Shadow::DEFINED,
        };
        (any([self.sources[0], self.sources[1], format]), word)
    }

    #[inline(always)]
    fn add_dot<const N: usize>(
        &mut self,
        sum: Shadow,
        &(inputs, word): &(Shadow, usize),
        unit: usize,
    ) -> Shadow {
        let [low, high] = self.shadows.weight(4 * unit + word);
        self.add(sum, any([inputs, low, high]))
    }

    #[inline(always)]
    fn add_scaled(&mut self, sum: Shadow, input: Shadow, unit: usize, weight: usize) -> Shadow {
        let weight = self.shadows.weight(4 * unit + weight / 2)[weight % 2];
        self.add_product(sum, input, weight)
    }

    fn keep_input(&mut self, input: Shadow) {
        self.shadows.set(Slot::TAS, any([input]));
    }
}

impl Accumulate for AuxPropagation<'_, '_> {
    fn nothing(&self) -> Shadow {
        Shadow::DEFINED
    }

    fn sources(&self) -> [Shadow; 4] {
        self.sources
    }

    fn widths(&self) -> (usize, usize) {
        (self.words(), self.results())
    }

    fn constant(&self) -> u32 {
        self.aux.constant
    }

    fn target(&self) -> Target {
        self.shadows.tile.target()
    }

    fn tas(&mut self) -> Shadow {
        self.shadows.get(Slot::TAS)
    }

    fn admit_singles(&mut self, pair: Words) -> Words {
        pair.map(|word| self.admit(word))
    }

    fn admit_halves(&mut self, word: usize) -> Words {
        [2 * word, 2 * word + 1].map(|lane| self.admit(self.half(lane)))
    }

    fn read_out_singles(&mut self, sums: Words) -> Words {
        self.computed(sums.map(|sum| any([sum])), FpControl::OFLO)
    }

    /// An overflow to f16 is also invalid if it gives a NaN.
    fn read_out_halves(&mut self, sums: &[Shadow]) -> Words {
        let mut flags = FpControl::OFLO;
        flags.set(INV, self.shadows.control().contains(FpControl::NANOO));
        self.rounded(collect(16, sums.len(), |lane| sums[lane]), flags)
    }

    fn add_lane(&mut self, sum: Shadow, bits: usize, index: usize, _: Term) -> Shadow {
        self.add(sum, lane(&self.sources, bits, index))
    }

    fn add_product(&mut self, sum: Shadow, x: Shadow, y: Shadow) -> Shadow {
        self.add(sum, any([x, y]))
    }

    fn add_pair_dot(&mut self, sum: Shadow, x: Shadow, y: Shadow) -> Shadow {
        self.add_product(sum, x, y)
    }

    fn multiply_add(&mut self, scale: Shadow, x: Shadow, y: Shadow) -> Shadow {
        self.admit(any([x, y, scale]))
    }

    fn weigh_lanes(&mut self, scales: Shadow, lane: usize) -> Shadow {
        self.multiply_add(scales, self.half(lane), self.half(4 + lane))
    }

    fn join_lanes(&mut self, lane: usize) -> Shadow {
        self.half(lane).only(LOW) | self.half(4 + lane).only(HIGH)
    }
}

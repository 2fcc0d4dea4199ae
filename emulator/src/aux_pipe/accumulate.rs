//! The accumulator instructions (manual 2.10.9). Unit `u` keeps its running sum in entry `2u`, and
//! stages values in entry `2u + 1`.

use super::{AuxPipe, Rounding, Words, collect};
use crate::Assumptions;
use crate::float::dot::dot;
use crate::float::single::{self, Single};
use crate::float::{Flags, Format, half};

impl AuxPipe<'_> {
    #[inline(always)]
    pub(super) fn entry(&self, index: usize) -> u32 {
        self.core.floating.accumulators[index & 31][self.lane]
    }

    #[inline(always)]
    pub(super) fn set_entry(&mut self, index: usize, bits: u32) {
        self.core.floating.accumulators[index & 31][self.lane] = bits;
    }

    /// The entries at the head of the chain that starts at `base`.
    pub(super) fn head(&self, base: usize) -> Words {
        [self.entry(base), self.entry(base + 2)]
    }

    /// Moves a chain on by one engine: `input` enters at the last engine, and the head leaves.
    pub(super) fn shift(&mut self, base: usize, input: Words, engines: usize) -> Words {
        let (head, last) = (self.head(base), base + 4 * (engines - 1));
        for index in (base..last).step_by(2) {
            self.set_entry(index, self.entry(index + 4));
        }
        self.set_entry(last, input[0]);
        self.set_entry(last + 2, input[1]);
        head
    }

    #[inline(always)]
    pub(super) fn add_to(&mut self, unit: usize, value: f32) {
        let sum = single::accumulate(self.entry(2 * unit), value, &mut self.flags);
        self.set_entry(2 * unit, sum);
    }

    #[inline(always)]
    pub(super) fn add_product_to(&mut self, unit: usize, x: u32, y: u32) {
        let sum = single::mac(self.entry(2 * unit), x, y, &mut self.flags);
        self.set_entry(2 * unit, sum);
    }

    pub(super) fn read_out_singles(&mut self, sums: Words) -> Words {
        sums.map(|sum| single::read_out(sum, &mut self.flags))
    }

    pub(super) fn read_out_halves(&mut self, sums: &[u32], rounding: Rounding) -> Words {
        collect(16, sums.len(), |i| {
            half::read_out(sums[i], rounding.half(i), &mut self.flags)
        })
    }

    /// Two f32 operands as entries: flushed, and without the payload of a NaN.
    pub(super) fn admit_singles(&mut self, pair: Words) -> Words {
        pair.map(|x| single::pack(single::operand(x, &mut self.flags), &mut self.flags))
    }

    /// The values of two f16 lanes, as f32 entries.
    pub(super) fn widen_pair(&mut self, word: u32) -> Words {
        [word & 0xffff, word >> 16]
            .map(|x| single::pack(half::operand(x, &mut self.flags), &mut self.flags))
    }

    #[inline(always)]
    pub(super) fn mac(&mut self) -> Words {
        let [x0, x1, y0, y1] = self.sources;
        self.add_product_to(0, x0, y0);
        if self.words() == 2 {
            self.add_product_to(1, x1, y1);
        }
        [0; 2]
    }

    pub(super) fn outer_product(&mut self) -> Words {
        for unit in 0..4 {
            self.add_product_to(unit, self.sources[unit % 2], self.sources[2 + unit / 2]);
        }
        [0; 2]
    }

    /// Returns the result of the previous `axpy`.
    pub(super) fn axpy(&mut self) -> Words {
        let (previous, scale) = (self.head(0), self.core.floating.tas[self.lane]);
        for unit in 0..2 {
            let (x, y) = (self.sources[unit], self.sources[2 + unit]);
            self.flags.raise(Flags::INV, Single::is_signalling(y));
            let sum = single::mac(y, scale, x, &mut self.flags);
            self.set_entry(2 * unit, sum);
        }
        self.read_out_singles(previous)
    }

    /// `absacc` takes the magnitudes of the sums as well as of its operands (manual 4.1.3.25).
    pub(super) fn drop_signs(&mut self, units: usize) -> &mut Self {
        for index in (0..2 * units).step_by(2) {
            self.set_entry(index, Single::magnitude(self.entry(index)));
        }
        self
    }

    pub(super) fn accumulate_singles(&mut self, term: fn(f32) -> f32) -> Words {
        for unit in 0..4 {
            let value = single::operand(self.sources[unit], &mut self.flags);
            self.add_to(unit, term(value));
        }
        [0; 2]
    }

    pub(super) fn accumulate_halves(&mut self, term: fn(f32) -> f32) -> Words {
        for unit in 0..2 * self.words() {
            let value = half::operand(self.half(unit), &mut self.flags);
            self.add_to(unit, term(value));
        }
        [0; 2]
    }

    fn half_operands(&mut self, lanes: [usize; 2]) -> [f32; 2] {
        lanes.map(|lane| half::operand(self.half(lane), &mut self.flags))
    }

    pub(super) fn cmac(&mut self) -> Words {
        self.assume(Assumptions::DOT_PRODUCT);
        for unit in 0..self.words() {
            let x = self.half_operands([2 * unit, 2 * unit + 1]);
            let y = self.half_operands([2 * unit + 4, 2 * unit + 5]);
            self.add_to(unit, dot(&x, &y));
        }
        [0; 2]
    }

    pub(super) fn gacc(&mut self) -> Words {
        let (sums, rounding) = ([0, 2, 4, 6].map(|index| self.entry(index)), self.rounding());
        self.read_out_halves(&sums, rounding)
    }

    /// Returns the result of the previous `mix`.
    pub(super) fn mix(&mut self) -> Words {
        self.assume(Assumptions::DOT_PRODUCT);
        let (previous, tas) = (self.gacc(), self.core.floating.tas[self.lane]);
        let scales = [tas & 0xffff, tas >> 16].map(|scale| half::operand(scale, &mut self.flags));
        for unit in 0..4 {
            let terms = self.half_operands([unit, 4 + unit]);
            let sum = single::pack(dot(&scales, &terms), &mut self.flags);
            self.set_entry(2 * unit, sum);
        }
        previous
    }

    /// The chain that a `gina` names: bit 0 picks the odd entries, and (assumed) bit 1 the set.
    fn gina_chain(&mut self) -> usize {
        let second_set = self.imm() & 2 != 0 && self.core.target.amp_units() > 8;
        if second_set {
            self.assume(Assumptions::GINA_SET);
        }
        16 * usize::from(second_set) + (self.imm() & 1) as usize
    }

    pub(super) fn single_gina(&mut self) -> Words {
        let input = self.admit_singles([self.sources[0], self.sources[1]]);
        let chain = self.gina_chain();
        let head = self.shift(chain, input, 4);
        self.read_out_singles(head)
    }

    pub(super) fn half_gina(&mut self) -> Words {
        let (input, chain, rounding) = (
            self.widen_pair(self.sources[0]),
            self.gina_chain(),
            self.rounding(),
        );
        let head = self.shift(chain, input, 4);
        self.read_out_halves(&head, rounding)
    }

    /// Moves raw bits from the entries from `from` on to `count` odd ones.
    fn stage(&mut self, from: usize, count: usize) {
        for index in 0..count {
            self.set_entry(2 * index + 1, self.entry(from + 2 * index));
        }
    }

    pub(super) fn stacc(&mut self) -> Words {
        let phase = (self.imm() & 1) as usize;
        let head = self.head(phase);
        self.stage(4 + phase, 6 - 2 * phase);
        head
    }

    pub(super) fn istacc(&mut self) -> Words {
        let (phase, head) = ((self.imm() & 1) as usize, self.head(1));
        if phase == 0 {
            self.stage(5, 2);
        }
        for lane in 0..4 {
            self.set_entry(
                4 * lane + 2 * phase,
                self.half(lane) | self.half(4 + lane) << 16,
            );
        }
        head
    }
}

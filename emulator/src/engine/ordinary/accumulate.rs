//! The arithmetic of the accumulator instructions, as kernels. The aux pipe says how values move.

use super::binary::Binary;
use super::kernel::*;
use super::weights::WeightFormat;
use super::{Machine, Place, Recipe};
use crate::{Accumulate, AmpUnits, Assumptions, Entries, Term};
use ipu_isa::Target;

impl<M: Machine> Entries for Recipe<'_, M> {
    type Value = M::Value;

    #[inline(always)]
    fn accumulator(&mut self, index: usize) -> M::Value {
        self.machine.read(Place::Accumulator(index as u8 & 31))
    }

    #[inline(always)]
    fn set_accumulator(&mut self, index: usize, value: M::Value) {
        self.machine
            .write(Place::Accumulator(index as u8 & 31), value);
    }
}

impl<M: Machine> AmpUnits for Recipe<'_, M> {
    /// Their dot product with each unit's weights.
    type Inputs<const N: usize> = [M::Value; 16];

    #[inline(always)]
    fn inputs<const N: usize>(&mut self, word: usize, sets: usize) -> [M::Value; 16] {
        let (words, word) = ([self.sources[0], self.sources[1]], word as u8);
        self.machine.use_weights(if N == 8 {
            WeightFormat::Quarter
        } else {
            WeightFormat::Half
        });
        match (N, sets) {
            (8, _) => self.machine.apply(QuarterDots(word), words),
            (_, 2) => self.machine.apply(AllDots(word), words),
            _ => {
                let mut dots = [words[0]; 16];
                dots[..8].copy_from_slice(&self.machine.apply(SetDots(word), words));
                dots
            }
        }
    }

    #[inline(always)]
    fn add_dot<const N: usize>(
        &mut self,
        sum: M::Value,
        dots: &[M::Value; 16],
        unit: usize,
    ) -> M::Value {
        self.one(Add, [sum, dots[unit & 15]])
    }

    #[inline(always)]
    fn add_scaled(
        &mut self,
        sum: M::Value,
        input: M::Value,
        unit: usize,
        weight: usize,
    ) -> M::Value {
        self.machine.use_weights(WeightFormat::Single);
        self.machine.apply(CheckFactor, [input]);
        self.one(AddScaled(unit as u8, weight as u8), [sum, input])
    }

    #[inline(always)]
    fn keep_input(&mut self, input: M::Value) {
        self.machine.write(Place::Tas, input);
    }
}

impl<M: Machine> Accumulate for Recipe<'_, M> {
    #[inline(always)]
    fn nothing(&self) -> M::Value {
        self.sources[0]
    }

    #[inline(always)]
    fn sources(&self) -> [M::Value; 4] {
        self.sources
    }

    #[inline(always)]
    fn widths(&self) -> (usize, usize) {
        (
            self.decoded.aux.words.into(),
            self.decoded.aux.results.into(),
        )
    }

    #[inline(always)]
    fn constant(&self) -> u32 {
        self.decoded.aux.imm
    }

    #[inline(always)]
    fn target(&self) -> Target {
        self.target
    }

    #[inline(always)]
    fn tas(&mut self) -> M::Value {
        self.machine.read(Place::Tas)
    }

    #[inline(always)]
    fn note(&mut self, assumptions: Assumptions) {
        if assumptions != Assumptions::AMP_ROUNDING || self.machine.is_stochastic() {
            self.assumed |= assumptions;
        }
    }

    #[inline(always)]
    fn admit_singles(&mut self, pair: [M::Value; 2]) -> [M::Value; 2] {
        self.machine.apply(Check, [pair[0]]);
        self.machine.apply(Check, [pair[1]]);
        pair
    }

    #[inline(always)]
    fn admit_halves(&mut self, word: usize) -> [M::Value; 2] {
        self.machine.apply(Widen, [self.sources[word & 3]])
    }

    #[inline(always)]
    fn read_out_singles(&mut self, sums: [M::Value; 2]) -> [M::Value; 2] {
        self.admit_singles(sums)
    }

    #[inline(always)]
    fn read_out_halves(&mut self, sums: &[M::Value]) -> [M::Value; 2] {
        let noise = self.noise();
        let low = self.narrow([sums[0], sums[1]], 0, noise);
        match *sums {
            [_, _, c, d] => [low, self.narrow([c, d], 1, noise)],
            _ => [low; 2],
        }
    }

    #[inline(always)]
    fn add_lane(&mut self, sum: M::Value, bits: usize, lane: usize, term: Term) -> M::Value {
        let x = match bits {
            32 => self.sources[lane & 3],
            _ => self.admit_halves(lane / 2)[lane % 2],
        };
        match term {
            Term::Plain => self.one(Add, [sum, x]),
            Term::Magnitude => self.one(Singles(Binary::AbsAdd), [sum, x]),
            Term::Square => self.add_product(sum, x, x),
        }
    }

    #[inline(always)]
    fn add_product(&mut self, sum: M::Value, x: M::Value, y: M::Value) -> M::Value {
        let product = self.one(Product, [x, y]);
        self.one(Add, [sum, product])
    }

    #[inline(always)]
    fn add_pair_dot(&mut self, sum: M::Value, x: M::Value, y: M::Value) -> M::Value {
        let dot = self.one(PairDot, [x, y]);
        self.one(Add, [sum, dot])
    }

    #[inline(always)]
    fn multiply_add(&mut self, scale: M::Value, x: M::Value, y: M::Value) -> M::Value {
        self.one(MultiplyAdd, [scale, x, y])
    }

    #[inline(always)]
    fn weigh_lanes(&mut self, scales: M::Value, lane: usize) -> M::Value {
        let (x, y) = (self.sources[lane / 2 % 2], self.sources[2 + lane / 2 % 2]);
        self.machine.apply(Mix, [scales, x, y])[lane % 2]
    }

    #[inline(always)]
    fn join_lanes(&mut self, lane: usize) -> M::Value {
        let op = [ipu_isa::AuxOp::Sort4x16lo, ipu_isa::AuxOp::Sort4x16hi][lane % 2];
        self.one(
            Bitwise(op, 0),
            [self.sources[lane / 2 % 2], self.sources[2 + lane / 2 % 2]],
        )
    }
}

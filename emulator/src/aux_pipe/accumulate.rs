//! The accumulator instructions (manual 2.10.9), for any kind of value, and their arithmetic on
//! words. Unit `u` keeps its running sum in entry `2u`, and stages values in entry `2u + 1`.

use super::{Amp, AmpUnits, AuxPipe, Entries, Words, collect};
use crate::Assumptions;
use crate::float::dot::dot;
use crate::float::single::{self, Single};
use crate::float::{Flags, Format, half};
use ipu_isa::{AuxOp, FpControl, Target};

/// What an `acc` instruction adds for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// The lane itself.
    Plain,
    /// Its magnitude, to the magnitude of the sum (manual 4.1.3.25).
    Magnitude,
    /// Its square.
    Square,
}

/// What the result of an aux instruction is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultSource {
    /// Its own operands.
    Operands,
    /// The operands of the previous instruction of its kind.
    PreviousOperands,
    /// Whatever the accumulators hold.
    Accumulators,
    /// The chains of AMP or SLIC.
    AmpUnits,
}

impl ResultSource {
    /// That of an operation.
    pub const fn of(op: AuxOp) -> Self {
        use AuxOp::*;
        match op {
            F16Mix | F32Axpy => Self::PreviousOperands,
            F16Gina | F32Gina | F16Gacc | F16Stacc | F16Istacc => Self::Accumulators,
            _ if Amp::of(op).is_some() => Self::AmpUnits,
            _ => Self::Operands,
        }
    }
}

/// The aux half of one issue. The implementer gives the arithmetic on its kind of value, and
/// [`Accumulate::accumulate`] gives the meaning of each instruction.
pub trait Accumulate: AmpUnits + Sized {
    /// What stands for a word of the result that the instruction does not have.
    fn nothing(&self) -> Self::Value;
    /// Two words of each source, or four of a lone one. Their f16 lanes are numbered 0 to 7.
    fn sources(&self) -> [Self::Value; 4];
    /// The words in the first source, and in the result.
    fn widths(&self) -> (usize, usize);
    /// The constant operand.
    fn constant(&self) -> u32;
    /// The chip.
    fn target(&self) -> Target;
    /// Reads `$TAS`.
    fn tas(&mut self) -> Self::Value;
    /// Records what the result assumes of the chip.
    fn note(&mut self, _: Assumptions) {}
    /// Two f32 operands as entries.
    fn admit_singles(&mut self, pair: [Self::Value; 2]) -> [Self::Value; 2];
    /// The two f16 lanes of a source word as entries.
    fn admit_halves(&mut self, word: usize) -> [Self::Value; 2];
    /// Two entries as f32 results.
    fn read_out_singles(&mut self, sums: [Self::Value; 2]) -> [Self::Value; 2];
    /// Two or four entries as f16 results.
    fn read_out_halves(&mut self, sums: &[Self::Value]) -> [Self::Value; 2];
    /// Adds a term for one lane of the sources, which has 32 or 16 bits, to an entry.
    fn add_lane(&mut self, sum: Self::Value, bits: usize, lane: usize, term: Term) -> Self::Value;
    /// Adds the product of two f32 operands to an entry.
    fn add_product(&mut self, sum: Self::Value, x: Self::Value, y: Self::Value) -> Self::Value;
    /// Adds the dot product of two pairs of f16 operands to an entry.
    fn add_pair_dot(&mut self, sum: Self::Value, x: Self::Value, y: Self::Value) -> Self::Value;
    /// `scale * x + y` of three f32 operands, as an entry.
    fn multiply_add(&mut self, scale: Self::Value, x: Self::Value, y: Self::Value) -> Self::Value;
    /// The dot product of two f16 scales with this f16 lane of each source, as an entry.
    fn weigh_lanes(&mut self, scales: Self::Value, lane: usize) -> Self::Value;
    /// This f16 lane of each source, as the halves of one word.
    fn join_lanes(&mut self, lane: usize) -> Self::Value;

    /// Executes one of [`ipu_isa::accumulator_ops`], and returns the words of its result, if any.
    #[inline(always)]
    fn accumulate(&mut self, op: AuxOp) -> [Self::Value; 2] {
        use {AuxOp::*, Term::*};
        let (s, (words, _)) = (self.sources(), self.widths());
        let phase = (self.constant() & 1) as usize;
        match op {
            F32Mac => update(
                self,
                words.min(2),
                #[inline(always)]
                |it, unit, sum| it.add_product(sum, s[unit], s[2 + unit]),
            ),
            F32Aop => update(
                self,
                4,
                #[inline(always)]
                |it, unit, sum| it.add_product(sum, s[unit % 2], s[2 + unit / 2]),
            ),
            F32Acc => add_lanes(self, 32, Plain),
            F32AbsAcc => add_lanes(self, 32, Magnitude),
            F32SqAcc => add_lanes(self, 32, Square),
            F16Acc => add_lanes(self, 16, Plain),
            F16AbsAcc => add_lanes(self, 16, Magnitude),
            F16SqAcc => add_lanes(self, 16, Square),
            F16Cmac => {
                self.note(Assumptions::DOT_PRODUCT);
                update(
                    self,
                    words,
                    #[inline(always)]
                    |it, unit, sum| it.add_pair_dot(sum, s[unit], s[2 + unit]),
                )
            }
            F32Axpy => {
                let (previous, scale) = (self.head(0), self.tas());
                update(
                    self,
                    2,
                    #[inline(always)]
                    |it, unit, _| it.multiply_add(scale, s[unit], s[2 + unit]),
                );
                self.read_out_singles(previous)
            }
            F16Mix => {
                self.note(Assumptions::DOT_PRODUCT);
                let (previous, scales) = (gacc(self), self.tas());
                update(
                    self,
                    4,
                    #[inline(always)]
                    |it, unit, _| it.weigh_lanes(scales, unit),
                );
                previous
            }
            F16Gacc => gacc(self),
            F32Gina => {
                let entering = self.admit_singles([s[0], s[1]]);
                let head = gina(self, entering);
                self.read_out_singles(head)
            }
            F16Gina => {
                let entering = self.admit_halves(0);
                let head = gina(self, entering);
                self.read_out_halves(&head)
            }
            F16Stacc => {
                let head = self.head(phase);
                stage(self, 4 + phase, 6 - 2 * phase);
                head
            }
            F16Istacc => {
                let head = self.head(1);
                stage(self, 5, 2 - 2 * phase);
                for lane in 0..4 {
                    let joined = self.join_lanes(lane);
                    self.set_accumulator(4 * lane + 2 * phase, joined);
                }
                head
            }
            _ => Amp::of(op).expect("it uses the accumulators").execute(self),
        }
    }
}

/// Replaces the running sums of the first units.
#[inline(always)]
fn update<P: Accumulate>(
    pipe: &mut P,
    units: usize,
    new: impl Fn(&mut P, usize, P::Value) -> P::Value,
) -> [P::Value; 2] {
    for unit in 0..units {
        let sum = pipe.accumulator(2 * unit);
        let sum = new(pipe, unit, sum);
        pipe.set_accumulator(2 * unit, sum);
    }
    [pipe.nothing(); 2]
}

#[inline(always)]
fn add_lanes<P: Accumulate>(pipe: &mut P, bits: usize, term: Term) -> [P::Value; 2] {
    update(
        pipe,
        pipe.widths().0 * 32 / bits,
        #[inline(always)]
        |it, unit, sum| it.add_lane(sum, bits, unit, term),
    )
}

#[inline(always)]
fn gacc<P: Accumulate>(pipe: &mut P) -> [P::Value; 2] {
    let ([a, b], [c, d]) = (pipe.head(0), pipe.head(4));
    pipe.read_out_halves(&[a, b, c, d])
}

/// Moves on the chain that a `gina` names: bit 0 picks the odd entries, and (assumed) bit 1 the set.
#[inline(always)]
fn gina<P: Accumulate>(pipe: &mut P, entering: [P::Value; 2]) -> [P::Value; 2] {
    let second_set = pipe.constant() & 2 != 0 && pipe.target().amp_units() > 8;
    if second_set {
        pipe.note(Assumptions::GINA_SET);
    }
    let chain = 16 * usize::from(second_set) + (pipe.constant() & 1) as usize;
    let head = pipe.head(chain);
    pipe.shift(chain, chain, entering, 8);
    head
}

/// Moves raw bits from the chain that starts at `from` to the first `count` odd entries.
#[inline(always)]
fn stage(entries: &mut impl Entries, from: usize, count: usize) {
    for index in 0..count {
        let value = entries.accumulator(from + 2 * index);
        entries.set_accumulator(2 * index + 1, value);
    }
}

impl Entries for AuxPipe<'_> {
    type Value = u32;

    #[inline(always)]
    fn accumulator(&mut self, index: usize) -> u32 {
        self.core.floating.accumulators[index & 31][self.lane]
    }

    #[inline(always)]
    fn set_accumulator(&mut self, index: usize, bits: u32) {
        self.core.floating.accumulators[index & 31][self.lane] = bits;
    }
}

impl AuxPipe<'_> {
    #[inline(always)]
    fn half_operands(&mut self, word: u32) -> [f32; 2] {
        [word & 0xffff, word >> 16].map(|x| half::operand(x, &mut self.flags))
    }
}

impl Accumulate for AuxPipe<'_> {
    fn nothing(&self) -> u32 {
        0
    }

    fn sources(&self) -> [u32; 4] {
        self.sources
    }

    fn widths(&self) -> (usize, usize) {
        (self.words(), self.results())
    }

    fn constant(&self) -> u32 {
        self.imm()
    }

    fn target(&self) -> Target {
        self.core.target
    }

    fn tas(&mut self) -> u32 {
        self.core.floating.tas[self.lane]
    }

    fn note(&mut self, assumptions: Assumptions) {
        // AMP's rounding is in doubt only when it is stochastic.
        if assumptions != Assumptions::AMP_ROUNDING || self.mode(FpControl::ESR) {
            self.assume(assumptions);
        }
    }

    /// They are flushed, and lose the payload of a NaN.
    fn admit_singles(&mut self, pair: Words) -> Words {
        pair.map(|x| single::pack(single::operand(x, &mut self.flags), &mut self.flags))
    }

    fn admit_halves(&mut self, word: usize) -> Words {
        let values = self.half_operands(self.sources[word]);
        values.map(|x| single::pack(x, &mut self.flags))
    }

    fn read_out_singles(&mut self, sums: Words) -> Words {
        sums.map(|sum| single::read_out(sum, &mut self.flags))
    }

    fn read_out_halves(&mut self, sums: &[u32]) -> Words {
        let rounding = self.rounding();
        collect(16, sums.len(), |i| {
            half::read_out(sums[i], rounding.half(i), &mut self.flags)
        })
    }

    #[inline(always)]
    fn add_lane(&mut self, sum: u32, bits: usize, lane: usize, term: Term) -> u32 {
        let x = match bits {
            32 => single::operand(self.sources[lane], &mut self.flags),
            _ => half::operand(self.half(lane), &mut self.flags),
        };
        let (sum, term) = match term {
            Term::Plain => (sum, x),
            Term::Magnitude => (Single::magnitude(sum), x.abs()),
            Term::Square if bits == 32 => (sum, single::read((x * x).to_bits())),
            Term::Square => (sum, x * x),
        };
        single::accumulate(sum, term, &mut self.flags)
    }

    #[inline(always)]
    fn add_product(&mut self, sum: u32, x: u32, y: u32) -> u32 {
        single::mac(sum, x, y, &mut self.flags)
    }

    fn add_pair_dot(&mut self, sum: u32, x: u32, y: u32) -> u32 {
        let product = dot(&self.half_operands(x), &self.half_operands(y));
        single::accumulate(sum, product, &mut self.flags)
    }

    #[inline(always)]
    fn multiply_add(&mut self, scale: u32, x: u32, y: u32) -> u32 {
        self.flags.raise(Flags::INV, Single::is_signalling(y));
        single::mac(y, scale, x, &mut self.flags)
    }

    #[inline(always)]
    fn weigh_lanes(&mut self, scales: u32, lane: usize) -> u32 {
        let joined = self.join_lanes(lane);
        let terms = self.half_operands(joined);
        single::pack(dot(&self.half_operands(scales), &terms), &mut self.flags)
    }

    fn join_lanes(&mut self, lane: usize) -> u32 {
        self.half(lane) | self.half(4 + lane) << 16
    }
}

//! AMP and SLIC (manual 2.10.11). A set is four engines of two units, with 16 accumulators.
//! How values move through them is written once, whatever the values are.

use super::{Accumulate, AuxPipe, lane_of};
use crate::Assumptions;
use crate::decode::split;
use crate::float::dot::dot;
use crate::float::quarter::{self, Quarter};
use crate::float::single::{self, Single};
use crate::float::{Format, half};
use ipu_isa::{AmpFlags, AuxOp};

/// The 32 accumulators of a worker, or what stands for them.
pub trait Entries {
    /// A word, a vector of words, or what is known of one.
    type Value: Copy;
    /// Reads one.
    fn accumulator(&mut self, index: usize) -> Self::Value;
    /// Writes one.
    fn set_accumulator(&mut self, index: usize, value: Self::Value);

    /// The first two entries of a chain, which is every second entry from `start` on.
    #[inline(always)]
    fn head(&mut self, start: usize) -> [Self::Value; 2] {
        [self.accumulator(start), self.accumulator(start + 2)]
    }

    /// Fills the chain `to` with the chain `from`, less its head, and then with `entering`.
    #[inline(always)]
    fn shift(&mut self, to: usize, from: usize, entering: [Self::Value; 2], units: usize) {
        for unit in 0..units - 2 {
            let value = self.accumulator(from + 2 * unit + 4);
            self.set_accumulator(to + 2 * unit, value);
        }
        self.set_accumulator(to + 2 * units - 4, entering[0]);
        self.set_accumulator(to + 2 * units - 2, entering[1]);
    }
}

impl<T: Copy> Entries for [T; 32] {
    type Value = T;

    #[inline(always)]
    fn accumulator(&mut self, index: usize) -> T {
        self[index & 31]
    }

    #[inline(always)]
    fn set_accumulator(&mut self, index: usize, value: T) {
        self[index & 31] = value;
    }
}

/// Matrix product, or convolution.
#[derive(Clone, Copy)]
pub(crate) enum Dataflow {
    Amp,
    Slic,
}

/// The formats of the partial sums that enter, and of the results that leave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Partials {
    Single,
    SingleToHalf,
    /// One word for each set in use.
    Half,
}

/// An AMP or SLIC instruction, by the format of its input.
#[derive(Clone, Copy)]
pub(crate) enum Amp {
    /// On so many sets.
    Single(Dataflow, usize),
    Half(Dataflow, Partials),
    Quarter(Dataflow),
}

impl Amp {
    #[inline(always)]
    pub(crate) const fn of(op: AuxOp) -> Option<Self> {
        use {AuxOp::*, Dataflow::*};
        Some(match op {
            F32SisoAmp => Self::Single(Amp, 1),
            F32SisoSlic => Self::Single(Slic, 1),
            F32SisoV2Amp => Self::Single(Amp, 2),
            F32SisoV2Slic => Self::Single(Slic, 2),
            F16SisoAmp => Self::Half(Amp, Partials::Single),
            F16SisoSlic => Self::Half(Slic, Partials::Single),
            F16SihoAmp => Self::Half(Amp, Partials::SingleToHalf),
            F16SihoSlic => Self::Half(Slic, Partials::SingleToHalf),
            F16HihoAmp | F16HihoV4Amp => Self::Half(Amp, Partials::Half),
            F16HihoSlic | F16HihoV4Slic => Self::Half(Slic, Partials::Half),
            F8HihoV4Amp => Self::Quarter(Amp),
            F8HihoV4Slic => Self::Quarter(Slic),
            _ => return None,
        })
    }

    #[inline(always)]
    pub(super) fn execute<P: Accumulate>(self, pipe: &mut P) -> [P::Value; 2] {
        let flags = AmpFlags(pipe.constant() as u8);
        pipe.note(Assumptions::AMP_FLAGS);
        match self {
            Self::Single(flow, sets) => single_input(pipe, flow, flags, sets),
            Self::Half(flow, partials) => narrow_input::<P, 4>(pipe, flow, flags, partials),
            Self::Quarter(flow) => narrow_input::<P, 8>(pipe, flow, flags, Partials::Half),
        }
    }
}

/// What one set does in one instruction.
#[derive(Clone, Copy)]
struct Move {
    /// The sums start from the staged partials, and the old sums are staged.
    swap: bool,
    /// The sums start from those of the next engine, or from the entering partials.
    slide: bool,
    /// The staged values move on by one engine.
    shift: bool,
    /// The result comes from the staged values.
    offers_staged: bool,
    /// The set's first accumulator.
    base: usize,
    units: usize,
    phase: usize,
    /// Which of a unit's eight f32 weights, or of its four words of narrow ones, it uses.
    weight: usize,
}

impl Move {
    /// With an f32 input. The second set runs one instruction behind the first.
    #[inline(always)]
    const fn single(flow: Dataflow, flags: AmpFlags, set: usize) -> Self {
        let (phase, first_weight) = match flow {
            Dataflow::Amp => ((flags.amp_phase() + 7 * set) % 8, 0),
            Dataflow::Slic => (flags.slic_phase() ^ set, 2 * flags.weight_word()),
        };
        let mut moved = Self::new(flow, flags, set, phase);
        // Partial sums enter only in the even phases.
        moved.slide &= phase == 0;
        moved.shift &= phase.is_multiple_of(2);
        moved.weight += first_weight;
        moved
    }

    /// With f16 or FP8 inputs.
    #[inline(always)]
    const fn half(flow: Dataflow, flags: AmpFlags, set: usize) -> Self {
        Self::new(flow, flags, set, flags.weight_word())
    }

    #[inline(always)]
    const fn new(flow: Dataflow, flags: AmpFlags, set: usize, phase: usize) -> Self {
        let amp = matches!(flow, Dataflow::Amp);
        Self {
            swap: amp && phase == 0,
            slide: !amp,
            shift: amp,
            offers_staged: amp && phase != 0,
            base: 16 * set,
            units: 2 * flags.engines(),
            phase,
            weight: phase,
        }
    }

    /// The entries that a set offers as its result.
    #[inline(always)]
    fn offered<E: Entries>(self, entries: &mut E) -> [E::Value; 2] {
        entries.head((self.base + usize::from(self.offers_staged)) & 17)
    }

    /// The value that a unit adds to.
    #[inline(always)]
    fn addend<E: Entries>(
        self,
        entries: &mut E,
        entering: &[E::Value; 2],
        unit: usize,
    ) -> E::Value {
        if self.slide && unit + 2 >= self.units {
            return entering[unit & 1];
        }
        let from = if self.slide { 4 } else { self.swap.into() };
        entries.accumulator(self.base + 2 * unit + from)
    }

    #[inline(always)]
    fn commit<E: Entries>(self, entries: &mut E, entering: &[E::Value; 2], sums: &[E::Value; 8]) {
        if self.shift {
            let from = self.base + usize::from(!self.swap);
            entries.shift(self.base + 1, from, *entering, self.units);
        }
        for (unit, &sum) in sums.iter().enumerate().take(self.units) {
            entries.set_accumulator(self.base + 2 * unit, sum);
        }
    }

    /// All three in turn. `add` gives the new sum of a unit, which is numbered across both sets.
    #[inline(always)]
    fn run<E: Entries>(
        self,
        entries: &mut E,
        entering: [E::Value; 2],
        add: impl Fn(&mut E, usize, E::Value) -> E::Value,
    ) -> [E::Value; 2] {
        let (offered, mut sums) = (self.offered(entries), [entering[0]; 8]);
        for (unit, sum) in sums.iter_mut().enumerate().take(self.units) {
            let addend = self.addend(entries, &entering, unit);
            *sum = add(entries, self.base / 2 + unit, addend);
        }
        self.commit(entries, &entering, &sums);
        offered
    }
}

/// The forms with an f32 input. `$TAS` carries the input to the second set.
#[inline(always)]
fn single_input<P: Accumulate>(
    pipe: &mut P,
    flow: Dataflow,
    flags: AmpFlags,
    sets: usize,
) -> [P::Value; 2] {
    let [x, _, low, high] = pipe.sources();
    let entering = pipe.admit_singles([low, high]);
    let mut offered = [entering; 2];
    for (set, offered) in offered.iter_mut().enumerate().take(sets) {
        let input = if set == 0 { x } else { pipe.tas() };
        let moved = Move::single(flow, flags, set);
        *offered = moved.run(
            pipe,
            entering,
            #[inline(always)]
            |pipe, unit, sum| pipe.add_scaled(sum, input, unit, moved.weight),
        );
    }
    if sets == 2 {
        pipe.keep_input(x);
    }
    pipe.read_out_singles(offered[Move::single(flow, flags, 0).phase % sets])
}

/// The forms with `N` narrow inputs: four f16, or eight FP8.
#[inline(always)]
fn narrow_input<P: Accumulate, const N: usize>(
    pipe: &mut P,
    flow: Dataflow,
    flags: AmpFlags,
    partials: Partials,
) -> [P::Value; 2] {
    let is_half = partials == Partials::Half;
    let sets = if is_half { pipe.widths().1 } else { 1 };
    let ([.., low, high], inputs) = (pipe.sources(), pipe.inputs::<N>(flags.weight_word(), sets));
    let mut sums = [[low; 2]; 2];
    for (set, sums) in sums.iter_mut().enumerate().take(sets) {
        let entering = match is_half {
            true => pipe.admit_halves(2 + set),
            false => pipe.admit_singles([low, high]),
        };
        let moved = Move::half(flow, flags, set);
        *sums = moved.run(
            pipe,
            entering,
            #[inline(always)]
            |pipe, unit, sum| pipe.add_dot(sum, &inputs, unit),
        );
    }
    pipe.note(Assumptions::DOT_PRODUCT);
    if partials == Partials::Single {
        return pipe.read_out_singles(sums[0]);
    }
    // The results follow the rounding mode. The ipu2 manual says so, and that of ipu21 says both.
    pipe.note(Assumptions::AMP_ROUNDING);
    pipe.read_out_halves(&sums.as_flattened()[..2 * sets])
}

/// The arithmetic that only AMP and SLIC need.
pub trait AmpUnits: Entries {
    /// The `N` lanes of the first source, ready to be multiplied.
    type Inputs<const N: usize>;
    /// Reads them, as four f16 or eight FP8, for this weight word of the units of so many sets.
    fn inputs<const N: usize>(&mut self, word: usize, sets: usize) -> Self::Inputs<N>;
    /// Adds the dot product of the inputs and that word of a unit to a sum.
    fn add_dot<const N: usize>(
        &mut self,
        sum: Self::Value,
        inputs: &Self::Inputs<N>,
        unit: usize,
    ) -> Self::Value;
    /// Adds the product of an f32 input and one of a unit's eight f32 weights to a sum.
    fn add_scaled(
        &mut self,
        sum: Self::Value,
        input: Self::Value,
        unit: usize,
        weight: usize,
    ) -> Self::Value;
    /// Leaves an f32 input in `$TAS`.
    fn keep_input(&mut self, input: Self::Value);
}

impl AmpUnits for AuxPipe<'_> {
    /// With the weight word, the format of FP8 weights, and the scale of their products.
    type Inputs<const N: usize> = ([f32; N], usize, Quarter, f32);

    #[inline(always)]
    fn inputs<const N: usize>(&mut self, word: usize, _: usize) -> Self::Inputs<N> {
        let formats = self.core.floating.format[self.lane];
        let scale = quarter::scale_factor(self.core.floating.scale[self.lane]);
        let lanes = self.narrow_lanes(Quarter::of_registers(formats), &self.sources.clone());
        (lanes, word, Quarter::of_weights(formats), scale)
    }

    #[inline(always)]
    fn add_dot<const N: usize>(&mut self, sum: u32, x: &Self::Inputs<N>, unit: usize) -> u32 {
        let (x, word, format, scale) = x;
        let product = dot(
            x,
            &self.narrow_lanes::<N>(*format, &self.weight(unit, *word)),
        );
        let product = if N == 8 { product * scale } else { product };
        single::accumulate(sum, product, &mut self.flags)
    }

    #[inline(always)]
    fn add_scaled(&mut self, sum: u32, input: u32, unit: usize, weight: usize) -> u32 {
        self.add_product(sum, input, self.weight(unit, weight / 2)[weight % 2])
    }

    fn keep_input(&mut self, input: u32) {
        self.core.floating.tas[self.lane] = Single::flush(input);
    }
}

impl AuxPipe<'_> {
    #[inline(always)]
    fn weight(&self, unit: usize, word: usize) -> [u32; 2] {
        split(self.core.weights[unit & 15][word & 3])
    }

    #[inline(always)]
    fn narrow_lanes<const N: usize>(&mut self, format: Quarter, words: &[u32]) -> [f32; N] {
        let mut lanes = [0.0; N];
        for (index, lane) in lanes.iter_mut().enumerate() {
            *lane = match N {
                8 => format.operand(lane_of(words, 8, index), &mut self.flags),
                _ => half::operand(lane_of(words, 16, index), &mut self.flags),
            };
        }
        lanes
    }
}

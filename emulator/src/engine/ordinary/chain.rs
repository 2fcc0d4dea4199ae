//! How values move through the accumulators in AMP and SLIC, whatever the values are.

use crate::aux_pipe::{Partials, Phase, Step};
use ipu_isa::{AmpFlags, AuxOp};

/// An AMP or SLIC instruction that has a way for ordinary values.
#[derive(Clone, Copy)]
pub(in crate::engine) enum Amp {
    /// With an f32 input, on so many sets.
    Single(Step, usize),
    Half(Step, Partials),
}

impl Amp {
    #[inline(always)]
    pub(in crate::engine) const fn of(op: AuxOp) -> Option<Self> {
        use AuxOp::*;
        Some(match op {
            F32SisoAmp => Self::Single(Step::Amp, 1),
            F32SisoSlic => Self::Single(Step::Slic, 1),
            F32SisoV2Amp => Self::Single(Step::Amp, 2),
            F32SisoV2Slic => Self::Single(Step::Slic, 2),
            F16SisoAmp => Self::Half(Step::Amp, Partials::Single),
            F16SisoSlic => Self::Half(Step::Slic, Partials::Single),
            F16SihoAmp => Self::Half(Step::Amp, Partials::SingleToHalf),
            F16SihoSlic => Self::Half(Step::Slic, Partials::SingleToHalf),
            F16HihoAmp | F16HihoV4Amp => Self::Half(Step::Amp, Partials::Half),
            F16HihoSlic | F16HihoV4Slic => Self::Half(Step::Slic, Partials::Half),
            _ => return None,
        })
    }
}

/// What one set does in one instruction.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Move {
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
    pub(in crate::engine) units: usize,
}

impl Move {
    /// With an f32 input.
    #[inline(always)]
    pub(in crate::engine) const fn single(step: Step, flags: AmpFlags, set: usize) -> Self {
        let (phase, amp) = (
            Phase::new(step, flags, set).number,
            matches!(step, Step::Amp),
        );
        Self {
            swap: amp && phase == 0,
            slide: !amp && phase == 0,
            shift: amp && phase.is_multiple_of(2),
            offers_staged: amp && phase != 0,
            base: 16 * set,
            units: 2 * flags.engines(),
        }
    }

    /// With f16 inputs.
    #[inline(always)]
    pub(in crate::engine) const fn half(step: Step, flags: AmpFlags, set: usize) -> Self {
        let (phase, amp) = (flags.weight_word(), matches!(step, Step::Amp));
        Self {
            swap: amp && phase == 0,
            slide: !amp,
            shift: amp,
            offers_staged: amp && phase != 0,
            base: 16 * set,
            units: 2 * flags.engines(),
        }
    }

    /// The entries that a set offers as its result.
    #[inline(always)]
    pub(in crate::engine) fn offered<T: Copy>(self, entries: &[T; 32]) -> [T; 2] {
        let head = (self.base + usize::from(self.offers_staged)) & 17;
        [entries[head], entries[head + 2]]
    }

    /// The value that a unit adds to.
    #[inline(always)]
    pub(in crate::engine) fn addend<T: Copy>(
        self,
        entries: &[T; 32],
        entering: &[T; 2],
        unit: usize,
    ) -> T {
        if self.slide && unit + 2 >= self.units {
            return entering[unit & 1];
        }
        let from = if self.slide { 4 } else { self.swap.into() };
        entries[(self.base + 2 * unit + from) & 31]
    }

    #[inline(always)]
    pub(in crate::engine) fn commit<T: Copy>(
        self,
        entries: &mut [T; 32],
        entering: &[T; 2],
        sums: &[T; 8],
    ) {
        if self.shift {
            for unit in 0..self.units - 2 {
                let index = self.base + 2 * unit;
                entries[(index + 1) & 31] = entries[(index + 4 + usize::from(!self.swap)) & 31];
            }
            let last = self.base + 2 * self.units - 3;
            entries[last & 31] = entering[0];
            entries[(last + 2) & 31] = entering[1];
        }
        for (unit, &sum) in sums.iter().enumerate().take(self.units) {
            entries[(self.base + 2 * unit) & 31] = sum;
        }
    }
}

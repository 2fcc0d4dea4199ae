//! The aux half of an issue: its sources, and how modes and flags bear on its result.

use super::Use;
use super::propagation::Propagation;
use super::shadow::{Shadow, any, lane};
use crate::plan::Aux;
use crate::registers::Slot;
use ipu_isa::{Csr, FpControl, Suffix};

/// The words of a result, of which an instruction may use none, one or both.
pub(super) type Words = [Shadow; 2];

pub(super) const NOTHING: Words = [Shadow::DEFINED; 2];
pub(super) const INV: FpControl = FpControl::INV;
pub(super) const INV_OFLO: FpControl = INV.union(FpControl::OFLO);
pub(super) const INV_DIV0: FpControl = INV.union(FpControl::DIV0);
pub(super) const FLAGS: FpControl = INV_OFLO.union(FpControl::DIV0);

/// The aux half of an issue.
pub(super) struct AuxPropagation<'a, 'b> {
    pub(super) shadows: &'a mut Propagation<'b>,
    pub(super) aux: &'a Aux,
    /// Two words of each source, or four of a lone one.
    pub(super) sources: [Shadow; 4],
    /// The flags that it might raise or not, as undefined values decide.
    pub(super) doubtful: Shadow,
}

impl Propagation<'_> {
    pub(super) fn control(&self) -> FpControl {
        FpControl::from_bits_retain(self.tile.csr(self.context, Csr::FpCtl).unwrap_or(0))
    }
}

impl AuxPropagation<'_, '_> {
    /// The words in the first source. A broadcast counts as its result.
    pub(super) fn words(&self) -> usize {
        match self.aux.suffix {
            Suffix::None => self.aux.sources[0].count(),
            _ => self.results(),
        }
    }

    pub(super) fn results(&self) -> usize {
        self.aux.result.count()
    }

    /// An f16 lane of the first source; those of the second start at 4.
    pub(super) fn half(&self, index: usize) -> Shadow {
        lane(&self.sources, 16, index)
    }

    /// Notes that a value decides whether these flags are raised, and passes it on.
    #[inline]
    pub(super) fn deciding(&mut self, shadow: Shadow, flags: FpControl) -> Shadow {
        if !shadow.is_defined() {
            self.doubtful = self.doubtful | shadow.spread(flags.bits());
        }
        shadow
    }

    /// The result of arithmetic, which also depends on the modes.
    pub(super) fn computed(&mut self, [low, high]: Words, flags: FpControl) -> Words {
        let control = self.shadows.get(Slot::MODES[0]);
        self.shadows.require(control.only(FLAGS.bits()), Use::Trap);
        let modes = any([control.only(!FLAGS.bits())]);
        [
            self.deciding(low | modes, flags),
            self.deciding(high | modes, flags),
        ]
    }

    /// What a draw from the generator depends on. A draw mixes the words of its state.
    pub(super) fn draw(&mut self, made: bool) -> Shadow {
        let [a, b, c, d] = Slot::GENERATOR;
        let shadows = &mut *self.shadows;
        let state = any([
            shadows.get(a),
            shadows.get(b),
            shadows.get(c),
            shadows.get(d),
        ]);
        let unsure = any([self.shadows.get(Slot::MODES[0]).only(FpControl::ESR.bits())]);
        let drawn = state.only(if made { !0 } else { 0 }) | unsure;
        for slot in Slot::GENERATOR {
            self.shadows.taint(slot, drawn);
        }
        drawn
    }

    /// A result that is rounded to a narrow format, perhaps stochastically.
    pub(super) fn rounded(&mut self, words: Words, flags: FpControl) -> Words {
        let noise = self.draw(self.shadows.control().contains(FpControl::ESR));
        self.computed(words.map(|word| word | noise), flags)
    }

    /// The format and the scale of FP8 values.
    pub(super) fn quarter_format(&mut self) -> Shadow {
        any([Slot::MODES[1], Slot::MODES[2]].map(|slot| self.shadows.get(slot)))
    }
}

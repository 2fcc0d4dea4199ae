//! One issue, followed with care: its reads and writes of shadows, and what it must not depend on.

use super::Use;
use super::bits::Word;
use super::shadow::{Origin, Shadow, Stamp};
use super::state::{File, Weights};
use crate::plan::{Operand, Transfer};
use crate::registers::Slot;
use ipu_emulator::{Context, Tile};

/// The shadows that half an issue touches, with a bit for each slot or weight.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub(super) reads: u64,
    pub(super) weights: u64,
    pub(super) writes: u64,
    /// Whether it does nothing but define what it writes, if all that it reads is defined.
    pub(super) is_plain: bool,
}

impl Footprint {
    pub(super) const EMPTY: Self = Self {
        reads: 0,
        weights: 0,
        writes: 0,
        is_plain: true,
    };

    /// Whether it does only that, while these slots and weights are undefined.
    #[inline(always)]
    pub(super) const fn is_quick(&self, slots: u64, weights: u64) -> bool {
        self.is_plain & (slots & self.reads | weights & self.weights == 0)
    }
}

/// Reads must not depend on values, nor writes by [`Propagation::set`], as they make up the footprint.
pub(super) struct Propagation<'a> {
    pub(super) tile: &'a Tile,
    pub(super) context: Context,
    pub(super) reader: Stamp,
    pub(super) file: &'a mut File,
    pub(super) weights: &'a mut Weights,
    /// The CSRs that only keep what is put in them.
    pub(super) kept: &'a mut [Shadow],
    pub(super) footprint: Footprint,
    pub(super) report: &'a mut dyn FnMut(Use, Origin),
}

impl Propagation<'_> {
    #[inline(always)]
    pub(super) fn get(&mut self, slot: Slot) -> Shadow {
        self.footprint.reads |= slot.bit();
        if self.file.undefined & slot.bit() == 0 {
            return Shadow::DEFINED;
        }
        self.file.get(slot).read_by(self.reader)
    }

    #[inline]
    pub(super) fn set(&mut self, slot: Slot, shadow: Shadow) {
        self.footprint.writes |= slot.bit();
        self.file.set(slot, shadow);
    }

    /// Adds undefined bits to a word.
    #[inline]
    pub(super) fn taint(&mut self, slot: Slot, shadow: Shadow) {
        if !shadow.is_defined() {
            self.file.set(slot, self.file.get(slot) | shadow);
        }
    }

    #[inline]
    pub(super) fn weight(&mut self, index: usize) -> [Shadow; 2] {
        self.footprint.weights |= 1 << index;
        let [low, high] = self.weights.get(index);
        [low.read_by(self.reader), high.read_by(self.reader)]
    }

    /// One word of an operand, with its value.
    #[inline]
    pub(super) fn word(&mut self, operand: Operand, word: usize) -> Word {
        let value = |register| self.tile.register(self.context, register);
        Word {
            value: operand.registers[word].map_or(operand.constant, value),
            shadow: self.get(operand.slot(word)),
        }
    }

    /// The words that the issue stores.
    #[inline]
    pub(super) fn stored(&mut self, transfer: &Transfer) -> [Shadow; 2] {
        transfer.stored.map(|slot| self.get(slot))
    }

    /// Reports a use of bits that must be defined.
    #[inline]
    pub(super) fn require(&mut self, shadow: Shadow, used: Use) {
        if !shadow.is_defined() {
            (self.report)(used, shadow.origin());
        }
    }
}

//! The shadows of a tile's registers, accumulators, CSRs and weights.

use std::sync::LazyLock;

use ipu_isa::{Csr, Mode, Target};

use super::shadow::{Shadow, Source};
use crate::registers::Slot;

/// A shadow for each slot, with a summary that lets most instructions pass them by.
#[derive(Clone)]
pub(super) struct File {
    /// One bit for each word with undefined bits. The other entries of `words` are stale.
    pub(super) undefined: u64,
    /// One bit for each word that is as in [`LEFT_OVER`]. These are stale too.
    left_over: u64,
    words: [Shadow; Slot::COUNT],
}

/// A worker's file in which all but the modes and the random generator is as earlier code left it.
static LEFT_OVER: LazyLock<File> = LazyLock::new(|| {
    let mut file = File::DEFINED;
    for register in Slot::registers() {
        file.set(Slot::of(register), Shadow::of(Source::Register(register)));
    }
    for index in 0..32 {
        let shadow = Shadow::of(Source::Accumulator(index));
        file.set(Slot::accumulator(index.into()), shadow);
    }
    file.set(Slot::TAS, Shadow::of(Source::Csr(Csr::Tas)));
    file
});

impl File {
    pub(super) const DEFINED: Self = Self {
        undefined: 0,
        left_over: 0,
        words: [Shadow::DEFINED; _],
    };

    #[inline]
    pub(super) fn get(&self, slot: Slot) -> Shadow {
        if self.undefined & slot.bit() == 0 {
            Shadow::DEFINED
        } else if self.left_over & slot.bit() != 0 {
            LEFT_OVER.words[slot.index()]
        } else {
            self.words[slot.index()]
        }
    }

    #[inline]
    pub(super) fn set(&mut self, slot: Slot, shadow: Shadow) {
        if shadow.is_defined() || slot == Slot::NONE {
            self.undefined &= !slot.bit();
        } else {
            self.undefined |= slot.bit();
            self.left_over &= !slot.bit();
            self.words[slot.index()] = shadow;
        }
    }

    /// Makes it a context as a vertex finds it. Modes and the generator are the runtime's to set.
    pub(super) fn leave_over(&mut self, mode: Mode, target: Target) {
        (self.undefined, self.left_over) = (LEFT_OVER.undefined, !0);
        for absent in 2 * target.amp_units() as usize..32 {
            self.set(Slot::accumulator(absent), Shadow::DEFINED);
        }
        if mode == Mode::Supervisor {
            self.set(Slot::CCCSLOAD, Shadow::of(Source::Csr(Csr::Cccsload)));
        }
    }
}

/// `$CWEI`: the low and the high words of its 64 entries.
#[derive(Clone)]
pub(super) struct Weights {
    /// One bit for each entry with undefined bits. The other entries are stale.
    pub(super) undefined: u64,
    /// One bit for each entry that is as earlier code left it. These are stale too.
    left_over: u64,
    entries: [[Shadow; 2]; 64],
}

impl Weights {
    pub(super) const DEFINED: Self = Self {
        undefined: 0,
        left_over: 0,
        entries: [[Shadow::DEFINED; 2]; _],
    };

    pub(super) fn leave_over(&mut self) {
        (self.undefined, self.left_over) = (!0, !0);
    }

    pub(super) fn clear(&mut self) {
        self.undefined = 0;
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> [Shadow; 2] {
        let bit = 1 << (index % 64);
        if self.undefined & bit == 0 {
            [Shadow::DEFINED; 2]
        } else if self.left_over & bit != 0 {
            [Shadow::of(Source::Weight(index as u8 % 64)); 2]
        } else {
            self.entries[index % 64]
        }
    }

    pub(super) fn set(&mut self, index: usize, words: [Shadow; 2]) {
        let bit = 1 << (index % 64);
        self.left_over &= !bit;
        self.undefined &= !bit;
        if !words.iter().all(|word| word.is_defined()) {
            self.undefined |= bit;
            self.entries[index % 64] = words;
        }
    }
}

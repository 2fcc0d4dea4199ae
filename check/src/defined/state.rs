//! The shadows of a tile's registers, accumulators, CSRs and weights.

use super::shadow::{Shadow, Source};
use ipu_isa::{Csr, Mode, Register, RegisterFile};

/// The place of a word in a [`File`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot(u8);

impl Slot {
    /// Always defined: a constant, or a register without storage.
    pub(super) const CONSTANT: Self = Self(20);
    /// Never read.
    pub(super) const SINK: Self = Self(21);
    /// A worker's `$TAS`, and the supervisor's `$CCCSLOAD`.
    pub(super) const TAS: Self = Self(22);
    pub(super) const CCCSLOAD: Self = Self::TAS;
    pub(super) const STATUS: Self = Self(23);
    /// `$FP_CTL`, `$FP_NFMT` and `$FP_SCL`; for the supervisor, what workers start with.
    pub(super) const MODES: [Self; 3] = [Self(24), Self(25), Self(26)];
    pub(super) const GENERATOR: [Self; 4] = [Self(27), Self(28), Self(29), Self(30)];

    pub(super) const fn accumulator(index: usize) -> Self {
        Self(32 + index as u8 % 32)
    }

    const fn stored(register: Register, otherwise: Self) -> Self {
        match register.file() {
            _ if !register.is_writable() => otherwise,
            RegisterFile::Main => Self(register.number()),
            RegisterFile::Aux => Self(12 + register.number()),
        }
    }

    pub(super) const fn source(register: Register) -> Self {
        Self::stored(register, Self::CONSTANT)
    }

    pub(super) const fn destination(register: Register) -> Self {
        Self::stored(register, Self::SINK)
    }

    #[inline]
    pub(super) const fn bit(self) -> u64 {
        1 << (self.0 & 63)
    }
}

/// Up to 64 shadows, with a summary that lets most instructions pass them by.
#[derive(Clone)]
pub(super) struct File {
    /// One bit for each word with undefined bits. The other entries of `words` are stale.
    pub(super) undefined: u64,
    words: [Shadow; 64],
}

impl File {
    pub(super) const DEFINED: Self = Self {
        undefined: 0,
        words: [Shadow::DEFINED; 64],
    };

    #[inline]
    pub(super) const fn get(&self, slot: Slot) -> Shadow {
        if self.undefined & slot.bit() == 0 {
            Shadow::DEFINED
        } else {
            self.words[slot.0 as usize & 63]
        }
    }

    #[inline]
    pub(super) const fn set(&mut self, slot: Slot, shadow: Shadow) {
        if shadow.is_defined() {
            self.undefined &= !slot.bit();
        } else {
            self.undefined |= slot.bit();
            self.words[slot.0 as usize & 63] = shadow;
        }
    }

    /// A context as a vertex finds it. Modes and the random generator are the runtime's to set.
    pub(super) fn left_over(mode: Mode, accumulators: u8) -> Self {
        let mut file = Self::DEFINED;
        for register in (0..16).flat_map(|number| [Register::m(number), Register::a(number)]) {
            let shadow = Shadow::of(Source::Register(register));
            file.set(Slot::destination(register), shadow);
        }
        for index in 0..accumulators {
            let shadow = Shadow::of(Source::Accumulator(index));
            file.set(Slot::accumulator(index.into()), shadow);
        }
        let csr = match mode {
            Mode::Worker => Csr::Tas,
            Mode::Supervisor => Csr::Cccsload,
        };
        file.set(Slot::TAS, Shadow::of(Source::Csr(csr)));
        file
    }
}

/// `$CWEI`: the low and the high words of its 64 entries.
#[derive(Clone)]
pub(super) struct Weights(pub(super) [File; 2]);

impl Weights {
    pub(super) const DEFINED: Self = Self([File::DEFINED; 2]);

    pub(super) fn left_over() -> Self {
        let mut weights = Self::DEFINED;
        for index in 0..64 {
            weights.set(index.into(), [Shadow::of(Source::Weight(index)); 2]);
        }
        weights
    }

    /// One bit for each entry with undefined bits.
    #[inline]
    pub(super) const fn undefined(&self) -> u64 {
        self.0[0].undefined | self.0[1].undefined
    }

    #[inline]
    pub(super) const fn get(&self, index: usize) -> [Shadow; 2] {
        let slot = Slot(index as u8);
        [self.0[0].get(slot), self.0[1].get(slot)]
    }

    pub(super) const fn set(&mut self, index: usize, words: [Shadow; 2]) {
        self.0[0].set(Slot(index as u8), words[0]);
        self.0[1].set(Slot(index as u8), words[1]);
    }
}

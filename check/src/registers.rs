//! The words of a context that hold values, numbered so that a set of them is one word.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use ipu_isa::{Register, RegisterFile, RegisterGroup};

const MAIN: u8 = RegisterFile::Main.writable();
const REGISTERS: u8 = MAIN + RegisterFile::Aux.writable();

/// A writable register, a CSR, an accumulator, or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(u8);

impl Slot {
    /// The length of a table that slots index.
    pub(crate) const COUNT: usize = 64;
    /// The slots below this are all but the single accumulators, and fit a [`RegisterSet`].
    pub(crate) const IN_SET: usize = 32;
    /// Stand-ins for the accumulators that feed the first word of a result, and the second.
    pub(crate) const SUMS: [Self; 2] = [Self(REGISTERS), Self(REGISTERS + 1)];
    /// A worker's `$TAS`, and the supervisor's `$CCCSLOAD`.
    pub(crate) const TAS: Self = Self(22);
    pub(crate) const CCCSLOAD: Self = Self::TAS;
    /// `$FP_STS`.
    pub(crate) const STATUS: Self = Self(23);
    /// `$FP_CTL`, `$FP_NFMT` and `$FP_SCL`; for the supervisor, what workers start with.
    pub(crate) const MODES: [Self; 3] = [Self(24), Self(25), Self(26)];
    pub(crate) const GENERATOR: [Self; 4] = [Self(27), Self(28), Self(29), Self(30)];
    /// A constant, or a register without storage, such as `$mzero`.
    pub(crate) const NONE: Self = Self(31);

    pub(crate) fn of(register: Register) -> Self {
        match register.file() {
            _ if !register.is_writable() => Self::NONE,
            RegisterFile::Main => Self(register.number()),
            RegisterFile::Aux => Self(MAIN + register.number()),
        }
    }

    /// An entry of `$AACC`.
    pub(crate) const fn accumulator(index: usize) -> Self {
        Self((Self::IN_SET + index % 32) as u8)
    }

    /// Every writable register.
    pub(crate) fn registers() -> impl Iterator<Item = Register> {
        let aux = (0..REGISTERS - MAIN).map(Register::a);
        (0..MAIN).map(Register::m).chain(aux)
    }

    pub(crate) const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    pub(crate) const fn bit(self) -> u64 {
        1 << self.index()
    }
}

impl Default for Slot {
    fn default() -> Self {
        Self::NONE
    }
}

/// A set of slots, which never has [`Slot::NONE`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterSet(u32);

impl RegisterSet {
    pub(crate) const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn contains(self, slot: Slot) -> bool {
        self.bits() & slot.bit() != 0
    }

    /// The [`Slot::bit`] of each.
    pub(crate) const fn bits(self) -> u64 {
        self.0 as u64
    }

    pub(crate) fn slots(self) -> impl Iterator<Item = Slot> {
        ones(self.bits()).map(|bit| Slot(bit as u8))
    }
}

/// The positions of the set bits, lowest first.
pub(crate) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

impl From<Slot> for RegisterSet {
    fn from(slot: Slot) -> Self {
        Self((slot.bit() & !Slot::NONE.bit()) as u32)
    }
}

impl FromIterator<Slot> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        let slots = slots.into_iter();
        slots.fold(Self(0), |set, slot| set | slot.into())
    }
}

impl FromIterator<RegisterGroup> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = RegisterGroup>>(groups: I) -> Self {
        let registers = groups.into_iter().flat_map(RegisterGroup::registers);
        registers.map(Slot::of).collect()
    }
}

impl BitOr for RegisterSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

//! The registers that hold values, numbered so that a set of them is one word.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use ipu_isa::{Register, RegisterFile, RegisterGroup};

const MAIN: u8 = RegisterFile::Main.writable();
const REGISTERS: u8 = MAIN + RegisterFile::Aux.writable();

/// A writable register, a stand-in for accumulators, or nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(u8);

impl Slot {
    /// The length of a table that slots index.
    pub(crate) const COUNT: usize = 32;
    /// The accumulators that feed the first word of a result, and the second.
    pub(crate) const ACCUMULATORS: [Self; 2] = [Self(REGISTERS), Self(REGISTERS + 1)];
    /// A register without storage, such as `$mzero`.
    pub(crate) const NONE: Self = Self(Self::COUNT as u8 - 1);

    pub(crate) fn of(register: Register) -> Self {
        match register.file() {
            _ if !register.is_writable() => Self::NONE,
            RegisterFile::Main => Self(register.number()),
            RegisterFile::Aux => Self(MAIN + register.number()),
        }
    }

    /// Every writable register.
    pub(crate) fn registers() -> impl Iterator<Item = Register> {
        let aux = (0..REGISTERS - MAIN).map(Register::a);
        (0..MAIN).map(Register::m).chain(aux)
    }

    pub(crate) const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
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
        self.0 >> slot.index() & 1 != 0
    }

    pub(crate) fn slots(self) -> impl Iterator<Item = Slot> {
        ones(self.0.into()).map(|bit| Slot(bit as u8))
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
        Self(1 << slot.index() & !(1 << Slot::NONE.index()))
    }
}

impl FromIterator<RegisterGroup> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = RegisterGroup>>(groups: I) -> Self {
        let registers = groups.into_iter().flat_map(RegisterGroup::registers);
        registers.fold(Self(0), |set, register| set | Slot::of(register).into())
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

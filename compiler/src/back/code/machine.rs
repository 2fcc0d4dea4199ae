//! An instruction of the tile, a call or an `asm` statement, as text with holes for registers.

use std::ops::Range;

use ipu_isa::{Register, RegisterFile};

use super::{Instruction, Op};

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::back) struct Registers(u32);

impl Registers {
    /// A number below 32 for each register.
    pub(in crate::back) const fn index(register: Register) -> usize {
        register.number() as usize + 16 * matches!(register.file(), RegisterFile::Aux) as usize
    }

    /// Those that a function can use for its values.
    pub(in crate::back) fn allocatable() -> impl Iterator<Item = Register> {
        (0..11).map(Register::m).chain((0..8).map(Register::a))
    }

    pub(in crate::back) const fn contains(self, register: Register) -> bool {
        self.0 >> Self::index(register) & 1 != 0
    }

    pub(in crate::back) const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(in crate::back) fn iter(self) -> impl Iterator<Item = Register> {
        Self::allocatable().filter(move |&register| self.contains(register))
    }
}

impl Extend<Register> for Registers {
    fn extend<I: IntoIterator<Item = Register>>(&mut self, registers: I) {
        for register in registers {
            self.0 |= 1 << Self::index(register);
        }
    }
}

impl FromIterator<Register> for Registers {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        let mut set = Self::default();
        set.extend(registers);
        set
    }
}

/// Where an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::back) enum Home {
    File(RegisterFile),
    Register(Register),
}

impl Home {
    pub(in crate::back) const fn file(self) -> RegisterFile {
        match self {
            Self::File(file) => file,
            Self::Register(register) => register.file(),
        }
    }
}

#[derive(Clone, Debug)]
pub(in crate::back) enum Piece {
    Text(String),
    /// These results, as one aligned group of registers.
    Defs(Range<usize>),
    Uses(Range<usize>),
    /// The size of the frame.
    FrameSize,
}

/// How the scheduler may place something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::back) enum Unit {
    Main,
    Aux,
    /// Alone, and with nothing moved across it.
    #[default]
    Barrier,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::back) enum Memory {
    #[default]
    None,
    Load,
    Store,
    /// It keeps its order with every other access, even from one pass of a loop to the next.
    Volatile,
}

#[derive(Clone, Debug, Default)]
pub(in crate::back) struct Machine {
    /// Empty unless selection made it.
    pub(in crate::back) mnemonic: &'static str,
    pub(in crate::back) pieces: Vec<Piece>,
    pub(in crate::back) unit: Unit,
    pub(in crate::back) memory: Memory,
    pub(in crate::back) has_effects: bool,
    /// Whether it may use the accumulators or other state that no operand shows.
    pub(in crate::back) has_state: bool,
    /// Pairs of a result and an operand that are one register.
    pub(in crate::back) ties: Vec<(usize, usize)>,
    /// The results that it writes before it has read all its operands.
    pub(in crate::back) early: Vec<usize>,
    pub(in crate::back) clobbers: Registers,
    /// Whether its operands may be in the registers that it clobbers.
    pub(in crate::back) is_call: bool,
    /// Before selection, where each result and each operand must be.
    pub(in crate::back) def_homes: Vec<Home>,
    pub(in crate::back) use_homes: Vec<Home>,
}

impl Instruction {
    /// Its results, in the groups that lie side by side.
    pub(in crate::back) fn def_groups(&self) -> Vec<Range<usize>> {
        self.groups(self.defs.len(), |piece| match piece {
            Piece::Defs(range) => Some(range),
            _ => None,
        })
    }

    pub(in crate::back) fn use_groups(&self) -> Vec<Range<usize>> {
        self.groups(self.uses.len(), |piece| match piece {
            Piece::Uses(range) => Some(range),
            _ => None,
        })
    }

    fn groups(&self, count: usize, pick: fn(&Piece) -> Option<&Range<usize>>) -> Vec<Range<usize>> {
        let (mut groups, mut start) = (Vec::new(), 0);
        while start < count {
            let end = match &self.op {
                Op::Machine(machine) => {
                    let mut named = machine.pieces.iter().filter_map(pick);
                    (named.find(|range| range.start == start)).map_or(start + 1, |range| range.end)
                }
                Op::Spill(_) | Op::Reload(_) => count,
                _ => start + 1,
            };
            groups.push(start..end);
            start = end;
        }
        groups
    }

    /// Pairs of a result and an operand that are one register.
    pub(in crate::back) fn ties(&self) -> &[(usize, usize)] {
        match &self.op {
            Op::Machine(machine) => &machine.ties,
            Op::Repeat(_) if !self.defs.is_empty() => &[(0, 0)],
            _ => &[],
        }
    }
}

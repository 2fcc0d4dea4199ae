//! How values move between the registers of an issue, and which of them it uses.

use ipu_emulator::ResultSource;
use ipu_isa::{Address, AuxOp, Class, Csr, Instruction, MainOp, Op, Register, RegisterGroup};

use super::transfer::Transfer;
use crate::registers::{RegisterSet, Slot};

const WORKER_BASE: Register = Register::m(12);
pub(crate) const VERTEX_BASE: Register = Register::m(13);
const ZERO: Register = Register::m(15);
/// The width of a stride in the `pace` instructions (manual 3.7.5).
pub(crate) const STRIDE_BITS: u32 = 10;

/// The most moves in one issue.
pub(crate) const MOVES: usize = 6;

/// One register's new value, and the registers that it is made of.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Move {
    pub(crate) to: Slot,
    /// The same as a set.
    pub(crate) replaced: RegisterSet,
    pub(crate) from: RegisterSet,
    /// Whether bytes can pass through unchanged, which no floating-point arithmetic promises.
    pub(crate) is_verbatim: bool,
}

/// What an address is formed from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Base {
    #[default]
    Other,
    /// `$sp` or `$mworker_base`.
    Stack,
    /// `$mvertex_base` and a constant.
    State,
}

/// The instructions that a checker looks out for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Special {
    #[default]
    None,
    Launch,
    Sync,
    /// An `rpt` with its count in this register.
    Repeat(Register),
    /// A `pace` instruction that uses the lowest stride of this register, and no other.
    Stride(Register),
    /// Arithmetic whose result is one number, not packed strides, if these sources all are.
    Number(Slot, RegisterSet),
}

/// How a branch names its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Jump {
    /// As a constant.
    Direct,
    /// As a constant, leaving the way back in this register.
    Call(Register),
    /// In this register.
    Through(Register),
}

impl Jump {
    /// `None` if the instruction is no branch.
    pub(crate) fn of(instruction: Instruction) -> Option<Self> {
        use MainOp::{Br, Bri, Brneg, Brnz, Brnzdec, Brpos, Brz, Call};
        let register = || instruction.register(0).map(RegisterGroup::first);
        match instruction.form().op() {
            Op::Main(Br) => register().map(Self::Through),
            Op::Main(Call) if register()?.is_writable() => register().map(Self::Call),
            Op::Main(Call | Bri | Brneg | Brnz | Brnzdec | Brpos | Brz) => Some(Self::Direct),
            _ => None,
        }
    }
}

/// The registers of one issue.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flow {
    moves: [Move; MOVES],
    move_count: u8,
    /// Those that decide an address, a branch or what is stored.
    pub(crate) used: RegisterSet,
    pub(crate) read: RegisterSet,
    pub(crate) written: RegisterSet,
    /// The sources of all moves, and of those that are verbatim.
    pub(crate) moved: RegisterSet,
    pub(crate) copied: RegisterSet,
    /// The destinations of all moves.
    pub(crate) replaced: RegisterSet,
    pub(crate) base: Base,
    pub(crate) special: Special,
    pub(crate) jump: Option<Jump>,
    /// Where a [`Jump::Direct`] goes if it is taken.
    pub(crate) target: Option<Address>,
}

impl Flow {
    #[inline]
    pub(crate) fn moves(&self) -> &[Move] {
        &self.moves[..self.move_count.into()]
    }

    /// Adds one half of the issue.
    pub(super) fn include(&mut self, instruction: Instruction, transfer: &Transfer) {
        self.jump = self.jump.or(Jump::of(instruction));
        if Jump::of(instruction) == Some(Jump::Direct) {
            let words = instruction.values().last();
            self.target = words.map(|words| Address(4 * words as u32));
        }
        self.written |= instruction.written().collect();
        self.read |= sources(instruction).collect();
        match (instruction.form().op(), transfer.destinations) {
            (Op::Main(_), Some(destinations)) => self.access(instruction, destinations),
            (Op::Main(op), None) => self.main(instruction, op),
            (Op::Aux(op), _) => self.aux(instruction, op),
        }
    }

    fn add(&mut self, to: Slot, from: RegisterSet, is_verbatim: bool) {
        if to != Slot::NONE {
            self.moves[usize::from(self.move_count)] = Move {
                to,
                replaced: to.into(),
                from,
                is_verbatim,
            };
            self.move_count += 1;
            self.moved |= from;
            self.replaced |= to.into();
            if is_verbatim {
                self.copied |= from;
            }
        }
    }

    fn access(&mut self, instruction: Instruction, destinations: &[usize]) {
        let group = |operand| instruction.register(operand);
        let operands = 0..instruction.form().operands().len();
        let used = operands
            .clone()
            .filter(|operand| !destinations.contains(operand));
        self.used |= used.filter_map(group).collect();
        self.read |= self.used;

        let pointers = || {
            operands
                .clone()
                .skip(1)
                .filter_map(group)
                .map(RegisterGroup::first)
        };
        if pointers().any(|register| [Register::SP, WORKER_BASE].contains(&register)) {
            self.base = Base::Stack;
        } else if pointers()
            .filter(|&register| register != ZERO)
            .eq([VERTEX_BASE])
        {
            self.base = Base::State;
        }

        if instruction.form().mnemonic().ends_with("pace") {
            let selectors = instruction.values().last().unwrap_or(0);
            let highest = (0..3).map(|access| selectors >> (2 * access) & 3).max();
            if let (Some(1), Some(strides)) = (highest, group(operands.end - 2)) {
                self.special = Special::Stride(strides.first());
            }
        }
    }

    fn main(&mut self, instruction: Instruction, op: MainOp) {
        let mut from: RegisterSet = sources(instruction).collect();
        if matches!(op, MainOp::Brnzdec | MainOp::Movz) {
            from |= instruction.written().collect();
            self.read |= from;
        }
        if matches!(instruction.form().class(), Class::Control | Class::System) {
            self.used |= from;
        }
        for register in instruction.written().flat_map(RegisterGroup::registers) {
            self.add(Slot::of(register), from, true);
        }
        let first = instruction.register(0).map(RegisterGroup::first);
        self.special = match (op, first) {
            (MainOp::Run | MainOp::Runall, _) => Special::Launch,
            (MainOp::Sync, _) => Special::Sync,
            (MainOp::Rpt, Some(count)) => Special::Repeat(count),
            (_, Some(result)) => number_sources(instruction, op, from)
                .map_or(Special::None, |from| {
                    Special::Number(Slot::of(result), from)
                }),
            _ => Special::None,
        };
    }

    fn aux(&mut self, instruction: Instruction, op: AuxOp) {
        use AuxOp::*;
        let all: RegisterSet = sources(instruction).collect();
        let sums = Slot::SUMS;
        let Some(result) = instruction.written().next() else {
            if op != Uput {
                return self.add(sums[0], all | sums[0].into(), false);
            }
            if instruction.values().next() == Some(Csr::FpClr.operand().into()) {
                self.add(sums[0], RegisterSet::default(), false);
            }
            self.used |= all;
            return;
        };
        let word = |operand, index| {
            let register = instruction
                .register(operand)
                .and_then(|group| group.registers().nth(index));
            RegisterSet::from(register.map_or(Slot::NONE, Slot::of))
        };
        let is_arithmetic = instruction.form().mnemonic().starts_with('f');
        for (index, register) in result.registers().enumerate() {
            let alongside =
                (1..instruction.form().operands().len()).map(|operand| {
                    match instruction.register(operand) {
                        Some(group) if group.count() != result.count() => {
                            [group].into_iter().collect()
                        }
                        _ => word(operand, index),
                    }
                });
            let alongside = alongside.fold(RegisterSet::default(), |all, one| all | one);
            let from = match op {
                Sort4x32lo => word(1 + index, 0),
                Sort4x32hi => word(1 + index, 1),
                Roll32 => word(1 + index, 1 - index),
                _ => match ResultSource::of(op) {
                    ResultSource::Operands => alongside,
                    ResultSource::PreviousOperands => {
                        self.add(sums[index], alongside, false);
                        sums[index].into()
                    }
                    ResultSource::Accumulators => sums[0].into(),
                    // These hold values for several phases, and are fed over-read ones by design.
                    ResultSource::AmpUnits => RegisterSet::default(),
                },
            };
            self.add(Slot::of(register), from, !is_arithmetic);
        }
    }
}

/// The register operands that are not destinations.
fn sources(instruction: Instruction) -> impl Iterator<Item = RegisterGroup> {
    let form = instruction.form();
    let read = (0..form.operands().len()).filter(|&operand| !form.writes_operand(operand));
    read.filter_map(move |operand| instruction.register(operand))
}

/// Packing strides takes a shift or a constant of at least a stride's width. Dividing by a small
/// power of two, or multiplying by a small constant, gives one number whatever the source.
fn number_sources(instruction: Instruction, op: MainOp, from: RegisterSet) -> Option<RegisterSet> {
    let operands = instruction.values().enumerate();
    let mut constants = operands.filter(|&(operand, _)| instruction.register(operand).is_none());
    let constant = constants.next().map(|(_, value)| value.unsigned_abs());
    let is_small = constant.is_none_or(|value| value < 1 << (STRIDE_BITS - 1));
    let is_short = constant.is_some_and(|shift| shift < STRIDE_BITS.into());
    match op {
        MainOp::Shr | MainOp::Shrs if is_short => Some(RegisterSet::default()),
        MainOp::Mul if is_small && constant.is_some() => Some(RegisterSet::default()),
        _ if from.is_empty() => None,
        MainOp::Shl if is_short => Some(from),
        MainOp::Add | MainOp::Sub | MainOp::Mul | MainOp::Or if is_small => Some(from),
        _ => None,
    }
}

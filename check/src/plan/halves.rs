//! The two halves of an issue, with their operands as slots.

use std::array::from_fn;

use ipu_isa::{AuxOp, Csr, Instruction, MainOp, Mode, OperandKind, Register, Suffix, Target};

use crate::registers::Slot;

/// A register operand, or a constant.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    /// Its first two registers. No instruction needs the values of more.
    pub(crate) registers: [Option<Register>; 2],
    slots: [Slot; 4],
    count: u8,
    pub(crate) constant: u32,
}

impl Operand {
    const NONE: Self = Self {
        registers: [None; 2],
        slots: [Slot::NONE; 4],
        count: 0,
        constant: 0,
    };

    fn of(instruction: Instruction, index: usize) -> Self {
        let Some(group) = instruction.register(index) else {
            return Self {
                constant: instruction.values().nth(index).unwrap_or(0) as u32,
                ..Self::NONE
            };
        };
        let register = |word| group.registers().nth(word);
        Self {
            registers: from_fn(register),
            slots: from_fn(|word| register(word).map_or(Slot::NONE, Slot::of)),
            count: group.count(),
            constant: 0,
        }
    }

    /// How many registers it names.
    #[inline]
    pub(crate) const fn count(self) -> usize {
        self.count as usize
    }

    #[inline]
    pub(crate) const fn slot(self, word: usize) -> Slot {
        self.slots[word]
    }

    /// Whether both name the same registers.
    pub(crate) fn is(self, other: Self) -> bool {
        self.count != 0 && self.registers == other.registers
    }
}

/// The operands in assembly order, and the constant among them.
fn operands(instruction: Instruction) -> ([Operand; 5], u32) {
    let operands: [_; 5] = from_fn(|index| Operand::of(instruction, index));
    let constant = operands.iter().fold(0, |all, one| all | one.constant);
    (operands, constant)
}

/// The main half of an issue, with its operands in assembly order.
#[derive(Clone, Copy)]
pub(crate) struct Main {
    pub(crate) op: MainOp,
    pub(crate) operands: [Operand; 5],
    pub(crate) csr: Option<Csr>,
}

impl Main {
    pub(super) fn new(instruction: Instruction, op: MainOp, mode: Mode, target: Target) -> Self {
        let (operands, constant) = operands(instruction);
        let csr = match op {
            MainOp::Get | MainOp::Put => Csr::from_index(constant as u16, mode, target),
            _ => None,
        };
        Self { op, operands, csr }
    }
}

/// The aux half of an issue.
#[derive(Clone, Copy)]
pub(crate) struct Aux {
    pub(crate) op: AuxOp,
    pub(crate) result: Operand,
    pub(crate) sources: [Operand; 2],
    /// How the first source is broadcast.
    pub(crate) suffix: Suffix,
    pub(crate) constant: u32,
    pub(crate) csr: Option<Csr>,
}

impl Aux {
    pub(super) fn new(instruction: Instruction, op: AuxOp, mode: Mode, target: Target) -> Self {
        let (form, (operands, constant)) = (instruction.form(), operands(instruction));
        let skipped = usize::from(form.writes_operand(0) || op == AuxOp::Uput);
        Self {
            op,
            result: [Operand::NONE, operands[0]][skipped],
            sources: [operands[skipped], operands[skipped + 1]],
            suffix: match form.operands().get(skipped) {
                Some(&OperandKind::Register { suffix, .. }) => suffix,
                _ => Suffix::None,
            },
            constant,
            csr: match op {
                AuxOp::Uget | AuxOp::Uput => Csr::from_index(0x100 | constant as u16, mode, target),
                _ => None,
            },
        }
    }
}

//! What the tracker keeps of a decoded issue, so that it decodes each only once.

use super::state::{File, Slot, Weights};
use ipu_emulator::Issue;
use ipu_isa::{AuxOp, Csr, Instruction, MainOp, Mode, Op, OperandKind, Register, Suffix, Target};
use std::array::from_fn;

/// A register operand, or a constant.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    /// Its first two registers. No instruction needs the values of more.
    pub(super) registers: [Option<Register>; 2],
    sources: [Slot; 4],
    destinations: [Slot; 4],
    count: u8,
    pub(super) constant: u32,
}

impl Operand {
    const NONE: Self = Self {
        registers: [None; 2],
        sources: [Slot::CONSTANT; 4],
        destinations: [Slot::SINK; 4],
        count: 0,
        constant: 0,
    };

    fn of(instruction: Instruction, index: usize) -> Self {
        let group = instruction.register(index);
        let constant = instruction.values().nth(index).filter(|_| group.is_none());
        let register = |word| group?.registers().nth(word);
        Self {
            registers: from_fn(register),
            sources: from_fn(|word| register(word).map_or(Slot::CONSTANT, Slot::source)),
            destinations: from_fn(|word| register(word).map_or(Slot::SINK, Slot::destination)),
            count: group.map_or(0, |group| group.count()),
            constant: constant.unwrap_or(0) as u32,
        }
    }

    /// How many registers it names.
    #[inline]
    pub(super) const fn count(self) -> usize {
        self.count as usize
    }

    #[inline]
    pub(super) const fn source(self, word: usize) -> Slot {
        self.sources[word]
    }

    #[inline]
    pub(super) const fn destination(self, word: usize) -> Slot {
        self.destinations[word]
    }

    /// Whether both name the same registers, so that their undefined bits are equal.
    pub(super) fn is(self, other: Self) -> bool {
        self.count != 0 && self.registers == other.registers
    }
}

/// The main half of an issue, with its operands in assembly order.
#[derive(Clone, Copy)]
pub(super) struct Main {
    pub(super) op: MainOp,
    pub(super) operands: [Operand; 5],
    pub(super) csr: Option<Csr>,
}

/// The aux half of an issue.
#[derive(Clone, Copy)]
pub(super) struct Aux {
    pub(super) op: AuxOp,
    pub(super) result: Operand,
    pub(super) sources: [Operand; 2],
    /// How the first source is broadcast.
    pub(super) suffix: Suffix,
    pub(super) constant: u32,
    pub(super) csr: Option<Csr>,
}

/// Where a load puts its data, and how a byte or a half word fills the register.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub(super) slots: [Slot; 4],
    pub(super) fill: Fill,
}

#[derive(Clone, Copy)]
pub(super) enum Fill {
    Zero,
    Sign,
    Repeat,
}

/// Where the loads of an issue go.
#[derive(Clone, Copy)]
pub(super) struct Loads {
    /// In the order of [`Effects::accesses`](ipu_emulator::Effects::accesses).
    pub(super) registers: [Load; 2],
    /// The first entry of `$CWEI` that its load goes to instead.
    pub(super) weight: Option<u8>,
}

impl Loads {
    pub(super) const NONE: Self = Self {
        registers: [Load {
            slots: [Slot::SINK; 4],
            fill: Fill::Zero,
        }; 2],
        weight: None,
    };
}

/// What half an issue touches. This does not depend on values, so one careful pass finds it for good.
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

    #[inline]
    pub(super) const fn is_quick(&self, file: &File, weights: &Weights) -> bool {
        self.is_plain & (file.undefined & self.reads | weights.undefined() & self.weights == 0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    key: (u64, Mode),
    /// Of the main half and the aux half.
    pub(super) footprints: [Footprint; 2],
    pub(super) loads: Loads,
    pub(super) main: Option<Main>,
    pub(super) aux: Option<Aux>,
}

impl Plan {
    #[cold]
    fn new(
        key: (u64, Mode),
        instructions: impl Iterator<Item = Instruction>,
        target: Target,
    ) -> Self {
        let (mut main, mut aux) = (None, None);
        for instruction in instructions {
            let (form, csr) = (instruction.form(), |index| {
                Csr::from_index(index as u16, key.1, target)
            });
            let operands: [_; 5] = from_fn(|index| Operand::of(instruction, index));
            let constant = operands.iter().fold(0, |all, one| all | one.constant);
            match form.op() {
                Op::Main(op) => {
                    let csr = csr(constant).filter(|_| matches!(op, MainOp::Get | MainOp::Put));
                    main = Some(Main { op, operands, csr });
                }
                Op::Aux(op) => {
                    let skipped = usize::from(form.writes_operand(0) || op == AuxOp::Uput);
                    let is_csr = matches!(op, AuxOp::Uget | AuxOp::Uput);
                    aux = Some(Aux {
                        op,
                        result: [Operand::NONE, operands[0]][skipped],
                        sources: [operands[skipped], operands[skipped + 1]],
                        suffix: match form.operands().get(skipped) {
                            Some(&OperandKind::Register { suffix, .. }) => suffix,
                            _ => Suffix::None,
                        },
                        constant,
                        csr: csr(0x100 | constant).filter(|_| is_csr),
                    });
                }
            }
        }
        Self {
            key,
            footprints: [main.is_none(), aux.is_none()].map(|is_plain| Footprint {
                is_plain,
                ..Footprint::EMPTY
            }),
            loads: Loads::NONE,
            main,
            aux,
        }
    }
}

const ENTRIES: usize = 512;

/// Plans by address. An entry counts only for the words that it was made from.
#[derive(Clone, Default)]
pub(super) struct Plans(Vec<Option<Box<Plan>>>);

impl Plans {
    #[inline]
    pub(super) fn get(&mut self, issue: &Issue, target: Target) -> &mut Plan {
        if self.0.is_empty() {
            self.0.resize(ENTRIES, None);
        }
        let words = issue.words();
        let raw = u64::from(words[0]) | words.get(1).map_or(0, |&word| u64::from(word) << 32);
        let key = (raw, issue.context.mode());
        let new = || Plan::new(key, issue.instructions(), target);
        let entry = &mut self.0[issue.pc.0 as usize / 4 % ENTRIES];
        let plan = entry.get_or_insert_with(|| Box::new(new()));
        if plan.key != key {
            **plan = new();
        }
        plan
    }
}

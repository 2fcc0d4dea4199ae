//! Where the data of an issue's loads goes, and where that of its store comes from.

use std::array::from_fn;

use ipu_isa::{Instruction, MainOp};

use super::halves::{Main, Operand};
use crate::registers::{RegisterSet, Slot};

/// How a byte or a half word fills a register.
#[derive(Clone, Copy, Default)]
pub(crate) enum Fill {
    #[default]
    Zero,
    Sign,
    Repeat,
}

/// Where one load puts its data.
#[derive(Clone, Copy, Default)]
pub(crate) struct Load {
    /// By word.
    pub(crate) slots: [Slot; 4],
    /// The same as a set.
    pub(crate) filled: RegisterSet,
    pub(crate) fill: Fill,
}

impl Load {
    /// A load into `count` registers of an operand, from its word `first` on.
    fn part(operand: Operand, first: usize, count: usize, fill: Fill) -> Self {
        let slots = from_fn(|word| match word < count {
            true => operand.slot(first + word),
            false => Slot::NONE,
        });
        Self {
            slots,
            filled: slots.into_iter().collect(),
            fill,
        }
    }
}

/// The data of an issue's accesses.
#[derive(Clone, Copy, Default)]
pub(crate) struct Transfer {
    /// In the order of [`Effects::accesses`](ipu_emulator::Effects::accesses).
    pub(crate) loads: [Load; 2],
    /// The first entry of `$CWEI` that its load goes to instead.
    pub(crate) weight: Option<u8>,
    /// Where the stored words come from.
    pub(crate) stored: [Slot; 2],
    /// The operands that it only loads into. `None` if it is no load or store.
    pub(super) destinations: Option<&'static [usize]>,
}

impl Transfer {
    pub(super) fn new(instruction: Instruction, main: &Main) -> Self {
        use {Fill::*, MainOp::*};
        let [first, second, _, delta, _] = main.operands;
        let whole = |operand: Operand, fill| Load::part(operand, 0, operand.count(), fill);
        let one = |fill| [whole(first, fill), Load::default()];
        let split = |start, [low, high]: [usize; 2], fill| {
            [(start, low), (start + low, high)]
                .map(|(start, count)| Load::part(first, start, count, fill))
        };
        let mnemonic = instruction.form().mnemonic();
        let (loads, destinations, stored): (_, &[usize], _) = match main.op {
            Lds8 | Lds16 | Lds8Step | Lds16Step => (one(Sign), &[0], None),
            Ldb8 | Ldb16 | Ldb8Step | Ldb16Step => (one(Repeat), &[0], None),
            Ld2x64Pace | Ld64a32Pace | Ld64b16Pace => {
                ([whole(first, Zero), whole(second, Repeat)], &[0, 1], None)
            }
            Ldd16a32 | Ldd16a64 | Ldd16b16 | Ldd16v2a32 => {
                ([whole(first, Repeat), whole(delta, Zero)], &[0], None)
            }
            Ld64a32 => (split(1, [1, 2], Zero), &[0], None),
            Ldb16b16 => (split(0, [1, 1], Repeat), &[0], None),
            Ldst64Pace => (one(Zero), &[0], Some(second)),
            Ld2xst64Pace => (split(0, [2, 2], Zero), &[0], Some(second)),
            _ if mnemonic.starts_with("ld") => (one(Zero), &[0], None),
            _ if mnemonic.starts_with("st") => (Default::default(), &[], Some(first)),
            _ => return Self::default(),
        };
        Self {
            loads,
            weight: matches!(main.op, Ld64Putcs | Ld128Putcs).then_some(first.constant as u8),
            stored: from_fn(|word| stored.map_or(Slot::NONE, |operand| operand.slot(word))),
            destinations: Some(destinations),
        }
    }

    /// The registers that it loads.
    #[inline]
    pub(crate) fn filled(&self) -> RegisterSet {
        self.loads[0].filled | self.loads[1].filled
    }
}

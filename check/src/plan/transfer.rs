//! Where the data of an issue's loads goes, and where that of its store comes from.

use std::array::from_fn;

use ipu_emulator::AccessKind;

use super::halves::Operand;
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
    pub(crate) fn part(operand: Operand, first: usize, count: usize, fill: Fill) -> Self {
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
    pub(crate) destinations: Option<&'static [usize]>,
}

impl Transfer {
    /// Whether its `number`th access is a load that fills no register, and only moves its pointer.
    #[inline(always)]
    pub(crate) fn discards(&self, kind: AccessKind, number: usize) -> bool {
        kind == AccessKind::Load && self.loads[number % 2].slots[0] == Slot::NONE
    }

    /// The registers that it loads.
    #[inline]
    pub(crate) fn filled(&self) -> RegisterSet {
        self.loads[0].filled | self.loads[1].filled
    }
}

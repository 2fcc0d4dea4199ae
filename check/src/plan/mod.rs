//! What the checkers need to know of an instruction or bundle.

mod flow;
mod halves;
mod transfer;

use ipu_emulator::Issue;
use ipu_isa::{Op, Target};

use crate::finding::Site;
use crate::registers::Slot;

pub(crate) use flow::{Base, Flow, Jump, MOVES, STRIDE_BITS, Special, VERTEX_BASE};
pub(crate) use halves::{Aux, Main, Operand};
pub(crate) use transfer::{Fill, Load, Transfer};

/// One instruction or bundle.
pub(crate) struct Plan {
    pub(crate) main: Option<Main>,
    pub(crate) aux: Option<Aux>,
    pub(crate) transfer: Transfer,
    pub(crate) flow: Flow,
}

impl Plan {
    /// The half of the issue at `site` that writes this register.
    pub(crate) fn writer(&self, slot: Slot, site: Site) -> Site {
        let aux = self.aux.as_ref().filter(|_| self.main.is_some());
        Site {
            is_aux_half: aux.is_some_and(|aux| (0..2).any(|word| aux.result.slot(word) == slot)),
            ..site
        }
    }

    pub(crate) fn new(issue: &Issue, target: Target) -> Self {
        let mode = issue.context.mode();
        let (mut main, mut aux) = (None, None);
        let (mut transfer, mut flow) = (Transfer::default(), Flow::default());
        for instruction in issue.instructions() {
            match instruction.form().op() {
                Op::Main(op) => {
                    let half = main.insert(Main::new(instruction, op, mode, target));
                    transfer = Transfer::new(instruction, half);
                }
                Op::Aux(op) => aux = Some(Aux::new(instruction, op, mode, target)),
            }
            flow.include(instruction, &transfer);
        }
        Self {
            main,
            aux,
            transfer,
            flow,
        }
    }
}

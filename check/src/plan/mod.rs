//! What the checkers need to know of an instruction or bundle.

mod flow;
mod halves;
mod transfer;

use ipu_emulator::Issue;
use ipu_isa::{Op, Target};

pub(crate) use flow::{Base, Flow, MOVES, STRIDE_BITS, Special};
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

//! Machine state that is defined before a vertex starts: given by the host, or left by the vertex
//! before it.

use ipu_emulator::Context;
use ipu_isa::{Csr, Register, Target};

use super::Defined;
use super::shadow::Shadow;
use super::state::File;
use crate::registers::Slot;

/// One word of a tile's state, outside its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateWord {
    /// A register.
    Register(Register),
    /// A control and status register.
    Csr(Csr),
    /// An entry of `$AACC`.
    Accumulator(usize),
    /// Half an entry of `$CWEI`, counted in words. All contexts share it.
    Weight(usize),
}

impl Defined {
    pub(crate) fn preset(&mut self, words: &[(Context, StateWord)], target: Target) {
        let mut given = [0; _];
        self.weights.leave_over();
        for context in Context::ALL {
            self.files[context.index()].leave_over(context.mode(), target);
        }
        for &(context, word) in words {
            let file = &mut self.files[context.index()];
            match word {
                StateWord::Register(register) => given[context.index()] |= Slot::of(register).bit(),
                StateWord::Csr(Csr::Tas | Csr::Cccsload) => file.set(Slot::TAS, Shadow::DEFINED),
                // The other CSRs count as defined anyway.
                StateWord::Csr(_) => {}
                StateWord::Accumulator(index) => {
                    file.set(Slot::accumulator(index), Shadow::DEFINED)
                }
                StateWord::Weight(index) => {
                    let mut entry = self.weights.get(index / 2);
                    entry[index % 2] = Shadow::DEFINED;
                    self.weights.set(index / 2, entry);
                }
            }
        }
        self.preset = Some(given);
    }

    /// Forgets the weights, unless the host has vouched for what the vertices find.
    pub(super) fn leave_weights_over(&mut self) {
        if self.preset.is_none() {
            self.weights.leave_over();
        }
    }

    /// Makes a context's file as a vertex finds it.
    pub(super) fn leave_file_over(&mut self, context: Context, target: Target) {
        let file = &mut self.files[context.index()];
        let Some(given) = self.preset else {
            return file.leave_over(context.mode(), target);
        };
        let before: File = file.clone();
        file.leave_over(context.mode(), target);
        for slot in (0..32).map(Slot::accumulator).chain([Slot::TAS]) {
            file.set(slot, before.get(slot));
        }
        for slot in Slot::registers().map(Slot::of) {
            if given[context.index()] & slot.bit() != 0 {
                file.set(slot, Shadow::DEFINED);
            }
        }
    }

    /// The registers that the host gave were for the first vertex only.
    pub(super) fn spend_preset(&mut self) {
        self.preset = self.preset.map(|_| [0; _]);
    }
}

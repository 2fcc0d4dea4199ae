//! Watching a run: traces, profiles, checkers and breakpoints. An observer changes nothing.

use crate::{Context, Effects, Tile};
use ipu_isa::{Address, CO_ISSUE, Cycles, Instruction, Mode, Register};
use std::ops::ControlFlow;

/// Is told of every issue, in time order. `Break` ends the run with [`Stop::Paused`](crate::Stop).
pub trait Observer {
    /// A context is about to issue. After a pause here, the next run announces the issue again.
    fn before(&mut self, _tile: &Tile, _issue: &Issue) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// The issue is complete. This is not called for one that faults.
    fn after(&mut self, _tile: &Tile, _issue: &Issue, _effects: &Effects) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// The supervisor wanted a result that was not ready, and will try the instruction again.
    fn retry(&mut self, _tile: &Tile, _issue: &Issue, _register: Register) {}
}

/// One instruction or bundle, at the moment of its issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Issue {
    /// Who issues it.
    pub context: Context,
    /// When.
    pub cycle: Cycles,
    /// Where it is.
    pub pc: Address,
    pub(crate) fetched: [u32; 2],
}

impl Issue {
    /// Its word, or the two of a bundle.
    #[inline]
    pub fn words(&self) -> &[u32] {
        let bundle = self.fetched[0] & CO_ISSUE != 0 && self.context.mode() == Mode::Worker;
        &self.fetched[..1 + usize::from(bundle)]
    }

    /// Those of its words that are instructions, decoded.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        self.words()
            .iter()
            .filter_map(|&word| Instruction::decode_as_hardware(word))
    }
}

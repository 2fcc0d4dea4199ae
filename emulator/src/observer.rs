//! Watching a run: traces, profiles, checkers and breakpoints. An observer changes nothing.

use crate::{Context, Tile};
use ipu_isa::{Address, CO_ISSUE, Cycles, FpControl, Instruction, Mode, Register};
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

/// The direction of a memory access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AccessKind {
    /// From memory.
    #[default]
    Load,
    /// To memory.
    Store,
}

/// One access to tile memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// Its direction.
    pub kind: AccessKind,
    /// Its first byte.
    pub address: Address,
    /// Its size in bytes.
    pub size: u32,
    /// What a store overwrote.
    pub overwritten: u64,
}

/// What an issue did that the state of the tile does not show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// The cycles until its context may issue again. For `sync`, the wait for workers is extra.
    pub latency: Cycles,
    /// The floating-point flags that it raised.
    pub raised: FpControl,
    accesses: [Access; 3],
    count: usize,
}

impl Effects {
    /// The default, as a constant: building it field by field stalls the host's store buffer.
    pub(crate) const NONE: Self = Self {
        latency: Cycles(0),
        raised: FpControl::empty(),
        accesses: [Access {
            kind: AccessKind::Load,
            address: Address(0),
            size: 0,
            overwritten: 0,
        }; 3],
        count: 0,
    };

    /// Its memory accesses: loads in the order of the registers they fill, then the store. A sparse
    /// load lists its data before its delta.
    #[inline]
    pub fn accesses(&self) -> &[Access] {
        &self.accesses[..self.count]
    }

    pub(crate) fn record(&mut self, access: Access) {
        self.accesses[self.count] = access;
        self.count += 1;
    }
}

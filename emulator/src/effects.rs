//! What an issue leaves for an observer: its accesses, flags and latency.

use ipu_isa::{Address, Cycles, FpControl};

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

    /// Prepares for another issue of the same instruction, which will overwrite all the rest.
    pub(crate) fn rewind(&mut self) {
        self.count = 0;
    }

    pub(crate) fn record(&mut self, access: Access) {
        self.accesses[self.count] = access;
        self.count += 1;
    }
}

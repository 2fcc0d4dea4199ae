//! The handles of graphs, tiles and compute sets.

use ipu_emulator::Site;
use ipu_isa::Target;
use std::fmt;

/// Tells the handles of one graph from those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GraphId(pub(crate) u32);

/// The number of a tile, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TileId(pub u32);

impl TileId {
    pub(crate) const fn index(self) -> usize {
        self.0 as usize
    }

    /// Where it lies on the chip.
    pub const fn site(self, target: Target) -> Site {
        Site::of_logical(self.0, target)
    }
}

impl fmt::Display for TileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("tile {}", self.0))
    }
}

/// Vertices that run together, in no defined order. None may write what another uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComputeSet {
    pub(crate) graph: GraphId,
    pub(crate) index: usize,
}

//! What a histogram needs of a tile's memory besides its data.

use crate::Target;
use crate::ops::tiles::largest;

/// The code, the stacks, the tables, the gaps between them and [`LEAST_SCRATCH`] take less than this.
const RUNTIME_BYTES: usize = 40 * 1024;
/// Even a full tile has so many bytes of scratch, which keeps all workers busy on a few levels.
const LEAST_SCRATCH: usize = 4096;
/// Three words for each bin: the tile's count, the least scratch of any vertex or sum, and the result.
const BIN_BYTES: usize = 12;
/// Scratch that only saves time takes at most a tile's memory divided by this.
const SCRATCH_IN_MEMORY: usize = 4;

/// The memory of the tiles, for values and levels of one size.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub(crate) target: Target,
    pub(crate) tiles: u32,
    /// The bytes of a value or a level.
    pub(crate) size: usize,
}

impl Room {
    /// What so many levels leave of each tile. It has a copy of them all, and its part of the original.
    fn free_bytes(self, levels: usize) -> usize {
        let original = (levels * self.size).div_ceil(self.tiles as usize);
        let taken = RUNTIME_BYTES + levels * (self.size + BIN_BYTES) + original;
        (self.target.memory_bytes() as usize).saturating_sub(taken)
    }

    /// The most values that fit beside so many levels.
    pub(crate) fn most_values(self, levels: usize) -> usize {
        self.free_bytes(levels) / self.size * self.tiles as usize
    }

    /// The most levels that fit beside so many values, which fit without any.
    pub(crate) fn most_levels(self, values: usize) -> usize {
        let most = self.target.memory_bytes() as usize / BIN_BYTES - 1;
        largest(most, |levels| self.most_values(levels) >= values)
    }

    /// The most words of scratch to spend on speed, on a tile that has so many values.
    pub(super) fn scratch_words(self, values: usize, levels: usize) -> usize {
        let free = self.free_bytes(levels).saturating_sub(values * self.size);
        let most = self.target.memory_bytes() as usize / SCRATCH_IN_MEMORY;
        (free / 2).clamp(LEAST_SCRATCH, most) / size_of::<u32>()
    }
}

//! The kernel that suits a type and a block size: its limits and its cost.

use super::options::refusal;
use crate::{Result, Scalar, Target};
use ipu_kernels::{MatMul, SparseBlock, SparseBlockPass, SparseBlockWork};

pub(super) const WORKERS: usize = 6;
/// The bytes of a row that the element-wise kernel takes in one sweep, and in a last, narrow one.
pub(super) const STRIP: usize = 16;
pub(super) const GRAIN: usize = 8;
/// What 16-bit offsets reach.
const REACH: usize = 1 << 16;
/// The longest loop of the vertices that sum and pack.
pub(super) const MOST_REPEATS: usize = 4095;

/// On a tile, a dense operand is a list of slabs. A slab holds the `side` rows that one entry
/// meets, by columns, so for single elements it is simply a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel {
    pub(super) target: Target,
    pub(super) scalar: Scalar,
    /// The bytes of a value.
    pub(super) size: usize,
    /// The side of the blocks that it takes. Floats in 16x16 are four blocks of 8x8.
    pub(super) side: usize,
    /// `None` is the element-wise kernel.
    pub(super) blocks: Option<SparseBlock>,
}

impl Kernel {
    pub(super) fn new(target: Target, scalar: Scalar, block: usize) -> Result<Self> {
        let (types, size, side) = match scalar {
            Scalar::F32 => (MatMul::F32, 4, block.min(8)),
            Scalar::F16 => (MatMul::F16, 2, block),
            _ => {
                let problem = format!("the type must be float or half, not {scalar}");
                return Err(refusal(problem));
            }
        };
        if ![1, 4, 8, 16].contains(&block) {
            let problem = format!("the block size is {block}; it must be 1, 4, 8 or 16");
            return Err(refusal(problem));
        }
        Ok(Self {
            target,
            scalar,
            size,
            side,
            blocks: SparseBlock::new(types, side),
        })
    }

    pub(super) fn tile_bytes(&self) -> usize {
        self.target.memory_bytes() as usize
    }

    /// The name of one of our classes for this type.
    pub(super) fn class(&self, stem: &str) -> String {
        format!("{stem}F{}", 8 * self.size)
    }

    /// Slabs are a whole number of 8 bytes, so their widths are multiples of this.
    pub(super) fn width_grain(&self) -> usize {
        GRAIN.div_ceil(self.side * self.size)
    }

    pub(super) fn slab_bytes(&self, width: usize) -> usize {
        self.side * width * self.size
    }

    pub(super) fn entry_bytes(&self) -> usize {
        self.side * self.side * self.size
    }

    /// The most slabs that one vertex can read.
    pub(super) fn max_columns(&self, width: usize) -> usize {
        match self.blocks {
            Some(_) => REACH / (self.side * width),
            None => (REACH / self.slab_bytes(width)).min(self.target.max_repeat() as usize),
        }
    }

    /// The most entries that a row may have.
    pub(super) fn longest_row(&self, width: usize) -> usize {
        let columns = self.max_columns(width.next_multiple_of(self.width_grain()));
        columns.min((REACH - 1) / (self.side * self.side))
    }

    /// Whether one vertex can write so many slabs from so many entries.
    pub(super) fn takes(&self, width: usize, rows: usize, entries: usize) -> bool {
        self.blocks.is_none()
            || (width <= SparseBlock::MAX_BATCH
                && rows * self.side * width <= REACH
                && entries * self.side * self.side < REACH)
    }

    /// Whether a vertex can pack the slabs of a chunk.
    pub(super) fn packs(&self, width: usize, chunk: usize) -> bool {
        chunk <= REACH && self.slab_bytes(width) / GRAIN <= MOST_REPEATS
    }

    /// What one row, an empty row and one entry cost a tile, in cycles.
    pub(super) fn costs(&self, width: usize) -> Costs {
        let Some(blocks) = self.blocks else {
            return self.strip_costs(self.slab_bytes(width));
        };
        let cycles = |zeroed, rows, count| {
            let work = SparseBlockWork {
                batch: width,
                zeroed,
                buckets: 1,
                sub_groups: 1,
                rows,
                blocks: count,
                ..SparseBlockWork::default()
            };
            blocks.cycles(SparseBlockPass::Forward, self.target, work)
        };
        let (launch, slab) = (cycles(0, 0, 0), self.side * width);
        Costs {
            launch,
            empty_row: (cycles(slab, 0, 0) - launch).max(1),
            row: cycles(slab, 1, 0) - launch,
            entry: cycles(0, 0, 1) - launch,
        }
    }

    /// The costs of the element-wise kernel on so many bytes of each row, from its header.
    pub(super) fn strip_costs(&self, bytes: usize) -> Costs {
        let (wide, narrow) = (bytes / STRIP, bytes % STRIP / GRAIN);
        let row = wide * if self.size == 4 { 6 } else { 7 } + 5 * narrow;
        Costs {
            launch: WORKERS * (35 + 12 * (wide + narrow)),
            empty_row: row,
            row,
            entry: 3 * wide + 2 * narrow,
        }
    }
}

/// Cycles of a tile with all its workers busy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Costs {
    pub(super) launch: usize,
    pub(super) empty_row: usize,
    pub(super) row: usize,
    pub(super) entry: usize,
}

impl Costs {
    pub(super) fn of_row(&self, entries: usize) -> usize {
        match entries {
            0 => self.empty_row,
            _ => self.row + entries * self.entry,
        }
    }
}

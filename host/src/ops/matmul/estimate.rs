//! The cycles and memory that a plan is expected to need. They only choose between plans: what a
//! run reports is executed.

use super::plan::Plan;
use ipu_isa::WORKERS;
use ipu_kernels::MatMul;

/// A sync, and the way across the chip.
const EXCHANGE_LATENCY: usize = 200;
/// What a receiver loses in turning to another sender.
const SOURCE_CHANGE: usize = 20;
/// Launching a vertex that does next to nothing.
const LAUNCH: usize = 200;
/// The state and launch table of one group's vertices, in bytes.
const STATE_BYTES: usize = 128;

/// The bytes of one group of a cell on its tile.
struct Sizes {
    a: usize,
    b: usize,
    /// The part of `b` that the tile packs.
    b_share: usize,
    c: usize,
}

impl Plan {
    fn sizes(&self) -> Sizes {
        let (height, depth, width) = (self.m.size, self.k.size, self.n.size);
        let (rows, columns) = self.weight_splits(depth, width);
        let input = self.input().size() as usize;
        Sizes {
            a: height * depth * input,
            b: depth * width * input,
            b_share: rows.size * columns.size * input,
            c: height * width * self.partials().size() as usize,
        }
    }

    /// The partials of one group that a tile collects, when k is split.
    fn terms_bytes(&self) -> usize {
        let rows = self.m.size.next_multiple_of(self.k.lanes);
        rows * self.n.size * self.partials().size() as usize
    }

    /// The formula in the header of `matmul.h`.
    fn multiply_cycles(&self) -> usize {
        let (block_depth, block_width) = self.block();
        let round = WORKERS * if self.kernel == MatMul::F32 { 8 } else { 4 };
        let rounds = self.m.size.div_ceil(WORKERS).max(2) + 1;
        let block = round * rounds + 2 * block_width + 75;
        430 + self.n.size / block_width * (round + 24 + self.k.size / block_depth * block)
    }

    /// Compute and exchange, over all passes.
    pub(super) fn cycles(&self) -> f64 {
        let (Sizes { a, b, b_share, .. }, groups) = (self.sizes(), self.groups.size);
        let latency = if self.tiles() > 1 {
            EXCHANGE_LATENCY
        } else {
            0
        };
        let received = (a + b + if self.m.lanes > 1 { b_share } else { 0 }) / 4;
        let pack = LAUNCH + b_share / 3;
        let exchanges = 2 + usize::from(self.multicasts_cross());
        let pass = exchanges * latency + groups * (received + pack + self.multiply_cycles());
        // A tile collects some rows of its cell from every lane, and adds them.
        let terms = self.terms_bytes();
        let reduce = match self.k.lanes {
            1 => 0,
            lanes => latency + 4 * LAUNCH + lanes * SOURCE_CHANGE + groups * terms / 2,
        };
        let outer = [self.groups, self.m, self.n].map(|split| split.passes() as f64);
        outer.iter().product::<f64>() * (self.k.passes() as f64 * pass as f64 + reduce as f64)
    }

    /// The bytes of temporaries on a tile, and how many of them must be in interleaved memory.
    pub(super) fn memory(&self) -> (usize, usize) {
        let Sizes { a, b, b_share, c } = self.sizes();
        let interleaved = b + c + if self.m.lanes > 1 { b_share } else { 0 };
        // A transposed A is rearranged, B is gathered to be packed, and partials to be added.
        let passing = (a + a / self.n.lanes).max(b_share).max(self.terms_bytes());
        [interleaved + passing + STATE_BYTES, interleaved]
            .map(|bytes| bytes * self.groups.size)
            .into()
    }
}

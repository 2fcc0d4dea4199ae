//! The cycles and memory that a plan is expected to need. They only choose between plans: what a
//! run reports is executed.

use super::dense::LEAST_SHARE;
use super::grid::{X, Y};
use super::{GradWMoves, Plan};
use crate::Scalar;
use ipu_isa::WORKERS;
use ipu_kernels::{SparseBlockPass, SparseBlockWork};

/// A sync, and the way across the chip.
const LATENCY: usize = 200;
/// What a receiver loses in turning to another sender.
const SOURCE_CHANGE: usize = 8;
/// Launching a vertex that does next to nothing.
const LAUNCH: usize = 200;
/// Finding an element-wise sub-group and starting the workers on it.
const SUB_GROUP: usize = 350;
/// A move of the walk without its payload: two decisions, three exchanges and their launches.
const MOVE: usize = 1500;
/// Tiles that must be added for the price of one cycle, so that idle ones are not taken for nothing.
const TILES_PER_CYCLE: usize = 4;
/// Rectangles with room for so many standard deviations above the mean hardly ever overflow.
const SAFE_DEVIATIONS: f64 = 4.0;

/// Bytes on the fullest tile.
pub(super) struct Memory {
    /// The bucket, and the tile's shares of the operands and results.
    pub(super) kept: usize,
    /// The temporaries of the most demanding pass.
    pub(super) passing: usize,
    /// Those of them that must be interleaved.
    pub(super) interleaved: usize,
}

/// The number of `lines` that so many evenly spread entries touch.
fn touched(lines: usize, entries: f64) -> usize {
    (lines as f64 * -(-entries / lines as f64).exp_m1()).ceil() as usize
}

impl Plan {
    fn input_bytes(&self, elements: usize) -> usize {
        elements * self.geometry.scalar.size() as usize
    }

    fn partial_bytes(&self, elements: usize) -> usize {
        elements * self.partials().size() as usize
    }

    /// The values and meta-information that a product reads from a bucket.
    fn bucket_bytes(&self) -> usize {
        let capacity = self.geometry.capacity;
        self.input_bytes(capacity.values) + 2 * capacity.forward.max(capacity.grad_a)
    }

    /// The axes of the results of the planned products.
    fn result_axes(&self) -> impl Iterator<Item = usize> {
        [X, Y].into_iter().take(1 + self.options().grad_a as usize)
    }

    /// What GradW holds on a tile: the two dense slices, and a bucket's meta-information and sums.
    fn grad_w_bytes(&self) -> (usize, usize) {
        let (part, capacity) = (self.geometry.part, self.geometry.capacity);
        let grain = self.blocks().map_or(1, |kernel| kernel.batch_grain());
        (
            self.input_bytes((part.x + part.y) * part.z.next_multiple_of(grain)),
            self.partial_bytes(capacity.values) + 2 * capacity.forward,
        )
    }

    fn grad_w_cargo(&self) -> usize {
        match (self.grad_w_moves, self.grad_w_bytes()) {
            (GradWMoves::Operands, (operands, _)) => operands,
            (GradWMoves::Buckets, (_, bucket)) => bucket,
        }
    }

    pub(super) fn memory(&self) -> Memory {
        let (grid, bucket, options) = (self.grid(), self.bucket_bytes(), self.options());
        let share = |axis: usize| self.input_bytes(self.slices(axis).len()) / grid.0[X + Y - axis];
        let shares = share(X) + share(Y);
        let kept = bucket + 2 * self.geometry.capacity.grad_a;
        let mut memory = Memory {
            kept: kept + shares * (1 + usize::from(options.grad_a || options.grad_w)),
            passing: 0,
            interleaved: 0,
        };
        for axis in self.result_axes() {
            let input = self.input_bytes(self.slices(X + Y - axis).len());
            let partials = self.partial_bytes(self.slices(axis).len());
            // Besides those of the rectangle, one is in transit and one holds transposed blocks.
            let buckets =
                self.geometry.splits.z + 1 + usize::from(axis == Y && self.geometry.block > 1);
            let multiply = input + share(X + Y - axis) + buckets * bucket;
            memory.passing = memory.passing.max(partials + multiply.max(partials));
            if self.geometry.block > 1 || axis == Y {
                memory.interleaved = memory.interleaved.max(partials);
            }
        }
        if options.grad_w {
            let (operands, sums) = self.grad_w_bytes();
            let unpacked = operands * usize::from(self.geometry.block > 1);
            let passing = shares + operands + sums + self.grad_w_cargo().max(unpacked);
            memory.passing = memory.passing.max(passing);
            memory.interleaved = memory.interleaved.max(sums);
            memory.kept += bucket;
        }
        memory
    }

    /// One vertex on `buckets` buckets, which hold `entries` elements or blocks in all.
    fn kernel_cycles(&self, pass: SparseBlockPass, buckets: usize, entries: f64) -> usize {
        let (part, block) = (self.geometry.part, self.geometry.block);
        let share = entries / buckets as f64;
        let dealt = (part.x / block).div_ceil(self.geometry.splits.z);
        let (rows, zeroed) = match pass {
            SparseBlockPass::Forward => (touched(dealt, share), part.x * part.z),
            SparseBlockPass::GradA if self.geometry.separate_grad_a() => {
                (touched(part.y, share), part.y * part.z)
            }
            SparseBlockPass::GradA => (touched(dealt, share), part.y * part.z),
            SparseBlockPass::GradW => (touched(dealt, share), 0),
        };
        if let Some(kernel) = self.blocks() {
            let work = SparseBlockWork {
                batch: part.z,
                zeroed,
                buckets,
                skipped: 0,
                sub_groups: buckets,
                rows: rows * buckets,
                blocks: entries.ceil() as usize,
            };
            return kernel.cycles(pass, self.problem.target, work);
        }
        let slots = self.element_slots(pass, rows, share);
        LAUNCH + zeroed / 2 + buckets * (SUB_GROUP + (WORKERS as f64 * slots) as usize)
    }

    /// A worker's slots for an element-wise sub-group, from the headers in `kernels/asm/sparse`.
    fn element_slots(&self, pass: SparseBlockPass, rows: usize, entries: f64) -> f64 {
        let words = self.input_bytes(self.geometry.part.z) / 8;
        // Strips of the batch are two words wide, and the last may be one.
        let strips =
            |wide: f64, narrow: f64| (words / 2) as f64 * wide + (words % 2) as f64 * narrow;
        let (workers, per_row) = (WORKERS as f64, entries / rows.max(1) as f64);
        let half = self.geometry.scalar == Scalar::F16;
        match pass {
            SparseBlockPass::GradW => {
                let entry = words + if words <= 2 { 3 } else { 8 };
                (entries * entry as f64 + 12.0 * rows as f64) / workers
            }
            SparseBlockPass::GradA if !self.geometry.separate_grad_a() => {
                let batch = self.geometry.part.z;
                if per_row <= (batch / 2 + 4) as f64 {
                    // The workers divide the batch, and each visits every entry.
                    let pairs = (batch / 2).div_ceil(WORKERS) as f64;
                    return (entries + 2.0 * rows as f64) * (3.0 + 2.0 * pairs);
                }
                let entry = if half {
                    strips(10., 7.)
                } else {
                    strips(7., 5.)
                };
                rows as f64 * (45.0 + strips(14., 10.)) + entries * entry / workers
            }
            _ => {
                let row = if half {
                    strips(17., 13.)
                } else {
                    strips(13., 11.)
                };
                rows.div_ceil(WORKERS) as f64 * (row + per_row * strips(3., 2.))
            }
        }
    }

    /// Multicasting a slice from the nodes that share it.
    fn spread_cycles(&self, axis: usize) -> usize {
        let (len, sharers) = (self.slices(axis).len(), self.grid().0[X + Y - axis]);
        let bytes = self.input_bytes(len);
        let senders = sharers.min(len.div_ceil(LEAST_SHARE));
        LAUNCH + bytes / senders / 4 + bytes / 4 + senders * SOURCE_CHANGE
    }

    fn product_cycles(&self, axis: usize, entries: f64) -> usize {
        let (zs, terms) = (self.geometry.splits.z, self.grid().0[X + Y - axis]);
        let pass = match axis {
            X => SparseBlockPass::Forward,
            _ => SparseBlockPass::GradA,
        };
        let buckets = (zs - 1) * (self.bucket_bytes() / 4 + 2 * SOURCE_CHANGE);
        let collected = self.slices(axis).len().max(terms * LEAST_SHARE);
        let sum = match terms {
            1 => 0,
            _ => LATENCY + 3 * LAUNCH + terms * SOURCE_CHANGE + self.partial_bytes(collected) / 2,
        };
        let multiply = self.kernel_cycles(pass, zs, entries);
        LATENCY + self.spread_cycles(X + Y - axis) + buckets + multiply + sum
    }

    fn grad_w_cycles(&self, entries: f64) -> usize {
        let (part, zs) = (self.geometry.part, self.geometry.splits.z);
        let pack = self.blocks().map_or(0, |kernel| {
            kernel.pack_cycles(part.z, part.x) + kernel.pack_cycles(part.z, part.y)
        });
        let step = self.kernel_cycles(SparseBlockPass::GradW, 1, entries / zs as f64);
        let shift = 2 * (LATENCY + LAUNCH) + self.grad_w_cargo() / 2;
        let spread = LATENCY + self.spread_cycles(X) + self.spread_cycles(Y);
        spread + pack + zs * step + (zs - 1) * shift
    }

    /// All passes without propagation, if the fullest rectangle has so many elements or blocks.
    pub(super) fn cycles(&self, entries: f64) -> usize {
        let products = self.result_axes();
        let products: usize = products
            .map(|axis| self.product_cycles(axis, entries))
            .sum();
        let grad_w = self.options().grad_w.then(|| self.grad_w_cycles(entries));
        products + grad_w.unwrap_or(0) + self.geometry.buckets() / TILES_PER_CYCLE
    }

    /// The propagation that chance alone causes when rectangles have little room to spare.
    pub(super) fn spill_cycles(&self) -> usize {
        let (geometry, density) = (&self.geometry, self.params().density());
        let (splits, area) = (geometry.splits, geometry.block.pow(2));
        let mean = density * (geometry.part.x * geometry.part.y / area) as f64;
        let room = (geometry.capacity.values / area * splits.z) as f64;
        let deviations = (room - mean) / (mean * (1.0 - density)).sqrt().max(f64::MIN_POSITIVE);
        let others = (splits.x * splits.y - 1) as f64;
        let moves = (SAFE_DEVIATIONS - deviations).max(0.0).powi(2).min(others);
        let passes = self.result_axes().count() + usize::from(self.options().grad_w) * splits.z;
        (moves * (passes * (MOVE + splits.z * (LAUNCH + self.bucket_bytes() / 4))) as f64) as usize
    }
}

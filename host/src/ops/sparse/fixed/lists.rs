//! The constant lists that tell a vertex its share of the pattern.

use super::bands::{Band, balance};
use super::kernel::{GRAIN, Kernel, STRIP, WORKERS};
use super::partition::{Partition, Task};
use super::pattern::Pattern;
use std::ops::Range;

/// The id of the one sub-group in a block vertex's meta-information.
pub(super) const SUB_GROUP: u16 = 1;
/// The words of a sub-group's header.
const HEADER: usize = 7;

/// A task's rows and columns, which are the same for all parts of the batch.
pub(super) struct Lists<'a> {
    kernel: Kernel,
    /// The slabs of the dense operand that it receives.
    pub(super) slabs: Vec<Range<usize>>,
    /// The entries of each row.
    counts: &'a [u32],
    /// For each entry, the place of its slab among those received.
    places: Vec<usize>,
}

impl<'a> Lists<'a> {
    pub(super) fn new(
        pattern: &Pattern,
        partition: &'a Partition,
        band: &Band,
        task: &Task,
    ) -> Self {
        let cells = band.cells[task.cells.clone()].iter();
        let entries = cells.flat_map(|cell| &pattern.entries[cell.entries()]);
        let columns = Vec::from_iter(entries.map(|entry| entry.column as usize));
        let slabs = slabs(partition, band, &columns);
        let mut starts = vec![0];
        slabs
            .iter()
            .for_each(|run| starts.push(starts[starts.len() - 1] + run.len()));
        let place = |column: usize| {
            let run = slabs.partition_point(|run| run.end <= column);
            starts[run] + column - slabs[run].start
        };
        Self {
            kernel: partition.problem.kernel,
            counts: &partition.counts[task.partials.clone()],
            places: columns.into_iter().map(place).collect(),
            slabs,
        }
    }

    /// The field `offsets` of the element-wise kernel.
    pub(super) fn offsets(&self, width: usize) -> Vec<u16> {
        let slab = self.kernel.slab_bytes(width);
        let offsets = self.places.iter().map(|place| (place * slab) as u16);
        offsets.chain([0]).collect()
    }

    /// Its field `counts`.
    pub(super) fn counts(&self) -> Vec<u16> {
        let counts = self.counts.iter().map(|&count| count as u16);
        counts.chain([0]).collect()
    }

    /// Its field `work`: the quickest grid of workers over the rows and the strips.
    pub(super) fn work(&self, width: usize) -> Vec<u32> {
        let bytes = self.kernel.slab_bytes(width);
        let grid = |across: usize| {
            let grain = if bytes >= across * STRIP {
                STRIP
            } else {
                GRAIN
            };
            let share = bytes.div_ceil(across).next_multiple_of(grain);
            let costs = self.kernel.strip_costs(share);
            let weights = self
                .counts
                .iter()
                .map(|&count| costs.of_row(count as usize));
            let (mut work, mut entry, mut slowest) = (Vec::new(), 0, 0);
            for rows in balance(weights, WORKERS / across).windows(2) {
                let counts = &self.counts[rows[0]..rows[1]];
                let entries = counts.iter().sum::<u32>() as usize;
                for first in (0..bytes).step_by(share) {
                    let fields = [
                        rows[0],
                        counts.len(),
                        entry,
                        first,
                        share.min(bytes - first),
                    ];
                    work.extend(fields.map(|field| field as u32));
                }
                slowest = slowest.max(counts.len() * costs.row + entries * costs.entry);
                entry += entries;
            }
            work.resize(5 * WORKERS, 0);
            (slowest + costs.launch / WORKERS, work)
        };
        let [first, others @ ..] = [1, 2, 3, 6].map(grid);
        others.into_iter().fold(first, Ord::min).1
    }

    /// The meta-information of the block kernel: a bucket with one sub-group.
    pub(super) fn bucket(&self, width: usize) -> Vec<u16> {
        let (side, mut words) = (self.kernel.side, vec![0; HEADER]);
        let (mut places, mut rows) = (self.places.iter(), 0);
        for (row, &count) in self.counts.iter().enumerate().filter(|row| *row.1 != 0) {
            words.extend([row * side * width, count as usize - 1]);
            words.extend(
                places
                    .by_ref()
                    .take(count as usize)
                    .map(|place| place * side * width),
            );
            rows += 1;
        }
        let values = self.places.len() * side * side;
        let header = [SUB_GROUP.into(), 0, 0, values, words.len(), rows - 1, 0];
        words[..HEADER].copy_from_slice(&header);
        words
            .into_iter()
            .chain([0])
            .map(|word| word as u16)
            .collect()
    }
}

/// The slabs that hold these columns. Whole chunks are multicast, and so are taken unless more than
/// half of them would go unused.
fn slabs(partition: &Partition, band: &Band, columns: &[usize]) -> Vec<Range<usize>> {
    let mut used = columns.to_vec();
    used.sort_unstable();
    used.dedup();
    let cover = |grain: usize| {
        let runs = used.chunk_by(|a, b| b / grain <= a / grain + 1);
        Vec::from_iter(runs.map(|run| {
            let (start, end) = (
                run[0] / grain * grain,
                (run[run.len() - 1] + 1).next_multiple_of(grain),
            );
            start.max(band.columns.start)..end.min(band.columns.end)
        }))
    };
    let chunks = cover(partition.chunk);
    let limit = partition.problem.kernel.max_columns(partition.width);
    if chunks.iter().map(Range::len).sum::<usize>() <= limit.min(2 * used.len()) {
        chunks
    } else {
        cover(1)
    }
}

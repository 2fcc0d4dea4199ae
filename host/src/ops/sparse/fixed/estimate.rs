//! The cycles, memory and transfers that a partition is expected to need. They only choose between
//! partitions: what a run reports is executed.

use super::bands::Band;
use super::kernel::{STRIP, WORKERS};
use super::partition::{Partition, Task};
use super::pattern::Pattern;

/// The cycles of a sync and an exchange's delay, and of launching a sum.
const EXCHANGE: usize = 200;
const SUM_LAUNCH: usize = 200;
/// The bytes of a tile that are left for code, stacks and tables.
const RESERVED: usize = 24 << 10;
/// With less to spare than this, the gaps between memory elements may not fit.
const MARGIN: usize = 96 << 10;
/// The exchange code that sends and receives one transfer.
const TRANSFER_BYTES: usize = 16;
/// Transfers are costly to compile and to emulate. Beyond the first count they are packed, beyond
/// the second any other partition is better, and beyond the third a partition is ruled out.
const TRANSFERS: [usize; 3] = [400_000, 1 << 20, 1_600_000];

/// What a partition asks of its busiest tile.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub(super) cycles: usize,
    pub(super) temporary_bytes: usize,
    /// Those that bring the tasks their slabs, in one pass.
    pub(super) transfers: usize,
    /// Whether it has little memory to spare, or very many transfers.
    pub(super) is_tight: bool,
    /// The slabs that a tile may pack in a round. With none, all are sent from where they lie.
    pub(super) outbox: usize,
}

/// Why a partition cannot run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    /// The operands and the partial products fill the tiles, and more bands would add to them.
    Full,
    /// Some rows take their slabs from too many places.
    Scattered,
    /// Tasks that are so many times smaller may fit.
    Crowded(usize),
    /// The temporaries take so many bytes, which is more than the options allow.
    Temporaries(usize),
}

/// The demands of one task.
#[derive(Clone, Copy, Default)]
struct Load {
    compute: usize,
    received: usize,
    partials: usize,
    kept: usize,
    /// The transfers that it receives, without packing and with it.
    transfers: [usize; 2],
}

impl Partition {
    /// The bytes of a tile's share of the dense operand, in one pass.
    fn chunk_bytes(&self) -> usize {
        self.chunk.min(self.problem.columns) * self.slab_bytes()
    }

    /// How many parts of the batch lie on one tile.
    fn sharing(&self) -> usize {
        self.parts.div_ceil(self.problem.tiles).max(1)
    }

    /// Whether the tiles could hold so many entries and rows of partial products, if they were
    /// spread evenly.
    pub(super) fn has_room(&self, entries: usize, partials: usize) -> bool {
        let kernel = self.problem.kernel;
        let results = self.problem.rows * (self.passes - 1);
        let shared = (partials + results) * self.slab_bytes()
            + entries * kernel.entry_bytes() / self.parts.max(1)
            + 2 * entries;
        let bytes = shared / self.slots + (self.passes + 1) * self.chunk_bytes();
        self.sharing() * bytes + RESERVED <= kernel.tile_bytes()
    }

    pub(super) fn estimate(&self, pattern: &Pattern, bands: &[Band]) -> Result<Estimate, Obstacle> {
        let (problem, kernel) = (self.problem, self.problem.kernel);
        let (slab, chunk, sharing) = (self.slab_bytes(), self.chunk_bytes(), self.sharing());
        let mut slots = vec![Load::default(); self.slots.min(self.tasks.len())];
        let (mut cycles, mut received) = (chunk / 8, 0);
        for round in self.tasks.chunks(self.slots) {
            let (mut compute, mut bytes) = (0, 0);
            for (slot, task) in slots.iter_mut().zip(round) {
                let load = self.load(task, &bands[task.band])?;
                (compute, bytes) = (compute.max(load.compute), bytes.max(load.received));
                slot.partials += load.partials;
                slot.kept += load.kept;
                slot.transfers = [0, 1].map(|way| slot.transfers[way] + load.transfers[way]);
            }
            cycles += EXCHANGE + bytes / 4 + compute;
            received = received.max(bytes);
        }
        if self.parts > 1 {
            cycles += EXCHANGE;
        }
        let most = |part: &dyn Fn(&Load) -> usize| slots.iter().map(part).max().unwrap_or(0);
        let ((packs, transfers), partials) = (self.transfers(&slots)?, most(&|load| load.partials));
        let outbox = if packs { 3 * received / 2 } else { 0 };
        let mut temporary = chunk + received + outbox;
        let mut kept = self.passes * chunk + most(&|load| load.kept);
        kept += most(&|load| load.transfers[usize::from(packs)]) * TRANSFER_BYTES;
        if packs {
            cycles += self.rounds() * (SUM_LAUNCH + received * (slab / 4 + 8) / slab);
            kept += self.rounds() * 2 * outbox / slab;
        }
        let mut result = partials;
        if bands.len() > 1 {
            let terms = self.terms.iter().map(Vec::len).max().unwrap_or(0);
            result = self.group.min(problem.rows) * slab;
            cycles += EXCHANGE + partials.max(terms * result) / 4;
            cycles += SUM_LAUNCH + (7 + terms) * result / 8;
            temporary = partials + temporary.max(terms * result);
        }
        if let Some(pieces) = pattern
            .lines
            .long_rows
            .iter()
            .map(|pieces| pieces.len())
            .max()
        {
            let bytes = pattern.lines.long_rows.len().div_ceil(self.slots) * pieces * slab;
            cycles += EXCHANGE + SUM_LAUNCH + bytes / 2;
            temporary = temporary.max(bytes);
        }
        kept += result * (self.passes + usize::from(self.passes > 1));

        let interleaved = kernel.target.interleaved();
        let interleaved = (interleaved.end.0 - interleaved.start.0) as usize;
        let bytes = sharing * (temporary + kept);
        if bytes + RESERVED > kernel.tile_bytes()
            || (kernel.blocks.is_some() && sharing * partials > interleaved)
        {
            return Err(Obstacle::Crowded(2));
        }
        Ok(Estimate {
            cycles: sharing * self.passes * cycles,
            temporary_bytes: sharing * temporary,
            transfers,
            is_tight: bytes + MARGIN > kernel.tile_bytes() || transfers > TRANSFERS[1],
            outbox: outbox / slab,
        })
    }

    /// Whether it takes packing to keep the transfers few, and how many there are.
    fn transfers(&self, slots: &[Load]) -> Result<(bool, usize), Obstacle> {
        let kernel = self.problem.kernel;
        // Exchange code may take a sixth of a tile.
        let room = self.problem.tiles * kernel.tile_bytes() / 6 / TRANSFER_BYTES;
        let [few, many, most] = TRANSFERS.map(|count| count.min(room));
        let [direct, packed] = [0, 1]
            .map(|way| self.parts * slots.iter().map(|load| load.transfers[way]).sum::<usize>());
        let packs = direct > few.min(room / 4)
            && (direct > 2 * packed || direct > many)
            && kernel.packs(self.width, self.chunk);
        match if packs { packed } else { direct } {
            transfers if transfers > most => Err(Obstacle::Scattered),
            transfers => Ok((packs, transfers)),
        }
    }

    fn load(&self, task: &Task, band: &Band) -> Result<Load, Obstacle> {
        let (kernel, width) = (self.problem.kernel, self.width);
        let (rows, entries) = (task.partials.len(), task.entries.len());
        let cells = &band.cells[task.cells.clone()];
        let (mut first, mut end, mut longest) = (u32::MAX, 0, 0);
        let mut runs = cells.first().map_or(0, |cell| cell.count as usize);
        for cell in cells {
            (first, end) = (first.min(cell.extremes[0]), end.max(cell.extremes[1] + 1));
            longest = longest.max(cell.count as usize);
            runs += cell.leaps as usize;
        }
        let (span, reach) = (
            end.saturating_sub(first) as usize,
            kernel.max_columns(width),
        );
        if longest > reach || !kernel.takes(width, 1, longest) {
            return Err(Obstacle::Scattered);
        } else if span.min(entries) > reach {
            return Err(Obstacle::Crowded(entries.div_ceil(reach)));
        } else if !kernel.takes(width, rows, entries) {
            return Err(Obstacle::Crowded(2));
        }
        let (costs, slab) = (kernel.costs(width), self.slab_bytes());
        let work = (rows - cells.len()) * costs.empty_row
            + cells.len() * costs.row
            + entries * costs.entry;
        // Workers share out rows and strips, so the others wait for one that has a long row.
        let slowest = match kernel.blocks {
            Some(_) => 0,
            None => WORKERS * costs.of_row(longest) / slab.div_ceil(STRIP).min(WORKERS),
        };
        let columns = (span + self.chunk).min(band.columns.len());
        let columns = columns.min(2 * entries).min(reach);
        let values = entries * kernel.entry_bytes();
        let gaps = if entries < span { runs.min(entries) } else { 1 };
        let transfers = gaps + columns.min(entries) / self.chunk;
        Ok(Load {
            compute: costs.launch + slowest.max(work + slowest / 4),
            received: columns * slab + if self.parts > 1 { values } else { 0 },
            partials: rows * slab,
            kept: values / self.parts.max(1) + 2 * entries + 4 * rows,
            transfers: [transfers, transfers.min(span / self.chunk + 1)],
        })
    }
}

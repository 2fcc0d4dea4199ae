//! The search for the bands and the parts of the batch that take the fewest cycles and fit.

use super::bands::{self, Band};
use super::kernel::{STRIP, WORKERS};
use super::options::{MAX_SPLITS, StaticOptions, refusal};
use super::partition::{Partition, Problem, Task};
use super::pattern::Pattern;
use crate::Result;
use crate::numbers::counted;

const BAND_COUNTS: [usize; 14] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];
/// The search ends when so many counts of bands in a row have brought nothing.
const PATIENCE: usize = 3;
/// Tasks for each tile. More than one is for work beyond the reach of a vertex's offsets.
const ROUNDS: [usize; 4] = [1, 2, 4, 8];
/// The cycles of a sync and an exchange's delay, and of launching a sum.
const EXCHANGE: usize = 200;
const SUM_LAUNCH: usize = 200;
/// The bytes of a tile that are left for code, stacks and tables.
const RESERVED: usize = 24 << 10;

/// What a partition asks of its busiest tile.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub(super) cycles: usize,
    pub(super) temporary_bytes: usize,
}

pub(super) struct Choice {
    pub(super) bands: Vec<Band>,
    pub(super) partition: Partition,
    pub(super) estimate: Estimate,
}

pub(super) fn search(
    problem: Problem,
    pattern: &Pattern,
    options: &StaticOptions,
) -> Result<Choice> {
    let mut least = None;
    let found =
        (ROUNDS.iter()).find_map(|&rounds| best(problem, pattern, options, rounds, &mut least));
    found.ok_or_else(|| {
        let obstacle = match least {
            Some(bytes) => format!(
                "the smallest needs {bytes} bytes of temporaries on a tile, and the available \
                 memory is {}",
                available(problem, options)
            ),
            None => "a tile's share is too large for its memory or its 16-bit offsets".to_owned(),
        };
        let cure = match options.bands.or(options.n_splits) {
            Some(_) => "more tiles, bands or n-splits",
            None => "more tiles",
        };
        let tiles = counted(problem.tiles, "tile");
        refusal(format!("no partition fits {tiles}: {obstacle}; use {cure}"))
    })
}

fn available(problem: Problem, options: &StaticOptions) -> usize {
    (problem.kernel.tile_bytes() as f64 * options.available_memory) as usize
}

/// `least` keeps the smallest temporaries of the partitions that only the options forbid.
fn best(
    problem: Problem,
    pattern: &Pattern,
    options: &StaticOptions,
    rounds: usize,
    least: &mut Option<usize>,
) -> Option<Choice> {
    let counts = options
        .bands
        .map_or(BAND_COUNTS.into(), |count| vec![count]);
    let (mut best, mut fruitless) = (None::<Choice>, 0);
    for count in counts {
        let bands = bands::cut(pattern, count);
        let fitting = widths(problem, options).into_iter().filter_map(|width| {
            let partition = Partition::new(problem, &bands, width, rounds);
            let estimate = estimate(&partition, &bands)?;
            let bytes = estimate.temporary_bytes;
            *least = Some(least.map_or(bytes, |least| least.min(bytes)));
            (bytes <= available(problem, options)).then_some((partition, estimate))
        });
        let quickest = fitting.min_by_key(|(_, estimate)| estimate.cycles);
        let (exhausted, record) = (bands.len() == pattern.columns.len(), best.as_ref());
        let record = record.map_or(usize::MAX, |best| best.estimate.cycles);
        match quickest.filter(|(_, estimate)| estimate.cycles < record) {
            Some((partition, estimate)) => {
                fruitless = 0;
                best = Some(Choice {
                    bands,
                    partition,
                    estimate,
                });
            }
            None => fruitless += usize::from(best.is_some()),
        }
        if exhausted || fruitless == PATIENCE {
            break;
        }
    }
    best
}

/// The widths of a part of the batch that are worth a try.
fn widths(problem: Problem, options: &StaticOptions) -> Vec<usize> {
    let splits = (options.n_splits).map_or(1..=MAX_SPLITS, |splits| splits..=splits);
    let width = |splits| problem.batch.max(1).div_ceil(splits);
    let grain = problem.kernel.width_grain();
    let mut widths = Vec::from_iter(splits.map(|splits| width(splits).next_multiple_of(grain)));
    widths.dedup();
    widths
}

/// The demands on one slot's tile.
#[derive(Clone, Copy, Default)]
struct Load {
    compute: usize,
    received: usize,
    partials: usize,
    kept: usize,
}

/// `None` if no tile could hold it, whatever the options.
fn estimate(partition: &Partition, bands: &[Band]) -> Option<Estimate> {
    let (problem, kernel) = (partition.problem, partition.problem.kernel);
    let mut loads = vec![Load::default(); partition.slots.min(partition.tasks.len())];
    for (number, task) in partition.tasks.iter().enumerate() {
        add_task(
            &mut loads[number % partition.slots],
            partition,
            task,
            &bands[task.band],
        )?;
    }
    let most = |part: fn(&Load) -> usize| loads.iter().map(part).max().unwrap_or(0);
    let (slab, partials) = (
        kernel.slab_bytes(partition.width),
        most(|load| load.partials),
    );
    let chunk = partition.chunk.min(problem.columns) * slab;
    let mut cycles =
        chunk / 8 + EXCHANGE + most(|load| load.received) / 4 + most(|load| load.compute);
    if partition.parts > 1 {
        cycles += EXCHANGE;
    }
    let mut temporary = chunk + most(|load| load.received);
    let mut kept = chunk + most(|load| load.kept);
    if bands.len() == 1 {
        kept += partials;
    } else {
        let terms = partition.terms.iter().map(Vec::len).max().unwrap_or(0);
        let group = partition.group.min(problem.rows) * slab;
        cycles += EXCHANGE + partials.max(terms * group) / 4 + SUM_LAUNCH + (7 + terms) * group / 8;
        temporary = partials + temporary.max(terms * group);
        kept += group;
    }
    let sharing = partition.parts.div_ceil(problem.tiles).max(1);
    let interleaved = kernel.target.interleaved();
    let interleaved = (interleaved.end.0 - interleaved.start.0) as usize;
    let fits = sharing * (temporary + kept) + RESERVED <= problem.kernel.tile_bytes()
        && (kernel.blocks.is_none() || sharing * partials <= interleaved);
    fits.then_some(Estimate {
        cycles: sharing * cycles,
        temporary_bytes: sharing * temporary,
    })
}

fn add_task(load: &mut Load, partition: &Partition, task: &Task, band: &Band) -> Option<()> {
    let (kernel, width) = (partition.problem.kernel, partition.width);
    let (rows, entries, cells) = (
        task.partials.len(),
        task.entries.len(),
        &band.cells[task.cells.clone()],
    );
    let (mut first, mut end, mut longest) = (u32::MAX, 0, 0);
    for cell in cells {
        (first, end) = (first.min(cell.extremes[0]), end.max(cell.extremes[1] + 1));
        longest = longest.max(cell.count as usize);
    }
    let span = end.saturating_sub(first) as usize;
    if span.min(entries) > kernel.max_columns(width) || !kernel.takes(width, rows, entries) {
        return None;
    }
    let (costs, slab) = (kernel.costs(width), kernel.slab_bytes(width));
    let work =
        (rows - cells.len()) * costs.empty_row + cells.len() * costs.row + entries * costs.entry;
    // Workers share out rows and strips, so the others wait for one that has a long row.
    let slowest = match kernel.blocks {
        Some(_) => 0,
        None => WORKERS * costs.of_row(longest) / slab.div_ceil(STRIP).min(WORKERS),
    };
    load.compute += costs.launch + slowest.max(work + slowest / 4);
    let columns = (span + partition.chunk)
        .min(band.columns.len())
        .min(2 * entries);
    let values = entries * kernel.entry_bytes();
    load.received += columns * slab + if partition.parts > 1 { values } else { 0 };
    load.partials += rows * slab;
    load.kept += values / partition.parts.max(1) + 2 * entries + 4 * rows;
    Some(())
}

//! The class names, scratch sizes and cost formulas of the histogram vertices.

use std::ops::Range;

use ipu_isa::abi::Scalar;
use ipu_isa::{Cycles, Target};

const WORKERS: usize = 6;
/// The words for the table of steps, in each row of a search.
const STEP_WORDS: usize = 20;

/// How a histogram vertex shares out its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HistogramKind {
    /// Each worker takes some of the levels, and all of one region.
    ByLimit,
    /// Each worker takes all levels, and a sixth of one region.
    ByData,
    /// One worker takes all levels, and a list of regions.
    Regions,
    /// Some of the workers share one region, and find the bin of each element by bisection.
    BySearch {
        /// How many workers count, from 1 to 6. Each needs a row of scratch.
        rows: usize,
    },
}

/// The histogram vertices for one chip, type and number of levels.
///
/// ```
/// use ipu_isa::{Target, abi::Scalar};
/// use ipu_kernels::{Histogram, HistogramKind::{ByData, ByLimit}};
///
/// let two_levels = Histogram::new(Target::Ipu2, Scalar::F16, false, 2).unwrap();
/// assert_eq!(two_levels.class(ByData), "HistogramByDataF16");
/// assert!(two_levels.cycles(ByData, [0..1000]) < two_levels.cycles(ByLimit, [0..1000]));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Histogram {
    target: Target,
    half: bool,
    absolute: bool,
    levels: usize,
}

impl Histogram {
    /// There are none unless `scalar` is float or half.
    pub fn new(target: Target, scalar: Scalar, absolute: bool, levels: usize) -> Option<Self> {
        matches!(scalar, Scalar::F32 | Scalar::F16).then_some(Self {
            target,
            half: scalar == Scalar::F16,
            absolute,
            levels,
        })
    }

    /// The name of a kind's class.
    pub fn class(self, kind: HistogramKind) -> String {
        let kind = match kind {
            HistogramKind::ByLimit => "ByLimit",
            HistogramKind::ByData => "ByData",
            HistogramKind::Regions => "2D",
            HistogramKind::BySearch { .. } => "BySearch",
        };
        let absolute = if self.absolute { "Abs" } else { "" };
        let scalar = if self.half { "F16" } else { "F32" };
        format!("Histogram{kind}{absolute}{scalar}")
    }

    /// The length of a kind's scratch field, `below` or `rows`, if it has one.
    pub fn scratch(self, kind: HistogramKind) -> Option<usize> {
        match kind {
            HistogramKind::ByLimit => Some(self.levels + 2),
            HistogramKind::ByData => Some(WORKERS * (self.levels + 2)),
            HistogramKind::Regions => None,
            HistogramKind::BySearch { rows } => {
                Some(rows * (STEP_WORDS + (self.levels + 1).next_multiple_of(8)))
            }
        }
    }

    /// The elements in a vector.
    pub fn lanes(self) -> usize {
        if self.half { 4 } else { 2 }
    }

    /// The cycles to count some regions, each given as elements from an 8-byte boundary: in one
    /// vertex of [`HistogramKind::Regions`], or in one vertex each of another kind.
    pub fn cycles(
        self,
        kind: HistogramKind,
        regions: impl IntoIterator<Item = Range<usize>>,
    ) -> Cycles {
        let regions = regions.into_iter();
        let cycles = match kind {
            HistogramKind::ByLimit => regions.map(|region| self.by_limit(region)).sum(),
            HistogramKind::ByData => regions.map(|region| self.by_data(region)).sum(),
            HistogramKind::Regions => {
                let passes = |region| (self.levels * (self.pass(region) + 1)).max(1);
                let slots = regions.map(|region| 29 + passes(region));
                WORKERS * (19 + 6 * self.levels + slots.sum::<usize>())
            }
            HistogramKind::BySearch { rows } => {
                regions.map(|it| self.by_search(it.len(), rows)).sum()
            }
        };
        Cycles(cycles as u64)
    }

    fn by_limit(self, region: Range<usize>) -> usize {
        let last_worker_is_busiest = self.levels.is_multiple_of(WORKERS);
        let count = self.levels.div_ceil(WORKERS) * self.pass(region);
        let subtract = 5 * (self.levels + 1).div_ceil(WORKERS);
        334 + 34 * usize::from(last_worker_is_busiest) + WORKERS * (count + subtract)
    }

    fn by_data(self, Range { start, end }: Range<usize>) -> usize {
        let origin = start - start % self.lanes();
        let share = (end - origin).div_ceil(WORKERS * self.lanes()) * self.lanes();
        let bound = |worker: usize| (origin + worker * share).max(start).min(end);
        let passes = (0..WORKERS).map(|worker| self.pass(bound(worker)..bound(worker + 1)));
        let count = self.levels * passes.fold(0, usize::max);
        435 + WORKERS * (count + 10 * (self.levels + 1).div_ceil(WORKERS))
    }

    fn by_search(self, len: usize, rows: usize) -> usize {
        let (bins, groups, others) = (self.levels + 1, len / 4, len % 4);
        let steps = bins.next_power_of_two().ilog2() as usize;
        let prepare = 6 * steps + 5 * bins.div_ceil(8);
        let count =
            groups.div_ceil(rows) * (21 + 14 * steps) + others.div_ceil(rows) * (8 + 7 * steps);
        let ends_in_lone_bin = self.levels.is_multiple_of(2 * WORKERS);
        let add = bins.div_ceil(2 * WORKERS) * (9 + rows) - 4 * usize::from(ends_in_lone_bin);
        467 + WORKERS * (prepare + count + add)
    }

    /// The slots in which a worker counts a span for one level.
    fn pass(self, Range { start, end }: Range<usize>) -> usize {
        let vectors = (end / self.lanes()).saturating_sub(start.div_ceil(self.lanes()));
        let (loose, pairs) = (end - start - vectors * self.lanes(), vectors / 2);
        let (single, pair) = if self.absolute { (4, 7) } else { (3, 5) };
        let chunks = match self.target {
            Target::Ipu1 => 6 * pairs.div_ceil(self.target.max_repeat() as usize).max(1) - 1,
            _ => 0,
        };
        (if self.half { 14 } else { 11 }) + single * (loose + vectors % 2) + pair * pairs + chunks
    }
}

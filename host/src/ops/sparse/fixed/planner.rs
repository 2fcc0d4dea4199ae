//! The search for the bands and the parts of the batch that take the fewest cycles and fit.

use super::bands::{self, Band};
use super::estimate::{Estimate, Obstacle};
use super::options::{MAX_SPLITS, StaticOptions, refusal};
use super::partition::{Partition, Problem};
use super::pattern::Pattern;
use crate::Result;
use crate::numbers::counted;
use rayon::prelude::*;

const BAND_COUNTS: [usize; 14] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128];
/// The search ends when so many counts of bands in a row have brought nothing.
const PATIENCE: usize = 3;
const MOST_ROUNDS: usize = 256;
/// The counts of rounds that are tried for one partition.
const MOST_TRIES: usize = 5;
const MOST_PASSES: usize = 128;
/// With more entries and rows than this, long rows are always cut, and the batch only into powers of two.
const SMALL_PATTERN: usize = 1 << 21;
/// The most pieces that the batch is cut into, over all rows of the dense operand or the result.
const MOST_PIECES: usize = 1 << 23;
/// The most rows of partial products that bands may add.
const MOST_PARTIALS: usize = 1 << 25;

pub(super) struct Choice {
    pub(super) bands: Vec<Band>,
    pub(super) partition: Partition,
    pub(super) estimate: Estimate,
}

/// A partition that fits. It is made again if it wins, since it may be large.
#[derive(Clone, Copy)]
struct Candidate {
    width: usize,
    rounds: usize,
    estimate: Estimate,
}

impl Estimate {
    /// The lower is the better.
    fn rank(&self) -> (bool, usize) {
        (self.is_tight, self.cycles)
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    problem: Problem,
    pattern: &'a Pattern,
    options: &'a StaticOptions,
    /// Whether the parts of the batch take turns, and do not lie side by side.
    serial: bool,
}

/// Plans for a pattern, and cuts its long rows unless bands spread them better.
pub(super) fn plan(
    mut problem: Problem,
    pattern: &mut Pattern,
    options: &StaticOptions,
) -> Result<Choice> {
    let narrowest = (problem.batch.max(1)).div_ceil(options.n_splits.unwrap_or(MAX_SPLITS));
    let Some(cut) = pattern.cut_long_rows(problem.kernel, problem.tiles, narrowest) else {
        return search(problem, pattern, options);
    };
    let is_small = pattern.entries.len() + problem.rows <= SMALL_PATTERN;
    let whole = is_small.then(|| search(problem, pattern, options).ok());
    let uncut = std::mem::replace(&mut pattern.lines, cut);
    problem.rows = pattern.lines.starts.len() - 1;
    match (whole.flatten(), search(problem, pattern, options)) {
        (Some(whole), Ok(cut)) if cut.estimate.rank() < whole.estimate.rank() => Ok(cut),
        (Some(whole), _) => {
            pattern.lines = uncut;
            Ok(whole)
        }
        (None, cut) => cut,
    }
}

fn search(problem: Problem, pattern: &Pattern, options: &StaticOptions) -> Result<Choice> {
    let mut search = Search {
        problem,
        pattern,
        options,
        serial: false,
    };
    let mut least = None;
    let mut found = search.best(&mut least);
    if options.n_splits.is_none() && found.as_ref().is_none_or(|one| one.estimate.is_tight) {
        search.serial = true;
        let both = found.into_iter().chain(search.best(&mut least));
        found = both.min_by_key(|one| one.estimate.rank());
    }
    found.ok_or_else(|| {
        let obstacle = match least {
            Some(bytes) => format!(
                "the smallest needs {bytes} bytes of temporaries on a tile, and the available \
                 memory is {}",
                search.available()
            ),
            None => "a tile's share is too large for its memory or its exchange code".to_owned(),
        };
        let cure = match options.bands.or(options.n_splits) {
            Some(_) => "use more tiles, bands or n-splits",
            None if problem.tiles < problem.kernel.target.tiles() as usize => "use more tiles",
            None => "multiply fewer rows or columns at a time",
        };
        let tiles = counted(problem.tiles, "tile");
        refusal(format!("no partition fits {tiles}: {obstacle}; {cure}"))
    })
}

impl Search<'_> {
    fn available(&self) -> usize {
        (self.problem.kernel.tile_bytes() as f64 * self.options.available_memory) as usize
    }

    /// `least` keeps the smallest temporaries of the partitions that only the options forbid.
    fn best(&self, least: &mut Option<usize>) -> Option<Choice> {
        let counts = (self.options.bands).map_or(BAND_COUNTS.into(), |count| vec![count]);
        let (mut best, mut fruitless) = (None::<(Vec<Band>, Candidate)>, 0);
        let mut widths = self.widths();
        for count in counts {
            if widths.is_empty() {
                break;
            }
            let bands = bands::cut(self.pattern, count);
            let record = best.as_ref().map(|best| best.1);
            // Rounds are for what does not fit otherwise.
            let rounds = match record {
                Some(best) if best.rounds == 1 && !best.estimate.is_tight => 1,
                _ => MOST_ROUNDS,
            };
            let trial = |&width: &usize| self.trial(&bands, width, rounds);
            let trials: Vec<_> = widths.par_iter().map(trial).collect();
            let mut obstacles = trials.iter().map(|trial| trial.err());
            widths.retain(|_| obstacles.next() != Some(Some(Obstacle::Full)));
            for trial in &trials {
                if let Err(Obstacle::Temporaries(bytes)) = *trial {
                    *least = Some(least.map_or(bytes, |least| least.min(bytes)));
                }
            }
            let rank = |candidate: &Candidate| candidate.estimate.rank();
            let exhausted = bands.len() == self.pattern.columns.len();
            match trials.into_iter().flatten().min_by_key(rank) {
                Some(quickest) if record.is_none_or(|best| rank(&quickest) < rank(&best)) => {
                    (best, fruitless) = (Some((bands, quickest)), 0);
                }
                _ => fruitless += usize::from(record.is_some_and(|best| !best.estimate.is_tight)),
            }
            if exhausted || fruitless == PATIENCE {
                break;
            }
        }
        let (bands, best) = best?;
        let mut partition = Partition::new(self.problem, best.width, self.serial);
        partition.list_rows(&bands);
        partition.deal(best.rounds);
        Some(Choice {
            bands,
            partition,
            estimate: best.estimate,
        })
    }

    /// The partition with these bands and this width that takes the fewest rounds.
    fn trial(&self, bands: &[Band], width: usize, most: usize) -> Result<Candidate, Obstacle> {
        let mut partition = Partition::new(self.problem, width, self.serial);
        let (entries, rows) = (self.pattern.entries.len(), self.problem.rows);
        if !partition.has_room(entries, rows) {
            return Err(Obstacle::Full);
        }
        partition.list_rows(bands);
        let partials = partition.counts.len();
        if partials > rows + MOST_PARTIALS || !partition.has_room(entries, partials) {
            return Err(Obstacle::Full);
        }
        let (mut rounds, mut tries) = (1, 0);
        loop {
            partition.deal(rounds);
            let obstacle = match partition.estimate(self.pattern, bands) {
                Ok(estimate) if estimate.temporary_bytes <= self.available() => {
                    return Ok(Candidate {
                        width,
                        rounds,
                        estimate,
                    });
                }
                Ok(estimate) => Obstacle::Temporaries(estimate.temporary_bytes),
                Err(obstacle) => obstacle,
            };
            // The tasks are as small as they get.
            let is_finest = 2 * partition.rounds() <= rounds;
            rounds *= match obstacle {
                Obstacle::Crowded(factor) => factor.max(2),
                Obstacle::Temporaries(_) => 2,
                Obstacle::Full | Obstacle::Scattered => return Err(obstacle),
            };
            tries += 1;
            if is_finest || rounds > most || tries == MOST_TRIES {
                return Err(obstacle);
            }
        }
    }

    /// The widths of a part of the batch that are worth a try.
    fn widths(&self) -> Vec<usize> {
        let Problem { kernel, batch, .. } = self.problem;
        let lines = self.problem.rows.max(self.problem.columns) * kernel.side;
        let is_large = self.pattern.entries.len() + self.problem.rows > SMALL_PATTERN;
        let searched = |most: usize| {
            let counts = 1 + usize::from(self.serial)..=most.min(MOST_PIECES / lines.max(1)).max(1);
            counts.filter(|count| count.is_power_of_two() || !(is_large || self.serial))
        };
        let counts = match self.options.n_splits {
            Some(splits) => vec![splits],
            None if self.serial => searched(MOST_PASSES).collect(),
            None => searched(MAX_SPLITS).collect(),
        };
        let width = |count| (batch.max(1).div_ceil(count)).next_multiple_of(kernel.width_grain());
        let mut widths = Vec::from_iter(counts.into_iter().map(width));
        widths.dedup();
        widths.retain(|&width| width < batch || !self.serial);
        widths
    }
}

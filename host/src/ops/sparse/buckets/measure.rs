//! The room that a run of entries takes as a sub-group, and how much of a run fits a given room.

use super::deal::Entry;
use super::layout::{self, ROW, WORKERS};
use super::{Capacity, Geometry};

/// Where a run of entries may be cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cut {
    BetweenRows,
    Anywhere,
}

/// What the size of a sub-group depends on.
#[derive(Clone, Copy, Default)]
struct Counts {
    entries: usize,
    rows: usize,
    /// The different columns, which are the rows of separate GradA meta-information.
    columns: usize,
}

pub(super) struct Measure<'a> {
    geometry: &'a Geometry,
    actual_workers: bool,
    /// For each column, the last run that met it. Empty unless GradA is separate.
    met_in: Vec<usize>,
    run: usize,
}

impl<'a> Measure<'a> {
    pub fn new(geometry: &'a Geometry, actual_workers: bool) -> Self {
        let columns = if geometry.separate_grad_a() {
            geometry.part.y
        } else {
            0
        };
        Self {
            geometry,
            actual_workers,
            met_in: vec![0; columns],
            run: 0,
        }
    }

    /// The length and size of the longest start of `entries`, in row-major order, that fits `room`.
    pub fn fitting(&mut self, entries: &[Entry], room: Capacity, cut: Cut) -> (usize, Capacity) {
        self.run += 1;
        let mut taken = Counts::default();
        while let rest @ [first, ..] = &entries[taken.entries..] {
            let rows = taken.rows + 1;
            let row = &rest[..rest.partition_point(|entry| entry.row == first.row)];
            if self.take(&mut taken, row, rows, room) {
                continue;
            }
            if cut == Cut::Anywhere {
                row.chunks(1)
                    .all(|entry| self.take(&mut taken, entry, rows, room));
            }
            break;
        }
        (taken.entries, self.size(taken))
    }

    /// Adds entries of one row if they fit, after which there are `rows` rows.
    fn take(&mut self, taken: &mut Counts, more: &[Entry], rows: usize, room: Capacity) -> bool {
        // A bound on the columns refuses most rows without a look at their entries.
        let mut grown = Counts {
            entries: taken.entries + more.len(),
            rows,
            columns: taken.columns.max(more.len()),
        };
        if !room.holds(self.size(grown)) {
            return false;
        }
        if self.geometry.separate_grad_a() {
            let columns = || more.iter().map(|entry| usize::from(entry.column));
            let new = columns().filter(|&column| self.met_in[column] != self.run);
            grown.columns = taken.columns + new.count();
            if !room.holds(self.size(grown)) {
                return false;
            }
            columns().for_each(|column| self.met_in[column] = self.run);
        }
        *taken = grown;
        true
    }

    fn size(
        &self,
        Counts {
            entries,
            rows,
            columns,
        }: Counts,
    ) -> Capacity {
        if entries == 0 {
            return Capacity::default();
        }
        let geometry = self.geometry;
        let workers = |jobs: usize| {
            if self.actual_workers {
                jobs.min(WORKERS)
            } else {
                WORKERS
            }
        };
        let grains = geometry.z_grains();
        let grad_w = if geometry.passes.grad_w {
            workers(entries)
        } else {
            0
        };
        let forward = layout::header(geometry.block > 1, workers(rows * grains), grad_w);
        let grad_a =
            layout::header(false, workers(columns * grains), 0) + ROW * columns + 2 * entries;
        Capacity {
            values: entries * geometry.area(),
            forward: forward + ROW * rows + entries,
            grad_a: if geometry.separate_grad_a() {
                grad_a
            } else {
                0
            },
        }
    }
}

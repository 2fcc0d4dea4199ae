//! Dealing the rows of the bands to tiles, for one choice of bands and of parts of the batch.
//!
//! The tiles form slots, with one tile for each part of the batch. A slot owns a chunk of the dense
//! operand's rows and a group of the result's, and multiplies some rows of one band: a task. A band
//! leaves out the groups in which it has no entry.
//!
//! A slot with several tasks takes one in each round, and its memory for slabs serves them all. If
//! the parts of the batch do not fit side by side, they take turns on all the tiles, in passes.
//!
//! The bands share the slots in proportion to their work. A task receives only the chunks that its
//! rows use, or just the rows of the dense operand if the chunks would be over half waste.

use super::bands::{Band, balance};
use super::kernel::Kernel;
use crate::TileId;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Work of fewer cycles is not shared out further.
const LEAST_TASK: usize = 120;
/// The dense operand and the result are not cut into fewer bytes.
const LEAST_SHARE: usize = 64;

/// What is to be multiplied, and where.
#[derive(Clone, Copy, Debug)]
pub(super) struct Problem {
    pub(super) kernel: Kernel,
    pub(super) tiles: usize,
    /// Of the pattern.
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) batch: usize,
}

/// Consecutive rows of one band: one vertex for each part of the batch.
#[derive(Clone, Debug)]
pub(super) struct Task {
    pub(super) band: usize,
    /// Its rows of the partial products, which run through all bands.
    pub(super) partials: Range<usize>,
    /// Its cells in the band.
    pub(super) cells: Range<usize>,
    /// Its entries in banded order.
    pub(super) entries: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Partition {
    pub(super) problem: Problem,
    /// The columns in a part of the batch; the last may have fewer.
    pub(super) width: usize,
    /// The parts that lie side by side, and those that take turns. One of the two is 1.
    pub(super) parts: usize,
    pub(super) passes: usize,
    pub(super) slots: usize,
    /// The rows that a slot owns of the dense operand, and of the result.
    pub(super) chunk: usize,
    pub(super) group: usize,
    /// For each group, its first row of the partial products in each band that has it.
    pub(super) terms: Vec<Vec<usize>>,
    /// The entries in each row of the partial products.
    pub(super) counts: Vec<u32>,
    /// The edges between the bands' rows of them.
    edges: Vec<usize>,
    pub(super) tasks: Vec<Task>,
}

impl Partition {
    /// A partition without rows or tasks yet.
    pub(super) fn new(problem: Problem, width: usize, serial: bool) -> Self {
        let (parts, passes) = match problem.batch.div_ceil(width) {
            count if serial => (1, count),
            count => (count, 1),
        };
        let slots = (problem.tiles / parts.max(1)).max(1);
        let least = LEAST_SHARE.div_ceil(problem.kernel.slab_bytes(width));
        Self {
            problem,
            width,
            parts,
            passes,
            slots,
            chunk: problem.columns.div_ceil(slots).max(least),
            group: problem.rows.div_ceil(slots).max(least),
            terms: Vec::new(),
            counts: Vec::new(),
            edges: vec![0],
            tasks: Vec::new(),
        }
    }

    /// Fills `terms`, `counts` and `edges`.
    pub(super) fn list_rows(&mut self, bands: &[Band]) {
        let group = self.group as u32;
        self.terms = vec![Vec::new(); self.problem.rows.div_ceil(self.group)];
        for (index, band) in bands.iter().enumerate() {
            let mut cells = &band.cells[..];
            for number in 0..self.terms.len() {
                let (first, start) = (number as u32 * group, self.counts.len());
                let count = cells.iter().take_while(|cell| cell.row - first < group);
                let (own, rest) = cells.split_at(count.count());
                cells = rest;
                // The last band supplies the zeros of groups without any entry.
                let orphan = index + 1 == bands.len() && self.terms[number].is_empty();
                if own.is_empty() && !orphan {
                    continue;
                }
                self.terms[number].push(start);
                self.counts.resize(start + self.group_rows(number).len(), 0);
                for cell in own {
                    self.counts[start + (cell.row - first) as usize] = cell.count;
                }
            }
            self.edges.push(self.counts.len());
        }
    }

    /// Makes up to `rounds` tasks for each slot, but at least one for each band. It shares them
    /// between the bands by their cycles, and cuts each band evenly.
    pub(super) fn deal(&mut self, rounds: usize) {
        let (edges, tasks) = (&self.edges, self.slots * rounds);
        self.tasks.clear();
        let costs = self.problem.kernel.costs(self.width);
        let sending = match edges.len() {
            2 => 0,
            _ => self.problem.kernel.slab_bytes(self.width) / 4,
        };
        let weights = |band: usize| {
            let counts = self.counts[edges[band]..edges[band + 1]].iter();
            counts.map(move |&count| costs.of_row(count as usize) + sending)
        };
        let totals: Vec<usize> = (0..edges.len() - 1).map(|b| weights(b).sum()).collect();
        let mut shares = vec![1; totals.len()];
        let mut loads = BinaryHeap::from_iter(totals.iter().copied().zip(0..));
        for _ in totals.len()..tasks {
            let Some((_, band)) = loads.pop().filter(|&(load, _)| load > LEAST_TASK) else {
                break;
            };
            shares[band] += 1;
            if shares[band] < edges[band + 1] - edges[band] {
                loads.push((totals[band] / shares[band], band));
            }
        }
        let mut entry = 0;
        for (band, share) in shares.into_iter().enumerate() {
            let mut cell = 0;
            for cuts in balance(weights(band), share).windows(2) {
                let partials = edges[band] + cuts[0]..edges[band] + cuts[1];
                let (first_cell, first_entry) = (cell, entry);
                for &count in &self.counts[partials.clone()] {
                    cell += usize::from(count != 0);
                    entry += count as usize;
                }
                self.tasks.push(Task {
                    band,
                    partials,
                    cells: first_cell..cell,
                    entries: first_entry..entry,
                });
            }
        }
        self.interleave();
    }

    /// Gives each round tasks from all over the matrix, so that all owners share the sending. Each
    /// round starts at another place, so that no slot gets only heavy rows or only light ones.
    fn interleave(&mut self) {
        let (rounds, tasks) = (self.rounds(), std::mem::take(&mut self.tasks));
        for round in 0..rounds {
            let start = self.tasks.len();
            self.tasks
                .extend(tasks[round..].iter().step_by(rounds).cloned());
            let own = &mut self.tasks[start..];
            own.rotate_left(round * own.len() / rounds);
        }
    }

    pub(super) fn rounds(&self) -> usize {
        self.tasks.len().div_ceil(self.slots)
    }

    pub(super) fn slab_bytes(&self) -> usize {
        self.problem.kernel.slab_bytes(self.width)
    }

    pub(super) fn group_rows(&self, group: usize) -> Range<usize> {
        group * self.group..self.problem.rows.min((group + 1) * self.group)
    }

    /// The columns of a part of the batch, and its width with padding.
    pub(super) fn part(&self, part: usize) -> (Range<usize>, usize) {
        let columns = part * self.width..self.problem.batch.min((part + 1) * self.width);
        let grain = self.problem.kernel.width_grain();
        (columns.clone(), columns.len().next_multiple_of(grain))
    }

    /// Where a task, a chunk or a group of this number lies.
    pub(super) fn tile(&self, number: usize, part: usize) -> TileId {
        let parts = self.parts.max(1);
        TileId(((number % self.slots * parts + part % parts) % self.problem.tiles) as u32)
    }
}

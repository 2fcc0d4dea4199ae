//! Cutting the columns into bands with about equal numbers of entries.

use super::pattern::Pattern;
use std::ops::Range;

/// The entries of one row in one band. There is at least one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    pub(super) row: u32,
    pub(super) count: u32,
    /// How many of them are [leaps](Pattern::leaps).
    pub(super) leaps: u32,
    /// Its first entry in the pattern.
    start: u32,
    /// Its first column and its last.
    pub(super) extremes: [u32; 2],
}

impl Cell {
    pub(super) fn entries(&self) -> Range<usize> {
        self.start as usize..(self.start + self.count) as usize
    }
}

#[derive(Clone, Debug)]
pub(super) struct Band {
    pub(super) columns: Range<usize>,
    /// By row.
    pub(super) cells: Vec<Cell>,
}

/// At least one band, and at most `wanted`.
pub(super) fn cut(pattern: &Pattern, wanted: usize) -> Vec<Band> {
    let edges = balance(
        pattern.column_counts.iter().map(|&count| count as usize),
        wanted,
    );
    let mut bands = Vec::from_iter(edges.windows(2).map(|edges| Band {
        columns: edges[0]..edges[1],
        cells: Vec::new(),
    }));
    for (row, bounds) in pattern.lines.starts.windows(2).enumerate() {
        let mut start = bounds[0];
        while start < bounds[1] {
            let rest = &pattern.entries[start..bounds[1]];
            let band = edges.partition_point(|&edge| edge <= rest[0].column as usize) - 1;
            let within = |column: u32| (column as usize) < edges[band + 1];
            let count = rest.iter().take_while(|entry| within(entry.column)).count();
            bands[band].cells.push(Cell {
                row: row as u32,
                count: count as u32,
                leaps: (pattern.leaps[start..start + count].iter())
                    .map(|&leap| u32::from(leap))
                    .sum(),
                start: start as u32,
                extremes: [rest[0].column, rest[count - 1].column],
            });
            start += count;
        }
    }
    bands
}

/// The edges of at most `parts` runs of about equal weight, from 0 to the number of weights. No run
/// is weightless unless it is the only one.
pub(super) fn balance(weights: impl Iterator<Item = usize> + Clone, parts: usize) -> Vec<usize> {
    let (mut edges, mut len) = (vec![0], 0);
    let (mut left, mut taken): (usize, usize) = (weights.clone().sum(), 0);
    for weight in weights {
        let open = parts + 1 - edges.len();
        if taken != 0 && weight != 0 && open > 1 && (2 * taken + weight) * open > 2 * left {
            edges.push(len);
            (left, taken) = (left - taken, 0);
        }
        taken += weight;
        len += 1;
    }
    edges.push(len);
    edges
}

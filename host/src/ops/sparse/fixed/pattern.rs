//! The pattern as the tiles see it: on the left of the product, in the kernel's blocks, and with
//! its light rows and columns last. From here on, rows and columns count those blocks.

use super::kernel::{Kernel, MOST_REPEATS, WORKERS};
use crate::ops::sparse::Coo;
use crate::{Result, Tensor};
use std::ops::Range;

/// An axis keeps its order if preprocessing would break it into more runs, each of which is a view.
const MOST_RUNS: usize = 1 << 17;
/// A row of so few elements, or of blocks that span so few, is cut only if a vertex cannot take it.
const SHORT_ROW: usize = 512;

/// An element or a block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub(super) column: u32,
    /// Where its first value lies among those of the matrix as it was given.
    pub(super) origin: u32,
}

/// The order of an axis after preprocessing.
#[derive(Clone, Debug)]
pub(super) struct Order {
    /// The new place of each row or column.
    places: Vec<u32>,
    /// How many have moved to the end.
    pub(super) light: usize,
}

impl Order {
    /// Both the heavy and the light keep their order.
    fn new(len: usize, indices: impl Iterator<Item = usize>, preprocess: bool) -> Self {
        let mut counts = vec![0_u32; len];
        indices.for_each(|index| counts[index] += 1);
        let total: usize = counts.iter().map(|&count| count as usize).sum();
        let is_low = |count: u32| count as usize <= total / (10 * len).max(1);
        let runs = counts.chunk_by(|&a, &b| is_low(a) == is_low(b)).count();
        let is_light = |count| preprocess && runs <= MOST_RUNS && is_low(count);
        let light = counts.iter().filter(|&&count| is_light(count)).count();
        let mut next = [0, (len - light) as u32];
        let place = |count| {
            let next = &mut next[usize::from(is_light(count))];
            *next += 1;
            *next - 1
        };
        Self {
            places: counts.into_iter().map(place).collect(),
            light,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.places.len()
    }

    /// Where each run of neighbours that stay together lies before and after.
    fn runs(&self) -> impl Iterator<Item = [Range<usize>; 2]> {
        let runs = self.places.chunk_by(|a, b| a + 1 == *b);
        runs.scan(0, |start, run| {
            let (before, after) = (*start, run[0] as usize);
            *start += run.len();
            Some([before..*start, after..after + run.len()])
        })
    }

    /// A view with its first axis in the new order.
    pub(super) fn apply(&self, tensor: &Tensor) -> Result<Tensor> {
        let mut runs = Vec::from_iter(self.runs());
        runs.sort_unstable_by_key(|[_, after]| after.start);
        take(tensor, runs.into_iter().map(|[before, _]| before))
    }

    /// A view with its first axis back in the old order.
    pub(super) fn undo(&self, tensor: &Tensor) -> Result<Tensor> {
        take(tensor, self.runs().map(|[_, after]| after))
    }
}

/// Ranges of the first axis, one after another.
pub(super) fn take(tensor: &Tensor, ranges: impl Iterator<Item = Range<usize>>) -> Result<Tensor> {
    splice(tensor, ranges.map(|range| (tensor, range)))
}

/// The same from several tensors that are like `model`.
pub(super) fn splice<'t>(
    model: &Tensor,
    ranges: impl Iterator<Item = (&'t Tensor, Range<usize>)>,
) -> Result<Tensor> {
    let parts = ranges.map(|(tensor, range)| tensor.slice(0, range));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    if parts.is_empty() {
        return model.slice(0, 0..0);
    }
    Tensor::concat(&parts, 0)
}

/// The rows that the tiles multiply: those of the matrix, with the pieces of each long one in its place.
#[derive(Clone, Debug)]
pub(super) struct Lines {
    /// The first entry of each, and the end of the last.
    pub(super) starts: Vec<usize>,
    /// The pieces of each long row.
    pub(super) long_rows: Vec<Range<usize>>,
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub(super) rows: Order,
    pub(super) columns: Order,
    /// By new row, and then by new column.
    pub(super) entries: Vec<Entry>,
    /// For each entry, whether its column neither repeats nor follows one that its row or the row
    /// before has. Consecutive rows take about as many runs of slabs as they have leaps.
    pub(super) leaps: Vec<bool>,
    pub(super) column_counts: Vec<u32>,
    pub(super) lines: Lines,
    /// From an entry's origin to each of its values, in the kernel's order.
    pub(super) steps: Vec<usize>,
}

impl Pattern {
    /// Cuts the entries of `matrix`, or of its transpose, into blocks of `side`.
    pub(super) fn new(matrix: &Coo<()>, side: usize, transposed: bool, preprocess: bool) -> Self {
        let block = matrix.block();
        let orient = |[row, column]: [usize; 2]| {
            if transposed {
                [column, row]
            } else {
                [row, column]
            }
        };
        let square = |len: usize| (0..len * len).map(move |at| [at / len, at % len]);
        let corners = Vec::from_iter(square(block / side));
        let mut pieces = Vec::with_capacity(matrix.entries().len() * corners.len());
        for (entry, (row, column, _)) in matrix.entries().enumerate() {
            for [down, across] in &corners {
                let origin = entry * block * block + (down * block + across) * side;
                let place = orient([row / side + down, column / side + across]);
                pieces.push((place.map(|index| index as u32), origin as u32));
            }
        }
        let lens = orient(matrix.shape());
        let [rows, columns] = [0, 1].map(|axis| {
            let indices = pieces.iter().map(|(place, _)| place[axis] as usize);
            Order::new(lens[axis] / side, indices, preprocess)
        });

        let mut starts = vec![0; rows.len() + 1];
        for ([row, _], _) in &pieces {
            starts[rows.places[*row as usize] as usize + 1] += 1;
        }
        (1..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
        let (mut next, mut entries) = (starts.clone(), vec![Entry::default(); pieces.len()]);
        for ([row, column], origin) in pieces {
            let next = &mut next[rows.places[row as usize] as usize];
            let column = columns.places[column as usize];
            entries[*next] = Entry { column, origin };
            *next += 1;
        }
        for row in starts.windows(2) {
            entries[row[0]..row[1]].sort_by_key(|entry| entry.column);
        }
        let mut column_counts = vec![0; columns.len()];
        (entries.iter()).for_each(|entry| column_counts[entry.column as usize] += 1);
        let steps = square(side).map(orient);
        Self {
            leaps: leaps(&entries, &starts),
            column_counts,
            rows,
            columns,
            entries,
            lines: Lines {
                starts,
                long_rows: Vec::new(),
            },
            steps: steps.map(|[down, across]| down * block + across).collect(),
        }
    }

    /// Cuts the rows that are more than a tile's share, or more than a vertex of this width takes,
    /// into pieces that are multiplied apart. It is `None` if there are no such rows.
    pub(super) fn cut_long_rows(
        &self,
        kernel: Kernel,
        tiles: usize,
        width: usize,
    ) -> Option<Lines> {
        let share = self.entries.len() / tiles;
        let most = (kernel.longest_row(width) / 2).max(1);
        let short = share.max(SHORT_ROW / kernel.side).min(most);
        let (mut starts, mut long_rows) = (Vec::with_capacity(self.rows.len() + 1), Vec::new());
        for row in self.lines.starts.windows(2) {
            let (first, len) = (starts.len(), row[1] - row[0]);
            starts.push(row[0]);
            if len > short {
                // One worker multiplies a piece, and one adds up the pieces.
                let piece = (share / WORKERS).max(len.isqrt()).min(most);
                let piece = piece.max(len.div_ceil(MOST_REPEATS));
                starts.extend((row[0]..row[1]).step_by(piece).skip(1));
                long_rows.push(first..starts.len());
            }
        }
        starts.push(self.entries.len());
        (!long_rows.is_empty()).then_some(Lines { starts, long_rows })
    }
}

fn leaps(entries: &[Entry], starts: &[usize]) -> Vec<bool> {
    let (mut leaps, mut above) = (Vec::with_capacity(entries.len()), &entries[..0]);
    for row in starts.windows(2).filter(|row| row[0] < row[1]) {
        let (row, mut last) = (&entries[row[0]..row[1]], None);
        for &Entry { column, .. } in row {
            while above.first().is_some_and(|entry| entry.column + 1 < column) {
                above = &above[1..];
            }
            let is_below = above.first().is_some_and(|entry| entry.column <= column);
            leaps.push(!is_below && last != Some(column));
            last = Some(column + 1);
        }
        above = row;
    }
    leaps
}

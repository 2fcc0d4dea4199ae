//! The pattern as the tiles see it: on the left of the product, in the kernel's blocks, and with
//! its light rows and columns last. From here on, rows and columns count those blocks.

use crate::ops::sparse::Coo;
use crate::{Result, Tensor};
use std::ops::Range;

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
        let mut counts = vec![0_usize; len];
        indices.for_each(|index| counts[index] += 1);
        let threshold = counts.iter().sum::<usize>() / (10 * len).max(1);
        let is_light = |count: usize| preprocess && count <= threshold;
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
    let parts = (ranges.map(|range| tensor.slice(0, range))).collect::<Result<Vec<_>>>()?;
    if parts.is_empty() {
        return tensor.slice(0, 0..0);
    }
    Tensor::concat(&parts, 0)
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    pub(super) rows: Order,
    pub(super) columns: Order,
    /// By new row, and then by new column.
    pub(super) entries: Vec<Entry>,
    /// The first entry of each row, and the end of the last.
    pub(super) starts: Vec<usize>,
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
        let steps = square(side).map(orient);
        Self {
            rows,
            columns,
            entries,
            starts,
            steps: steps.map(|[down, across]| down * block + across).collect(),
        }
    }
}

//! Deals the entries of a matrix to their rectangles, and each rectangle's to its buckets.

use super::Geometry;
use crate::ops::sparse::Coo;
use std::ops::Range;

/// An element or block, placed in elements from the corner of its rectangle.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub row: u16,
    pub column: u16,
    /// The number of its values among those of the matrix, or of the sub-group.
    pub source: usize,
}

/// The entries of a matrix before balancing.
pub(super) struct Deal {
    /// Rectangle after rectangle, each in row-major order.
    pub entries: Vec<Entry>,
    /// Each bucket's run of them.
    pub hands: Vec<Range<usize>>,
}

impl Deal {
    /// `matrix` has the geometry's size and block.
    pub fn new<T: Copy>(geometry: &Geometry, matrix: &Coo<T>) -> Self {
        let Geometry { part, splits, .. } = *geometry;
        let places = || matrix.row_indices().iter().zip(matrix.column_indices());
        let rectangle = |row: usize, column: usize| row / part.x * splits.y + column / part.y;

        let mut counts = vec![0; splits.x * splits.y];
        places().for_each(|(&row, &column)| counts[rectangle(row, column)] += 1);

        let (mut hands, mut next, mut start) = (Vec::new(), Vec::new(), 0);
        for count in counts {
            let cut = |z: usize| start + (count * z).div_ceil(splits.z);
            hands.extend((0..splits.z).map(|z| cut(z)..cut(z + 1)));
            next.push(start);
            start += count;
        }

        let mut entries = vec![Entry::default(); start];
        for (source, (&row, &column)) in places().enumerate() {
            let slot = &mut next[rectangle(row, column)];
            entries[*slot] = Entry {
                row: (row % part.x) as u16,
                column: (column % part.y) as u16,
                source,
            };
            *slot += 1;
        }
        Self { entries, hands }
    }
}

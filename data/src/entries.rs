//! The stored entries of a file, or a random pattern: what a product or a histogram works on.

use super::matrix::Place;
use super::random::unit_interval;
use super::{Matrix, Shape};

/// Stored entries, whose values can be checked and rounded like those of any matrix.
pub struct Entries {
    /// One column with a value for each place, or else the whole of a dense file.
    pub matrix: Matrix,
    places: Option<Vec<Place>>,
}

impl Entries {
    pub(super) fn listed(matrix: Matrix, places: Vec<Place>) -> Self {
        let places = Some(places);
        Self { matrix, places }
    }

    /// A dense file stores the entries that are not zero.
    pub(super) fn dense(matrix: Matrix) -> Self {
        let places = None;
        Self { matrix, places }
    }

    /// Each square block is stored with the chance `density`, and holds numbers between -1 and 1.
    pub fn random(Shape(rows, columns): Shape, block: usize, density: f64, seed: u64) -> Self {
        let across = columns.div_ceil(block);
        let blocks = rows.div_ceil(block).saturating_mul(across);
        // The gaps between stored blocks are geometric, so the time follows their number.
        let per_block = libm::log1p(-density);
        let gaps = unit_interval(!seed).map(|unit| libm::log1p(-unit) / per_block);
        let stored = gaps.scan(0, |next: &mut usize, gap| {
            let at = next.saturating_add(gap as usize);
            *next = at.saturating_add(1);
            (at < blocks && density > 0.0).then_some((at / across * block, at % across * block))
        });
        let mut places = Vec::new();
        for (top, left) in stored {
            for row in top..rows.min(top + block) {
                places.extend((left..columns.min(left + block)).map(|column| (row, column)));
            }
        }
        Self::listed(Matrix::random(Shape(places.len(), 1), seed), places)
    }

    /// The row, column and value of each.
    pub fn triplets(&self) -> Vec<(usize, usize, f64)> {
        self.collect()
    }

    /// The same as three lists.
    pub fn lists(&self) -> (Vec<usize>, Vec<usize>, Vec<f64>) {
        self.collect()
    }

    fn collect<C: FromIterator<(usize, usize, f64)>>(&self) -> C {
        let values = &self.matrix.values;
        let triplet = |((row, column), &value)| (row, column, value);
        match &self.places {
            Some(places) => places.iter().copied().zip(values).map(triplet).collect(),
            None => (values.indexed_iter().filter(|(_, value)| **value != 0.0))
                .map(triplet)
                .collect(),
        }
    }
}

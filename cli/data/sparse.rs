//! A matrix as the list of entries that its file stores.

use ndarray::Array2;

use super::{Entries, Matrix, Shape, number};

/// One entry, with indices from 0 that lie inside the matrix.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub row: usize,
    pub column: usize,
    pub value: f64,
    /// What an integer over 2⁵³ has beyond `value`.
    pub excess: i16,
    /// Its line in the file.
    pub line: usize,
}

impl Entry {
    fn integer(&self) -> Option<i128> {
        let whole = self.value.fract() == 0.0 && self.value.abs() <= u64::MAX as f64;
        whole.then(|| self.value as i128 + i128::from(self.excess))
    }

    /// Integers add up exactly.
    fn add(&mut self, other: &Self) {
        (self.value, self.excess) = match self.integer().zip(other.integer()) {
            Some((a, b)) => ((a + b) as f64, number::excess(a + b)),
            None => (self.value + other.value, 0),
        };
    }
}

/// Entries in row-major order, one for each position, with stored zeros and mirror images.
#[derive(Debug)]
pub struct Sparse {
    pub shape: Shape,
    pub entries: Vec<Entry>,
    pub notes: Vec<String>,
}

impl Sparse {
    /// Entries at one position are added up, as in SciPy and MATLAB.
    pub(super) fn new(shape: Shape, mut entries: Vec<Entry>) -> Self {
        entries.sort_by_key(|entry| (entry.row, entry.column));
        let mut repeats = Vec::new();
        entries.dedup_by(|later, kept| {
            let same = (later.row, later.column) == (kept.row, kept.column);
            if same {
                kept.add(later);
                repeats.push(later.line);
            }
            same
        });
        let note = |line| {
            let count = repeats.len();
            format!(
                "entries at one position were added up: {count} in all, the first on line {line}"
            )
        };
        Self {
            shape,
            entries,
            notes: repeats.iter().min().map(note).into_iter().collect(),
        }
    }

    pub(super) fn to_matrix(&self) -> Matrix {
        let shape = (self.shape.0, self.shape.1);
        let (mut values, mut lines) = (Array2::zeros(shape), Array2::zeros(shape));
        for entry in &self.entries {
            values[(entry.row, entry.column)] = entry.value;
            lines[(entry.row, entry.column)] = entry.line as u32;
        }
        Matrix::new(values).with_lines(lines)
    }

    pub(super) fn to_entries(&self, name: String) -> Entries {
        let (entries, column) = (&self.entries, (self.entries.len(), 1));
        let values = Array2::from_shape_fn(column, |(at, _)| entries[at].value);
        let lines = Array2::from_shape_fn(column, |(at, _)| entries[at].line as u32);
        let places = entries.iter().map(|entry| (entry.row, entry.column));
        let matrix = Matrix::new(values).with_lines(lines).named(name);
        let matrix = matrix.with_excess(entries.iter().map(|entry| entry.excess).collect());
        Entries::listed(matrix, places.collect())
    }
}

//! A matrix as the list of entries that its file stores.

use ndarray::Array2;

use super::{DataError, Entries, Matrix, Result, Shape, spelling};

/// One entry, with indices from 0 that lie inside the matrix.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub row: usize,
    pub column: usize,
    pub value: f64,
    /// What an integer over 2⁵³ has beyond `value`.
    pub excess: i16,
    /// Its line in the file, or 0 if that is not text.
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
            Some((a, b)) => ((a + b) as f64, spelling::excess(a + b)),
            None => (self.value + other.value, 0),
        };
    }
}

/// Entries in row-major order, one for each position, with stored zeros and mirror images.
#[derive(Debug)]
pub struct Sparse {
    pub shape: Shape,
    /// The number of axes.
    pub rank: usize,
    pub entries: Vec<Entry>,
    /// The lines of the entries that were added to an earlier one.
    repeats: Vec<usize>,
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
        Self {
            shape,
            rank: 2,
            entries,
            repeats,
        }
    }

    /// Refuses a position that is listed twice, since a pattern does not say if that makes 1 or 2.
    pub(super) fn into_pattern(self) -> Result<Self> {
        let problem = "a position of the pattern is listed again, so its entry can be 1 or 2; delete the repeat";
        match self.repeats.iter().min() {
            Some(&line) => Err(DataError::Line(line, problem.into())),
            None => Ok(self),
        }
    }

    /// Says so if entries were added up.
    pub(super) fn note(&self) -> Option<String> {
        let (count, line) = (self.repeats.len(), self.repeats.iter().min()?);
        let first = match line {
            0 => String::new(),
            _ => format!(", the first on line {line}"),
        };
        Some(format!(
            "entries at one position were added up: {count} in all{first}"
        ))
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
        let is_binary = entries.first().is_some_and(|entry| entry.line == 0);
        let matrix = matrix.with_places(places.clone().filter(|_| is_binary).collect());
        let matrix = matrix.with_excess(entries.iter().map(|entry| entry.excess).collect());
        Entries::listed(matrix, places.collect())
    }
}

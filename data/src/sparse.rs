//! A matrix as the list of entries that its file stores.

use ndarray::Array2;

use super::{DataError, Entries, Matrix, Number, Result, Shape};

/// One entry, with indices from 0 that lie inside the matrix.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub row: usize,
    pub column: usize,
    pub value: Number,
    /// Its line in the file, or 0 if that is not text.
    pub line: usize,
}

/// The most host memory that an entry takes, in all the lists that it passes through.
const ENTRY_BYTES: usize = 128;

/// Refuses more entries than the host has memory for, before any list of them is made.
pub(super) fn check_memory(entries: usize) -> Result<()> {
    let mut trial = Vec::<[u8; ENTRY_BYTES]>::new();
    trial.try_reserve_exact(entries)?;
    // Without this the optimiser may leave the allocation out.
    std::hint::black_box(trial);
    Ok(())
}

/// For compressed rows or columns, the one that each of `entries` lies in. It is `None` unless
/// there are pointers for `count` of them, which rise from 0 to `entries`.
pub(super) fn expand_pointers(
    pointers: &[usize],
    count: usize,
    entries: usize,
) -> Option<impl Iterator<Item = usize>> {
    let spans_all = pointers.first() == Some(&0) && pointers.last() == Some(&entries);
    let spans = pointers.windows(2).enumerate();
    (spans_all && pointers.len() - 1 == count && pointers.is_sorted())
        .then(|| spans.flat_map(|(at, span)| std::iter::repeat_n(at, span[1] - span[0])))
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
                kept.value = kept.value.plus(later.value);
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
            values[(entry.row, entry.column)] = entry.value.nearest();
            lines[(entry.row, entry.column)] = entry.line as u32;
        }
        Matrix {
            lines: Some(lines),
            ..Matrix::new(values)
        }
    }

    pub(super) fn to_entries(&self, name: String) -> Entries {
        let (entries, column) = (&self.entries, (self.entries.len(), 1));
        let mut matrix = Matrix::exact(&Array2::from_shape_fn(column, |(at, _)| entries[at].value));
        matrix.lines = Some(Array2::from_shape_fn(column, |(at, _)| {
            entries[at].line as u32
        }));
        let places = Vec::from_iter(entries.iter().map(|entry| (entry.row, entry.column)));
        if entries.first().is_some_and(|entry| entry.line == 0) {
            matrix.places.clone_from(&places);
        }
        Entries::listed(matrix.named(name), places)
    }
}

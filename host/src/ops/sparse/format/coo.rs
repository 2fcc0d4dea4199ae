//! The coordinate format, through which every conversion goes.

use super::Value;
use super::shape::{Shape, check_length};
use crate::ops::sparse::SparseError;

/// A sparse matrix as a list of entries in row-major order. An entry is an element or a block.
///
/// ```
/// use ipu_host::ops::sparse::Coo;
///
/// let matrix = Coo::from_triplets([2, 3], [(1, 2, 5.0), (0, 1, 1.0), (1, 2, 2.0)])?;
/// assert_eq!(matrix.to_dense(), [0.0, 1.0, 0.0, 0.0, 0.0, 7.0]);
/// assert_eq!(matrix.to_csr().row_pointers(), [0, 1, 2]);
/// # Ok::<(), ipu_host::ops::sparse::SparseError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Coo<T> {
    pub(super) shape: Shape,
    pub(super) rows: Vec<usize>,
    pub(super) columns: Vec<usize>,
    pub(super) values: Vec<T>,
}

impl<T: Value> Coo<T> {
    /// A matrix of `shape`, rows and then columns, with `block * block` values for each entry.
    /// Entries may come in any order, and those at one place are summed.
    pub fn new(
        shape: [usize; 2],
        block: usize,
        row_indices: Vec<usize>,
        column_indices: Vec<usize>,
        values: Vec<T>,
    ) -> Result<Self, SparseError> {
        let shape = Shape::new(shape, block)?;
        let entries = row_indices.len();
        check_length("column indices", column_indices.len(), entries)?;
        check_length("values", values.len(), entries * shape.area())?;
        for (entry, (&row, &column)) in row_indices.iter().zip(&column_indices).enumerate() {
            shape.check_entry(entry, row, column)?;
        }
        let given = Self {
            shape,
            rows: row_indices,
            columns: column_indices,
            values,
        };
        Ok(given.sorted().summed())
    }

    /// An element matrix from rows, columns and values.
    pub fn from_triplets(
        shape: [usize; 2],
        triplets: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self, SparseError> {
        let (rows, columns, values) = triplets.into_iter().collect();
        Self::new(shape, 1, rows, columns, values)
    }

    /// Joins neighbouring entries that share a place.
    fn summed(self) -> Self {
        if self.places().is_sorted_by(|a, b| a < b) {
            return self;
        }
        let mut sum = Self::empty(self.shape);
        let mut last = None;
        for (row, column, values) in self.entries() {
            if last.replace((row, column)) == Some((row, column)) {
                let start = sum.values.len() - values.len();
                for (total, &value) in sum.values[start..].iter_mut().zip(values) {
                    *total = *total + value;
                }
            } else {
                sum.push(row, column, values.iter().copied());
            }
        }
        sum
    }
}

impl<T: Copy> Coo<T> {
    /// The numbers of rows and of columns, in elements.
    pub fn shape(&self) -> [usize; 2] {
        [self.shape.rows, self.shape.columns]
    }

    /// The side of a block; 1 for an element matrix.
    pub fn block(&self) -> usize {
        self.shape.block
    }

    /// The first row of each entry.
    pub fn row_indices(&self) -> &[usize] {
        &self.rows
    }

    /// The first column of each entry.
    pub fn column_indices(&self) -> &[usize] {
        &self.columns
    }

    /// The stored values, entry after entry.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The row, column and values of each entry.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (usize, usize, &[T])> {
        let values = self.values.chunks_exact(self.shape.area());
        self.places()
            .zip(values)
            .map(|((row, column), values)| (row, column, values))
    }

    /// The row, column and value of each stored element, entry after entry.
    pub fn elements(&self) -> impl Iterator<Item = (usize, usize, T)> {
        let block = self.block();
        self.entries().flat_map(move |(row, column, values)| {
            let values = values.iter().enumerate();
            values.map(move |(at, &value)| (row + at / block, column + at % block, value))
        })
    }

    /// The same pattern with other values.
    pub fn map<U>(&self, convert: impl FnMut(T) -> U) -> Coo<U> {
        Coo {
            shape: self.shape,
            rows: self.rows.clone(),
            columns: self.columns.clone(),
            values: self.values.iter().copied().map(convert).collect(),
        }
    }

    /// The transposed matrix.
    pub fn transpose(&self) -> Self {
        let block = self.block();
        let mut transposed = Self::empty(self.shape.transpose());
        for (row, column, values) in self.entries() {
            let flipped = (0..values.len()).map(|at| values[at % block * block + at / block]);
            transposed.push(column, row, flipped);
        }
        transposed.sorted()
    }

    /// Puts the entries in row-major order. Those at one place keep theirs.
    pub(super) fn sorted(self) -> Self {
        if self.places().is_sorted() {
            return self;
        }
        let mut order = Vec::from_iter(self.places().zip(0..));
        order.sort_unstable();
        let area = self.shape.area();
        let mut sorted = Self::empty(self.shape);
        for ((row, column), entry) in order {
            sorted.push(
                row,
                column,
                self.values[entry * area..][..area].iter().copied(),
            );
        }
        sorted
    }

    fn places(&self) -> impl ExactSizeIterator<Item = (usize, usize)> {
        self.rows.iter().copied().zip(self.columns.iter().copied())
    }

    fn empty(shape: Shape) -> Self {
        Self {
            shape,
            rows: Vec::new(),
            columns: Vec::new(),
            values: Vec::new(),
        }
    }

    fn push(&mut self, row: usize, column: usize, values: impl Iterator<Item = T>) {
        self.rows.push(row);
        self.columns.push(column);
        self.values.extend(values);
    }
}

impl<T: Copy + Default> Coo<T> {
    /// The same matrix in blocks of another size: every block that holds a stored element, filled
    /// up with zeros. The shape grows to whole blocks.
    pub fn with_block(&self, block: usize) -> Result<Self, SparseError> {
        let mut cut = Self::empty(self.shape.covered_by(block)?);
        if block == self.block() {
            return Ok(self.clone());
        }
        let mut elements = Vec::from_iter(self.elements());
        elements.sort_by_cached_key(|&(row, column, _)| (row / block, column / block));
        let area = cut.shape.area();
        let mut last = None;
        for (row, column, value) in elements {
            let (down, across) = (row % block, column % block);
            let corner = (row - down, column - across);
            if last.replace(corner) != Some(corner) {
                cut.push(corner.0, corner.1, std::iter::repeat_n(T::default(), area));
            }
            let start = cut.values.len() - area;
            cut.values[start + down * block + across] = value;
        }
        Ok(cut)
    }

    /// Every element, row-major. This allocates the whole matrix.
    pub fn to_dense(&self) -> Vec<T> {
        let mut dense = vec![T::default(); self.shape.rows * self.shape.columns];
        for (row, column, value) in self.elements() {
            dense[row * self.shape.columns + column] = value;
        }
        dense
    }
}

//! The compressed formats, CSR and CSC. They differ only in the axis along which they point.

use super::shape::{Shape, check_length};
use super::{Coo, Value};
use crate::ops::sparse::SparseError;

/// A sparse matrix as compressed rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr<T>(Lines<T>);

/// A sparse matrix as compressed columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Csc<T>(Lines<T>);

/// Entries in the order of their lines, which are rows or columns of blocks.
#[derive(Clone, Debug, PartialEq)]
struct Lines<T> {
    shape: Shape,
    pointers: Vec<usize>,
    indices: Vec<usize>,
    values: Vec<T>,
}

impl<T: Value> Csr<T> {
    /// A matrix of `shape`, rows and then columns. There is a pointer for each row of blocks, to
    /// its first value, and a last one that is the number of values. A row's entries may come in
    /// any order, and those at one place are summed.
    pub fn new(
        shape: [usize; 2],
        block: usize,
        row_pointers: Vec<usize>,
        column_indices: Vec<usize>,
        values: Vec<T>,
    ) -> Result<Self, SparseError> {
        let checked = Shape::new(shape, block)?;
        check_length("row pointers", row_pointers.len(), checked.rows / block + 1)?;
        check_length(
            "values",
            values.len(),
            column_indices.len() * checked.area(),
        )?;
        check_pointers("row", &row_pointers, checked.area(), values.len())?;
        let rows = line_of_each_entry(&row_pointers, checked);
        Ok(Coo::new(shape, block, rows, column_indices, values)?.to_csr())
    }
}

impl<T: Value> Csc<T> {
    /// As [`Csr::new`], with a pointer for each column of blocks. Blocks are still row-major.
    pub fn new(
        shape: [usize; 2],
        block: usize,
        column_pointers: Vec<usize>,
        row_indices: Vec<usize>,
        values: Vec<T>,
    ) -> Result<Self, SparseError> {
        let checked = Shape::new(shape, block)?;
        check_length(
            "column pointers",
            column_pointers.len(),
            checked.columns / block + 1,
        )?;
        check_length("values", values.len(), row_indices.len() * checked.area())?;
        check_pointers("column", &column_pointers, checked.area(), values.len())?;
        let columns = line_of_each_entry(&column_pointers, checked);
        Ok(Coo::new(shape, block, row_indices, columns, values)?.to_csc())
    }
}

impl<T: Copy> Csr<T> {
    pub(super) fn compress(matrix: &Coo<T>) -> Self {
        Self(Lines::group(
            matrix,
            matrix.shape.rows,
            &matrix.rows,
            &matrix.columns,
        ))
    }

    /// Where the values of each row of blocks start, and where the last ends.
    pub fn row_pointers(&self) -> &[usize] {
        &self.0.pointers
    }

    /// The first column of each entry.
    pub fn column_indices(&self) -> &[usize] {
        &self.0.indices
    }

    /// The same matrix as a list of entries.
    pub fn to_coo(&self) -> Coo<T> {
        Coo {
            shape: self.0.shape,
            rows: line_of_each_entry(&self.0.pointers, self.0.shape),
            columns: self.0.indices.clone(),
            values: self.0.values.clone(),
        }
    }

    /// The same matrix by columns.
    pub fn to_csc(&self) -> Csc<T> {
        self.to_coo().to_csc()
    }
}

impl<T: Copy> Csc<T> {
    pub(super) fn compress(matrix: &Coo<T>) -> Self {
        Self(Lines::group(
            matrix,
            matrix.shape.columns,
            &matrix.columns,
            &matrix.rows,
        ))
    }

    /// Where the values of each column of blocks start, and where the last ends.
    pub fn column_pointers(&self) -> &[usize] {
        &self.0.pointers
    }

    /// The first row of each entry.
    pub fn row_indices(&self) -> &[usize] {
        &self.0.indices
    }

    /// The same matrix as a list of entries.
    pub fn to_coo(&self) -> Coo<T> {
        let by_column = Coo {
            shape: self.0.shape,
            rows: self.0.indices.clone(),
            columns: line_of_each_entry(&self.0.pointers, self.0.shape),
            values: self.0.values.clone(),
        };
        by_column.sorted()
    }

    /// The same matrix by rows.
    pub fn to_csr(&self) -> Csr<T> {
        self.to_coo().to_csr()
    }
}

macro_rules! shared_methods {
    ($($format:ident),*) => {$(
        impl<T: Copy> $format<T> {
            /// The numbers of rows and of columns, in elements.
            pub fn shape(&self) -> [usize; 2] {
                [self.0.shape.rows, self.0.shape.columns]
            }

            /// The stored values, entry after entry.
            pub fn values(&self) -> &[T] {
                &self.0.values
            }

            /// The transposed matrix.
            pub fn transpose(&self) -> Self {
                Self::compress(&self.to_coo().transpose())
            }

            /// The same matrix in blocks of another size, as [`Coo::with_block`] cuts them.
            pub fn with_block(&self, block: usize) -> Result<Self, SparseError>
            where
                T: Default,
            {
                Ok(Self::compress(&self.to_coo().with_block(block)?))
            }
        }
    )*};
}

shared_methods!(Csr, Csc);

impl<T: Copy> Lines<T> {
    /// A counting sort of the entries by `lines`, which are indices below `size`.
    fn group(matrix: &Coo<T>, size: usize, lines: &[usize], indices: &[usize]) -> Self {
        let (block, area) = (matrix.shape.block, matrix.shape.area());
        let mut pointers = vec![0; size / block + 1];
        for line in lines {
            pointers[line / block] += area;
        }
        for line in 1..pointers.len() {
            pointers[line] += pointers[line - 1];
        }
        let mut grouped = Self {
            shape: matrix.shape,
            pointers,
            indices: indices.to_vec(),
            values: matrix.values.clone(),
        };
        // Filling each line from its end leaves its pointer at its start.
        for (entry, values) in matrix.values.chunks_exact(area).enumerate().rev() {
            let pointer = &mut grouped.pointers[lines[entry] / block];
            *pointer -= area;
            grouped.indices[*pointer / area] = indices[entry];
            grouped.values[*pointer..][..area].copy_from_slice(values);
        }
        grouped
    }
}

fn line_of_each_entry(pointers: &[usize], shape: Shape) -> Vec<usize> {
    let mut lines = Vec::new();
    for (line, end) in pointers[1..].iter().enumerate() {
        lines.resize(end / shape.area(), line * shape.block);
    }
    lines
}

fn check_pointers(
    axis: &'static str,
    pointers: &[usize],
    area: usize,
    values: usize,
) -> Result<(), SparseError> {
    let mut previous = 0;
    for (entry, &pointer) in pointers.iter().enumerate() {
        let problem = if entry == 0 && pointer != 0 {
            "and the first must be 0".to_owned()
        } else if pointer < previous {
            format!("less than the {previous} before it")
        } else if pointer % area != 0 {
            format!("which is not a multiple of the {area} values in a block")
        } else if pointer > values {
            format!("and there are only {values} values")
        } else if entry + 1 == pointers.len() && pointer != values {
            format!("and the last must be the number of values, {values}")
        } else {
            previous = pointer;
            continue;
        };
        return Err(SparseError::Pointer {
            entry,
            axis,
            pointer,
            problem,
        });
    }
    Ok(())
}

impl<T: Copy> Coo<T> {
    /// The same matrix by rows.
    pub fn to_csr(&self) -> Csr<T> {
        Csr::compress(self)
    }

    /// The same matrix by columns.
    pub fn to_csc(&self) -> Csc<T> {
        Csc::compress(self)
    }
}

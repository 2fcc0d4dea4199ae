//! Conversions from and to the matrices of the `sprs` crate, which has no blocks: a block becomes
//! its elements, zeros included.

use super::{Coo, Csc, Csr, Value};
use crate::ops::sparse::SparseError;
use sprs::{CsMat, TriMat};

impl<T: Value> TryFrom<&TriMat<T>> for Coo<T> {
    type Error = SparseError;

    fn try_from(matrix: &TriMat<T>) -> Result<Self, SparseError> {
        let (rows, columns) = (matrix.row_inds().to_vec(), matrix.col_inds().to_vec());
        Self::new(
            matrix.shape().into(),
            1,
            rows,
            columns,
            matrix.data().to_vec(),
        )
    }
}

impl<T: Value> TryFrom<&CsMat<T>> for Coo<T> {
    type Error = SparseError;

    fn try_from(matrix: &CsMat<T>) -> Result<Self, SparseError> {
        let triplets = matrix
            .iter()
            .map(|(&value, (row, column))| (row, column, value));
        Self::from_triplets(matrix.shape().into(), triplets)
    }
}

impl<T: Value> TryFrom<&CsMat<T>> for Csr<T> {
    type Error = SparseError;

    fn try_from(matrix: &CsMat<T>) -> Result<Self, SparseError> {
        Ok(Coo::try_from(matrix)?.to_csr())
    }
}

impl<T: Value> TryFrom<&CsMat<T>> for Csc<T> {
    type Error = SparseError;

    fn try_from(matrix: &CsMat<T>) -> Result<Self, SparseError> {
        Ok(Coo::try_from(matrix)?.to_csc())
    }
}

impl<T: Copy> From<&Coo<T>> for TriMat<T> {
    fn from(matrix: &Coo<T>) -> Self {
        let (rows, columns, values) = matrix.elements().collect();
        Self::from_triplets(matrix.shape().into(), rows, columns, values)
    }
}

impl<T: Copy> From<&Csr<T>> for CsMat<T> {
    fn from(matrix: &Csr<T>) -> Self {
        let matrix = by_element(&matrix.to_coo()).to_csr();
        let (pointers, indices) = (
            matrix.row_pointers().to_vec(),
            matrix.column_indices().to_vec(),
        );
        Self::new(
            matrix.shape().into(),
            pointers,
            indices,
            matrix.values().to_vec(),
        )
    }
}

impl<T: Copy> From<&Csc<T>> for CsMat<T> {
    fn from(matrix: &Csc<T>) -> Self {
        Self::from(&matrix.to_coo().transpose().to_csr()).transpose_into()
    }
}

fn by_element<T: Copy>(matrix: &Coo<T>) -> Coo<T> {
    let (rows, columns, values) = matrix.elements().collect();
    let mut shape = matrix.shape;
    shape.block = 1;
    Coo {
        shape,
        rows,
        columns,
        values,
    }
    .sorted()
}

//! Sparse matrices on the host: COO, CSR and CSC, by element or by square block.
//!
//! All three are valid and canonical from the moment they are made: sorted, free of duplicates, and
//! with their stored zeros. Indices count elements and name a block's top left corner. Pointers
//! count values, not blocks. The values of a block are row-major in every format.

mod compressed;
mod coo;
mod interop;
mod shape;

pub use compressed::{Csc, Csr};
pub use coo::Coo;

use crate::f16;
use std::borrow::Cow;
use std::ops::Add;

/// A number that a sparse matrix can be made from. Its default is zero.
pub trait Value: Copy + Default + Add<Output = Self> {}

impl Value for f16 {}
impl Value for f32 {}
impl Value for f64 {}

/// A matrix in any of the three formats.
pub trait SparseMatrix<T: Copy> {
    /// Its entries in row-major order.
    fn as_coo(&self) -> Cow<'_, Coo<T>>;
}

impl<T: Copy> SparseMatrix<T> for Coo<T> {
    fn as_coo(&self) -> Cow<'_, Coo<T>> {
        Cow::Borrowed(self)
    }
}

impl<T: Copy> SparseMatrix<T> for Csr<T> {
    fn as_coo(&self) -> Cow<'_, Coo<T>> {
        Cow::Owned(self.to_coo())
    }
}

impl<T: Copy> SparseMatrix<T> for Csc<T> {
    fn as_coo(&self) -> Cow<'_, Coo<T>> {
        Cow::Owned(self.to_coo())
    }
}

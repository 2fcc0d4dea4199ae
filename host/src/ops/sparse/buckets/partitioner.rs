//! The partitioner's interface: from a matrix to buckets, and back.

use super::balance::balance;
use super::deal::Deal;
use super::decode::decode;
use super::fill::fill;
use super::{Buckets, Capacity, Geometry, PartitionerOptions, sizing};
use crate::ops::sparse::{Coo, Csc, Csr, SparseError, SparseMatrix, Value};
use std::borrow::Cow;

/// Lays sparse matrices out in the buckets of one [`Geometry`].
///
/// ```
/// use ipu_host::Scalar;
/// use ipu_host::ops::sparse::{Coo, Geometry, Partitioner, PartitionerOptions, Xyz};
///
/// let matrix = Coo::from_triplets([8, 8], (0..8).map(|at| (at, 7 - at, 1.0_f32)))?;
/// let mut geometry = Geometry::new(Scalar::F32, 1, Xyz::new(8, 8, 4), Xyz::new(2, 2, 1));
/// geometry.capacity = Partitioner::capacity_without_spills(&geometry, &matrix)?;
/// let partitioner = Partitioner::new(geometry, PartitionerOptions::default())?;
/// let buckets = partitioner.partition(&matrix)?;
/// assert_eq!(partitioner.to_coo(&buckets.meta_info, &buckets.values)?, matrix);
/// # Ok::<(), ipu_host::ops::sparse::SparseError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Partitioner {
    geometry: Geometry,
    options: PartitionerOptions,
}

impl Partitioner {
    /// A partitioner for a geometry that passes [`Geometry::check`].
    pub fn new(geometry: Geometry, options: PartitionerOptions) -> Result<Self, SparseError> {
        geometry.check()?;
        Ok(Self { geometry, options })
    }

    /// Fills the buckets from a matrix in any format, whose blocks are multiples of theirs.
    pub fn partition<T: Copy + Default>(
        &self,
        matrix: &impl SparseMatrix<T>,
    ) -> Result<Buckets<T>, SparseError> {
        let Self { geometry, options } = self;
        let matrix = in_kernel_blocks(geometry, matrix)?;
        let deal = Deal::new(geometry, &matrix);
        let held = balance(geometry, *options, &deal).map_err(|entries| SparseError::Overflow {
            unplaced: entries * geometry.area(),
            capacity: geometry.capacity,
            needed: sizing::with_spills(geometry, *options, &deal),
        })?;
        Ok(fill(geometry, &matrix, &deal, &held))
    }

    /// The least capacity with which no entry of `matrix` leaves its bucket. The geometry's own
    /// capacity is ignored, and the result may be too large to pass [`Geometry::check`].
    pub fn capacity_without_spills<T: Copy + Default>(
        geometry: &Geometry,
        matrix: &impl SparseMatrix<T>,
    ) -> Result<Capacity, SparseError> {
        geometry.check_cut()?;
        let deal = Deal::new(geometry, &*in_kernel_blocks(geometry, matrix)?);
        Ok(sizing::without_spills(geometry, &deal))
    }

    /// A capacity in which `matrix` fits, with spills: the geometry's own if that is enough, and
    /// otherwise little more than it takes. It may be too large to pass [`Geometry::check`].
    pub fn capacity_with_spills<T: Copy + Default>(
        geometry: &Geometry,
        options: PartitionerOptions,
        matrix: &impl SparseMatrix<T>,
    ) -> Result<Capacity, SparseError> {
        geometry.check_cut()?;
        let deal = Deal::new(geometry, &*in_kernel_blocks(geometry, matrix)?);
        Ok(sizing::with_spills(geometry, options, &deal))
    }

    /// The matrix that the two tensors hold. GradW's result can stand for the values.
    pub fn to_coo<T: Value>(&self, meta_info: &[u16], values: &[T]) -> Result<Coo<T>, SparseError> {
        decode(&self.geometry, meta_info, values)
    }

    /// As [`to_coo`](Self::to_coo), by rows.
    pub fn to_csr<T: Value>(&self, meta_info: &[u16], values: &[T]) -> Result<Csr<T>, SparseError> {
        Ok(self.to_coo(meta_info, values)?.to_csr())
    }

    /// As [`to_coo`](Self::to_coo), by columns.
    pub fn to_csc<T: Value>(&self, meta_info: &[u16], values: &[T]) -> Result<Csc<T>, SparseError> {
        Ok(self.to_coo(meta_info, values)?.to_csc())
    }
}

/// The matrix in the blocks of the buckets, if it has their size.
fn in_kernel_blocks<'a, T: Copy + Default>(
    geometry: &Geometry,
    matrix: &'a impl SparseMatrix<T>,
) -> Result<Cow<'a, Coo<T>>, SparseError> {
    let matrix = matrix.as_coo();
    let ([rows, columns], given) = (matrix.shape(), matrix.block());
    let Geometry { size, block, .. } = *geometry;
    if [rows, columns] != [size.x, size.y] {
        Err(SparseError::Mismatch(format!(
            "the matrix is {rows}x{columns}, and the buckets are for {}x{}",
            size.x, size.y
        )))
    } else if !given.is_multiple_of(block) {
        Err(SparseError::Mismatch(format!(
            "the matrix has blocks of {given}, and the buckets of {block}; cut it with `with_block`"
        )))
    } else if given == block {
        Ok(matrix)
    } else {
        matrix.with_block(block).map(Cow::Owned)
    }
}

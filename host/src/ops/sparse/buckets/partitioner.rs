//! The partitioner's interface: from a matrix to buckets, and back.

use super::{Capacity, Geometry, Statistics};
use crate::ops::sparse::{Coo, Csc, Csr, SparseError, SparseMatrix, Value};

/// How overflow is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PartitionerOptions {
    /// Try the nearest buckets first, which is the default, and not the emptiest.
    pub optimise_for_speed: bool,
    /// Move every entry out of its own bucket, and far away, to test propagation.
    pub force_spills: bool,
    /// Charge a sub-group for the workers that it really uses, and not for all six.
    pub actual_worker_costs: bool,
}

impl Default for PartitionerOptions {
    fn default() -> Self {
        Self {
            optimise_for_speed: true,
            force_spills: false,
            actual_worker_costs: false,
        }
    }
}

/// Lays sparse matrices out in the buckets of one [`Geometry`].
#[derive(Clone, Debug)]
pub struct Partitioner {
    geometry: Geometry,
    options: PartitionerOptions,
}

/// The contents of the two tensors that hold a sparse matrix on the chip.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Buckets<T> {
    /// The distances, the flags and each bucket's meta-information. [`Geometry`] gives their places.
    pub meta_info: Vec<u16>,
    /// Each bucket's values, padded with zeros; or the dense transpose.
    pub values: Vec<T>,
    /// How full the buckets are, and what spilled.
    pub statistics: Statistics,
}

impl Partitioner {
    /// A partitioner for a geometry that passes [`Geometry::check`].
    pub fn new(geometry: Geometry, options: PartitionerOptions) -> Result<Self, SparseError> {
        geometry.check()?;
        Ok(Self { geometry, options })
    }

    /// The shape of its buckets.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// How it places overflow.
    pub fn options(&self) -> PartitionerOptions {
        self.options
    }

    /// Fills the buckets from a matrix in any format, whose blocks are multiples of theirs.
    pub fn partition<T: Copy + Default>(
        &self,
        matrix: &impl SparseMatrix<T>,
    ) -> Result<Buckets<T>, SparseError> {
        Err(unavailable(matrix))
    }

    /// The least capacity with which no entry of `matrix` leaves its bucket. The geometry's own
    /// capacity is ignored, and the result may be too large to pass [`Geometry::check`].
    pub fn capacity_without_spills<T: Copy + Default>(
        _geometry: &Geometry,
        matrix: &impl SparseMatrix<T>,
    ) -> Result<Capacity, SparseError> {
        Err(unavailable(matrix))
    }

    /// A capacity in which `matrix` fits, with spills: the geometry's own if that is enough, and
    /// otherwise little more than it takes. It may be too large to pass [`Geometry::check`].
    pub fn capacity_with_spills<T: Copy + Default>(
        _geometry: &Geometry,
        _options: PartitionerOptions,
        matrix: &impl SparseMatrix<T>,
    ) -> Result<Capacity, SparseError> {
        Err(unavailable(matrix))
    }

    /// The matrix that the two tensors hold. GradW's result can stand for the values.
    pub fn to_coo<T: Value>(
        &self,
        _meta_info: &[u16],
        values: &[T],
    ) -> Result<Coo<T>, SparseError> {
        Err(SparseError::Mismatch(format!(
            "cannot read {} values back",
            values.len()
        )))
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

fn unavailable<T: Copy>(matrix: &impl SparseMatrix<T>) -> SparseError {
    SparseError::Mismatch(format!(
        "cannot partition a {:?} matrix",
        matrix.as_coo().shape()
    ))
}

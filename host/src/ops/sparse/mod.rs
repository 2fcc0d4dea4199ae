//! Sparse matrices, and their products with dense ones on the chip.

mod buckets;
mod capacity;
pub mod dynamic;
mod error;
mod fixed;
mod format;

pub use buckets::{
    Buckets, Distances, Geometry, Partitioner, PartitionerOptions, Passes, Spills, Statistics, Xyz,
};
pub use capacity::Capacity;
pub use error::SparseError;
pub use fixed::{StaticMatMul, StaticOptions, StaticPlan};
pub use format::{Coo, Csc, Csr, SparseMatrix, Value};

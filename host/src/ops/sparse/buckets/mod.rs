//! The dynamic partitioner: a sparse matrix as equal buckets of meta-information and values, one a
//! tile, so that a compiled graph can take any pattern.

mod capacity;
mod geometry;
mod layout;
mod partitioner;
mod statistics;

pub use capacity::Capacity;
pub use geometry::{Geometry, Passes, Xyz};
pub use partitioner::{Buckets, Partitioner, PartitionerOptions};
pub use statistics::{Distances, Spills, Statistics};

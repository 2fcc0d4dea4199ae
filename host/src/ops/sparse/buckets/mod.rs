//! The dynamic partitioner: a sparse matrix as equal buckets of meta-information and values, one a
//! tile, so that a compiled graph can take any pattern.

mod balance;
mod capacity;
mod deal;
mod decode;
mod encode;
mod fill;
mod geometry;
mod layout;
mod measure;
mod partitioner;
mod sizing;
mod statistics;
mod workers;

pub use capacity::Capacity;
pub use geometry::{Geometry, Passes, Xyz};
pub use partitioner::{Buckets, Partitioner, PartitionerOptions};
pub use statistics::{Distances, Spills, Statistics};

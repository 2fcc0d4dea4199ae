//! The dynamic partitioner: a sparse matrix as equal buckets of meta-information and values, one a
//! tile, so that a compiled graph can take any pattern.

mod balance;
mod deal;
mod decode;
mod encode;
mod fill;
mod geometry;
mod layout;
mod measure;
mod options;
mod partitioner;
mod sizing;
mod statistics;
mod workers;

use super::Capacity;
pub use fill::Buckets;
pub use geometry::{Geometry, Passes, Xyz};
pub use options::PartitionerOptions;
pub use partitioner::Partitioner;
pub use statistics::{Distances, Spills, Statistics};

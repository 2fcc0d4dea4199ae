//! Case files and a runner for Graphcore IPU vertices.

mod case;
mod compare;
mod data;
mod error;
mod place;

pub use case::{
    Case, DEFAULT_MAX_CYCLES, Entry, Expect, ExpectedField, Field, Located, Origin, Tolerance,
};
pub use compare::Mismatch;
pub use data::{Data, Grouping, Value};
pub use error::Error;
pub use place::{MemoryMap, Region, Role};

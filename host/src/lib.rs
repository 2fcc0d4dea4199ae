//! Graphs of vertices on 1 to 1472 emulated IPU tiles: the programming model of Poplar, in Rust.
//!
//! Build a [`Graph`] and a [`Program`], [compile](Graph::compile) them once, load a [`Device`], and
//! run it as often as you like.

mod class;
mod compile;
mod device;
mod element;
mod error;
mod exchange;
mod graph;
pub mod ops;
mod program;
mod tensor;

pub use class::VertexClass;
pub use compile::{Executable, TileMemory};
pub use device::{Cost, Device, DeviceOptions, Progress, Report, RunError, VertexFault};
pub use element::Element;
pub use error::{Error, Result};
pub use graph::{ComputeSet, Graph, TileId, Vertex};
pub use half::f16;
pub use ipu_isa::abi::{Scalar, VertexKind};
pub use ipu_isa::{Cycles, Target};
pub use program::{Function, Program};
pub use tensor::Tensor;

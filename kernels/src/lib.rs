//! Assembly vertices for the Graphcore IPU tile, with their sources and typed fields embedded.
//!
//! ```
//! use ipu_isa::abi::{Access, VertexKind};
//!
//! let row = ipu_kernels::vertex("LuRow").unwrap();
//! assert_eq!(row.kind, VertexKind::Multi);
//! assert_eq!(row.entry, "__runCodelet_LuRow");
//! assert_eq!(row.fields()[1].ty.access, Access::InOut);
//! assert_eq!(row.source.path, "lu/row.S");
//! ```
//!
//! To assemble a vertex, put its [`Vertex::source`] and all the [`headers`] at their paths.
//!
//! To add one, write its file under `asm/` with a case beside it, and give it a row in
//! its family in `src/catalog/`.

mod catalog;
mod histogram;
mod matmul;
mod sparse_block;
mod vertex;

pub use catalog::{headers, runtime, vertex, vertices};
pub use histogram::{Histogram, HistogramKind};
pub use matmul::MatMul;
pub use sparse_block::{SparseBlock, SparseBlockPass, SparseBlockWork};
pub use vertex::{Source, Vertex};

//! Compiles C++ vertices for the Graphcore IPU tile.

pub mod back;
pub mod ir;

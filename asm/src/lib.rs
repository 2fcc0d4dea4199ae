//! An assembler, linker and disassembler for the Graphcore IPU tile.

mod diagnostic;
mod files;
mod limits;

pub use diagnostic::{Diagnostic, Excerpt, Note, Severity};
pub use files::{DiskFiles, Files, MemoryFiles};

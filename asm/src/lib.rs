//! An assembler, linker and disassembler for the Graphcore IPU tile.

mod diagnostic;
mod files;
mod image;
mod inline;
mod limits;
mod link;
mod object;

pub use diagnostic::{Diagnostic, Excerpt, Note, Severity};
pub use files::{DiskFiles, Files, MemoryFiles};
pub use image::{Image, ImageSymbol, Segment};
pub use inline::{InlineOperand, InlineStatement, OperandLocation};
pub use link::{LinkError, LinkMap, LinkOptions, MappedSection, link, link_with_map};
pub use object::{Expansion, ExpansionKind, Object, SourceLine};

//! An assembler, linker and disassembler for the Graphcore IPU tile.
//!
//! [`assemble()`] makes an [`Object`] of a source file, and [`link()`] joins objects into an [`Image`]
//! of tile memory. Sources come from [`Files`]: the disk, or memory.
//!
//! ```
//! use ipu_asm::{LinkOptions, MemoryFiles, Options, assemble, link};
//! use ipu_isa::Target;
//!
//! let files = MemoryFiles::new().with("k.S", "start: add $m0, $m0, 42");
//! let object = assemble("k.S", &files, &Options::new(Target::Ipu2))?.object;
//! let image = link(&[object], &LinkOptions::new().entry("start"))?;
//! assert_eq!(image.segments()[0].bytes, 0x2200_002a_u32.to_le_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assemble;
mod assembler;
mod class;
mod code;
mod cpp;
mod debug;
mod diagnostic;
mod disassemble;
mod dwarf;
mod elf;
mod files;
mod image;
mod inline;
mod limits;
mod link;
mod literal;
mod object;
mod options;
mod preprocess;
mod routines;
mod sdk;
mod source;
mod suggest;
mod survey;

pub use assemble::{
    AssembleError, Assembly, ExpandedSource, assemble, assemble_fragment, assemble_to_elf,
    check_define, expand,
};
pub use assembler::directives;
pub use class::{ClassDeclaration, CppFile, FieldDeclaration, Variable};
pub use code::{CodeItem, Half};
pub use debug::{
    Enumerator, Member, Piece, Place, Scalar, Shape, SourceFrame, SourceType, SourceVariable,
    TypeId,
};
pub use diagnostic::{Diagnostic, Excerpt, Note, Severity};
pub use disassemble::{Disassembly, Row, RowContents, data_word_text};
#[doc(hidden)]
pub use dwarf::Output as DwarfOutput;
pub use elf::{Binary, ElfError};
pub use files::{DiskFiles, Files, MemoryFiles, decode, normalize};
pub use image::{Image, ImageSymbol, Segment};
pub use inline::{InlineOptions, assemble_inline, inline_statements, is_cpp};
pub use ipu_isa::abi::RegisterClass;
pub use link::{
    LinkError, LinkMap, LinkOptions, MappedSection, STACK_ALLOWANCE, lacking_symbols, link,
    link_with_map,
};
pub use object::{
    Expansion, ExpansionKind, InlineOperand, InlineStatement, Object, OperandLocation,
    RegisterName, SourceLine,
};
pub use options::{Fragment, Options};
pub use sdk::constants as sdk_constants;
pub use suggest::{correction, nearest};
pub use survey::{Definition, DefinitionKind, Expanded, Survey, survey};

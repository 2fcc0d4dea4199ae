//! The bounds that turn runaway input into a quick refusal. `docs/assembler.md` lists them.

/// Bytes in one source file.
pub(crate) const FILE_BYTES: usize = 64 << 20;
/// Bytes of included files in one assembly, counting a file each time it is included.
pub(crate) const SOURCE_BYTES: usize = 256 << 20;
/// Includes in one assembly.
pub(crate) const INCLUDES: usize = 20_000;
/// Levels of includes, macro calls, repeats, parentheses or symbol definitions.
pub(crate) const DEPTH: usize = 200;
/// Bytes that the preprocessor may handle for one use of a macro.
pub(crate) const DEFINE_BYTES: usize = 1 << 20;
/// Bytes that each of the two macro layers may produce in one assembly.
pub(crate) const EXPANSION_BYTES: usize = 64 << 20;
/// Like [`SOURCE_BYTES`] for C++, whose tokens take more room than text.
pub(crate) const CPP_SOURCE_BYTES: usize = 64 << 20;
/// Bytes that the preprocessor may handle for all the macros of a C++ file.
pub(crate) const CPP_EXPANSION_BYTES: usize = 16 << 20;
/// The least that a macro call or a repetition counts towards [`EXPANSION_BYTES`].
pub(crate) const CALL_BYTES: usize = 64;
/// Bytes in all the sections of one object.
pub(crate) const OBJECT_BYTES: usize = 64 << 20;
/// The greatest alignment, in bytes.
pub(crate) const ALIGNMENT: u32 = 1 << 20;
/// Sections in one object, which leaves room for their relocation sections in an ELF file.
pub(crate) const SECTIONS: usize = 30_000;
/// Passes over the source, when sizes depend on what comes later.
pub(crate) const PASSES: usize = 32;
/// Errors that are reported, and likewise warnings.
pub(crate) const DIAGNOSTICS: usize = 1000;
/// Times that errors which are already reported may recur.
pub(crate) const REPEATED_ERRORS: usize = 5000;

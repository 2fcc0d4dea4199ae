//! The bounds that turn runaway input into a quick refusal. `docs/assembler.md` lists them.

/// Bytes in one source file.
pub(crate) const FILE_BYTES: usize = 64 << 20;

//! Source lines as DWARF 4.
//!
//! The line table gives each word its innermost line. The macro calls and includes that led there
//! are nested `DW_TAG_inlined_subroutine` entries, as inlined functions would be.

mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

/// The sections that [`write()`] makes, in order.
pub(crate) const SECTIONS: [&str; 3] = [".debug_abbrev", ".debug_info", ".debug_line"];

/// The name of the entry for an include. No macro can have it.
const INCLUDE: &str = "#include";

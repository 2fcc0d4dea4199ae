//! Source lines as DWARF 4.
//!
//! The line table gives each word its innermost line. The macro calls and includes that led there
//! are nested `DW_TAG_inlined_subroutine` entries, as inlined functions would be.

mod compiled;
mod output;
mod read;
mod write;

pub use output::Output;

pub(crate) use compiled::{Compiled, DROPPED, LENGTHS};
pub(crate) use read::{DwarfError, MAX_DEPTH, read};
pub(crate) use write::write;

/// The sections that [`write()`] makes, in order. Only compiled code has the last two.
pub(crate) const SECTIONS: [&str; 5] = [
    ".debug_abbrev",
    ".debug_info",
    ".debug_line",
    ".debug_loc",
    ".debug_ranges",
];

/// The name of the entry for an include. No macro can have it.
const INCLUDE: &str = "#include";

//! What a watchpoint watches, and an edit changes.

use ipu_emulator::Context;
use ipu_isa::{Address, Register};
use std::ops::Range;

/// Something that holds a value.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
#[non_exhaustive]
pub enum Place {
    /// Bytes of tile memory.
    #[display("{_0:?}")]
    Memory(Range<Address>),
    /// A register of a context.
    #[display("{_1} of {_0}")]
    Register(Context, Register),
}

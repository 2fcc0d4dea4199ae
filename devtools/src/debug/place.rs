//! What a watchpoint watches, and an edit changes.

use ipu_emulator::Context;
use ipu_isa::{Address, Register};
use std::fmt;
use std::ops::Range;

/// Something that holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// Bytes of tile memory.
    Memory(Range<Address>),
    /// A register of a context.
    Register(Context, Register),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory(range) => write!(f, "{range:?}"),
            Self::Register(context, register) => write!(f, "{register} of {context}"),
        }
    }
}

//! Checking and making the user's changes to a tile.

use ipu_emulator::{Context, Tile};
use ipu_isa::{Address, Csr, Mode, Register};

use super::{Place, SessionError};

/// A change that the user makes to the tile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    /// Bytes of memory.
    Memory(Address, Vec<u8>),
    /// A register of a context.
    Register(Context, Register, u32),
    /// A CSR of a context, `$PC` included.
    Csr(Context, Csr, u32),
    /// The bits of one of a worker's accumulators.
    Accumulator(Context, usize, u32),
}

impl Edit {
    /// Whether the tile has such a place, and it can be written.
    pub(super) fn validate(&self, tile: &Tile) -> Result<(), SessionError> {
        use Csr::*;
        let accumulators = 2 * tile.target().amp_units() as usize;
        match *self {
            Self::Memory(_, ref bytes) if bytes.is_empty() => Err(SessionError::EmptyRange),
            Self::Memory(address, ref bytes) => Ok(tile.read(address, bytes.len()).map(drop)?),
            Self::Register(context, register, _) if !register.is_writable() => {
                Err(SessionError::ReadOnly(context, register))
            }
            Self::Csr(context, csr, _) if tile.csr(context, csr).is_none() => {
                Err(SessionError::NoCsr(context, csr))
            }
            Self::Csr(
                _,
                csr @ (Wsr | Ssr | CtxtSts | RepeatCount | RepeatFirst | RepeatEnd | CountL
                | CountU | ScountL | ScountU),
                _,
            ) => Err(SessionError::ReadOnlyCsr(csr)),
            Self::Accumulator(context, index, _)
                if context.mode() != Mode::Worker || index >= accumulators =>
            {
                Err(SessionError::NoAccumulator(context, index))
            }
            _ => Ok(()),
        }
    }

    /// The edit must be valid.
    pub(super) fn apply(&self, tile: &mut Tile) {
        match *self {
            Self::Memory(address, ref bytes) => {
                tile.write(address, bytes).expect("the edit is valid");
            }
            Self::Register(context, register, value) => tile.set_register(context, register, value),
            Self::Csr(context, csr, value) => tile.set_csr(context, csr, value),
            Self::Accumulator(worker, index, bits) => {
                let mut all = tile.accumulators(worker);
                all[index] = bits;
                tile.set_accumulators(worker, all);
            }
        }
    }

    /// Whether it writes any part of a place.
    pub(super) fn writes(&self, place: &Place) -> bool {
        match (self, place) {
            (Self::Memory(address, bytes), Place::Memory(range)) => {
                *address < range.end && range.start < *address + bytes.len() as u32
            }
            (&Self::Register(context, register, _), _) => {
                *place == Place::Register(context, register)
            }
            _ => false,
        }
    }
}

//! Host exchange. With its mux on the host, a tile sends packets that read and write the host's
//! memory. They take no time here.

use super::{Mishap, MishapKind, Spot};
use crate::Tile;
use ipu_isa::{Address, Csr};

const HEADER_BYTES: usize = 8;
/// A read names its place in the tile in units of 32 bytes from here.
const READ_ORIGIN: Address = Address(0x4c000);

/// The bytes that a tile has sent to the host, and that do not yet make a whole packet.
#[derive(Clone, Debug, Default)]
pub(super) struct Packets {
    pub(super) bytes: Vec<u8>,
    /// The first send among them.
    pub(super) by: Spot,
}

impl Packets {
    /// Carries out the whole ones.
    pub(super) fn serve(&mut self, tile: &mut Tile, host: &mut [u8]) -> Result<(), Mishap> {
        let mut rest = &self.bytes[..];
        while let Some((header, after)) = rest.split_first_chunk::<HEADER_BYTES>() {
            let header = crate::decode::split(u64::from_le_bytes(*header));
            let bad = Mishap::new(MishapKind::BadPacket { header }, self.by, None);
            let kind = header[0] >> 29;
            let (offset, units) = ((header[1] << 1 >> 5) as usize, header[1] as usize & 15);
            let (offset, bytes) = match (kind & 1, units) {
                (0, _) => (4 * offset, 4 * units),
                (_, 0) => (64 * offset, 1024),
                _ => (64 * offset, 64 * units),
            };
            let memory = host.get_mut(offset..offset + bytes).ok_or(bad);
            rest = match kind {
                // A request only announces the tiles that will transfer.
                0 => after,
                4 | 5 => {
                    let Some((payload, after)) = after.split_at_checked(bytes) else {
                        break;
                    };
                    memory?.copy_from_slice(payload);
                    after
                }
                6 | 7 => {
                    let address = READ_ORIGIN + 32 * (header[0] & 0x7fff);
                    tile.write(address, memory?).map_err(|_| bad)?;
                    // A read of no bytes ends a series of writes, and counts as a word.
                    let due = &mut tile.core.shared[Csr::IncomingDcount as usize];
                    *due = due.saturating_sub((bytes as u32 / 4).max(1));
                    after
                }
                _ => return Err(bad),
            };
        }
        self.bytes.drain(..self.bytes.len() - rest.len());
        Ok(())
    }
}

//! Host exchange. With its mux on the host, a tile sends packets that read and write the host's
//! memory. They take no time here.

use super::outlet::{Outlet, Time, spot};
use super::{Mishap, MishapKind, Site, Spot};
use crate::Tile;
use crate::port::Send;
use ipu_isa::{Address, Csr};

const HEADER_BYTES: usize = 8;
/// A read names its place in the tile in units of 32 bytes from here.
const READ_ORIGIN: Address = Address(0x4c000);

/// The bytes that a tile has sent to the host, and that do not yet make a whole packet.
#[derive(Clone, Debug, Default)]
pub(super) struct Packets {
    bytes: Vec<u8>,
    /// The sends that they end with.
    sends: Vec<Send>,
}

impl Packets {
    pub(super) fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Takes in a row's sends to the host, once its outlet holds the words that it has passed on.
    pub(super) fn collect(&mut self, outlet: &Outlet, first_send: usize) {
        for sent in outlet.sends[first_send..]
            .iter()
            .filter(|it| it.send.to_host)
        {
            let bytes = &outlet.bytes[sent.offset..][..sent.send.bytes() as usize];
            self.bytes.extend_from_slice(bytes);
            self.sends.push(sent.send);
        }
    }

    /// Where the first of its last so many bytes was sent.
    fn origin(&self, site: Site, mut bytes: u32) -> Spot {
        for send in self.sends.iter().rev() {
            if let Some(before) = send.bytes().checked_sub(bytes) {
                let cycle = send.cycles().start + Time::from(before / send.mode.item_bytes());
                return spot(site, cycle, send.pc);
            }
            bytes -= send.bytes();
        }
        unreachable!("each byte is of a send")
    }

    /// Carries out the whole ones.
    pub(super) fn serve(
        &mut self,
        site: Site,
        tile: &mut Tile,
        host: &mut [u8],
    ) -> Result<(), Mishap> {
        let mut rest = &self.bytes[..];
        while let Some((header, after)) = rest.split_first_chunk::<HEADER_BYTES>() {
            let header = crate::decode::split(u64::from_le_bytes(*header));
            let left = rest.len() as u32;
            let bad = || {
                Mishap::new(
                    MishapKind::BadPacket { header },
                    self.origin(site, left),
                    None,
                )
            };
            let (kind, reader) = (header[0] >> 29, Site(header[0] >> 15 & 0x7ff));
            let (offset, units) = ((header[1] << 1 >> 5) as usize, header[1] as usize & 15);
            let (offset, bytes) = match (kind & 1, units) {
                (0, _) => (4 * offset, 4 * units),
                (_, 0) => (64 * offset, 1024),
                _ => (64 * offset, 64 * units),
            };
            let memory = host.get_mut(offset..offset + bytes).ok_or_else(bad);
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
                6 | 7 if reader == site => {
                    let address = READ_ORIGIN + 32 * (header[0] & 0x7fff);
                    tile.write(address, memory?).map_err(|_| bad())?;
                    // A read of no bytes ends a series of writes, and counts as a word.
                    let due = &mut tile.core.shared[Csr::IncomingDcount as usize];
                    *due = due.saturating_sub((bytes as u32 / 4).max(1));
                    after
                }
                _ => return Err(bad()),
            };
        }
        self.bytes.drain(..self.bytes.len() - rest.len());
        if self.bytes.is_empty() {
            self.sends.clear();
        }
        Ok(())
    }
}

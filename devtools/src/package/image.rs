//! What each tile's memory holds at the start.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use ipu_isa::{Address, Target};
use ruzstd::decoding::StreamingDecoder;

use super::PackageError;
use super::wire::Struct;

/// The code and data of one tile.
#[derive(Clone, Debug)]
pub(super) struct TileImage {
    pub entry: Address,
    pub segments: Vec<Segment>,
}

/// Bytes to copy into a tile. Schema 2 keeps them in blobs, which tiles share.
#[derive(Clone, Debug)]
pub(super) struct Segment {
    pub address: Address,
    blob: Arc<[u8]>,
    part: Range<usize>,
}

impl Segment {
    pub fn bytes(&self) -> &[u8] {
        &self.blob[self.part.clone()]
    }
}

/// Refuses a range that is not all in tile memory.
pub(super) fn check_range(
    target: Target,
    address: Address,
    size: u64,
    what: impl FnOnce() -> String,
) -> Result<(), PackageError> {
    let memory = target.memory();
    if address < memory.start || size.saturating_add(address.0.into()) > memory.end.0.into() {
        let what = what();
        let problem = format!("{what}, of {size} bytes at {address}, is outside tile memory");
        return Err(PackageError::Damaged(problem));
    }
    Ok(())
}

/// Reads a list of blobs, and expands those that are compressed.
pub(super) fn read_blobs(
    root: Struct,
    list: usize,
    target: Target,
) -> Result<Vec<Arc<[u8]>>, PackageError> {
    let tile = u64::from(target.memory_bytes());
    let mut room = tile * u64::from(target.tiles());
    root.each(list, |blob| {
        let damaged = |problem: &str| PackageError::Damaged(format!("a blob {problem}"));
        let (size, stored) = (blob.u64(0), blob.bytes(1)?);
        if size > tile.min(room) {
            return Err(damaged(&format!("of {size} bytes does not fit the chip")));
        }
        room -= size;
        let bytes = match blob.u16(8) {
            0 => stored.to_vec(),
            1 => expand(stored, size + 1).ok_or_else(|| damaged("is not valid Zstandard"))?,
            codec => return Err(damaged(&format!("has the unknown codec {codec}"))),
        };
        if bytes.len() as u64 != size {
            return Err(damaged(&format!("is not of its stated {size} bytes")));
        }
        Ok(bytes.into())
    })
}

/// At most `limit` bytes of a Zstandard frame.
fn expand(frame: &[u8], limit: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut decoder = StreamingDecoder::new(frame).ok()?.take(limit);
    decoder.read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Reads a list of tiles, by physical id. Their bytes are in `blobs`, if the schema has those.
pub(super) fn read_tiles(
    root: Struct,
    list: usize,
    target: Target,
    blobs: Option<&[Arc<[u8]>]>,
) -> Result<BTreeMap<u32, TileImage>, PackageError> {
    let mut tiles = BTreeMap::new();
    root.each(list, |tile| {
        let id = tile.u32(0);
        let damaged = |problem: &str| PackageError::Damaged(format!("tile {id} {problem}"));
        if id >= target.tiles() {
            return Err(damaged(&format!("is not on {target}")));
        }
        let mut segments = tile.each(0, |segment| {
            let (address, size) = (Address(segment.u32(0)), segment.u32(4));
            let what = || format!("a segment of tile {id}");
            check_range(target, address, size.into(), what)?;
            let (blob, part) = match blobs {
                Some(blobs) => {
                    shared(segment, blobs).ok_or_else(|| damaged("has a segment in no blob"))?
                }
                None => segment.bytes(0).map(|it| (it.into(), 0..it.len()))?,
            };
            if part.len() > size as usize {
                return Err(damaged("has a segment with more data than room"));
            }
            Ok(Segment {
                address,
                blob,
                part,
            })
        })?;
        segments.retain(|it| !it.part.is_empty());
        segments.sort_by_key(|it| it.address);
        let overlaps = |it: &&[Segment]| it[0].address + it[0].part.len() as u32 > it[1].address;
        if let Some(pair) = segments.windows(2).find(overlaps) {
            return Err(damaged(&format!("has two segments at {}", pair[1].address)));
        }
        let entry = Address(tile.u32(4));
        check_range(target, entry, 4, || format!("the entry of tile {id}"))?;
        match tiles.insert(id, TileImage { entry, segments }) {
            Some(_) => Err(damaged("has two images")),
            None => Ok(()),
        }
    })?;
    Ok(tiles)
}

/// The blob that a segment of schema 2 names, and its part of that.
fn shared(segment: Struct, blobs: &[Arc<[u8]>]) -> Option<(Arc<[u8]>, Range<usize>)> {
    let blob = blobs.get(segment.u32(8) as usize)?;
    let start = usize::try_from(segment.u64(16)).ok()?;
    let end = start.checked_add(segment.u32(12) as usize)?;
    (end <= blob.len()).then(|| (blob.clone(), start..end))
}

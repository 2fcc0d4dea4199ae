//! Turning "these elements go there" into exchange transfers and on-tile copies. Exchange moves
//! whole aligned words; what is finer lands in a staging buffer, and a copy kernel finishes the job.

use super::storage::{BufferId, Purpose, Segment, Storage};
use crate::TileId;
use crate::exchange::{End, Transfer};
use std::collections::BTreeMap;

/// A transfer whose addresses are still offsets in these buffers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Route {
    pub(super) from: BufferId,
    pub(super) to: BufferId,
    pub(super) transfer: Transfer,
}

/// The copy kernels of the runtime, by what one step of theirs moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Pair,
    Word,
    /// Two half-words from anywhere, which make one word.
    TwoHalves,
    /// These two rewrite the word around the destination, so one worker does them all.
    Half,
    Byte,
}

/// An on-tile copy of `from.len` units.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalCopy {
    pub(crate) unit: Unit,
    pub(crate) from: Segment,
    pub(crate) to: Segment,
}

pub(super) type Copies = BTreeMap<TileId, Vec<LocalCopy>>;

/// Data on the move: first the transfers, then the copies.
pub(super) struct Movement {
    pub(super) routes: Vec<Route>,
    pub(super) copies: Copies,
    /// The staging buffer of each tile that needs one.
    staging: BTreeMap<TileId, BufferId>,
    /// The step that it serves.
    name: usize,
}

impl Movement {
    pub(super) fn new(name: usize) -> Self {
        Self {
            routes: Vec::new(),
            copies: Copies::new(),
            staging: BTreeMap::new(),
            name,
        }
    }

    /// Moves elements of `size` bytes between two lists of segments of one total length.
    pub(super) fn add(
        &mut self,
        storage: &mut Storage,
        from: &[Segment],
        to: &[Segment],
        size: u32,
    ) {
        let mut sources = from.iter().copied();
        let mut source = sources.next();
        for mut to in to.iter().copied() {
            while let Some(from) = source.as_mut().filter(|_| to.len != 0) {
                let len = from.len.min(to.len);
                self.add_pair(storage, from.take(len), to.take(len), size);
                if from.len == 0 {
                    source = sources.next();
                }
            }
        }
    }

    fn add_pair(&mut self, storage: &mut Storage, mut from: Segment, mut to: Segment, size: u32) {
        if from.len == 1 {
            (from.stride, to.stride) = (size, size);
        }
        let (tile, dense) = (
            storage.buffer(to.buffer).tile,
            from.stride == size && to.stride == size,
        );
        let bytes = from.len.saturating_mul(size);
        // A buffer owns the rest of its last word.
        let fills_words =
            bytes.is_multiple_of(4) || to.offset + bytes == storage.buffer(to.buffer).bytes;
        let whole_words = dense && (from.offset | to.offset).is_multiple_of(4) && fills_words;
        if storage.buffer(from.buffer).tile == tile {
            if whole_words {
                let words = |segment| Segment {
                    stride: 4,
                    len: bytes.div_ceil(4),
                    ..segment
                };
                return self.copy(tile, words(from), words(to), 4);
            }
            self.copy(tile, from, to, size);
        } else if whole_words {
            self.send(storage, from, to, bytes.next_multiple_of(4), 1);
        } else if size >= 4 && from.stride != 0 {
            self.send(storage, from, to, size, from.len);
        } else {
            self.stage(storage, from, to, size);
        }
    }

    fn send(&mut self, storage: &Storage, from: Segment, to: Segment, bytes: u32, pieces: u32) {
        let end = |segment: Segment| End {
            tile: storage.buffer(segment.buffer).tile,
            address: segment.offset,
            stride: if pieces == 1 { 0 } else { segment.stride },
        };
        let transfer = Transfer {
            from: end(from),
            to: end(to),
            bytes,
            pieces,
        };
        self.routes.push(Route {
            from: from.buffer,
            to: to.buffer,
            transfer,
        });
    }

    /// Sends the words that hold the elements, and copies the elements out of them.
    fn stage(&mut self, storage: &mut Storage, mut from: Segment, mut to: Segment, size: u32) {
        let (tile, lead) = (storage.buffer(to.buffer).tile, from.offset % 4);
        let span = (lead + (from.len - 1) * from.stride + size).next_multiple_of(4);
        let (bytes, pieces, stride) = match from.stride {
            0..=8 => (span, 1, from.stride),
            stride if stride.is_multiple_of(4) => (4, from.len, 4),
            _ => {
                return (0..from.len)
                    .for_each(|_| self.add_pair(storage, from.take(1), to.take(1), size));
            }
        };
        let buffer = *self
            .staging
            .entry(tile)
            .or_insert_with(|| storage.add(tile, 0, Purpose::Transit(self.name)));
        let used = &mut storage.buffers[buffer as usize].bytes;
        let offset = used.next_multiple_of(size.max(4));
        *used = offset
            .saturating_add(bytes * pieces)
            .min(super::storage::TOO_LARGE as u32);
        let staged = Segment {
            buffer,
            offset,
            stride,
            len: from.len,
        };
        self.send(
            storage,
            Segment {
                offset: from.offset - lead,
                ..from
            },
            staged,
            bytes,
            pieces,
        );
        self.copy(
            tile,
            Segment {
                offset: offset + lead,
                ..staged
            },
            to,
            size,
        );
    }

    fn push(&mut self, tile: TileId, unit: Unit, from: Segment, to: Segment) {
        if from.len != 0 {
            self.copies
                .entry(tile)
                .or_default()
                .push(LocalCopy { unit, from, to });
        }
    }

    /// Copies on one tile, in the widest units that the addresses allow.
    fn copy(&mut self, tile: TileId, mut from: Segment, mut to: Segment, size: u32) {
        let own = match size {
            1 => Unit::Byte,
            2 => Unit::Half,
            4 => Unit::Word,
            _ => Unit::Pair,
        };
        let in_step = |bytes| from.stride == size && from.offset % bytes == to.offset % bytes;
        let (unit, bytes) = match size {
            _ if to.stride != size || size == 8 => return self.push(tile, own, from, to),
            4 if in_step(8) && from.len >= 16 => (Unit::Pair, 8),
            1 | 2 if in_step(4) => (Unit::Word, 4),
            2 => (Unit::TwoHalves, 4),
            _ => return self.push(tile, own, from, to),
        };
        let (head, group) = (
            (to.offset.wrapping_neg() % bytes / size).min(to.len),
            bytes / size,
        );
        self.push(tile, own, from.take(head), to.take(head));
        let len = to.len / group;
        let [wide_from, wide_to] =
            [from.take(len * group), to.take(len * group)].map(|part| Segment {
                stride: part.stride * group,
                len,
                ..part
            });
        if unit == Unit::Word && len != 0 {
            self.copy(tile, wide_from, wide_to, 4);
        } else {
            self.push(tile, unit, wide_from, wide_to);
        }
        self.push(tile, own, from, to);
    }
}

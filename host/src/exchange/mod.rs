//! From transfers to exchange code. Every transfer gets its place in a static schedule, and each
//! tile's part of that becomes a row of instructions.

mod row;
mod schedule;

use crate::TileId;
use ipu_emulator::{Site, select_delay};
use ipu_isa::Target;
use rayon::prelude::*;
use row::{Burst, Receipt, Timeline};

/// Whole words that go from one tile to another, in `pieces` equal pieces. The addresses are final
/// once memory is allocated; until then they are offsets in buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Transfer {
    pub(crate) from: End,
    pub(crate) to: End,
    pub(crate) bytes: u32,
    pub(crate) pieces: u32,
}

/// The source or the destination of a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct End {
    pub(crate) tile: TileId,
    pub(crate) address: u32,
    /// The bytes from one piece to the next.
    pub(crate) stride: u32,
}

impl Transfer {
    /// Transfers with one key are one multicast, unless they go to the same tile.
    fn key(&self) -> (End, u32, u32) {
        (self.from, self.bytes, self.pieces)
    }

    /// A word takes a cycle.
    fn duration(&self) -> i32 {
        (self.pieces * self.bytes / 4) as i32
    }

    /// The number of unbroken stretches at one of its ends.
    pub(crate) fn stretches(&self, end: End) -> u32 {
        if end.stride == self.bytes {
            1
        } else {
            self.pieces
        }
    }

    /// Those stretches, if it begins in this cycle.
    fn bursts(&self, end: End, start: i32) -> impl Iterator<Item = Burst> {
        let count = self.stretches(end);
        let words = self.duration() / count as i32;
        (0..count).map(move |index| Burst {
            start: start + index as i32 * words,
            words,
            address: end.address + index * end.stride,
        })
    }
}

/// The timed instructions of one exchange, for each tile that takes part.
#[derive(Debug, Default)]
pub(crate) struct Rows(Vec<(TileId, Row)>);

/// The words that follow a tile's `sync`.
#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) words: Vec<u32>,
    /// Whether they must start on 8 bytes.
    pub(crate) is_aligned: bool,
}

/// Orders transfers of the same words, which are sorted by receiver, into rounds that reach each
/// receiver once. A round is one multicast.
fn deal_rounds(same: &mut [Transfer]) {
    let by_receiver = || same.chunk_by(|a, b| a.to.tile == b.to.tile);
    if by_receiver().count() < same.len() {
        let mut rounds: Vec<_> = by_receiver()
            .flat_map(|all| all.iter().copied().enumerate())
            .collect();
        rounds.sort_by_key(|&(round, _)| round);
        same.iter_mut()
            .zip(rounds)
            .for_each(|(place, (_, transfer))| *place = transfer);
    }
}

/// A tile's part in one transfer.
#[derive(Clone, Copy)]
struct Part<'a> {
    tile: TileId,
    start: i32,
    transfer: &'a Transfer,
    /// Those in which the tile sends. A receiver has none.
    directions: u8,
}

impl Rows {
    pub(crate) fn new(target: Target, mut transfers: Vec<Transfer>) -> Self {
        transfers.par_sort_unstable_by_key(|transfer| (transfer.key(), transfer.to));
        (transfers.chunk_by_mut(|a, b| a.key() == b.key())).for_each(deal_rounds);
        let is_one = |a: &Transfer, b: &Transfer| a.key() == b.key() && a.to.tile < b.to.tile;
        let messages = Vec::from_iter(transfers.chunk_by(is_one));
        let site = |tile: TileId| tile.site(target);

        let mut parts = Vec::with_capacity(messages.len() + transfers.len());
        for (message, start) in messages.iter().zip(schedule::starts(target, &messages)) {
            let (from, mut directions) = (site(message[0].from.tile), 0);
            for transfer in *message {
                let (tile, to) = (transfer.to.tile, site(transfer.to.tile));
                directions |= from.direction(to);
                parts.push(Part {
                    tile,
                    start: start + select_delay(from, to),
                    transfer,
                    directions: 0,
                });
            }
            parts.push(Part {
                tile: message[0].from.tile,
                start,
                transfer: &message[0],
                directions,
            });
        }
        parts.par_sort_unstable_by_key(|part| (part.tile, part.start));
        let tiles = Vec::from_iter(parts.chunk_by(|a, b| a.tile == b.tile));
        let row = |timeline: &mut Timeline, parts: &[Part]| {
            timeline.describe(site(parts[0].tile), parts, site);
            (parts[0].tile, timeline.row())
        };
        Self(
            tiles
                .into_par_iter()
                .with_min_len(64)
                .map_init(Timeline::default, row)
                .collect(),
        )
    }

    pub(crate) fn of(&self, tile: TileId) -> Option<&Row> {
        let found = self.0.binary_search_by_key(&tile, |row| row.0);
        Some(&self.0[found.ok()?].1)
    }
}

impl Timeline {
    fn describe(&mut self, own: Site, parts: &[Part], site: impl Fn(TileId) -> Site) {
        self.sends.clear();
        self.receipts.clear();
        self.writes.clear();
        for &Part {
            start,
            transfer,
            directions,
            ..
        } in parts
        {
            if directions != 0 {
                self.sends.extend(
                    transfer
                        .bursts(transfer.from, start)
                        .map(|burst| (burst, directions)),
                );
            } else {
                let (source, end) = (site(transfer.from.tile), start + transfer.duration());
                self.receipts.push(Receipt { source, start, end });
                self.writes
                    .extend(transfer.bursts(transfer.to, start + ipu_emulator::write_delay(own)));
            }
        }
    }
}

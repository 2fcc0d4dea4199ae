//! The cost of moving data between tiles. It is modelled, not executed: every transfer gets its
//! place in a static schedule, in which a tile sends 4 bytes and receives 4 bytes a cycle.

mod geometry;

use crate::TileId;
use geometry::Site;
use ipu_isa::{Cycles, Target};
use rayon::slice::ParallelSliceMut;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// From the last tile's `sync` to the release of the nearest ones. Assumed, from measured phases.
pub(crate) const SYNC: Cycles = Cycles(60);
/// Loading a condition and branching on it, by the supervisor's timing rules.
pub(crate) const DECISION: Cycles = Cycles(13);
/// A receive program lasts this much beyond its words and their delay. Documented by SDK programs.
const RECEIVE_TAIL: i32 = 6;
/// The least cycles of a piece: the receiver sets its pointer for each. Assumed.
const LEAST_PIECE: u32 = 2;
/// The exchange code for sending a piece, and for receiving one. Assumed: one instruction and two.
pub(crate) const SEND_CODE_BYTES: u32 = 4;
pub(crate) const RECEIVE_CODE_BYTES: u32 = 8;
/// How many of its waiting messages a sender chooses among.
const LOOK_AHEAD: usize = 8;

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

    fn duration(&self) -> i32 {
        let words = self.bytes / 4;
        (if self.pieces == 1 {
            words
        } else {
            self.pieces * words.max(LEAST_PIECE)
        }) as i32
    }
}

/// The state of the schedule as it grows. Each tile counts cycles from its own release.
#[derive(Clone)]
struct Schedule {
    sites: Vec<Site>,
    /// When each tile can next select a source.
    receivers: Vec<i32>,
    end: i32,
}

impl Schedule {
    fn delays<'a>(&'a self, message: &'a [Transfer]) -> impl Iterator<Item = (usize, i32)> {
        let from = self.sites[message[0].from.tile.index()];
        message.iter().map(move |transfer| {
            (
                transfer.to.tile.index(),
                from.select_delay(self.sites[transfer.to.tile.index()]),
            )
        })
    }

    /// The first cycle from `free` on at which all receivers of a message can take it.
    fn earliest(&self, message: &[Transfer], free: i32) -> i32 {
        self.delays(message).fold(free, |start, (to, delay)| {
            start.max(self.receivers[to] - delay)
        })
    }

    /// Returns when the sender is free again.
    fn send(&mut self, message: &[Transfer], start: i32) -> i32 {
        let (done, from) = (
            start + message[0].duration(),
            self.sites[message[0].from.tile.index()],
        );
        // The release reaches a tile one cycle later for each row.
        self.end = self.end.max(done + from.row);
        for transfer in message {
            let to = self.sites[transfer.to.tile.index()];
            let free = done + from.select_delay(to);
            self.receivers[transfer.to.tile.index()] = free;
            self.end = self
                .end
                .max(free + to.write_delay() + RECEIVE_TAIL + to.row);
        }
        done
    }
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

/// The cycles from the release of a sync until the last tile has all its data. Sorts the transfers.
///
/// It is the shorter of two schedules: one suits uneven traffic, and the other regular patterns.
pub(crate) fn schedule(target: Target, tiles: u32, transfers: &mut [Transfer]) -> Cycles {
    transfers.par_sort_unstable_by_key(|transfer| (transfer.key(), transfer.to));
    transfers
        .chunk_by_mut(|a, b| a.key() == b.key())
        .for_each(deal_rounds);
    let messages: Vec<_> = transfers
        .chunk_by(|a, b| a.key() == b.key() && a.to.tile < b.to.tile)
        .collect();
    let empty = Schedule {
        sites: (0..tiles)
            .map(|tile| Site::of(TileId(tile), target))
            .collect(),
        receivers: vec![0; tiles as usize],
        end: 0,
    };
    let (uneven, regular) = rayon::join(
        || by_sender(empty.clone(), &messages),
        || by_round(empty.clone(), messages.clone()),
    );
    Cycles(uneven.min(regular) as u64)
}

/// Multicasts go first, those among near tiles before those among far ones, as along the rows of a
/// grid and then its columns. Then, in round `n`, each tile sends to the `n`th after it that takes part.
fn by_round(mut schedule: Schedule, mut messages: Vec<&[Transfer]>) -> i32 {
    let mut ranks = vec![0; schedule.sites.len()];
    for message in messages.iter().filter(|message| message.len() == 1) {
        (
            ranks[message[0].from.tile.index()],
            ranks[message[0].to.tile.index()],
        ) = (1, 1);
    }
    let count = ranks
        .iter_mut()
        .fold(0, |before, rank| before + std::mem::replace(rank, before));
    messages.sort_by_cached_key(|message| {
        let (first, last) = (message[0], message[message.len() - 1]);
        let [from, to] = [first.from, first.to].map(|end| ranks[end.tile.index()]);
        match message.len() {
            1 => (true, (to + count - from) % count),
            _ => (false, last.to.tile.0 - first.to.tile.0),
        }
    });
    let mut senders = vec![0; ranks.len()];
    for message in messages {
        let free = &mut senders[message[0].from.tile.index()];
        *free = schedule.send(message, schedule.earliest(message, *free));
    }
    schedule.end
}

/// Whichever sender is free first sends next, and takes the soonest of its next few messages.
fn by_sender(mut schedule: Schedule, messages: &[&[Transfer]]) -> i32 {
    let (tiles, mut queues) = (schedule.sites.len() as u32, Vec::new());
    for sent in messages.chunk_by(|a, b| a[0].from.tile == b[0].from.tile) {
        let mut queue = sent.to_vec();
        // Wide multicasts go first. Senders start with different receivers, and take from the back.
        queue.sort_by_key(|message| {
            (
                message.len(),
                Reverse((message[0].to.tile.0 + tiles - message[0].from.tile.0) % tiles),
            )
        });
        queues.push(queue);
    }
    let mut senders: BinaryHeap<_> = (0..queues.len())
        .map(|sender| Reverse((0, sender)))
        .collect();
    while let Some(Reverse((free, sender))) = senders.pop() {
        let queue = &mut queues[sender];
        let mut best = None;
        for index in (0..queue.len()).rev().take(LOOK_AHEAD) {
            let start = schedule.earliest(queue[index], free);
            if best.is_none_or(|(soonest, _)| start < soonest) {
                best = Some((start, index));
            }
            if start == free {
                break;
            }
        }
        if let Some((start, index)) = best {
            senders.push(Reverse((schedule.send(queue.remove(index), start), sender)));
        }
    }
    schedule.end
}

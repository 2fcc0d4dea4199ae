//! When each message is sent. A tile sends a word and receives a word in each cycle, but never in
//! one memory element. Each tile counts cycles from its own release.

use super::{End, Transfer};
use crate::TileId;
use foldhash::HashMap;
use ipu_emulator::{Site, select_delay, write_delay};
use ipu_isa::{Address, Target};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// How many of its waiting messages a sender chooses among.
const LOOK_AHEAD: usize = 8;
/// A schedule that takes so many times its busiest tile's words, and the slack, has formed a chain.
const CHAINED: i32 = 8;
const SLACK: i32 = 1000;

/// Transfers of the same words, to different tiles.
type Message<'a> = &'a [Transfer];

/// A tile reads or writes some memory elements in some cycles.
#[derive(Clone)]
struct Use {
    cycles: Range<i32>,
    elements: Range<Address>,
}

fn meet<T: Ord>(a: &Range<T>, b: &Range<T>) -> bool {
    a.start < b.end && b.start < a.end
}

/// By how many cycles a use must be put off, to pass the last of those that it meets.
fn wait(uses: &[Use], new: &Use) -> i32 {
    let begun = &uses[..uses.partition_point(|it| it.cycles.start < new.cycles.end)];
    let mut meanwhile = begun
        .iter()
        .rev()
        .take_while(|it| new.cycles.start < it.cycles.end);
    (meanwhile.find(|it| meet(&it.elements, &new.elements)))
        .map_or(0, |it| it.cycles.end - new.cycles.start)
}

/// The reads and the writes of a tile, each in the order of time.
#[derive(Clone, Default)]
struct Memory {
    reads: Vec<Use>,
    writes: Vec<Use>,
}

/// The state of the schedule as it grows.
#[derive(Clone)]
struct Schedule<'a> {
    target: Target,
    messages: &'a [Message<'a>],
    sites: &'a [Site],
    /// When each tile can next select a source.
    receivers: Vec<i32>,
    /// Only of the tiles that read and write in one element.
    memories: HashMap<TileId, Memory>,
    starts: Vec<i32>,
    end: i32,
}

fn elements(target: Target, transfer: &Transfer, end: End) -> Range<Address> {
    let last = end.address + (transfer.pieces - 1) * end.stride;
    target.elements(&(Address(end.address)..Address(last + transfer.bytes)))
}

/// The tiles that may read and write in one element.
fn crowded(target: Target, messages: &[Message]) -> HashMap<TileId, Memory> {
    let mut read = HashMap::<TileId, Range<Address>>::default();
    for transfer in messages.iter().map(|message| &message[0]) {
        let new = elements(target, transfer, transfer.from);
        let all = read.entry(transfer.from.tile).or_insert(new.clone());
        *all = all.start.min(new.start)..all.end.max(new.end);
    }
    let is_crowded = |transfer: &&Transfer| {
        (read.get(&transfer.to.tile))
            .is_some_and(|read| meet(read, &elements(target, transfer, transfer.to)))
    };
    let transfers = messages.iter().copied().flatten();
    transfers
        .filter(is_crowded)
        .map(|transfer| (transfer.to.tile, Memory::default()))
        .collect()
}

impl Schedule<'_> {
    fn site(&self, end: End) -> Site {
        self.sites[end.tile.index()]
    }

    fn delay(&self, transfer: &Transfer) -> i32 {
        select_delay(self.site(transfer.from), self.site(transfer.to))
    }

    fn use_of(&self, transfer: &Transfer, end: End, start: i32) -> Use {
        Use {
            cycles: start..start + transfer.duration(),
            elements: elements(self.target, transfer, end),
        }
    }

    fn write_of(&self, transfer: &Transfer, start: i32) -> Use {
        self.use_of(
            transfer,
            transfer.to,
            start + self.delay(transfer) + write_delay(self.site(transfer.to)),
        )
    }

    /// The first cycle from `free` on at which all receivers of a message can take it.
    fn earliest(&self, message: usize, free: i32) -> i32 {
        let message = self.messages[message];
        let ready =
            |transfer: &Transfer| self.receivers[transfer.to.tile.index()] - self.delay(transfer);
        let mut start = message.iter().map(ready).fold(free, i32::max);
        while !self.memories.is_empty() {
            let (before, first) = (start, &message[0]);
            if let Some(memory) = self.memories.get(&first.from.tile) {
                start += wait(&memory.writes, &self.use_of(first, first.from, start));
            }
            for transfer in message {
                if let Some(memory) = self.memories.get(&transfer.to.tile) {
                    start += wait(&memory.reads, &self.write_of(transfer, start));
                }
            }
            if start == before {
                break;
            }
        }
        start
    }

    /// Returns when the sender is free again.
    fn send(&mut self, index: usize, start: i32) -> i32 {
        let message = self.messages[index];
        let (first, done) = (&message[0], start + message[0].duration());
        self.starts[index] = start;
        if self.memories.contains_key(&first.from.tile) {
            let read = self.use_of(first, first.from, start);
            self.memories
                .entry(first.from.tile)
                .or_default()
                .reads
                .push(read);
        }
        for transfer in message {
            let free = done + self.delay(transfer);
            self.receivers[transfer.to.tile.index()] = free;
            self.end = self.end.max(free + write_delay(self.site(transfer.to)));
            if self.memories.contains_key(&transfer.to.tile) {
                let write = self.write_of(transfer, start);
                self.memories
                    .entry(transfer.to.tile)
                    .or_default()
                    .writes
                    .push(write);
            }
        }
        done
    }

    /// Multicasts go first, those among near tiles before those among far ones, as along the rows of a
    /// grid and then its columns. Then, in round `n`, each tile sends to the `n`th after it that takes part.
    fn by_round(self) -> Self {
        let (messages, mut ranks) = (self.messages, vec![0; self.sites.len()]);
        for message in messages.iter().filter(|message| message.len() == 1) {
            (
                ranks[message[0].from.tile.index()],
                ranks[message[0].to.tile.index()],
            ) = (1, 1);
        }
        let count =
            (ranks.iter_mut()).fold(0, |before, rank| before + std::mem::replace(rank, before));
        let mut order = Vec::from_iter(0..messages.len());
        order.sort_by_cached_key(|&index| {
            let message = messages[index];
            let (first, last) = (message[0], message[message.len() - 1]);
            let [from, to] = [first.from, first.to].map(|end| ranks[end.tile.index()]);
            match message.len() {
                1 => (true, (to + count - from) % count),
                _ => (false, last.to.tile.0 - first.to.tile.0),
            }
        });
        self.in_order(order)
    }

    /// If neighbours multicast to overlapping sets of tiles, as in a banded matrix, each would wait
    /// for the one before. A scrambled order breaks that chain.
    fn scrambled(self) -> Self {
        let mut order = Vec::from_iter(0..self.messages.len());
        order.sort_by_key(|&index| (index as u32).wrapping_mul(0x9e37_79b9));
        self.in_order(order)
    }

    fn in_order(mut self, order: Vec<usize>) -> Self {
        let (messages, mut senders) = (self.messages, vec![0; self.sites.len()]);
        for index in order {
            let free = &mut senders[messages[index][0].from.tile.index()];
            *free = self.send(index, self.earliest(index, *free));
        }
        self
    }

    /// Whichever sender is free first sends next, and takes the soonest of its next few messages.
    fn by_sender(mut self) -> Self {
        let (messages, tiles) = (self.messages, self.sites.len() as u32);
        let all = Vec::from_iter(0..messages.len());
        let is_of_one =
            |&a: &usize, &b: &usize| messages[a][0].from.tile == messages[b][0].from.tile;
        let mut queues = Vec::from_iter(all.chunk_by(is_of_one).map(<[usize]>::to_vec));
        for queue in &mut queues {
            // Wide multicasts go first. Senders start with different receivers, and take from the back.
            queue.sort_by_key(|&index| {
                let Transfer { from, to, .. } = messages[index][0];
                (
                    messages[index].len(),
                    Reverse((to.tile.0 + tiles - from.tile.0) % tiles),
                )
            });
        }
        let mut senders =
            BinaryHeap::from_iter((0..queues.len()).map(|sender| Reverse((0, sender))));
        while let Some(Reverse((free, sender))) = senders.pop() {
            let (queue, mut best) = (&mut queues[sender], None);
            for index in (0..queue.len()).rev().take(LOOK_AHEAD) {
                let start = self.earliest(queue[index], free);
                if best.is_none_or(|(soonest, _)| start < soonest) {
                    best = Some((start, index));
                }
                if start == free {
                    break;
                }
            }
            if let Some((start, index)) = best {
                senders.push(Reverse((self.send(queue.remove(index), start), sender)));
            }
        }
        self
    }
}

/// The most words that one tile sends or receives.
fn busiest(messages: &[Message], tiles: usize) -> i32 {
    let mut words = vec![[0; 2]; tiles];
    for message in messages {
        words[message[0].from.tile.index()][0] += message[0].duration();
        (message.iter()).for_each(|one| words[one.to.tile.index()][1] += one.duration());
    }
    words.into_iter().flatten().max().unwrap_or(0)
}

/// The cycle in which each message begins. They are sorted by sender.
///
/// It is the shorter of two schedules: one suits uneven traffic, and the other regular patterns.
/// A third is tried if both are far too long.
pub(super) fn starts(target: Target, messages: &[Message]) -> Vec<i32> {
    let ends = messages
        .iter()
        .flat_map(|message| [message[0].from, message[message.len() - 1].to]);
    let tiles = ends.map(|end| end.tile.0 + 1).max().unwrap_or(0);
    let empty = Schedule {
        target,
        messages,
        sites: &Vec::from_iter((0..tiles).map(|tile| TileId(tile).site(target))),
        receivers: vec![0; tiles as usize],
        memories: crowded(target, messages),
        starts: vec![0; messages.len()],
        end: 0,
    };
    let (uneven, regular) = rayon::join(|| empty.clone().by_sender(), || empty.clone().by_round());
    let shorter = |a, b| std::cmp::min_by_key(a, b, |schedule: &Schedule| schedule.end);
    let best = shorter(uneven, regular);
    match best.end / CHAINED > busiest(messages, tiles as usize) + SLACK {
        true => shorter(best, empty.scrambled()).starts,
        false => best.starts,
    }
}

//! Giving the buffers of one tile their addresses: the lowest that fits each, in order of first use.

use super::storage::{Buffer, BufferId};
use crate::{FreeMemory, RoomRequest};
use foldhash::HashMap;
use ipu_isa::{Address, BANK_BYTES, Target};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// The bytes that a buffer takes. Even an empty one has an address of its own.
pub(super) fn footprint(buffer: &Buffer) -> u32 {
    buffer.bytes.max(1).next_multiple_of(8)
}

/// Where a buffer may lie. What is read past its end must be memory, but need not be free.
fn request(target: Target, buffer: &Buffer) -> RoomRequest {
    let mut within = target.memory_for(buffer.interleaved);
    within.end = Address(within.end.0.saturating_sub(buffer.over_read));
    RoomRequest::new(buffer.bytes, buffer.align, within)
}

/// Where the buffers of one tile are.
pub(super) struct Allocation {
    pub(super) addresses: HashMap<BufferId, u32>,
    /// The most bytes that are in use at once, and a moment at which they are.
    pub(super) peak: (u32, u32),
    /// The buffer for which there was no room.
    pub(super) failed: Option<BufferId>,
}

/// How many living buffers that are only sent, and only received, lie in each bank.
struct Exchanged([[u32; 64]; 2]);

impl Exchanged {
    fn side(buffer: &Buffer) -> Option<usize> {
        (buffer.is_sent != buffer.is_received).then_some(buffer.is_received.into())
    }

    fn count(&mut self, buffer: &Buffer, address: u32, change: i32) {
        let banks = address / BANK_BYTES..(address + footprint(buffer)).div_ceil(BANK_BYTES);
        for (side, bank) in Self::side(buffer)
            .into_iter()
            .flat_map(|side| banks.clone().map(move |it| (side, it)))
        {
            let count = &mut self.0[side][bank as usize];
            *count = count.wrapping_add_signed(change);
        }
    }

    /// The banks in which a buffer would meet one of the other side.
    fn opposed(&self, buffer: &Buffer) -> impl Iterator<Item = Range<Address>> {
        let counts = Self::side(buffer).map_or(&[][..], |side| &self.0[1 - side]);
        let banks = (0..).zip(counts).filter(|(_, count)| **count != 0);
        banks.map(|(bank, _)| Address(bank * BANK_BYTES)..Address((bank + 1) * BANK_BYTES))
    }
}

/// Places buffers from `floor` on. A tile cannot send from a memory element while it receives into it,
/// so what is sent is kept apart from what is received, if there is room for that.
pub(super) fn allocate(
    target: Target,
    buffers: &[Buffer],
    ids: &[BufferId],
    floor: u32,
) -> Allocation {
    match attempt(target, buffers, ids.into(), floor, true) {
        Allocation {
            failed: Some(_), ..
        } => attempt(target, buffers, ids.into(), floor, false),
        allocation => allocation,
    }
}

/// Among buffers that are born together, the choosiest go first.
fn attempt(
    target: Target,
    buffers: &[Buffer],
    mut ids: Vec<BufferId>,
    floor: u32,
    keeps_apart: bool,
) -> Allocation {
    let buffer = |id: BufferId| &buffers[id as usize];
    ids.sort_by_key(|&id| {
        (
            buffer(id).life.start,
            !buffer(id).interleaved,
            Reverse(buffer(id).life.end),
            Reverse(buffer(id).bytes),
        )
    });
    let mut free = FreeMemory::new(Address(floor)..target.memory().end);
    let mut allocation = Allocation {
        addresses: HashMap::default(),
        peak: (0, 0),
        failed: None,
    };
    let (mut living, mut used) = (BinaryHeap::<Reverse<(u32, u32, BufferId)>>::new(), 0);
    let mut exchanged = Exchanged([[0; _]; _]);
    for id in ids {
        let new = buffer(id);
        while let Some(&Reverse((_, start, dead))) = living
            .peek()
            .filter(|&&Reverse((death, ..))| death <= new.life.start)
        {
            living.pop();
            let end = start + footprint(buffer(dead));
            exchanged.count(buffer(dead), start, -1);
            free.give(Address(start)..Address(end));
            used -= end - start;
        }
        let avoided = new.avoids.iter().filter_map(|&other| {
            let start = Address(*allocation.addresses.get(&other)?);
            Some(start..start + footprint(buffer(other)) + buffer(other).over_read)
        });
        let tables = (new.avoids_tables).then_some(target.memory().start..Address(floor));
        let opposed = exchanged.opposed(new).filter(|_| keeps_apart);
        // What the new buffer reads past its end must not reach those elements either.
        let barred = avoided.chain(tables).chain(opposed).map(|range| {
            let elements = target.elements(&range);
            Address(elements.start.0.saturating_sub(new.over_read))..elements.end
        });
        let Some(Address(address)) = free.without(barred).lowest(&request(target, new)) else {
            allocation.peak = (used, new.life.start);
            allocation.failed = Some(id);
            break;
        };
        free.take(&(Address(address)..Address(address + footprint(new))));
        living.push(Reverse((new.life.end, address, id)));
        exchanged.count(new, address, 1);
        allocation.addresses.insert(id, address);
        used += footprint(new);
        allocation.peak = allocation.peak.max((used, new.life.start));
    }
    allocation
}

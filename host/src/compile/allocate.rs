//! Giving the buffers of one tile their addresses: the lowest that fits each, in order of first use.

use super::storage::{Buffer, BufferId};
use crate::{FreeMemory, RoomRequest};
use foldhash::HashMap;
use ipu_isa::{Address, Target};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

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

/// Places buffers from `floor` on. Among those that are born together, the choosiest go first.
pub(super) fn allocate(
    target: Target,
    buffers: &[Buffer],
    mut ids: Vec<BufferId>,
    floor: u32,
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
    let (mut living, mut used) = (BinaryHeap::<Reverse<(u32, u32, u32)>>::new(), 0);
    for id in ids {
        let new = buffer(id);
        while let Some(&Reverse((_, start, end))) = living
            .peek()
            .filter(|&&Reverse((death, ..))| death <= new.life.start)
        {
            living.pop();
            free.give(Address(start)..Address(end));
            used -= end - start;
        }
        let avoided = new.avoids.iter().filter_map(|&other| {
            let start = Address(*allocation.addresses.get(&other)?);
            Some(start..start + footprint(buffer(other)) + buffer(other).over_read)
        });
        let tables = (new.avoids_tables).then_some(target.memory().start..Address(floor));
        // What the new buffer reads past its end must not reach those elements either.
        let barred = avoided.chain(tables).map(|range| {
            let elements = target.elements(&range);
            Address(elements.start.0.saturating_sub(new.over_read))..elements.end
        });
        let Some(Address(address)) = free.without(barred).lowest(&request(target, new)) else {
            allocation.peak = (used, new.life.start);
            allocation.failed = Some(id);
            break;
        };
        free.take(&(Address(address)..Address(address + footprint(new))));
        living.push(Reverse((new.life.end, address, address + footprint(new))));
        allocation.addresses.insert(id, address);
        used += footprint(new);
        allocation.peak = allocation.peak.max((used, new.life.start));
    }
    allocation
}

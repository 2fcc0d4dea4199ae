//! Giving the buffers of one tile their addresses: the lowest that fits each, in order of first use.

use super::storage::{Buffer, BufferId};
use foldhash::HashMap;
use ipu_isa::{Address, Target};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

/// The free ranges of a tile, by their starts.
struct FreeList(BTreeMap<u32, u32>);

impl FreeList {
    fn take(&mut self, range: Range<u32>) {
        let Some((&start, &end)) = self.0.range(..=range.start).next_back() else {
            return;
        };
        self.0.remove(&start);
        self.0.extend(
            [(start, range.start), (range.end, end)]
                .into_iter()
                .filter(|(start, end)| start < end),
        );
    }

    fn give(&mut self, Range { mut start, end }: Range<u32>) {
        let end = self.0.remove(&end).unwrap_or(end);
        if let Some((&before, _)) = self
            .0
            .range(..start)
            .next_back()
            .filter(|(_, before_end)| **before_end == start)
        {
            start = before;
        }
        self.0.insert(start, end);
    }
}

/// The bytes that a buffer takes. Even an empty one has an address of its own.
pub(super) fn footprint(buffer: &Buffer) -> u32 {
    buffer.bytes.max(1).next_multiple_of(8)
}

/// The whole memory elements that a buffer's accesses reach.
fn elements(target: Target, buffer: &Buffer, address: u32) -> Range<u32> {
    let last = (address + footprint(buffer)).saturating_add(buffer.over_read) - 1;
    let element = |address| target.element(Address(address)).unwrap_or(target.memory());
    element(address).start.0..element(last).end.0
}

/// The lowest place for a buffer outside the barred ranges.
fn fit(target: Target, free: &FreeList, buffer: &Buffer, barred: &[Range<u32>]) -> Option<u32> {
    let floor = if buffer.interleaved {
        target.interleaved().start.0
    } else {
        0
    };
    let reach = footprint(buffer).saturating_add(buffer.over_read);
    let highest = target.memory().end.0.checked_sub(reach)?;
    free.0.iter().find_map(|(&start, &end)| {
        let mut address = start.max(floor);
        loop {
            address = address.next_multiple_of(buffer.align);
            if address > highest || address + footprint(buffer) > end {
                return None;
            }
            match barred
                .iter()
                .find(|range| range.start < address + reach && address < range.end)
            {
                Some(range) => address = range.end,
                None => return Some(address),
            }
        }
    })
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
    let mut free = FreeList(BTreeMap::from([(floor, target.memory().end.0)]));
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
            free.give(start..end);
            used -= end - start;
        }
        let placed = new.apart.iter().filter_map(|other| {
            Some(elements(
                target,
                buffer(*other),
                *allocation.addresses.get(other)?,
            ))
        });
        let Some(address) = fit(target, &free, new, &placed.collect::<Vec<_>>()) else {
            allocation.peak = (used, new.life.start);
            allocation.failed = Some(id);
            break;
        };
        free.take(address..address + footprint(new));
        living.push(Reverse((new.life.end, address, address + footprint(new))));
        allocation.addresses.insert(id, address);
        used += footprint(new);
        allocation.peak = allocation.peak.max((used, new.life.start));
    }
    allocation
}

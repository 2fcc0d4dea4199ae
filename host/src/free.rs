//! The part of a tile's memory that nothing has been put in yet.

use ipu_isa::{Address, Target};
use std::ops::Range;

/// The free list of a tile, from which graphs and case files alike get their addresses.
#[derive(Clone, Debug)]
pub struct FreeMemory {
    /// In order of address. No two touch.
    gaps: Vec<Range<Address>>,
}

/// A block to find room for in [`FreeMemory`].
#[derive(Clone, Debug)]
pub struct RoomRequest {
    /// Its size.
    pub bytes: u32,
    /// The alignment of its start.
    pub align: u32,
    /// The addresses that it may have.
    pub within: Range<Address>,
}

impl FreeMemory {
    /// All of `range`.
    pub fn new(range: Range<Address>) -> Self {
        Self { gaps: vec![range] }
    }

    /// Takes whatever is free of `range`.
    pub fn take(&mut self, range: &Range<Address>) {
        let first = self.gaps.partition_point(|gap| gap.end <= range.start);
        let end = self.gaps.partition_point(|gap| gap.start < range.end);
        if first < end && !range.is_empty() {
            let below = self.gaps[first].start..range.start;
            let rest = [below, range.end..self.gaps[end - 1].end].into_iter();
            (self.gaps).splice(first..end, rest.filter(|gap| !gap.is_empty()));
        }
    }

    /// Gives back what was taken.
    pub(crate) fn give(&mut self, range: Range<Address>) {
        let first = self.gaps.partition_point(|gap| gap.end < range.start);
        let end = self.gaps.partition_point(|gap| gap.start <= range.end);
        let touching = self.gaps[first..end].iter();
        let joined = touching.fold(range, |a, b| a.start.min(b.start)..a.end.max(b.end));
        self.gaps.splice(first..end, [joined]);
    }

    /// What is free outside `ranges`.
    #[must_use]
    pub fn without(&self, ranges: impl IntoIterator<Item = Range<Address>>) -> Self {
        let mut rest = self.clone();
        ranges.into_iter().for_each(|range| rest.take(&range));
        rest
    }

    /// The lowest place that fits.
    pub fn lowest(&self, request: &RoomRequest) -> Option<Address> {
        self.gaps.iter().find_map(|gap| request.start_in(gap))
    }

    /// The lowest place whose memory elements are wholly free.
    pub fn alone(&self, target: Target, request: &RoomRequest) -> Option<Address> {
        self.gaps.iter().find_map(|gap| {
            let [below, above] = [gap.start, gap.end].map(|at| target.elements(&(at..at)));
            request.start_in(&(below.end..above.start))
        })
    }

    /// The highest place that fits.
    pub fn highest(&self, request: &RoomRequest) -> Option<Address> {
        let gap = (self.gaps.iter()).rfind(|gap| request.start_in(gap).is_some())?;
        let last = gap.end.min(request.within.end).0 - request.bytes;
        Some(Address(last - last % request.align))
    }

    /// The size of the largest gap inside `within`.
    pub fn largest(&self, within: &Range<Address>) -> u32 {
        let size = |gap: &Range<Address>| {
            (gap.end.min(within.end).0).saturating_sub(gap.start.max(within.start).0)
        };
        self.gaps.iter().map(size).max().unwrap_or(0)
    }
}

impl RoomRequest {
    /// At least one 64-bit word, so that even empty data has an address of its own.
    pub fn new(bytes: u32, align: u32, within: Range<Address>) -> Self {
        Self {
            bytes: bytes.clamp(1, u32::MAX / 2).next_multiple_of(8),
            align: align.max(8),
            within,
        }
    }

    fn start_in(&self, gap: &Range<Address>) -> Option<Address> {
        let start = (gap.start.max(self.within.start).0).checked_next_multiple_of(self.align)?;
        let end = Address(start.checked_add(self.bytes)?);
        (end <= gap.end.min(self.within.end)).then_some(Address(start))
    }
}

//! The part of a tile's memory that nothing has been put in yet.

use std::ops::Range;

use ipu_isa::{Address, Target};

use super::Density;

/// The gaps, in order of address.
#[derive(Clone, Debug)]
pub(super) struct FreeMemory {
    target: Target,
    gaps: Vec<Range<Address>>,
}

/// A block to find room for.
#[derive(Clone, Debug)]
pub(super) struct Request {
    pub(super) bytes: u32,
    pub(super) align: u32,
    pub(super) within: Range<Address>,
}

impl FreeMemory {
    pub(super) fn new(target: Target) -> Self {
        Self {
            target,
            gaps: vec![target.memory()],
        }
    }

    pub(super) fn take(&mut self, range: &Range<Address>) {
        let pieces = self.gaps.iter().flat_map(|gap| {
            [
                gap.start..gap.end.min(range.start),
                gap.start.max(range.end)..gap.end,
            ]
        });
        if !range.is_empty() {
            self.gaps = pieces.filter(|piece| !piece.is_empty()).collect();
        }
    }

    /// Takes every memory element that `range` touches.
    pub(super) fn take_elements(&mut self, range: &Range<Address>) {
        let start = self.element_start(range.start);
        self.take(&(start..self.next_element(range.end)));
    }

    /// Takes elements of the block's own if the density asks for that and there are any.
    pub(super) fn allocate(&mut self, request: &Request, density: Density) -> Option<Address> {
        let alone = (density == Density::Spread).then(|| self.alone(request));
        alone.flatten().or_else(|| self.lowest(request))
    }

    /// Takes the lowest place that fits.
    pub(super) fn lowest(&mut self, request: &Request) -> Option<Address> {
        let start = self.gaps.iter().find_map(|gap| request.start_in(gap))?;
        Some(self.claim(start, request))
    }

    /// Takes the lowest place whose memory elements are wholly free.
    pub(super) fn alone(&mut self, request: &Request) -> Option<Address> {
        let whole =
            |gap: &Range<Address>| self.next_element(gap.start)..self.element_start(gap.end);
        let start = self
            .gaps
            .iter()
            .find_map(|gap| request.start_in(&whole(gap)))?;
        Some(self.claim(start, request))
    }

    /// Takes the highest place that fits.
    pub(super) fn highest(&mut self, request: &Request) -> Option<Address> {
        let gap = self
            .gaps
            .iter()
            .rfind(|gap| request.start_in(gap).is_some())?;
        let last = gap.end.min(request.within.end).0 - request.bytes;
        Some(self.claim(Address(last - last % request.align), request))
    }

    /// The size of the largest gap inside `within`.
    pub(super) fn largest(&self, within: &Range<Address>) -> u32 {
        let size = |gap: &Range<Address>| {
            gap.end
                .min(within.end)
                .0
                .saturating_sub(gap.start.max(within.start).0)
        };
        self.gaps.iter().map(size).max().unwrap_or(0)
    }

    fn claim(&mut self, start: Address, request: &Request) -> Address {
        self.take(&(start..start + request.bytes));
        start
    }

    fn element_start(&self, address: Address) -> Address {
        self.target
            .element(address)
            .map_or(address, |element| element.start)
    }

    fn next_element(&self, address: Address) -> Address {
        let inside = self
            .target
            .element(address)
            .filter(|element| element.start < address);
        inside.map_or(address, |element| element.end)
    }
}

impl Request {
    /// At least one 64-bit word, so that even empty data has an address of its own.
    pub(super) fn new(bytes: u32, align: u32, within: Range<Address>) -> Self {
        let bytes = bytes.clamp(1, u32::MAX / 2).next_multiple_of(8);
        Self {
            bytes,
            align: align.max(8),
            within,
        }
    }

    fn start_in(&self, gap: &Range<Address>) -> Option<Address> {
        let start = Address(
            gap.start
                .max(self.within.start)
                .0
                .next_multiple_of(self.align),
        );
        (start + self.bytes <= gap.end.min(self.within.end)).then_some(start)
    }
}

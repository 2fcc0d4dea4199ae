//! A set of addresses that answers quickly.

use std::ops::Range;

use ipu_isa::Address;

/// Readable memory, of which all or none is writable.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Zone {
    pub(crate) start: Address,
    pub(crate) end: Address,
    pub(crate) is_writable: bool,
}

impl Zone {
    #[inline(always)]
    pub(crate) fn covers(&self, address: Address, size: u32) -> bool {
        self.start <= address && address + size <= self.end
    }
}

/// Ranges in order, of which none is empty and no two touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ranges(Vec<Range<Address>>);

impl Ranges {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Range<Address>> {
        self.0.iter().cloned()
    }

    /// What it has of a range.
    pub(crate) fn parts(&self, of: Range<Address>) -> impl Iterator<Item = Range<Address>> {
        let later = &self.0[self.0.partition_point(|range| range.end <= of.start)..];
        let touching = later.iter().take_while(move |range| range.start < of.end);
        touching.map(move |range| range.start.max(of.start)..range.end.min(of.end))
    }

    /// Whether it has all of `size` bytes.
    #[inline]
    pub(crate) fn covers(&self, address: Address, size: u32) -> bool {
        self.reaching(address)
            .is_some_and(|range| range.start <= address && address + size <= range.end)
    }

    /// Whether it has any of them.
    #[inline]
    pub(crate) fn touches(&self, address: Address, size: u32) -> bool {
        self.reaching(address)
            .is_some_and(|range| range.start < address + size)
    }

    /// The part of a zone around an address that it has nothing of. It must not have the address.
    pub(crate) fn gap(&self, zone: Zone, address: Address) -> Zone {
        let (below, above) = (self.0).split_at(self.0.partition_point(|it| it.end <= address));
        Zone {
            start: below.last().map_or(zone.start, |it| it.end.max(zone.start)),
            end: above.first().map_or(zone.end, |it| it.start.min(zone.end)),
            ..zone
        }
    }

    /// Its ranges in order, cut at the edges of the subset that is writable.
    pub(crate) fn zones(&self, writable: &Self) -> Vec<Zone> {
        let zone = |start, end, is_writable| Zone {
            start,
            end,
            is_writable,
        };
        let (mut parts, mut inner) = (Vec::new(), writable.0.iter().peekable());
        for range in &self.0 {
            let mut start = range.start;
            while let Some(part) = inner.next_if(|part| part.end <= range.end) {
                parts.extend([
                    zone(start, part.start, false),
                    zone(part.start, part.end, true),
                ]);
                start = part.end;
            }
            parts.push(zone(start, range.end, false));
        }
        parts.retain(|zone| zone.start < zone.end);
        parts
    }

    /// The first range that ends after `address`.
    #[inline]
    fn reaching(&self, address: Address) -> Option<&Range<Address>> {
        self.0
            .get(self.0.partition_point(|range| range.end <= address))
    }
}

impl FromIterator<Range<Address>> for Ranges {
    fn from_iter<I: IntoIterator<Item = Range<Address>>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges
            .into_iter()
            .filter(|range| !range.is_empty())
            .collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            if joins {
                kept.end = kept.end.max(next.end);
            }
            joins
        });
        Self(ranges)
    }
}

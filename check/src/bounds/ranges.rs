//! A set of addresses that answers quickly.

use std::ops::Range;

use ipu_isa::Address;

/// Ranges in order, of which none is empty and no two touch.
#[derive(Clone, Debug, Default)]
pub(super) struct Ranges(Vec<Range<Address>>);

impl Ranges {
    /// Whether it has all of `size` bytes.
    #[inline]
    pub(super) fn covers(&self, address: Address, size: u32) -> bool {
        self.reaching(address)
            .is_some_and(|range| range.start <= address && address + size <= range.end)
    }

    /// Whether it has any of them.
    #[inline]
    pub(super) fn touches(&self, address: Address, size: u32) -> bool {
        self.reaching(address)
            .is_some_and(|range| range.start < address + size)
    }

    /// Its ranges, cut at the edges of a subset, each with whether the subset has it.
    pub(super) fn split(&self, subset: &Self) -> Vec<(Range<Address>, bool)> {
        let (mut parts, mut inner) = (Vec::new(), subset.0.iter().peekable());
        for range in &self.0 {
            let mut start = range.start;
            while let Some(part) = inner.next_if(|part| part.end <= range.end) {
                parts.extend([(start..part.start, false), (part.clone(), true)]);
                start = part.end;
            }
            parts.push((start..range.end, false));
        }
        parts.retain(|(range, _)| !range.is_empty());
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

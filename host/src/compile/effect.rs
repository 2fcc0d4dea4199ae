//! What part of a program does to memory: the bytes that it needs from before, and those it fills.

use super::storage::{BufferId, Segment};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// Bytes of buffers as disjoint ranges, by their starts. The buffer is a position's high half.
#[derive(Clone, Debug, Default)]
struct Bytes(BTreeMap<u64, u64>);

fn positions(buffer: BufferId, bytes: Range<u32>) -> Range<u64> {
    let base = u64::from(buffer) << 32;
    base + u64::from(bytes.start)..base + u64::from(bytes.end)
}

impl Bytes {
    fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|(&start, &end)| start..end)
    }

    fn insert(&mut self, Range { mut start, mut end }: Range<u64>) {
        while let Some((&from, &to)) = self.0.range(..=end).next_back() {
            if from <= start && end <= to {
                return;
            } else if to < start {
                break;
            }
            self.0.remove(&from);
            (start, end) = (start.min(from), end.max(to));
        }
        self.0.insert(start, end);
    }

    /// Adds the parts of a range that `other` lacks.
    fn insert_except(&mut self, Range { start, mut end }: Range<u64>, other: &Self) {
        for (&from, &to) in other.0.range(..end).rev() {
            if to <= start {
                break;
            } else if to < end {
                self.insert(to..end);
            }
            end = from;
        }
        if start < end {
            self.insert(start..end);
        }
    }

    fn except(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        self.ranges()
            .for_each(|range| rest.insert_except(range, other));
        rest
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Effect {
    /// What it may read before it has written it.
    needs: Bytes,
    /// What it is sure to write.
    fills: Bytes,
}

impl Effect {
    /// That of reading these segments, each with the size of its elements. A strided read counts as
    /// one of all bytes from its first element to its last.
    pub(super) fn of_reads(reads: impl IntoIterator<Item = (Segment, u32)>) -> Self {
        let mut ranges = Vec::from_iter(reads.into_iter().map(|(segment, size)| {
            let end = segment.offset + (segment.len - 1) * segment.stride + size;
            let Range { start, end } = positions(segment.buffer, segment.offset..end);
            (start, end)
        }));
        ranges.par_sort_unstable();
        ranges.dedup_by(|&mut (start, end), (_, reach)| {
            let is_joined = start <= *reach;
            if is_joined {
                *reach = end.max(*reach);
            }
            is_joined
        });
        Self {
            needs: Bytes(BTreeMap::from_iter(ranges)),
            fills: Bytes::default(),
        }
    }

    pub(super) fn write(&mut self, buffer: BufferId, bytes: Range<u32>) {
        self.fills.insert(positions(buffer, bytes));
    }

    /// Follows it with a part that may not run.
    pub(super) fn then_maybe(&mut self, next: &Self) {
        for range in next.needs.ranges() {
            self.needs.insert_except(range, &self.fills);
        }
    }

    /// Follows it with a part that runs.
    pub(super) fn then(&mut self, next: &Self) {
        self.then_maybe(next);
        next.fills
            .ranges()
            .for_each(|range| self.fills.insert(range));
    }

    /// Makes it the effect of running either it or the other.
    pub(super) fn or(&mut self, other: &Self) {
        other
            .needs
            .ranges()
            .for_each(|range| self.needs.insert(range));
        self.fills = self.fills.except(&self.fills.except(&other.fills));
    }

    /// The buffers of which it needs anything. They may repeat.
    pub(super) fn needed(&self) -> impl Iterator<Item = BufferId> {
        self.needs.0.keys().map(|start| (start >> 32) as BufferId)
    }
}

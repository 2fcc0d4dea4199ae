//! When the accesses of an attempt were due. Two workers may share a word after all, if they were
//! emulated in the order of their cycles, as when one reads ahead into what another stored long ago.

use crate::AccessKind;
use crate::state::lanes_of;
use std::ops::RangeInclusive;

/// With more uses of shared words, they are taken to race.
const MOST_USES: usize = 256;

/// An access of some workers, in one issue or in the passes of a loop.
pub(super) struct Record {
    /// Each member's first address.
    pub(super) start: [u32; 8],
    /// The earliest and the latest cycle in which a member begins.
    pub(super) cycles: [u64; 2],
    pub(super) stride: i32,
    pub(super) passes: u16,
    /// The cycles of a pass, or 0 for one issue.
    pub(super) period: u16,
    pub(super) size: u8,
    pub(super) kind: AccessKind,
    pub(super) members: u8,
}

/// A use of a shared word, at some time within `cycles`.
struct Use {
    address: u32,
    lane: usize,
    stores: bool,
    cycles: RangeInclusive<u64>,
}

impl Record {
    /// A worker's lowest and highest address.
    pub(super) fn ends(&self, lane: usize) -> [u32; 2] {
        let first = self.start[lane];
        let last = first.wrapping_add_signed(self.stride * (i32::from(self.passes) - 1));
        [first.min(last), first.max(last)]
    }

    /// The passes in which a worker may use the word at an address.
    fn passes_at(&self, lane: usize, address: u32) -> Option<RangeInclusive<u32>> {
        let ([first, last], stride, size) = (self.ends(lane), self.stride, u32::from(self.size));
        (first & !3..last + size).contains(&address).then_some(())?;
        if stride <= 0 || size < 4 {
            return Some(0..=u32::from(self.passes) - 1);
        }
        let (pass, offset) = (
            (address - first) / stride as u32,
            (address - first) % stride as u32,
        );
        (offset < size).then_some(pass..=pass)
    }
}

/// Whether the records, which are in the order of emulation, use these words in time order too.
pub(super) fn is_kept(
    records: &[Record],
    addresses: &[u32],
    is_shared: impl Fn(u32) -> bool,
) -> bool {
    let mut uses = Vec::<Use>::new();
    for record in records {
        let Record {
            start,
            size,
            kind,
            period,
            cycles: [earliest, latest],
            ..
        } = *record;
        for lane in lanes_of(record.members) {
            if period == 0
                && !(0..u32::from(size))
                    .step_by(4)
                    .any(|it| is_shared(start[lane] + it))
            {
                continue;
            }
            for &address in addresses {
                let Some(passes) = record.passes_at(lane, address) else {
                    continue;
                };
                let [first, last] = [*passes.start(), passes.end() + 1]
                    .map(|pass| u64::from(pass) * u64::from(period));
                let stores = kind == AccessKind::Store;
                let own = Use {
                    address,
                    lane,
                    stores,
                    cycles: earliest + first..=latest + last,
                };
                let overtakes = |earlier: &Use| {
                    earlier.address == address
                        && earlier.lane != lane
                        && (stores || earlier.stores)
                        && earlier.cycles.end() >= own.cycles.start()
                };
                if uses.len() == MOST_USES || uses.iter().any(overtakes) {
                    return false;
                }
                uses.push(own);
            }
        }
    }
    true
}

//! Whether a loop's accesses are free of faults, and may be made with all loads before all stores.

use super::pointers::Access;
use crate::AccessKind;
use crate::main_pipe::{Data, Reach};
use crate::memory::Map;
use crate::state::{Core, Row};
use crate::vector::{Group, Lanes, Wide};
use ipu_isa::{BANK_BYTES, WORKERS};

/// A longer stride leaves memory in one pass. Multiples of a shorter one cannot overflow.
const LONGEST_STRIDE: u32 = 1 << 20;

/// The addresses of one access in all passes.
pub(super) struct Stream {
    /// For each worker. Other lanes hold 0, which is far from any address.
    pub(super) start: Row,
    pub(super) stride: i32,
    pub(super) data: Data,
    pub(super) size: u32,
    bundle: u8,
    stores: bool,
    /// The least and the greatest address.
    ends: [Row; 2],
}

impl Stream {
    /// Fails unless every address is plainly valid.
    #[inline(always)]
    pub(super) fn new<W: Wide>(
        access: &Access,
        group: &Group<W>,
        core: &Core,
        reach: &Reach<W>,
        passes: u32,
    ) -> Option<Self> {
        let stride = match access.stride.constant() {
            Some(stride) => stride,
            None => group.uniform(access.stride.read(core))?,
        };
        let (stride, size) = (stride as i32, access.data.size());
        let length = stride.unsigned_abs();
        (length < LONGEST_STRIDE && length & (size - 1) == 0).then_some(())?;
        (length != 0 || !access.stores).then_some(())?;
        let start = access.start.read::<W>(core);
        let last = start.offset((stride as u32).wrapping_mul(passes - 1));
        let doubt = reach.doubt(core.map, start, access.data);
        let doubt = doubt.or(reach.doubt(core.map, last, access.data));
        (!group.any(doubt)).then_some(())?;
        let (start, last) = (group.only(start), group.only(last));
        let ends = [start.least(last), start.most(last)];
        Some(Self {
            start: start.to_row(),
            stride,
            data: access.data,
            size,
            bundle: access.bundle,
            stores: access.stores,
            ends: [ends[0].to_row(), ends[1].to_row()],
        })
    }

    /// As the log and a monitor know it.
    pub(super) const fn described(&self) -> crate::Stream {
        crate::Stream {
            kind: if self.stores {
                AccessKind::Store
            } else {
                AccessKind::Load
            },
            size: self.size,
            stride: self.stride,
            bundle: self.bundle,
            start: self.start,
        }
    }

    /// Non-zero where the two may ever be in one bank in one pass (manual 2.9.9).
    #[inline(always)]
    fn may_conflict<W: Wide>(&self, other: &Self, map: Map) -> W {
        let interleaved = W::splat(map.interleaved - 1);
        let [ours, theirs] = [&self.ends, &other.ends];
        let [ours, theirs] = [
            [W::from_row(&ours[0]), W::from_row(&ours[1])],
            [W::from_row(&theirs[0]), W::from_row(&theirs[1])],
        ];
        let element = interleaved
            .less(ours[1].least(theirs[1]))
            .select(W::splat(2 * BANK_BYTES - 1), W::splat(BANK_BYTES - 1));
        let mut disjoint = ours[1]
            .least(theirs[1])
            .or(element)
            .less(ours[0].most(theirs[0]));
        if self.stride % 8 == 0 && (self.stride - other.stride) % 16 == 0 {
            let alike = W::from_row(&self.start)
                .xor(W::from_row(&other.start))
                .mask(8);
            disjoint = disjoint.or(interleaved.less(ours[0].least(theirs[0])).and(alike));
        }
        disjoint.is_zero()
    }

    /// The least and the greatest address of all workers, in every lane.
    #[inline(always)]
    fn span<W: Wide>(&self, group: &Group<W>) -> [W; 2] {
        let mut span = [
            group.filled(W::from_row(&self.ends[0])),
            W::from_row(&self.ends[1]),
        ];
        for distance in [1, 2, 4] {
            let other = W::numbers().xor(W::splat(distance));
            span = [
                span[0].least(span[0].permute(other)),
                span[1].most(span[1].permute(other)),
            ];
        }
        span
    }

    /// Whether it comes anywhere near a span of accesses of so many bytes.
    #[inline(always)]
    fn enters<W: Wide>(&self, [lowest, highest]: [W; 2], size: u32, group: &Group<W>) -> bool {
        let [first, last] = [W::from_row(&self.ends[0]), W::from_row(&self.ends[1])];
        group.any((first.less(highest.offset(size))).and(lowest.less(last.offset(self.size))))
    }

    /// Whether all of each worker's bytes come before those of the next.
    #[inline(always)]
    fn ascends<W: Wide>(&self, group: &Group<W>) -> bool {
        let next = W::from_row(&self.ends[0]).permute(W::numbers().offset(1));
        let beyond = W::from_row(&self.ends[1]).offset(self.size);
        let has_next = W::numbers().less(W::splat(group.members.ilog2()));
        !group.any(next.less(beyond).and(has_next))
    }

    /// Whether these stores replace just what another access has loaded in the same pass.
    #[inline(always)]
    fn replaces<W: Wide>(&self, other: &Self, group: &Group<W>) -> bool {
        (!other.stores && other.bundle < self.bundle)
            && (self.stride, self.size) == (other.stride, other.size)
            && !group.any(W::from_row(&self.start).xor(W::from_row(&other.start)))
    }

    /// Whether the order of these stores and another access, by any two workers, may matter.
    #[inline(always)]
    fn may_meet<W: Wide>(&self, other: &Self, group: &Group<W>, passes: u32) -> bool {
        let alike = self.stride == other.stride;
        let (mut lowest, mut highest) = (W::from_row(&other.ends[0]), W::from_row(&other.ends[1]));
        let mut ends = [W::from_row(&self.ends[0]), W::from_row(&self.ends[1])];
        if alike && !other.stores {
            // Only a load that comes after a store matters, and one pass is like any other.
            let skipped = self.stride * i32::from(other.bundle < self.bundle);
            let start = W::from_row(&other.start);
            let first = start.offset(skipped as u32);
            let last = start.offset((self.stride * (passes as i32 - 1)) as u32);
            (lowest, highest) = (first.least(last), first.most(last));
            ends = [W::from_row(&self.start); 2];
        }
        let (beyond, is_self) = (highest.offset(other.size), std::ptr::eq(self, other));
        let (floor, ceiling) = (ends[0], group.only(ends[1].offset(self.size)));
        let mut near = [W::splat(0); WORKERS];
        for (lane, near) in (0..).zip(&mut near) {
            let worker = W::splat(lane);
            *near = (floor.permute(worker).less(beyond)).and(lowest.less(ceiling.permute(worker)));
            if is_self {
                *near = near.and(W::numbers().equals(worker).is_zero());
            }
        }
        let [a, b, c, d, e, f] = near;
        group.any(a.or(b).or(c).or(d).or(e).or(f)) && (!alike || self.may_align(other, group, near))
    }

    /// With equal strides, accesses that are `near` meet only at the same place within a stride.
    #[inline(always)]
    fn may_align<W: Wide>(&self, other: &Self, group: &Group<W>, near: [W; WORKERS]) -> bool {
        let length = self.stride.unsigned_abs();
        let (ours, theirs) = (
            phase::<W>(&self.start, length),
            phase::<W>(&other.start, length),
        );
        let mut met = W::splat(0);
        for (lane, near) in (0..).zip(near) {
            let ours = ours.permute(W::splat(lane));
            let overlap =
                (ours.less(theirs.offset(other.size))).and(theirs.less(ours.offset(self.size)));
            met = met.or(near.and(overlap));
        }
        group.any(met)
    }
}

/// Addresses modulo a stride. An access never straddles the next stride, as its size divides both.
#[inline(always)]
fn phase<W: Wide>(addresses: &Row, length: u32) -> W {
    if length.is_power_of_two() {
        return W::from_row(addresses).mask(length - 1);
    }
    let mut phases = *addresses;
    phases[..WORKERS].iter_mut().for_each(|it| *it %= length);
    W::from_row(&phases)
}

#[inline(always)]
pub(super) fn check<W: Wide>(
    streams: &[Stream],
    group: &Group<W>,
    map: Map,
    passes: u32,
) -> Option<()> {
    for (index, stream) in streams.iter().enumerate() {
        for other in streams[index + 1..]
            .iter()
            .take_while(|it| it.bundle == stream.bundle)
        {
            (!group.any(stream.may_conflict::<W>(other, map))).then_some(())?;
        }
        if !stream.stores {
            continue;
        }
        let span = stream.span(group);
        for (number, other) in streams.iter().enumerate() {
            let is_clear = match number == index {
                true => stream.ascends(group),
                false => {
                    other.stores && number < index
                        || !other.enters(span, stream.size, group)
                        || stream.replaces(other, group)
                }
            };
            let meets = || {
                W::out_of_line(
                    #[inline(always)]
                    || stream.may_meet(other, group, passes),
                )
            };
            (is_clear || !meets()).then_some(())?;
        }
    }
    Some(())
}

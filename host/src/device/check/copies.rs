//! The runtime's on-tile copies. They may move undefined bytes, but none outside their rows.

use super::bytes;
use crate::compile::movement::{LocalCopy, Unit};
use crate::compile::storage::{Segment, Storage};
use ipu_check::Checker;
use ipu_emulator::{Access, AccessKind, Context, Crew, Stream};
use ipu_isa::Address;
use std::ops::Range;

/// `count` pieces of `size` bytes.
#[derive(Clone, Copy, Debug)]
struct Pieces {
    start: u32,
    stride: u32,
    count: u32,
    size: u32,
}

impl Pieces {
    fn piece(self, index: u32) -> Range<Address> {
        bytes(self.start + index * self.stride, self.size)
    }

    /// Whether one of them lies within these bytes.
    fn any_within(self, address: u32, size: u32) -> bool {
        let index = (address.saturating_sub(self.start)).div_ceil(self.stride.max(1));
        let start = self.start + index.min(self.count - 1) * self.stride;
        address <= start && start + self.size <= address + size
    }
}

/// One job of a copy kernel.
#[derive(Clone, Debug)]
pub(super) struct Copy {
    state: Range<Address>,
    /// Sources and destinations, in equal pieces.
    rows: Vec<[Pieces; 2]>,
    /// The row that each context was last seen in.
    latest: [usize; Context::ALL.len()],
}

impl Copy {
    pub(super) fn new(storage: &Storage, copies: &[LocalCopy], state: Range<Address>) -> Self {
        let row = |&LocalCopy { unit, from, to }: &LocalCopy| {
            let pieces = |segment: Segment, size| Pieces {
                start: storage.buffer(segment.buffer).address + segment.offset,
                stride: segment.stride,
                count: segment.len,
                size,
            };
            match unit {
                Unit::Pair => [from, to].map(|side| pieces(side, 8)),
                Unit::Word => [from, to].map(|side| pieces(side, 4)),
                Unit::Half => [from, to].map(|side| pieces(side, 2)),
                Unit::Byte => [from, to].map(|side| pieces(side, 1)),
                Unit::TwoHalves => [from, to].map(|side| Pieces {
                    stride: side.stride / 2,
                    count: side.len * 2,
                    ..pieces(side, 2)
                }),
            }
        };
        Self {
            state,
            rows: copies.iter().map(row).collect(),
            latest: [0; _],
        }
    }

    /// Makes each destination byte as defined as its source.
    pub(super) fn carry(&self, checker: &mut Checker) {
        for &[from, to] in &self.rows {
            if from.stride == from.size && to.stride == to.size {
                let moved = checker.definedness(bytes(from.start, from.count * from.size));
                checker.set_definedness(Address(to.start), &moved);
                continue;
            }
            for index in 0..from.count {
                let moved = checker.definedness(from.piece(index));
                checker.set_definedness(to.piece(index).start, &moved);
            }
        }
    }

    /// How many of these passes come before the first with an access that it does not allow.
    pub(super) fn allowed(&mut self, crew: Crew, streams: &[Stream], mut passes: u32) -> u32 {
        for stream in streams {
            let mut access = Access::default();
            (access.kind, access.size) = (stream.kind, stream.size);
            for worker in crew.workers() {
                access.address = stream.address(worker);
                let stray = (0..passes).find(|_| {
                    let is_allowed = self.allows(worker, &access);
                    access.address.0 = access.address.0.wrapping_add_signed(stream.stride);
                    !is_allowed
                });
                passes = stray.unwrap_or(passes);
            }
        }
        passes
    }

    /// A piece smaller than a word is stored by reading and rewriting the word around it.
    pub(super) fn allows(&mut self, context: Context, access: &Access) -> bool {
        let is_load = access.kind == AccessKind::Load;
        if is_load && self.state.contains(&access.address) {
            return true;
        }
        let holds = |pieces: Pieces| {
            access.size <= pieces.size.max(4) && pieces.any_within(access.address.0, access.size)
        };
        let latest = &mut self.latest[context.index()];
        let found = (*latest..self.rows.len()).chain(0..*latest).find(|&row| {
            let [from, to] = self.rows[row];
            holds(to) || is_load && holds(from)
        });
        found.inspect(|&row| *latest = row).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_may_touch_only_its_own_pieces() {
        let halves = |start, stride| Pieces {
            start,
            stride,
            count: 3,
            size: 2,
        };
        let mut copy = Copy {
            state: bytes(0, 24),
            rows: vec![[halves(100, 2), halves(202, 8)]],
            latest: [0; _],
        };
        let mut allowed = |kind, size| {
            let mut access = Access::default();
            (access.kind, access.size) = (kind, size);
            Vec::from_iter((20..300).step_by(size as usize).filter(|&address| {
                access.address = Address(address);
                copy.allows(Context::WORKERS[0], &access)
            }))
        };
        assert_eq!(allowed(AccessKind::Store, 4), [200, 208, 216]);
        let loads = [20, 22, 100, 102, 104, 202, 210, 218];
        assert_eq!(allowed(AccessKind::Load, 2), loads);
    }
}

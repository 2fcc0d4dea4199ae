//! The accesses that an issue is about to make, for the access log and for a monitor.

use super::access_log::AccessLog;
use crate::decode::{Decoded, split};
use crate::main_pipe::{Data, Flow, MainPipe, Reach};
use crate::memory::Ram;
use crate::state::{Core, Row};
use crate::vector::{Lanes, Outside, Vector};
use crate::{AccessKind, Context, Crew, Issue, Round, Stream};
use ipu_isa::{Address, Cycles, MainOp};
use std::cell::RefCell;

/// Whether an issue loads or stores.
pub(super) const fn has_accesses(decoded: &Decoded) -> bool {
    use MainOp::*;
    matches!(decoded.main.op, ipu_isa::transfer_ops!()) && !matches!(decoded.main.op, Tapack)
}

/// An issue as a monitor is told of it.
#[inline(always)]
pub(super) fn issue(lane: usize, pc: u32, decoded: &Decoded) -> Issue {
    Issue {
        context: Context::from_index(lane),
        cycle: Cycles(0),
        pc: Address(pc),
        fetched: split(decoded.raw),
    }
}

/// An issue that some contexts are about to make.
pub(super) struct Preview<'a, L: Lanes> {
    pub(super) lanes: L,
    pub(super) decoded: &'a Decoded,
    pub(super) pc: u32,
    pub(super) reach: Reach<L::V>,
    /// How far the contexts have got beyond their `next` cycles.
    pub(super) elapsed: u64,
}

impl<L: Lanes> Preview<'_, L> {
    /// Notes its accesses, and says whether they can be made. Nothing else is changed.
    #[inline(always)]
    pub(super) fn find_accesses(
        &self,
        seen: &RefCell<Accesses>,
        core: &mut Core,
        ram: &mut Ram,
    ) -> bool {
        seen.borrow_mut().count = 0;
        if !has_accesses(self.decoded) {
            return true;
        }
        self.dry_run(
            self.decoded.main.op,
            core,
            ram,
            #[inline(always)]
            |_, stream| {
                let seen = &mut *seen.borrow_mut();
                seen.streams[seen.count] = stream;
                seen.count += 1;
            },
        )
    }

    /// The same for a load or a store, whose accesses go to `note`.
    #[inline(always)]
    pub(super) fn dry_run(
        &self,
        op: MainOp,
        core: &mut Core,
        ram: &mut Ram,
        note: impl Fn(&Ram, Stream) + Copy,
    ) -> bool {
        let lanes = Dry {
            lanes: self.lanes,
            note,
        };
        matches!(
            MainPipe::new(lanes, core, ram, self.decoded, self.pc, self.reach).transfer(op),
            Ok(Flow::Next)
        )
    }

    /// Tells the log and the monitor. Returns whether the issue may be made.
    #[inline(always)]
    pub(super) fn announce(
        &self,
        streams: &[Stream],
        core: &Core,
        outside: &mut Outside,
        log: Option<&AccessLog>,
    ) -> bool {
        let members = self.lanes.members();
        if let Some(monitor) = &mut outside.monitor {
            let round = Round {
                crew: Crew { members, core },
                issue: issue(members.trailing_zeros() as usize & 7, self.pc, self.decoded),
                streams,
                elapsed: self.elapsed,
            };
            if !monitor.follow(&round) {
                return false;
            }
        }
        if let Some(log) = log {
            for stream in streams {
                log.note_round(outside.ram, members, stream, self.elapsed);
            }
        }
        true
    }
}

/// Those of one issue.
#[derive(Default)]
pub(super) struct Accesses {
    streams: [Stream; 3],
    count: usize,
}

impl Accesses {
    #[inline(always)]
    pub(super) fn streams(&self) -> &[Stream] {
        &self.streams[..self.count]
    }
}

/// Contexts that only note their accesses.
#[derive(Clone, Copy)]
struct Dry<L, F> {
    lanes: L,
    note: F,
}

impl<L: Lanes, F: Fn(&Ram, Stream) + Copy> Lanes for Dry<L, F> {
    type V = L::V;
    #[inline(always)]
    fn get(self, row: &Row) -> L::V {
        self.lanes.get(row)
    }
    #[inline(always)]
    fn set(self, _: &mut Row, _: L::V) {}
    #[inline(always)]
    fn any(self, value: L::V) -> bool {
        self.lanes.any(value)
    }
    #[inline(always)]
    fn first(self, value: L::V) -> u32 {
        self.lanes.first(value)
    }
    #[inline(always)]
    fn members(self) -> u8 {
        self.lanes.members()
    }
    #[inline(always)]
    fn row(value: L::V) -> Row {
        L::row(value)
    }
    #[inline(always)]
    fn note(self, ram: &Ram, kind: AccessKind, address: L::V, data: Data) {
        (self.note)(
            ram,
            Stream {
                kind,
                size: data.size(),
                start: L::row(address),
                stride: 0,
                bundle: 0,
            },
        );
    }
    #[inline(always)]
    fn load32(self, _: &Ram, _: L::V) -> L::V {
        L::V::splat(0)
    }
    #[inline(always)]
    fn load64(self, _: &Ram, _: L::V) -> [L::V; 2] {
        [L::V::splat(0); 2]
    }
    #[inline(always)]
    fn store32(self, _: &mut Ram, _: L::V, _: L::V) {}
    #[inline(always)]
    fn store64(self, _: &mut Ram, _: L::V, _: [L::V; 2]) {}
    /// The issue itself finds that out.
    #[inline(always)]
    fn crosses(self, _: L::V, _: L::V) -> bool {
        false
    }
}

//! What a tile has put on the fabric since the last barrier. It holds a copy of the items, so that
//! the sender can go on and all receivers can read them at once.

use super::{Sending, Site, Spot};
use crate::port::{Change, Send};
use ipu_isa::{Address, Cycles};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A cycle of the chip's clock. Delays can take one below zero.
pub(super) type Time = i64;
/// Later than any run, yet safe to add a delay to.
pub(super) const NEVER: Time = 3 << 61;

pub(super) fn spot(site: Site, cycle: Time, pc: u32) -> Spot {
    Spot {
        cycle: Cycles(cycle.max(0) as u64),
        site,
        pc: Address(pc),
    }
}

#[derive(Debug)]
pub(super) struct Sent {
    pub(super) send: Send,
    /// Where its items are among the outlet's bytes.
    pub(super) offset: usize,
    /// Whether the host or some receiver has taken all of them.
    pub(super) is_taken: AtomicBool,
}

impl Clone for Sent {
    fn clone(&self) -> Self {
        Self {
            is_taken: self.is_taken.load(Relaxed).into(),
            ..*self
        }
    }
}

impl Send {
    pub(super) fn cycles(&self) -> Range<Time> {
        self.cycle as Time..self.cycle as Time + Time::from(self.items)
    }

    pub(super) fn bytes(&self) -> u32 {
        self.items * self.mode.item_bytes()
    }

    /// Where the item of this cycle is read.
    pub(super) fn address_in(&self, cycle: Time) -> u32 {
        self.address + (cycle - self.cycle as Time) as u32 * self.mode.item_bytes()
    }

    /// The items that it reads in some of its cycles.
    pub(super) fn part(&self, site: Site, cycles: Range<Time>) -> Sending {
        Sending {
            by: spot(site, cycles.start, self.pc),
            address: Address(self.address_in(cycles.start)),
            items: (cycles.end - cycles.start) as u32,
            item_bytes: self.mode.item_bytes(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Outlet {
    /// In the order of time.
    pub(super) sends: Vec<Sent>,
    pub(super) bytes: Vec<u8>,
    /// The tile's changes to the mux of its pair.
    pub(super) pair_mux: Vec<Change>,
    /// Both lists are complete up to this cycle.
    pub(super) known: Time,
}

impl Outlet {
    /// The positions of the sends to tiles that read in any of these cycles.
    pub(super) fn during(&self, cycles: &Range<Time>) -> impl Iterator<Item = usize> {
        let first = self
            .sends
            .partition_point(|sent| sent.send.cycles().end <= cycles.start);
        let end = if cycles.is_empty() {
            Time::MIN
        } else {
            cycles.end
        };
        (first..self.sends.len())
            .take_while(move |&index| self.sends[index].send.cycles().start < end)
            .filter(|&index| !self.sends[index].send.to_host)
    }

    /// Where the item that a send reads in this cycle is among the bytes.
    pub(super) fn offset(&self, index: usize, cycle: Time) -> usize {
        let Sent { send, offset, .. } = &self.sends[index];
        offset + (send.address_in(cycle) - send.address) as usize
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sends.is_empty() && self.pair_mux.len() < 2
    }

    /// Forgets all but its last change to the pair's mux, which may have undone one of the partner's.
    pub(super) fn clear(&mut self) {
        self.sends.clear();
        self.bytes.clear();
        self.pair_mux.drain(..self.pair_mux.len().saturating_sub(1));
    }
}

pub(super) fn overlap(a: &Range<Time>, b: &Range<Time>) -> Range<Time> {
    a.start.max(b.start)..a.end.min(b.end)
}

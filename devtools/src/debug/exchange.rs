//! One of a case's `tiles` under the debugger: the words that it sends and receives.

use std::ops::Range;
use std::sync::Arc;

use ipu_check::Sender;
use ipu_emulator::{AccessKind, Delivery, Sending, Spot};
use ipu_isa::{Address, Cycles};

use super::{Place, Watch};
use crate::run::{ChipRun, Part, sender};

/// Items that a tile reads for the exchange, or is given by it, one in each cycle.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// The cycle of the first.
    pub cycle: Cycles,
    /// The send, or the instruction that selected the sender.
    pub pc: Address,
    /// Where they lie on this tile.
    pub range: Range<Address>,
    /// 4 or 8.
    pub item_bytes: u32,
    /// Where the first comes from, if they are received.
    pub sender: Option<Sender>,
}

impl Transfer {
    fn new(at: Spot, address: Address, items: &Sending, sender: Option<Sender>) -> Self {
        Self {
            cycle: at.cycle,
            pc: at.pc,
            range: address..address + items.bytes(),
            item_bytes: items.item_bytes,
            sender,
        }
    }

    pub(super) fn kind(&self) -> AccessKind {
        match self.sender {
            Some(_) => AccessKind::Store,
            None => AccessKind::Load,
        }
    }

    /// The same with its cycles counted from `origin`.
    pub(super) fn since(mut self, origin: Cycles) -> Self {
        self.cycle = self.cycle - origin;
        if let Some(sender) = &mut self.sender {
            sender.site.cycle = sender.site.cycle - origin;
        }
        self
    }

    /// Each item that meets `bytes` within some cycles, cut to those bytes.
    fn items(self, bytes: &Range<Address>, cycles: &Range<Cycles>) -> impl Iterator<Item = Self> {
        let (start, size) = (self.range.start, self.item_bytes);
        let bytes = bytes.start.max(start)..bytes.end.min(self.range.end);
        let offset = |address: Address| address.0.saturating_sub(start.0);
        let first = u64::from(offset(bytes.start) / size).max((cycles.start - self.cycle).0);
        let end = u64::from(offset(bytes.end).div_ceil(size)).min((cycles.end - self.cycle).0);
        let item = move |index: u64| {
            let (offset, later) = (index as u32 * size, Cycles(index));
            let mut item = self.clone();
            item.cycle += later;
            item.range = bytes.start.max(start + offset)..bytes.end.min(start + offset + size);
            if let Some(sender) = &mut item.sender {
                sender.site.cycle += later;
                sender.address = sender.address + offset;
            }
            item
        };
        (first..end).map(item).filter(|item| !item.range.is_empty())
    }
}

/// A tile's share in the run of a chip.
#[derive(Clone, Debug)]
pub(super) struct Share {
    pub(super) chip: Arc<ChipRun>,
    /// Its place among the tiles.
    pub(super) index: usize,
}

impl Share {
    pub(super) fn part(&self) -> &Part {
        &self.chip.parts[self.index]
    }

    /// Its sends, and then what it receives.
    pub(super) fn transfers(&self) -> impl Iterator<Item = Transfer> {
        let traffic = &self.part().traffic;
        let sent = |it: &Sending| Transfer::new(it.by, it.address, it, None);
        let received =
            |it: &Delivery| Transfer::new(it.to, it.address, &it.from, Some(sender(it, 0)));
        (traffic.sent.iter().map(sent)).chain(traffic.received.iter().map(received))
    }

    /// The single items that set off a watchpoint within some cycles, in the order of time.
    pub(super) fn touches(
        &self,
        (places, watch): (&[Place], Watch),
        cycles: &Range<Cycles>,
    ) -> Vec<Transfer> {
        let mut items = Vec::new();
        for transfer in self.transfers().filter(|it| watch.covers(it.kind())) {
            for place in places {
                if let Place::Memory(bytes) = place {
                    items.extend(transfer.clone().items(bytes, cycles));
                }
            }
        }
        items.sort_by_key(|item| (item.cycle, item.sender.is_none()));
        items.dedup_by_key(|item| item.cycle);
        items
    }
}

//! Which of a worker's recent loads are used. A loop that reads ahead into another worker's share
//! drops what it reads, and that is no race.

use ipu_isa::Address;

use crate::history::Stamp;
use crate::plan::{self, Flow, MOVES, Plan};
use crate::registers::{RegisterSet, Slot, ones};

/// The words that are followed at once: one for each bit of a `u64`.
const WINDOW: usize = 64;
const HALF: usize = WINDOW / 2;
/// The most words that one issue loads.
const WIDEST: usize = 4;

/// One word of a load.
pub(crate) type Load = (Address, Stamp);

/// Where in the window the next load goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Window(u8);

impl Window {
    #[inline(always)]
    fn is_full(self) -> bool {
        usize::from(self.0) % HALF + WIDEST >= HALF
    }

    /// Makes room for the loads of an issue. Returns whether that has begun another half.
    #[inline(always)]
    fn turn(&mut self) -> bool {
        let is_full = self.is_full();
        if is_full {
            self.0 = (usize::from(self.0).next_multiple_of(HALF) % WINDOW) as u8;
        }
        is_full
    }

    /// Passes over an issue that loads so many words.
    #[inline(always)]
    pub(crate) fn skip(&mut self, words: u8) {
        self.turn();
        self.0 += words;
    }
}

/// The slots whose loads an issue can use, pass on or drop.
#[inline(always)]
pub(crate) fn touched(plan: &Plan) -> RegisterSet {
    plan.flow.used | plan.flow.moved | plan.flow.replaced | plan.transfer.filled()
}

/// The last loads of one worker, and the registers that their values have reached.
#[derive(Clone, Debug)]
pub(crate) struct Usage {
    loads: [Load; WINDOW],
    next: Window,
    /// The loads that have not been used yet.
    unused: u64,
    /// The slots whose values can depend on those.
    live: RegisterSet,
    /// By live slot: the loads that its value depends on.
    reached: [u64; Slot::IN_SET],
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            loads: [Load::default(); _],
            next: Window(0),
            unused: 0,
            live: RegisterSet::default(),
            reached: [0; _],
        }
    }
}

impl Usage {
    /// Forgets every load.
    pub(crate) fn clear(&mut self) {
        (self.unused, self.live) = Default::default();
    }

    pub(crate) fn window(&self) -> Window {
        self.next
    }

    /// Forgets every load, and goes on from this place.
    pub(crate) fn restart(&mut self, window: Window) {
        self.clear();
        self.next = window;
    }

    /// The words whose loads may yet be used.
    pub(crate) fn pending(&self) -> impl Iterator<Item = Address> {
        ones(self.behind(self.live)).map(|index| self.loads[index].0)
    }

    /// The slots that hold those. An issue changes nothing here if it [touches](touched) none of them
    /// and loads no writable word. `None` if any issue would.
    pub(crate) fn holders(&self) -> Option<RegisterSet> {
        let holders = (self.live.slots()).filter(|&slot| self.behind(slot.into()) != 0);
        (!self.next.is_full()).then(|| holders.collect())
    }

    /// The unused loads that these registers depend on.
    #[inline(always)]
    fn behind(&self, registers: RegisterSet) -> u64 {
        let reached = |slot: Slot| self.reached[slot.index() % Slot::IN_SET];
        let slots = (registers & self.live).slots();
        slots.fold(0, |loads, slot| loads | reached(slot)) & self.unused
    }

    /// Follows an issue up to its own loads, and hands over the earlier ones that it uses.
    #[inline(always)]
    pub(crate) fn issue<const QUICK: bool>(&mut self, plan: &Plan, mut on_use: impl FnMut(Load)) {
        let flow = &plan.flow;
        let mut used = self.behind(flow.used);
        if QUICK && (flow.moved & self.live).is_empty() {
            self.live = self.live - flow.replaced;
        } else if QUICK && flow.moves().len() == 2 {
            self.follow::<2>(flow);
        } else {
            self.follow::<MOVES>(flow);
        }
        self.live = self.live - plan.transfer.filled();
        let mut dropped = 0;
        if self.next.turn() {
            dropped = u64::from(u32::MAX) << self.next.0;
            used |= self.forget(dropped) & self.unused;
        }
        if used | dropped != 0 {
            for index in ones(used) {
                on_use(self.loads[index]);
            }
            self.unused &= !(used | dropped);
            if QUICK && self.unused == 0 {
                self.live = RegisterSet::default();
            }
        }
    }

    /// Follows at most `N` moves.
    #[inline(always)]
    fn follow<const N: usize>(&mut self, flow: &Flow) {
        let mut results = [0; N];
        for (result, step) in results.iter_mut().zip(flow.moves()) {
            *result = self.behind(step.from);
        }
        let mut live = self.live - flow.replaced;
        for (&result, step) in results.iter().zip(flow.moves()) {
            self.reached[step.to.index() % Slot::IN_SET] = result;
            if result != 0 {
                live |= step.replaced;
            }
        }
        self.live = live;
    }

    /// Takes the oldest loads out of the registers. Returns those that count as used.
    #[inline(never)]
    fn forget(&mut self, dropped: u64) -> u64 {
        let mut used = 0;
        for slot in self.live.slots() {
            let loads = &mut self.reached[slot.index()];
            // A value that has also met later loads is a sum in the making.
            if *loads & !dropped != 0 {
                used |= *loads & dropped;
            }
            *loads &= !dropped;
        }
        used
    }

    /// That issue has loaded `words` words, from `address` on.
    #[inline(always)]
    pub(crate) fn load(&mut self, load: &plan::Load, words: usize, (address, stamp): Load) {
        let first = usize::from(self.next.0) % WINDOW;
        for (word, slot) in load.slots.into_iter().enumerate().take(words) {
            let index = (first + word) % WINDOW;
            self.loads[index] = (address + 4 * word as u32, stamp);
            self.reached[slot.index() % Slot::IN_SET] = 1 << index;
        }
        self.unused |= ((1 << words) - 1) << first;
        self.live |= load.filled;
        self.next.0 += words as u8;
    }
}

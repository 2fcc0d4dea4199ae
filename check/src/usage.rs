//! Which of a worker's recent loads are used. A loop that reads ahead into another worker's share
//! drops what it reads, and that is no race.

use ipu_isa::Address;

use crate::history::Stamp;
use crate::plan::Plan;
use crate::registers::{RegisterSet, Slot, ones};

/// The words that are followed at once: one for each bit of a `u64`.
const WINDOW: usize = 64;
const HALF: usize = WINDOW / 2;

/// One word of a load.
pub(crate) type Load = (Address, Stamp);

/// The last loads of one worker, and the registers that their values have reached.
#[derive(Clone, Debug)]
pub(crate) struct Usage {
    loads: [Load; WINDOW],
    next: usize,
    /// The loads that have not been used yet.
    unused: u64,
    /// By slot: the loads that its value depends on.
    reached: [u64; Slot::COUNT],
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            loads: [Load::default(); _],
            next: 0,
            unused: 0,
            reached: [0; _],
        }
    }
}

impl Usage {
    /// Forgets every load.
    pub(crate) fn clear(&mut self) {
        (self.unused, self.reached) = (0, [0; _]);
    }

    #[inline]
    fn behind(&self, registers: RegisterSet) -> u64 {
        registers
            .slots()
            .fold(0, |loads, slot| loads | self.reached[slot.index()])
    }

    /// Follows an issue up to its own loads, and hands over the earlier ones that it uses.
    #[inline]
    pub(crate) fn issue(&mut self, plan: &Plan, mut on_use: impl FnMut(Load)) {
        let mut used = 0;
        if self.unused != 0 {
            used = self.behind(plan.used);
            let mut results = [0; 8];
            for (result, step) in results.iter_mut().zip(plan.moves()) {
                *result = self.behind(step.from) & self.unused;
            }
            for (result, step) in results.into_iter().zip(plan.moves()) {
                self.reached[step.to.index()] = result;
            }
            for slot in plan.loaded {
                self.reached[slot.index()] = 0;
            }
        }
        let mut dropped = 0;
        if self.next % HALF + plan.loaded.len() >= HALF {
            self.next = self.next.next_multiple_of(HALF) % WINDOW;
            dropped = u64::from(u32::MAX) << self.next;
            for loads in &mut self.reached {
                // A value that has also met later loads is a sum in the making.
                if *loads & !dropped != 0 {
                    used |= *loads & dropped;
                }
                *loads &= !dropped;
            }
        }
        for index in ones(used & self.unused) {
            on_use(self.loads[index]);
        }
        self.unused &= !(used | dropped);
    }

    /// That issue has loaded a word into `slot`.
    #[inline]
    pub(crate) fn load(&mut self, slot: Slot, load: Load) {
        self.loads[self.next] = load;
        self.reached[slot.index()] = 1 << self.next;
        self.unused |= 1 << self.next;
        self.next += 1;
    }
}

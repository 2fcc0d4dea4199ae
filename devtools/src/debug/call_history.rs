//! The open calls of every context at any cycle, found by replay when they are first asked for.

use ipu_check::CallStacks;
use ipu_emulator::Observer;
use ipu_isa::Cycles;

use super::checkpoints::Checkpoints;
use super::replay::Witness;
use super::timeline::Timeline;

const SPACING: Cycles = Cycles(1 << 14);
const CAPACITY: usize = 256;

/// The call stacks that are known. Only the strict engine shows calls, so the lead tile is spared them.
#[derive(Debug)]
pub(super) struct CallHistory {
    checkpoints: Checkpoints<CallStacks>,
    /// The last answer. The next question is likely to be about a cycle just after it.
    latest: (Cycles, CallStacks),
}

impl CallHistory {
    pub(super) fn new(start: Cycles) -> Self {
        let mut checkpoints = Checkpoints::new(start, CallStacks::new());
        checkpoints.configure(SPACING, CAPACITY);
        Self {
            latest: checkpoints.last().clone(),
            checkpoints,
        }
    }

    /// The stacks before a cycle that the lead tile has reached.
    pub(super) fn at(&mut self, cycle: Cycles, timeline: &Timeline) -> CallStacks {
        let saved = &self.checkpoints.all()[self.checkpoints.index_at(cycle)];
        if !(saved.0..=cycle).contains(&self.latest.0) {
            self.latest = saved.clone();
        }
        let (now, stacks) = &mut self.latest;
        if *now < cycle {
            let mut tile = timeline.tile_at(*now, None);
            while *now < cycle {
                let due = self.checkpoints.due();
                *now = due.min(cycle);
                timeline.replay(&mut tile, *now, stacks);
                if *now == due {
                    self.checkpoints.push(due, stacks.clone(), |_, _| {});
                }
            }
        }
        stacks.clone()
    }

    /// The run after this cycle has changed.
    pub(super) fn forget_after(&mut self, cycle: Cycles) {
        self.checkpoints.truncate(cycle);
        if self.latest.0 > cycle {
            self.latest = self.checkpoints.last().clone();
        }
    }
}

impl Witness for CallStacks {
    fn observer(&mut self) -> Option<&mut dyn Observer> {
        Some(self)
    }
}

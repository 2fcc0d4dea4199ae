//! Counting the issues and slots of a turn.

use super::step::RegionStep;
use crate::engine::ROUND;
use crate::engine::lockstep::Ran;
use crate::main_pipe::Reach;
use crate::state::{Core, lanes_of};
use crate::timing;
use crate::vector::Vector;
use ipu_isa::Slots;

/// How far the workers have got.
pub(in crate::engine) struct Progress<V> {
    /// The issues so far. While steps run, this counts those before the start of their region.
    pub(in crate::engine) issues: u64,
    /// The slots that issues have taken beyond their first.
    pub(in crate::engine) extra: u64,
    /// The last issue to take any, counted from 1, and how many it took.
    pub(in crate::engine) latest_extra: (u64, u64),
    /// Issues may begin in so many slots.
    pub(in crate::engine) budget: u64,
    /// The same until steps must return to the driver.
    pub(super) leash: u64,
    /// Announced issues stop before this address and any higher one.
    pub(in crate::engine) meeting: u32,
    /// Whether the aux halves of all regions so far are cheap for a single worker.
    pub(super) is_light: bool,
    /// Beyond all code that has been run.
    pub(in crate::engine) code_end: u32,
    /// Where the main half of the present issue has jumped to, or 0.
    pub(super) jump: u32,
    /// Of the region that is running.
    pub(in crate::engine) reach: Reach<V>,
}

impl<V: Vector> Progress<V> {
    #[inline(always)]
    pub(in crate::engine) fn new(budget: u64) -> Self {
        Self {
            issues: 0,
            extra: 0,
            latest_extra: (0, 0),
            budget,
            leash: 0,
            meeting: u32::MAX,
            is_light: true,
            code_end: 0,
            jump: 0,
            reach: Reach::nowhere(),
        }
    }

    #[inline(always)]
    pub(in crate::engine) const fn slots(&self) -> u64 {
        self.issues + self.extra
    }

    /// The cycles from the start of the turn to that of a step's issue.
    #[inline(always)]
    pub(super) fn elapsed<C>(&self, step: &RegionStep<C>) -> u64 {
        ROUND * (self.number(step) - 1 + self.extra)
    }

    /// Whether a step's issue may begin.
    #[inline(always)]
    pub(super) fn is_open<C>(&self, step: &RegionStep<C>) -> bool {
        self.number(step) + self.extra <= self.budget && step.pc < self.meeting
    }

    /// Some of the workers have used so many slots more than is counted here.
    #[inline(always)]
    pub(in crate::engine) const fn cut(&mut self, slots: u64) {
        self.budget = self.budget.saturating_sub(slots);
        self.leash = self.leash.saturating_sub(slots);
    }

    /// Ends the workers' turn at `pc`.
    #[inline(always)]
    pub(in crate::engine) fn hand_back(&self, core: &mut Core, members: u8, pc: u32) -> Ran {
        for lane in lanes_of(members) {
            core.next[lane] += ROUND * self.slots();
            core.issues[lane] += self.issues;
            core.pc[lane] = core.repeat.going_on(lane, pc);
        }
        let (issue, extra) = self.latest_extra;
        Ran {
            issues: self.issues,
            slots: self.slots(),
            last_extra: if issue == self.issues { extra } else { 0 },
            code_end: self.code_end,
            is_light: self.is_light,
        }
    }

    /// The slots that a step's issue is known to take.
    #[inline(always)]
    pub(in crate::engine) fn taken<C>(&self, step: &RegionStep<C>) -> Slots {
        let (issue, extra) = self.latest_extra;
        Slots(1 + if issue == self.number(step) { extra } else { 0 })
    }

    /// Notes that a step's issue takes at least so many slots.
    #[inline(always)]
    pub(in crate::engine) fn take<C>(&mut self, step: &RegionStep<C>, slots: Slots) {
        if slots > timing::WORKER_PLAIN && slots > self.taken(step) {
            self.extra += slots.0 - self.taken(step).0;
            self.latest_extra = (self.number(step), slots.0 - 1);
        }
    }

    /// Moves on to an issue that is so many `back` from the next, unless steps must return first.
    #[inline(always)]
    pub(super) fn passes(&mut self, back: i16, horizon: u16) -> bool {
        let issues = self.issues.wrapping_add_signed(back.into());
        let fits = issues.wrapping_add(self.extra + u64::from(horizon)) <= self.leash;
        if fits {
            self.issues = issues;
        }
        fits
    }

    #[inline(always)]
    pub(super) fn number<C>(&self, step: &RegionStep<C>) -> u64 {
        self.issues.wrapping_add(u64::from(step.ordinal) + 1)
    }
}

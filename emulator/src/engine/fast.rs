//! The fast engine: which of its ways to try next. The choice affects only the speed.

use super::apart::{Apart, Outcome};
use super::lockstep::{Groups, Turn, Vectors};
use super::strict::{self, Limit};
use super::{Nobody, ROUND, Stop};
use crate::decode::Cache;
use crate::state::{ALL_WORKERS, Core, SUPERVISOR, lanes_of};
use crate::vector::{Outside, Task, Wide};
use crate::{Monitor, Tile};
use std::any::Any;
use std::cell::RefCell;
use std::ops::ControlFlow::{self, Break, Continue};

/// How long workers may be out of step before they are run apart.
const GRACE: u64 = 3 * ROUND;
/// The least, the first and the most cycles for which they are then run.
const SHORTEST: u64 = 32 * ROUND;
const FIRST: u64 = 2048 * ROUND;
const LONGEST: u64 = 8192 * ROUND;
/// The cycles that a turn in step must gain, and an attempt apart, to repay what it costs to begin.
const WORTH_A_TURN: u64 = 16 * ROUND;
const WORTH_AN_ATTEMPT: u64 = 48 * ROUND;
/// The strict engine is so many times slower under a monitor, or on code that is not light.
const SLOWDOWN: u64 = 8;

/// A run of a tile up to a deadline.
pub(super) struct Run<'a> {
    pub(super) tile: &'a mut Tile,
    pub(super) cache: &'a mut Cache,
    pub(super) monitor: Option<&'a mut dyn Monitor>,
    pub(super) deadline: u64,
}

/// What a thread keeps from one run to the next.
struct Kept<W> {
    vectors: Vectors<W>,
    apart: Apart,
}

thread_local! {
    /// At most one [`Kept`] for each vector type.
    static KEPT: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

impl Task for Run<'_> {
    type Output = Stop;

    #[inline(always)]
    fn run<W: Wide>(mut self) -> Stop {
        let kept = KEPT.with_borrow_mut(|all| {
            let index = all.iter().position(|kept| kept.is::<Kept<W>>())?;
            all.swap_remove(index).downcast::<Kept<W>>().ok()
        });
        let mut kept = kept.unwrap_or_else(|| {
            Box::new(Kept {
                vectors: Vectors::new(),
                apart: Apart::new(),
            })
        });
        let Break(stop) = self.drive(&mut kept.vectors, &mut kept.apart);
        KEPT.with_borrow_mut(|all| all.push(kept));
        stop
    }
}

/// How long a way is left alone. That grows while it does not pay.
#[derive(Default)]
struct Rest {
    rounds: u64,
}

impl Rest {
    const MOST_ROUNDS: u64 = 1 << 14;

    fn after(&mut self, has_paid: bool) -> u64 {
        let rounds = if has_paid { 0 } else { self.rounds };
        self.rounds = if has_paid {
            0
        } else {
            (rounds + rounds / 2 + 1).min(Self::MOST_ROUNDS)
        };
        ROUND * rounds
    }
}

/// If a run was cut within a round, some workers have yet to make an issue that the others have
/// made. This is the cycle after they have, or else after a whole round.
fn end_of_round(core: &Core) -> u64 {
    let workers = || lanes_of(core.active & ALL_WORKERS);
    let first = workers().min_by_key(|&lane| core.next[lane]);
    let behind = workers().filter(|&lane| Some(core.pc[lane]) == first.map(|it| core.pc[it]));
    let last = behind.map(|lane| core.next[lane] + 1).max();
    last.unwrap_or(u64::MAX)
        .clamp(core.now + 1, core.now + ROUND)
}

/// Whether some workers have left a loop that others are still in.
fn has_parted(core: &Core) -> bool {
    let mut counts = lanes_of(core.active & ALL_WORKERS).map(|lane| core.repeat.count[lane] == 0);
    counts
        .next()
        .is_some_and(|first| counts.any(|it| it != first))
}

impl Run<'_> {
    #[inline(never)]
    fn drive(
        &mut self,
        groups: &mut dyn Groups,
        apart: &mut Apart,
    ) -> ControlFlow<Stop, std::convert::Infallible> {
        let (mut turns, mut attempts) = (Rest::default(), Rest::default());
        let (mut next_attempt, mut span) = (self.tile.core.now + GRACE, FIRST);
        loop {
            if !self.tile.core.only_workers_issue() {
                self.strict(Limit::Launch(self.deadline))?;
            }
            let start = self.tile.core.now;
            let until = if let Some((until, gain)) = self.in_step(groups) {
                let rest = turns.after(gain >= WORTH_A_TURN);
                if rest == 0 && has_parted(&self.tile.core) {
                    continue;
                }
                next_attempt = next_attempt.max(until + GRACE);
                until + rest
            } else if start < next_attempt || start >= self.deadline {
                end_of_round(&self.tile.core)
                    + turns
                        .after(false)
                        .min(next_attempt.saturating_sub(start).next_multiple_of(ROUND))
            } else {
                let has_paid = self.apart(groups, apart, &mut span)? >= WORTH_AN_ATTEMPT;
                let now = self.tile.core.now;
                next_attempt = now + attempts.after(has_paid);
                if has_paid {
                    turns = Rest::default();
                    now
                } else {
                    now + ROUND
                }
            };
            self.strict(Limit::Cycle(until))?;
        }
    }

    /// What so many cycles would have cost the strict engine, in those of light code.
    fn gain(&self, cycles: u64, is_light: bool) -> u64 {
        cycles
            * if is_light && self.monitor.is_none() {
                1
            } else {
                SLOWDOWN
            }
    }

    /// Breaks if the run is over.
    fn strict(&mut self, limit: Limit) -> ControlFlow<Stop> {
        let limit = limit.at_most(self.deadline);
        let stop = match &mut self.monitor {
            Some(monitor) => strict::run::<true>(self.tile, self.cache, *monitor, limit),
            None => strict::run::<false>(self.tile, self.cache, &mut Nobody, limit),
        };
        match stop {
            Stop::Deadline if self.tile.core.now < self.deadline => Continue(()),
            stop => Break(stop),
        }
    }

    fn parts(&mut self) -> (&mut Core, Outside<'_>, &mut Cache) {
        let outside = Outside::new(self.tile.memory.ram_mut(), &mut self.monitor);
        (&mut self.tile.core, outside, self.cache)
    }

    /// If the workers are at one instruction in one round of the barrel, runs them for as long as
    /// they stay so. Returns the cycle after the round that follows, and the gain.
    fn in_step(&mut self, groups: &mut dyn Groups) -> Option<(u64, u64)> {
        let deadline = self.deadline;
        let (core, mut outside, cache) = self.parts();
        let members = core.active & ALL_WORKERS;
        let leader = lanes_of(members).min_by_key(|&lane| core.next[lane])?;
        let last = lanes_of(members).map(|lane| core.next[lane]).max()?;
        if last - core.next[leader] >= ROUND
            || last >= deadline
            || core.beside(leader) & members != members
        {
            return None;
        }
        let turn = Turn {
            members,
            leader,
            budget: (deadline - last).div_ceil(ROUND),
            meeting: u32::MAX,
            log: None,
        };
        let ran = groups.run(turn, core, &mut outside, cache);
        if ran.issues != 0 {
            core.now = last + ROUND * (ran.slots - 1 - ran.last_extra) + 1;
        }
        Some((
            last + ROUND * ran.slots + 1,
            self.gain(ROUND * ran.slots, ran.is_light),
        ))
    }

    /// Runs the workers apart for up to `span` cycles, and adapts that. Returns the gain.
    fn apart(
        &mut self,
        groups: &mut dyn Groups,
        apart: &mut Apart,
        span: &mut u64,
    ) -> ControlFlow<Stop, u64> {
        let (start, deadline) = (self.tile.core.now, self.deadline);
        let (mut end, mut is_blocked) = ((start + *span).min(deadline), false);
        let is_light = loop {
            let (core, mut outside, cache) = self.parts();
            match apart.attempt(groups, core, &mut outside, cache, end) {
                Outcome::Done { is_light } => break is_light,
                Outcome::Blocked(event) if event > start + GRACE && !is_blocked => {
                    (end, is_blocked) = (event, true)
                }
                Outcome::Blocked(event) => {
                    return self.strict(Limit::Cycle(event + 1)).map_continue(|()| 0);
                }
                Outcome::Raced if end - start > SHORTEST => {
                    *span = ((end - start) / 4).max(SHORTEST);
                    (end, is_blocked) = (start + *span, false);
                }
                Outcome::Raced => return Continue(0),
            }
        };
        if !is_blocked {
            *span = (2 * *span).min(LONGEST);
        }
        self.catch_up(end + u64::from(is_blocked))?;
        Continue(self.gain(self.tile.core.now - start, is_light))
    }

    /// Has the strict engine make the few issues that are left before `end`, and skips the cycles
    /// between them. It stops early after the last exit.
    fn catch_up(&mut self, end: u64) -> ControlFlow<Stop> {
        while self.tile.core.now < end && self.tile.core.active & ALL_WORKERS != 0 {
            let core = &mut self.tile.core;
            let issuers = if core.only_workers_issue() {
                SUPERVISOR
            } else {
                SUPERVISOR + 1
            };
            let next = core.next[..issuers]
                .iter()
                .fold(end, |first, &next| first.min(next));
            core.now = core.now.max(next.min(self.deadline));
            let until = end.min(core.now + ROUND);
            self.strict(Limit::Cycle(until))?;
        }
        Continue(())
    }
}

//! Regions: stretches of a worker's code, decoded once into steps that call each other. The same
//! steps serve a group of workers in vectors, and one worker alone.

mod build;
pub(super) mod shape;
pub(super) mod step;
mod work;

use super::ROUND;
use super::access_log::AccessLog;
use super::fused::Plan;
use super::lockstep::Ran;
use crate::decode::{Cache, Decoded};
use crate::main_pipe::Reach;
use crate::memory::{Ram, Window};
use crate::state::{Core, lanes_of};
use crate::timing;
use crate::vector::{Lanes, Outside, Site, Vector};
use ipu_isa::{Slots, Target};
use std::mem::take;
use std::ops::ControlFlow::{self, Break, Continue};
use step::{Exit, Handler, RegionStep, Work};
pub(super) use work::can_run;

/// The workers that run a region, and what they keep while they do.
pub(super) trait Workers: Sized + 'static {
    type V: Vector;
    type Lanes<'a>: Lanes<V = Self::V>;
    /// Whether all its work is [`Work::IS_BULKY`].
    const IS_BULKY: bool;

    /// As [`crate::vector::Simd::out_of_line`].
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T;
    fn lanes(&self) -> Self::Lanes<'_>;
    fn progress(&mut self) -> &mut Progress<Self::V>;
    /// Compiles a step's work for these workers' instruction set.
    fn handler<T: Work<Self>>() -> Handler<Self>;
    /// Whether its regions may hold an issue, with or without traps enabled.
    fn takes(decoded: &Decoded, traps: bool) -> bool;
    /// The step that executes an aux half.
    fn aux(decoded: &Decoded) -> Handler<Self>;
    /// Whether a floating-point trap is enabled.
    fn traps(&self) -> bool;
    /// Where a step must note their accesses.
    fn log(&self) -> Option<&AccessLog>;
    /// Takes back an aux half that could have trapped.
    fn undo_aux(&mut self, core: &mut Core);
    /// Runs up to so many passes of a loop at once, after `used` slots, and says how many.
    /// It leaves `$REPEAT_COUNT` alone.
    fn fuse(
        &mut self,
        plan: &Plan,
        core: &mut Core,
        outside: &mut Outside,
        passes: u32,
        used: u64,
    ) -> u32;
}

/// How far the workers have got.
pub(super) struct Progress<V> {
    /// The issues so far. While steps run, this counts those before the start of their region.
    pub(super) issues: u64,
    /// The slots that issues have taken beyond their first.
    pub(super) extra: u64,
    /// The last issue to take any, counted from 1, and how many it took.
    pub(super) latest_extra: (u64, u64),
    /// Issues may begin in so many slots.
    pub(super) budget: u64,
    /// The same until steps must return to the driver.
    leash: u64,
    /// Announced issues stop before this address and any higher one.
    pub(super) meeting: u32,
    /// Whether the aux halves of all regions so far are cheap for a single worker.
    is_light: bool,
    /// Beyond all code that has been run.
    pub(super) code_end: u32,
    /// Where the main half of the present issue has jumped to, or 0.
    jump: u32,
    /// Of the region that is running.
    pub(super) reach: Reach<V>,
}

impl<V: Vector> Progress<V> {
    #[inline(always)]
    pub(super) fn new(budget: u64) -> Self {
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
    pub(super) const fn slots(&self) -> u64 {
        self.issues + self.extra
    }

    /// The cycles from the start of the turn to that of a step's issue.
    #[inline(always)]
    fn elapsed<C>(&self, step: &RegionStep<C>) -> u64 {
        ROUND * (self.number(step) - 1 + self.extra)
    }

    /// Whether a step's issue may begin.
    #[inline(always)]
    fn is_open<C>(&self, step: &RegionStep<C>) -> bool {
        self.number(step) + self.extra <= self.budget && step.pc < self.meeting
    }

    /// Some of the workers have used so many slots more than is counted here.
    #[inline(always)]
    pub(super) const fn cut(&mut self, slots: u64) {
        self.budget = self.budget.saturating_sub(slots);
        self.leash = self.leash.saturating_sub(slots);
    }

    /// Ends the workers' turn at `pc`.
    #[inline(always)]
    pub(super) fn hand_back(&self, core: &mut Core, members: u8, pc: u32) -> Ran {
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
    pub(super) fn taken<C>(&self, step: &RegionStep<C>) -> Slots {
        let (issue, extra) = self.latest_extra;
        Slots(1 + if issue == self.number(step) { extra } else { 0 })
    }

    /// Notes that a step's issue takes at least so many slots.
    #[inline(always)]
    pub(super) fn take<C>(&mut self, step: &RegionStep<C>, slots: Slots) {
        if slots > timing::WORKER_PLAIN && slots > self.taken(step) {
            self.extra += slots.0 - self.taken(step).0;
            self.latest_extra = (self.number(step), slots.0 - 1);
        }
    }

    /// Moves from the end of one issue to the start of another, unless steps must return first.
    #[inline(always)]
    fn passes<C>(&mut self, from: &RegionStep<C>, to: &RegionStep<C>) -> bool {
        let issues = self.number(from).wrapping_sub(to.ordinal.into());
        let fits = issues.wrapping_add(self.extra + u64::from(to.horizon)) <= self.leash;
        if fits {
            self.issues = issues;
        }
        fits
    }

    #[inline(always)]
    fn number<C>(&self, step: &RegionStep<C>) -> u64 {
        self.issues.wrapping_add(u64::from(step.ordinal) + 1)
    }
}

/// What the steps of a region tell of before it happens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Announced {
    Nothing,
    /// For the log.
    Accesses,
    /// For a monitor, and perhaps for the log.
    Issues,
}

/// All that a region depends on, apart from its code.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    start: u32,
    /// The end of the `rpt` body that begins at `start`, or 0.
    body_end: u32,
    return_address: u32,
    traps: bool,
    announced: Announced,
    target: Target,
}

struct Region<C> {
    key: Key,
    code: Vec<u8>,
    /// Takes in the fetch window of every issue, so no step can store to the region's code.
    window: Window,
    is_light: bool,
    steps: Vec<RegionStep<C>>,
    /// For each word, the first step of the issue that begins there.
    entries: Vec<Option<u16>>,
}

impl<C> Region<C> {
    #[inline(always)]
    fn steps_from(&self, pc: u32) -> Option<&[RegionStep<C>]> {
        // The rotation makes a misaligned address huge.
        let word = pc.wrapping_sub(self.key.start).rotate_right(2);
        self.steps
            .get(usize::from((*self.entries.get(word as usize)?)?)..)
    }
}

const KEPT: usize = 1 << 11;

/// Without optimisation no call is a jump, and frames are large.
const OPTIMISED: bool = !cfg!(debug_assertions);
/// Steps loop for so many slots.
const LEASH: u64 = if OPTIMISED { 512 } else { 0 };

/// Regions by their start. One counts only while memory still holds its code.
pub(super) struct Regions<C>(Box<[Option<Box<Region<C>>>; KEPT]>);

impl<C: Workers> Regions<C> {
    pub(super) fn new() -> Self {
        Self(Box::new([const { None }; KEPT]))
    }

    #[inline(always)]
    fn find(&mut self, key: Key, core: &Core, ram: &Ram, cache: &mut Cache) -> Option<&Region<C>> {
        let variant = key.announced as usize * 2 + usize::from(key.traps);
        let kept = &mut self.0[(key.start as usize / 4 + variant * (KEPT / 6)) % KEPT];
        let holds = |region: &Region<C>| {
            region.key == key && ram[key.start as usize..].starts_with(&region.code)
        };
        if !kept.as_deref().is_some_and(holds) {
            *kept = Some(build::region(key, core.map, ram, cache)?);
        }
        kept.as_deref()
    }

    /// Runs workers from `pc`, and returns the address of the first issue that they have left.
    /// Workers for whom that is the end of their `rpt` body, and who have passes left, go round.
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        cache: &mut Cache,
        mut pc: u32,
    ) -> u32 {
        loop {
            let key = key(workers, core, outside, pc);
            let Some(region) = self.find(key, core, outside.ram, cache) else {
                return pc;
            };
            let Some(mut steps) = region.steps_from(pc) else {
                return pc;
            };
            let progress = workers.progress();
            progress.reach = Reach::new(core.map, region.window);
            progress.is_light &= region.is_light;
            progress.code_end = progress.code_end.max(region.window.last);
            loop {
                match region.run(workers, core, outside, steps) {
                    Continue(next) => pc = next,
                    Break(left) => return left,
                }
                match region.steps_from(pc) {
                    Some(next) => steps = next,
                    None => break,
                }
            }
        }
    }
}

impl<C: Workers> Region<C> {
    /// Runs a fused loop, or else steps until they return. Gives the address that follows.
    #[inline(always)]
    fn run(
        &self,
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        steps: &[RegionStep<C>],
    ) -> ControlFlow<u32, u32> {
        let first = &steps[0];
        if let Some(plan) = first.plan.as_deref().filter(|it| it.start() == first.pc) {
            let (counts, used) = (
                workers.lanes().get(&core.repeat.count),
                workers.progress().slots(),
            );
            let passes = workers.lanes().least(counts);
            if let done @ 1.. = fuse(workers, plan, core, outside, passes, used) {
                workers
                    .lanes()
                    .set(&mut core.repeat.count, counts.minus(C::V::splat(done - 1)));
                return end_pass(
                    workers.lanes(),
                    core,
                    first.pc,
                    first.pc + 8 * plan.bundles(),
                );
            }
        }
        let progress = workers.progress();
        if progress.slots() + u64::from(first.horizon - first.ordinal) > progress.budget {
            return Break(first.pc);
        }
        progress.leash = progress.budget.min(progress.slots() + LEASH);
        progress.issues = progress.issues.wrapping_sub(first.ordinal.into());
        let mut site = Site {
            outside: outside.reborrow(),
            steps: &self.steps,
        };
        let Exit { left, to } = (first.run)(workers, core, &mut site, steps);
        let last = &self.steps[self.steps.len() - left as usize];
        let progress = workers.progress();
        progress.issues = progress.number(last);
        match to {
            Exit::REFUSED => {
                refuse(workers, core, outside, last);
                Break(last.pc)
            }
            Exit::OPEN if progress.jump != 0 => Continue(take(&mut progress.jump)),
            Exit::OPEN if last.ends_body != 0 => {
                end_pass(workers.lanes(), core, last.ends_body, last.following())
            }
            Exit::OPEN => Continue(last.following()),
            target => Continue(target),
        }
    }
}

/// Takes back what the steps before this one have done of the last issue.
#[inline(always)]
fn refuse<C: Workers>(
    workers: &mut C,
    core: &mut Core,
    outside: &mut Outside,
    step: &RegionStep<C>,
) {
    if step.done.aux {
        workers.undo_aux(core);
    }
    if let Some(monitor) = outside.monitor.as_mut().filter(|_| step.done.announced) {
        monitor.retract();
    }
    let progress = workers.progress();
    if progress.latest_extra.0 == progress.issues {
        progress.extra -= take(&mut progress.latest_extra).1;
    }
    progress.issues -= 1;
}

#[inline(always)]
fn key<C: Workers>(workers: &C, core: &Core, outside: &Outside, pc: u32) -> Key {
    let (lanes, repeat) = (workers.lanes(), &core.repeat);
    let (mut start, mut body_end) = (pc, 0);
    if lanes.any(lanes.get(&repeat.count)) {
        start = lanes.first(lanes.get(&repeat.first));
        body_end = lanes.first(lanes.get(&repeat.end));
    }
    Key {
        start,
        body_end,
        return_address: core.return_address,
        traps: workers.traps(),
        announced: match (&outside.monitor, workers.log()) {
            (Some(_), _) => Announced::Issues,
            (None, Some(_)) => Announced::Accesses,
            (None, None) => Announced::Nothing,
        },
        target: core.target,
    }
}

/// Counts a pass, if the workers are in a loop. Gives its start or its end, and stops if they part.
#[inline(always)]
fn end_pass<L: Lanes>(lanes: L, core: &mut Core, start: u32, end: u32) -> ControlFlow<u32, u32> {
    let count = lanes.get(&core.repeat.count);
    if !lanes.any(count) {
        return Continue(end);
    }
    let count = count.offset(u32::MAX);
    lanes.set(&mut core.repeat.count, count);
    match lanes.agreed(count.is_zero()) {
        Some(false) => Continue(start),
        Some(true) => Continue(end),
        None => Break(end),
    }
}

/// Runs as many of `passes` at once as it can, after `used` slots of the budget, and says how many.
#[inline(always)]
fn fuse<C: Workers>(
    workers: &mut C,
    plan: &Plan,
    core: &mut Core,
    outside: &mut Outside,
    mut passes: u32,
    used: u64,
) -> u32 {
    let room = workers.progress().budget.saturating_sub(used);
    if u64::from(passes) * plan.slots() > room {
        passes = (room / plan.slots()) as u32;
    }
    let is_met = workers.progress().meeting < plan.start() + 8 * plan.bundles();
    if passes < plan.fewest_passes() || plan.is_resting() || is_met {
        return 0;
    }
    let done = workers.fuse(plan, core, outside, passes, used);
    let (progress, issues) = (workers.progress(), u64::from(done * plan.bundles()));
    progress.issues = progress.issues.wrapping_add(issues);
    progress.extra += u64::from(done) * plan.slots() - issues;
    done
}

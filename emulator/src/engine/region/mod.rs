//! Regions: stretches of a worker's code, decoded once into steps that call each other. The same
//! steps serve six workers in lock step and one worker alone.

mod build;
pub(super) mod shape;
pub(super) mod step;
mod work;

use super::fused::Plan;
use crate::decode::{Cache, Decoded};
use crate::main_pipe::Reach;
use crate::memory::{Ram, Window};
use crate::state::Core;
use crate::timing;
use crate::vector::{Lanes, Site, Vector};
use ipu_isa::{Slots, Target};
use std::mem::take;
use std::ops::ControlFlow::{self, Break, Continue};
use step::{Exit, Handler, RegionStep, Work};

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
    /// The step that executes an aux half.
    fn aux(decoded: &Decoded) -> Handler<Self>;
    /// Whether a floating-point trap is enabled.
    fn traps(&self) -> bool;
    /// Whether the aux half of a step is sure to raise no flag.
    fn raises_nothing(&mut self, core: &mut Core, step: &RegionStep<Self>) -> bool;
    /// Tries to run so many passes of a loop at once. It leaves `$REPEAT_COUNT` alone.
    fn fuse(&mut self, plan: &Plan, core: &mut Core, ram: &mut Ram, passes: u32) -> bool;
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
    /// Beyond all code that has been run.
    pub(super) code_end: u32,
    /// Where the main half of the present issue has jumped to, or 0.
    jump: u32,
    /// Of the region that is running.
    pub(super) window: Window,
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
            code_end: 0,
            jump: 0,
            window: Window { first: 0, last: 0 },
            reach: Reach::nowhere(),
        }
    }

    #[inline(always)]
    pub(super) const fn slots(&self) -> u64 {
        self.issues + self.extra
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

/// All that a region depends on, apart from its code.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    start: u32,
    /// The end of the `rpt` body that begins at `start`, or 0.
    body_end: u32,
    return_address: u32,
    traps: bool,
    target: Target,
}

struct Region<C> {
    key: Key,
    code: Vec<u8>,
    /// Takes in the fetch window of every issue, so no step can store to the region's code.
    window: Window,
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
        let kept = &mut self.0[key.start as usize / 4 % KEPT];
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
        ram: &mut Ram,
        cache: &mut Cache,
        mut pc: u32,
    ) -> u32 {
        loop {
            let key = key(workers, core, pc);
            let Some(region) = self.find(key, core, ram, cache) else {
                return pc;
            };
            let Some(mut steps) = region.steps_from(pc) else {
                return pc;
            };
            let progress = workers.progress();
            progress.window = region.window;
            progress.reach = Reach::new(core.map, region.window);
            progress.code_end = progress.code_end.max(region.window.last);
            loop {
                match region.run(workers, core, ram, steps) {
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
    /// Runs steps until they return, and gives the address that follows.
    #[inline(always)]
    fn run(
        &self,
        workers: &mut C,
        core: &mut Core,
        ram: &mut Ram,
        steps: &[RegionStep<C>],
    ) -> ControlFlow<u32, u32> {
        let (first, progress) = (&steps[0], workers.progress());
        if progress.slots() + u64::from(first.horizon - first.ordinal) > progress.budget {
            return Break(first.pc);
        }
        progress.leash = progress.budget.min(progress.slots() + LEASH);
        progress.issues = progress.issues.wrapping_sub(first.ordinal.into());
        let mut site = Site {
            ram,
            steps: &self.steps,
        };
        let Exit { left, to } = (first.run)(workers, core, &mut site, steps);
        let last = &self.steps[self.steps.len() - left as usize];
        let progress = workers.progress();
        progress.issues = progress.number(last);
        let mut to = match to {
            Exit::REFUSED => {
                progress.issues -= 1;
                return Break(last.pc);
            }
            Exit::OPEN if progress.jump != 0 => return Continue(take(&mut progress.jump)),
            Exit::OPEN => last.following(),
            target => return Continue(target),
        };
        if last.ends_body != 0 {
            to = end_pass(workers.lanes(), core, last.ends_body, to)?;
        }
        if let Some(plan) = &last.plan
            && fuse(workers, plan, core, ram)
        {
            to = end_pass(workers.lanes(), core, to, to + 8 * plan.bundles())?;
        }
        Continue(to)
    }
}

#[inline(always)]
fn key<C: Workers>(workers: &C, core: &Core, pc: u32) -> Key {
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

/// Runs as many passes at once as it can. If it ran any, the last is yet to be counted.
#[inline(always)]
fn fuse<C: Workers>(workers: &mut C, plan: &Plan, core: &mut Core, ram: &mut Ram) -> bool {
    let counts = workers.lanes().get(&core.repeat.count);
    let (fewest, bundles) = (workers.lanes().least(counts), u64::from(plan.bundles()));
    let progress = workers.progress();
    let mut left = fewest;
    if progress.slots() + u64::from(fewest) * bundles > progress.budget {
        left = (progress.budget.saturating_sub(progress.slots()) / bundles) as u32;
    }
    let mut done = 0;
    while left >= plan.fewest_passes() {
        let passes = left.min(Plan::MOST_PASSES);
        if !workers.fuse(plan, core, ram, passes) {
            break;
        }
        (done, left) = (done + passes, left - passes);
    }
    if done != 0 {
        workers.progress().issues += u64::from(done) * bundles;
        let counts = counts.minus(C::V::splat(done - 1));
        workers.lanes().set(&mut core.repeat.count, counts);
    }
    done != 0
}

//! Regions: stretches of a worker's code, decoded once into steps that call each other. The same
//! steps serve a group of workers in vectors, and one worker alone.

mod announce;
mod build;
mod progress;
pub(super) mod shape;
pub(super) mod step;
mod work;

use super::access_log::AccessLog;
use super::fused::Plan;

use crate::decode::{Cache, Decoded};
use crate::main_pipe::Reach;
use crate::memory::{Ram, Window};
use crate::state::Core;

use crate::vector::{Lanes, Outside, Site, Vector};
use ipu_isa::Target;
pub(super) use progress::Progress;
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

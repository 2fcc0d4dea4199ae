//! The steps of a region. Each does part of an issue and ends by calling the next, which compiles
//! to a jump. In case it does not, they keep their frames small, and return to the region's driver
//! now and then.

use super::{OPTIMISED, Workers};
use crate::decode::Decoded;
use crate::engine::fused::Plan;
use crate::state::Core;
use crate::vector::{Outside, Routine, Site};
use std::marker::PhantomData;
use std::rc::Rc;

/// It takes the region's steps from its own on.
pub(in crate::engine) type Handler<C> =
    fn(&mut C, &mut Core, &mut Site<RegionStep<C>>, &[RegionStep<C>]) -> Exit;

/// Part of an issue.
pub(in crate::engine) struct RegionStep<C> {
    pub(super) run: Handler<C>,
    pub(in crate::engine) decoded: Decoded,
    pub(super) pc: u32,
    /// The start of the `rpt` body that the issue ends, or 0.
    pub(super) ends_body: u32,
    /// How many issues of the region come before it.
    pub(super) ordinal: u16,
    /// That, plus the most slots from the issue until the budget is next looked at.
    pub(super) horizon: u16,
    /// Where the issue branches or loops to. For an `rpt`, the end of its body.
    pub(super) target: u32,
    /// The step there, if it is in the region.
    pub(super) link: Link,
    /// Whether it is an aux half that runs before the main one, so as to be refused if it could trap.
    pub(in crate::engine) may_trap: bool,
    /// What earlier steps of the issue have done, which must be undone if this one refuses.
    pub(super) done: Done,
    /// The loop that the issue starts or is in.
    pub(super) plan: Option<Rc<Plan>>,
    /// That loop is fused if it has so many passes to go.
    pub(super) fewest_passes: u32,
}

/// The way from the end of an issue to a step.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) index: u16,
    /// How far back that leads, in issues.
    pub(super) back: i16,
    /// That of the step.
    pub(super) horizon: u16,
}

impl Link {
    pub(super) const NONE: Self = Self {
        index: u16::MAX,
        back: 0,
        horizon: 0,
    };
}

/// The parts of an issue that come before its main half.
#[derive(Clone, Copy, Default)]
pub(super) struct Done {
    pub(super) announced: bool,
    pub(super) aux: bool,
}

impl<C> RegionStep<C> {
    #[inline(always)]
    pub(super) const fn following(&self) -> u32 {
        self.pc.wrapping_add(self.decoded.bytes as u32)
    }
}

/// Why steps have returned.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Exit {
    /// The steps from the one that returned to the end of the region.
    pub(super) left: u32,
    /// The address after that step's issue, or one of the constants.
    pub(super) to: u32,
}

impl Exit {
    /// The issue has changed nothing, and needs the strict engine.
    pub(super) const REFUSED: u32 = 0;
    /// As [`Then::Leave`].
    pub(super) const OPEN: u32 = 1;
}

/// What follows a step.
pub(in crate::engine) enum Then<C> {
    Next,
    /// The next step, if the budget allows.
    Onward,
    /// The linked step, if the budget allows.
    Link,
    Jump(u32),
    /// The issue is complete, but the driver must find where it leads, and count the pass.
    Leave,
    Refuse,
    /// This other handler takes over the step.
    Instead(Handler<C>),
}

/// What a step does.
pub(in crate::engine) trait Work<C> {
    /// Whether it needs much stack. It is then done in a call that ends before the next step.
    const IS_BULKY: bool = false;

    /// Must be `#[inline(always)]`, to take on the instruction set of the workers.
    fn work(
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        step: &RegionStep<C>,
    ) -> Then<C>;
}

/// Keeps a path out of the way of the usual one.
#[cold]
#[inline(always)]
const fn seldom() {}

/// A step's work, followed by the rest of the steps.
pub(in crate::engine) struct Chained<C, T>(PhantomData<(C, T)>);

impl<C: Workers, T: Work<C>> Routine for Chained<C, T> {
    type State = C;
    type Item = RegionStep<C>;
    type Output = Exit;

    #[inline(always)]
    fn run(
        workers: &mut C,
        core: &mut Core,
        site: &mut Site<RegionStep<C>>,
        steps: &[RegionStep<C>],
    ) -> Exit {
        let exit = |to| {
            seldom();
            let left = steps.len() as u32;
            Exit { left, to }
        };
        // The last step of a region only follows another, and never runs.
        let [step, next, ..] = steps else {
            return exit(Exit::REFUSED);
        };
        let then = if const { T::IS_BULKY || C::IS_BULKY || !OPTIMISED } {
            C::out_of_line(
                #[inline(always)]
                || T::work(workers, core, &mut site.outside, step),
            )
        } else {
            T::work(workers, core, &mut site.outside, step)
        };
        match then {
            Then::Next => (next.run)(workers, core, site, &steps[1..]),
            Then::Onward if workers.progress().passes(0, next.horizon) => {
                (next.run)(workers, core, site, &steps[1..])
            }
            Then::Onward => exit(step.following()),
            Then::Link => match site.steps.get(step.link.index.into()..) {
                Some(linked @ [target, ..])
                    if workers.progress().passes(step.link.back, step.link.horizon) =>
                {
                    (target.run)(workers, core, site, linked)
                }
                _ => exit(step.target),
            },
            Then::Jump(target) => exit(target),
            Then::Leave => exit(Exit::OPEN),
            Then::Refuse => exit(Exit::REFUSED),
            Then::Instead(other) => {
                seldom();
                other(workers, core, site, steps)
            }
        }
    }
}

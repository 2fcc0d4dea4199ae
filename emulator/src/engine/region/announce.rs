//! The step that comes first in each issue of workers that are apart or under a monitor.

use super::Workers;
use super::step::{Handler, RegionStep, Then, Work};
use super::work::{Known, known_op};
use crate::engine::preview::Preview;
use crate::state::Core;
use crate::vector::{Lanes, Outside};
use ipu_isa::MainOp;
use std::cell::RefCell;
use std::marker::PhantomData;

/// Ends the turn before an issue that is beyond the budget, or where other workers wait.
pub(super) struct Gate;

impl<C: Workers> Work<C> for Gate {
    #[inline(always)]
    fn work(workers: &mut C, _: &mut Core, _: &mut Outside, step: &RegionStep<C>) -> Then<C> {
        if workers.progress().is_open(step) {
            Then::Next
        } else {
            Then::Refuse
        }
    }
}

/// A [`Gate`] that also tells the log and the monitor of the issue.
pub(super) struct Announce<const HAS_ACCESSES: bool>;

impl<C: Workers, const HAS_ACCESSES: bool> Work<C> for Announce<HAS_ACCESSES> {
    const IS_BULKY: bool = HAS_ACCESSES;

    #[inline(always)]
    fn work(
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        step: &RegionStep<C>,
    ) -> Then<C> {
        let progress = workers.progress();
        if !progress.is_open(step) {
            return Then::Refuse;
        }
        let (reach, elapsed) = (progress.reach, progress.elapsed(step));
        let preview = Preview {
            lanes: workers.lanes(),
            decoded: &step.decoded,
            pc: step.pc,
            reach,
            elapsed,
        };
        let may_go_on = if HAS_ACCESSES {
            let seen = RefCell::default();
            preview.find_accesses(&seen, core, outside.ram)
                && preview.announce(seen.borrow().streams(), core, outside, workers.log())
        } else {
            preview.announce(&[], core, outside, None)
        };
        if may_go_on { Then::Next } else { Then::Refuse }
    }
}

/// [`Announce`] for a common access, when there is only a log.
struct Log<K>(PhantomData<K>);

impl<C: Workers, K: Known> Work<C> for Log<K> {
    #[inline(always)]
    fn work(
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        step: &RegionStep<C>,
    ) -> Then<C> {
        let progress = workers.progress();
        let (is_open, reach, elapsed) = (
            progress.is_open(step),
            progress.reach.without_window(),
            progress.elapsed(step),
        );
        let (lanes, Some(log), true) = (workers.lanes(), workers.log(), is_open) else {
            return Then::Refuse;
        };
        let (preview, members) = (
            Preview {
                lanes,
                decoded: &step.decoded,
                pc: step.pc,
                reach,
                elapsed,
            },
            lanes.members(),
        );
        match preview.dry_run(
            K::OP,
            core,
            outside.ram,
            #[inline(always)]
            |ram, stream| log.note_round(ram, members, &stream, elapsed),
        ) {
            true => Then::Next,
            false => Then::Instead(C::handler::<Announce<true>>()),
        }
    }
}

/// The step that tells only a log of an issue's accesses.
pub(super) fn log<C: Workers>(op: MainOp) -> Handler<C> {
    macro_rules! known {
        ($($name:ident)*) => {
            match op {
                $(MainOp::$name if !C::IS_BULKY => {
                    known_op!($name);
                    C::handler::<Log<Op>>()
                })*
                _ => C::handler::<Announce<true>>(),
            }
        };
    }
    known!(
        Ldz8 Ldz16 Ldb16 Ld32 Ld64 Ld32Step Ld64Step Ldz16Step Ldb16Step Ldd16a32 Ldd16a64
        St32 St64 St32Step St64Step
        Ld2x64Pace Ldst64Pace Ld2xst64Pace St64Pace
    )
}

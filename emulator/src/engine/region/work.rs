//! What steps do, apart from executing aux halves, which is up to the workers.

use super::Workers;
use super::shape::{Free, Shape, Walk};
use super::step::{Handler, RegionStep, Then, Work};
use crate::decode::Decoded;
use crate::engine::fused::Plan;
use crate::main_pipe::{self, Flow, MainPipe};
use crate::memory::Ram;
use crate::state::{Core, Slot, lanes_of};
use crate::vector::{Lanes, Vector};
use crate::{aux_pipe, timing};
use ipu_isa::{Csr, MainOp};
use std::marker::PhantomData;

/// Whether there are steps for an issue.
pub(super) fn exists(decoded: &Decoded) -> bool {
    use MainOp::*;
    match decoded.main.op {
        // These do not depend on the time or on the program counter.
        Get => matches!(
            decoded.csr[0],
            Some(Csr::Wsr | Csr::VertexBase | Csr::WorkerBase)
        ),
        op => !matches!(op, ipu_isa::system_ops!()),
    }
}

/// Whether anything but the following issue can come after an operation.
pub(super) const fn jumps(op: MainOp) -> bool {
    use MainOp::*;
    matches!(
        op,
        Br | Bri | Brneg | Brnz | Brnzdec | Brpos | Brz | Call | Rpt
    )
}

/// A main half that is compiled for one operation.
trait Known {
    const OP: MainOp;
}

/// Declares `Op`, a type for an operation.
macro_rules! known_op {
    ($name:ident) => {
        struct Op;
        impl Known for Op {
            const OP: MainOp = MainOp::$name;
        }
    };
}

struct Main<K, S>(PhantomData<(K, S)>);

impl<C: Workers, K: Known, S: Shape> Work<C> for Main<K, S> {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, ram: &mut Ram, step: &RegionStep<C>) -> Then<C> {
        let reach = workers.progress().reach.without_window();
        let decoded = S::of(&step.decoded);
        let mut pipe = MainPipe::new(workers.lanes(), core, ram, &decoded, step.pc, reach);
        pipe.zeros = S::ZEROS;
        match pipe.execute_as(K::OP) {
            Ok(Flow::Next) => Then::Next,
            Ok(Flow::Repeat) if is_worth_fusing(workers, core, step) => {
                Then::Instead(C::handler::<Fuse>())
            }
            Ok(Flow::Repeat) => Then::Onward,
            Ok(Flow::Jump(target)) => {
                let slots = main_pipe::jump_slots(core, ram, target);
                workers.progress().take(step, slots);
                Then::Jump(target)
            }
            Ok(Flow::HandedBack) => Then::Refuse,
            Err(_) if jumps(K::OP) => Then::Refuse,
            Err(_) => Then::Instead(C::handler::<AnyMain>()),
        }
    }
}

/// Whether the loop whose pass begins after a step has enough passes to go.
#[inline(always)]
fn is_worth_fusing<C: Workers>(workers: &C, core: &Core, step: &RegionStep<C>) -> bool {
    let counts = workers.lanes().get(&core.repeat.count);
    !(workers.lanes()).any(counts.less(C::V::splat(step.fewest_passes)))
}

/// Follows an `rpt`, and runs its whole loop at once. The driver does that in parts if it must.
struct Fuse;

impl<C: Workers> Work<C> for Fuse {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, ram: &mut Ram, step: &RegionStep<C>) -> Then<C> {
        let passes = workers
            .lanes()
            .uniform(workers.lanes().get(&core.repeat.count));
        let (Some(plan), Some(passes @ ..=Plan::MOST_PASSES)) = (&step.plan, passes) else {
            return Then::Leave;
        };
        let (issues, progress) = (u64::from(passes * plan.bundles()), workers.progress());
        let fits = progress.number(step) + progress.extra + issues <= progress.budget;
        if !(fits && workers.fuse(plan, core, ram, passes)) {
            return Then::Leave;
        }
        workers.progress().issues = workers.progress().issues.wrapping_add(issues);
        workers.lanes().set(&mut core.repeat.count, C::V::splat(0));
        Then::Link
    }
}

/// A branch that stays in the region, and takes one slot.
struct Linked<K>(PhantomData<K>);

impl<C: Workers, K: Known> Work<C> for Linked<K> {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, ram: &mut Ram, step: &RegionStep<C>) -> Then<C> {
        let reach = workers.progress().reach;
        match MainPipe::new(workers.lanes(), core, ram, &step.decoded, step.pc, reach).decide(K::OP)
        {
            Some(true) => Then::Link,
            Some(false) => Then::Next,
            None => Then::Refuse,
        }
    }
}

/// The step for such a branch, if the operation is one.
pub(super) fn linked<C: Workers>(op: MainOp) -> Option<Handler<C>> {
    macro_rules! known {
        ($($name:ident)*) => {
            match op {
                $(MainOp::$name => {
                    known_op!($name);
                    Some(C::handler::<Linked<Op>>())
                })*
                _ => None,
            }
        };
    }
    known!(Bri Brneg Brnz Brnzdec Brpos Brz)
}

/// Counts a pass of a loop that is not to be fused from here, if all workers agree on what follows.
pub(super) struct EndPass;

impl<C: Workers> Work<C> for EndPass {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, _: &mut Ram, _: &RegionStep<C>) -> Then<C> {
        let (lanes, one) = (workers.lanes(), C::V::splat(1));
        let counts = lanes.get(&core.repeat.count);
        let left = counts.minus(one);
        let then = if !lanes.any(left.less(one)) {
            Then::Link
        } else if !lanes.any(left) {
            Then::Onward
        } else {
            return Then::Leave;
        };
        lanes.set(&mut core.repeat.count, left);
        then
    }
}

/// Any main half. A jump waits for the step that leaves.
struct AnyMain;

impl<C: Workers> Work<C> for AnyMain {
    const IS_BULKY: bool = true;

    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, ram: &mut Ram, step: &RegionStep<C>) -> Then<C> {
        let reach = workers.progress().reach;
        let flow =
            MainPipe::new(workers.lanes(), core, ram, &step.decoded, step.pc, reach).execute();
        match flow {
            Ok(Flow::Next | Flow::Repeat) => {}
            Ok(Flow::Jump(target)) => {
                let slots = main_pipe::jump_slots(core, ram, target);
                workers.progress().take(step, slots);
                workers.progress().jump = target;
            }
            Ok(Flow::HandedBack) | Err(_) => return Then::Refuse,
        }
        Then::Next
    }
}

struct Get;

impl<C: Workers> Work<C> for Get {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, _: &mut Ram, step: &RegionStep<C>) -> Then<C> {
        let Some(csr) = step.decoded.csr[0] else {
            return Then::Refuse;
        };
        for lane in lanes_of(workers.lanes().members()) {
            core.registers[step.decoded.main.write[0]][lane] = core.read_csr(lane, csr);
        }
        workers.progress().take(step, timing::WORKER_GET);
        Then::Next
    }
}

/// The step for a main half. If `leaves`, a later step of the issue makes its jump.
pub(super) fn main<C: Workers>(decoded: &Decoded, leaves: bool) -> Handler<C> {
    let op = decoded.main.op;
    macro_rules! known {
        ($($name:ident $(($shape:ty))?)*) => {
            match op {
                MainOp::Get => C::handler::<Get>(),
                _ if leaves && jumps(op) => C::handler::<AnyMain>(),
                $(MainOp::$name => {
                    known_op!($name);
                    $(if <$shape>::fits(decoded) {
                        return C::handler::<Main<Op, $shape>>();
                    })?
                    C::handler::<Main<Op, Free>>()
                })*
                _ => C::handler::<AnyMain>(),
            }
        };
    }
    known!(
        Add And Andc Cmpeq Cmpne Cmpslt Cmpult Max Min Movz Mul Or Setzi Shl Shr Shrs Sub Xor
        Br Bri Brneg Brnz Brnzdec Brpos Brz Call Rpt
        Ldz8 Ldz16 Ldb16 Ld32 Ld64 Ldz16Step Ldb16Step Ld32Step(Walk<false>) Ld64Step(Walk<true>) Ld128Step
        St32 St64 St32Step(Walk<false>) St64Step(Walk<true>) Stm32
        Tapack Ld2x64Pace Ldst64Pace Ld2xst64Pace St64Pace
    )
}

/// Sets aside the sources of an aux half, which the main half may overwrite.
pub(super) struct Keep;

impl<C: Workers> Work<C> for Keep {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, _: &mut Ram, step: &RegionStep<C>) -> Then<C> {
        let lanes = workers.lanes();
        let sources = aux_pipe::sources(lanes, core, &step.decoded.aux);
        for word in 0..4 {
            lanes.set(
                &mut core.registers[Slot::KEPT.plus(word)],
                sources[usize::from(word)],
            );
        }
        Then::Next
    }
}

/// Comes first in an issue whose aux half could trap.
pub(super) struct Trial;

impl<C: Workers> Work<C> for Trial {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, _: &mut Ram, step: &RegionStep<C>) -> Then<C> {
        match workers.raises_nothing(core, step) {
            true => Then::Next,
            false => Then::Refuse,
        }
    }
}

/// Returns to the driver.
pub(super) struct Leave;

impl<C> Work<C> for Leave {
    #[inline(always)]
    fn work(_: &mut C, _: &mut Core, _: &mut Ram, _: &RegionStep<C>) -> Then<C> {
        Then::Leave
    }
}

/// A `nop`.
pub(super) struct Nothing;

impl<C> Work<C> for Nothing {
    #[inline(always)]
    fn work(_: &mut C, _: &mut Core, _: &mut Ram, _: &RegionStep<C>) -> Then<C> {
        Then::Next
    }
}

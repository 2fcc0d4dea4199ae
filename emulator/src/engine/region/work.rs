//! What steps do, apart from executing aux halves, which is up to the workers.

use super::Workers;
use super::shape::{Constant, Free, Shape, Walk};
use super::step::{Handler, RegionStep, Then, Work};
use crate::decode::Decoded;
use crate::main_pipe::{self, Flow, MainPipe};
use crate::state::{Core, Slot, lanes_of};
use crate::vector::{Lanes, Outside, Vector};
use crate::{aux_pipe, timing};
use ipu_isa::{Csr, MainOp};
use std::marker::PhantomData;

/// Whether there are steps for an issue.
pub(in crate::engine) fn can_run(decoded: &Decoded) -> bool {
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
pub(super) trait Known {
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

pub(super) use known_op;

struct Main<K, S>(PhantomData<(K, S)>);

impl<C: Workers, K: Known, S: Shape> Work<C> for Main<K, S> {
    #[inline(always)]
    fn work(
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        step: &RegionStep<C>,
    ) -> Then<C> {
        let reach = workers.progress().reach.without_window();
        let decoded = S::of(&step.decoded);
        let mut pipe = MainPipe::new(workers.lanes(), core, outside.ram, &decoded, step.pc, reach);
        pipe.zeros = S::ZEROS;
        match pipe.execute_as(K::OP) {
            Ok(Flow::Next) => Then::Next,
            Ok(Flow::Repeat) if is_worth_fusing(workers, core, step) => {
                Then::Instead(C::handler::<Fuse>())
            }
            Ok(Flow::Repeat) => Then::Onward,
            Ok(Flow::Jump(target)) => {
                let slots = main_pipe::jump_slots(core, outside.ram, target);
                workers.progress().take(step, slots);
                Then::Jump(target)
            }
            Ok(Flow::HandedBack) => Then::Refuse,
            Err(_) if jumps(K::OP) => Then::Refuse,
            Err(_) => Then::Instead(C::handler::<AnyMain>()),
        }
    }
}

/// Whether the loop whose pass begins after a step has enough passes to go, and has rested.
#[inline(always)]
fn is_worth_fusing<C: Workers>(workers: &C, core: &Core, step: &RegionStep<C>) -> bool {
    let counts = workers.lanes().get(&core.repeat.count);
    !(workers.lanes()).any(counts.less(C::V::splat(step.fewest_passes)))
        && step.plan.as_ref().is_some_and(|plan| plan.is_due())
}

/// Follows an `rpt`, and runs its whole loop at once. The driver takes over if the counts differ.
struct Fuse;

impl<C: Workers> Work<C> for Fuse {
    #[inline(always)]
    fn work(
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        step: &RegionStep<C>,
    ) -> Then<C> {
        let passes = workers
            .lanes()
            .uniform(workers.lanes().get(&core.repeat.count));
        let (Some(plan), Some(passes)) = (&step.plan, passes) else {
            return Then::Leave;
        };
        let used = workers.progress().number(step) + workers.progress().extra;
        let left = passes - super::fuse(workers, plan, core, outside, passes, used);
        workers
            .lanes()
            .set(&mut core.repeat.count, C::V::splat(left));
        if left == 0 { Then::Link } else { Then::Onward }
    }
}

/// A branch that stays in the region, and takes one slot.
struct Linked<K>(PhantomData<K>);

impl<C: Workers, K: Known> Work<C> for Linked<K> {
    #[inline(always)]
    fn work(
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        step: &RegionStep<C>,
    ) -> Then<C> {
        let reach = workers.progress().reach;
        match MainPipe::new(
            workers.lanes(),
            core,
            outside.ram,
            &step.decoded,
            step.pc,
            reach,
        )
        .decide(K::OP)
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

/// Counts a pass of a loop, if all workers agree on what follows.
pub(super) struct EndPass;

impl<C: Workers> Work<C> for EndPass {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, _: &mut Outside, step: &RegionStep<C>) -> Then<C> {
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
        match is_worth_fusing(workers, core, step) {
            true => Then::Jump(step.ends_body),
            false => then,
        }
    }
}

/// Any main half. A jump waits for the step that leaves.
struct AnyMain;

impl<C: Workers> Work<C> for AnyMain {
    const IS_BULKY: bool = true;

    #[inline(always)]
    fn work(
        workers: &mut C,
        core: &mut Core,
        outside: &mut Outside,
        step: &RegionStep<C>,
    ) -> Then<C> {
        let reach = workers.progress().reach;
        let flow = MainPipe::new(
            workers.lanes(),
            core,
            outside.ram,
            &step.decoded,
            step.pc,
            reach,
        )
        .execute();
        match flow {
            Ok(Flow::Next | Flow::Repeat) => {}
            Ok(Flow::Jump(target)) => {
                let slots = main_pipe::jump_slots(core, outside.ram, target);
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
    fn work(workers: &mut C, core: &mut Core, _: &mut Outside, step: &RegionStep<C>) -> Then<C> {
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
        Add(Constant) And(Constant) Shl(Constant) Shr(Constant)
        Andc Cmpeq Cmpne Cmpslt Cmpult Max Min Movz Mul Or Setzi Shrs Sub Xor
        Br Bri Brneg Brnz Brnzdec Brpos Brz Call Rpt
        Sort4x16lo Sort4x16hi Roll16 Ldd16a32 Ldd16a64 Ldd16b16 Ldd16v2a32 Ld64b16Pace Ld64a32Pace
        Ldz8 Ldz16 Ldb16 Ld32 Ld64 Ldz16Step Ldb16Step Ld32Step(Walk<false>) Ld64Step(Walk<true>) Ld128Step
        St32 St64 St32Step(Walk<false>) St64Step(Walk<true>) Stm32
        Tapack Ld2x64Pace Ldst64Pace Ld2xst64Pace St64Pace
    )
}

/// Sets aside the sources of an aux half, which the main half may overwrite.
pub(super) struct Keep;

impl<C: Workers> Work<C> for Keep {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, _: &mut Outside, step: &RegionStep<C>) -> Then<C> {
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

/// Puts the result of an aux half where it belongs, after the main half.
pub(super) struct Unstage;

impl<C: Workers> Work<C> for Unstage {
    #[inline(always)]
    fn work(workers: &mut C, core: &mut Core, _: &mut Outside, step: &RegionStep<C>) -> Then<C> {
        let (lanes, [low, high]) = (workers.lanes(), step.decoded.aux.write);
        let staged = [
            lanes.get(&core.registers[Slot::STAGED]),
            lanes.get(&core.registers[Slot::STAGED.plus(1)]),
        ];
        lanes.set(&mut core.registers[low], staged[0]);
        lanes.set(&mut core.registers[high], staged[1]);
        Then::Next
    }
}

/// Returns to the driver.
pub(super) struct Leave;

impl<C> Work<C> for Leave {
    #[inline(always)]
    fn work(_: &mut C, _: &mut Core, _: &mut Outside, _: &RegionStep<C>) -> Then<C> {
        Then::Leave
    }
}

/// A `nop`.
pub(super) struct Nothing;

impl<C> Work<C> for Nothing {
    #[inline(always)]
    fn work(_: &mut C, _: &mut Core, _: &mut Outside, _: &RegionStep<C>) -> Then<C> {
        Then::Next
    }
}

//! The steps of a region. Each does part of an issue and ends by calling the next, which compiles
//! to a jump. Any loop returns to the region's driver, so the depth of calls is bounded in any case.

use super::Crew;
use super::shape::{Free, Shape, Walk};
use crate::decode::Decoded;
use crate::main_pipe::{self, Flow, MainPipe};
use crate::memory::Ram;
use crate::state::{Core, Slot, lanes_of};
use crate::vector::{Lanes, Routine};
use crate::{aux_pipe, timing};
use ipu_isa::{Csr, MainOp};
use std::marker::PhantomData;

pub(in crate::engine) type Handler<C> = fn(&mut C, &mut Core, &mut Ram, &[Step<C>]) -> Exit;

/// Part of an issue.
pub(in crate::engine) struct Step<C> {
    pub(super) run: Handler<C>,
    pub(in crate::engine) decoded: Decoded,
    pub(super) pc: u32,
    /// The start of the `rpt` body that the issue ends, or 0.
    pub(super) ends_body: u32,
    /// How many issues of the region come before it.
    pub(super) ordinal: u16,
    /// The most slots from the issue until the steps return.
    pub(super) worst: u16,
    /// Which of the region's plans can fuse a loop whose pass begins after this issue.
    pub(super) plan: Option<u8>,
}

impl<C> Step<C> {
    #[inline(always)]
    const fn following(&self) -> u32 {
        self.pc.wrapping_add(self.decoded.bytes as u32)
    }
}

/// Why steps have returned.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Exit {
    /// The steps from the one that returned to the end of the region.
    pub(super) left: u32,
    /// The address after that step's issue, or [`Exit::REFUSED`].
    pub(super) to: u32,
}

impl Exit {
    /// The issue has changed nothing, and needs the strict engine.
    pub(super) const REFUSED: u32 = 0;
}

/// What follows a step.
pub(in crate::engine) enum Then<C> {
    Next,
    /// The issue is complete, and the driver must look at where it leads.
    Leave,
    Jump(u32),
    Refuse,
    /// Nothing has changed, and this slower step does the same work.
    Instead(Handler<C>),
}

/// What a step does.
pub(in crate::engine) trait Work<C> {
    /// Must be `#[inline(always)]`, to take on the instruction set of the crew.
    fn work(crew: &mut C, core: &mut Core, ram: &mut Ram, step: &Step<C>) -> Then<C>;
}

/// A step's work, followed by the rest of the steps.
pub(in crate::engine) struct Chained<C, T>(PhantomData<(C, T)>);

impl<C: Crew, T: Work<C>> Routine for Chained<C, T> {
    type State = C;
    type Step = Step<C>;
    type Output = Exit;

    #[inline(always)]
    fn run(crew: &mut C, core: &mut Core, ram: &mut Ram, steps: &[Step<C>]) -> Exit {
        // The last step of a region only follows another, and never runs.
        let to = match steps {
            [step, next, ..] => match T::work(crew, core, ram, step) {
                Then::Next => return (next.run)(crew, core, ram, &steps[1..]),
                Then::Instead(other) => return other(crew, core, ram, steps),
                Then::Leave => match std::mem::take(&mut crew.progress().jump) {
                    0 => step.following(),
                    target => target,
                },
                Then::Jump(target) => target,
                Then::Refuse => Exit::REFUSED,
            },
            _ => Exit::REFUSED,
        };
        let left = steps.len() as u32;
        Exit { left, to }
    }
}

/// Whether there are steps for an issue.
pub(super) fn exists(decoded: &Decoded) -> bool {
    use MainOp::*;
    match decoded.main.op {
        // These do not depend on the time or on the program counter.
        Get => matches!(
            decoded.csr[0],
            Some(Csr::Wsr | Csr::VertexBase | Csr::WorkerBase)
        ),
        op => !matches!(op, Exitneg | Exitnz | Exitpos | Exitz | Put | Trap),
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

struct Main<K, S>(PhantomData<(K, S)>);

impl<C: Crew, K: Known, S: Shape> Work<C> for Main<K, S> {
    #[inline(always)]
    fn work(crew: &mut C, core: &mut Core, ram: &mut Ram, step: &Step<C>) -> Then<C> {
        let reach = crew.progress().reach.without_window();
        let decoded = S::of(&step.decoded);
        let mut pipe = MainPipe::new(crew.lanes(), core, ram, &decoded, step.pc, reach);
        match pipe.execute_as(K::OP) {
            Ok(Flow::Next) => Then::Next,
            Ok(Flow::Repeat) => Then::Jump(step.following()),
            Ok(Flow::Jump(target)) => {
                let slots = main_pipe::jump_slots(core, ram, target);
                crew.progress().take(step, slots);
                Then::Jump(target)
            }
            Ok(Flow::HandedBack) => Then::Refuse,
            Err(_) if jumps(K::OP) => Then::Refuse,
            Err(_) => Then::Instead(C::handler::<AnyMain>()),
        }
    }
}

/// Any main half. A jump waits for the step that leaves.
struct AnyMain;

impl<C: Crew> Work<C> for AnyMain {
    #[inline(always)]
    fn work(crew: &mut C, core: &mut Core, ram: &mut Ram, step: &Step<C>) -> Then<C> {
        let reach = crew.progress().reach;
        let flow = MainPipe::new(crew.lanes(), core, ram, &step.decoded, step.pc, reach).execute();
        match flow {
            Ok(Flow::Next | Flow::Repeat) => {}
            Ok(Flow::Jump(target)) => {
                let slots = main_pipe::jump_slots(core, ram, target);
                crew.progress().take(step, slots);
                crew.progress().jump = target;
            }
            Ok(Flow::HandedBack) | Err(_) => return Then::Refuse,
        }
        Then::Next
    }
}

struct Get;

impl<C: Crew> Work<C> for Get {
    #[inline(always)]
    fn work(crew: &mut C, core: &mut Core, _: &mut Ram, step: &Step<C>) -> Then<C> {
        let Some(csr) = step.decoded.csr[0] else {
            return Then::Refuse;
        };
        for lane in lanes_of(crew.lanes().members()) {
            core.registers[step.decoded.main.write[0]][lane] = core.read_csr(lane, csr);
        }
        crew.progress().take(step, timing::WORKER_GET);
        Then::Next
    }
}

/// The step for a main half.
pub(super) fn main<C: Crew>(decoded: &Decoded, has_aux: bool) -> Handler<C> {
    let op = decoded.main.op;
    macro_rules! known {
        ($($name:ident $(($shape:ty))?)*) => {
            match op {
                MainOp::Get => C::handler::<Get>(),
                _ if has_aux && jumps(op) => C::handler::<AnyMain>(),
                $(MainOp::$name => {
                    struct Op;
                    impl Known for Op {
                        const OP: MainOp = MainOp::$name;
                    }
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

impl<C: Crew> Work<C> for Keep {
    #[inline(always)]
    fn work(crew: &mut C, core: &mut Core, _: &mut Ram, step: &Step<C>) -> Then<C> {
        let lanes = crew.lanes();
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

impl<C: Crew> Work<C> for Trial {
    #[inline(always)]
    fn work(crew: &mut C, core: &mut Core, _: &mut Ram, step: &Step<C>) -> Then<C> {
        match crew.raises_nothing(core, step) {
            true => Then::Next,
            false => Then::Refuse,
        }
    }
}

/// Returns to the driver.
pub(super) struct Leave;

impl<C> Work<C> for Leave {
    #[inline(always)]
    fn work(_: &mut C, _: &mut Core, _: &mut Ram, _: &Step<C>) -> Then<C> {
        Then::Leave
    }
}

/// A `nop`.
pub(super) struct Nothing;

impl<C> Work<C> for Nothing {
    #[inline(always)]
    fn work(_: &mut C, _: &mut Core, _: &mut Ram, _: &Step<C>) -> Then<C> {
        Then::Next
    }
}

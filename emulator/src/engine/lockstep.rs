//! A group of workers that are at one instruction: one step serves them all, in the host's vectors.
//! Whatever they cannot do together (a fault, an exit, a branch that parts them) is left untouched.

use super::ROUND;
use super::access_log::AccessLog;
use super::direct::{self, Journal, Shared};
use super::fused::{Plan, Request, Scratch};
use super::region::shape::{AllEngines, Free, Pairs, Scalars, Shape, Widths};
use super::region::step::{Chained, Handler, RegionStep, Then, Work};
use super::region::{Progress, Regions, Workers};
use super::saved::Saved;
use crate::decode::{Cache, Decoded};
use crate::state::{Core, lanes_of};
use crate::vector::{Group, One, Outside, Wide};
use crate::{aux_pipe, timing};
use ipu_isa::{AuxOp, Slots};
use std::marker::PhantomData;
use std::rc::Rc;

/// Workers that are to run together, and for how long.
pub(super) struct Turn<'a> {
    pub(super) members: u8,
    /// The one that issues first.
    pub(super) leader: usize,
    /// Issues may begin in so many slots.
    pub(super) budget: u64,
    /// If they have a log, they stop before this address and any higher one.
    pub(super) meeting: u32,
    /// Where their accesses go, if they are not in one round of the barrel.
    pub(super) log: Option<&'a Rc<AccessLog>>,
}

/// What workers have done in a turn.
#[derive(Clone, Copy)]
pub(super) struct Ran {
    pub(super) issues: u64,
    pub(super) slots: u64,
    /// The slots that the last issue took beyond its first.
    pub(super) last_extra: u64,
    /// Beyond all code that they have run.
    pub(super) code_end: u32,
    /// Whether that code's aux halves are cheap for a single worker.
    pub(super) is_light: bool,
}

/// Runs groups of workers. It hides the vector type, so that its users are compiled only once.
pub(super) trait Groups {
    fn run(&mut self, turn: Turn, core: &mut Core, outside: &mut Outside, cache: &mut Cache)
    -> Ran;
}

/// What is kept for one vector type from one turn to the next.
pub(super) struct Vectors<W> {
    workers: Lockstep<W>,
    regions: Regions<Lockstep<W>>,
    saved: Saved,
}

impl<W: Wide> Vectors<W> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let workers = Lockstep {
            group: Group::new(0, 0),
            progress: Progress::new(0),
            log: None,
            shared: Shared::default(),
            journal: Journal::new(),
            scratch: Scratch::default(),
        };
        Self {
            workers,
            regions: Regions::new(),
            saved: Saved::new(),
        }
    }
}

impl<W: Wide> Groups for Vectors<W> {
    fn run(
        &mut self,
        turn: Turn,
        core: &mut Core,
        outside: &mut Outside,
        cache: &mut Cache,
    ) -> Ran {
        W::out_of_line(
            #[inline(always)]
            || {
                let (workers, group) = (&mut self.workers, Group::new(turn.members, turn.leader));
                (workers.group, workers.progress) = (group, Progress::new(turn.budget));
                (workers.log, workers.progress.meeting) = (turn.log.cloned(), turn.meeting);
                workers.shared.read_modes(group, core);
                workers.shared.weights.update(&core.weights);
                self.saved.take(core);
                let pc = self
                    .regions
                    .run(workers, core, outside, cache, core.pc[turn.leader]);
                self.saved.restore(group, core);
                workers.progress.hand_back(core, turn.members, pc)
            },
        )
    }
}

/// The workers of a turn.
pub(super) struct Lockstep<W> {
    group: Group<W>,
    progress: Progress<W>,
    log: Option<Rc<AccessLog>>,
    shared: Shared,
    journal: Journal,
    scratch: Scratch,
}

impl<W: Wide> Lockstep<W> {
    /// Counts each worker's own slots for an aux half. Returns whether they can stay together.
    #[inline(always)]
    fn take_each(&mut self, taken: [Slots; 8], core: &mut Core, step: &RegionStep<Self>) -> bool {
        let (members, main) = (self.group.members, self.progress.taken(step));
        let slots = || lanes_of(members).map(|lane| main.max(taken[lane]));
        let (least, most) = (slots().min().unwrap_or(main), slots().max().unwrap_or(main));
        self.progress.take(step, least);
        self.progress.cut(most.0 - least.0);
        for (lane, own) in lanes_of(members).zip(slots()) {
            core.next[lane] += ROUND * (own.0 - least.0);
        }
        let log = self
            .log
            .as_ref()
            .inspect(|log| log.set_clock(core, members));
        most == least || log.is_some()
    }

    /// Executes an aux half, or passes it on.
    #[inline(always)]
    fn execute(
        &mut self,
        op: AuxOp,
        core: &mut Core,
        decoded: &Decoded,
        step: &RegionStep<Self>,
    ) -> Then<Self> {
        if !direct::execute(
            op,
            self.group,
            core,
            decoded,
            &mut self.shared,
            &mut self.journal,
        ) {
            return Then::Instead(Self::handler::<OneByOne>());
        }
        self.progress.take(step, timing::float(op));
        Then::Next
    }
}

impl<W: Wide> Workers for Lockstep<W> {
    type V = W;
    type Lanes<'a> = Group<W>;
    const IS_BULKY: bool = !W::IS_REGISTER;

    #[inline(always)]
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
        W::out_of_line(work)
    }

    #[inline(always)]
    fn lanes(&self) -> Group<W> {
        self.group
    }

    #[inline(always)]
    fn progress(&mut self) -> &mut Progress<W> {
        &mut self.progress
    }

    #[inline(always)]
    fn handler<T: Work<Self>>() -> Handler<Self> {
        W::routine::<Chained<Self, T>>()
    }

    fn takes(_: &Decoded, _: bool) -> bool {
        true
    }

    fn aux(decoded: &Decoded) -> Handler<Self> {
        macro_rules! known {
            ($($name:ident($($shape:ty),*))*) => {
                match decoded.aux.op {
                    $(AuxOp::$name if W::IS_REGISTER => {
                        struct Op;
                        impl Known for Op {
                            const OP: AuxOp = AuxOp::$name;
                        }
                        $(if <$shape>::fits(decoded) {
                            return Self::handler::<Aux<Op, $shape>>();
                        })*
                    })*
                    _ => {}
                }
            };
        }
        known!(
            And(Free) Or(Free) Setzi(Free)
            Sort4x16lo(Free) Sort4x16hi(Free) Sort4x32lo(Free) Sort4x32hi(Free)
            F32Add(Scalars, Pairs<false>, Free) F32Sub(Scalars, Pairs<false>)
            F32Mul(Scalars, Pairs<false>, Pairs<true>) F32Mac(Widths<1, 0>, Widths<2, 0>)
            F32Axpy(Free) F32Gina(Free) F32Acc(Widths<4, 0>)
            F16Add(Free) F16Mul(Free) F16ToF32(Free) F32ToF16(Free) F16Mix(Free)
            F16Cmac(Widths<2, 0>) F16Acc(Widths<2, 0>, Widths<4, 0>) F16Gina(Free)
            F16Stacc(Free) F16Istacc(Free)
            F32SisoV2Amp(AllEngines) F16SisoAmp(AllEngines) F16HihoV4Amp(AllEngines)
            F16HihoV4Slic(AllEngines) F8HihoV4Amp(AllEngines)
        );
        Self::handler::<AnyAux>()
    }

    #[inline(always)]
    fn traps(&self) -> bool {
        self.shared.traps
    }

    #[inline(always)]
    fn log(&self) -> Option<&AccessLog> {
        self.log.as_deref()
    }

    #[inline(always)]
    fn undo_aux(&mut self, core: &mut Core) {
        self.journal.undo::<W>(core);
    }

    #[inline(always)]
    fn fuse(
        &mut self,
        plan: &Plan,
        core: &mut Core,
        outside: &mut Outside,
        passes: u32,
        used: u64,
    ) -> u32 {
        plan.run(
            passes,
            &mut Request {
                elapsed: ROUND * used,
                group: &self.group,
                reach: &self.progress.reach,
                log: self.log.as_deref(),
                core,
                outside: outside.reborrow(),
                shared: &mut self.shared,
                scratch: &mut self.scratch,
            },
        )
    }
}

/// An aux half that is compiled for one operation.
trait Known {
    const OP: AuxOp;
}

struct Aux<K, S>(PhantomData<(K, S)>);

impl<W: Wide, K: Known, S: Shape> Work<Lockstep<W>> for Aux<K, S> {
    const IS_BULKY: bool = S::IS_BULKY;

    #[inline(always)]
    fn work(
        lockstep: &mut Lockstep<W>,
        core: &mut Core,
        _: &mut Outside,
        step: &RegionStep<Lockstep<W>>,
    ) -> Then<Lockstep<W>> {
        lockstep.execute(K::OP, core, &S::of(&step.decoded), step)
    }
}

struct AnyAux;

impl<W: Wide> Work<Lockstep<W>> for AnyAux {
    const IS_BULKY: bool = true;

    #[inline(always)]
    fn work(
        lockstep: &mut Lockstep<W>,
        core: &mut Core,
        _: &mut Outside,
        step: &RegionStep<Lockstep<W>>,
    ) -> Then<Lockstep<W>> {
        lockstep.execute(step.decoded.aux.op, core, &step.decoded, step)
    }
}

/// Has the aux pipe execute an aux half for the workers whose values are not ordinary. The turn
/// ends if their traps change, or if workers of one round take different times. The issue is refused
/// if it traps, or if it could and its time varies.
struct OneByOne;

impl<W: Wide> Work<Lockstep<W>> for OneByOne {
    const IS_BULKY: bool = true;

    #[inline(always)]
    fn work(
        lockstep: &mut Lockstep<W>,
        core: &mut Core,
        _: &mut Outside,
        step: &RegionStep<Lockstep<W>>,
    ) -> Then<Lockstep<W>> {
        let (group, decoded) = (lockstep.group, &step.decoded);
        let mut taken = [timing::float(decoded.aux.op); 8];
        if step.may_trap && taken[0] != timing::WORKER_PLAIN {
            lockstep.undo_aux(core);
            return Then::Refuse;
        }
        let ([low, high], assumed) = (decoded.aux.write, core.assumed);
        let (overwritten, mut trapped) = ([core.registers[low], core.registers[high]], 0);
        let left = lockstep.journal.settle(group, core, decoded);
        if step.may_trap {
            lockstep
                .journal
                .keep_the_rest(decoded.aux.op, core, assumed);
        }
        for lane in lanes_of(left) {
            let sources = aux_pipe::sources(One(lane), core, &decoded.aux);
            let outcome = aux_pipe::execute(core, lane, decoded, sources);
            taken[lane] = outcome.slots;
            trapped |= outcome.raised.bits() & core.floating.control[lane];
        }
        if trapped != 0 {
            lockstep.undo_aux(core);
            [core.registers[low], core.registers[high]] = overwritten;
            return Then::Refuse;
        }
        let goes_on = match decoded.aux.op {
            AuxOp::Uput => {
                let traps = lockstep.shared.traps;
                lockstep.shared.read_modes(group, core);
                lockstep.shared.traps == traps
            }
            op => {
                timing::float(op) == timing::WORKER_PLAIN || lockstep.take_each(taken, core, step)
            }
        };
        if !goes_on {
            lockstep.progress.budget = 0;
            return Then::Leave;
        }
        Then::Next
    }
}

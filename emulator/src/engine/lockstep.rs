//! The fast engine's way with workers that are at one instruction in one round of the barrel, while
//! the supervisor cannot issue: one step serves them all. Whatever they cannot do together (a
//! fault, an exit, a branch that parts them) is left untouched.

use super::fused::{Passes, Plan, Scratch};
use super::quick::Shared;
use super::region::shape::{Free, Pairs, Scalars, Shape};
use super::region::step::{Chained, Handler, RegionStep, Then, Work};
use super::region::{Progress, Regions, Workers};
use super::saved::Saved;
use super::{ROUND, quick};
use crate::aux_pipe;
use crate::decode::{Cache, Decoded};
use crate::memory::Ram;
use crate::state::{ALL_WORKERS, Core, SUPERVISOR, lanes_of};
use crate::vector::{Group, Lanes, One, Wide};
use ipu_isa::{AuxOp, Slots};
use std::marker::PhantomData;

/// A stretch of rounds in lock step. It holds what all its workers have in common.
pub(super) struct Lockstep<W> {
    group: Group<W>,
    progress: Progress<W>,
    shared: Shared,
    scratch: Scratch,
}

impl<W: Wide> Lockstep<W> {
    /// Runs the workers for as long as they stay in step, if they are. Returns the cycle after the
    /// round that follows.
    #[inline(always)]
    pub(super) fn run(
        core: &mut Core,
        ram: &mut Ram,
        cache: &mut Cache,
        regions: &mut Regions<Self>,
        scratch: &mut Scratch,
        deadline: u64,
    ) -> Option<u64> {
        let (group, pc, last) = Self::gather(core).filter(|&(_, _, last)| last < deadline)?;
        let mut lockstep = Self {
            group,
            progress: Progress::new((deadline - last).div_ceil(ROUND)),
            shared: Shared::new(group, core),
            scratch: std::mem::take(scratch),
        };
        let saved = Saved::take(core);
        let pc = regions.run(&mut lockstep, core, ram, cache, pc);
        std::mem::swap(scratch, &mut lockstep.scratch);
        saved.restore(group, core);
        Some(lockstep.hand_back(core, pc, last))
    }

    /// The running workers if they are in step, their pc, and the cycle of the last one's issue.
    #[inline(always)]
    fn gather(core: &Core) -> Option<(Group<W>, u32, u64)> {
        let members = core.active & ALL_WORKERS;
        if members == 0 || members != ALL_WORKERS && core.next[SUPERVISOR] != u64::MAX {
            return None;
        }
        let (mut leader, mut last) = (members.trailing_zeros() as usize & 7, 0);
        let pc = Group::<W>::new(members, leader).uniform(W::from_row(&core.pc))?;
        for lane in lanes_of(members) {
            last = last.max(core.next[lane]);
            if core.next[lane] < core.next[leader] {
                leader = lane;
            }
        }
        let (group, repeat) = (Group::<W>::new(members, leader), &core.repeat);
        if !group.agreed(group.get(&repeat.count).is_zero())? {
            group.uniform(group.get(&repeat.first))?;
            group.uniform(group.get(&repeat.end))?;
        }
        (last - core.next[leader] < ROUND).then_some((group, pc, last))
    }

    #[inline(always)]
    fn hand_back(&self, core: &mut Core, pc: u32, last: u64) -> u64 {
        let (progress, slots) = (&self.progress, self.progress.slots());
        for lane in lanes_of(self.group.members) {
            core.next[lane] += ROUND * slots;
            core.issues[lane] += progress.issues;
            core.pc[lane] = core.repeat.going_on(lane, pc);
        }
        if progress.issues != 0 {
            let (issue, extra) = progress.latest_extra;
            let latest = slots - 1 - if issue == progress.issues { extra } else { 0 };
            core.now = last + ROUND * latest + 1;
        }
        last + ROUND * slots + 1
    }

    /// Counts an aux half that was executed on ordinary values, or else passes it on.
    #[inline(always)]
    fn count(&mut self, step: &RegionStep<Self>, slots: Option<Slots>) -> Then<Self> {
        match slots {
            Some(slots) => {
                self.progress.take(step, slots);
                Then::Next
            }
            None => Then::Instead(Self::handler::<OneByOne>()),
        }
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

    fn aux(decoded: &Decoded) -> Handler<Self> {
        macro_rules! known {
            ($($name:ident($($shape:ty),*))*) => {
                match decoded.aux.op {
                    $(AuxOp::$name => {
                        struct Op;
                        impl Known for Op {
                            const OP: AuxOp = AuxOp::$name;
                        }
                        $(if <$shape>::fits(decoded) {
                            return Self::handler::<Aux<Op, $shape>>();
                        })*
                        Self::handler::<Aux<Op, Free>>()
                    })*
                    _ => Self::handler::<AnyAux>(),
                }
            };
        }
        known!(
            And() Or() Setzi() F32Mac() F32Axpy() F32Gina() F16Add() F16Mul()
            F32Add(Scalars, Pairs<false>) F32Sub(Scalars, Pairs<false>)
            F32Mul(Scalars, Pairs<false>, Pairs<true>)
        )
    }

    #[inline(always)]
    fn traps(&self) -> bool {
        self.shared.traps
    }

    #[inline(always)]
    fn raises_nothing(&mut self, core: &mut Core, step: &RegionStep<Self>) -> bool {
        quick::raises_nothing(self.group, core, &step.decoded, &mut self.shared)
    }

    #[inline(always)]
    fn fuse(&mut self, plan: &Plan, core: &mut Core, ram: &mut Ram, passes: u32) -> bool {
        plan.run(&mut Passes {
            count: passes,
            group: &self.group,
            reach: &self.progress.reach,
            tracked: None,
            core,
            ram,
            shared: &mut self.shared,
            scratch: &mut self.scratch,
        })
    }
}

/// An aux half that is compiled for one operation.
trait Known {
    const OP: AuxOp;
}

struct Aux<K, S>(PhantomData<(K, S)>);

impl<W: Wide, K: Known, S: Shape> Work<Lockstep<W>> for Aux<K, S> {
    #[inline(always)]
    fn work(
        lockstep: &mut Lockstep<W>,
        core: &mut Core,
        _: &mut Ram,
        step: &RegionStep<Lockstep<W>>,
    ) -> Then<Lockstep<W>> {
        let decoded = S::of(&step.decoded);
        let slots = quick::execute(K::OP, lockstep.group, core, &decoded, &mut lockstep.shared);
        lockstep.count(step, slots)
    }
}

struct AnyAux;

impl<W: Wide> Work<Lockstep<W>> for AnyAux {
    #[inline(always)]
    fn work(
        lockstep: &mut Lockstep<W>,
        core: &mut Core,
        _: &mut Ram,
        step: &RegionStep<Lockstep<W>>,
    ) -> Then<Lockstep<W>> {
        let slots = quick::execute_any(lockstep.group, core, &step.decoded, &mut lockstep.shared);
        lockstep.count(step, slots)
    }
}

/// Executes an aux half for each worker in turn. Lock step ends if they take different times, or
/// if their traps change.
struct OneByOne;

impl<W: Wide> Work<Lockstep<W>> for OneByOne {
    const IS_BULKY: bool = true;

    #[inline(always)]
    fn work(
        lockstep: &mut Lockstep<W>,
        core: &mut Core,
        _: &mut Ram,
        step: &RegionStep<Lockstep<W>>,
    ) -> Then<Lockstep<W>> {
        let (members, main) = (lockstep.group.members, lockstep.progress.taken(step));
        let mut taken = [Slots(u64::MAX); 8];
        for lane in lanes_of(members) {
            let sources = aux_pipe::sources(One(lane), core, &step.decoded.aux);
            taken[lane] = main.max(aux_pipe::execute_any(core, lane, &step.decoded, sources).slots);
        }
        let least = taken.into_iter().min().unwrap_or(main);
        lockstep.progress.take(step, least);
        let (traps, mut diverged) = (lockstep.shared.traps, false);
        for lane in lanes_of(members) {
            core.next[lane] += ROUND * (taken[lane].0 - least.0);
            diverged |= taken[lane] != least;
        }
        lockstep.shared.read_modes(lockstep.group, core);
        if diverged || lockstep.shared.traps != traps {
            lockstep.progress.budget = 0;
            return Then::Leave;
        }
        Then::Next
    }
}

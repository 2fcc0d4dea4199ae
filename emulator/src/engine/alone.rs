//! The fast engine's way with workers that have parted. Each runs alone up to one cycle, which the
//! host predicts far better than six streams in turn. If no word was shared, the order made no
//! difference. Otherwise all is undone, and the strict engine takes over.

use super::ROUND;
use super::access_log::{AccessLog, Tracked};
use super::fused::Plan;
use super::group_of_one::{GroupOfOne, Loop, VectorPaths};
use super::region::step::{Chained, Handler, RegionStep, Then, Work};
use super::region::{Progress, Regions, Workers};
use super::supervisor::LOCAL_ZONE;
use super::worker::Plain;
use crate::decode::{Cache, Decoded};
use crate::memory::Ram;
use crate::state::{ALL_WORKERS, Core, SUPERVISOR, lanes_of};
use crate::vector::{self, One, Wide};
use crate::{aux_pipe, csr};
use ipu_isa::{AuxOp, MainOp, WORKERS};

/// One worker at a time, as it runs a region.
struct Solo {
    lane: usize,
    traps: bool,
    log: AccessLog,
    vectors: Box<dyn VectorPaths>,
    progress: Progress<u32>,
}

impl Solo {
    fn has_traps(&self, core: &Core) -> bool {
        core.floating.control[self.lane & 7] & csr::FLAGS != 0
    }
}

impl Workers for Solo {
    type V = u32;
    type Lanes<'a> = Tracked<'a>;
    const IS_BULKY: bool = false;

    #[inline(never)]
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    #[inline(always)]
    fn lanes(&self) -> Tracked<'_> {
        self.log.track(self.lane)
    }

    #[inline(always)]
    fn progress(&mut self) -> &mut Progress<u32> {
        &mut self.progress
    }

    #[inline(always)]
    fn handler<T: Work<Self>>() -> Handler<Self> {
        vector::routine::<Chained<Self, T>>
    }

    fn aux(decoded: &Decoded) -> Handler<Self> {
        use AuxOp::*;
        match decoded.aux.op {
            And | Or | Setzi | Uget | Uput | F32Add | F32Sub | F32Mul | F32Mac => {
                Self::handler::<Aux>()
            }
            _ => Self::handler::<InVectors>(),
        }
    }

    fn traps(&self) -> bool {
        self.traps
    }

    fn raises_nothing(&mut self, _: &mut Core, _: &RegionStep<Self>) -> bool {
        false
    }

    fn fuse(&mut self, plan: &Plan, core: &mut Core, ram: &mut Ram, passes: u32) -> bool {
        let worker = self.log.track(self.lane);
        self.vectors.fuse(
            plan,
            Loop {
                worker,
                passes,
                window: self.progress.window,
            },
            core,
            ram,
        )
    }
}

/// An aux half that is quicker in vectors, even for one worker.
struct InVectors;

impl Work<Solo> for InVectors {
    #[inline(always)]
    fn work(solo: &mut Solo, core: &mut Core, _: &mut Ram, step: &RegionStep<Solo>) -> Then<Solo> {
        match solo.vectors.execute(solo.lane, core, &step.decoded) {
            Some(slots) => {
                solo.progress.take(step, slots);
                Then::Next
            }
            None => Then::Instead(Solo::handler::<Aux>()),
        }
    }
}

struct Aux;

impl Work<Solo> for Aux {
    #[inline(always)]
    fn work(solo: &mut Solo, core: &mut Core, _: &mut Ram, step: &RegionStep<Solo>) -> Then<Solo> {
        let sources = aux_pipe::sources(One(solo.lane), core, &step.decoded.aux);
        let outcome = aux_pipe::execute(core, solo.lane, &step.decoded, sources);
        solo.progress.take(step, outcome.slots);
        if solo.has_traps(core) != solo.traps {
            solo.progress.budget = 0;
            return Then::Leave;
        }
        Then::Next
    }
}

/// The operation that a context is about to issue alone, if it is a legal one of the main pipe.
fn pending(core: &Core, ram: &Ram, cache: &mut Cache, lane: usize) -> Option<(MainOp, u32)> {
    let pc = core.pc[lane];
    let decoded = cache
        .fetch(ram, pc)
        .filter(|_| pc != core.return_address && core.repeat.count[lane] == 0)?;
    Some((decoded.main.op, decoded.main.imm))
}

/// Runs workers alone. It keeps its regions from one attempt to the next.
pub(super) struct Alone {
    solo: Solo,
    regions: Regions<Solo>,
}

impl Alone {
    pub(super) fn new<W: Wide>() -> Self {
        Self {
            solo: Solo {
                lane: 0,
                traps: false,
                log: AccessLog::new(),
                vectors: Box::new(GroupOfOne::<W>::new()),
                progress: Progress::new(0),
            },
            regions: Regions::new(),
        }
    }

    /// Runs one worker's everyday issues before cycle `end`. Returns the end of the code it used.
    #[inline(never)]
    fn run_worker(
        &mut self,
        lane: usize,
        core: &mut Core,
        ram: &mut Ram,
        cache: &mut Cache,
        end: u64,
    ) -> u32 {
        let (solo, lane) = (&mut self.solo, lane & 7);
        solo.lane = lane;
        solo.traps = solo.has_traps(core);
        solo.progress = Progress::new(end.saturating_sub(core.next[lane]).div_ceil(ROUND));
        let mut pc = self.regions.run(solo, core, ram, cache, core.pc[lane]);
        solo.vectors.finish(core);
        let (mut issues, mut code_end) = (solo.progress.issues, solo.progress.code_end);
        let mut next = core.next[lane] + ROUND * solo.progress.slots();
        // A region runs only what is sure to fit, which leaves a few issues.
        while next < end {
            code_end = code_end.max(pc.saturating_add(8));
            let plain = Plain::fetch(core, ram, cache, lane, pc);
            let Some((following, latency)) = plain.and_then(
                #[inline(always)]
                |plain| plain.execute(plain.has_aux(), solo.lanes(), lane, core, ram),
            ) else {
                break;
            };
            (pc, next, issues) = (following, next + latency.0, issues + 1);
        }
        (core.pc[lane], core.next[lane]) = (pc, next);
        core.issues[lane] += issues;
        code_end
    }

    /// Tries to run the workers up to cycle `end`, and says how it went.
    pub(super) fn attempt(
        &mut self,
        core: &mut Core,
        ram: &mut Ram,
        cache: &mut Cache,
        end: u64,
    ) -> Attempt {
        // A supervisor that can only wait does not care when it gets a position.
        let passive = core.next[SUPERVISOR] == u64::MAX
            || pending(core, ram, cache, SUPERVISOR) == Some((MainOp::Sync, LOCAL_ZONE));
        let workers = core.active & ALL_WORKERS;
        if workers == 0 || !passive && workers != ALL_WORKERS {
            return Attempt::Undone;
        }
        self.solo.log.begin();
        self.solo.vectors.forget();
        let before = core.clone();
        let mut code_end =
            core.pc[SUPERVISOR].saturating_add(8) * u32::from(core.is_active(SUPERVISOR));
        let mut event = end;
        for lane in lanes_of(workers) {
            code_end = code_end.max(self.run_worker(lane, core, ram, cache, event));
            let exits = matches!(
                pending(core, ram, cache, lane),
                Some((
                    MainOp::Exitz | MainOp::Exitnz | MainOp::Exitneg | MainOp::Exitpos,
                    _
                ))
            );
            if !(exits && passive) {
                event = event.min(core.next[lane]);
            }
        }
        let has_race = self.solo.log.has_race(code_end);
        if !has_race && event == end {
            let issuers = if workers == ALL_WORKERS {
                WORKERS
            } else {
                SUPERVISOR + 1
            };
            core.now = core.next[..issuers]
                .iter()
                .fold(end, |now, &next| now.min(next))
                .max(core.now);
            return Attempt::Done;
        }
        self.solo.log.undo(ram);
        *core = before;
        if has_race {
            Attempt::Undone
        } else {
            Attempt::Blocked(event)
        }
    }
}

/// The outcome of [`Alone::attempt`].
pub(super) enum Attempt {
    /// Every worker has reached the end, or is about to exit.
    Done,
    /// Nothing has changed, because the issue in this cycle needs the strict engine.
    Blocked(u64),
    /// Nothing has changed, because the order of issues may matter.
    Undone,
}

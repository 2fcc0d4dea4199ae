//! One worker as it runs a region in the host's integer registers. That is quicker than a group of
//! one for the code that makes workers part: branches, integers and a little arithmetic.

use super::access_log::{AccessLog, Tracked};
use super::fused::Plan;
use super::lockstep::Ran;
use super::region::step::{Chained, Handler, RegionStep, Then, Work};
use super::region::{Progress, Regions, Workers};
use crate::decode::{Cache, Decoded, Traits};
use crate::state::Core;
use crate::vector::{self, One, Outside};
use crate::{aux_pipe, csr};
use ipu_isa::{AuxOp, MainOp};
use std::rc::Rc;

/// Runs lone workers, and keeps their regions.
pub(super) struct Soloist {
    solo: Solo,
    regions: Regions<Solo>,
}

impl Soloist {
    pub(super) fn new(log: Rc<AccessLog>) -> Self {
        let solo = Solo {
            lane: 0,
            traps: false,
            log,
            progress: Progress::new(0),
        };
        Self {
            solo,
            regions: Regions::new(),
        }
    }

    /// Whether it can make a worker's next issue.
    pub(super) fn suits(core: &Core, lane: usize, decoded: &Decoded) -> bool {
        core.repeat.count[lane] == 0 && Solo::takes(decoded, has_traps(core, lane))
    }

    /// Runs a worker for at most `budget` slots.
    #[inline(never)]
    pub(super) fn run(
        &mut self,
        lane: usize,
        budget: u64,
        core: &mut Core,
        outside: &mut Outside,
        cache: &mut Cache,
    ) -> Ran {
        let solo = &mut self.solo;
        solo.log.expect_tracked();
        (solo.lane, solo.traps, solo.progress) =
            (lane, has_traps(core, lane), Progress::new(budget));
        let pc = self.regions.run(solo, core, outside, cache, core.pc[lane]);
        solo.progress.hand_back(core, 1 << lane, pc)
    }
}

/// Whether an issue has no aux half, or one that is cheap for a single worker.
pub(super) fn is_light(decoded: &Decoded) -> bool {
    use AuxOp::*;
    aux_pipe::is_bitwise(decoded.aux.op)
        || matches!(decoded.aux.op, F32Add | F32Sub | F32Mul | F32Mac)
}

fn has_traps(core: &Core, lane: usize) -> bool {
    core.floating.control[lane] & csr::FLAGS != 0
}

struct Solo {
    lane: usize,
    traps: bool,
    log: Rc<AccessLog>,
    progress: Progress<u32>,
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

    fn takes(decoded: &Decoded, traps: bool) -> bool {
        is_light(decoded)
            && decoded.main.op != MainOp::Rpt
            && !(traps && decoded.traits.contains(Traits::AUX))
    }

    fn aux(_: &Decoded) -> Handler<Self> {
        Self::handler::<Aux>()
    }

    fn traps(&self) -> bool {
        self.traps
    }

    /// Its lanes note their own accesses.
    fn log(&self) -> Option<&AccessLog> {
        None
    }

    fn undo_aux(&mut self, _: &mut Core) {
        unreachable!("it takes no aux half that could trap");
    }

    fn fuse(&mut self, _: &Plan, _: &mut Core, _: &mut Outside, _: u32, _: u64) -> u32 {
        unreachable!("it takes no loop");
    }
}

struct Aux;

impl Work<Solo> for Aux {
    #[inline(always)]
    fn work(
        solo: &mut Solo,
        core: &mut Core,
        _: &mut Outside,
        step: &RegionStep<Solo>,
    ) -> Then<Solo> {
        let sources = aux_pipe::sources(One(solo.lane), core, &step.decoded.aux);
        aux_pipe::execute(core, solo.lane, &step.decoded, sources);
        Then::Next
    }
}

//! The fast engine: which of its ways to try next. The choice affects only the speed.

use super::alone::{Alone, Attempt};
use super::fused::Scratch;
use super::lockstep::Lockstep;
use super::region::Regions;
use super::{Nobody, ROUND, Stop, strict};
use crate::Tile;
use crate::decode::Cache;
use crate::state::{ALL_WORKERS, Core, lanes_of};
use crate::vector::{Task, Wide};
use std::any::Any;
use std::cell::RefCell;

/// How long workers may stay diverged before they are run alone.
const GRACE: u64 = 4 * ROUND;
/// The least and the most cycles for which they are then run alone, or else left to the strict engine.
const SHORTEST: u64 = 32 * ROUND;
const LONGEST: u64 = 4096 * ROUND;

/// A run of a tile up to a deadline.
pub(super) struct Run<'a> {
    pub(super) tile: &'a mut Tile,
    pub(super) cache: &'a mut Cache,
    pub(super) deadline: u64,
}

/// What a thread keeps from one run to the next.
struct Kept<W> {
    regions: Regions<Lockstep<W>>,
    scratch: Scratch,
    alone: Alone,
}

thread_local! {
    /// At most one [`Kept`] for each vector type.
    static KEPT: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

impl<W: Wide> Kept<W> {
    fn take() -> Box<Self> {
        let kept = KEPT.with_borrow_mut(|all| {
            let index = all.iter().position(|kept| kept.is::<Self>())?;
            all.swap_remove(index).downcast().ok()
        });
        kept.unwrap_or_else(|| {
            Box::new(Self {
                regions: Regions::new(),
                scratch: Scratch::default(),
                alone: Alone::new::<W>(),
            })
        })
    }

    fn put_back(self: Box<Self>) {
        KEPT.with_borrow_mut(|all| all.push(self));
    }
}

/// If a run was cut within a round, some workers have yet to make an issue that the others have
/// made. This is the cycle after they have, or else after a whole round.
fn end_of_round(core: &Core) -> u64 {
    let workers = || lanes_of(core.active & ALL_WORKERS);
    let first = workers().min_by_key(|&lane| core.next[lane]);
    let behind = workers().filter(|&lane| Some(core.pc[lane]) == first.map(|it| core.pc[it]));
    let last = behind.map(|lane| core.next[lane] + 1).max();
    last.unwrap_or(u64::MAX).min(core.now + ROUND)
}

/// What has lately worked for workers that have diverged.
struct Diverged {
    /// No attempt is made before this cycle.
    resume: u64,
    span: u64,
    pause: u64,
}

impl Diverged {
    const fn new(now: u64) -> Self {
        Self {
            resume: now + GRACE,
            span: SHORTEST,
            pause: GRACE,
        }
    }

    /// Returns the cycle up to which the strict engine must go on.
    #[inline(never)]
    fn advance(
        &mut self,
        tile: &mut Tile,
        cache: &mut Cache,
        alone: &mut Alone,
        deadline: u64,
    ) -> u64 {
        let (core, ram) = (&mut tile.core, tile.memory.ram_mut());
        let now = core.now;
        if now < self.resume || now >= deadline {
            let rounds = (self.pause / SHORTEST).min(15);
            return end_of_round(core).max(now + 1) + ROUND * rounds;
        }
        let end = (now + self.span).min(deadline);
        match alone.attempt(core, ram, cache, end) {
            Attempt::Done => {
                (self.span, self.pause) = ((2 * self.span).min(LONGEST), GRACE);
                return end;
            }
            Attempt::Blocked(event) if event > now + SHORTEST => {
                self.span = SHORTEST;
                if let Attempt::Done = alone.attempt(core, ram, cache, event) {
                    return event + 1;
                }
            }
            Attempt::Blocked(_) | Attempt::Undone => self.span = SHORTEST,
        }
        self.pause = (2 * self.pause).min(LONGEST);
        self.resume = now + self.pause;
        now + ROUND
    }
}

impl Task for Run<'_> {
    type Output = Stop;

    #[inline(always)]
    fn run<W: Wide>(self) -> Stop {
        let Self {
            tile,
            cache,
            deadline,
        } = self;
        let (mut diverged, mut kept) = (Diverged::new(tile.core.now), Kept::<W>::take());
        let stop = loop {
            let (core, ram) = (&mut tile.core, tile.memory.ram_mut());
            let until = match Lockstep::run(
                core,
                ram,
                cache,
                &mut kept.regions,
                &mut kept.scratch,
                deadline,
            ) {
                Some(until) => {
                    diverged = Diverged::new(until);
                    until
                }
                None => diverged.advance(tile, cache, &mut kept.alone, deadline),
            };
            match strict::run::<false>(tile, cache, &mut Nobody, until.min(deadline)) {
                Stop::Deadline if until < deadline => {}
                stop => break stop,
            }
        };
        kept.put_back();
        stop
    }
}

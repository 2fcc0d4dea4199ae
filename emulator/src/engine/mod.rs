//! The two ways to run a tile. They give the same state, faults and cycles.

mod access_log;
mod apart;
mod direct;
mod fast;
mod fused;
mod lockstep;
mod ordinary;
mod preview;
mod region;
mod saved;
mod solo;
mod strict;
mod supervisor;
mod worker;

use crate::decode::Cache;
use crate::state::END_OF_TIME;
use crate::{Fault, Interrupt, Monitor, Observer, Tile, vector};
use ipu_isa::Cycles;
use std::fmt;
use strict::Limit;

/// The cycles of one round of the barrel.
const ROUND: u64 = ipu_isa::WORKERS as u64;

/// How a tile is emulated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// One issue at a time, in barrel order. This is the oracle.
    Strict,
    /// Workers that are at one instruction execute it together, in the host's best SIMD.
    #[default]
    Fast,
    /// The fast engine as it runs on a host without AVX2.
    Portable,
    /// The fast engine as it runs on a host without AVX-512.
    Avx2,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Strict => "strict",
            Self::Fast => "fast",
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
        })
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Stop {
    /// Every context has finished.
    Idle,
    /// The deadline came first. The run can go on.
    Deadline,
    /// An observer asked for it. The run can go on.
    Paused,
    /// An instruction faulted. Another run would try it again.
    Fault(Fault),
    /// The tile's [`Interrupt`] is raised.
    Interrupted,
    /// The tile needs the others of its [`Chip`](crate::Chip), which alone can let it go on.
    Waiting,
}

/// The observer of a run that has none.
struct Nobody;

impl Observer for Nobody {}

fn with_cache(
    tile: &mut Tile,
    deadline: Cycles,
    mut run: impl FnMut(&mut Tile, &mut Cache, u64) -> Stop,
) -> Stop {
    match tile.replay.clone() {
        None => in_periods(tile, deadline, &mut run),
        Some(replay) => replay.run(tile, deadline, &mut |tile| {
            in_periods(tile, deadline, &mut run)
        }),
    }
}

/// Looks at the tile's interrupt between periods.
fn in_periods(
    tile: &mut Tile,
    deadline: Cycles,
    run: &mut impl FnMut(&mut Tile, &mut Cache, u64) -> Stop,
) -> Stop {
    if tile.core.port.wait.is_some() {
        return Stop::Waiting;
    }
    tile.core.exception = None;
    let deadline = deadline.0.min(END_OF_TIME);
    loop {
        let period_end = match &tile.interrupt {
            Some(interrupt) if interrupt.is_raised() => return Stop::Interrupted,
            Some(_) => (tile.core.now + 1).next_multiple_of(Interrupt::PERIOD),
            None => u64::MAX,
        };
        let stop = Cache::with(tile.target(), |cache| {
            run(tile, cache, deadline.min(period_end))
        });
        if let Some(interrupt) = tile
            .interrupt
            .as_ref()
            .filter(|_| tile.core.now >= period_end)
        {
            interrupt.poll(tile.now());
        }
        if stop != Stop::Deadline || tile.core.now >= deadline {
            return stop;
        }
    }
}

impl Tile {
    /// Runs until no context is left, a fault occurs, or [`Tile::now`] reaches the deadline.
    pub fn run(&mut self, engine: Engine, deadline: Cycles) -> Stop {
        with_cache(self, deadline, |tile, cache, deadline| match engine {
            Engine::Strict => {
                strict::run::<false>(tile, cache, &mut Nobody, Limit::Cycle(deadline))
            }
            _ => vector::dispatch(
                fast::Run {
                    tile,
                    cache,
                    monitor: None,
                    deadline,
                },
                engine,
            ),
        })
    }

    /// The same, on the strict engine, telling an observer of every issue.
    pub fn run_observed(&mut self, observer: &mut dyn Observer, deadline: Cycles) -> Stop {
        with_cache(self, deadline, |tile, cache, deadline| {
            strict::run::<true>(tile, cache, observer, Limit::Cycle(deadline))
        })
    }

    /// The same under a monitor. The strict engine has it observe every issue. If it pauses the
    /// fast engine, some workers may have run ahead of [`Tile::now`].
    pub fn run_monitored(
        &mut self,
        engine: Engine,
        monitor: &mut dyn Monitor,
        deadline: Cycles,
    ) -> Stop {
        if engine == Engine::Strict {
            return self.run_observed(monitor, deadline);
        }
        with_cache(self, deadline, |tile, cache, deadline| {
            vector::dispatch(
                fast::Run {
                    tile,
                    cache,
                    monitor: Some(&mut *monitor),
                    deadline,
                },
                engine,
            )
        })
    }
}

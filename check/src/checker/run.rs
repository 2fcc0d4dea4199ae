//! A checked run on the fast engine, with just the findings of one on the strict engine.

use std::ops::Range;

use ipu_emulator::{Engine, Monitor, Stop, Tile};
use ipu_isa::{Address, Cycles};

use super::Checker;
use super::follow::Follower;
use crate::ranges::Ranges;

/// What the fast engine has saved one tile so far, in the time of so many observed cycles. A short
/// run does not repay its checkpoint, so this decides how long a run must prove to be.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Credit(u64);

impl Credit {
    const CHECKPOINT: u64 = 4096;
    const MOST: u64 = 16 * Self::CHECKPOINT;

    /// The cycles that a run observes before it takes a checkpoint.
    fn opening(self) -> Cycles {
        Cycles(match self.0 >= Self::CHECKPOINT {
            true => Self::CHECKPOINT / 8,
            false => Self::CHECKPOINT * 2,
        })
    }

    /// Observed cycles earn a little too, so that a checkpoint is tried now and then.
    fn earn(&mut self, observed: Cycles, fast: Cycles) {
        let cost = if fast.0 == 0 { 0 } else { Self::CHECKPOINT };
        let earned = observed.0 / 32 + fast.0 / 4 * 3;
        self.0 = (self.0 + earned).saturating_sub(cost).min(Self::MOST);
    }
}

/// A [`Checker`], perhaps within a larger monitor. A clone must be a checkpoint.
pub trait Checks: Monitor + Clone {
    /// That checker.
    fn checker(&mut self) -> &mut Checker;

    /// Runs a tile as [`Tile::run`] does. Every engine gives the same findings, and
    /// [`Engine::Strict`] observes every issue.
    ///
    /// The other engines must run a step to its end in one call. If it goes on after a deadline or a
    /// pause, a race with an access from before that may be missed.
    fn run(&mut self, tile: &mut Tile, engine: Engine, deadline: Cycles) -> Stop {
        if engine == Engine::Strict {
            return tile.run_observed(self, deadline);
        }
        let start = tile.now();
        let opening = deadline.min(start + self.checker().credit.opening());
        let mut stop = tile.run_observed(self, opening);
        let opened = tile.now();
        if stop == Stop::Deadline && opening < deadline {
            stop = run_fast(self, tile, engine, deadline);
        }
        (self.checker().credit).earn(opened - start, tile.now() - opened);
        stop
    }
}

impl Checks for Checker {
    fn checker(&mut self) -> &mut Checker {
        self
    }
}

/// Starts again from a checkpoint for as long as something was followed that should not have been.
pub(super) fn run_fast(
    checks: &mut impl Checks,
    tile: &mut Tile,
    engine: Engine,
    deadline: Cycles,
) -> Stop {
    let checkpoint = (checks.clone(), tile.clone());
    let (mut barred, mut until) = (Ranges::default(), deadline);
    loop {
        let mut follower = Box::<Follower>::default();
        follower.barred.clone_from(&barred);
        checks.checker().follower = Some(follower);
        let mut stop = tile.run_monitored(engine, checks, until);
        let contended = checks.checker().stop_following(tile);
        let is_covered =
            |words: &Range<Address>| barred.covers(words.start, words.end.0 - words.start.0);
        let mut is_exact = contended.iter().all(is_covered);
        barred = barred.iter().chain(contended).collect();
        match stop {
            // Stores from beyond the fault may have been followed, and have defined their words.
            Stop::Fault(fault) if fault.cycle < until => (until, is_exact) = (fault.cycle, false),
            Stop::Deadline if until < deadline && is_exact => {
                stop = tile.run_observed(checks, deadline);
            }
            _ => {}
        }
        if is_exact {
            return stop;
        }
        (*checks, *tile) = checkpoint.clone();
    }
}

impl Checker {
    /// Returns the words for which the order of followed issues may have mattered.
    fn stop_following(&mut self, tile: &Tile) -> Vec<Range<Address>> {
        self.catch_up(tile);
        let mut words = (self.follower.take()).map_or_else(Vec::new, |it| it.contended);
        if let Some(step) = &mut self.step {
            words.append(step.contended());
        }
        words
    }
}

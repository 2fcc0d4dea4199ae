//! A checked run on the fast engine, with just the findings of one on the strict engine.

use ipu_emulator::{Engine, Monitor, Stop, Tile};
use ipu_isa::Cycles;

use super::Checker;
use crate::ranges::Ranges;

/// The cycles that are followed before the first look for contended words.
const FIRST_SPAN: Cycles = Cycles(4096);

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
            stop = run_fast(self, tile, engine, FIRST_SPAN, deadline);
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
    first_span: Cycles,
    deadline: Cycles,
) -> Stop {
    let checkpoint = (checks.clone(), tile.clone());
    let (mut barred, mut until) = (Ranges::default(), deadline);
    loop {
        let (mut stop, contended) = attempt(checks, tile, engine, &barred, first_span, until);
        let mut is_exact = contended == barred;
        barred = contended;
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

/// Follows a run in spans that double. Also returns the words that are barred, or should have been.
///
/// An attempt that has to be repeated is given up after the first span that adds no such word. To
/// give up sooner would cost a repeat for each span, if contention spreads all through the run.
fn attempt(
    checks: &mut impl Checks,
    tile: &mut Tile,
    engine: Engine,
    barred: &Ranges,
    mut span: Cycles,
    deadline: Cycles,
) -> (Stop, Ranges) {
    checks.checker().start_following(barred.clone());
    let mut known = barred.clone();
    loop {
        let end = deadline.min(tile.now() + span);
        let stop = tile.run_monitored(engine, checks, end);
        let contended = known
            .iter()
            .chain(checks.checker().take_contended())
            .collect();
        let is_futile = contended == known && known != *barred;
        if stop != Stop::Deadline || end == deadline || is_futile {
            checks.checker().stop_following(tile);
            return (stop, contended);
        }
        (known, span) = (contended, span + span);
    }
}

//! An observer beside the checkers, which need not keep them from the fast engine.

use std::ops::ControlFlow;

use ipu_check::{Both, Checker, Checks};
use ipu_emulator::{Effects, Issue, Monitor, Observer, Passes, Round, Stop, Tile};

/// An observer that can tell which issues mean nothing to it. A clone is a checkpoint.
pub(crate) trait Screen: Observer + Clone {
    /// Whether it need not see this issue.
    fn ignores(&mut self, round: &Round) -> bool;

    /// The same for all these passes.
    fn ignores_passes(&mut self, passes: &Passes) -> bool;
}

/// Checkers with a screen.
#[derive(Clone)]
pub(crate) struct Screened<S, C> {
    screen: S,
    checks: C,
}

/// Puts a screen beside some checkers for the length of a run.
pub(crate) fn with<S: Screen, C: Checks>(
    screen: &mut S,
    checks: &mut C,
    run: impl FnOnce(&mut Screened<S, C>) -> Stop,
) -> Stop {
    let mut both = Screened {
        screen: screen.clone(),
        checks: checks.clone(),
    };
    let stop = run(&mut both);
    (*screen, *checks) = (both.screen, both.checks);
    stop
}

impl<S: Screen, C: Checks> Observer for Screened<S, C> {
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        Both(&mut self.screen, &mut self.checks).before(tile, issue)
    }

    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        Both(&mut self.screen, &mut self.checks).after(tile, issue, effects)
    }
}

impl<S: Screen, C: Checks> Monitor for Screened<S, C> {
    fn follow(&mut self, round: &Round) -> bool {
        self.screen.ignores(round) && self.checks.follow(round)
    }

    fn retract(&mut self) {
        self.checks.retract();
    }

    fn admit(&mut self, passes: &Passes) -> u32 {
        match self.screen.ignores_passes(passes) {
            true => self.checks.admit(passes),
            false => 0,
        }
    }

    fn follow_passes(&mut self, passes: &Passes) {
        self.checks.follow_passes(passes);
    }

    fn mark(&mut self) {
        self.checks.mark();
    }

    fn rewind(&mut self) {
        self.checks.rewind();
    }
}

impl<S: Screen, C: Checks> Checks for Screened<S, C> {
    fn checker(&mut self) -> &mut Checker {
        self.checks.checker()
    }
}

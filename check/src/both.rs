//! Two observers of one run.

use std::ops::ControlFlow;

use ipu_emulator::{Effects, Issue, Observer, Tile};
use ipu_isa::Register;

/// Tells two observers of every issue. Either can pause the run. If the first pauses before an
/// issue, the second hears of that issue only when the run goes on.
pub struct Both<'a>(pub &'a mut dyn Observer, pub &'a mut dyn Observer);

impl Observer for Both<'_> {
    #[inline]
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        self.0.before(tile, issue)?;
        self.1.before(tile, issue)
    }

    #[inline]
    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let first = self.0.after(tile, issue, effects);
        self.1.after(tile, issue, effects)?;
        first
    }

    fn retry(&mut self, tile: &Tile, issue: &Issue, register: Register) {
        self.0.retry(tile, issue, register);
        self.1.retry(tile, issue, register);
    }
}

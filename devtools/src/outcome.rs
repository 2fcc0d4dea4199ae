//! What a run gave.

use ipu_emulator::{Assumptions, Context, Tile};
use ipu_isa::{Cycles, Mode};

use crate::check::Finding;
use crate::compare::Mismatch;
use crate::data::Output;
use crate::halt::Halt;

/// The result of a run, whether or not it reached its end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The cycles from the entry's first issue to the end of the last slot, or to the halt.
    pub cycles: Cycles,
    /// Every writable field or operand, in the order of the case.
    pub outputs: Vec<Output>,
    /// The contexts that ran the case's code.
    pub contexts: Vec<Activity>,
    /// What stopped the run early.
    pub halt: Option<Halt>,
    /// The expectations that failed. After a halt, only a load past the fields is listed.
    pub mismatches: Vec<Mismatch>,
    /// What the checkers found, if they were on.
    pub findings: Vec<Finding>,
    /// The unconfirmed behaviour of the chip that the results or cycles rely on.
    pub assumptions: Assumptions,
}

impl Outcome {
    /// Whether the run reached its end and met every expectation, and the checkers found no error.
    pub fn passed(&self) -> bool {
        self.halt.is_none()
            && self.mismatches.is_empty()
            && !self.findings.iter().any(|finding| finding.is_error())
    }
}

/// What one context did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// The context.
    pub context: Context,
    /// Its instructions, with a bundle counted as one.
    pub issues: u64,
    /// The cycles that a worker's slots span, or those in which the supervisor issued.
    pub busy: Cycles,
}

impl Activity {
    /// `None` if the context was never started.
    pub(crate) fn of(tile: &Tile, context: Context) -> Option<Self> {
        let activity = tile.activity(context);
        let busy = match context.mode() {
            Mode::Worker => activity.active,
            Mode::Supervisor => Cycles(activity.issues),
        };
        activity.first_issue.map(|_| Self {
            context,
            issues: activity.issues,
            busy,
        })
    }
}

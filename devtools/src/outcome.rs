//! What a run gave.

use std::fmt;

use ipu_asm::{Diagnostic, Files, Image};
use ipu_emulator::{Assumptions, Context, Printed, Tile};
use ipu_isa::{Cycles, Mode};

use crate::check::Finding;
use crate::compare::Mismatch;
use crate::data::Output;
use crate::halt::{Halt, Reason};
use crate::mishap::Mishap;
use crate::place::MemoryMap;

/// The result of a run, whether or not it reached its end.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The cycles from the entry's first issue to the end of the last slot, or to the halt.
    pub cycles: Cycles,
    /// Every writable field or operand, in the order of the case.
    pub outputs: Vec<Output>,
    /// What `printf` wrote. The cycles of its lines count from the entry's first issue.
    pub printed: Printed,
    /// The contexts that ran the case's code.
    pub contexts: Vec<Activity>,
    /// The vertices of a sequence that ran to their end.
    pub steps: Vec<crate::StepCycles>,
    /// What stopped the run early.
    pub halt: Option<Halt>,
    /// The expectations that failed. After a halt, only a load past the fields is listed.
    pub mismatches: Vec<Mismatch>,
    /// What the checkers found, if they were on.
    pub findings: Vec<Finding>,
    /// The unconfirmed behaviour of the chip that the results or cycles rely on.
    pub assumptions: Assumptions,
    /// Each tile of a case with `tiles`. The outputs and contexts are then here, and not above.
    pub tiles: Vec<TileOutcome>,
    /// What went wrong between those tiles, apart from what halted them.
    pub mishaps: Vec<Mishap>,
}

/// What one of several tiles gave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TileOutcome {
    /// Its physical id.
    pub tile: u32,
    /// The cycles to the end of its last slot, or as far as it got.
    pub cycles: Cycles,
    /// Its writable fields.
    pub outputs: Vec<Output>,
    /// Its contexts that ran the case's code.
    pub contexts: Vec<Activity>,
}

impl Outcome {
    /// Whether the run reached its end and met every expectation, and the checkers found no error.
    pub fn passed(&self) -> bool {
        self.halt.is_none()
            && self.mismatches.is_empty()
            && !self.findings.iter().any(|finding| finding.is_error())
            && !self.mishaps.iter().any(Mishap::is_error)
    }

    /// The outputs of its one tile, or of each of its tiles.
    pub fn outputs_by_tile(&self) -> Vec<(Option<u32>, &[Output])> {
        match &self.tiles[..] {
            [] => vec![(None, &self.outputs)],
            tiles => Vec::from_iter(tiles.iter().map(|it| (Some(it.tile), &it.outputs[..]))),
        }
    }

    /// Its outputs in one list. Those of a case with `tiles` have names such as `y.tile2`.
    pub fn all_outputs(&self) -> Vec<Output> {
        let tiles = self.outputs_by_tile().into_iter();
        let named =
            tiles.flat_map(|(tile, all)| all.iter().map(move |it| it.clone().of_tile(tile)));
        named.collect()
    }

    /// The mishaps, and last the one that halted the run.
    pub fn all_mishaps(&self) -> impl Iterator<Item = &Mishap> {
        let fatal = self.halt.iter().filter_map(|halt| match &halt.reason {
            Reason::Mishap(mishap) => Some(&**mishap),
            _ => None,
        });
        self.mishaps.iter().chain(fatal)
    }

    /// Its findings, mishaps, mismatches and halt as messages, which quote the lines that `files` can supply.
    pub fn diagnostics(
        &self,
        image: &Image,
        map: &MemoryMap,
        files: &dyn Files,
    ) -> Vec<Diagnostic> {
        (self.findings.iter().map(|it| it.diagnostic(files)))
            .chain(self.mishaps.iter().map(|it| it.diagnostic(files)))
            .chain(self.mismatches.iter().map(|it| it.diagnostic(files)))
            .chain(self.halt.iter().map(|it| it.diagnostic(image, map, files)))
            .collect()
    }
}

/// What one context did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// The context.
    #[serde(serialize_with = "crate::report::as_text")]
    pub context: Context,
    /// Its instructions, with a bundle counted as one.
    pub issues: u64,
    /// The cycles that a worker's slots span, or those in which the supervisor issued.
    #[serde(rename = "busy_cycles", serialize_with = "crate::report::as_count")]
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

/// Begins a message about one of several tiles.
pub(crate) fn name_tile(out: &mut impl fmt::Write, tile: Option<u32>) -> fmt::Result {
    tile.map_or(Ok(()), |id| write!(out, "on tile {id}, "))
}

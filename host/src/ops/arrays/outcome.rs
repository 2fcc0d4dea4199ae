//! The result of a job with the report of its run, and their JSON.

use super::run::Run;
use super::{Error, Job, Result};
use crate::{Cost, GraphFinding, Target, TileMemory};
use ipu_check::Severity;
use ipu_data::LeftOut;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::ops::Deref;

/// A result, which it dereferences to, and the report of its run. It serializes as the command's
/// JSON, less `findings` and `files`; the arrays are no part of that.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// The arrays, and how accurate they are.
    #[serde(flatten)]
    pub result: T,
    /// The cycles and instructions of the whole run.
    #[serde(flatten)]
    pub cost: Cost,
    /// The time that a real chip would take, without transfers to and from the host.
    pub seconds: f64,
    /// The useful floating-point operations: those that a textbook counts for the job.
    pub flops: u64,
    /// Their share, from 0 to 1, of what the job's tiles could do at their peak in these cycles.
    pub peak_share: f64,
    /// The cost of each phase, by name.
    #[serde(serialize_with = "crate::named_costs")]
    pub phases: Vec<(String, Cost)>,
    /// The memory of the fullest tile.
    #[serde(serialize_with = "memory")]
    pub memory: TileMemory,
    /// The name and the text of each assumption that the run relied on.
    #[serde(serialize_with = "names")]
    pub assumptions: Vec<(&'static str, &'static str)>,
    /// What the checkers found, if they were on.
    #[serde(skip)]
    pub findings: Vec<GraphFinding>,
    /// For each input, its name and the parts of it that were not read.
    #[serde(serialize_with = "left_out")]
    pub left_out: Vec<(String, Vec<LeftOut>)>,
    /// What is doubtful about the inputs or the result.
    pub warnings: Vec<String>,
    /// The type of the data on the chip. For a histogram it is the form of the values.
    pub dtype: String,
    /// The tiles that the job was given.
    pub tiles: u32,
    /// Those that it used.
    #[serde(skip)]
    pub tiles_used: usize,
    /// The chip.
    #[serde(serialize_with = "target")]
    pub target: Target,
}

impl<T> Deref for Outcome<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.result
    }
}

impl<T> Outcome<T> {
    /// The tiles that the job was given, in words.
    pub fn chip(&self) -> String {
        chip(self.target, self.tiles)
    }
}

pub(super) fn chip(target: Target, tiles: u32) -> String {
    crate::numbers::counted(tiles, &format!("{target} tile"))
}

impl Job<'_> {
    /// Ends the job with a result, unless the checkers found an error.
    pub(super) fn finish<T: Serialize>(
        self,
        run: Run,
        dtype: impl ToString,
        result: T,
    ) -> Result<Outcome<T>> {
        let mut findings = run.findings.iter();
        match findings.any(|found| found.finding.severity == Severity::Error) {
            true => Err(self.fail(run, dtype, json!(result), "the checkers found errors")),
            false => Ok(self.outcome(run, dtype, result)),
        }
    }

    /// Ends the job with the figures that are `known`, because the numbers are at fault.
    pub(super) fn fail(
        self,
        run: Run,
        dtype: impl ToString,
        mut known: Value,
        message: impl ToString,
    ) -> Error {
        let message = message.to_string();
        // The key is there on every failure, as null if it is unknown.
        known["residual"] = known["residual"].take();
        known["error"] = json!(message);
        let outcome = self.outcome(run, dtype, known).into();
        Error::Wrong { message, outcome }
    }

    fn outcome<T>(self, run: Run, dtype: impl ToString, result: T) -> Outcome<T> {
        let (cost, report) = (run.report.total, run.report);
        Outcome {
            result,
            cost,
            seconds: cost.cycles().0 as f64 / self.target.clock_hz() as f64,
            flops: run.flops,
            peak_share: run.peak_share,
            phases: report.phases,
            memory: run.memory,
            assumptions: report.assumptions.describe().collect(),
            findings: run.findings,
            left_out: self.left_out,
            warnings: self.warnings,
            dtype: dtype.to_string(),
            tiles: self.tiles,
            tiles_used: run.tiles_used,
            target: self.target,
        }
    }
}

fn memory<S: Serializer>(memory: &TileMemory, to: S) -> Result<S::Ok, S::Error> {
    json!({ "tile": memory.tile.0, "bytes": memory.used(), "capacity": memory.capacity })
        .serialize(to)
}

fn names<S: Serializer>(assumptions: &[(&str, &str)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(assumptions.iter().map(|(name, _)| name))
}

fn left_out<S: Serializer>(inputs: &[(String, Vec<LeftOut>)], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(inputs.iter().flat_map(|(name, parts)| {
        parts.iter().map(move |part| {
            let mut object = json!(part);
            object["file"] = json!(name);
            object
        })
    }))
}

fn target<S: Serializer>(target: &Target, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(target.name())
}

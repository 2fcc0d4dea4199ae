//! The reports of a graph's run.

use ipu_asm::{Diagnostic, Files, Image};
use ipu_host::{Cost, GraphFinding, Report, VertexFault};
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::run::stack;
use super::{FindingReport, source};
use crate::Finding;

/// The cycles of one run of a program.
#[derive(Clone, Debug, Serialize)]
pub struct GraphReport<'a> {
    #[serde(flatten)]
    total: Cost,
    #[serde(serialize_with = "ipu_host::named_costs")]
    phases: &'a [(String, Cost)],
    #[serde(serialize_with = "ipu_host::named_costs")]
    steps: &'a [(String, Cost)],
    assumptions: Vec<&'static str>,
    compiler: Option<&'a str>,
}

impl<'a> GraphReport<'a> {
    /// The report of a run that has ended.
    pub fn new(report: &'a Report) -> Self {
        Self {
            total: report.total,
            phases: &report.phases,
            steps: &report.steps,
            assumptions: report.assumptions.describe().map(|it| it.0).collect(),
            compiler: report.compiler.as_deref(),
        }
    }
}

/// A vertex that has stopped a run.
#[derive(Clone, Debug, Serialize)]
pub struct GraphFaultReport(Json);

impl GraphFaultReport {
    /// The report of `stopped`.
    pub fn new(stopped: &VertexFault) -> Self {
        let (file, line) = source(stopped.line.as_ref());
        Self(json!({
            "kind": stopped.fault.map_or("CYCLE_LIMIT".into(), |it| it.cause.kind().to_string()),
            "file": file,
            "line": line,
            "context": stopped.context.to_string(),
            "message": stopped.to_string(),
            "stack": stack(&stopped.backtrace),
            "tile": stopped.tile.0,
            "superstep": stopped.superstep,
            "compute_set": stopped.compute_set,
            "vertex": stopped.vertex.as_ref().map(|vertex| vertex.0),
            "class": stopped.vertex.as_ref().map(|vertex| &vertex.1),
        }))
    }
}

/// A finding with its place in a graph and its source lines.
#[derive(Clone, Debug)]
pub struct GraphFindingReport {
    placed: GraphFinding,
    located: Finding,
}

impl GraphFindingReport {
    /// Looks up the lines of a finding in the image that ran.
    pub fn new(placed: &GraphFinding, image: &Image) -> Self {
        Self {
            placed: placed.clone(),
            located: Finding::new(placed.finding.clone(), image),
        }
    }

    /// As a message, which quotes the lines that `files` can supply.
    pub fn diagnostic(&self, files: &dyn Files) -> Diagnostic {
        let diagnostic = self.located.diagnostic(files);
        diagnostic.note(format!("on {}", self.placed.place()), None)
    }
}

impl Serialize for GraphFindingReport {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (placed, mut value) = (&self.placed, json!(FindingReport::new(&self.located)));
        value["tile"] = json!(placed.tile.0);
        value["tiles"] = json!(placed.tiles.len());
        value["compute_set"] = json!(placed.compute_set);
        value["vertex"] = json!(placed.vertex.as_ref().map(|vertex| vertex.0));
        value["class"] = json!(placed.vertex.as_ref().map(|vertex| &vertex.1));
        value.serialize(out)
    }
}

//! The report of `ipu run`.

use ipu_asm::SourceLine;
use ipu_emulator::Spot;
use ipu_host::Backtrace;
use ipu_isa::abi::Scalar;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::{printed, source};
use crate::{
    Activity, Data, Finding, Grouping, Halt, Mishap, Mismatch, Outcome, Output, Program, Value,
};

/// The outputs, cycles and problems of one run.
#[derive(Clone, Debug, Serialize)]
pub struct RunReport<'a> {
    cycles: u64,
    #[serde(serialize_with = "by_name")]
    fields: &'a [Output],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tiles: Vec<TileReport<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    printed: Option<Json>,
    fault: Option<Json>,
    findings: Vec<FindingReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mishaps: Option<Vec<Json>>,
    mismatches: Vec<Json>,
    contexts: &'a [Activity],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    vertices: &'a [crate::StepCycles],
    assumptions: Vec<&'a str>,
    target: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    compiler: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
struct TileReport<'a> {
    tile: u32,
    cycles: u64,
    #[serde(serialize_with = "by_name")]
    fields: &'a [Output],
    contexts: &'a [Activity],
}

impl<'a> RunReport<'a> {
    /// The report of a run of `program`.
    pub fn new(program: &Program, outcome: &'a Outcome) -> Self {
        let mismatches = outcome.mismatches.iter().map(|mismatch| {
            let report = match mismatch {
                Mismatch::Field { name, .. } => {
                    json!({"message": mismatch.to_string(), "field": name})
                }
                _ => json!({"message": mismatch.to_string()}),
            };
            with_tile(report, mismatch.tile())
        });
        let tiles = outcome.tiles.iter().map(|own| TileReport {
            tile: own.tile,
            cycles: own.cycles.0,
            fields: &own.outputs,
            contexts: &own.contexts,
        });
        Self {
            cycles: outcome.cycles.0,
            fields: &outcome.outputs,
            tiles: tiles.collect(),
            mishaps: (!outcome.tiles.is_empty())
                .then(|| outcome.all_mishaps().map(mishap).collect()),
            printed: printed(&outcome.printed),
            fault: outcome.halt.as_ref().map(|halt| fault(program, halt)),
            findings: outcome.findings.iter().map(FindingReport::new).collect(),
            mismatches: mismatches.collect(),
            contexts: &outcome.contexts,
            vertices: &outcome.steps,
            assumptions: outcome.assumptions.describe().map(|it| it.0).collect(),
            target: program.image.target().name(),
            compiler: program.compiler.clone(),
        }
    }
}

/// Only a case with `tiles` has the key.
fn with_tile(mut report: Json, tile: Option<u32>) -> Json {
    if let Some(id) = tile {
        report["tile"] = id.into();
    }
    report
}

fn mishap(mishap: &Mishap) -> Json {
    let side = |spot: Spot, line: &Option<SourceLine>| {
        let (file, line) = source(line.as_ref());
        json!({"tile": spot.site.0, "cycle": spot.cycle.0, "pc": spot.pc.0, "file": file, "line": line})
    };
    json!({
        "kind": mishap.kind(),
        "is_error": mishap.is_error(),
        "message": mishap.found.explanation(),
        "help": mishap.found.cure(),
        "count": mishap.count,
        "at": side(mishap.found.at, &mishap.line),
        "other": mishap.found.other.map(|spot| side(spot, &mishap.other_line)),
    })
}

fn fault(program: &Program, halt: &Halt) -> Json {
    let backtrace = halt.backtrace(&program.image);
    let (file, line) = source(backtrace.line());
    let report = json!({
        "kind": halt.kind(),
        "file": file,
        "line": line,
        "context": halt.context.to_string(),
        "message": halt.to_string(),
        "cycle": halt.cycle.0,
        "pc": halt.pc.0,
        "address": halt.address().map(|address| address.0),
        "field": halt.field.as_deref(),
        "stack": stack(&backtrace),
        "jump": backtrace.wild_jump.map(|jump| json!({"pc": jump.from.0, "target": jump.target.0})),
    });
    with_tile(report, halt.tile)
}

/// The frames, innermost first.
pub(super) fn stack(backtrace: &Backtrace) -> Json {
    let frames = backtrace.frames.iter().map(|frame| {
        let (file, line) = source(frame.line.as_ref());
        json!({
            "function": frame.function,
            "file": file,
            "line": line,
            "pc": frame.pc.0,
            "inlined": frame.is_inlined,
        })
    });
    frames.collect()
}

/// A finding of the checkers.
#[derive(Clone, Debug, Serialize)]
pub struct FindingReport(Json);

impl FindingReport {
    /// The report of `finding`.
    pub fn new(finding: &Finding) -> Self {
        let related = finding.related.as_ref().map(|related| {
            let (file, line) = source(finding.related_line.as_ref());
            let report = json!({
                "message": related.message,
                "file": file,
                "line": line,
                "context": related.site.map(|site| site.context.to_string()),
                "cycle": related.site.map(|site| site.cycle.0),
                "pc": related.site.map(|site| site.pc.0),
            });
            with_tile(report, related.tile)
        });
        let (file, line) = source(finding.line.as_ref());
        let report = json!({
            "kind": finding.kind.name(),
            "file": file,
            "line": line,
            "context": finding.site.context.to_string(),
            "severity": finding.severity.to_string(),
            "message": finding.message,
            "cycle": finding.site.cycle.0,
            "pc": finding.site.pc.0,
            "address": finding.address.map(|address| address.0),
            "field": finding.field.as_deref(),
            "count": finding.count,
            "related": related,
            "stack": stack(&finding.backtrace),
        });
        Self(with_tile(report, finding.tile))
    }
}

fn by_name<S: Serializer>(outputs: &[Output], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(outputs.iter().map(|output| (&output.name, &output.data)))
}

/// One value, a list, or a list of rows.
impl Serialize for Data {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let row = |row: Vec<Value>| Vec::from_iter(row.into_iter().map(number));
        match self.grouping() {
            Grouping::Single => self.values().next().map(number).serialize(out),
            Grouping::Flat => out.collect_seq(self.values().map(number)),
            Grouping::Rows(_) => out.collect_seq(self.rows().map(row)),
        }
    }
}

/// A boolean or a number. An infinity or a NaN is text, since JSON has neither.
fn number(value: Value) -> Json {
    match value.to_integer() {
        Some(flag @ 0..=1) if value.scalar() == Scalar::Bool => (flag == 1).into(),
        Some(integer) => json!(integer),
        None if value.to_f64().is_finite() => value.to_f64().into(),
        None => value.to_string().into(),
    }
}

//! The report of `ipu run`.

use ipu_isa::abi::Scalar;
use serde::{Serialize, Serializer};

use super::Source;
use crate::{Activity, Data, Finding, Grouping, Mismatch, Outcome, Output, Program, Value};

/// The outputs, cycles and problems of one run.
#[derive(Clone, Debug, Serialize)]
pub struct RunReport<'a> {
    cycles: u64,
    #[serde(serialize_with = "by_name")]
    fields: &'a [Output],
    fault: Option<Fault<'a>>,
    findings: Vec<FindingReport>,
    mismatches: Vec<Unexpected<'a>>,
    contexts: &'a [Activity],
    assumptions: Vec<&'a str>,
    target: &'a str,
}

#[derive(Clone, Debug, Serialize)]
struct Fault<'a> {
    kind: String,
    #[serde(flatten)]
    source: Source,
    context: String,
    message: String,
    cycle: u64,
    pc: u32,
    address: Option<u32>,
    field: Option<&'a str>,
}

#[derive(Clone, Debug, Serialize)]
struct Unexpected<'a> {
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<&'a str>,
}

impl<'a> RunReport<'a> {
    /// The report of a run of `program`.
    pub fn new(program: &Program, outcome: &'a Outcome) -> Self {
        let fault = outcome.halt.as_ref().map(|halt| Fault {
            kind: halt.kind(),
            source: Source::new(program.image.line_at(halt.culprit)),
            context: halt.context.to_string(),
            message: halt.to_string(),
            cycle: halt.cycle.0,
            pc: halt.pc.0,
            address: halt.address().map(|address| address.0),
            field: halt.field.as_deref(),
        });
        let mismatches = outcome.mismatches.iter().map(|mismatch| Unexpected {
            message: mismatch.to_string(),
            field: match mismatch {
                Mismatch::Field { name, .. } => Some(name),
                _ => None,
            },
        });
        Self {
            cycles: outcome.cycles.0,
            fields: &outcome.outputs,
            fault,
            findings: outcome.findings.iter().map(FindingReport::new).collect(),
            mismatches: mismatches.collect(),
            contexts: &outcome.contexts,
            assumptions: outcome.assumptions.describe().map(|it| it.0).collect(),
            target: program.image.target().name(),
        }
    }
}

/// A finding of the checkers.
#[derive(Clone, Debug, Serialize)]
pub struct FindingReport {
    kind: &'static str,
    #[serde(flatten)]
    source: Source,
    context: String,
    severity: String,
    message: String,
    cycle: u64,
    pc: u32,
    address: Option<u32>,
    field: Option<String>,
    count: u64,
    related: Option<Related>,
}

#[derive(Clone, Debug, Serialize)]
struct Related {
    message: String,
    #[serde(flatten)]
    source: Source,
    context: Option<String>,
    cycle: Option<u64>,
    pc: Option<u32>,
}

impl FindingReport {
    /// The report of `finding`.
    pub fn new(finding: &Finding) -> Self {
        Self {
            kind: finding.kind.name(),
            source: Source::new(finding.line.as_ref()),
            context: finding.site.context.to_string(),
            severity: finding.severity.to_string(),
            message: finding.message.clone(),
            cycle: finding.site.cycle.0,
            pc: finding.site.pc.0,
            address: finding.address.map(|address| address.0),
            field: finding.field.as_deref().map(str::to_owned),
            count: finding.count,
            related: finding.related.as_ref().map(|related| Related {
                message: related.message.clone(),
                source: Source::new(finding.related_line.as_ref()),
                context: related.site.map(|site| site.context.to_string()),
                cycle: related.site.map(|site| site.cycle.0),
                pc: related.site.map(|site| site.pc.0),
            }),
        }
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
fn number(value: Value) -> serde_json::Value {
    match value.to_integer() {
        Some(flag @ 0..=1) if value.scalar() == Scalar::Bool => (flag == 1).into(),
        Some(integer) => serde_json::json!(integer),
        None if value.to_f64().is_finite() => value.to_f64().into(),
        None => value.to_string().into(),
    }
}

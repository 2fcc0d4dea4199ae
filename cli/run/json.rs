//! The report of `ipu run --json`.

use ipu_devtools::{Activity, Data, Finding, Grouping, Halt, Mismatch, Outcome, Program};
use ipu_isa::abi::Scalar;
use serde_json::{Map, Value, json};

pub(crate) fn report(program: &Program, outcome: &Outcome) -> Value {
    let fields = outcome
        .outputs
        .iter()
        .map(|output| (output.name.clone(), data(&output.data)));
    json!({
        "cycles": outcome.cycles.0,
        "fields": fields.collect::<Map<_, _>>(),
        "fault": outcome.halt.as_ref().map(|halt| fault(program, halt)),
        "findings": outcome.findings.iter().map(finding).collect::<Value>(),
        "mismatches": outcome.mismatches.iter().map(mismatch).collect::<Value>(),
        "contexts": outcome.contexts.iter().map(activity).collect::<Value>(),
        "assumptions": outcome.assumptions.describe().map(|(name, _)| name).collect::<Value>(),
        "target": program.image.target().name(),
    })
}

fn data(data: &Data) -> Value {
    match data.grouping() {
        Grouping::Single => data.values().next().map(number).into(),
        Grouping::Flat => data.values().map(number).collect(),
        Grouping::Rows(_) => data
            .rows()
            .map(|row| row.into_iter().map(number).collect::<Value>())
            .collect(),
    }
}

fn number(value: ipu_devtools::Value) -> Value {
    match value.to_integer() {
        Some(flag @ 0..=1) if value.scalar() == Scalar::Bool => json!(flag == 1),
        Some(integer) => json!(integer),
        None if value.to_f64().is_finite() => json!(value.to_f64()),
        None => json!(value.to_string()),
    }
}

fn fault(program: &Program, halt: &Halt) -> Value {
    let line = program.image.line_at(halt.culprit);
    json!({
        "kind": halt.kind(),
        "file": line.map(|line| &*line.file),
        "line": line.map(|line| line.line),
        "context": halt.context.to_string(),
        "message": halt.to_string(),
        "cycle": halt.cycle.0,
        "pc": halt.pc.0,
        "address": halt.address().map(|address| address.0),
        "field": halt.field,
    })
}

pub(crate) fn finding(finding: &Finding) -> Value {
    let related = finding.related.as_ref().map(|related| {
        let line = finding.related_line.as_ref();
        json!({
            "message": related.message,
            "file": line.map(|line| &*line.file),
            "line": line.map(|line| line.line),
            "context": related.site.map(|site| site.context.to_string()),
            "cycle": related.site.map(|site| site.cycle.0),
            "pc": related.site.map(|site| site.pc.0),
        })
    });
    json!({
        "kind": finding.kind.name(),
        "file": finding.line.as_ref().map(|line| &*line.file),
        "line": finding.line.as_ref().map(|line| line.line),
        "context": finding.site.context.to_string(),
        "severity": finding.severity.to_string(),
        "message": finding.message,
        "cycle": finding.site.cycle.0,
        "pc": finding.site.pc.0,
        "address": finding.address.map(|address| address.0),
        "field": finding.field.as_deref(),
        "count": finding.count,
        "related": related,
    })
}

fn mismatch(mismatch: &Mismatch) -> Value {
    let mut value = json!({ "message": mismatch.to_string() });
    if let Mismatch::Field { name, .. } = mismatch {
        value["field"] = json!(name);
    }
    value
}

fn activity(activity: &Activity) -> Value {
    json!({
        "context": activity.context.to_string(),
        "issues": activity.issues,
        "busy_cycles": activity.busy.0,
    })
}

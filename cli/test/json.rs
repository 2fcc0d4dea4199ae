//! The report of `ipu test --json`.

use std::slice;

use ipu_devtools::suite::{CaseReport, PointReport, Problem, Suite};
use ipu_emulator::TIMING_VERSION;
use serde_json::{Value, json};

use super::{STATUSES, count};
use crate::console::diagnostics_json;

pub(super) fn report(suite: &Suite, reports: &[CaseReport]) -> Value {
    let mut report = json!({ "timing_model": TIMING_VERSION });
    for status in STATUSES {
        report[status.name()] = json!(count(reports, status));
    }
    report["cases"] = reports.iter().map(case).collect();
    report["not_cases"] = suite
        .others()
        .iter()
        .map(|it| it.to_string_lossy())
        .collect();
    report
}

fn case(report: &CaseReport) -> Value {
    json!({
        "file": report.path.to_string_lossy(),
        "status": report.status().name(),
        "points": report.points.iter().map(point).collect::<Value>(),
        "warnings": diagnostics_json(&report.warnings),
    })
}

fn point(report: &PointReport) -> Value {
    json!({
        "point": report.point.to_string(),
        "status": report.status().name(),
        "cycles": report.cycles.map(|cycles| cycles.0),
        "expected_cycles": report.expected_cycles.map(|cycles| cycles.0),
        "problems": report.problems.iter().map(problem).collect::<Value>(),
        "command": report.command,
    })
}

fn problem(problem: &Problem) -> Value {
    let mut value = diagnostics_json(slice::from_ref(&problem.diagnostic))[0].take();
    value["kind"] = json!(problem.kind.name());
    value
}

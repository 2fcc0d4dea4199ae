//! The report of `ipu test`.

use std::borrow::Cow;

use ipu_emulator::TIMING_VERSION;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::DiagnosticReport;
use crate::suite::{CaseReport, PointReport, Status, Suite};

/// The verdicts on all cases of a suite.
#[derive(Clone, Debug, Serialize)]
pub struct SuiteReport<'a> {
    timing_model: u32,
    passed: usize,
    blessed: usize,
    failed: usize,
    broken: usize,
    skipped: usize,
    cases: Vec<Json>,
    not_cases: Vec<Cow<'a, str>>,
}

impl<'a> SuiteReport<'a> {
    /// Sums up the `reports` that [`Suite::run`] gave.
    pub fn new(suite: &'a Suite, reports: &'a [CaseReport]) -> Self {
        Self {
            timing_model: TIMING_VERSION,
            passed: Status::Passed.count(reports),
            blessed: Status::Blessed.count(reports),
            failed: Status::Failed.count(reports),
            broken: Status::Broken.count(reports),
            skipped: Status::Skipped.count(reports),
            cases: reports.iter().map(case).collect(),
            not_cases: Vec::from_iter(suite.others().iter().map(|it| it.to_string_lossy())),
        }
    }
}

fn case(report: &CaseReport) -> Json {
    json!({
        "file": report.path.to_string_lossy(),
        "status": report.status().name(),
        "points": Vec::from_iter(report.points.iter().map(point)),
        "warnings": DiagnosticReport::all(&report.warnings),
    })
}

fn point(report: &PointReport) -> Json {
    let problems = report.problems.iter().map(|problem| {
        let mut report = json!(DiagnosticReport::new(&problem.diagnostic));
        report["kind"] = problem.kind.name().into();
        report
    });
    let mut point = json!({
        "point": report.point.to_string(),
        "status": report.status().name(),
        "cycles": report.cycles.map(|cycles| cycles.0),
        "expected_cycles": report.expected_cycles.map(|cycles| cycles.0),
        "problems": Vec::from_iter(problems),
        "command": report.command,
    });
    if let Some(compiler) = &report.compiler {
        point["compiler"] = json!(compiler);
    }
    if let Some(printed) = super::printed(&report.printed) {
        point["printed"] = printed;
    }
    point
}

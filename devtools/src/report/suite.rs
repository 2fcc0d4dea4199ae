//! The report of `ipu test`.

use std::borrow::Cow;

use ipu_emulator::TIMING_VERSION;
use serde::Serialize;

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
    cases: Vec<Case<'a>>,
    not_cases: Vec<Cow<'a, str>>,
}

#[derive(Clone, Debug, Serialize)]
struct Case<'a> {
    file: Cow<'a, str>,
    status: &'a str,
    points: Vec<Point<'a>>,
    warnings: Vec<DiagnosticReport>,
}

#[derive(Clone, Debug, Serialize)]
struct Point<'a> {
    point: String,
    status: &'a str,
    cycles: Option<u64>,
    expected_cycles: Option<u64>,
    problems: Vec<Problem>,
    command: &'a str,
}

#[derive(Clone, Debug, Serialize)]
struct Problem {
    #[serde(flatten)]
    diagnostic: DiagnosticReport,
    kind: &'static str,
}

impl<'a> SuiteReport<'a> {
    /// Sums up the `reports` that [`Suite::run`] gave.
    pub fn new(suite: &'a Suite, reports: &'a [CaseReport]) -> Self {
        let cases = reports.iter().map(|report| Case {
            file: report.path.to_string_lossy(),
            status: report.status().name(),
            points: report.points.iter().map(point).collect(),
            warnings: DiagnosticReport::all(&report.warnings),
        });
        Self {
            timing_model: TIMING_VERSION,
            passed: Status::Passed.count(reports),
            blessed: Status::Blessed.count(reports),
            failed: Status::Failed.count(reports),
            broken: Status::Broken.count(reports),
            skipped: Status::Skipped.count(reports),
            cases: cases.collect(),
            not_cases: Vec::from_iter(suite.others().iter().map(|it| it.to_string_lossy())),
        }
    }
}

fn point(report: &PointReport) -> Point<'_> {
    let problems = report.problems.iter().map(|problem| Problem {
        diagnostic: DiagnosticReport::new(&problem.diagnostic),
        kind: problem.kind.name(),
    });
    Point {
        point: report.point.to_string(),
        status: report.status().name(),
        cycles: report.cycles.map(|cycles| cycles.0),
        expected_cycles: report.expected_cycles.map(|cycles| cycles.0),
        problems: problems.collect(),
        command: &report.command,
    }
}

//! Reports in the JUnit XML that CI services read.

use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::report::{CaseReport, PointReport, Status};

/// Writes a document with a `testsuite` for each case file, and a `testcase` for each point.
pub fn write_junit(reports: &[CaseReport], out: &mut dyn Write) -> io::Result<()> {
    let mut document = Report::new("ipu");
    document.add_test_suites(reports.iter().filter(|it| !it.points.is_empty()).map(suite));
    document.serialize(out).map_err(io::Error::other)
}

fn suite(report: &CaseReport) -> TestSuite {
    let file = legal(&report.path.to_string_lossy());
    let mut suite = TestSuite::new(&file);
    suite.set_time(report.time);
    suite.add_properties(report.compiler().map(|name| ("compiler", name)));
    suite.add_test_cases(report.points.iter().map(|point| case(&file, point)));
    if !report.warnings.is_empty() {
        let warnings = report.warnings.iter().map(|it| it.render(false) + "\n");
        suite.set_system_err(legal(&String::from_iter(warnings)));
    }
    suite
}

fn case(file: &str, point: &PointReport) -> TestCase {
    let mut case = TestCase::new(file, TestCaseStatus::success());
    if !point.point.is_empty() {
        case.name = legal(&point.point.to_string()).into();
    }
    case.set_classname(file);
    case.extra.insert("file".into(), file.into());
    if let Some(problem) = point.problems.first() {
        case.status = TestCaseStatus::non_success(match point.status() {
            Status::Broken => NonSuccessKind::Error,
            _ => NonSuccessKind::Failure,
        });
        case.status.set_type(problem.kind.name());
        case.status.set_message(legal(point.headline()));
        (case.status).set_description(legal(point.text(0, false).trim_end()));
    }
    case.system_out = point.cycles.map(|it| format!("{it} cycles").into());
    case
}

/// Replaces what XML cannot hold. The writer would drop some of it unseen, and keep the rest.
fn legal(text: &str) -> String {
    let is_illegal = |c| matches!(c, '\0'..'\t' | '\x0b'..' ' | '\u{fffe}' | '\u{ffff}');
    text.replace(is_illegal, "\u{fffd}")
}

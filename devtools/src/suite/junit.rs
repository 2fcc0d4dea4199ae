//! Reports in the JUnit XML that CI services read.

use super::report::{CaseReport, PointReport, Status};

/// A document with a `testsuite` for each case file, and a `testcase` for each point.
pub fn junit(reports: &[CaseReport]) -> String {
    let totals = totals(reports.iter().flat_map(|report| &report.points));
    let suites = reports.iter().filter(|report| !report.points.is_empty());
    let suites: String = suites.map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"ipu\" {totals}>\n{suites}</testsuites>\n"
    )
}

fn totals<'a>(points: impl Iterator<Item = &'a PointReport>) -> String {
    let statuses: Vec<_> = points.map(PointReport::status).collect();
    let count = |wanted| statuses.iter().filter(|&&it| it == wanted).count();
    let (tests, failures, errors) = (statuses.len(), count(Status::Failed), count(Status::Broken));
    format!(r#"tests="{tests}" failures="{failures}" errors="{errors}""#)
}

fn suite(report: &CaseReport) -> String {
    let file = escaped(&report.path.display().to_string());
    let (totals, time) = (totals(report.points.iter()), report.time.as_secs_f64());
    let mut xml = format!("  <testsuite name=\"{file}\" {totals} time=\"{time:.3}\">\n");
    xml.extend(report.points.iter().map(|point| case(&file, point)));
    if !report.warnings.is_empty() {
        let warnings = report.warnings.iter().map(|it| it.render(false) + "\n");
        let warnings = escaped(&warnings.collect::<String>());
        xml += &format!("    <system-err>{warnings}</system-err>\n");
    }
    xml + "  </testsuite>\n"
}

fn case(file: &str, point: &PointReport) -> String {
    let name = match point.point.is_empty() {
        true => file.to_owned(),
        false => escaped(&point.point.to_string()),
    };
    let mut xml = format!("    <testcase name=\"{name}\" classname=\"{file}\" file=\"{file}\">\n");
    if let Some(problem) = point.problems.first() {
        let tag = match point.status() {
            Status::Broken => "error",
            _ => "failure",
        };
        let (kind, message) = (problem.kind.name(), escaped(point.headline()));
        let text = escaped(point.text(0, false).trim_end());
        xml += &format!("      <{tag} type=\"{kind}\" message=\"{message}\">{text}</{tag}>\n");
    }
    if let Some(cycles) = point.cycles {
        xml += &format!("      <system-out>{} cycles</system-out>\n", cycles.0);
    }
    xml + "    </testcase>\n"
}

/// XML has no way to write most control characters, so they are replaced.
fn escaped(text: &str) -> String {
    let mut xml = String::new();
    for c in text.chars() {
        match c {
            '&' => xml += "&amp;",
            '<' => xml += "&lt;",
            '>' => xml += "&gt;",
            '"' => xml += "&quot;",
            '\n' | '\t' => xml.push(c),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => xml.push(char::REPLACEMENT_CHARACTER),
            _ => xml.push(c),
        }
    }
    xml
}

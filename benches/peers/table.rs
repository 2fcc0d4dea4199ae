//! Results as Markdown tables. With `IPU_BLESS=1` they replace those of `docs/performance.md`.

use crate::options::OPTIONS;
use crate::{Failure, ROOT};
use std::fs;

/// What a figure should be.
#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
    Under(f64),
    None,
}

impl Goal {
    /// Two cells: the figure, and the goal with its verdict.
    pub fn judge(self, value: f64, unit: &str) -> String {
        let (sign, bound, is_met) = match self {
            Self::AtLeast(bound) => ('≥', bound, value >= bound),
            Self::AtMost(bound) => ('≤', bound, value <= bound),
            Self::Under(bound) => ('<', bound, value < bound),
            Self::None => return format!("{}{unit} | none", figure(value)),
        };
        let verdict = if is_met { "met" } else { "**missed**" };
        format!("{}{unit} | {sign} {bound}{unit}: {verdict}", figure(value))
    }
}

/// A number with two or three digits that matter.
pub fn figure(value: f64) -> String {
    match value {
        ..0.1 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

/// Seconds, as milliseconds with their unit.
pub fn milliseconds(seconds: f64) -> String {
    format!("{} ms", figure(1e3 * seconds))
}

/// Prints a table. The heading and each row are cells with ` | ` between them. A table that a filter
/// has left incomplete stays out of the page, so that a table's figures are all from one run.
pub fn publish(heading: &str, rows: &[String], is_complete: bool) -> Result<(), Failure> {
    if rows.is_empty() {
        return Ok(());
    }
    let rule = vec!["---"; heading.split(" | ").count()].join(" | ");
    let lines = [heading, &rule]
        .into_iter()
        .chain(rows.iter().map(String::as_str));
    let table = Vec::from_iter(lines.map(|cells| format!("| {cells} |")));
    println!("{}\n", table.join("\n"));
    match (OPTIONS.bless, is_complete) {
        (true, true) => bless(&table)?,
        (true, false) => println!("That table is not blessed, because it lacks rows.\n"),
        (false, _) => {}
    }
    Ok(())
}

/// Replaces the table of the page that has the same heading.
fn bless(table: &[String]) -> Result<(), Failure> {
    let path = format!("{ROOT}/docs/performance.md");
    let page = fs::read_to_string(&path)?;
    let mut lines = Vec::from_iter(page.lines());
    let start = (lines.iter().position(|&line| line == table[0]))
        .ok_or(format!("{path} has no table with the heading {}", table[0]))?;
    let old = lines[start..]
        .iter()
        .take_while(|line| line.starts_with('|'));
    let end = start + old.count();
    lines.splice(start..end, table.iter().map(String::as_str));
    Ok(fs::write(path, lines.join("\n") + "\n")?)
}

//! Results as Markdown tables. With `IPU_BLESS=1` their rows replace those of `docs/performance.md`.

use crate::Failure;
use std::fs;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/performance.md");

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
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => format!("{value:.0}"),
    }
}

/// Prints a table. The heading and each row are cells with ` | ` between them.
pub fn publish(heading: &str, rows: &[String]) -> Result<(), Failure> {
    if rows.is_empty() {
        return Ok(());
    }
    let rule = "| --- ".repeat(heading.split(" | ").count());
    println!("| {heading} |\n{rule}|");
    rows.iter().for_each(|row| println!("| {row} |"));
    println!();
    if std::env::var_os("IPU_BLESS").is_some_and(|value| value == "1") {
        bless(heading, rows)?;
    }
    Ok(())
}

/// A row is known by its table's heading and its first cell.
fn bless(heading: &str, rows: &[String]) -> Result<(), Failure> {
    let mut lines = Vec::from_iter(fs::read_to_string(PAGE)?.lines().map(str::to_owned));
    let heading = format!("| {heading} |");
    for row in rows {
        let name = format!("| {} |", row.split(" | ").next().unwrap_or(row));
        let line = (lines.iter_mut().skip_while(|line| **line != heading))
            .take_while(|line| line.starts_with('|'))
            .find(|line| line.starts_with(&name));
        *line.ok_or(format!("{PAGE} has no row {name} under {heading}"))? = format!("| {row} |");
    }
    Ok(fs::write(PAGE, lines.join("\n") + "\n")?)
}

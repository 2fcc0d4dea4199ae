//! `ipu compare`: the cycles of two versions of a kernel, line by line.

use std::path::PathBuf;

use ipu_asm::Severity;
use ipu_devtools::suite::{CompareError, Comparison, LinePair, Totals};
use ipu_devtools::{Overrides, Point};

use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  ipu compare old/axpy.toml axpy.toml             Show which lines gained or lost cycles
  ipu compare sweep.toml sweep.toml --point n=13  Only some points of their sweeps";

/// Run two cases, and compare their cycles line by line
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The case of the old version
    old: PathBuf,
    /// The case of the new version
    new: PathBuf,
    /// Only the points of the sweeps that have these values, such as n=13,target=ipu1. They need not list them
    #[arg(long, value_name = "NAME=VALUE,...")]
    point: Option<Point>,
}

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut overrides = Overrides::default();
        overrides.target = common.target;
        overrides.point = self.point.clone().unwrap_or_default();
        let comparison = match Comparison::run(&self.old, &self.new, &overrides) {
            Err(CompareError::Halted(message)) => return Err(Failure::Run(message)),
            Err(CompareError::Case(error)) => return Err(error.into()),
            Ok(comparison) => comparison,
        };
        console.diagnostics(&comparison.diagnostics);
        match console.wants_json() {
            true => console.json(&comparison)?,
            false => console.print(&text(&comparison))?,
        }
        let mut said = comparison.diagnostics.iter();
        Failure::reported_if(said.any(|it| it.severity == Severity::Error))
    }
}

fn text(comparison: &Comparison) -> String {
    let heading = format!("{:>10}{:>10}{:>10}\n", "old", "new", "change");
    let total = |it: &Totals, name: String| row([Some(it.old_cycles), Some(it.new_cycles)], &name);
    let (mut text, at) = (heading.clone(), comparison.largest.point.suffix());
    if comparison.points.len() > 1 {
        let points = comparison.points.iter();
        text.extend(points.map(|it| total(it, format!("  {}", it.point))));
        text += &format!("\nThe lines{at}, where the change is largest:\n{heading}");
    }
    text.extend(comparison.lines.iter().filter_map(line_row));
    text += &total(&comparison.largest, format!("  total{at}"));
    for (side, compiler) in [
        ("old", &comparison.old_compiler),
        ("new", &comparison.new_compiler),
    ] {
        text.extend(
            compiler
                .iter()
                .map(|name| format!("The {side} version is compiled by {name}.\n")),
        );
    }
    text
}

fn line_row(pair: &LinePair) -> Option<String> {
    let shown = pair.new.as_ref().or(pair.old.as_ref())?;
    let cycles = [&pair.old, &pair.new].map(|side| side.as_ref().map(|line| line.cycles));
    let sign = match cycles {
        [None, _] => '+',
        [_, None] => '-',
        _ => ' ',
    };
    let (file, line, text) = (&shown.file, shown.line, shown.text.trim());
    Some(row(cycles, &format!("{sign} {file}:{line:<4} {text}")))
}

fn row(cycles: [Option<u64>; 2], text: &str) -> String {
    let [before, after] = cycles.map(|count| i128::from(count.unwrap_or(0)));
    let change = if before == after {
        String::new()
    } else {
        format!("{:+}", after - before)
    };
    let [old, new] = cycles.map(|count| count.map_or(String::new(), |count| count.to_string()));
    format!(" {old:>9} {new:>9} {change:>9}  {text}\n")
}

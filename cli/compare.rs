//! `ipu compare`: the cycles of two versions of a kernel, line by line.

use std::path::{Path, PathBuf};

use ipu_asm::{Diagnostic, DiskFiles};
use ipu_devtools::profile::{Line, Pair, Profile, Profiler, SourceFile, compare};
use ipu_devtools::{Case, Overrides, Program, Run};
use serde_json::{Value, json};

use crate::Common;
use crate::console::Console;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  ipu compare old/axpy.toml axpy.toml    Show which lines gained or lost cycles";

/// Run two cases, and compare their cycles line by line
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The case of the old version
    old: PathBuf,
    /// The case of the new version
    new: PathBuf,
}

type Side<'a> = Option<(&'a SourceFile, &'a Line)>;

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let old = profile(&self.old, common, console)?;
        let new = profile(&self.new, common, console)?;
        let (pairs, totals) = (compare(&old, &new), [old.cycles.0, new.cycles.0]);
        if console.wants_json() {
            let line =
                |pair: &Pair| json!({ "old": side_json(pair.old), "new": side_json(pair.new) });
            let lines: Value = pairs.iter().map(line).collect();
            return console.json(
                &json!({ "old_cycles": totals[0], "new_cycles": totals[1], "lines": lines }),
            );
        }
        let mut text = format!("{:>10}{:>10}{:>10}\n", "old", "new", "change");
        text.extend(pairs.iter().filter_map(line_row));
        console.print(&(text + &row(totals.map(Some), "  total")))
    }
}

/// A run that does not end has no count to compare. A wrong result only gets a warning.
fn profile(path: &Path, common: &Common, console: &Console) -> Result<Profile, Failure> {
    let mut overrides = Overrides::default();
    overrides.target = common.target;
    let case = Case::read_with(path, &DiskFiles, &overrides)?;
    let program = Program::build(&case, &DiskFiles)?;
    let mut run = Run::load(&case, &program)?;
    let mut profiler = Profiler::new(&program, &run);
    let (outcome, name) = (profiler.run(&mut run), path.display().to_string());
    if let Some(halt) = &outcome.halt {
        return Err(Failure::Run(format!("{name}: {halt}")));
    }
    for mismatch in &outcome.mismatches {
        console.diagnostics(&[Diagnostic::warning(format!("{name}: {mismatch}"))]);
    }
    Ok(profiler.finish(&name, &outcome, &DiskFiles))
}

fn side_json(side: Side) -> Option<Value> {
    let (file, line) = side?;
    Some(
        json!({ "file": file.path, "line": line.number, "text": line.text, "cycles": line.own.cycles().0 }),
    )
}

fn line_row(pair: &Pair) -> Option<String> {
    let (file, line) = pair.new.or(pair.old)?;
    let cycles = [pair.old, pair.new].map(|side| side.map(|(_, line)| line.own.cycles().0));
    let sign = match cycles {
        [None, _] => '+',
        [_, None] => '-',
        _ => ' ',
    };
    let text = format!(
        "{sign} {}:{:<4} {}",
        file.path,
        line.number,
        line.text.trim()
    );
    Some(row(cycles, &text))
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

//! `ipu compare`: the cycles of two versions of a kernel, line by line.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ipu_asm::{Diagnostic, DiskFiles};
use ipu_devtools::profile::{Line, Pair, Profile, SourceFile, compare};
use ipu_devtools::suite::{Pairing, Versus};
use ipu_devtools::{Case, Overrides, Point, Program, Run};
use serde_json::{Value, json};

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
    /// Only the points of the sweeps that have these values, such as n=13,target=ipu1
    #[arg(long, value_name = "NAME=VALUE,...")]
    point: Option<Point>,
}

type Side<'a> = Option<(&'a SourceFile, &'a Line)>;

impl Arguments {
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let mut overrides = Overrides::default();
        overrides.target = common.target;
        overrides.point = self.point.clone().unwrap_or_default();
        let versus = Versus::run(&self.old, &self.new, &overrides)?;
        let is_wrong = self.judge(&versus, console)?;
        let change = |pair: &&Pairing| Reverse(totals(pair)[0].abs_diff(totals(pair)[1]));
        let shown = versus
            .pairs
            .iter()
            .min_by_key(change)
            .unwrap_or(&versus.pairs[0]);
        let old = profile(&self.old, &shown.runs[0].point, &overrides)?;
        let new = profile(&self.new, &shown.runs[1].point, &overrides)?;
        let lines = compare(&old, &new);
        match console.wants_json() {
            true => console.json(&report(&versus, shown, &lines))?,
            false => console.print(&text(&versus, shown, &lines))?,
        }
        if is_wrong {
            Err(Failure::Reported)
        } else {
            Ok(())
        }
    }

    /// Says what is amiss with the runs, and returns whether a result is wrong. A run that does not
    /// end has no count to compare.
    fn judge(&self, versus: &Versus, console: &Console) -> Result<bool, Failure> {
        let (mut said, mut is_wrong) = (Vec::new(), false);
        for (side, path) in [&self.old, &self.new].into_iter().enumerate() {
            let runs = || versus.pairs.iter().map(|pair| &pair.runs[side]);
            let name = |point| format!("{}{}", path.display(), at(point));
            if let Some((run, halt)) = runs().find_map(|run| Some((run, run.halt.as_ref()?))) {
                return Err(Failure::Run(format!("{}: {halt}", name(&run.point))));
            }
            let all = runs().flat_map(|run| run.mismatches.iter().map(move |it| (run, it)));
            if let Some((run, mismatch)) = all.min_by_key(|it| !it.1.is_wrong_result()) {
                let message = format!("{}: {mismatch}", name(&run.point));
                is_wrong |= mismatch.is_wrong_result();
                said.push(match mismatch.is_wrong_result() {
                    true => Diagnostic::error(message),
                    false => Diagnostic::warning(message),
                });
            }
            if let unpaired @ 1.. = versus.unpaired[side] {
                let path = path.display();
                said.push(Diagnostic::warning(format!(
                    "the other case lacks {unpaired} of the points of {path}, which are left out"
                )));
            }
        }
        let mut named = BTreeSet::new();
        for pair in &versus.pairs {
            for name in pair.changed.iter().filter(|&name| named.insert(name)) {
                let message = format!(
                    "the two versions give different values of `{name}`{}",
                    at(&pair.point)
                );
                said.push(Diagnostic::warning(message));
            }
        }
        console.diagnostics(&said);
        Ok(is_wrong)
    }
}

fn at(point: &Point) -> String {
    match point.is_empty() {
        true => String::new(),
        false => format!(" at {point}"),
    }
}

fn totals(pair: &Pairing) -> [u64; 2] {
    pair.runs.each_ref().map(|run| run.cycles.0)
}

fn profile(path: &Path, point: &Point, overrides: &Overrides) -> Result<Profile, Failure> {
    let mut overrides = overrides.clone();
    overrides.point = point.clone();
    let case = Case::read_with(path, &DiskFiles, &overrides)?;
    let program = Program::build(&case, &DiskFiles)?;
    let mut run = Run::load(&case, &program)?;
    Ok(crate::profile::of_run(path, &case, &program, &mut run).1)
}

fn report(versus: &Versus, shown: &Pairing, lines: &[Pair]) -> Value {
    let counts = |pair: &Pairing| {
        let [old, new] = totals(pair);
        json!({ "point": pair.point.to_string(), "old_cycles": old, "new_cycles": new })
    };
    let line = |pair: &Pair| json!({ "old": side_json(pair.old), "new": side_json(pair.new) });
    let mut report = counts(shown);
    report["lines"] = lines.iter().map(line).collect();
    report["points"] = versus.pairs.iter().map(counts).collect();
    report
}

fn text(versus: &Versus, shown: &Pairing, lines: &[Pair]) -> String {
    let heading = format!("{:>10}{:>10}{:>10}\n", "old", "new", "change");
    let total = |pair: &Pairing, name: String| row(totals(pair).map(Some), &name);
    let mut text = heading.clone();
    if versus.pairs.len() > 1 {
        text.extend(
            versus
                .pairs
                .iter()
                .map(|it| total(it, format!("  {}", it.point))),
        );
        text += &format!(
            "\nThe lines{}, where the change is largest:\n{heading}",
            at(&shown.point)
        );
    }
    text.extend(lines.iter().filter_map(line_row));
    text + &total(shown, format!("  total{}", at(&shown.point)))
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

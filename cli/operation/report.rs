//! What an operation tells its user, as text or JSON, and the writing of its files.

use ipu_asm::Diagnostic;
use ipu_data::{LeftOut, npy};
use ipu_host::numbers::{chip_time, grouped};
use ipu_host::ops::arrays::{Error, Outcome};
use ipu_host::{Cost, Scalar};
use ndarray::ArrayViewD;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::Context;
use crate::failure::Failure;

/// The name of a file, the type of its numbers, and the numbers.
type Output<'a> = (&'a str, Scalar, ArrayViewD<'a, f64>);

/// A line of the text that gives a figure and its formula.
pub(super) fn figure(label: &str, formula: &str, value: f64) -> String {
    fact(label, format!("{value:<8.2e}  {formula}"))
}

/// A labelled line of the text.
pub(super) fn fact(label: &str, text: String) -> String {
    format!("{label:13}  {text}")
}

impl Context<'_> {
    /// The outcome of a job. If the numbers are at fault, it reports that.
    pub(super) fn accept<T>(&self, ended: Result<T, Error>) -> Result<T, Failure> {
        let Err(Error::Wrong { message, outcome }) = ended else {
            return Ok(ended?);
        };
        self.progress.end();
        self.console.diagnostics(&[Diagnostic::error(message)]);
        if self.console.wants_json() {
            self.print_json(&outcome, &[])?;
        }
        Err(Failure::Reported)
    }

    /// Writes all the files or none, and prints the report. `lines` give the results as text.
    pub(super) fn finish(
        &self,
        outcome: &Outcome<impl Serialize>,
        title: &str,
        lines: &[String],
        outputs: &[Output],
    ) -> Result<(), Failure> {
        let file = |((name, scalar, _), bytes): (&Output, Option<Vec<u8>>)| {
            let no_type = || Failure::Usage(format!("NumPy has no type for {scalar}"));
            Ok((self.output(name), bytes.ok_or_else(no_type)?))
        };
        let encode = |(_, scalar, array): &Output| npy::write_numbers(*scalar, array.view());
        let encoded: Vec<_> = outputs.par_iter().map(encode).collect();
        let files: Vec<_> = outputs
            .iter()
            .zip(encoded)
            .map(file)
            .collect::<Result<_, Failure>>()?;
        self.profiled.publish_with(&files)?;
        let paths = Vec::from_iter(files.iter().map(|(path, _)| path.display().to_string()));
        self.progress.end();
        if self.console.wants_json() {
            return self.print_json(outcome, &paths);
        }
        let described = paths.iter().zip(outputs).map(|(path, (_, scalar, array))| {
            let extents = Vec::from_iter(array.shape().iter().map(usize::to_string));
            format!("{path} ({} {scalar})", extents.join("x"))
        });
        let described = Vec::from_iter(described).join(", ");
        let paragraphs = [
            vec![format!(
                "{title}, as {} on {}",
                outcome.dtype,
                outcome.chip()
            )],
            left_out(&outcome.left_out),
            lines.to_vec(),
            cycle_table(outcome),
            machine(outcome),
            Vec::from_iter((!paths.is_empty()).then(|| format!("Wrote {described}"))),
        ];
        let paragraphs = paragraphs.iter().filter(|lines| !lines.is_empty());
        let text = Vec::from_iter(paragraphs.map(|lines| lines.join("\n") + "\n")).join("\n");
        self.console.print(&(text + &self.profiled.summary))
    }

    /// Prints the library's report, with the keys that only the command can fill.
    fn print_json(
        &self,
        outcome: &Outcome<impl Serialize>,
        files: &[String],
    ) -> Result<(), Failure> {
        let mut report = json!(outcome);
        let findings = json!(self.findings);
        if let Some(keys) = report.as_object_mut() {
            for (key, value, next) in [
                ("findings", findings, "left_out"),
                ("files", json!(files), "dtype"),
            ] {
                let place = keys.keys().take_while(|key| *key != next).count();
                keys.shift_insert(place, key.to_owned(), value);
            }
        }
        self.console.json(&report)
    }
}

/// A line for each file that is not used whole.
fn left_out(files: &[(String, Vec<LeftOut>)]) -> Vec<String> {
    let files = files.iter().filter(|(_, parts)| !parts.is_empty());
    Vec::from_iter(files.map(|(name, parts)| {
        let parts = Vec::from_iter(parts.iter().map(LeftOut::to_string));
        format!("Left out of {name}: {}", parts.join("; "))
    }))
}

fn cycle_table<T>(outcome: &Outcome<T>) -> Vec<String> {
    let total = outcome.cost.cycles();
    let cells = |name: &str, cost: &Cost| {
        let cycles = [cost.compute, cost.exchange, cost.sync, cost.cycles()];
        let share = 100.0 * cost.cycles().0 as f64 / total.0.max(1) as f64;
        let cycles = cycles.map(|cycles| grouped(cycles.0.into()));
        (name.to_owned(), cycles, format!("{share:.0}%"))
    };
    let titles = ["compute", "exchange", "sync", "cycles"].map(str::to_owned);
    let mut rows = vec![("phase".to_owned(), titles, String::new())];
    rows.extend(outcome.phases.iter().map(|(name, cost)| cells(name, cost)));
    if outcome.phases.len() != 1 || outcome.phases[0].1 != outcome.cost {
        rows.push(cells("total", &outcome.cost));
    }
    let names = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
    let width = grouped(total.0.into()).len().max(8) + 2;
    let line = |(name, cycles, share): &(String, [String; 4], String)| {
        let cycles = cycles.each_ref().map(|cycles| format!("{cycles:>width$}"));
        let line = format!("  {name:names$}{}{share:>6}", cycles.concat());
        line.trim_end().to_owned()
    };
    let time = chip_time(total, outcome.target);
    let heading = format!("{} cycles ({time})", grouped(total.0.into()));
    [heading].into_iter().chain(rows.iter().map(line)).collect()
}

/// With two significant digits, however small it is.
fn percentage(share: f64) -> String {
    let decimals = (-1.0 - share.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{:.decimals$}%", 100.0 * share)
}

fn machine<T>(outcome: &Outcome<T>) -> Vec<String> {
    let memory = &outcome.memory;
    let mut lines = vec![
        format!(
            "{} useful FLOPs: {} of the tiles' peak",
            grouped(outcome.flops.into()),
            percentage(outcome.peak_share)
        ),
        format!(
            "{} instructions on {} of the tiles",
            grouped(outcome.cost.instructions.into()),
            outcome.tiles_used
        ),
        format!(
            "Fullest: {}, with {} of {} bytes ({:.0}%)",
            memory.tile,
            grouped(memory.used().into()),
            grouped(memory.capacity.into()),
            100.0 * f64::from(memory.used()) / f64::from(memory.capacity.max(1))
        ),
    ];
    let assumptions = outcome.assumptions.iter();
    lines.extend(assumptions.map(|(name, text)| format!("Assumed ({name}): {text}")));
    lines
}

//! What an operation tells its user, as text or JSON, and the writing of its files.

use ipu_asm::Diagnostic;
use ipu_host::{Cost, Tensor};
use serde_json::{Map, Value, json};

use super::Context;
use super::findings::Found;
use super::job::Finished;
use crate::failure::Failure;
use crate::values::{chip_time, grouped};

/// A residual above this is not mere rounding, even in half.
const SUSPECT_RESIDUAL: f64 = 1e-3;

/// The results of a run, which the command adds one by one.
pub(super) struct Summary<'a> {
    pub(super) context: Context<'a>,
    /// The type of the data on the chip.
    pub(super) dtype: String,
    finished: &'a Finished,
    title: String,
    lines: Vec<String>,
    keys: Map<String, Value>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(context: Context<'a>, finished: &'a Finished, title: String) -> Self {
        let findings = Vec::from_iter(finished.findings.iter().map(Found::diagnostic));
        context.say(&findings);
        Self {
            dtype: context.options.dtype.to_string(),
            context,
            finished,
            title,
            lines: Vec::new(),
            keys: Map::new(),
        }
    }

    /// Adds a line to the text.
    pub(super) fn line(&mut self, line: String) {
        self.lines.push(line);
    }

    /// Adds a key to the JSON.
    pub(super) fn key(&mut self, key: &str, value: impl Into<Value>) {
        self.keys.insert(key.to_owned(), value.into());
    }

    /// Adds a figure to both.
    pub(super) fn figure(&mut self, key: &str, formula: &str, value: f64) {
        self.key(key, value);
        self.fact(key, format!("{value:<8.2e}  {formula}"));
    }

    /// Adds a labelled line to the text.
    pub(super) fn fact(&mut self, label: &str, text: String) {
        self.line(format!("{label:13}  {text}"));
    }

    /// Adds the residual. One that is not finite fails, and a large one gets a warning with `cure`.
    pub(super) fn residual(
        &mut self,
        formula: &str,
        value: f64,
        cure: &str,
    ) -> Result<(), Failure> {
        self.figure("residual", formula, value);
        if !value.is_finite() {
            return Err(self.fail(format!(
                "the result overflowed, so its residual is {value}; {cure}"
            )));
        }
        if value > SUSPECT_RESIDUAL {
            (self.context).warn(format!("the residual, {value:.2e}, is large; {cure}"));
        }
        Ok(())
    }

    /// Reports that the numbers are at fault. No file is written.
    pub(super) fn fail(&mut self, message: String) -> Failure {
        self.context.progress.end();
        let console = self.context.console;
        console.diagnostics(&[Diagnostic::error(&message)]);
        self.keys.entry("residual").or_insert(Value::Null);
        self.key("error", message);
        match console.wants_json().then(|| console.json(&self.json(&[]))) {
            Some(Err(failure)) => failure,
            _ => Failure::Reported,
        }
    }

    /// Writes all the files or none, and prints the report.
    pub(super) fn finish(mut self, outputs: &[(&str, &Tensor)]) -> Result<(), Failure> {
        if self.finished.findings.iter().any(Found::is_error) {
            return Err(self.fail("the checkers found errors".into()));
        }
        let file = |&(name, tensor)| Ok((self.context.output(name), self.finished.npy(tensor)?));
        let files: Vec<_> = outputs.iter().map(file).collect::<Result<_, Failure>>()?;
        self.finished.profiled.publish_with(&files)?;
        let paths = Vec::from_iter(files.iter().map(|(path, _)| path.display().to_string()));
        self.context.progress.end();
        let console = self.context.console;
        if console.wants_json() {
            return console.json(&self.json(&paths));
        }
        let described = paths.iter().zip(outputs).map(|(path, (_, tensor))| {
            let extents = Vec::from_iter(tensor.shape().iter().map(usize::to_string));
            format!("{path} ({} {})", extents.join("x"), tensor.scalar())
        });
        let described = Vec::from_iter(described).join(", ");
        let written = (!paths.is_empty()).then(|| format!("Wrote {described}"));
        console.print(&(self.text(written) + &self.finished.profiled.summary))
    }

    fn text(&self, written: Option<String>) -> String {
        let (title, dtype, chip) = (&self.title, &self.dtype, self.context.chip);
        let paragraphs = [
            vec![format!("{title}, as {dtype} on {chip}")],
            self.context.reading.text(),
            self.lines.clone(),
            self.cycle_table(),
            self.machine(),
            Vec::from_iter(written),
        ];
        let paragraphs = paragraphs.iter().filter(|lines| !lines.is_empty());
        Vec::from_iter(paragraphs.map(|lines| lines.join("\n") + "\n")).join("\n")
    }

    fn cycle_table(&self) -> Vec<String> {
        let report = &self.finished.report;
        let total = report.total.cycles();
        let cells = |name: &str, cost: &Cost| {
            let cycles = [cost.compute, cost.exchange, cost.sync, cost.cycles()];
            let share = 100.0 * cost.cycles().0 as f64 / total.0.max(1) as f64;
            let cycles = cycles.map(|cycles| grouped(cycles.0.into()));
            (name.to_owned(), cycles, format!("{share:.0}%"))
        };
        let titles = ["compute", "exchange", "sync", "cycles"].map(str::to_owned);
        let mut rows = vec![("phase".to_owned(), titles, String::new())];
        rows.extend(report.phases.iter().map(|(name, cost)| cells(name, cost)));
        if report.phases.len() != 1 || report.phases[0].1 != report.total {
            rows.push(cells("total", &report.total));
        }
        let names = rows.iter().map(|row| row.0.len()).max().unwrap_or(0);
        let width = grouped(total.0.into()).len().max(8) + 2;
        let line = |(name, cycles, share): &(String, [String; 4], String)| {
            let cycles = cycles.each_ref().map(|cycles| format!("{cycles:>width$}"));
            let line = format!("  {name:names$}{}{share:>6}", cycles.concat());
            line.trim_end().to_owned()
        };
        let time = chip_time(total, self.context.chip.target);
        let heading = format!("{} cycles ({time})", grouped(total.0.into()));
        [heading].into_iter().chain(rows.iter().map(line)).collect()
    }

    fn machine(&self) -> Vec<String> {
        let (report, memory) = (&self.finished.report, &self.finished.fullest);
        let mut lines = vec![
            format!(
                "{} instructions on {} of the tiles",
                grouped(report.total.instructions.into()),
                self.finished.tiles_used
            ),
            format!(
                "Fullest: {}, with {} of {} bytes ({:.0}%)",
                memory.tile,
                grouped(memory.used().into()),
                grouped(memory.capacity.into()),
                100.0 * f64::from(memory.used()) / f64::from(memory.capacity.max(1))
            ),
        ];
        let assumptions = self.assumptions();
        lines.extend(assumptions.map(|(name, text)| format!("Assumed ({name}): {text}")));
        lines
    }

    fn assumptions(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let report = &self.finished.report;
        let modelled = "Exchange and sync cycles come from a model, not from executed code.";
        let exchanged = report.total.cycles() != report.total.compute;
        (report.assumptions.describe()).chain(exchanged.then_some(("exchange", modelled)))
    }

    fn json(&self, files: &[String]) -> Value {
        let (report, memory) = (&self.finished.report, &self.finished.fullest);
        let chip = self.context.chip;
        let phase =
            |(name, cost): &(String, Cost)| merged(json!({ "name": name }), cost_json(cost));
        let rest = json!({
            "seconds": report.total.cycles().0 as f64 / chip.target.clock_hz() as f64,
            "phases": report.phases.iter().map(phase).collect::<Value>(),
            "memory": { "tile": memory.tile.0, "bytes": memory.used(), "capacity": memory.capacity },
            "assumptions": self.assumptions().map(|(name, _)| name).collect::<Value>(),
            "findings": self.finished.findings.iter().map(Found::json).collect::<Value>(),
            "left_out": self.context.reading.json(),
            "warnings": self.context.warnings,
            "files": files,
            "dtype": self.dtype,
            "tiles": chip.tiles,
            "target": chip.target.name(),
        });
        let results = Value::Object(self.keys.clone());
        merged(merged(results, cost_json(&report.total)), rest)
    }
}

fn cost_json(cost: &Cost) -> Value {
    json!({
        "cycles": cost.cycles().0,
        "compute_cycles": cost.compute.0,
        "exchange_cycles": cost.exchange.0,
        "sync_cycles": cost.sync.0,
        "instructions": cost.instructions,
    })
}

/// The keys of two objects.
fn merged(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

//! The reports of the `ipu` command. Serialized, each is what the command prints under `--json`.

mod code;
mod compile;
mod graph;
mod link;
mod run;
mod suite;

use std::fmt::Display;

use ipu_asm::{Diagnostic, Excerpt, Severity, SourceLine};
use ipu_emulator::Printed;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

pub use code::{AsmReport, DisasmReport, Product};
pub use compile::CompileReport;
pub use graph::{GraphFaultReport, GraphFindingReport, GraphReport};
pub use link::LinkReport;
pub use run::{FindingReport, RunReport};
pub use suite::SuiteReport;

/// An error or a warning.
#[derive(Clone, Debug, Serialize)]
pub struct DiagnosticReport {
    #[serde(flatten)]
    message: Json,
    severity: &'static str,
    help: Option<String>,
    notes: Vec<Json>,
}

impl DiagnosticReport {
    /// The report of each.
    pub fn all(diagnostics: &[Diagnostic]) -> Vec<Self> {
        diagnostics.iter().map(Self::new).collect()
    }

    fn new(diagnostic: &Diagnostic) -> Self {
        let notes = diagnostic.notes.iter();
        Self {
            message: message(&diagnostic.message, diagnostic.at.as_ref()),
            severity: match diagnostic.severity {
                Severity::Error => "error",
                Severity::Hint => "hint",
                _ => "warning",
            },
            help: diagnostic.help.clone(),
            notes: Vec::from_iter(notes.map(|it| message(&it.message, it.at.as_ref()))),
        }
    }
}

fn message(message: &str, at: Option<&Excerpt>) -> Json {
    let (file, line) = at.map(|at| (&at.file, at.line)).unzip();
    json!({"message": message, "file": file, "line": line, "column": at.map(Excerpt::column)})
}

/// The file and the number of a source line, if it is known.
fn source(line: Option<&SourceLine>) -> (Option<String>, Option<u32>) {
    line.map(|it| (it.file.to_string(), it.line)).unzip()
}

/// What `printf` wrote, if it wrote anything.
fn printed(printed: &Printed) -> Option<Json> {
    let lines = printed.lines.iter().map(|line| {
        json!({
            "tile": line.tile,
            "context": line.context.to_string(),
            "cycle": line.cycle.0,
            "text": line.text,
        })
    });
    (lines.len() != 0).then(|| json!({"lines": Vec::from_iter(lines), "cut": printed.is_cut}))
}

/// Serializes a value as the text that it displays.
pub(crate) fn as_text<S: Serializer>(value: &impl Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(value)
}

/// Serializes cycles as a plain number.
pub(crate) fn as_count<S: Serializer>(cycles: &ipu_isa::Cycles, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_u64(cycles.0)
}

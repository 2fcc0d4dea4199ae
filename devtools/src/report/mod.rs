//! The reports of the `ipu` command. Serialized, each is what the command prints under `--json`.

mod code;
mod link;
mod run;
mod suite;

use std::fmt::Display;

use ipu_asm::{Diagnostic, Excerpt, Severity, SourceLine};
use serde::{Serialize, Serializer};

pub use code::{AsmReport, DisasmReport, Product};
pub use link::LinkReport;
pub use run::{FindingReport, RunReport};
pub use suite::SuiteReport;

/// An error or a warning.
#[derive(Clone, Debug, Serialize)]
pub struct DiagnosticReport {
    #[serde(flatten)]
    message: Message,
    severity: &'static str,
    help: Option<String>,
    notes: Vec<Message>,
}

impl DiagnosticReport {
    /// The report of each.
    pub fn all(diagnostics: &[Diagnostic]) -> Vec<Self> {
        diagnostics.iter().map(Self::new).collect()
    }

    fn new(diagnostic: &Diagnostic) -> Self {
        let message = |message: &str, at: Option<&Excerpt>| Message {
            message: message.to_owned(),
            file: at.map(|at| at.file.clone()),
            line: at.map(|at| at.line),
            column: at.map(Excerpt::column),
        };
        let is_error = diagnostic.severity == Severity::Error;
        let notes = diagnostic.notes.iter();
        Self {
            message: message(&diagnostic.message, diagnostic.at.as_ref()),
            severity: if is_error { "error" } else { "warning" },
            help: diagnostic.help.clone(),
            notes: Vec::from_iter(notes.map(|it| message(&it.message, it.at.as_ref()))),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
struct Message {
    message: String,
    file: Option<String>,
    line: Option<u32>,
    column: Option<usize>,
}

/// A source line, as two keys that are null if it is not known.
#[derive(Clone, Debug, Serialize)]
struct Source {
    file: Option<String>,
    line: Option<u32>,
}

impl Source {
    fn new(line: Option<&SourceLine>) -> Self {
        let (file, line) = line.map(|it| (it.file.to_string(), it.line)).unzip();
        Self { file, line }
    }
}

/// Serializes a value as the text that it displays.
pub(crate) fn as_text<S: Serializer>(value: &impl Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(value)
}

/// Serializes cycles as a plain number.
pub(crate) fn as_count<S: Serializer>(cycles: &ipu_isa::Cycles, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_u64(cycles.0)
}

//! Standard output for results, and standard error for messages.

use std::io::{self, IsTerminal, Write};

use ipu_asm::Diagnostic;
use ipu_devtools::files::OutputError;
use ipu_devtools::report::DiagnosticReport;
use serde::Serialize;
use serde_json::json;

use crate::failure::Failure;

/// Where a command prints. Unlike `println!`, it takes a closed pipe calmly.
#[derive(Debug)]
pub struct Console {
    json: bool,
    color: bool,
}

impl Console {
    /// A console for a command that was given `--json`, or was not.
    pub fn new(json: bool) -> Self {
        Self {
            json,
            color: takes_color(&io::stderr()),
        }
    }

    /// Whether the result must be one JSON object.
    pub fn wants_json(&self) -> bool {
        self.json
    }

    /// Prints `text`, as it is, to standard output.
    pub fn print(&self, text: &str) -> Result<(), Failure> {
        let mut out = io::stdout().lock();
        match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
            Err(source) if source.kind() != io::ErrorKind::BrokenPipe => {
                Err(OutputError::Unwritable("standard output".into(), source).into())
            }
            _ => Ok(()),
        }
    }

    /// Prints `value` to standard output, on one line.
    pub fn json(&self, value: &impl Serialize) -> Result<(), Failure> {
        let text = serde_json::to_string(value).map_err(|it| Failure::Usage(it.to_string()))?;
        self.print(&(text + "\n"))
    }

    /// Prints a line to standard error.
    pub fn message(&self, line: &str) {
        // With standard error gone, there is nowhere left to say so.
        let _ = writeln!(io::stderr().lock(), "{line}");
    }

    /// Tells the user why the command failed, and returns the exit status.
    pub fn report(&self, failure: Failure) -> u8 {
        let (status, report) = match failure {
            Failure::Quit => {
                self.message(&failure.to_string());
                (0, Some(json!({ "quit": true })))
            }
            Failure::Code(diagnostics) => {
                self.diagnostics(&diagnostics);
                let diagnostics = DiagnosticReport::all(&diagnostics);
                (1, Some(json!({ "diagnostics": diagnostics })))
            }
            Failure::Run(message) => {
                self.diagnostics(&[Diagnostic::error(&message)]);
                (1, Some(json!({ "error": message })))
            }
            Failure::Reported => (1, None),
            Failure::Input(diagnostic) => {
                self.diagnostics(&[*diagnostic]);
                (2, None)
            }
            Failure::Usage(_) | Failure::Read { .. } => {
                self.diagnostics(&[Diagnostic::error(failure.to_string())]);
                (2, None)
            }
        };
        match report
            .filter(|_| self.json)
            .map(|report| self.json(&report))
        {
            Some(Err(failure)) => self.report(failure),
            _ => status,
        }
    }

    /// Prints errors and warnings to standard error.
    pub fn diagnostics(&self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.message(&diagnostic.render(self.color));
        }
    }
}

/// Whether `stream` is a terminal, and the user has not set `NO_COLOR`.
pub fn takes_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

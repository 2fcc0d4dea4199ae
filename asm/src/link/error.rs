//! Why a link failed.

use super::SectionId;
use crate::assemble::render_all;
use crate::diagnostic::Diagnostic;
use crate::files::{Files, MemoryFiles};
use crate::object::{Object, SourceLine};

/// The most problems that one link reports.
pub(super) const MAX_PROBLEMS: usize = 100;

/// Everything that stopped a link.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", render_all(&self.diagnostics(&MemoryFiles::new())))]
pub struct LinkError(Vec<Problem>);

impl LinkError {
    pub(super) fn check(mut problems: Vec<Problem>) -> Result<(), Self> {
        if problems.len() > MAX_PROBLEMS {
            problems.truncate(MAX_PROBLEMS);
            problems.push(Problem::new(format!(
                "stopping after {MAX_PROBLEMS} errors"
            )));
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(Self(problems))
        }
    }

    /// Replaces the help for each undefined symbol that `cure` has a better one for.
    pub fn cure_undefined(&mut self, mut cure: impl FnMut(&str) -> Option<String>) {
        for problem in &mut self.0 {
            if let Some(help) = problem.undefined.as_deref().and_then(&mut cure) {
                problem.help = Some(help);
            }
        }
    }

    /// Whether the first problem lies in the [`LinkOptions`](super::LinkOptions), not the code: an
    /// entry that does not exist, or a base at which nothing may start.
    pub fn blames_options(&self) -> bool {
        self.0.first().is_some_and(|problem| problem.blames_options)
    }

    /// The problems as diagnostics, which quote the source lines that `files` can supply.
    pub fn diagnostics(&self, files: &dyn Files) -> Vec<Diagnostic> {
        self.0
            .iter()
            .map(|problem| problem.diagnostic(files))
            .collect()
    }
}

impl From<Problem> for LinkError {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Problem {
    message: String,
    help: Option<String>,
    line: Option<SourceLine>,
    undefined: Option<String>,
    blames_options: bool,
}

impl Problem {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }

    pub(super) fn in_options(message: String) -> Self {
        Self {
            blames_options: true,
            ..Self::new(message)
        }
    }

    pub(super) fn undefined(symbol: &str) -> Self {
        Self {
            undefined: Some(symbol.to_owned()),
            ..Self::new(format!("undefined symbol `{symbol}`"))
        }
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Blames a byte of a section: by its source line, or else by its offset.
    pub(super) fn at(mut self, objects: &[Object], id: SectionId, offset: u32) -> Self {
        let section = id.get(objects);
        self.line = section.line_at(offset).cloned();
        if self.line.is_none() {
            let object = &objects[id.object].name;
            self.message = format!("{object}: {}+{offset:#x}: {}", section.name, self.message);
        }
        self
    }

    fn diagnostic(&self, files: &dyn Files) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(&self.message);
        diagnostic.help.clone_from(&self.help);
        let Some(line) = &self.line else {
            return diagnostic;
        };
        diagnostic.at = line.quote(files);
        if diagnostic.at.is_none() {
            diagnostic.message = format!("{line}: {}", self.message);
        }
        line.expansions().fold(diagnostic, |diagnostic, step| {
            diagnostic.note(step.to_string(), None)
        })
    }
}

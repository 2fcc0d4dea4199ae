//! What commands work on: the session, the user's settings, and the text of the answer.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ipu_devtools::debug::inspect::{Examine, ExprError, View};
use ipu_devtools::debug::{Location, Session, SessionError};
use ipu_isa::Address;

use super::settings::Settings;

/// Why a command was not carried out.
#[derive(Debug)]
pub struct Refusal(pub String);

pub type Answer = Result<(), Refusal>;

pub fn refuse<T>(message: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal(message.into()))
}

impl From<SessionError> for Refusal {
    fn from(error: SessionError) -> Self {
        Self(error.to_string())
    }
}

impl From<ExprError> for Refusal {
    fn from(error: ExprError) -> Self {
        Self(error.to_string())
    }
}

/// How the user left a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leave {
    /// `next-vertex`: stop in the next vertex.
    Next,
    /// `continue` at the end of the session's run: go on to a breakpoint, if there are any.
    Continue,
    /// `detach`: let the graph run to its end.
    Detach,
    /// `quit`: abandon the run.
    Quit,
    /// Ctrl-D, or the end of a script or a pipe.
    EndOfInput,
}

/// What `save FILE` does. Both results are sentences for the user.
pub type Save<'a> = &'a mut dyn FnMut(&Session, &Path) -> Result<String, String>;

/// Some lines of a file.
#[derive(Clone, Debug)]
pub struct Page {
    pub file: Arc<str>,
    pub lines: Range<u32>,
}

pub struct Debugger<'a> {
    pub session: &'a mut Session,
    pub settings: &'a mut Settings,
    /// Present if the session is part of a graph's run.
    pub save: Option<Save<'a>>,
    /// What `list` showed last, unless the session has moved since.
    pub page: Option<Page>,
    /// How `x` goes on.
    pub examined: Option<(Address, Examine)>,
    /// The context, symbol and file that were named last, which a step does not name again.
    pub heading: String,
    /// Set by `source`, for the prompt to read.
    pub script: Option<PathBuf>,
    pub leave: Option<Leave>,
    pub was_interrupted: bool,
    output: String,
}

impl<'a> Debugger<'a> {
    pub fn new(
        session: &'a mut Session,
        settings: &'a mut Settings,
        save: Option<Save<'a>>,
    ) -> Self {
        Self {
            session,
            settings,
            save,
            page: None,
            examined: None,
            heading: String::new(),
            script: None,
            leave: None,
            was_interrupted: false,
            output: String::new(),
        }
    }

    /// The tile as the selected frame sees it, with the changes since the stop before.
    pub fn view(&self) -> View<'_> {
        self.session.view().since(self.session.previous())
    }

    /// A location as the core reads it, `*EXPRESSION`, `+LINES` or `-LINES`, or nothing for the
    /// selected frame's instruction.
    pub fn location(&self, text: &str) -> Result<Location, Refusal> {
        Ok(match text.strip_prefix('*') {
            Some(expression) => Location::Address(self.view().address(&expression.parse()?)?),
            None if text.is_empty() => Location::Address(self.session.selected_frame().scope.pc),
            None if text.starts_with(['+', '-']) => {
                let lines = (text.parse()).map_err(|_| SessionError::BadLocation(text.into()))?;
                let here = self.session.selected_frame().line;
                let here = here.ok_or(SessionError::NoSource)?;
                let line = here.line.saturating_add_signed(lines).max(1);
                Location::Line(Some(here.file.to_string()), line)
            }
            None => text.parse()?,
        })
    }

    /// Adds a line to the answer.
    pub fn say(&mut self, line: impl Display) {
        self.output += line.to_string().trim_end();
        self.output.push('\n');
    }

    /// Adds rows to the answer, in columns as wide as their widest cell.
    pub fn tabulate<const N: usize>(&mut self, rows: &[[String; N]]) {
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
        for row in rows {
            let cells = row.iter().zip(widths).filter(|&(_, width)| width > 0);
            let pad = |(cell, width): (&String, usize)| {
                cell.clone() + &" ".repeat(width - cell.chars().count() + 2)
            };
            self.say(cells.map(pad).collect::<String>());
        }
    }

    pub fn take_output(&mut self) -> String {
        std::mem::take(&mut self.output)
    }
}

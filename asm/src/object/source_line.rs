//! Where a piece of code came from.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::Excerpt;
use crate::files::{Files, decode};

/// A line of a source file, with the macro calls and includes that led to it.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{file}:{line}")]
#[non_exhaustive]
pub struct SourceLine {
    /// The file's path, as the assembler opened it.
    pub file: Arc<str>,
    /// The line, counted from 1.
    pub line: u32,
    /// The macro call or include that this line was reached through, if any.
    pub expansion: Option<Arc<Expansion>>,
}

/// One step out from a [`SourceLine`]: a macro call or an include.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expansion {
    /// Which of the two it is.
    pub kind: ExpansionKind,
    /// The line of the call or the include.
    pub at: SourceLine,
}

/// How one line leads to another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExpansionKind {
    /// A call of the macro with this name.
    Macro(Arc<str>),
    /// An `#include` or `.include`.
    Include,
}

impl SourceLine {
    /// The text of a source file as the assembler reads it, if it is a routine of the linker's or
    /// `files` can supply it.
    pub fn read_file(file: &str, files: &dyn Files) -> Option<String> {
        if let Some(text) = crate::routines::source(file) {
            return Some(text.to_owned());
        }
        Some(decode(&files.read(Path::new(file)).ok()?))
    }

    /// The line's text, with a caret under all of it, if `files` can supply it.
    pub fn quote(&self, files: &dyn Files) -> Option<Excerpt> {
        let source = Self::read_file(&self.file, files)?;
        let text = source
            .lines()
            .nth(self.line.checked_sub(1)? as usize)?
            .trim_end();
        let indent = text.len() - text.trim_start().len();
        Some(Excerpt::new(
            &*self.file,
            self.line,
            text,
            indent..text.len(),
        ))
    }

    /// The macro calls and includes that led to this line, innermost first.
    pub fn expansions(&self) -> impl Iterator<Item = &Expansion> {
        std::iter::successors(self.expansion.as_deref(), |step| {
            step.at.expansion.as_deref()
        })
    }
}

impl fmt::Display for Expansion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExpansionKind::Macro(name) => write!(f, "in macro `{name}`, called at {}", self.at),
            ExpansionKind::Include => write!(f, "included from {}", self.at),
        }
    }
}

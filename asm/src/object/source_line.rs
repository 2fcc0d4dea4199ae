//! Where a piece of code came from.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::Excerpt;
use crate::files::{Files, decode};

/// A line of a source file, with the macro calls and includes that led to it. Two are equal
/// whatever their columns.
#[derive(Clone, Debug, Eq, derive_more::Display)]
#[display("{file}:{line}")]
#[non_exhaustive]
pub struct SourceLine {
    /// The file's path, as the assembler opened it.
    pub file: Arc<str>,
    /// The line, counted from 1.
    pub line: u32,
    /// The byte of the line, counted from 1, or 0 for all of the line.
    pub column: u32,
    /// The macro call or include that this line was reached through, if any.
    pub expansion: Option<Arc<Expansion>>,
}

impl PartialEq for SourceLine {
    fn eq(&self, other: &Self) -> bool {
        (self.line, &self.file, &self.expansion) == (other.line, &other.file, &other.expansion)
    }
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
    /// All of a line that no macro or include led to.
    pub fn new(file: Arc<str>, line: u32) -> Self {
        Self {
            file,
            line,
            column: 0,
            expansion: None,
        }
    }

    /// The text of a source file as the assembler reads it, if it is a routine of the linker's or
    /// `files` can supply it.
    pub fn read_file(file: &str, files: &dyn Files) -> Option<String> {
        if let Some(text) = crate::routines::source(file) {
            return Some(text.to_owned());
        }
        Some(decode(&files.read(Path::new(file)).ok()?))
    }

    /// The line's text, with a caret at the column or else under all of it, if `files` can supply it.
    pub fn quote(&self, files: &dyn Files) -> Option<Excerpt> {
        let source = Self::read_file(&self.file, files)?;
        let text = source
            .lines()
            .nth(self.line.checked_sub(1)? as usize)?
            .trim_end();
        let indent = text.len() - text.trim_start().len();
        let span = word_at(text, self.column).unwrap_or(indent..text.len());
        Some(Excerpt::new(&*self.file, self.line, text, span))
    }

    /// The macro calls and includes that led to this line, innermost first.
    pub fn expansions(&self) -> impl Iterator<Item = &Expansion> {
        std::iter::successors(self.expansion.as_deref(), |step| {
            step.at.expansion.as_deref()
        })
    }
}

/// The bytes of the word or the one character that starts at a column.
fn word_at(text: &str, column: u32) -> Option<Range<usize>> {
    let start = column.checked_sub(1)? as usize;
    let rest = text.get(start..)?;
    let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let first = rest.chars().next()?.len_utf8();
    Some(start..start + first.max(rest.len() - after.len()))
}

impl fmt::Display for Expansion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExpansionKind::Macro(name) => write!(f, "in macro `{name}`, called at {}", self.at),
            ExpansionKind::Include => write!(f, "included from {}", self.at),
        }
    }
}

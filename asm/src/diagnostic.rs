//! Errors and warnings as data, and their rendering for a terminal.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// Whether a diagnostic stops the assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// No object is produced.
    Error,
    /// The object is produced all the same.
    Warning,
    /// The code is right, and could be faster or simpler. Only lints are hints.
    Hint,
}

/// A stretch of one source line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Excerpt {
    /// The file's path, as it was opened.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The whole line, without its line break.
    pub text: String,
    /// The bytes of `text` that the caret points at.
    pub span: Range<usize>,
}

impl Excerpt {
    /// The bytes `span` of the line `text`. The span is cut to fit the line.
    pub fn new(file: impl Into<String>, line: u32, text: &str, span: Range<usize>) -> Self {
        let fit = |at: usize| {
            (0..=at.min(text.len()))
                .rev()
                .find(|&i| text.is_char_boundary(i))
        };
        let start = fit(span.start).unwrap_or(0);
        let end = fit(span.end).unwrap_or(0).max(start);
        Self {
            file: file.into(),
            line,
            text: text.to_owned(),
            span: start..end,
        }
    }

    /// The column of the caret in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.text
            .get(..self.span.start)
            .map_or(0, |before| before.chars().count())
            + 1
    }

    fn snippet(&self) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        let span = self
            .text
            .get(self.span.clone())
            .map_or(0..0, |_| self.span.clone());
        Snippet::source(self.text.as_str())
            .path(self.file.as_str())
            .line_start(self.line as usize)
            .annotation(AnnotationKind::Primary.span(span))
    }
}

/// Another place that bears on a diagnostic: a macro call, an `#include`, an earlier definition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What happened there.
    pub message: String,
    /// The place, if the note has one.
    pub at: Option<Excerpt>,
    /// Whether the place is a macro call or an include that led to the diagnostic.
    pub leads_here: bool,
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// Where, unless it concerns the input as a whole.
    pub at: Option<Excerpt>,
    /// The likely cure.
    pub help: Option<String>,
    /// Related places, ending with the macro calls and includes that led here, innermost first.
    pub notes: Vec<Note>,
}

impl Diagnostic {
    /// An error with no place yet.
    pub fn error(message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            severity: Severity::Error,
            message,
            at: None,
            help: None,
            notes: Vec::new(),
        }
    }

    /// A warning with no place yet.
    pub fn warning(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(message)
        }
    }

    /// A hint with no place yet.
    pub fn hint(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Hint,
            ..Self::error(message)
        }
    }

    /// Sets the place.
    #[must_use]
    pub fn at(mut self, excerpt: Excerpt) -> Self {
        self.at = Some(excerpt);
        self
    }

    /// Sets the likely cure.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Adds a note.
    #[must_use]
    pub fn note(mut self, message: impl Into<String>, at: Option<Excerpt>) -> Self {
        self.notes.push(Note {
            message: message.into(),
            at,
            leads_here: false,
        });
        self
    }

    /// The message with its source lines and carets, in ANSI colours if `color` is set.
    pub fn render(&self, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Hint => Level::INFO.with_name("hint"),
        };
        let main = Group::with_title(level.primary_title(self.message.as_str()))
            .elements(self.at.iter().map(Excerpt::snippet))
            .elements(
                self.help
                    .iter()
                    .map(|help| Level::HELP.message(help.as_str())),
            );
        let notes = self.notes.iter().map(|note| {
            Group::with_title(Level::NOTE.secondary_title(note.message.as_str()))
                .elements(note.at.iter().map(Excerpt::snippet))
        });
        let groups: Vec<_> = std::iter::once(main).chain(notes).collect();
        let renderer = if color {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&groups)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

//! A C++ file with its headers, after preprocessing.

use super::{CppError, Token};
use crate::diagnostic::{Diagnostic, Excerpt};
use crate::source::Texts;

#[derive(Debug, Default)]
pub(crate) struct Unit {
    pub(crate) tokens: Vec<Token>,
    /// The text that conditionals left out of the file itself, each piece with the index in
    /// `tokens` that follows it.
    pub(crate) skipped: Vec<(usize, Vec<Token>)>,
    pub(crate) texts: Texts,
}

impl Unit {
    pub(crate) fn excerpt(&self, token: &Token) -> Option<Excerpt> {
        token.span.map(|span| self.texts.excerpt(span))
    }

    pub(crate) fn error(&self, error: &CppError) -> Diagnostic {
        Diagnostic {
            at: self.excerpt(&error.at),
            help: error.help.clone(),
            ..Diagnostic::error(&error.message)
        }
    }
}

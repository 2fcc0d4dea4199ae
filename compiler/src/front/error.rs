//! Why a compile fails.

use ipu_asm::Diagnostic;

/// The kinds of [`Error`] that callers tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no clang, or it cannot be used.
    NoClang,
    /// A file cannot be read or written.
    Io,
    /// The file has no class, function or symbol of the name that was asked for.
    NotFound,
    /// The source has errors, asks for what a tile cannot do, or is beyond a limit.
    Invalid,
}

/// Why a compile failed. It displays as its diagnostics, with their source lines.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", Vec::from_iter(diagnostics.iter().map(ToString::to_string)).join("\n\n"))]
#[non_exhaustive]
pub struct Error {
    /// Its kind.
    pub kind: ErrorKind,
    /// At least one error, and any warnings, in source order.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(super) fn invalid(mut diagnostics: Vec<Diagnostic>) -> Self {
        if diagnostics.is_empty() {
            diagnostics.push(Diagnostic::error("clang failed and gave no reason"));
        }
        Self {
            kind: ErrorKind::Invalid,
            diagnostics,
        }
    }
}

impl ErrorKind {
    pub(super) fn with(self, diagnostic: Diagnostic) -> Error {
        Error {
            kind: self,
            diagnostics: vec![diagnostic],
        }
    }

    pub(super) fn saying(self, message: impl Into<String>) -> Error {
        self.with(Diagnostic::error(message))
    }
}

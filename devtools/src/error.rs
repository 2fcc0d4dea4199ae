//! Why a case cannot be run.

use std::path::Path;

use ipu_asm::Diagnostic;
pub(crate) use ipu_asm::nearest;

/// Why a case cannot be run. What goes wrong while it runs is part of its [`crate::Outcome`].
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The case is wrong, or a file that it names cannot be read.
    #[error("{0}")]
    Case(Box<Diagnostic>),
    /// The code does not assemble or link. Warnings are listed too.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n\n"))]
    Code(Vec<Diagnostic>),
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Case(Box::new(diagnostic))
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn cannot_read(path: &Path, reason: impl std::fmt::Display) -> String {
    format!("cannot read {}: {reason}", path.display())
}

/// The cure for an unknown name: the nearest known one, and then all of them if they are few.
pub(crate) fn choices(name: &str, plural: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        None => format!("there are no {plural}"),
        Some(near) if matches!(known.len(), 1 | 17..) => format!("did you mean `{near}`?"),
        Some(near) => format!(
            "did you mean `{near}`? The {plural} are {}",
            known.join(", ")
        ),
    }
}

//! Why a case cannot be run.

use std::path::Path;

use ipu_asm::Diagnostic;

/// Why a case cannot be run. What goes wrong while it runs is part of its [`crate::Outcome`].
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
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

/// The name among `known` that is most like `name`.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name
        .chars()
        .take(200)
        .flat_map(char::to_lowercase)
        .collect();
    let likeness = |known: &str| {
        let known = known.to_lowercase();
        strsim::jaro_winkler(&name, &known) + strsim::normalized_damerau_levenshtein(&name, &known)
    };
    let scored = known.into_iter().map(|known| (likeness(known), known));
    scored
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, known)| known)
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

//! The parts of a file that are not in its matrix, for the report.

use std::fmt;

/// How many runs of lines the text lists.
const LISTED: usize = 20;

/// Something that was left out, and why.
#[derive(Clone, Debug, serde::Serialize)]
pub struct LeftOut {
    #[serde(flatten)]
    part: Part,
    reason: &'static str,
}

#[derive(Clone, Debug, serde::Serialize)]
#[serde(untagged)]
enum Part {
    Column { column: usize, name: Option<String> },
    Lines { lines: Vec<usize> },
    Member { member: String },
}

impl LeftOut {
    /// The column with this index from 0.
    pub(super) fn column(index: usize, name: Option<&str>, reason: &'static str) -> Self {
        let (column, name) = (index + 1, name.map(str::to_owned));
        let part = Part::Column { column, name };
        Self { part, reason }
    }

    /// These lines, if there are any.
    pub(super) fn lines(lines: impl Iterator<Item = usize>, reason: &'static str) -> Option<Self> {
        let lines = Vec::from_iter(lines);
        let part = (!lines.is_empty()).then_some(Part::Lines { lines })?;
        Some(Self { part, reason })
    }

    /// A file or array of an archive.
    pub(super) fn member(member: String) -> Self {
        let (part, reason) = (Part::Member { member }, "not chosen");
        Self { part, reason }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.part {
            Part::Column { column, name } => {
                write!(f, "column {column}")?;
                if let Some(name) = name {
                    write!(f, " {}", super::text::quote(name))?;
                }
            }
            Part::Member { member } => write!(f, "`{}`", member.escape_debug())?,
            Part::Lines { lines } => {
                let mut runs = lines.chunk_by(|line, next| line + 1 == *next);
                let listed = runs.by_ref().take(LISTED).map(|run| match run {
                    [first, .., last] => format!("{first}-{last}"),
                    _ => run[0].to_string(),
                });
                let plural = if lines.len() == 1 { "" } else { "s" };
                write!(f, "line{plural} {}", Vec::from_iter(listed).join(", "))?;
                if let more @ 1.. = runs.flatten().count() {
                    write!(f, " and {more} more that --json lists")?;
                }
            }
        }
        write!(f, " ({})", self.reason)
    }
}

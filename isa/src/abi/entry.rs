//! The name of a vertex's entry, and the ways to launch it.

use std::fmt;
use std::str::FromStr;

/// What every vertex's entry symbol starts with.
pub const ENTRY_PREFIX: &str = "__runCodelet_";

/// The scratch space above `$mworker_base`. The worker's stack grows down from there.
pub const WORKER_SCRATCH_BYTES: u32 = 48;

/// The base class of a vertex, which decides how it is launched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VertexKind {
    /// `Vertex`: one worker, with the state in `$mvertex_base`.
    #[default]
    Worker,
    /// `MultiVertex`: all six workers, with the same entry and state.
    Multi,
    /// `SupervisorVertex`: a function of the supervisor, with the state in `$m0`.
    Supervisor,
}

impl VertexKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Worker, Self::Multi, Self::Supervisor];

    /// The name that case files and `--kind` take.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Worker => "worker",
            Self::Multi => "multi",
            Self::Supervisor => "supervisor",
        }
    }
}

impl fmt::Display for VertexKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is no vertex kind's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown vertex kind `{0}`; the kinds are worker, multi and supervisor")]
pub struct UnknownKind(String);

impl FromStr for VertexKind {
    type Err = UnknownKind;
    fn from_str(name: &str) -> Result<Self, UnknownKind> {
        let found = Self::ALL.iter().find(|kind| kind.name() == name);
        found.copied().ok_or_else(|| UnknownKind(name.to_owned()))
    }
}

/// The entry symbol of a vertex class, given by its qualified C++ name.
pub fn entry_symbol(class: &str) -> String {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut symbol = String::from(ENTRY_PREFIX);
    let mut rest = class.trim();
    while let Some(first) = rest.chars().next() {
        let word = &rest[..rest.find(|c| !in_word(c)).unwrap_or(rest.len())];
        rest = rest[word.len().max(first.len_utf8())..].trim_start();
        match first {
            '<' => symbol.push_str("___"),
            ':' | ',' => symbol.push('_'),
            '>' => {}
            _ if word.is_empty() => symbol.push(first),
            _ => {
                symbol.push_str(&word.replace('_', "___"));
                if rest.starts_with(in_word) {
                    symbol.push('_');
                } else if word == "unsigned" {
                    symbol.push_str("_int");
                }
            }
        }
    }
    symbol
}

//! The C++ file as text, and the diagnostics that point into it.

use std::path::Path;

use super::alternatives::Choice;
use super::listing::Redefinition;
use crate::cpp::{CppError, Unit};
use crate::diagnostic::{Diagnostic, Excerpt};

pub(super) struct Source<'a> {
    pub(super) path: &'a Path,
    pub(super) text: &'a str,
    lines: Vec<&'a str>,
}

impl<'a> Source<'a> {
    pub(super) fn new(path: &'a Path, text: &'a str) -> Self {
        Self {
            path,
            text,
            lines: text.lines().collect(),
        }
    }

    /// The symbol of a statement: `lu_asm_3` for the third of `lu.cpp`.
    pub(super) fn symbol(&self, number: usize) -> String {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let guard = if stem.starts_with(|c: char| c.is_ascii_digit()) {
            "_"
        } else {
            ""
        };
        format!("{guard}{stem}_asm_{number}")
    }

    /// Points at the first `word` of a line, or else at the whole line.
    fn excerpt(&self, line: u32, word: Option<&str>) -> Option<Excerpt> {
        let text = self.lines.get(line.checked_sub(1)? as usize)?.trim_end();
        let found = word.and_then(|word| {
            let start = text.find(word)?;
            Some(start..start + word.len())
        });
        let span = found.unwrap_or(text.len() - text.trim_start().len()..text.len());
        Some(Excerpt::new(
            self.path.display().to_string(),
            line,
            text,
            span,
        ))
    }

    /// A word within the text of a statement has a line but no span, so it is searched for.
    pub(super) fn error(&self, unit: &Unit, error: &CppError) -> Diagnostic {
        let mut diagnostic = unit.error(error);
        if diagnostic.at.is_none() {
            diagnostic.at = self.excerpt(error.at.line, Some(&error.at.text));
        }
        diagnostic
    }

    pub(super) fn warning(&self, line: u32, message: String) -> Diagnostic {
        Diagnostic {
            at: self.excerpt(line, None),
            ..Diagnostic::warning(message)
        }
    }

    pub(super) fn too_wide(&self, line: u32, expression: &str) -> Diagnostic {
        let message = format!("Graphcore's compiler refuses `{expression}` as an \"r\" operand");
        self.warning(line, message).help(
            "it takes at most 32 bits, or a 64-bit vector; use `uint2`, `float2` or `half4` operands",
        )
    }

    pub(super) fn redefinition(&self, found: &Redefinition) -> Diagnostic {
        let (name, earlier) = (&found.name, found.earlier);
        let message = format!("this replaces the macro `{name}` of line {earlier}");
        self.warning(found.line, message)
            .help("later statements use this definition")
    }

    pub(super) fn choice(&self, line: u32, choice: &Choice) -> Diagnostic {
        let (name, definition, among) = (&choice.name, &choice.definition, choice.among);
        let chosen = definition.iter().find(|line| line.text.contains(".macro"));
        let chosen = chosen.map_or(0, |line| line.number);
        let message =
            format!("the macro `{name}` has {among} definitions; this uses that of line {chosen}");
        self.warning(line, message)
            .help("to choose, give the condition of its `if constexpr` a value with `--constant`")
    }

    /// Complains if the statement asked for, or any at all, is not among those `found`.
    pub(super) fn missing(
        &self,
        wanted: Option<usize>,
        found: impl Iterator<Item = usize>,
    ) -> Option<Diagnostic> {
        let (path, found) = (self.path.display(), found.collect::<Vec<_>>());
        let help = match found[..] {
            [] => "statements in included files, or that an `#if` leaves out, are not taken"
                .to_owned(),
            [only] => format!("for this target, it has only statement {only}"),
            [first, .., last] if last - first + 1 == found.len() => {
                format!("for this target, it has statements {first} to {last}")
            }
            _ => format!("for this target, it has statements {found:?}"),
        };
        let diagnostic = match wanted {
            Some(number) if !found.contains(&number) => {
                Diagnostic::error(format!("{path} has no asm statement {number}"))
            }
            None if found.is_empty() => {
                Diagnostic::warning(format!("{path} has no asm statements"))
            }
            _ => return None,
        };
        Some(diagnostic.help(help))
    }
}

//! Reading the words around a position, in source that need not assemble.

use std::ops::Range;

use super::{Position, View};

/// A word of a line, which may be empty.
pub(super) struct Word<'a> {
    line: &'a str,
    pub(super) bytes: Range<usize>,
}

fn is_name_part(it: char) -> bool {
    it.is_ascii_alphanumeric() || it == '_'
}

fn is_symbol_part(it: char) -> bool {
    is_name_part(it) || it == '.' || it == '$'
}

impl<'a> Word<'a> {
    /// The word at a byte as the preprocessor reads it.
    pub(super) fn name(line: &'a str, byte: usize) -> Self {
        Self::around(
            line,
            byte + usize::from(line[byte..].starts_with('$')),
            is_name_part,
        )
    }

    /// The word at a byte as the assembler reads it, with any `.` and `$`.
    pub(super) fn symbol(line: &'a str, byte: usize) -> Self {
        Self::around(line, byte, is_symbol_part)
    }

    fn around(line: &'a str, byte: usize, is_part: fn(char) -> bool) -> Self {
        let start = line[..byte].trim_end_matches(is_part).len();
        let end = line.len() - line[byte..].trim_start_matches(is_part).len();
        Self {
            line,
            bytes: start..end,
        }
    }

    pub(super) fn text(&self) -> &'a str {
        &self.line[self.bytes.clone()]
    }

    /// Whether it is where a mnemonic would be.
    pub(super) fn is_head(&self) -> bool {
        let before = self.line[..self.bytes.start].trim_end();
        let follows_label = before
            .strip_suffix(':')
            .is_some_and(|label| !Word::symbol(label, label.len()).text().starts_with('$'));
        before.is_empty() || before.ends_with(['{', ';', '}']) || follows_label
    }
}

/// The line of a position and the bytes before it there, unless it is in a comment.
pub(super) fn code_at<'a>(view: &View<'a>, at: Position) -> Option<(&'a str, usize)> {
    let mut rest = &view.text.as_str()[..view.text.offset(at)];
    while let Some(start) = rest.find(['/', '"']) {
        let inside = &rest[start + 1..];
        rest = match rest.as_bytes()[start..] {
            [b'/', b'/', ..] => &inside[inside.find(['\n', '\r'])?..],
            [b'/', b'*', ..] => inside[1..].split_once("*/")?.1,
            [b'"', ..] => inside.split_once(['"', '\n', '\r']).map_or("", |it| it.1),
            _ => inside,
        };
    }
    view.text.split(at)
}

/// The name that a line seems to define: a label, or the first operand of a defining directive.
pub(super) fn defined_by(line: &str) -> Option<Word<'_>> {
    let after = |rest: &str| Word::symbol(line, line.len() - rest.trim_start().len());
    let text = line.trim_start();
    let first = after(text.strip_prefix('#').unwrap_or(text));
    let rest = &line[first.bytes.end..];
    match first.text() {
        "define" | ".macro" | ".set" | ".equ" | ".equiv" => Some(after(rest)),
        _ if rest
            .strip_prefix("\\@")
            .unwrap_or(rest)
            .trim_start()
            .starts_with([':', '=']) =>
        {
            Some(first)
        }
        _ => None,
    }
}

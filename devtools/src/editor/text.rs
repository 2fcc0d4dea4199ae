//! The text of an open file, and positions as editors count them.

use std::ops::Range;
use std::path::PathBuf;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A place between two characters. One beyond its line or its file means the end of that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// Counted from 0.
    pub line: u32,
    /// The UTF-16 code units before it in the line.
    pub column: u32,
}

/// A stretch of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file.
    pub path: PathBuf,
    /// The stretch.
    pub range: Range<Position>,
}

pub(super) fn columns(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

/// Its lines are those that the assembler reads: they have no line break, and no byte-order mark.
pub(super) struct Text {
    string: String,
    lines: Vec<Range<usize>>,
}

impl Text {
    pub(super) fn new(string: String) -> Self {
        let mut start = string.len()
            - string
                .strip_prefix(BYTE_ORDER_MARK)
                .unwrap_or(&string)
                .len();
        let (mut lines, bytes) = (Vec::new(), string.as_bytes());
        while let Some(length) = bytes[start..].iter().position(|it| b"\r\n".contains(it)) {
            lines.push(start..start + length);
            start += length + 1 + usize::from(bytes[start + length..].starts_with(b"\r\n"));
        }
        lines.push(start..string.len());
        Self { string, lines }
    }

    pub(super) fn as_str(&self) -> &str {
        &self.string
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|line| &self.string[line.clone()])
    }

    pub(super) fn line(&self, line: u32) -> Option<&str> {
        Some(&self.string[self.lines.get(line as usize)?.clone()])
    }

    /// The columns that the editor counts before the start of a line.
    pub(super) fn margin(&self, line: u32) -> u32 {
        u32::from(line == 0 && self.lines[0].start > 0)
    }

    /// The line of a position, and the bytes before it there.
    pub(super) fn split(&self, at: Position) -> Option<(&str, usize)> {
        let (line, mut passed) = (self.line(at.line)?, self.margin(at.line));
        let mut characters = line.char_indices();
        let found = characters.find(|(_, it)| {
            passed += it.len_utf16() as u32;
            passed > at.column
        });
        Some((line, found.map_or(line.len(), |(byte, _)| byte)))
    }

    /// The positions of some bytes of a line.
    pub(super) fn range(&self, line: u32, bytes: Range<usize>) -> Range<Position> {
        let text = self.line(line).unwrap_or_default();
        let position = |byte| Position {
            line,
            column: self.margin(line) + columns(text.get(..byte).unwrap_or(text)),
        };
        position(bytes.start)..position(bytes.end)
    }

    /// The bytes of the whole text before a position.
    pub(super) fn offset(&self, at: Position) -> usize {
        match self.split(at) {
            _ if at == Position::default() => 0,
            Some((_, byte)) => self.lines[at.line as usize].start + byte,
            None => self.string.len(),
        }
    }

    pub(super) fn replace(&mut self, range: Option<Range<Position>>, new: &str) {
        let offsets = |it: Range<_>| self.offset(it.start)..self.offset(it.end.max(it.start));
        let bytes = range.map_or(0..self.string.len(), offsets);
        self.string.replace_range(bytes, new);
        *self = Self::new(std::mem::take(&mut self.string));
    }
}

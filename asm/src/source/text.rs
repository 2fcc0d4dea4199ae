//! Text in which every byte knows its origin.
//!
//! Both macro layers substitute text rather than tokens, so that a name can be glued together from
//! parts. Origins are therefore kept for runs of bytes, and a token's is looked up from its range.

use std::ops::Range;

use super::cursor::Cursor;
use super::{FileId, Origin, Sources, Span, Substitution};

/// A run of bytes from `start` up to the next run.
#[derive(Clone, Copy, Debug)]
struct Run {
    start: u32,
    /// Text that was written in place maps byte for byte. All of a substitution maps to one span.
    origin: Origin,
}

/// A string, and where each part of it came from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    string: String,
    runs: Vec<Run>,
    cursor: Cursor,
}

impl Text {
    /// The whole of a file.
    pub(crate) fn of_file(file: FileId, contents: &str) -> Self {
        let mut text = Self::default();
        text.push_source(file, contents, 0..contents.len());
        text
    }

    /// An empty text with room for this many bytes.
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self {
            string: String::with_capacity(bytes),
            ..Self::default()
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.string
    }

    pub(crate) fn len(&self) -> usize {
        self.string.len()
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.string.truncate(length);
        self.runs.truncate(
            self.runs
                .partition_point(|run| (run.start as usize) < length),
        );
    }

    /// Appends part of the contents of a file.
    pub(crate) fn push_source(&mut self, file: FileId, contents: &str, range: Range<usize>) {
        let span = Span {
            file,
            start: range.start as u32,
            end: range.end as u32,
        };
        self.push(&contents[range], Origin { span, via: None });
    }

    pub(crate) fn push(&mut self, piece: &str, origin: Origin) {
        if piece.is_empty() {
            return;
        }
        let start = self.string.len() as u32;
        self.string.push_str(piece);
        if let Some(last) = self.runs.last_mut() {
            let (before, span) = (last.origin.span, origin.span);
            if origin.via.is_some() && last.origin == origin {
                return;
            }
            let in_place = origin.via.is_none() && last.origin.via.is_none();
            let follows = before.file == span.file && before.end == span.start;
            if in_place && follows && before.end - before.start == start - last.start {
                last.origin.span.end = span.end;
                return;
            }
        }
        self.runs.push(Run { start, origin });
    }

    /// Appends a space or a line break that stands for nothing in particular.
    pub(crate) fn push_separator(&mut self, separator: char) {
        if !self.runs.is_empty() {
            self.string.push(separator);
        }
    }

    /// Appends part of another text.
    pub(crate) fn append(&mut self, other: &Self, range: Range<usize>) {
        for (piece, origin) in other.pieces(range) {
            self.push(&other.string[piece], origin);
        }
    }

    /// Appends an argument in place of the parameter at `parameter`.
    pub(crate) fn append_argument(
        &mut self,
        argument: &Self,
        parameter: Span,
        sources: &mut Sources,
    ) {
        if !argument.string.is_empty() {
            let via = Some(
                sources.substitute(Substitution::Argument(argument.origin(0..argument.len()))),
            );
            self.push(
                &argument.string,
                Origin {
                    span: parameter,
                    via,
                },
            );
        }
    }

    /// The origin of a range, which must start within the text.
    pub(crate) fn origin(&self, range: Range<usize>) -> Origin {
        let origins = self.pieces(range.start..range.end.max(range.start + 1));
        let join = |mut whole: Origin, next: Origin| {
            if whole.span.file == next.span.file {
                whole.span.end = whole.span.end.max(next.span.end);
            }
            Origin {
                via: whole.via.or(next.via),
                ..whole
            }
        };
        let joined = origins.map(|(_, origin)| origin).reduce(join);
        joined.expect("a text with any bytes has a run that starts at 0")
    }

    /// A range cut at the borders between runs.
    fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Origin)> {
        let (low, high) = (range.start as u32, range.end as u32);
        let first = self.cursor.seek(&self.runs, low, |run| run.start);
        let runs = self.runs.iter().enumerate().skip(first);
        runs.take_while(move |(_, run)| run.start < high)
            .map(move |(index, run)| {
                let start = run.start.max(low);
                let end = self
                    .runs
                    .get(index + 1)
                    .map_or(high, |next| next.start.min(high));
                let mut origin = run.origin;
                if origin.via.is_none() {
                    let whole = origin.span;
                    origin.span.start = (whole.start + (start - run.start)).min(whole.end);
                    origin.span.end = (whole.start + (end - run.start)).min(whole.end);
                }
                (start as usize..end as usize, origin)
            })
    }
}

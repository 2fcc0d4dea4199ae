//! The source at an address, with the macro calls and includes that led to it.

use std::ops::Range;
use std::sync::Arc;

use ipu_asm::SourceLine;
use ipu_emulator::Context;
use ipu_isa::Address;

use super::View;
use crate::debug::sites::{Site, sites_at};
use crate::debug::{FrameKind, lines_at};

/// A place in the source: a line that made code, or a macro call or include that led to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// `axpy+8`, `macro LOAD` or `include`: what the line is part of.
    pub name: String,
    /// Whether that is a macro.
    pub is_macro: bool,
    /// The file's path.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// The line's text, if the file can be read.
    pub text: Option<String>,
}

/// One line of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedLine {
    /// Counted from 1.
    pub number: u32,
    /// Without control characters other than tabs.
    pub text: String,
    /// The active contexts that are at it, or in a macro that it calls.
    pub contexts: Vec<Context>,
}

fn printable(line: &str) -> String {
    line.trim_end()
        .replace(|c: char| c.is_control() && c != '\t', " ")
}

impl View<'_> {
    /// The line that made the code at `pc`, then the inlined calls, macro calls and includes that led
    /// to it.
    pub fn frames(self, pc: Address) -> Vec<Frame> {
        let frame = |site: Site| {
            let line = site.line?;
            Some(Frame {
                name: site.name,
                is_macro: site.kind == FrameKind::Macro,
                text: self.text_of(&line),
                file: line.file,
                line: line.line,
            })
        };
        let sites = sites_at(&self.info.image, pc).into_iter();
        sites.filter_map(frame).collect()
    }

    /// The text of a line, if its file can be read.
    pub fn text_of(self, line: &SourceLine) -> Option<String> {
        let source = SourceLine::read_file(&line.file, &*self.info.files)?;
        (source.lines().nth(line.line.checked_sub(1)? as usize)).map(printable)
    }

    /// Those of these lines that a file has, or `None` if it cannot be read.
    pub fn listing(self, file: &str, lines: Range<u32>) -> Option<Vec<ListedLine>> {
        let source = SourceLine::read_file(file, &*self.info.files)?;
        let mut marks = Vec::new();
        for (context, pc) in self.positions() {
            let here = lines_at(&self.info.image, pc).filter(|line| *line.file == *file);
            marks.extend(here.map(|line| (line.line, context)));
        }
        marks.sort();
        marks.dedup();
        let wanted = (1..lines.end)
            .zip(source.lines())
            .filter(|(number, _)| *number >= lines.start);
        let listed = wanted.map(|(number, text)| ListedLine {
            number,
            text: printable(text),
            contexts: (marks.iter().filter(|mark| mark.0 == number))
                .map(|mark| mark.1)
                .collect(),
        });
        Some(listed.collect())
    }
}

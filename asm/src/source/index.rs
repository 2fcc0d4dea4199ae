//! What an assembly notes down for an editor, and finding a place among those notes.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Span, Texts};
use crate::files::normalize;
use crate::survey::DefinitionKind;

/// The definitions and the uses of one macro layer.
#[derive(Debug, Default)]
pub(crate) struct Index {
    pub(crate) definitions: Vec<Defined>,
    pub(crate) uses: Vec<Use>,
    /// What the uses came to.
    pub(crate) expansions: String,
    /// The names of files, and where each was found.
    pub(crate) includes: Vec<(Span, PathBuf)>,
}

#[derive(Debug)]
pub(crate) struct Defined {
    pub(crate) name: String,
    pub(crate) kind: DefinitionKind,
    pub(crate) at: Span,
    pub(crate) value: Option<String>,
}

/// One expansion of a macro.
#[derive(Debug)]
pub(crate) struct Use {
    /// The macro's name, where it is used.
    pub(crate) at: Span,
    /// Its name in its definition.
    pub(crate) definition: Span,
    /// Its part of [`Index::expansions`].
    pub(crate) text: Range<usize>,
}

impl Texts {
    /// A test of whether a span holds the byte `column` of a line, in any reading of the file at `path`.
    pub(crate) fn holds(&self, path: &Path, line: u32, column: usize) -> impl Fn(Span) -> bool {
        let path = normalize(path);
        let offsets = Vec::from_iter(self.0.iter().map(|file| {
            let start = file.line_starts.get(line.checked_sub(1)? as usize)?;
            (normalize(&file.path) == path).then_some(*start as usize + column)
        }));
        move |span| {
            let bytes = span.start as usize..span.end as usize;
            offsets[span.file.0 as usize].is_some_and(|offset| bytes.contains(&offset))
        }
    }
}

//! The files as the user sees them: an open one as it is typed, and any other as it is saved.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use ipu_asm::{DiskFiles, Excerpt, Files, normalize};

use super::text::{Location, Position, Text, columns};

#[derive(Default)]
pub(super) struct Buffers(pub(super) HashMap<PathBuf, Text>);

impl Files for Buffers {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.0.get(&normalize(path)) {
            Some(text) => Ok(text.as_str().into()),
            // A half-typed name may be that of a directory, and a pipe would never end.
            None if !path.metadata()?.is_file() => Err(io::ErrorKind::NotFound.into()),
            None => DiskFiles.read(path),
        }
    }
}

impl Buffers {
    /// The place of an excerpt, unless its text is built in.
    pub(super) fn locate(&self, at: &Excerpt) -> Option<Location> {
        let (path, line) = (normalize(at.file.as_ref()), at.line.checked_sub(1)?);
        let margin = self.0.get(&path).map_or(0, |text| text.margin(line));
        let position = |byte| Position {
            line,
            column: margin + columns(at.text.get(..byte).unwrap_or(&at.text)),
        };
        let range = position(at.span.start)..position(at.span.end);
        path.has_root().then_some(Location { path, range })
    }
}

/// The same files, with a record of those that were asked for.
pub(super) struct Reading<'a> {
    buffers: &'a Buffers,
    paths: RefCell<HashSet<PathBuf>>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(buffers: &'a Buffers) -> Self {
        let paths = RefCell::default();
        Self { buffers, paths }
    }

    pub(super) fn into_paths(self) -> HashSet<PathBuf> {
        self.paths.into_inner()
    }
}

impl Files for Reading<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.paths.borrow_mut().insert(normalize(path));
        self.buffers.read(path)
    }
}

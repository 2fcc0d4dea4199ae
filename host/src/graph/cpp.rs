//! The C++ files from which a graph takes vertex classes.

use crate::{Result, VertexClass};
use ipu_asm::{AssembleError, CppFile, Diagnostic, Files, MemoryFiles, Options};
use ipu_isa::Target;
use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

/// A file and its headers, kept as text because a template's instances are named later.
#[derive(Debug)]
pub(super) struct CppSource(PathBuf, MemoryFiles);

/// Files that keep a copy of all that is read.
struct Copying<'a>(&'a dyn Files, RefCell<MemoryFiles>);

impl Files for Copying<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.0.read(path)?;
        self.1.replace(self.1.take().with(path, &*bytes));
        Ok(bytes)
    }
}

fn checked<T>(result: Result<T, Box<Diagnostic>>) -> Result<T> {
    result.map_err(|error| AssembleError::Invalid(vec![*error]).into())
}

impl CppSource {
    pub(super) fn read(path: &Path, files: &dyn Files, target: Target) -> Result<Self> {
        let files = Copying(files, RefCell::default());
        checked(CppFile::read(path, &files, &Options::new(target)))?;
        Ok(Self(path.into(), files.1.into_inner()))
    }

    /// `None` if the file declares no such class.
    pub(super) fn class(&self, name: &str, target: Target) -> Result<Option<VertexClass>> {
        let file = checked(CppFile::read(&self.0, &self.1, &Options::new(target)))?;
        match file.class(name) {
            Err(error) if error.at.is_none() => Ok(None),
            found => checked(found.and_then(|class| class.resolve())).map(Some),
        }
    }
}

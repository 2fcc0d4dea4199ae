//! Replacing several files, all or none.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::{OutputError, unwritable};

/// Replaces the file at `path` in one step, so that it never holds a part of `bytes`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), OutputError> {
    let mut batch = Batch::default();
    batch.add(path, bytes)?;
    batch.publish()
}

/// Makes a file that must not exist yet. If it cannot be filled, it is removed.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let written = File::create_new(path)?.write_all(bytes);
    written.inspect_err(|_| drop(fs::remove_file(path)))
}

/// New contents for files, kept under other names. Unless they are published, nothing changes.
#[derive(Debug, Default)]
pub struct Batch(Vec<(TempPath, PathBuf)>);

impl Batch {
    /// Adds a file with these contents.
    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<(), OutputError> {
        self.stream(path, |out| out.write_all(bytes))
    }

    /// Adds the file that `fill` writes, and makes its directory.
    pub fn stream<T>(
        &mut self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> Result<T, OutputError> {
        let filled = |file| {
            let mut out = BufWriter::new(file);
            fill(&mut out).and_then(|value| out.flush().map(|()| value))
        };
        self.open(path).and_then(filled).map_err(unwritable(path))
    }

    fn open(&mut self, path: &Path) -> io::Result<File> {
        let old = fs::metadata(path).ok();
        // A device or a pipe must be written to, not replaced.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return File::create(path);
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let path = behind_links(path);
        let (file, draft) = beside(&path, |path| File::create_new(path))?.into_parts();
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        self.0.push((draft, path));
        Ok(file)
    }

    /// Puts every file in its place. If one cannot be, those before it are put back.
    pub fn publish(self) -> Result<(), OutputError> {
        let (mut done, count) = (Vec::new(), self.0.len());
        for (draft, path) in self.0 {
            let may_be_undone = done.len() + 1 < count && path.is_file();
            let old = may_be_undone.then(|| keep(&path)).transpose();
            let replace = |old| draft.persist(&path).map(|()| old).map_err(|it| it.error);
            match old.and_then(replace) {
                Ok(old) => done.push((old, path)),
                Err(error) => {
                    done.into_iter().for_each(undo);
                    return Err(unwritable(&path)(error));
                }
            }
        }
        Ok(())
    }
}

/// The present contents of `path`, under a temporary name.
fn keep(path: &Path) -> io::Result<TempPath> {
    let copy = |to: &Path| {
        File::create_new(to)
            .and_then(|_| fs::copy(path, to))
            .map(drop)
    };
    let kept = beside(path, |to| fs::hard_link(path, to)).or_else(|_| beside(path, copy));
    kept.map(NamedTempFile::into_temp_path)
}

/// The error to report is the one that stopped the batch, so those of undoing it are dropped.
fn undo((old, path): (Option<TempPath>, PathBuf)) {
    match old {
        // Contents that cannot be put back stay under their temporary name.
        Some(old) => _ = old.persist(path).map_err(|failed| failed.path.keep()),
        None => _ = fs::remove_file(path),
    }
}

/// The file that a link leads to is replaced, and not the link.
pub(super) fn behind_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// A temporary file that `make` creates in the directory of `path`.
pub(super) fn beside<F>(
    path: &Path,
    mut make: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    let directory = Path::new(".").join(path.with_file_name(""));
    // The system's own error says it all, without the name of a file that the user never chose.
    let mut code = None;
    let make = |path: &Path| make(path).inspect_err(|error| code = error.raw_os_error());
    let made = tempfile::Builder::new()
        .prefix(".ipu-")
        .make_in(directory, make);
    made.map_err(|error| code.map_or(error, io::Error::from_raw_os_error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_replaced_undoes_those_before_it() {
        let directory = tempfile::tempdir().unwrap();
        let [old, new, blocked] = ["old", "new", "blocked"].map(|it| directory.path().join(it));
        fs::write(&old, "before").unwrap();
        let mut batch = Batch::default();
        for path in [&old, &new, &blocked] {
            batch.add(path, b"after").unwrap();
        }
        fs::create_dir(&blocked).unwrap();
        assert!(batch.publish().is_err());
        assert_eq!(fs::read(&old).unwrap(), b"before");
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
    }
}

//! Where source text comes from: the disk or memory.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::limits;

/// A place to read source files from.
pub trait Files {
    /// Returns the bytes of the file at `path`.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::NotFound`] lets the search for an included file go on to the next
    /// directory. Any other error is reported.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The regular files of `directory`, in any order. They only serve to improve messages, so
    /// there are none by default, and none if it cannot be read.
    fn list(&self, _directory: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// The file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiskFiles;

impl Files for DiskFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // A device such as /dev/zero has no end, so the read is bounded.
        let mut bytes = Vec::new();
        std::fs::File::open(path)?
            .take(limits::FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() > limits::FILE_BYTES {
            let message = format!("the file is over {} MiB", limits::FILE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        // The parent of a bare file name is the empty path, which cannot be opened.
        let entries = std::fs::read_dir(Path::new(".").join(directory));
        let entries = entries.into_iter().flatten().flatten();
        let paths = entries.map(|entry| directory.join(entry.file_name()));
        paths.filter(|path| path.is_file()).collect()
    }
}

/// Files held in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(HashMap<PathBuf, Vec<u8>>);

impl MemoryFiles {
    /// An empty set of files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, replacing any of the same path.
    #[must_use]
    pub fn with(mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) -> Self {
        self.0.insert(normalize(path.as_ref()), contents.into());
        self
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let found = self.0.get(&normalize(path)).cloned();
        found.ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// Removes the `.` and `..` steps of a path without asking the file system.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for step in path.components() {
        let after_name = matches!(normal.components().next_back(), Some(Component::Normal(_)));
        match step {
            Component::CurDir => {}
            Component::ParentDir if after_name => drop(normal.pop()),
            _ => normal.push(step),
        }
    }
    normal
}

/// The text of a source file, with `\n` between its lines and no byte-order mark. A byte that is
/// not UTF-8, as in a Latin-1 comment, becomes U+FFFD.
///
/// ```
/// assert_eq!(ipu_asm::decode(b"\xef\xbb\xbfnop\r\n// \xb5s\r"), "nop\n// \u{fffd}s\n");
/// ```
pub fn decode(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    match text.contains('\r') {
        true => text.replace("\r\n", "\n").replace('\r', "\n"),
        false => text.into_owned(),
    }
}

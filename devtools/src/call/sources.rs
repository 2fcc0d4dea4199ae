//! The sources of code that is built once.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use ipu_asm::{DiskFiles, Files};

/// Some texts in memory, and beyond those the disk. Code is kept as it was first read, so that
/// messages quote what was built.
#[derive(Debug)]
pub struct Sources {
    /// The working directory at the start, so that a later change of it moves no header.
    pub(super) directory: PathBuf,
    texts: Mutex<HashMap<PathBuf, String>>,
    read: Mutex<HashMap<PathBuf, Vec<u8>>>,
}

impl Default for Sources {
    fn default() -> Self {
        Self {
            directory: std::env::current_dir().unwrap_or_default(),
            texts: Mutex::default(),
            read: Mutex::default(),
        }
    }
}

impl Sources {
    /// Adds a file that is not on disk.
    pub fn add(&self, path: PathBuf, text: String) {
        (self.texts.lock().unwrap_or_else(PoisonError::into_inner)).insert(path, text);
    }

    pub(super) fn text(&self, path: &Path) -> Option<String> {
        (self.texts.lock().unwrap_or_else(PoisonError::into_inner))
            .get(path)
            .cloned()
    }
}

impl Files for Sources {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if let Some(text) = self.text(path) {
            return Ok(text.into());
        }
        if path.extension().is_some_and(|it| it == "npy") {
            return DiskFiles.read(path);
        }
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        if !read.contains_key(path) {
            read.insert(path.into(), DiskFiles.read(&self.directory.join(path))?);
        }
        Ok(read[path].clone())
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        DiskFiles.list(directory)
    }
}

//! Reading input files and writing output files.

mod batch;
mod guard;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ipu_asm::{DiskFiles, Files};

pub use self::batch::{Batch, write};
pub use self::guard::{Kind, check_output};
use crate::failure::Failure;

/// Reads a whole source, object or image file.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    DiskFiles
        .read(path)
        .map_err(|error| Failure::read(path, error))
}

/// Whether `path` is a regular file that starts like an ELF file. A pipe is left unread.
pub fn is_elf(path: &Path) -> bool {
    let mut start = [0; 4];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && start == *b"\x7fELF"
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Failure {
    |source| Failure::Write {
        path: path.into(),
        source,
    }
}

/// The disk, with a list of the files that were read from it, which no output may replace.
#[derive(Default)]
pub struct Inputs(RefCell<Vec<PathBuf>>);

impl Inputs {
    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.borrow().clone()
    }
}

impl Files for Inputs {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        DiskFiles
            .read(path)
            .inspect(|_| self.0.borrow_mut().push(path.into()))
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        DiskFiles.list(directory)
    }
}

//! Writing output files: each is checked before the work that makes it, and replaced in one step.

mod arrays;
mod batch;
mod guard;

use std::cell::RefCell;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ipu_asm::{DiskFiles, Files};

pub use self::arrays::arrays;
pub(crate) use self::batch::create;
pub use self::batch::{Batch, write};
pub use self::guard::{Kind, check_distinct, check_output};

/// Why an output cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// It would replace an input, another output, or a file of another kind.
    #[error("{0}")]
    Refused(String),
    /// The system cannot write to this path.
    #[error("cannot write {}: {}", .0.display(), .1)]
    Unwritable(PathBuf, io::Error),
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> OutputError {
    |error| OutputError::Unwritable(path.into(), error)
}

/// The disk, with a list of the files that were read from it, which no output may replace.
#[derive(Debug, Default)]
pub struct Inputs(RefCell<Vec<PathBuf>>);

impl Inputs {
    /// The files that were read so far.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.0.borrow().clone()
    }

    /// Reads a file that may be as large as a whole chip's memory, which no source is.
    pub fn read_large(&self, path: &Path) -> io::Result<Vec<u8>> {
        const LIMIT: u64 = 1 << 31;
        // A device such as /dev/zero has no end, so the read is bounded.
        let (mut file, mut bytes) = (std::fs::File::open(path)?.take(LIMIT), Vec::new());
        if file.get_ref().metadata()?.len() >= LIMIT
            || file.read_to_end(&mut bytes)? as u64 == LIMIT
        {
            return Err(io::Error::other("the file has 2 GiB or more"));
        }
        self.0.borrow_mut().push(path.into());
        Ok(bytes)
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

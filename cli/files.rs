//! Reading input files and writing output files.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ipu_asm::{DiskFiles, Files};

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

/// Refuses an output that would replace one of the inputs.
pub fn protect_inputs(output: &Path, inputs: &[impl AsRef<Path>]) -> Result<(), Failure> {
    let Ok(real) = output.canonicalize() else {
        return Ok(());
    };
    if inputs.iter().any(|input| {
        input
            .as_ref()
            .canonicalize()
            .is_ok_and(|input| input == real)
    }) {
        let output = output.display();
        return Err(Failure::Usage(format!(
            "{output} is an input; choose another output file"
        )));
    }
    Ok(())
}

/// Refuses an output that is a directory, or that lies under a file.
pub fn check_place(path: &Path) -> Result<(), Failure> {
    let nearest = path.ancestors().skip(1).find(|ancestor| ancestor.exists());
    if path.is_dir() {
        Err(unwritable(path)(io::ErrorKind::IsADirectory.into()))
    } else if nearest.is_some_and(|ancestor| !ancestor.is_dir()) {
        Err(unwritable(path)(io::ErrorKind::NotADirectory.into()))
    } else {
        Ok(())
    }
}

/// Replaces the file at `path` in one step, so that it never holds a part of `bytes`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    Draft::new(path, bytes, 0)
        .and_then(Draft::publish)
        .map_err(unwritable(path))
}

/// Writes files, and the directories for them. None is replaced until all are on the disk.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<(), Failure> {
    let mut drafts = Vec::new();
    for (index, (path, bytes)) in files.iter().enumerate() {
        let directory = path.parent().map_or(Ok(()), fs::create_dir_all);
        let draft = directory.and_then(|()| Draft::new(path, bytes, index));
        drafts.push((draft.map_err(unwritable(path))?, path));
    }
    (drafts.into_iter()).try_for_each(|(draft, path)| draft.publish().map_err(unwritable(path)))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Failure {
    |source| Failure::Write {
        path: path.into(),
        source,
    }
}

/// A file's new contents under another name, which is removed unless it is published.
struct Draft {
    temporary: Option<PathBuf>,
    path: PathBuf,
}

impl Draft {
    fn new(path: &Path, bytes: &[u8], index: usize) -> io::Result<Self> {
        // A device or a pipe must be written to, not replaced; so must the file behind a link.
        let mut draft = Self {
            temporary: None,
            path: path.canonicalize().unwrap_or_else(|_| path.into()),
        };
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(path, bytes).map(|()| draft);
        }
        let name = format!(".ipu-{}-{index}.tmp", std::process::id());
        let temporary = draft.path.with_file_name(name);
        let mut file = File::create_new(&temporary)?;
        draft.temporary = Some(temporary);
        file.write_all(bytes).map(|()| draft)
    }

    fn publish(mut self) -> io::Result<()> {
        if let Some(temporary) = &self.temporary {
            fs::rename(temporary, &self.path)?;
        }
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            let _ = fs::remove_file(temporary);
        }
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

//! Reading input files and writing output files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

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

/// Replaces the file at `path` in one step, so that it never holds a part of `bytes`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    replace(path, bytes).map_err(|source| Failure::Write {
        path: path.into(),
        source,
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A device or a pipe must be written to, not replaced; so must the file behind a link.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let draft = path.with_file_name(format!(".ipu-{}.tmp", std::process::id()));
    let mut file = File::create_new(&draft)?;
    let outcome = file
        .write_all(bytes)
        .and_then(|()| fs::rename(&draft, &path));
    if outcome.is_err() {
        let _ = fs::remove_file(&draft);
    }
    outcome
}

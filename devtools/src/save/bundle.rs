//! The files of a saved case: the case itself, and one directory beside it for all that it names.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use ipu_asm::{Files, Image, MemoryFiles};

use super::SaveError;
use crate::files::create;

/// The graph's linked image, in that directory.
pub(super) const CODE: &str = "code.elf";
/// Where the text of its source files goes.
pub(super) const SOURCES: &str = "source";

/// Refuses a path at which a case cannot be saved, as saving would, but writes nothing.
///
/// # Errors
///
/// If the name does not end in `.toml`, its directory takes no file, or something would be replaced.
pub fn check_path(path: &Path) -> Result<(), SaveError> {
    let directory = path.with_file_name(directory_name(path)?);
    for path in [path, &directory] {
        if path.symlink_metadata().is_ok() {
            return Err(SaveError::Exists(path.into()));
        }
    }
    let parent = Path::new(".").join(path).with_file_name(".");
    let trial = tempfile::tempfile_in(parent);
    trial
        .map(drop)
        .map_err(|error| unwritable(path)(error.kind().into()))
}

/// `NAME.files` for `NAME.toml`.
pub(crate) fn directory_name(path: &Path) -> Result<String, SaveError> {
    let name = path.file_name().and_then(|name| name.to_str());
    let stem = name.and_then(|name| name.strip_suffix(".toml"));
    // A case would take `${` for a parameter.
    let stem = stem.filter(|stem| !stem.is_empty() && !stem.contains("${"));
    let name = stem.map(|stem| format!("{stem}.files"));
    name.ok_or_else(|| SaveError::Name(path.into()))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> SaveError {
    |source| match source.kind() {
        io::ErrorKind::AlreadyExists => SaveError::Exists(path.into()),
        _ => SaveError::Write {
            path: path.into(),
            source,
        },
    }
}

/// A path without its root, and without any `..`.
fn confined(path: &str) -> String {
    let mut parts = Vec::new();
    for part in Path::new(path).components() {
        match part {
            Component::Normal(name) => parts.push(name.to_string_lossy()),
            Component::ParentDir => _ = parts.pop(),
            _ => {}
        }
    }
    parts.join("/")
}

/// The image and its source files, whose paths are made to stay within [`SOURCES`].
pub(super) fn code(image: &Image, sources: &dyn Files) -> Vec<(String, Vec<u8>)> {
    let (mut image, mut copies) = (image.clone(), Vec::<(String, Vec<u8>)>::new());
    image.rename_source_files(|file| {
        let Ok(text) = sources.read(Path::new(file)) else {
            return file.to_owned();
        };
        let mut name = confined(file);
        // Some file systems ignore case.
        while let Some(copy) = (copies.iter()).find(|copy| copy.0.eq_ignore_ascii_case(&name)) {
            if copy.1 == text {
                return copy.0.clone();
            }
            name.insert_str(0, "other/");
        }
        copies.push((name.clone(), text));
        name
    });
    let placed = |(name, text)| (format!("{SOURCES}/{name}"), text);
    let mut files = Vec::from_iter(copies.into_iter().map(placed));
    files.push((CODE.to_owned(), image.to_elf()));
    files
}

pub(crate) struct Bundle {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    pub(crate) directory: PathBuf,
    /// By their paths within `directory`.
    pub(crate) files: Vec<(String, Vec<u8>)>,
}

impl Bundle {
    pub(super) fn in_memory(&self) -> MemoryFiles {
        let case = MemoryFiles::new().with(&self.path, &*self.text);
        (self.files.iter()).fold(case, |all, (name, bytes)| {
            all.with(self.directory.join(name), &bytes[..])
        })
    }

    /// Writes all or nothing, and replaces nothing.
    pub(crate) fn write(&self) -> Result<(), SaveError> {
        fs::create_dir(&self.directory).map_err(unwritable(&self.directory))?;
        let beside = self.files.iter().try_for_each(|(name, bytes)| {
            let path = self.directory.join(name);
            let parent = path.parent().map_or(Ok(()), fs::create_dir_all);
            (parent.and_then(|()| create(&path, bytes))).map_err(unwritable(&path))
        });
        let case = || create(&self.path, self.text.as_bytes()).map_err(unwritable(&self.path));
        beside.and_then(|()| case()).inspect_err(|_| {
            // The first error is the one to report.
            let _ = fs::remove_dir_all(&self.directory);
        })
    }
}

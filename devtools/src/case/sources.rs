//! Opening a case's sources, and the chip that they are for.

use super::{Case, Entry, Located};
use crate::error::{Result, cannot_read};
use ipu_asm::{Binary, Files};
use ipu_isa::Target;
use std::path::PathBuf;

/// One source of a case. Text is assembled once the target is known.
pub(crate) struct Source<'a> {
    pub(crate) path: &'a Located<PathBuf>,
    pub(crate) elf: Option<Binary>,
}

/// The sources that are assembled or linked as they are: all but the C++ of a vertex or function.
pub(crate) fn open<'a>(case: &'a Case, files: &dyn Files) -> Result<Vec<Source<'a>>> {
    let is_inline = matches!(case.entry.value, Entry::Statement(_));
    let code = (case.sources.iter()).filter(|path| is_inline || !ipu_asm::is_cpp(&path.value));
    code.map(|path| Source::open(path, files)).collect()
}

/// The chip that `case` runs on.
pub(crate) fn target_of(case: &Case, files: &dyn Files) -> Result<Target> {
    target(case, &open(case, files)?)
}

impl<'a> Source<'a> {
    fn open(path: &'a Located<PathBuf>, files: &dyn Files) -> Result<Self> {
        let bytes = files
            .read(&path.value)
            .or_else(|error| path.fail(cannot_read(&path.value, error)))?;
        let has_elf_name = path
            .value
            .extension()
            .is_some_and(|name| name == "o" || name == "elf");
        let elf = (has_elf_name || bytes.starts_with(b"\x7fELF"))
            .then(|| Binary::from_elf(&bytes))
            .transpose();
        let elf = elf.or_else(|error| path.fail(cannot_read(&path.value, error)))?;
        Ok(Self { path, elf })
    }

    fn target(&self) -> Option<Target> {
        self.elf.as_ref().map(Binary::target)
    }
}

pub(crate) fn target(case: &Case, sources: &[Source]) -> Result<Target> {
    let target = case
        .target
        .or_else(|| sources.iter().find_map(Source::target))
        .unwrap_or_default();
    for source in sources {
        if let Some(other) = source.target().filter(|&other| other != target) {
            let path = source.path.value.display();
            return source.path.fail(format!(
                "{path} is for {other}, and this run is for {target}"
            ));
        }
    }
    Ok(target)
}

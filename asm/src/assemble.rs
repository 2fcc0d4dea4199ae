//! The entry points: from a source file or a fragment to an object.

use std::io;
use std::path::{Path, PathBuf};

use ipu_isa::Target;

use crate::assembler::Assembler;
use crate::diagnostic::{Diagnostic, Severity};
use crate::files::{Files, MemoryFiles};
use crate::object::Object;
use crate::options::{Fragment, Options};

/// The outcome of an assembly that found no errors.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assembly {
    /// The code, data, symbols and line table.
    pub object: Object,
    /// The warnings, in source order.
    pub warnings: Vec<Diagnostic>,
}

/// Why an assembly produced no object.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AssembleError {
    /// The file to assemble could not be read.
    #[error("cannot read {}: {source}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// The reason.
        source: io::Error,
    },
    /// The C++ file has no `asm` statement with the number that was asked for.
    #[error("{0}")]
    NoSuchStatement(Box<Diagnostic>),
    /// The source has errors. All are listed, along with the warnings, in source order.
    #[error("{}", render_all(.0))]
    Invalid(Vec<Diagnostic>),
}

pub(crate) fn render_all(diagnostics: &[Diagnostic]) -> String {
    let rendered: Vec<_> = diagnostics.iter().map(ToString::to_string).collect();
    rendered.join("\n\n")
}

/// Preprocesses and assembles the file at `path`.
///
/// # Errors
///
/// If the file cannot be read, or has errors.
pub fn assemble(
    path: impl AsRef<Path>,
    files: &dyn Files,
    options: &Options,
) -> Result<Assembly, AssembleError> {
    conclude(open(path.as_ref(), files, options)?.run())
}

/// Like [`assemble`], but returns the object's ELF file with the warnings, which is quicker.
///
/// # Errors
///
/// If the file cannot be read, or has errors.
pub fn assemble_to_elf(
    path: impl AsRef<Path>,
    files: &dyn Files,
    options: &Options,
) -> Result<(Vec<u8>, Vec<Diagnostic>), AssembleError> {
    let (mut object, diagnostics) = open(path.as_ref(), files, options)?.run();
    if has_errors(&diagnostics) {
        return Err(AssembleError::Invalid(diagnostics));
    }
    // The source may have written line tables of its own, and they must be readable.
    if (object.sections.iter()).any(|section| !section.kind.is_loaded()) {
        object = object.through_elf()?;
    }
    Ok((object.to_elf(), diagnostics))
}

/// Assembles text that stands for lines of another file. `files` serves `.include` and `.incbin`.
///
/// # Errors
///
/// If the text has errors.
pub fn assemble_fragment(
    fragment: &Fragment,
    files: &dyn Files,
    options: &Options,
) -> Result<Assembly, AssembleError> {
    let mut assembler = Assembler::new(files, options);
    assembler.open_fragment(fragment);
    conclude(assembler.run())
}

/// The source of a file with its includes, macros and conditionals worked out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExpandedSource {
    /// One label or statement a line. It assembles to the same bytes as the file.
    pub text: String,
    /// The errors and warnings that assembling the file draws. The text may stop short at one.
    pub diagnostics: Vec<Diagnostic>,
}

impl ExpandedSource {
    /// Whether any of the diagnostics is an error.
    pub fn has_errors(&self) -> bool {
        has_errors(&self.diagnostics)
    }
}

/// Expands the file at `path`. Since `.if` can test an address, this assembles it as well.
///
/// # Errors
///
/// Only if the file cannot be read: the text is of most use when the source has errors.
pub fn expand(
    path: impl AsRef<Path>,
    files: &dyn Files,
    options: &Options,
) -> Result<ExpandedSource, AssembleError> {
    let (text, diagnostics) = open(path.as_ref(), files, options)?.expand();
    Ok(ExpandedSource { text, diagnostics })
}

/// Checks a macro that is spelled as after `-D`.
///
/// # Errors
///
/// What is wrong with its name, parameters or body.
pub fn check_define(definition: &str) -> Result<(), String> {
    let (files, options) = (
        MemoryFiles::new(),
        Options::new(Target::default()).define(definition),
    );
    let mut assembler = Assembler::new(&files, &options);
    assembler.open_file(Path::new("empty.S"), Vec::new());
    let mut diagnostics = assembler.expand().1.into_iter();
    let error = diagnostics.find(|diagnostic| diagnostic.severity == Severity::Error);
    error.map_or(Ok(()), |error| Err(error.message))
}

fn open<'a>(
    path: &Path,
    files: &'a dyn Files,
    options: &'a Options,
) -> Result<Assembler<'a>, AssembleError> {
    let mut assembler = Assembler::new(files, options);
    assembler.open_file(path, read(path, files)?);
    Ok(assembler)
}

pub(crate) fn read(path: &Path, files: &dyn Files) -> Result<Vec<u8>, AssembleError> {
    files
        .read(path)
        .map_err(|source| AssembleError::Unreadable {
            path: path.to_owned(),
            source,
        })
}

fn conclude((object, diagnostics): (Object, Vec<Diagnostic>)) -> Result<Assembly, AssembleError> {
    if has_errors(&diagnostics) {
        return Err(AssembleError::Invalid(diagnostics));
    }
    Ok(Assembly {
        object: object.through_elf()?,
        warnings: diagnostics,
    })
}

pub(crate) fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics
        .iter()
        .any(|diagnostic| diagnostic.severity == Severity::Error)
}

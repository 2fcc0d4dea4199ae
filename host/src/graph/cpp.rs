//! The C++ files of a graph: the vertex classes that they declare, and the code that they supply.
//!
//! A class whose code is assembly is read by the assembler's scanner, which needs no clang.

use crate::{Result, VertexClass};
use ipu_asm::{AssembleError, CppFile, Diagnostic, Files, MemoryFiles, Object};
use ipu_compiler::{ErrorKind, Options, Record, Unit, Wanted};
use ipu_isa::abi::entry_symbol;
use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};

/// A file and its headers, kept as text because a template's instances are named later.
#[derive(Debug)]
struct Source {
    path: PathBuf,
    files: MemoryFiles,
    options: ipu_asm::Options,
    /// A file that only declares classes need not be one that the compiler can read.
    unit: Result<Unit, ipu_compiler::Error>,
}

/// The files, in the order in which they are searched.
#[derive(Debug, Default)]
pub(super) struct CppSources(Vec<Source>);

/// A class of a C++ file, and the structs that are the elements of its fields.
pub(super) struct Declared(pub(super) VertexClass, pub(super) Vec<(String, Record)>);

/// What the scanner makes of a name.
enum Scanned {
    Class(VertexClass),
    /// The file declares it, with something that only clang can lay out.
    Refused(Box<Diagnostic>),
    /// The scanner cannot follow the file at all.
    Unreadable(Box<Diagnostic>),
    Absent,
}

/// Files that keep a copy of all that is read.
struct Copying<'a>(&'a dyn Files, RefCell<MemoryFiles>);

impl Files for Copying<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.0.read(path)?;
        self.1.replace(self.1.take().with(path, &*bytes));
        Ok(bytes)
    }
}

/// The settings that the assembler shares with the compiler.
pub(super) fn assembler_options(options: &Options) -> ipu_asm::Options {
    let mut shared = ipu_asm::Options::new(options.target);
    shared.include_dirs.clone_from(&options.include_dirs);
    shared.defines.clone_from(&options.defines);
    shared
}

pub(super) fn exports(objects: &[Object], symbol: &str) -> bool {
    let mut names = objects.iter().flat_map(Object::exports);
    names.any(|name| name == symbol)
}

impl Source {
    fn scan(&self, name: &str) -> Scanned {
        let file = match CppFile::read(&self.path, &self.files, &self.options) {
            Ok(file) => file,
            Err(error) => return Scanned::Unreadable(error),
        };
        match file.class(name) {
            Err(error) if error.at.is_none() => Scanned::Absent,
            found => (found.and_then(|class| class.resolve()))
                .map_or_else(Scanned::Refused, Scanned::Class),
        }
    }

    fn laid_out(&self, name: &str) -> Result<Declared, ipu_compiler::Error> {
        let class = self.unit.as_ref().map_err(Clone::clone)?.class(name)?;
        Ok(Declared(class.class, class.records))
    }

    fn class(&self, name: &str, scanned: Scanned, objects: &[Object]) -> Result<Option<Declared>> {
        if let Scanned::Class(class) = &scanned
            && exports(objects, &class.entry)
        {
            return Ok(Some(Declared(class.clone(), Vec::new())));
        }
        let mut error = match self.laid_out(name) {
            Ok(declared) => return Ok(Some(declared)),
            Err(error) => error,
        };
        match scanned {
            // Its assembly may still be added. If not, the link reports the compiler's error.
            Scanned::Class(class) => Ok(Some(Declared(class, Vec::new()))),
            Scanned::Absent => Ok(None),
            Scanned::Unreadable(_) if error.kind == ErrorKind::NotFound => Ok(None),
            Scanned::Refused(refusal) | Scanned::Unreadable(refusal) => {
                if exports(objects, &entry_symbol(name)) {
                    return Err(AssembleError::Invalid(vec![*refusal]).into());
                }
                if error.kind == ErrorKind::NoClang {
                    error.diagnostics.push(*refusal);
                }
                Err(error.into())
            }
        }
    }
}

impl CppSources {
    pub(super) fn add(&mut self, path: &Path, files: &dyn Files, options: &Options) -> Result<()> {
        let unit = Unit::open(path, files, options);
        let (files, options) = (
            Copying(files, RefCell::default()),
            assembler_options(options),
        );
        if let (Err(error), Err(_)) = (CppFile::read(path, &files, &options), &unit) {
            return Err(AssembleError::Invalid(vec![*error]).into());
        }
        self.0.push(Source {
            path: path.into(),
            files: files.1.into_inner(),
            options,
            unit,
        });
        Ok(())
    }

    /// `None` if no file declares such a class. `objects` are the user's assembly so far.
    pub(super) fn class(&self, name: &str, objects: &[Object]) -> Result<Option<Declared>> {
        let mut unsure = Vec::new();
        for source in &self.0 {
            match source.scan(name) {
                scanned @ (Scanned::Absent | Scanned::Unreadable(_)) => {
                    unsure.push((source, scanned));
                }
                scanned => return source.class(name, scanned, objects),
            }
        }
        if ipu_kernels::vertex(name).is_some() {
            return Ok(None);
        }
        let mut outcome = Ok(None);
        for (source, scanned) in unsure {
            match source.class(name, scanned, objects) {
                Ok(Some(declared)) => return Ok(Some(declared)),
                other => outcome = outcome.and(other),
            }
        }
        outcome
    }

    /// Compiles what is wanted, and whatever `objects` use and lack.
    pub(super) fn compile(&self, objects: &[Object], wanted: &[Wanted]) -> Result<Vec<Object>> {
        if self.0.is_empty() {
            return Ok(Vec::new());
        }
        let units = Vec::from_iter(self.0.iter().flat_map(|source| &source.unit));
        let compiled = ipu_compiler::complete_link(objects, &units, wanted)?;
        Ok(compiled.into_iter().map(|it| it.object).collect())
    }

    /// Why a file that might have supplied a missing symbol could not be read.
    pub(super) fn unreadable(&self) -> Option<&ipu_compiler::Error> {
        self.0.iter().find_map(|source| source.unit.as_ref().err())
    }
}

//! The front end: from C++ to LLVM IR, through clang.

mod error;
mod options;

use std::path::{Path, PathBuf};

pub use error::{Error, ErrorKind};
use ipu_asm::{Diagnostic, Files, Object};
use ipu_isa::abi::{ClassField, FieldType, VertexClass};
pub use options::{Options, Wanted};

fn pending<T>() -> Result<T, Error> {
    Err(ErrorKind::NoClang.saying("C++ cannot be compiled yet"))
}

/// The names that [`Options::dumps`] takes, in the order in which the passes run.
pub fn passes() -> Vec<&'static str> {
    [&["preprocess", "clang"], crate::back::PASSES].concat()
}

/// The compiler's name for reports, such as `ipu 0.1.0 with clang 19`.
pub fn compiler_name() -> Result<String, Error> {
    pending()
}

/// A vertex class, as clang lays it out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Class {
    /// Its full name, kind, entry, constraints and fields, each with its offset. A member of struct
    /// type gives a field for each of its own members: `params.alpha`, `corners[1].x`.
    pub class: VertexClass,
    /// Whether `isExternalCodelet` leaves its entry to assembly.
    pub is_external: bool,
    /// The fields whose elements are structs, by name. In the field's type such an element is a
    /// short vector of unsigned integers, with the struct's size.
    pub records: Vec<(String, Record)>,
}

/// A struct that is the element of a field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// Its C++ name.
    pub name: String,
    /// Its size in bytes.
    pub size: u32,
    /// Its members, flattened like those of a class. Each is a plain value or array with an offset.
    pub members: Vec<ClassField>,
}

/// A plain C++ function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// Its qualified name.
    pub name: String,
    /// Its symbol.
    pub symbol: String,
    /// The name and type of each parameter. One without a name is `argN`, counted from 0.
    pub parameters: Vec<(String, FieldType)>,
    /// The type of its result, unless that is `void`.
    pub result: Option<FieldType>,
}

/// The outcome of a compile that found no errors.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The C++ file.
    pub path: PathBuf,
    /// The assembly, which needs no other file.
    pub assembly: String,
    /// The same, assembled.
    pub object: Object,
    /// The warnings, in source order.
    pub warnings: Vec<Diagnostic>,
    /// The output of the passes in [`Options::dumps`].
    pub dumps: String,
}

/// A C++ file with the headers that it includes. It is `Send` and `Sync`.
#[derive(Debug)]
pub struct Unit {
    path: PathBuf,
}

impl Unit {
    /// Reads the file and its headers. This needs no clang, which runs only for the other methods,
    /// and only if their answer is not in the cache.
    pub fn open(
        path: impl AsRef<Path>,
        _files: &dyn Files,
        _options: &Options,
    ) -> Result<Self, Error> {
        Ok(Self {
            path: path.as_ref().into(),
        })
    }

    /// The file's path, as it was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The vertex classes that are no templates, and the instances of the others that the file makes.
    pub fn vertices(&self) -> Result<Vec<String>, Error> {
        pending()
    }

    /// The templates of vertex classes, each with the names of its parameters: `Fill<T, N>`.
    pub fn templates(&self) -> Result<Vec<String>, Error> {
        pending()
    }

    /// The vertex class of this name, such as `popops::Fill<half>`, or of this entry symbol.
    /// Namespaces and default arguments may be left out, and a template is instantiated on demand.
    /// A name that the file lacks is [`ErrorKind::NotFound`].
    pub fn class(&self, _name: &str) -> Result<Class, Error> {
        pending()
    }

    /// The function that the file defines with this plain name, qualified name or symbol.
    /// A name that the file lacks is [`ErrorKind::NotFound`].
    pub fn function(&self, _name: &str) -> Result<Function, Error> {
        pending()
    }

    /// Whether the file can supply this symbol to other files.
    pub fn defines(&self, _symbol: &str) -> Result<bool, Error> {
        pending()
    }

    /// Compiles what is wanted, and all of the file that it uses.
    pub fn compile(&self, _wanted: &[Wanted]) -> Result<Compiled, Error> {
        pending()
    }

    /// Compiles every vertex that is not external, and every function and variable that the file exports.
    pub fn compile_all(&self) -> Result<Compiled, Error> {
        pending()
    }
}

/// Compiles what a link lacks: whatever is `wanted`, or is used by `objects` or by the code compiled
/// here, and no object defines. The first unit that can supply a symbol does, and what none can is
/// left for the linker to report. Gives one result for each unit that supplies anything, in order;
/// link their objects along with `objects`. If nothing is lacking, clang is not needed.
pub fn complete_link(
    _objects: &[Object],
    _units: &[&Unit],
    _wanted: &[Wanted],
) -> Result<Vec<Compiled>, Error> {
    pending()
}

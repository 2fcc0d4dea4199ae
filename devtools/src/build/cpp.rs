//! The C++ files of a case, as the compiler reads them.

use std::path::PathBuf;

use ipu_asm::{Diagnostic, Files, Object, Severity};
use ipu_compiler::{Class, Compiled, ErrorKind, Function, Options, Unit, Wanted};
use ipu_isa::Target;

use crate::case::{Case, Entry, Located};
use crate::error::{Error, Result, choices};

type CompileResult<T> = std::result::Result<T, ipu_compiler::Error>;

/// The C++ files that may supply code or a class. A statement's file is assembled instead.
pub(crate) fn sources(case: &Case) -> impl Iterator<Item = &Located<PathBuf>> {
    let is_inline = matches!(case.entry.value, Entry::Statement(_));
    (case.sources.iter()).filter(move |path| !is_inline && ipu_asm::is_cpp(&path.value))
}

/// Those files with their headers. Only their methods need clang.
pub(crate) struct Units<'a> {
    case: &'a Case,
    pub(super) units: Vec<Unit>,
}

impl<'a> Units<'a> {
    pub(crate) fn open(case: &'a Case, target: Target, files: &dyn Files) -> Result<Self> {
        let options = Options::from(&case.options(target)).optimize(case.optimize);
        let open = |path: &Located<PathBuf>| {
            Unit::open(&path.value, files, &options).map_err(|error| blamed(error, path))
        };
        let units = sources(case).map(open).collect::<Result<_>>()?;
        Ok(Self { case, units })
    }

    /// The vertex class of this name, in the first file that has it.
    pub(crate) fn class(&self, name: &str) -> Result<Option<Class>> {
        self.first(|unit| unit.class(name))
    }

    /// The function of this name, in the first file that defines it.
    pub(crate) fn function(&self, name: &str) -> Result<Option<Function>> {
        self.first(|unit| unit.function(name))
    }

    /// The names of the vertex classes, without templates that nothing instantiates.
    pub(crate) fn vertices(&self) -> Result<Vec<String>> {
        self.all(Unit::vertices)
    }

    /// The symbols of the functions.
    pub(crate) fn functions(&self) -> Result<Vec<String>> {
        self.all(Unit::functions)
    }

    /// The templates of vertex classes.
    pub(crate) fn templates(&self) -> Result<Vec<String>> {
        self.all(Unit::templates)
    }

    /// The error for a class that no file has.
    pub(crate) fn no_class(&self, name: &Located<String>) -> Error {
        let known = [self.vertices(), self.templates()].map(Result::unwrap_or_default);
        let known = Vec::from_iter(known.iter().flatten().map(String::as_str));
        let error = name.error(format!("the C++ has no vertex class `{}`", name.value));
        (error.help(choices(&name.value, "vertex classes", &known))).into()
    }

    /// Compiles what is `wanted`, and all that it uses, as far as `objects` lack it.
    pub(crate) fn compile(&self, objects: &[Object], wanted: Wanted) -> Result<Vec<Compiled>> {
        self.compile_all(objects, &[wanted])
    }

    /// The same for several entries at once.
    pub(crate) fn compile_all(
        &self,
        objects: &[Object],
        wanted: &[Wanted],
    ) -> Result<Vec<Compiled>> {
        let units = Vec::from_iter(&self.units);
        ipu_compiler::complete_link(objects, &units, wanted).map_err(|error| self.blamed(error))
    }

    fn first<T>(&self, find: impl Fn(&Unit) -> CompileResult<T>) -> Result<Option<T>> {
        for unit in &self.units {
            match find(unit) {
                Err(error) if error.kind == ErrorKind::NotFound => {}
                found => return found.map(Some).map_err(|error| self.blamed(error)),
            }
        }
        Ok(None)
    }

    fn all(&self, list: fn(&Unit) -> CompileResult<Vec<String>>) -> Result<Vec<String>> {
        let lists: CompileResult<Vec<_>> = self.units.iter().map(list).collect();
        Ok(lists.map_err(|error| self.blamed(error))?.concat())
    }

    fn blamed(&self, error: ipu_compiler::Error) -> Error {
        blamed(error, &self.case.entry)
    }
}

/// The same error. One that is not the code's fault points at `cause` in the case.
fn blamed<T>(error: ipu_compiler::Error, cause: &Located<T>) -> Error {
    match error.into() {
        Error::Case(mut error) => {
            error.at = error.at.take().or(cause.error("").at);
            Error::Case(error)
        }
        code => code,
    }
}

impl From<ipu_compiler::Error> for Error {
    fn from(error: ipu_compiler::Error) -> Self {
        match first_error(&error.diagnostics) {
            Some(first) if error.kind != ErrorKind::Invalid => first.clone().into(),
            _ => Self::Code(error.diagnostics),
        }
    }
}

/// Adds to the error of a link that the C++ could not make up for it, and why.
pub(super) fn with_reason(link: Error, compile: Error) -> Error {
    let note = |error: Diagnostic, why: &Diagnostic| {
        let help = (why.help.as_ref()).map_or(String::new(), |help| format!("; {help}"));
        let text = format!("the C++ may supply it, but: {}{help}", why.message);
        error.note(text, None)
    };
    match (link, compile) {
        (Error::Code(link), Error::Code(compile)) => Error::Code([compile, link].concat()),
        (Error::Code(mut link), Error::Case(why)) => {
            let last = link.pop().map(|error| note(error, &why));
            Error::Code(link.into_iter().chain(last).collect())
        }
        (Error::Case(error), Error::Case(why)) => note(*error, &why).into(),
        (Error::Case(error), Error::Code(compile)) => match first_error(&compile) {
            Some(why) => note(*error, why).into(),
            None => Error::Case(error),
        },
    }
}

impl Error {
    /// The message of its first error.
    pub(crate) fn reason(&self) -> String {
        let first = match self {
            Self::Case(error) => Some(&**error),
            Self::Code(all) => first_error(all),
        };
        first.map_or(String::new(), |it| it.message.clone())
    }
}

fn first_error(diagnostics: &[Diagnostic]) -> Option<&Diagnostic> {
    diagnostics.iter().find(|it| it.severity == Severity::Error)
}

//! What to compile, and for which chip.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use ipu_isa::Target;

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(120);

/// The settings of one C++ file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The chip to compile for.
    pub target: Target,
    /// Directories to search for included files, in order.
    pub include_dirs: Vec<PathBuf>,
    /// Preprocessor macros, each spelled as after `-D`.
    pub defines: Vec<String>,
    /// Whether to optimise, as by default.
    pub optimize: bool,
    /// Whether to make a checking build, in which the checkers can see local variables. It takes more
    /// cycles and memory.
    pub check_locals: bool,
    /// The passes whose output goes to [`Compiled::dumps`](crate::Compiled::dumps), by their names
    /// in [`passes`](crate::passes).
    pub dumps: Vec<String>,
    /// The command of clang, in place of `IPU_CLANG` and the search of the path.
    pub clang: Option<OsString>,
    /// The directory of the cache, in place of `IPU_CACHE` and the user's cache directory.
    pub cache: Option<PathBuf>,
    /// How long one run of clang may take: two minutes by default.
    pub time_limit: Duration,
}

impl Options {
    /// Settings for `target`, with no include directories and no macros.
    pub fn new(target: Target) -> Self {
        Self::from(&ipu_asm::Options::new(target))
    }

    /// Adds a directory to search for included files.
    #[must_use]
    pub fn include_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.include_dirs.push(dir.into());
        self
    }

    /// Adds a preprocessor macro, spelled as after `-D`.
    #[must_use]
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.defines.push(definition.into());
        self
    }

    /// Turns optimisation on or off.
    #[must_use]
    pub fn optimize(mut self, optimize: bool) -> Self {
        self.optimize = optimize;
        self
    }

    /// Makes it a checking build, or not.
    #[must_use]
    pub fn check_locals(mut self, check_locals: bool) -> Self {
        self.check_locals = check_locals;
        self
    }

    /// Asks for the output of a pass.
    #[must_use]
    pub fn dump(mut self, pass: impl Into<String>) -> Self {
        self.dumps.push(pass.into());
        self
    }
}

/// The target, directories and macros of the assembler, with optimisation.
impl From<&ipu_asm::Options> for Options {
    fn from(options: &ipu_asm::Options) -> Self {
        Self {
            target: options.target,
            include_dirs: options.include_dirs.clone(),
            defines: options.defines.clone(),
            optimize: true,
            check_locals: false,
            dumps: Vec::new(),
            clang: None,
            cache: None,
            time_limit: TIME_LIMIT,
        }
    }
}

/// Something to compile, along with all that it uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// The entry of a vertex class, named as for [`Unit::class`](crate::Unit::class).
    Vertex(String),
    /// A function, a variable, or the entry of one of [`Unit::vertices`](crate::Unit::vertices).
    /// A function is compiled for a worker.
    Symbol(String),
    /// A function that the supervisor runs, by its symbol.
    SupervisorSymbol(String),
}

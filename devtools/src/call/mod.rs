//! Cases that a program states in memory, for code that is built once and run many times.
//!
//! A call has the keys of a case file. Unlike a file, it must give each field an array of the
//! field's own number of axes.
//!
//! ```
//! use ipu_devtools::call::{Callable, Given};
//! use ipu_emulator::Engine;
//!
//! let callable = Callable::default();
//! callable.sources().add("k.S".into(), "k: exitz $mzero".into());
//! let text = |key: &str, text: &str| (key.to_owned(), Given::Text(text.into()));
//! let call = callable.call(vec![text("sources", "k.S"), text("vertex", "k")])?;
//! let (outcome, _) = call.run(Engine::Fast, false, None)?;
//! assert_eq!(outcome.cycles.0, 6);
//! # Ok::<(), ipu_devtools::Error>(())
//! ```

mod given;
mod save;
mod sources;

use std::path::Path;
use std::sync::Arc;

use ipu_asm::Diagnostic;
use ipu_emulator::{Engine, Interrupt};
use ipu_isa::abi::{FieldType, Shape};

use crate::build::{Program, Programs};
use crate::case::{Case, CaseFile, Declarations, Entry, Overrides};
use crate::error::{Error, Result};
use crate::profile::{Profile, Profiler};
use crate::save::SaveError;
use crate::{Outcome, Run};
use given::Document;
pub use given::Given;
pub use sources::Sources;

/// The code of any number of calls. Those that have the same sources and settings share one build.
#[derive(Default)]
pub struct Callable {
    sources: Arc<Sources>,
    declarations: Arc<Declarations>,
    programs: Programs,
}

/// What is known before the fields have data.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// What the compiler and the assembler had to say.
    pub warnings: Vec<Diagnostic>,
    /// The axes of each field whose type is known: none for one number, two for rows, and else one.
    pub axes: Vec<(String, usize)>,
}

fn axes(ty: &FieldType) -> usize {
    match ty.shape {
        Shape::Value(1) | Shape::Scalar if ty.element.lanes == 1 => 0,
        Shape::Nested { .. } | Shape::List { .. } => 2,
        _ => 1,
    }
}

impl Callable {
    /// Where the sources are read from.
    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    fn open(&self, document: &Document) -> Result<CaseFile> {
        CaseFile::of_call(document.table.clone(), self.declarations.clone())
    }

    /// Builds the code of a call whose fields need have no data. Statements and lists of vertices
    /// depend on their fields, and wait for the first call.
    ///
    /// # Errors
    ///
    /// If the settings or the code are wrong.
    pub fn build(&self, entries: Vec<(String, Given)>) -> Result<Built> {
        let build = || {
            let (case, types) = self
                .open(&Document::new(entries))?
                .outline(&*self.sources)?;
            let warnings = match case.filter(|it| !matches!(it.entry.value, Entry::Statement(_))) {
                Some(case) => self.programs.code(&case, &*self.sources)?.warnings.clone(),
                None => Vec::new(),
            };
            let axes = Vec::from_iter(types.into_iter().map(|(name, ty)| (name, axes(&ty))));
            Ok(Built { warnings, axes })
        };
        build().map_err(with_keys)
    }

    /// Reads a call, and builds its code unless that has been done.
    ///
    /// # Errors
    ///
    /// As for [`Case::read`] and [`Program::build`].
    pub fn call(&self, entries: Vec<(String, Given)>) -> Result<Call> {
        let document = Document::new(entries);
        let read = || {
            let case = self
                .open(&document)?
                .only_case(&*self.sources, &document.arrays)?;
            Ok((self.programs.get(&case, &*self.sources)?, case))
        };
        let (program, case) = read().map_err(with_keys)?;
        Ok(Call {
            case,
            program,
            document: Some(document),
            sources: self.sources.clone(),
        })
    }
}

/// A call has no text to point at, so a message begins with the keys of the value that it is about.
fn with_keys(error: Error) -> Error {
    let plain = |mut diagnostic: Diagnostic| {
        if let Some(keys) = diagnostic
            .at
            .take_if(|it| it.line == 0)
            .filter(|it| !it.text.is_empty())
        {
            diagnostic.message = format!("{}: {}", keys.text, diagnostic.message);
        }
        for note in &mut diagnostic.notes {
            note.at.take_if(|it| it.line == 0);
        }
        diagnostic
    };
    match error {
        Error::Case(diagnostic) => plain(*diagnostic).into(),
        Error::Code(diagnostics) => Error::Code(diagnostics.into_iter().map(plain).collect()),
    }
}

/// A case with its code. It can be run any number of times.
#[derive(Debug)]
pub struct Call {
    case: Case,
    program: Arc<Program>,
    /// Unless it comes from a file.
    document: Option<Document>,
    sources: Arc<Sources>,
}

impl Call {
    /// Reads and builds a case file.
    ///
    /// # Errors
    ///
    /// As for [`Case::read`] and [`Program::build`].
    pub fn read(path: &Path, overrides: &Overrides) -> Result<Self> {
        let sources = Arc::<Sources>::default();
        let case = Case::read_with(path, &*sources, overrides)?;
        Ok(Self {
            program: Program::build(&case, &*sources)?.into(),
            case,
            document: None,
            sources,
        })
    }

    /// Its code.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Whether it runs on several tiles, and so on the threads of a pool.
    pub fn has_tiles(&self) -> bool {
        !self.case.tiles.is_empty()
    }

    fn load(&self, check: bool, interrupt: Option<Interrupt>) -> Result<Run> {
        let mut case = self.case.clone();
        case.interrupt = interrupt;
        let load = if check { Run::load_checked } else { Run::load };
        load(&case, &self.program).map_err(with_keys)
    }

    /// Runs it, under the checkers if `check`. The messages are those of [`Outcome::diagnostics`].
    ///
    /// # Errors
    ///
    /// As for [`Run::load`].
    pub fn run(
        &self,
        engine: Engine,
        check: bool,
        interrupt: Option<Interrupt>,
    ) -> Result<(Outcome, Vec<Diagnostic>)> {
        let mut run = self.load(check, interrupt)?;
        let outcome = run.finish(engine);
        let messages = outcome.diagnostics(&self.program.image, run.map(), &*self.sources);
        Ok((outcome, messages))
    }

    /// Runs it under a profiler.
    ///
    /// # Errors
    ///
    /// As for [`Run::load`].
    pub fn profile(&self, title: &str, interrupt: Option<Interrupt>) -> Result<Profile> {
        let mut run = self.load(false, interrupt)?;
        run.focus(None, Engine::default())?;
        let mut profiler = Profiler::new(&self.program, &run);
        let outcome = profiler.run(&mut run);
        Ok(profiler.finish(title, &outcome, &*self.sources))
    }

    /// Writes it as `NAME.toml`, with its arrays and texts in `NAME.files`. Nothing is replaced.
    ///
    /// # Errors
    ///
    /// If the path is [refused](crate::save::check_path), or the call was read from a file.
    pub fn save(&self, path: &Path) -> std::result::Result<(), SaveError> {
        let document = self.document.as_ref().ok_or(SaveError::IsFile)?;
        save::save(document, &self.sources, path)
    }
}

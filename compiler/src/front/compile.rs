//! Makes the code of some of a file's definitions: clang, the back end, and the assembler.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ipu_asm::{AssembleError, Diagnostic, Files, MemoryFiles, Object, assemble};
use ipu_isa::Mode;
use ipu_isa::abi::VertexKind;
use serde::{Deserialize, Serialize};

use super::clang::{OPTIMISE, Output, UNTOUCHED};
use super::classes::Entry;
use super::rewrite::{Purpose, rewrite};
use super::sources::Sources;
use super::survey::Role;
use super::{Error, ErrorKind, Options, Unit, entry, messages, probes, stamp};
use crate::back::{self, Assignments, Refusal, Request};
use crate::ir::{self, Module, Name, Place};
use crate::runtime;

/// The outcome of a compile that found no errors.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The C++ file.
    pub path: PathBuf,
    /// The assembly, which needs no preprocessor.
    pub assembly: String,
    /// The same, assembled.
    pub object: Object,
    /// The warnings, in source order.
    pub warnings: Vec<Diagnostic>,
    /// The output of the passes in [`Options::dumps`].
    pub dumps: String,
    pub(super) uses: Uses,
}

impl Compiled {
    /// Whether it is a checking build with a local variable that could be unset or overrun.
    pub fn has_checked_locals(&self) -> bool {
        self.assembly.contains(probes::DESCRIPTION)
    }
}

/// The symbols that code leaves undefined, by the context that uses them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Uses {
    pub by_worker: Vec<String>,
    pub by_supervisor: Vec<String>,
}

/// A definition to compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Entry(Entry),
    Symbol(String, Role),
}

/// What the cache keeps of a compile.
#[derive(Serialize, Deserialize)]
struct Code {
    assembly: String,
    uses: Uses,
    dumps: String,
    /// The warnings of the preprocessor, and of the rest of clang.
    messages: [String; 2],
}

impl Unit {
    /// The definition of a symbol that other files can use.
    pub(super) fn export(&self, symbol: &str) -> Result<Option<Root>, Error> {
        let survey = self.survey()?;
        let own = survey.symbols.get(symbol).filter(|it| it.is_exported);
        let vertex = survey
            .vertices
            .iter()
            .find(|it| it.entry.symbol == symbol && !it.is_external);
        let own = own.map(|it| Root::Symbol(symbol.into(), it.role));
        Ok(own.or(vertex.map(|it| Root::Entry(it.entry.clone()))))
    }

    pub(super) fn compile_roots(&self, roots: &[Root]) -> Result<Compiled, Error> {
        let Options {
            target,
            optimize,
            check_locals,
            dumps,
            ..
        } = &self.options;
        let inputs = ("code", self.key()?, optimize, check_locals, dumps, roots);
        let code: Code = self.cache.value(inputs, || self.generate(roots))?;
        let mut warnings = messages::read(&code.messages[0], "", &self.sources);
        if !code.messages[1].is_empty() {
            warnings.extend(messages::read(
                &code.messages[1],
                &self.preprocessed()?.text,
                &self.sources,
            ));
        }
        let listing = Listing {
            path: PathBuf::from(format!("{}.s", self.sources.name())),
            text: &code.assembly,
            sources: &self.sources,
        };
        let mut options = ipu_asm::Options::new(*target);
        options.include_dirs.clone_from(&self.options.include_dirs);
        let assembled =
            assemble(&listing.path, &listing, &options).map_err(|error| match error {
                AssembleError::Invalid(diagnostics) => Error::invalid(diagnostics),
                other => ErrorKind::Io.saying(other.to_string()),
            })?;
        warnings.extend(assembled.warnings);
        Ok(Compiled {
            path: self.path().into(),
            assembly: code.assembly,
            object: assembled.object,
            warnings,
            dumps: code.dumps,
            uses: code.uses,
        })
    }

    fn generate(&self, roots: &[Root]) -> Result<Code, Error> {
        let (input, ir) = match self.options.check_locals {
            true => self.optimise_with_probes(roots)?,
            false => self.optimise(roots, OPTIMISE)?,
        };
        let module = self.read_ir(&ir.text)?;
        let (mut modules, mut failure) = (HashMap::new(), None);
        let mut runtime = |symbol: &str| {
            self.runtime_module(symbol, &mut modules).map_err(|error| {
                failure = Some(error);
                Refusal {
                    message: String::new(),
                    place: None,
                }
            })
        };
        let request = Request {
            assignments: self.assignments(roots)?,
            ..self.request(&module, roots)
        };
        let generated = check_initialisers(&module)
            .and_then(|()| back::generate(&module, &request, &mut runtime))
            .map_err(|refusal| failure.unwrap_or_else(|| self.quote(refusal, &input)))?;
        let dumps = [("preprocess", &input), ("clang", &ir.text)].into_iter();
        let dumps = dumps.filter(|dump| self.options.dumps.iter().any(|it| it == dump.0));
        let used_by = |mode| {
            let uses = generated.undefined.iter().filter(|it| it.1 == mode);
            uses.map(|it| it.0.to_string()).collect()
        };
        Ok(Code {
            uses: Uses {
                by_worker: used_by(Mode::Worker),
                by_supervisor: used_by(Mode::Supervisor),
            },
            assembly: stamp::heading(self.clang()?.version) + &generated.assembly,
            dumps: dumps.map(|dump| dump.1.as_str()).collect::<String>() + &generated.dumps,
            messages: [self.preprocessed()?.messages.clone(), ir.messages],
        })
    }

    /// Code that is not optimised has every variable in memory, and needs none.
    fn assignments(&self, roots: &[Root]) -> Result<Assignments, Error> {
        if !self.options.optimize {
            return Ok(Assignments::default());
        }
        let (_, ir) = self.optimise(roots, &format!("-O0 {UNTOUCHED}"))?;
        Ok(Assignments::of(&self.read_ir(&ir.text)?))
    }

    /// The text that clang is given, and its IR.
    fn optimise(&self, roots: &[Root], flags: &str) -> Result<(String, Output), Error> {
        let keeps_instances = roots
            .iter()
            .any(|it| matches!(it, Root::Symbol(name, _) if name.starts_with("_Z")));
        let purpose = Purpose::Code {
            optimize: self.options.optimize,
            keeps_instances,
        };
        let mut input = rewrite(&self.preprocessed()?.text, purpose).text;
        for (index, root) in roots.iter().enumerate() {
            if let Root::Entry(entry) = root {
                input += &entry::function(entry, index);
            }
        }
        let ir = self.clang()?.translate(flags, &input, &self.sources)?;
        Ok((input, ir))
    }

    /// The same for a checking build.
    fn optimise_with_probes(&self, roots: &[Root]) -> Result<(String, Output), Error> {
        let (input, mut ir) = self.optimise(roots, &format!("{OPTIMISE} {UNTOUCHED}"))?;
        let clang = self.clang()?;
        let setting = probes::Setting {
            has_typed_pointers: clang.version < 15,
            is_called: roots.iter().any(|it| matches!(it, Root::Symbol(..))),
        };
        let Some(probed) = probes::insert(&ir.text, &self.read_ir(&ir.text)?.metadata, setting)
        else {
            return self.optimise(roots, OPTIMISE);
        };
        ir.text = probes::separate_arrays(&clang.transform(OPTIMISE, &probed, &self.sources)?.text);
        Ok((input, ir))
    }

    fn request(&self, module: &Module, roots: &[Root]) -> Request {
        let roots = roots.iter().map(|root| match root {
            Root::Entry(it) if it.kind == VertexKind::Supervisor => (&it.symbol, Role::Supervisor),
            Root::Entry(it) => (&it.symbol, Role::WorkerEntry),
            Root::Symbol(name, role) => (name, *role),
        });
        // A local one that nothing but an asm string names is gone, and the linker will say so.
        let is_defined = |name: &str| {
            module
                .functions
                .iter()
                .any(|it| &*it.name == name && !it.blocks.is_empty())
                || module
                    .variables
                    .iter()
                    .any(|it| &*it.name == name && it.initial.is_some())
                || module.aliases.contains_key(name)
        };
        let roots = Vec::from_iter(roots.filter(|it| is_defined(it.0)));
        let marked = self
            .survey()
            .into_iter()
            .flat_map(|it| &it.symbols)
            .map(|(name, it)| (name, it.role));
        let for_workers = marked.clone().filter(|it| it.1 == Role::Worker);
        let entries = roots
            .iter()
            .copied()
            .chain(marked)
            .filter(|it| it.1 == Role::WorkerEntry);
        let mode = |role| {
            if role == Role::Supervisor {
                Mode::Supervisor
            } else {
                Mode::Worker
            }
        };
        let dumps = self
            .options
            .dumps
            .iter()
            .filter(|it| back::PASSES.contains(&it.as_str()));
        Request {
            target: self.options.target,
            optimize: self.options.optimize,
            worker_entries: entries.map(|it| Name::from(it.0.as_str())).collect(),
            worker_functions: for_workers.map(|it| Name::from(it.0.as_str())).collect(),
            roots: roots
                .iter()
                .map(|it| (Name::from(it.0.as_str()), mode(it.1)))
                .collect(),
            dumps: dumps.cloned().collect(),
            assignments: Assignments::default(),
        }
    }

    fn runtime_module(
        &self,
        symbol: &str,
        known: &mut HashMap<&'static str, Arc<Module>>,
    ) -> Result<Option<Arc<Module>>, Error> {
        let Some((path, text)) = runtime::source_of(symbol) else {
            return Ok(None);
        };
        if !known.contains_key(path) {
            let options = Options {
                include_dirs: Vec::new(),
                defines: Vec::new(),
                optimize: true,
                ..self.options.clone()
            };
            let unit = Self::open(path, &MemoryFiles::new().with(path, text), &options)?;
            let (_, ir) = unit.optimise(&[], &format!("{OPTIMISE} -fno-builtin"))?;
            known.insert(path, Arc::new(unit.read_ir(&ir.text)?));
        }
        Ok(known.get(path).cloned())
    }

    fn quote(&self, refusal: Refusal, input: &str) -> Error {
        let mut diagnostic = Diagnostic::error(refusal.message);
        diagnostic.at = refusal.place.and_then(|Place { file, line, column }| {
            messages::excerpt(&file, line, column, input, &self.sources)
        });
        if diagnostic.at.is_none() {
            diagnostic = diagnostic.note(format!("while compiling {}", self.sources.name()), None);
        }
        ErrorKind::Invalid.with(diagnostic)
    }
}

/// Nothing runs on a tile before its vertices do.
fn check_initialisers(module: &Module) -> Result<(), Refusal> {
    let list = module
        .variables
        .iter()
        .find(|it| &*it.name == "llvm.global_ctors");
    if !list
        .and_then(|it| it.initial.as_ref())
        .is_some_and(|it| matches!(&it.kind, ir::ValueKind::Elements(all) if !all.is_empty()))
    {
        return Ok(());
    }
    let is_initialiser =
        |name: &str| name.starts_with("__cxx_global_var_init") || name.starts_with("_GLOBAL__");
    let code = module
        .functions
        .iter()
        .filter(|it| is_initialiser(&it.name))
        .flat_map(|it| it.blocks.iter().flatten());
    let places = code
        .filter_map(|it| it.debug)
        .flat_map(|it| module.metadata.places(it).into_iter().rev());
    Err(Refusal {
        message:
            "a global variable needs a constant first value, since no constructor runs on a tile"
                .into(),
        place: places
            .into_iter()
            .find(|it| it.line > 0 && !it.file.starts_with(back::BUILT_IN)),
    })
}

/// The assembly, beside the sources that its messages quote.
struct Listing<'a> {
    path: PathBuf,
    text: &'a str,
    sources: &'a Sources,
}

impl Files for Listing<'_> {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        match path == self.path {
            true => Ok(self.text.into()),
            false => Files::read(self.sources, path),
        }
    }
}

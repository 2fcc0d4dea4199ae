//! `ipu run`: one vertex or one inline statement, on one tile.

pub(crate) mod json;
mod summary;

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use ipu_asm::{Diagnostic, DiskFiles, Files};
use ipu_devtools::{Case, Entry, Error, Outcome, Overrides, Point, Program, Run};
use ipu_emulator::Engine;
use ipu_isa::Cycles;
use ipu_isa::abi::VertexKind;

use crate::console::Console;
use crate::failure::Failure;
use crate::{Common, files, profile};

/// Run a vertex, a function or an inline asm statement, and print its outputs and cycles
#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// A case file (.toml), or a source, object or image to run with no fields
    file: PathBuf,
    /// The vertex class or symbol to start at
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// How to launch it: worker, multi or supervisor [default: the case's, or else worker]
    #[arg(long)]
    kind: Option<VertexKind>,
    /// The point of the case's sweep to run, such as n=13,target=ipu1 [default: the first]
    #[arg(long, value_name = "NAME=VALUE,...")]
    point: Option<Point>,
    /// Search this directory for included files
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
    /// Define a preprocessor macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Check for accesses out of bounds, undefined values, races and more
    #[arg(long)]
    check: bool,
    /// Write every issued instruction, with its cycle, to this file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Stop after this many cycles [default: the case's, or else 1000000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_cycles: Option<u64>,
    /// The engine. Both give the same results and cycles
    #[arg(long, default_value = "fast")]
    engine: EngineName,
    #[command(flatten)]
    profile: profile::Options,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum EngineName {
    Fast,
    Strict,
}

impl From<EngineName> for Engine {
    fn from(name: EngineName) -> Self {
        match name {
            EngineName::Fast => Self::Fast,
            EngineName::Strict => Self::Strict,
        }
    }
}

impl Arguments {
    /// Runs the case and reports on it.
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let inputs = Inputs::default();
        let case = self.case(common, &inputs)?;
        let program = Program::build(&case, &inputs)?;
        console.diagnostics(&program.warnings);
        let mut run = if self.check {
            Run::load_checked(&case, &program)?
        } else {
            Run::load(&case, &program)?
        };
        (self.profile).check(&inputs.paths(), self.trace.as_slice())?;
        let mut profiled = String::new();
        let mut outcome = None;
        if let Some(path) = &self.trace {
            files::protect_inputs(path, &inputs.paths())?;
            let traced = traced(&mut run.clone(), path).map_err(|source| Failure::Write {
                path: path.clone(),
                source,
            });
            outcome = Some(traced?);
        }
        if self.profile.are_on() {
            let (ended, profile) = profile::of_run(&self.file, &case, &program, &mut run);
            (outcome, profiled) = (Some(ended), self.profile.write(&profile)?);
        }
        let outcome = outcome.unwrap_or_else(|| run.finish(self.engine.into()));

        if console.wants_json() {
            console.json(&json::report(&program, &outcome))?;
        } else {
            console.print(&summary::summary(
                &case,
                &program,
                run.map(),
                &outcome,
                self.check,
            ))?;
        }
        profile::print(&profiled, console)?;
        let findings = outcome
            .findings
            .iter()
            .map(|finding| finding.diagnostic(&DiskFiles));
        let halt = outcome
            .halt
            .iter()
            .map(|halt| halt.diagnostic(&program.image, run.map(), &DiskFiles));
        let mismatches = outcome
            .mismatches
            .iter()
            .map(|mismatch| Diagnostic::error(mismatch.to_string()));
        console.diagnostics(&findings.chain(halt).chain(mismatches).collect::<Vec<_>>());
        if outcome.passed() {
            Ok(())
        } else {
            Err(Failure::Reported)
        }
    }

    /// The case, with the command's options in place of its own.
    fn case(&self, common: &Common, inputs: &Inputs) -> Result<Case, Failure> {
        let mut overrides = Overrides::default();
        overrides.target = common.target;
        overrides.point = self.point.clone().unwrap_or_default();
        overrides.includes.clone_from(&self.includes);
        overrides.defines.clone_from(&self.defines);
        let extension = self.file.extension().unwrap_or_default();
        let is_code = ["s", "o", "elf"]
            .iter()
            .any(|code| extension.eq_ignore_ascii_case(code));
        let is_case = extension.eq_ignore_ascii_case("toml");
        let mut case =
            if !is_case && (is_code || self.entry.is_some() || ipu_asm::is_cpp(&self.file)) {
                let mut case = Case::bare(
                    &self.file,
                    Entry::Vertex {
                        name: None,
                        kind: VertexKind::Worker,
                    },
                );
                overrides.apply(&mut case);
                case
            } else {
                Case::read_with(&self.file, inputs, &overrides)?
            };
        if let Entry::Vertex { name, kind } = &case.entry.value {
            let kind = self.kind.unwrap_or(*kind);
            match &self.entry {
                Some(name) => {
                    case.entry = Entry::Vertex {
                        name: Some(name.clone()),
                        kind,
                    }
                    .into()
                }
                None => {
                    case.entry.value = Entry::Vertex {
                        name: name.clone(),
                        kind,
                    }
                }
            }
        } else if self.entry.is_some() || self.kind.is_some() {
            let message = "--entry and --kind are for a vertex, and this case runs an asm statement or a function";
            return Err(Failure::Usage(message.to_owned()));
        }
        case.max_cycles = self.max_cycles.map_or(case.max_cycles, Cycles);
        Ok(case)
    }
}

fn traced(run: &mut Run, path: &Path) -> io::Result<Outcome> {
    run.finish_traced(&mut BufWriter::new(File::create(path)?))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Case(diagnostic) => Self::Input(diagnostic),
            Error::Code(diagnostics) => Self::Code(diagnostics),
        }
    }
}

/// The disk, with a list of the files that were read from it.
#[derive(Default)]
pub(crate) struct Inputs(RefCell<Vec<PathBuf>>);

impl Inputs {
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.0.borrow().clone()
    }
}

impl Files for Inputs {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        DiskFiles
            .read(path)
            .inspect(|_| self.0.borrow_mut().push(path.into()))
    }

    fn list(&self, directory: &Path) -> Vec<PathBuf> {
        DiskFiles.list(directory)
    }
}

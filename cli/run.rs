//! `ipu run`: one vertex or one inline statement, on one tile.

pub(crate) mod json;
mod subject;
pub(crate) mod summary;

use std::path::PathBuf;

use ipu_asm::DiskFiles;
use ipu_devtools::{Program, Run};
use ipu_emulator::Engine;

pub(crate) use self::subject::Subject;
use crate::console::Console;
use crate::failure::Failure;
use crate::files::{Batch, Inputs, Kind};
use crate::{Common, files, profile};

const EXAMPLES: &str = "\
Examples:
  ipu run axpy.toml                      Print the outputs and cycles of a case
  ipu run axpy.toml --check --json       With the checkers, for a script
  ipu run axpy.toml --profile axpy.html  Show where the cycles went
  ipu run sweep.toml --point n=13        One point of a sweep
  ipu run kernel.S --entry start         Code that has no fields

`ipu init` writes a first case file, and docs/cases.md describes them.";

/// Run a vertex, a function or an inline asm statement, and print its outputs and cycles
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// Check for accesses out of bounds, undefined values, races and more
    #[arg(long)]
    check: bool,
    /// Write every issued instruction, with its cycle, to this file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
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
        let case = self.subject.case(common, &inputs)?;
        let program = Program::build(&case, &inputs)?;
        console.diagnostics(&program.warnings);
        let mut run = if self.check {
            Run::load_checked(&case, &program)?
        } else {
            Run::load(&case, &program)?
        };
        (self.profile).check(&inputs.paths(), self.trace.as_slice())?;
        let mut profiled = String::new();
        let (mut outcome, mut batch) = (None, Batch::default());
        if let Some(path) = &self.trace {
            files::check_output(path, Kind::Trace, &inputs.paths())?;
            outcome = Some(batch.stream(path, |out| run.clone().finish_traced(out))?);
        }
        if self.profile.are_on() {
            let (ended, profile) = profile::of_run(&self.subject.file, &case, &program, &mut run);
            (outcome, profiled) = (Some(ended), self.profile.add(&profile, &mut batch)?);
        }
        batch.publish()?;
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
            .map(|mismatch| mismatch.diagnostic(&DiskFiles));
        console.diagnostics(&findings.chain(mismatches).chain(halt).collect::<Vec<_>>());
        if outcome.passed() {
            Ok(())
        } else {
            Err(Failure::Reported)
        }
    }
}

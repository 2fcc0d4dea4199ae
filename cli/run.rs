//! `ipu run`: one vertex or one inline statement, on one tile.

mod subject;
pub(crate) mod summary;

use std::path::PathBuf;

use ipu_asm::DiskFiles;
use ipu_devtools::files::{self, Batch, Inputs, Kind};
use ipu_devtools::profile::Profile;
use ipu_devtools::report::RunReport;
use ipu_devtools::{Program, Run};
use ipu_emulator::Engine;

pub(crate) use self::subject::Subject;
use crate::console::Console;
use crate::failure::Failure;
use crate::{Common, profile, values};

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
    #[arg(long, default_value = "fast", value_parser = values::one_of(ENGINES))]
    engine: Engine,
    #[command(flatten)]
    profile: profile::Options,
}

const ENGINES: &[(&[&str], Engine)] = &[(&["fast"], Engine::Fast), (&["strict"], Engine::Strict)];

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
            let (ended, profile) = Profile::of_run(&self.subject.file, &case, &program, &mut run);
            (outcome, profiled) = (Some(ended), self.profile.add(&profile, &mut batch)?);
        }
        batch.publish()?;
        let outcome = outcome.unwrap_or_else(|| run.finish(self.engine));

        if console.wants_json() {
            console.json(&RunReport::new(&program, &outcome))?;
        } else {
            let summary = summary::summary(&case, &program, run.map(), &outcome, self.check);
            console.print(&format!("{}{summary}", outcome.printed))?;
        }
        profile::print(&profiled, console)?;
        console.diagnostics(&outcome.diagnostics(&program.image, run.map(), &DiskFiles));
        Failure::reported_if(!outcome.passed())
    }
}

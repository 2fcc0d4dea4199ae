//! `ipu run`: one vertex or one inline statement, on one tile, or a package on a whole chip.

mod package;
mod subject;
pub(crate) mod summary;

use std::path::PathBuf;

use ipu_asm::DiskFiles;
use ipu_devtools::files::{self, Batch, Inputs, Kind};
use ipu_devtools::profile::Profile;
use ipu_devtools::report::RunReport;
use ipu_devtools::{Output, Program, Run};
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
  ipu run sweep.toml --point n=500       A value that the sweep does not list
  ipu run axpy.toml --out results        Write the outputs as .npy files
  ipu run kernel.S --entry start         Code that has no fields
  ipu run app.ipuexe --zeros             An ipu-stack package, on a whole chip

`ipu init` writes a first case file, and docs/cases.md describes them.";

/// Run a vertex, a function, an inline asm statement or a package, and print its outputs and cycles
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
    /// Of a case's `tiles`, the one to trace or profile [default: all are traced, and the slowest is profiled]
    #[arg(long, value_name = "ID")]
    tile: Option<u32>,
    /// Write each output to this directory, as NAME.npy
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The engine. Both give the same results and cycles
    #[arg(long, default_value = "fast", value_parser = values::one_of(ENGINES))]
    engine: Engine,
    #[command(flatten)]
    profile: profile::Options,
    #[command(flatten)]
    package: package::Options,
}

const ENGINES: &[(&[&str], Engine)] = &[(&["fast"], Engine::Fast), (&["strict"], Engine::Strict)];

impl Arguments {
    /// Runs the case and reports on it.
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        if self.is_package()? {
            return self.run_package(common, console);
        }
        let inputs = Inputs::default();
        let case = self.subject.case(common, &inputs)?;
        let program = Program::build(&case, &inputs)?;
        console.diagnostics(&program.warnings);
        let case = case.with_reference(&program)?;
        let mut run = if self.check {
            Run::load_checked(&case, &program)?
        } else {
            Run::load(&case, &program)?
        };
        let mut paths = Vec::from_iter(self.trace.clone());
        for (path, _) in self.arrays(&run.all_outputs())? {
            files::check_output(&path, Kind::Npy, &inputs.paths())?;
            files::check_distinct(&path, &paths)?;
            paths.push(path);
        }
        (self.profile).check(&inputs.paths(), &paths)?;
        if let Some(id) = self.tile {
            if self.trace.is_none() && !self.profile.are_on() {
                let problem = "--tile chooses what --trace or a profile shows, and neither is on";
                return Err(Failure::Usage(problem.to_owned()));
            }
            run.focus(Some(id), self.engine)?;
        }
        let mut profiled = String::new();
        let (mut outcome, mut batch) = (None, Batch::default());
        if let Some(path) = &self.trace {
            files::check_output(path, Kind::Trace, &inputs.paths())?;
            outcome = Some(batch.stream(path, |out| run.clone().finish_traced(out))?);
        }
        if self.profile.are_on() {
            run.focus(self.tile, self.engine)?;
            let (ended, profile) = Profile::of_run(&self.subject.file, &case, &program, &mut run);
            (outcome, profiled) = (Some(ended), self.profile.add(&profile, &mut batch)?);
        }
        let outcome = outcome.unwrap_or_else(|| run.finish(self.engine));
        let mut written = Vec::new();
        if outcome.halt.is_none() {
            for (path, bytes) in self.arrays(&outcome.all_outputs())? {
                batch.add(&path, &bytes)?;
                written.push(path.display().to_string());
            }
        }
        batch.publish()?;

        if console.wants_json() {
            console.json(&RunReport::new(&program, &outcome))?;
        } else {
            let summary = summary::summary(&case, &program, run.map(), &outcome, self.check);
            console.print(&format!("{}{summary}", outcome.printed))?;
        }
        profile::print(&profiled, console)?;
        if !written.is_empty() {
            console.message(&format!("Wrote {}", written.join(", ")));
        } else if self.out.is_some() {
            console.message("The run did not end, so no .npy file was written");
        }
        console.diagnostics(&outcome.diagnostics(&program.image, run.map(), &DiskFiles));
        Failure::reported_if(!outcome.passed())
    }

    /// The files that `--out` asks for.
    fn arrays(&self, outputs: &[Output]) -> Result<Vec<(PathBuf, Vec<u8>)>, Failure> {
        match &self.out {
            None => Ok(Vec::new()),
            Some(_) if outputs.is_empty() => {
                let problem = "--out has nothing to write, because the case has no outputs";
                Err(Failure::Usage(problem.to_owned()))
            }
            Some(directory) => Ok(files::arrays(directory, outputs)?),
        }
    }
}

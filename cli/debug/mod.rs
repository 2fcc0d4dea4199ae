//! `ipu debug`: a prompt with gdb's commands, on the debugger's core.

mod commands;
mod complete;
pub(crate) mod debugger;
mod graph;
mod input;
mod json;
mod prompt;
mod report;
mod script;
pub(crate) mod settings;
pub(crate) mod table;

use std::sync::Arc;

use ipu_asm::DiskFiles;
use ipu_devtools::Program;
use ipu_devtools::debug::{Checks, Session};

pub use self::graph::GraphPrompt;
use self::prompt::Prompt;
pub use self::script::{Script, with_double_dashes};
use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::run::Subject;

const EXAMPLES: &str = "\
Examples:
  ipu debug axpy.toml           Open the prompt; `help` lists the commands
  ipu debug axpy.toml --batch -ex 'break 49 worker 3' -ex run -ex 'info registers'
  ipu debug axpy.toml -x setup.gdb

Under --batch the exit status is 2 if a command was refused, or else 1 if the run, as far as it
got, has a fault, a checker's error or a failed expectation.";

/// Debug a vertex, a function or an inline asm statement, forwards and backwards
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    script: Script,
    /// Of the case's `tiles`, the one to start on [default: the first]
    #[arg(long, value_name = "ID")]
    tile: Option<u32>,
    /// Run the checkers and stop at their findings [default]
    #[arg(long, overrides_with = "no_check")]
    check: bool,
    /// Run without the checkers, which is faster
    #[arg(long)]
    no_check: bool,
}

impl Arguments {
    /// Loads the case and opens the prompt on it.
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let case = self.subject.case(common, &DiskFiles)?;
        let program = match self.no_check {
            true => Program::build(&case, &DiskFiles)?,
            false => Program::build_to_check(&case, &DiskFiles)?,
        };
        console.diagnostics(&program.warnings);
        let checks = match self.no_check {
            true => Checks::Off,
            false => Checks::On,
        };
        let mut session = Session::load(&case, &program, Arc::new(DiskFiles), checks)?;
        if let Some(id) = self.tile {
            (session.switch_tile(id)).map_err(|error| Failure::Usage(error.to_string()))?;
        }
        let mut prompt = Prompt::new(&self.script, console)?;
        prompt.run(&mut session, None)?;

        if console.wants_json() {
            console.json(&json::report(&program, &session, &prompt.exchanges))?;
        }
        if !self.script.is_batch {
            return Ok(());
        }
        prompt.check_refusals()?;
        let has_failed = session.outcome().is_some_and(|outcome| !outcome.passed());
        Failure::reported_if(has_failed || session.findings_so_far().iter().any(|it| it.is_error()))
    }
}

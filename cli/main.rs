//! The `ipu` command: one module for each subcommand.

mod console;
mod failure;
mod files;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
type Target = String; // ipu_isa::Target

use crate::console::Console;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples:
  ipu run axpy.toml             Run a vertex; print its outputs and cycles
  ipu asm axpy.S -o axpy.o      Assemble a kernel
  ipu disasm axpy.o             List its machine code

Exit status: 0 on success, 1 if the code is at fault, 2 for wrong usage or an unreadable file.";

/// Assemble Graphcore IPU code and run it, cycle by cycle.
#[derive(Debug, Parser)]
#[command(name = "ipu", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

/// The options that every subcommand takes.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Common options")]
struct Common {
    /// The chip: ipu1, ipu2 or ipu21 [default: the one that the input names, or else ipu2]
    #[arg(long, global = true, value_name = "CHIP")]
    target: Option<Target>,
    /// Print the result as one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Debug, Subcommand)]
enum Command {}

impl Command {
    fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        match self {}
    }
}

fn main() -> ExitCode {
    let Arguments { command, common } = Arguments::parse();
    let console = Console::new(common.json);
    match command.execute(&common, &console) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(&console),
    }
}

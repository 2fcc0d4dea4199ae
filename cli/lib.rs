//! The `ipu` command: one module for each subcommand.

mod asm;
mod cc;
mod compare;
mod console;
mod dap;
mod debug;
mod disasm;
mod explain;
mod failure;
mod init;
mod link;
mod lsp;
mod operation;
mod preprocessor;
mod profile;
mod run;
mod test;
mod values;
mod wire;

use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

use clap::{Parser, Subcommand};
use ipu_asm::{DiskFiles, ElfError, Files};
use ipu_devtools::files;
use ipu_isa::Target;

use crate::console::Console;
use crate::failure::Failure;

const EXAMPLES: &str = "\
Examples (the axpy files are in examples/axpy):
  ipu run axpy.toml                      Run a vertex; print its outputs and cycles
  ipu run axpy.toml --profile axpy.html  Write a page with the cycles of each line
  ipu debug axpy.toml                    Step through it, forwards and backwards
  ipu init axpy.S axpy.cpp -o mine.toml  Write a starter case
  ipu test kernels/                      Run every case; compare outputs and cycles
  ipu asm axpy.S -o axpy.o               Assemble a kernel
  ipu cc --help                          See how to compile C++
  ipu disasm axpy.o                      List its machine code
  ipu explain f32v2axpy                  Describe an instruction
  ipu lu --random 256x256                Factor a matrix on the emulated chip
  ipu solve A.mtx b.csv                  Solve a linear system, or a least-squares problem

Exit status: 0 on success, 1 if the code or the numbers are at fault,
2 for wrong usage or an unreadable file.";

/// Build Graphcore IPU code, from assembly or C++, and run it, cycle by cycle.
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

impl Common {
    /// Refuses a file that was made for another chip than the one asked for.
    fn check_target(&self, path: &Path, made_for: Target) -> Result<(), Failure> {
        match self.target {
            Some(wanted) if wanted != made_for => Err(Failure::Usage(format!(
                "{} is for {made_for}, not for --target {wanted}",
                path.display()
            ))),
            _ => Ok(()),
        }
    }
}

/// Reads an object or an image with `parse`.
fn read_elf<T>(path: &Path, parse: fn(&[u8]) -> Result<T, ElfError>) -> Result<T, Failure> {
    let bytes = DiskFiles.read(path).map_err(|it| Failure::read(path, it))?;
    parse(&bytes).map_err(|error| match error {
        ElfError::NotElf => {
            let cure = "`ipu asm FILE -o OUT.o` makes one from source";
            Failure::read(path, format!("{error}; {cure}"))
        }
        _ => Failure::read(path, error),
    })
}

#[derive(Debug, Subcommand)]
enum Command {
    Run(run::Arguments),
    Test(test::Arguments),
    Debug(debug::Arguments),
    Dap(dap::Arguments),
    Lsp(lsp::Arguments),
    Compare(compare::Arguments),
    Init(init::Arguments),
    Cc(cc::Arguments),
    Asm(asm::Arguments),
    Link(link::Arguments),
    Disasm(disasm::Arguments),
    Explain(explain::Arguments),
    Lu(operation::lu::Arguments),
    Qr(operation::qr::Arguments),
    Solve(operation::solve::Arguments),
    Histogram(operation::histogram::Arguments),
    Spmm(operation::spmm::Arguments),
}

impl Command {
    fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        match self {
            Self::Run(arguments) => arguments.execute(common, console),
            Self::Test(arguments) => arguments.execute(common, console),
            Self::Debug(arguments) => arguments.execute(common, console),
            Self::Dap(arguments) => arguments.execute(common, console),
            Self::Lsp(arguments) => arguments.execute(common, console),
            Self::Compare(arguments) => arguments.execute(common, console),
            Self::Init(arguments) => arguments.execute(common, console),
            Self::Cc(arguments) => arguments.execute(common, console),
            Self::Asm(arguments) => arguments.execute(common, console),
            Self::Link(arguments) => arguments.execute(common, console),
            Self::Disasm(arguments) => arguments.execute(common, console),
            Self::Explain(arguments) => arguments.execute(common, console),
            Self::Lu(arguments) => arguments.execute(common, console),
            Self::Qr(arguments) => arguments.execute(common, console),
            Self::Solve(arguments) => arguments.execute(common, console),
            Self::Histogram(arguments) => arguments.execute(common, console),
            Self::Spmm(arguments) => arguments.execute(common, console),
        }
    }
}

static WORDS: OnceLock<Vec<OsString>> = OnceLock::new();

/// The command line, after the name of the program.
fn words() -> impl Iterator<Item = &'static OsString> {
    WORDS.get().into_iter().flatten().skip(1)
}

/// Runs the one command of this process, and returns its exit status. `words` begin with the name of
/// the program. Wrong usage and `--help` end the process.
pub fn main(words: Vec<OsString>) -> u8 {
    let words = WORDS.get_or_init(|| words).iter().cloned();
    let Arguments { command, common } = Arguments::parse_from(debug::with_double_dashes(words));
    let console = Console::new(common.json);
    match command.execute(&common, &console) {
        Ok(()) => 0,
        Err(failure) => console.report(failure),
    }
}

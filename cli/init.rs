//! `ipu init`: a first case file for a vertex or an inline statement.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use ipu_asm::DiskFiles;
use ipu_devtools::{Case, Error, Program, Run, Starter, Subject};
use ipu_emulator::Engine;
use ipu_isa::Cycles;
use serde_json::json;

use crate::Common;
use crate::console::Console;
use crate::failure::Failure;
use crate::preprocessor::Preprocessor;

/// How long the new case is tried for.
const TRIAL: Cycles = Cycles(1_000_000);

const EXAMPLES: &str = "\
Examples:
  ipu init axpy.S axpy.cpp -o mine.toml    With the fields of the C++ class
  ipu init axpy.S --vertex Axpy -o a.toml  From assembly alone; you add the fields
  ipu init codelets.cpp --statement 3      An asm statement and its operands";

/// Write a starter case for a vertex or an inline asm statement
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Assembly files, the C++ file that declares the class, or both
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The vertex class or symbol [default: the first]
    #[arg(long, alias = "entry", value_name = "NAME")]
    vertex: Option<String>,
    /// The asm statement, counted from 1
    #[arg(long, value_name = "N", conflicts_with = "vertex")]
    statement: Option<usize>,
    /// The case file, which must not exist [default: the first FILE, with .toml]
    #[arg(short, value_name = "CASE.toml")]
    output: Option<PathBuf>,
    #[command(flatten)]
    preprocessor: Preprocessor,
}

impl Arguments {
    /// Writes the case, and says whether it runs.
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let path = self
            .output
            .unwrap_or_else(|| self.files[0].with_extension("toml"));
        let options = self.preprocessor.options(common.target);
        let subject = self
            .vertex
            .map(Subject::Vertex)
            .or(self.statement.map(Subject::Statement));
        let starter = Starter::new(
            &self.files,
            &subject.unwrap_or_default(),
            &options,
            &DiskFiles,
            &|source| seen_from(&path, source),
        )?;
        create(&path, &starter.text)?;

        let (problem, shown) = (trial(&path).err(), path.display().to_string());
        if console.wants_json() {
            return console
                .json(&json!({ "case": shown, "subject": starter.subject, "problem": problem }));
        }
        let mut report = format!("Wrote {shown}, for {}.\n", starter.subject);
        if starter.choices > 1 {
            report += &format!(
                "It is the first of {}; --vertex or --statement takes another.\n",
                starter.choices
            );
        }
        report += &match problem {
            None => format!("Its data are placeholders. Run it with `ipu run {shown}`.\n"),
            Some(problem) => format!("It needs editing before it runs: {problem}\n"),
        };
        console.print(&report)
    }
}

fn create(path: &Path, text: &str) -> Result<(), Failure> {
    let failure = |source| Failure::Write {
        path: path.into(),
        source,
    };
    let mut file = File::create_new(path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Failure::Usage(format!(
            "{} exists already; choose another name with -o",
            path.display()
        )),
        _ => failure(error),
    })?;
    file.write_all(text.as_bytes()).map_err(|error| {
        let _ = fs::remove_file(path);
        failure(error)
    })
}

/// The path from the directory of `case` to `source`.
fn seen_from(case: &Path, source: &Path) -> PathBuf {
    let directory = Path::new(".").join(case.parent().unwrap_or(Path::new("")));
    let (Ok(directory), Ok(real)) = (directory.canonicalize(), source.canonicalize()) else {
        return source.into();
    };
    let shared = directory
        .iter()
        .zip(&real)
        .take_while(|(a, b)| a == b)
        .count();
    let up = directory.iter().skip(shared).map(|_| "..".as_ref());
    up.chain(real.iter().skip(shared)).collect()
}

/// Why the case does not run to its end.
fn trial(path: &Path) -> Result<(), String> {
    let brief = |error| match error {
        Error::Case(error) => match error.help {
            Some(help) => format!("{}; {help}", error.message),
            None => error.message,
        },
        Error::Code(errors) => errors
            .last()
            .map(|error| error.message.clone())
            .unwrap_or_default(),
        other => other.to_string(),
    };
    let mut case = Case::read(path, &DiskFiles).map_err(brief)?;
    case.max_cycles = TRIAL;
    let program = Program::build(&case, &DiskFiles).map_err(brief)?;
    let mut run = Run::load(&case, &program).map_err(brief)?;
    let outcome = run.finish(Engine::default());
    if let Some(mismatch) = outcome.mismatches.first() {
        return Err(brief(mismatch.diagnostic(&DiskFiles).into()));
    }
    match outcome.halt {
        Some(halt) => Err(halt
            .diagnostic(&program.image, run.map(), &DiskFiles)
            .message),
        None => Ok(()),
    }
}

//! Putting a starter case on disk, and trying it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ipu_asm::{Diagnostic, DiskFiles, Options};
use ipu_emulator::Engine;
use ipu_isa::Cycles;

use super::{Starter, Subject};
use crate::{Case, Error, Program, Run, files};

/// How long the new case is tried for.
const TRIAL: Cycles = Cycles(1_000_000);

/// The report of `ipu init`.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct InitReport {
    /// The path of the new file.
    pub case: String,
    /// What it runs, in words.
    pub subject: String,
    /// Why it does not yet run to its end.
    pub problem: Option<String>,
    /// How many vertices, functions or statements there were to choose from.
    #[serde(skip)]
    pub choices: usize,
}

impl Starter {
    /// Writes a case to `path`, which must not exist, and tries to run it.
    ///
    /// # Errors
    ///
    /// As for [`Starter::new`], or if the file cannot be made.
    pub fn write(
        path: &Path,
        sources: &[PathBuf],
        subject: &Subject,
        options: &Options,
    ) -> Result<InitReport, Error> {
        let relative = |source: &Path| seen_from(path, source);
        let starter = Self::new(sources, subject, options, &DiskFiles, &relative)?;
        let case = path.display().to_string();
        files::create(path, starter.text.as_bytes()).map_err(|error| {
            Diagnostic::error(match error.kind() {
                ErrorKind::AlreadyExists => {
                    format!("{case} exists already; choose another name with -o")
                }
                _ => format!("cannot write {case}: {error}"),
            })
        })?;
        Ok(InitReport {
            case,
            subject: starter.subject,
            problem: trial(path).err(),
            choices: starter.choices,
        })
    }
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
    };
    let mut case = Case::read(path, &DiskFiles).map_err(brief)?;
    case.max_cycles = TRIAL;
    let program = Program::build(&case, &DiskFiles).map_err(brief)?;
    let mut run = Run::load(&case, &program).map_err(brief)?;
    let outcome = run.finish(Engine::default());
    if let Some(mismatch) = outcome.mismatches.first() {
        return Err(brief(mismatch.diagnostic(&DiskFiles).into()));
    }
    outcome.halt.map_or(Ok(()), |halt| Err(halt.to_string()))
}

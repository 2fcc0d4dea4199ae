//! Finding case files, running them in parallel, and blessing their cycle counts.
//!
//! `ipu test` and [`cargo_test`] are two fronts of this one runner.
//!
//! ```no_run
//! use ipu_devtools::suite::{Settings, Status, Suite};
//!
//! let suite = Suite::find(["kernels"])?;
//! let reports = suite.run(&Settings::default(), |report| print!("{}", report.text(false)));
//! assert!(reports.iter().all(|report| report.status() == Status::Passed));
//! # Ok::<(), ipu_devtools::Error>(())
//! ```

mod bless;
mod comparison;
mod edit;
mod file;
mod find;
mod harness;
mod junit;
mod pairing;
mod point;
mod report;
mod shard;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ipu_asm::{Diagnostic, DiskFiles, Files};
use ipu_emulator::Interrupt;
use ipu_isa::Cycles;
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::case::{Case, CaseFile, Overrides};
use crate::error::Error;
pub use comparison::{CompareError, ComparedLine, Comparison, LinePair, Totals};
pub use find::is_case;
pub(crate) use find::{holds_builds, is_case_text, is_passed_over, is_toml};
pub use harness::cargo_test;
pub use junit::write_junit;
pub use report::{CaseReport, PointReport, Problem, ProblemKind, Status};
pub use shard::Shard;

/// How to run the cases.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// What replaces the cases' own settings, and which points to run.
    pub overrides: Overrides,
    /// The cycle limit, in place of each case's.
    pub max_cycles: Option<Cycles>,
    /// What can stop the runs from outside. They then fail.
    pub interrupt: Option<Interrupt>,
    /// Leave the checkers off, and use the fast engine.
    pub unchecked: bool,
    /// Write the cycle counts into the files whose runs are otherwise right.
    ///
    /// A count must hold for the file as it stands, so this is ignored if `overrides` has a
    /// target, a define or a point.
    pub bless: bool,
}

/// Runs all the points of one case file.
pub fn run_file(path: &Path, settings: &Settings) -> CaseReport {
    file::run(path, settings, CaseFile::open)
}

/// A way to open a case file.
type Open = fn(&Path, &dyn Files, &Overrides) -> Result<CaseFile, Error>;

/// Case files, in order of their paths.
#[derive(Clone, Debug)]
pub struct Suite {
    cases: Vec<PathBuf>,
    others: Vec<PathBuf>,
}

impl Suite {
    /// Takes each file as a case, and searches each directory for cases.
    ///
    /// # Errors
    ///
    /// If a path or a directory below it cannot be read, or if there is no case.
    pub fn find(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self, Error> {
        let paths = paths.into_iter().map(|path| path.as_ref().to_owned());
        find::suite(paths.collect())
    }

    /// The case files.
    pub fn cases(&self) -> &[PathBuf] {
        &self.cases
    }

    /// The TOML files that were passed over because they have none of the keys of a case.
    pub fn others(&self) -> &[PathBuf] {
        &self.others
    }

    /// Keeps the cases whose paths contain one of `words`. With no word, it keeps all.
    pub fn filter(&mut self, words: &[String]) {
        let is_wanted = |path: &PathBuf| {
            let path = path.to_string_lossy();
            words.is_empty() || words.iter().any(|word| path.contains(word))
        };
        self.cases.retain(is_wanted);
    }

    /// Keeps one share of the cases.
    pub fn shard(&mut self, shard: Shard) {
        self.cases = shard.of(std::mem::take(&mut self.cases));
    }

    /// A point picks among the runs that the cases list. Only if it picks none does it set values.
    fn opener(&self, overrides: &Overrides, files: &dyn Files) -> Open {
        let lists_it = |path: &PathBuf| {
            CaseFile::open(path, files, overrides).is_ok_and(|it| it.select(overrides).is_ok())
        };
        match overrides.point.is_empty() || self.cases.iter().any(lists_it) {
            true => CaseFile::open,
            false => CaseFile::open_at,
        }
    }

    /// The file and the case of the one run that `settings` selects, as a profile needs.
    ///
    /// # Errors
    ///
    /// If a case file is wrong, or if there is not exactly one run.
    pub fn only_case(
        &self,
        settings: &Settings,
        files: &dyn Files,
    ) -> Result<(&Path, Case), Error> {
        let (mut all, mut overrides) = (Vec::new(), settings.overrides.clone());
        let open = self.opener(&overrides, files);
        for path in &self.cases {
            let file = open(path, files, &overrides)?;
            let points = file.select(&overrides).unwrap_or_default();
            all.extend(points.into_iter().map(|point| (path, point.clone())));
        }
        let [(path, point)] = &all[..] else {
            let example = all.first().map(|(path, point)| match point.is_empty() {
                true => format!("; name one, such as {}", path.display()),
                false => format!("; name one, such as {} --point {point}", path.display()),
            });
            let (count, example) = (all.len(), example.unwrap_or_default());
            let message = format!("a profile is of one run, and {count} are selected{example}");
            return Err(Diagnostic::error(message).into());
        };
        overrides.point = point.clone();
        let mut case = Case::read_with(path, files, &overrides)?;
        case.max_cycles = settings.max_cycles.unwrap_or(case.max_cycles);
        Ok((path, case))
    }

    /// Runs the cases in parallel. `each` gets the reports in order, as soon as they are there.
    pub fn run(&self, settings: &Settings, mut each: impl FnMut(&CaseReport)) -> Vec<CaseReport> {
        let (sender, receiver) = mpsc::channel();
        let open = self.opener(&settings.overrides, &DiskFiles);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let cases = self.cases.iter().enumerate().par_bridge();
                cases.try_for_each(|(index, path)| {
                    sender.send((index, file::run(path, settings, open))).ok()
                })
            });
            let (mut reports, mut early) = (Vec::new(), BTreeMap::new());
            for (index, report) in receiver {
                early.insert(index, report);
                while let Some(report) = early.remove(&reports.len()) {
                    each(&report);
                    reports.push(report);
                }
            }
            reports
        })
    }
}

//! What became of a case file, and of each of its points.

use std::path::PathBuf;
use std::time::Duration;

use ipu_asm::{Diagnostic, Severity};
use ipu_emulator::Printed;
use ipu_isa::Cycles;

use crate::case::Point;
use crate::error::Error;

/// The verdict on a case file. Later ones are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// It has none of the points that were asked for.
    Skipped,
    /// Every point passed.
    Passed,
    /// Its counts were written, and all else was right.
    Blessed,
    /// Its code is at fault.
    Failed,
    /// The file is wrong, or cannot be read or written.
    Broken,
}

impl Status {
    /// How many of `reports` have this verdict.
    pub fn count(self, reports: &[CaseReport]) -> usize {
        reports.iter().filter(|it| it.status() == self).count()
    }

    /// Its name in reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Blessed => "blessed",
            Self::Failed => "failed",
            Self::Broken => "broken",
        }
    }
}

/// The result of one case file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaseReport {
    /// The file.
    pub path: PathBuf,
    /// Its runs, in the order of the sweep. A file that cannot be read has one, with the reason.
    pub points: Vec<PointReport>,
    /// What deserves a look but fails nothing. A warning that many points share is here once.
    pub warnings: Vec<Diagnostic>,
    /// Whether the file was rewritten.
    pub blessed: bool,
    /// The time that it took on the host.
    pub time: Duration,
}

impl CaseReport {
    /// The verdict.
    pub fn status(&self) -> Status {
        let worst = self.points.iter().map(PointReport::status).max();
        match worst.unwrap_or(Status::Skipped) {
            Status::Passed if self.blessed => Status::Blessed,
            status => status,
        }
    }

    /// The name of our compiler, if it made any of the code.
    pub fn compiler(&self) -> Option<&str> {
        self.points
            .iter()
            .find_map(|point| point.compiler.as_deref())
    }

    pub(super) fn warn(&mut self, warning: Diagnostic) {
        let is_same = |old: &Diagnostic| match &warning.at {
            Some(_) => old.at == warning.at && old.help == warning.help,
            None => old.message == warning.message,
        };
        if !self.warnings.iter().any(is_same) {
            self.warnings.push(warning);
        }
    }
}

/// The result of one run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PointReport {
    /// Its place in the sweep.
    pub point: Point,
    /// Its count, if it reached its end.
    pub cycles: Option<Cycles>,
    /// The count that the file had for it.
    pub expected_cycles: Option<Cycles>,
    /// The name of our compiler, if it made any of the code.
    pub compiler: Option<String>,
    /// What `printf` wrote.
    pub printed: Printed,
    /// Why it failed.
    pub problems: Vec<Problem>,
    /// A shell command that runs it alone.
    pub command: String,
}

impl PointReport {
    /// Whether it passed, failed or is broken.
    pub fn status(&self) -> Status {
        let status = |problem: &Problem| match problem.kind {
            ProblemKind::Case => Status::Broken,
            _ => Status::Failed,
        };
        let worst = self.problems.iter().map(status).max();
        worst.unwrap_or(Status::Passed)
    }

    pub(super) fn fail(&mut self, kind: ProblemKind, diagnostic: Diagnostic) {
        self.problems.push(Problem { kind, diagnostic });
    }

    pub(super) fn cannot_run(&mut self, error: Error) {
        match error {
            Error::Case(diagnostic) => self.fail(ProblemKind::Case, *diagnostic),
            Error::Code(diagnostics) => {
                let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
                for diagnostic in diagnostics.into_iter().filter(is_error) {
                    self.fail(ProblemKind::Code, diagnostic);
                }
            }
        }
    }
}

/// One reason why a run failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problem {
    /// Its kind.
    pub kind: ProblemKind,
    /// The whole story.
    pub diagnostic: Diagnostic,
}

/// The kinds of [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProblemKind {
    /// The case is wrong, or a file cannot be read or written.
    Case,
    /// The code does not assemble or link.
    Code,
    /// A hardware fault, or the cycle limit.
    Fault,
    /// An error that a checker found.
    Finding(ipu_check::Kind),
    /// A mistake in an exchange or at a barrier, by its name.
    Mishap(&'static str),
    /// An output is wrong.
    Output,
    /// The count is not that of the file, or the file's table lacks it.
    Cycles,
    /// The count is over the budget.
    Budget,
}

impl ProblemKind {
    /// Its name in reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Case => "case",
            Self::Code => "code",
            Self::Fault => "fault",
            Self::Finding(kind) => kind.name(),
            Self::Mishap(name) => name,
            Self::Output => "output",
            Self::Cycles => "cycles",
            Self::Budget => "budget",
        }
    }
}

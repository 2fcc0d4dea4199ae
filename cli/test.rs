//! `ipu test`: many cases, under the checkers, against their outputs and cycles.

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use ipu_asm::Diagnostic;
use ipu_devtools::files::{self, Batch, Inputs, Kind};
use ipu_devtools::profile::Profile;
use ipu_devtools::report::SuiteReport;
use ipu_devtools::suite::{self, CaseReport, ProblemKind, Settings, Shard, Status, Suite};
use ipu_devtools::{Point, Program, Run};
use ipu_host::numbers::counted;
use ipu_isa::Cycles;

use crate::console::{self, Console};
use crate::failure::Failure;
use crate::preprocessor::Preprocessor;
use crate::{Common, profile};

const EXAMPLES: &str = "\
Examples:
  ipu test kernels/                          Run every case below a directory
  ipu test kernels/ --bless                  Write the cycle counts into the cases
  ipu test kernels/ --filter axpy            Only the cases with `axpy` in their paths
  ipu test sweep.toml --point n=13           Only some points of a sweep
  ipu test axpy.toml --profile axpy.html     Also profile it, if it is one run
  ipu test . --shard 2/4 --junit report.xml  A quarter of the cases, with a report for CI

Exit status: 0 if all pass, 1 if a case fails, 2 if a case file is wrong or there is none.";

/// Run cases under the checkers, and compare their outputs and cycles
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Case files, and directories to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Write the cycle counts into the cases that are right in all else
    #[arg(long, conflicts_with_all = ["point", "defines", "no_check"])]
    bless: bool,
    /// Run only the cases whose paths contain this text; may be repeated
    #[arg(long, short = 'k', value_name = "TEXT")]
    filter: Vec<String>,
    /// Run only the points of sweeps that have these values, such as n=13,target=ipu1
    #[arg(long, value_name = "NAME=VALUE,...")]
    point: Option<Point>,
    /// Run only share K of N, counted from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write a JUnit XML report to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Leave out the cases that pass with nothing to say
    #[arg(long, short)]
    quiet: bool,
    /// Leave the checkers off
    #[arg(long)]
    no_check: bool,
    /// Stop each run after this many cycles [default: the case's, or else 1000000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_cycles: Option<u64>,
    #[command(flatten)]
    preprocessor: Preprocessor,
    #[command(flatten)]
    profile: profile::Options,
}

impl Arguments {
    /// Runs the cases and reports on them.
    pub fn execute(self, common: &Common, console: &Console) -> Result<(), Failure> {
        let (settings, start) = (self.settings(common)?, Instant::now());
        let suite = self.suite(console)?;
        let junit = self.junit.as_slice();
        (junit.iter())
            .try_for_each(|path| files::check_output(path, Kind::Junit, suite.cases()))?;
        let mut batch = Batch::default();
        let mut profiled = String::new();
        if self.profile.are_on() {
            let inputs = Inputs::default();
            let (path, case) = suite.only_case(&settings, &inputs)?;
            let program = Program::build(&case, &inputs)?;
            (self.profile).check(&[&inputs.paths(), suite.cases()].concat(), junit)?;
            let mut run = Run::load(&case, &program)?;
            run.focus(None, Default::default())?;
            let (_, profile) = Profile::of_run(path, &case, &program, &mut run);
            profiled = self.profile.add(&profile, &mut batch)?;
        }
        let color = console::takes_color(&io::stdout());
        let mut printed = Ok(());
        let reports = suite.run(&settings, |report| {
            let is_dull = report.status() <= Status::Passed && report.warnings.is_empty();
            if printed.is_ok() && !console.wants_json() && !(self.quiet && is_dull) {
                printed = console.print(&report.text(color));
            }
        });
        printed?;
        let worst = reports.iter().map(CaseReport::status).max();
        if worst == Some(Status::Skipped) {
            return Err(Failure::Usage(
                "no case has a point with the values that --point and --target ask for".to_owned(),
            ));
        }
        if let Some(path) = &self.junit {
            batch.stream(path, |out| suite::write_junit(&reports, out))?;
        }
        batch.publish()?;
        match console.wants_json() {
            true => console.json(&SuiteReport::new(&suite, &reports))?,
            false => console.print(&summary(&reports, self.bless))?,
        }
        profile::print(&profiled, console)?;
        console.message(&format!(
            "Finished in {:.2} s",
            start.elapsed().as_secs_f64()
        ));
        match worst {
            Some(Status::Broken) => Err(Failure::Usage("not every case could be used".to_owned())),
            Some(Status::Failed) => Err(Failure::Reported),
            _ => Ok(()),
        }
    }

    fn settings(&self, common: &Common) -> Result<Settings, Failure> {
        if self.bless && common.target.is_some() {
            let message = "--bless stores the counts of a case as it is written, so it takes no --target; give the case a `target`, or sweep it";
            return Err(Failure::Usage(message.to_owned()));
        }
        let mut settings = Settings::default();
        settings.overrides = self.preprocessor.overrides(common.target);
        settings.overrides.point = self.point.clone().unwrap_or_default();
        settings.max_cycles = self.max_cycles.map(Cycles);
        settings.unchecked = self.no_check;
        settings.bless = self.bless;
        Ok(settings)
    }

    fn suite(&self, console: &Console) -> Result<Suite, Failure> {
        let mut suite = Suite::find(&self.paths)?;
        for path in suite.others() {
            let message = format!("passing over {}, which is not a case", path.display());
            console.diagnostics(&[Diagnostic::warning(message)]);
        }
        suite.filter(&self.filter);
        if suite.cases().is_empty() {
            let words = self.filter.join("` or `");
            return Err(Failure::Usage(format!("no case has `{words}` in its path")));
        }
        if let Some(shard) = self.shard {
            let all = suite.cases().len();
            suite.shard(shard);
            let mine = suite.cases().len();
            console.message(&format!(
                "Shard {shard} has {mine} of {}",
                counted(all, "case")
            ));
        }
        Ok(suite)
    }
}

const STATUSES: [Status; 5] = [
    Status::Passed,
    Status::Blessed,
    Status::Failed,
    Status::Broken,
    Status::Skipped,
];

fn summary(reports: &[CaseReport], was_blessing: bool) -> String {
    let counts = STATUSES.map(|status| (status.count(reports), status));
    let shown = counts
        .iter()
        .filter(|it| it.0 > 0 || (reports.is_empty() && it.1 == Status::Passed));
    let mut parts: Vec<_> = shown.map(|(n, it)| format!("{n} {}", it.name())).collect();
    let warnings: usize = reports.iter().map(|report| report.warnings.len()).sum();
    parts.extend((warnings > 0).then(|| counted(warnings, "warning")));
    let points = || reports.iter().flat_map(|report| &report.points);
    let mut text = format!(
        "\n{}, {}: {}\n",
        counted(reports.len(), "case"),
        counted(points().count(), "run"),
        parts.join(", ")
    );
    let mut problems = points().flat_map(|point| &point.problems);
    if !was_blessing && problems.any(|problem| problem.kind == ProblemKind::Cycles) {
        text += "If the new counts are what you meant, --bless writes them into the cases.\n";
    }
    text
}

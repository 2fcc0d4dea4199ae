//! Running all the points of one case file.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use ipu_asm::{Diagnostic, DiskFiles};
use ipu_emulator::TIMING_VERSION;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::point::{Bench, Judged};
use super::report::{CaseReport, PointReport, Status};
use super::{Open, Settings, bless, text};
use crate::build::Programs;
use crate::case::CaseFile;
use crate::compare::CompilerChange;

pub(super) fn run(path: &Path, settings: &Settings, open: Open) -> CaseReport {
    let start = Instant::now();
    let mut report = CaseReport {
        path: path.into(),
        points: Vec::new(),
        warnings: Vec::new(),
        blessed: false,
        time: Duration::ZERO,
    };
    match open(path, &DiskFiles, &settings.overrides) {
        Ok(file) => run_points(&file, settings, &mut report),
        Err(error) => {
            let mut point = PointReport::default();
            point.cannot_run(error);
            report.points.push(point);
        }
    }
    for point in &mut report.points {
        point.command = text::command(path, &point.point, settings);
    }
    report.time = start.elapsed();
    report
}

fn run_points(file: &CaseFile, settings: &Settings, report: &mut CaseReport) {
    let overrides = &settings.overrides;
    let Ok(points) = file.select(overrides) else {
        return;
    };
    let bench = Bench {
        file,
        settings,
        programs: Programs::default(),
    };
    let judged: Vec<_> = points.into_par_iter().map(|it| bench.judge(it)).collect();
    let count = judged.iter().find_map(|point| point.count.clone());
    let other_model =
        (count.as_ref().and_then(|it| it.timing_model)).filter(|&it| it != TIMING_VERSION);
    let expects_outputs = judged.iter().any(|point| point.expects_outputs);
    let has_outputs = judged.iter().any(|point| point.has_outputs);
    let unchecked = judged.iter().flat_map(|point| &point.unchecked);
    let unchecked: BTreeSet<_> = unchecked.cloned().collect();
    let has_budget = judged.iter().any(|point| point.has_budget);
    for Judged {
        report: point,
        warnings,
        ..
    } in judged
    {
        report.points.push(point);
        warnings.into_iter().for_each(|it| report.warn(it));
    }

    let other_compiler = (count.as_ref()).and_then(|it| CompilerChange::of(it, report.compiler()));
    let is_misnamed = count.is_some_and(|it| it.compiler.as_deref() != report.compiler());
    let has_counts = (report.points.iter()).any(|point| point.expected_cycles.is_some());
    let unused = (file.counts.as_ref()).map_or(0, |counts| counts.unused(&file.points));
    let is_whole =
        overrides.target.is_none() && overrides.defines.is_empty() && overrides.point.is_empty();
    // A budget alone says that the exact count is free to change.
    let is_pinned = has_counts || file.counts.is_some() || !has_budget;
    if settings.bless && is_whole && is_pinned {
        bless::file(
            file,
            report,
            other_model.is_some() || is_misnamed || unused > 0,
        );
    }

    let status = report.status();
    let uncounted = report
        .points
        .iter()
        .filter(|it| it.expected_cycles.is_none());
    let uncounted = uncounted.count();
    let mut warn = |message: String, cure| report.warn(Diagnostic::warning(message).help(cure));
    if let (Status::Passed, Some(model)) = (status, other_model) {
        let message = format!(
            "the cycles were blessed under timing model {model}, and still hold under model {TIMING_VERSION}"
        );
        warn(message, "`ipu test --bless` records that");
    }
    if let (Status::Passed, Some(change)) = (status, other_compiler) {
        let message = format!("the cycles still hold, but they were {change}");
        warn(message, "`ipu test --bless` records that");
    }
    if status == Status::Passed && unused > 0 {
        let message = format!("the sweep has no point for {unused} of the counts");
        warn(message, "`ipu test --bless` removes them");
    }
    if status == Status::Passed && file.counts.is_some() && uncounted > 0 {
        let message = format!(
            "the cycles of {uncounted} points at the start of an element or of memory are not pinned"
        );
        warn(message, "`ipu test --bless` adds them");
    }
    if !matches!(status, Status::Passed | Status::Blessed) {
        return;
    }
    if bench.programs.ignore_defines() {
        let message = "the code is the same for all the values that the sweep gives `defines`";
        warn(message.into(), "check the names of the macros");
    }
    let cure = "say what the outputs must be under `[expect]`, and list working space in `scratch`";
    if status == Status::Passed && !expects_outputs && !has_counts && !has_budget {
        warn(
            "this case expects nothing, so no output was checked: only a fault or a checker can fail it".into(),
            "say what the outputs must be under `[expect]`; `ipu test --bless` adds the cycles",
        );
    } else if !expects_outputs && (has_outputs || status == Status::Blessed) {
        let message = "no output was checked: this case expects no output, so its count may be that of a wrong result";
        warn(message.into(), cure);
    } else if !unchecked.is_empty() {
        let names = Vec::from_iter(unchecked).join(", ");
        warn(
            format!("not every output was checked: nothing is expected of {names}"),
            cure,
        );
    }
}

//! Deciding which cycle counts a case file gets, and replacing the file.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use ipu_asm::Diagnostic;
use ipu_isa::Cycles;

use super::edit::{self, NewCounts};
use super::report::{CaseReport, PointReport, ProblemKind};
use crate::case::{CaseFile, Point};
use crate::error::Error;

/// Writes the counts of `report` if they, or what is stored with them, are out of date.
pub(super) fn file(file: &CaseFile, report: &mut CaseReport, is_stale: bool) {
    let is_right = |point: &PointReport| point.cycles == point.expected_cycles;
    if !is_stale && report.points.iter().all(is_right) {
        return;
    }
    let mut problems = report.points.iter().flat_map(|point| &point.problems);
    if problems.any(|problem| problem.kind != ProblemKind::Cycles) {
        let message = "not blessed: only a case that is right in all else gets new counts";
        return report.warn(Diagnostic::warning(message));
    }
    if file.computes_cycles() && !report.points.iter().all(is_right) {
        let message = "not blessed: `cycles` is a formula; correct it, or remove it to get counts";
        return report.warn(Diagnostic::warning(message));
    }
    let measured = report
        .points
        .iter()
        .filter_map(|it| Some((&it.point, it.cycles?)));
    let counts = counts(file, &measured.collect::<Vec<_>>());
    match rewrite(&report.path, &file.bytes, &counts, report.compiler()) {
        Ok(()) => {
            report.blessed = true;
            (report.points.iter_mut()).for_each(|point| point.problems.clear());
        }
        Err(error) => {
            let error =
                Diagnostic::error(format!("cannot bless {}: {error}", report.path.display()));
            report.points[0].cannot_run(Error::from(error));
        }
    }
}

/// The counts by as few parameters as they depend on. A table keeps its keys if they will do.
fn counts(file: &CaseFile, measured: &[(&Point, Cycles)]) -> NewCounts {
    if file.computes_cycles() {
        return NewCounts::Unchanged;
    }
    let mut names = measured[0].0.names();
    let old = file.counts.as_ref().map(|counts| counts.names());
    let old = old.filter(|old| !old.is_empty() && old.iter().all(|name| names.contains(name)));
    if let Some(table) = old.and_then(|old| table(measured, &old)) {
        return NewCounts::Table(table);
    }
    for name in names.clone().into_iter().rev() {
        let fewer: Vec<_> = names.iter().copied().filter(|&it| it != name).collect();
        if table(measured, &fewer).is_some() {
            names = fewer;
        }
    }
    match table(measured, &names).filter(|_| !names.is_empty()) {
        Some(table) => NewCounts::Table(table),
        None => NewCounts::One(measured[0].1),
    }
}

/// `None` if two points that agree in these parameters differ in their counts.
fn table(measured: &[(&Point, Cycles)], names: &[&str]) -> Option<Vec<(Point, Cycles)>> {
    let (mut known, mut rows) = (HashMap::new(), Vec::new());
    for &(point, cycles) in measured {
        let key = point.project(names);
        match known.insert(key.clone(), cycles) {
            None => rows.push((key, cycles)),
            Some(other) if other != cycles => return None,
            Some(_) => {}
        }
    }
    Some(rows)
}

/// Replaces the file in one step, so that it never holds a part of the new text.
fn rewrite(path: &Path, old: &[u8], counts: &NewCounts, compiler: Option<&str>) -> io::Result<()> {
    let text = str::from_utf8(old).map_err(|_| io::Error::other("it is not UTF-8 text"))?;
    let text = edit::with_counts(text, counts, compiler).ok_or_else(|| {
        io::Error::other("its layout has no place for the counts; write `[expect]` as a table")
    })?;
    let path = path.canonicalize()?;
    let metadata = fs::metadata(&path)?;
    if !metadata.is_file() || metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    if fs::read(&path)? != old {
        return Err(io::Error::other("it was changed while it ran"));
    }
    draft.persist(&path).map(drop).map_err(|error| error.error)
}

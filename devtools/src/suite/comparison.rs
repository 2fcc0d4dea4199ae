//! The cycles of two versions of a kernel, with their lines side by side.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use ipu_asm::Diagnostic;
use serde::Serialize;
use similar::{Algorithm, capture_diff_slices};

use super::pairing::{Pairing, Pairings, Side};
use crate::profile::{Line, Profile, SourceFile};
use crate::{Error, Overrides, Point};

/// The report of `ipu compare`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The point where the change is largest.
    #[serde(flatten)]
    pub largest: Totals,
    /// The lines that ran there, in either version.
    pub lines: Vec<LinePair>,
    /// Every point that the two sweeps share.
    pub points: Vec<Totals>,
    /// The name of our compiler, if it made any of the old version's code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_compiler: Option<String>,
    /// The same for the new version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_compiler: Option<String>,
    /// What is amiss with the runs. An error means a wrong result.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

/// The cycles of both versions at one point.
#[derive(Clone, Debug, Serialize)]
pub struct Totals {
    /// The parameters of both.
    #[serde(serialize_with = "crate::report::as_text")]
    pub point: Point,
    /// The count of the old version.
    pub old_cycles: u64,
    /// That of the new one.
    pub new_cycles: u64,
}

/// A line that ran in either version.
#[derive(Clone, Debug, Serialize)]
pub struct LinePair {
    /// The line in the old version, unless it is new or did not run there.
    pub old: Option<ComparedLine>,
    /// The same in the new version.
    pub new: Option<ComparedLine>,
}

/// A source line of one version.
#[derive(Clone, Debug, Serialize)]
pub struct ComparedLine {
    /// Its file.
    pub file: String,
    /// Its number.
    pub line: u32,
    /// Its text.
    pub text: String,
    /// Its own cycles.
    pub cycles: u64,
}

/// Why two versions cannot be compared.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CompareError {
    /// A case is wrong or does not assemble, or the two share no point.
    #[error(transparent)]
    Case(#[from] Error),
    /// A run did not end, so it has no count.
    #[error("{0}")]
    Halted(String),
}

impl Comparison {
    /// Runs both case files at the shared points that `overrides` ask for.
    pub fn run(old: &Path, new: &Path, overrides: &Overrides) -> Result<Self, CompareError> {
        let sides = [Side::open(old, overrides)?, Side::open(new, overrides)?];
        let all = Pairings::run(&sides[0], &sides[1])?;
        let diagnostics = judge(&all, [old, new])?;
        let change = |pair: &&Pairing| pair.runs[0].1.cycles.0.abs_diff(pair.runs[1].1.cycles.0);
        let largest = all.pairs.iter().min_by_key(|pair| Reverse(change(pair)));
        let largest = largest.unwrap_or(&all.pairs[0]);
        let totals = |pair: &Pairing| Totals {
            point: pair.point.clone(),
            old_cycles: pair.runs[0].1.cycles.0,
            new_cycles: pair.runs[1].1.cycles.0,
        };
        let profile = |side: usize, path| sides[side].profile(path, &largest.runs[side].0);
        let (old, new) = (profile(0, old)?, profile(1, new)?);
        Ok(Self {
            largest: totals(largest),
            lines: LinePair::all(&old, &new),
            old_compiler: old.compiler,
            new_compiler: new.compiler,
            points: all.pairs.iter().map(totals).collect(),
            diagnostics,
        })
    }
}

fn judge(all: &Pairings, paths: [&Path; 2]) -> Result<Vec<Diagnostic>, CompareError> {
    let mut said = Vec::new();
    for (side, path) in paths.map(Path::display).into_iter().enumerate() {
        let runs = || all.pairs.iter().map(|pair| &pair.runs[side]);
        if let Some((point, halt)) = runs().find_map(|(at, run)| Some((at, run.halt.as_ref()?))) {
            let message = format!("{path}{}: {halt}", point.suffix());
            return Err(CompareError::Halted(message));
        }
        let mut mishaps = runs().flat_map(|(at, run)| run.mishaps.iter().map(move |it| (at, it)));
        if let Some((point, mishap)) = mishaps.find(|it| it.1.is_error()) {
            said.push(Diagnostic::error(format!(
                "{path}{}: {mishap}",
                point.suffix()
            )));
        }
        let wrong = runs().flat_map(|(at, run)| run.mismatches.iter().map(move |it| (at, it)));
        if let Some((point, mismatch)) = wrong.min_by_key(|it| !it.1.is_wrong_result()) {
            let message = format!("{path}{}: {mismatch}", point.suffix());
            said.push(match mismatch.is_wrong_result() {
                true => Diagnostic::error(message),
                false => Diagnostic::warning(message),
            });
        }
        if let unpaired @ 1.. = all.unpaired[side] {
            said.push(Diagnostic::warning(format!(
                "the other case lacks {unpaired} of the points of {path}, which are left out"
            )));
        }
    }
    let mut named = BTreeSet::new();
    for pair in &all.pairs {
        for name in pair.changed.iter().filter(|&name| named.insert(name)) {
            let at = pair.point.suffix();
            let message = format!("the two versions give different values of `{name}`{at}");
            said.push(Diagnostic::warning(message));
        }
    }
    Ok(said)
}

impl LinePair {
    /// Matches the lines that ran by their text, as `diff` does, but for spacing and `//` comments.
    pub fn all(old: &Profile, new: &Profile) -> Vec<Self> {
        let [old, new] = [old, new].map(|profile| Vec::from_iter(profile.lines()));
        let code = |(_, line): &(_, &Line)| -> String {
            let before_comment = line.text.split("//").next().unwrap_or_default();
            before_comment.split_whitespace().collect()
        };
        let compared = |(file, line): (&SourceFile, &Line)| ComparedLine {
            file: file.path.clone(),
            line: line.number,
            text: line.text.clone(),
            cycles: line.own.cycles().0,
        };
        let [before, after] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(code)));
        let edits = capture_diff_slices(Algorithm::Myers, &before, &after);
        let changes = edits.iter().flat_map(|it| it.iter_changes(&before, &after));
        Vec::from_iter(changes.map(|change| Self {
            old: change.old_index().map(|index| compared(old[index])),
            new: change.new_index().map(|index| compared(new[index])),
        }))
    }
}

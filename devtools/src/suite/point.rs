//! Running one point of a case file, and judging it.

use ipu_asm::{Diagnostic, DiskFiles, Severity};
use ipu_emulator::Engine;
use ipu_isa::abi::Shape;

use super::Settings;
use super::report::{PointReport, ProblemKind};
use crate::build::Programs;
use crate::case::{
    Case, CaseFile, Counts, DEFAULT_PLACEMENT, Expect, ExpectedField, Origin, PLACEMENT, Point,
};
use crate::compare::{self, Mismatch};
use crate::error::Result;
use crate::halt::Reason;
use crate::locals::Locals;
use crate::outcome::Outcome;
use crate::run::Run;

/// A point's report, and what the verdict on its file needs besides.
#[derive(Default)]
pub(super) struct Judged {
    pub(super) report: PointReport,
    pub(super) warnings: Vec<Diagnostic>,
    /// What it expects, as far as its count is concerned.
    pub(super) count: Option<Expect>,
    /// Some value of an output was held against an expected one.
    pub(super) expects_outputs: bool,
    pub(super) has_outputs: bool,
    /// The results in memory, as a message names them, of which nothing is expected.
    pub(super) unchecked: Vec<String>,
    pub(super) has_budget: bool,
}

/// What the points of one file share.
pub(super) struct Bench<'a> {
    pub(super) file: &'a CaseFile,
    pub(super) settings: &'a Settings,
    pub(super) programs: Programs,
}

impl Bench<'_> {
    pub(super) fn judge(&self, point: &Point) -> Judged {
        let mut judged = Judged::default();
        judged.report.point = point.clone();
        if let Err(error) = self.run(point, &mut judged) {
            judged.report.cannot_run(error);
        }
        judged
    }

    fn case(&self, point: &Point) -> Result<Case> {
        let mut case = (self.file).case(point, &DiskFiles, &self.settings.overrides)?;
        case.max_cycles = self.settings.max_cycles.unwrap_or(case.max_cycles);
        case.interrupt.clone_from(&self.settings.interrupt);
        Ok(case)
    }

    fn run(&self, point: &Point, judged: &mut Judged) -> Result<()> {
        let case = self.case(point)?;
        let Judged {
            report, warnings, ..
        } = judged;
        report.expected_cycles = case.expect.cycles;
        judged.count = case.expect.cycles.map(|_| case.expect.of_count());
        judged.has_budget = case.expect.budget.is_some();
        let program = self.programs.get(&case, &DiskFiles)?;
        report.compiler.clone_from(&program.compiler);
        warnings.extend_from_slice(&program.warnings);
        let case = case.with_reference(&program)?;
        let by_tile = case.by_tile();
        let mut expected = by_tile.iter().flat_map(|own| own.expect.outputs());
        judged.expects_outputs = expected.any(|it| !it.data.bytes().is_empty());

        // The checkers can take many times as long to find that a loop never ends.
        let mut run = Run::load(&case, &program)?;
        let mut outcome = run.finish(Engine::Fast);
        let reason = outcome.halt.as_ref().map(|halt| &halt.reason);
        if !self.settings.unchecked && !matches!(reason, Some(Reason::CycleLimit(_))) {
            outcome = Run::load_checked(&case, &program)?.finish(Engine::Fast);
        } else if let Some(locals) =
            Locals::of(&case, &program).filter(|_| !self.settings.unchecked)
        {
            locals.check(&mut outcome);
        }

        report.printed = std::mem::take(&mut outcome.printed);
        let findings = (outcome.findings.iter())
            .map(|it| (ProblemKind::Finding(it.kind), it.diagnostic(&DiskFiles)));
        let mishaps = (outcome.mishaps.iter())
            .map(|it| (ProblemKind::Mishap(it.kind()), it.diagnostic(&DiskFiles)));
        for (kind, diagnostic) in findings.chain(mishaps) {
            match diagnostic.severity == Severity::Error {
                true => report.fail(kind, diagnostic),
                false if point.is_empty() => warnings.push(diagnostic),
                false => warnings.push(diagnostic.note(format!("at the point {point}"), None)),
            }
        }
        for mismatch in &outcome.mismatches {
            let kind = match mismatch {
                Mismatch::Cycles { .. } => ProblemKind::Cycles,
                Mismatch::Budget { .. } => ProblemKind::Budget,
                Mismatch::Field { .. } => ProblemKind::Output,
                Mismatch::PastFields { .. } => ProblemKind::Finding(ipu_check::Kind::OutOfBounds),
            };
            report.fail(kind, mismatch.diagnostic(&DiskFiles));
        }
        if let Some(halt) = &outcome.halt {
            let diagnostic = halt.diagnostic(&program.image, run.map(), &DiskFiles);
            let kind = match &halt.reason {
                Reason::Mishap(mishap) => ProblemKind::Mishap(mishap.kind()),
                _ => ProblemKind::Fault,
            };
            report.fail(kind, diagnostic);
            return Ok(());
        }
        report.cycles = Some(outcome.cycles);
        for (case, (tile, outputs)) in by_tile.iter().zip(outcome.outputs_by_tile()) {
            let is_output = |name: &String| outputs.iter().any(|it| it.name == *name);
            for field in case.columns().iter() {
                let name = &field.name.value;
                if is_output(name) && !case.is_scratch(name) {
                    judged.has_outputs = true;
                    // A statement also leaves its counters and pointers in registers.
                    let is_result =
                        program.statement.is_none() || field.ty.shape != Shape::Value(1);
                    if is_result && !case.expects(name) && !field.data.bytes().is_empty() {
                        let place = tile.map_or(String::new(), |id| format!(" on tile {id}"));
                        judged.unchecked.push(format!("`{name}`{place}"));
                    }
                }
            }
        }
        let lacks_count = |counts: &Counts| {
            case.expect.cycles.is_none() && (counts.has_starts() || !case.arrangement.is_start())
        };
        if self.file.counts.as_ref().is_some_and(lacks_count) {
            let cycles = outcome.cycles;
            let message = format!("the run took {cycles} cycles, and the case has no count for it");
            report.fail(ProblemKind::Cycles, Diagnostic::error(message));
        }
        for mismatch in self.moved_outputs(&case, &outcome)? {
            let message = format!("{mismatch}, as with the default placement");
            report.fail(ProblemKind::Output, Diagnostic::error(message));
        }
        Ok(())
    }

    /// An output of which the case expects nothing must at least not depend on the placement.
    fn moved_outputs(&self, case: &Case, outcome: &Outcome) -> Result<Vec<Mismatch>> {
        let is_open = |case: &Case, name: &str| {
            let mut packed = (case.fields.iter())
                .filter(|it| matches!(it.origin, Origin::Packed(_)) || case.is_temporary(it));
            !packed.any(|it| it.name.value == name) && !case.expects(name) && !case.is_scratch(name)
        };
        if (case.point.get(PLACEMENT)).is_none_or(|name| name == DEFAULT_PLACEMENT) {
            return Ok(Vec::new());
        }
        let (cases, moved) = (case.by_tile(), outcome.outputs_by_tile());
        let mut tiles = cases.iter().zip(&moved);
        if !tiles.any(|(case, (_, all))| all.iter().any(|it| is_open(case, &it.name))) {
            return Ok(Vec::new());
        }
        let unmoved = self.case(&case.point.with(PLACEMENT, DEFAULT_PLACEMENT))?;
        let unmoved =
            Run::load(&unmoved, &*self.programs.get(&unmoved, &DiskFiles)?)?.finish(Engine::Fast);
        if unmoved.halt.is_some() {
            return Ok(Vec::new());
        }
        let mut mismatches = Vec::new();
        for ((case, (tile, now)), (_, before)) in
            cases.iter().zip(moved).zip(unmoved.outputs_by_tile())
        {
            let pairs = before.iter().zip(now);
            for (was, is) in
                pairs.filter(|(was, is)| is_open(case, &is.name) && was.data != is.data)
            {
                let expected = ExpectedField {
                    tolerance: (case.expect.tolerance).filter(|_| was.data.scalar().is_float()),
                    name: was.clone().of_tile(tile).name.into(),
                    data: was.data.clone(),
                };
                mismatches.extend(compare::field(&expected, &is.data, None));
            }
        }
        Ok(mismatches)
    }
}

//! The second run of a checked case, which finds what is wrong with the local variables of its C++.
//!
//! The optimiser erases such faults from the real code, so the case also runs on a checking build.
//! Only the findings about locals are kept from that.

use ipu_asm::{Diagnostic, Files};
use ipu_check::{Kind, Severity, Site};
use ipu_emulator::{Context, Engine};
use ipu_isa::Cycles;

use crate::build::Program;
use crate::case::Case;
use crate::check::Finding;
use crate::error::Result;
use crate::halt::{Halt, Reason};
use crate::outcome::Outcome;
use crate::run::Run;

/// The checking build may take this many times the cycles of the real one, and `LEAST` more.
const SLOWDOWN: u64 = 200;
const LEAST: u64 = 6_000_000;
/// The cycles in which the debugger looks for a fault before it opens.
const DEBUGGER_LOOKS_AHEAD: u64 = 100_000_000;

/// A case and its real code.
#[derive(Clone, Debug)]
pub(crate) struct Locals {
    case: Case,
    program: Program,
}

impl Locals {
    /// `None` if nothing was compiled.
    pub(crate) fn of(case: &Case, program: &Program) -> Option<Self> {
        program.checking.as_ref().map(|_| Self {
            case: case.clone(),
            program: program.clone(),
        })
    }

    /// Adds its findings to the outcome of the real code. They come first, as they are the causes.
    pub(crate) fn check(&self, outcome: &mut Outcome) {
        let mut findings = self
            .find(outcome)
            .unwrap_or_else(|why| vec![self.unchecked(&why)]);
        let is_new = |real: &Finding| {
            let is_same = |it: &Finding| (it.kind, &it.line) == (real.kind, &real.line);
            !findings.iter().any(is_same)
        };
        outcome.findings.retain(is_new);
        findings.append(&mut outcome.findings);
        outcome.findings = findings;
    }

    /// An error says why the check is not complete.
    fn find(&self, real: &Outcome) -> std::result::Result<Vec<Finding>, String> {
        let built = self.program.checking_build();
        let Some(program) = built.map_err(|why| format!("cannot be made: {why}"))? else {
            return Ok(Vec::new());
        };
        let mut case = self.case.clone();
        // A loop that never ends may be the optimiser's answer to an early fault.
        let cycles = match real.halt.as_ref().map(|it| &it.reason) {
            Some(Reason::CycleLimit(_)) => 0,
            _ => real.cycles.0,
        };
        case.max_cycles = Cycles(cycles.saturating_mul(SLOWDOWN).saturating_add(LEAST));
        let mut run = Run::load_checked(&case, &program)
            .map_err(|error| format!("cannot be loaded: {}", error.reason()))?;
        let Outcome {
            mut findings, halt, ..
        } = run.finish(Engine::Fast);
        findings.retain(|it| it.local.is_some());
        for finding in findings.iter_mut().filter(|_| case.optimize) {
            let help = finding.found.help.get_or_insert_default();
            *help += "; with `optimize = 0` in the case, the debugger stops here";
        }
        match halt.filter(|_| findings.is_empty() && real.halt.is_none()) {
            None => Ok(findings),
            Some(Halt {
                reason: Reason::Fault(cause),
                ..
            }) => Err(format!("stopped at a fault: {cause}")),
            Some(_) => Err(format!("did not end in {} cycles", case.max_cycles)),
        }
    }

    fn unchecked(&self, why: &str) -> Finding {
        let site = Site::new(Context::WORKERS[0], self.program.entry, Cycles(0));
        let message =
            format!("the local variables are not fully checked, because the checking build {why}");
        let mut found = ipu_check::Finding::error(Kind::Unchecked, site, message);
        found.severity = Severity::Warning;
        Finding::new(found, &self.program.image)
    }
}

impl Program {
    /// The same as [`Program::build`], for a debugger whose checkers are on. If the case has
    /// `optimize = 0` and a fault in a local variable, this is the checking build, in which the
    /// debugger can stop at that fault. A warning then says so.
    ///
    /// # Errors
    ///
    /// As for [`Program::build`].
    pub fn build_to_check(case: &Case, files: &dyn Files) -> Result<Self> {
        let real = Self::build(case, files)?;
        let Some(Ok(Some(mut checking))) = (!case.optimize).then(|| real.checking_build()) else {
            return Ok(real);
        };
        let mut short = case.clone();
        short.max_cycles = short.max_cycles.min(Cycles(DEBUGGER_LOOKS_AHEAD));
        let outcome = Run::load_checked(&short, &checking).map(|mut it| it.finish(Engine::Fast));
        if !outcome.is_ok_and(|it| it.findings.iter().any(|it| it.local.is_some())) {
            return Ok(real);
        }
        checking.warnings.push(Diagnostic::warning(
            "a local variable is misused, so this is the checking build, which takes more cycles",
        ));
        Ok(checking)
    }
}

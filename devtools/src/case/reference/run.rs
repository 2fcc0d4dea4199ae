//! Running a reference, and making its outputs the expected ones.

use std::borrow::Cow;
use std::ops::ControlFlow;

use ipu_asm::{Diagnostic, DiskFiles, Severity};
use ipu_emulator::{Engine, Issue, Observer, Passes, Round, Tile};
use ipu_isa::Address;
use ipu_isa::abi::Shape;

use super::fields::Subject;
use super::{ReferenceProgram, blame, not_independent};
use crate::build::Program;
use crate::case::{Case, ExpectedField, Located, metadata};
use crate::data::Output;
use crate::error::{Error, Result};
use crate::halt::Reason;
use crate::load::load;
use crate::run::Run;
use crate::screen::Screen;

impl Case {
    /// The case with the outputs of its reference among its expectations. The reference runs unless
    /// they are there already.
    ///
    /// # Errors
    ///
    /// If the reference has other fields, does not run cleanly, or runs the code under test.
    pub fn with_reference(&self, program: &Program) -> Result<Cow<'_, Self>> {
        let pending = self.expect.reference.as_ref();
        let Some(reference) = pending.filter(|it| it.outputs.is_none()) else {
            return Ok(Cow::Borrowed(self));
        };
        let name = &reference.name;
        let code = program.reference.as_ref();
        let Some(code) = code.filter(|it| it.name == name.value) else {
            return name.fail("the program was not built from a case with this reference");
        };
        let loaded = load(self, program)?;
        let outputs = loaded.outputs.iter().flat_map(|it| it.read(&loaded.tile));
        let outputs = Vec::from_iter(outputs.map(|it| it.name));
        let subject = Subject {
            case: self,
            outputs: &outputs,
            name,
        };
        let mut given = code.run(&subject.case_of(code)?, name)?;
        // Metadata is `scratch` for the checkers, but it says what the bytes of its field mean.
        given.retain(|Output { name, .. }| {
            let field = name.strip_suffix(metadata::SUFFIX).unwrap_or(name);
            outputs.contains(name) && !self.is_scratch(field)
        });
        subject.check_covered(&given, program)?;

        let expected = given.into_iter().map(|Output { name: output, data }| {
            let own = reference.tolerances.iter().find(|it| it.0 == output);
            let shared = (self.expect.tolerance).filter(|_| data.scalar().is_float());
            ExpectedField {
                tolerance: own.map(|it| it.1).or(shared),
                name: name.with(output),
                data,
            }
        });
        let mut reference = reference.clone();
        reference.outputs = Some(expected.collect());
        let mut case = self.clone();
        case.expect.reference = Some(reference);
        Ok(Cow::Owned(case))
    }
}

impl Subject<'_> {
    /// Refuses a reference that would leave a result unchecked.
    fn check_covered(&self, given: &[Output], program: &Program) -> Result<()> {
        let name = &self.name.value;
        for field in self.case.columns().iter() {
            let output = &field.name.value;
            // A statement also leaves its counters in registers.
            let is_counter = program.statement.is_some() && field.ty.shape == Shape::Value(1);
            let is_result =
                self.outputs.contains(output) && !is_counter && !self.is_optional(field);
            if is_result && given.iter().all(|it| it.name != *output) {
                let message = format!("the reference `{name}` cannot write the output `{output}`");
                let help = "make it writable in the reference, or an input in the case";
                return Err(self.name.error(message).help(help).into());
            }
        }
        if given.is_empty() {
            let message = format!("the reference `{name}` gives no output, so it checks nothing");
            return self.name.fail(message);
        }
        Ok(())
    }
}

impl ReferenceProgram {
    /// Always under the checkers: a value that was never set would pass for an expected zero.
    fn run(&self, case: &Case, name: &Located<String>) -> Result<Vec<Output>> {
        let unloaded = |error| blame(name, "cannot be loaded", error);
        // The checkers can take many times as long to find that a loop never ends.
        let mut run = Run::load(case, &self.program).map_err(unloaded)?;
        let mut outcome = run.finish(Engine::Fast);
        let reason = outcome.halt.as_ref().map(|halt| &halt.reason);
        if !matches!(reason, Some(Reason::CycleLimit(_))) {
            run = Run::load_checked(case, &self.program).map_err(unloaded)?;
            let ended = run.finish_screened(&mut Avoid(&self.forbidden));
            outcome = ended.ok_or_else(|| not_independent(name, "runs"))?;
        }
        let problems = outcome.diagnostics(&self.program.image, run.map(), &DiskFiles);
        if problems.is_empty() {
            return Ok(outcome.outputs);
        }
        let as_error = |mut problem: Diagnostic| {
            problem.severity = Severity::Error;
            problem
        };
        let problems = Error::Code(problems.into_iter().map(as_error).collect());
        Err(blame(name, "is at fault", problems))
    }
}

/// Stops a run before it issues from one of these addresses.
#[derive(Clone)]
struct Avoid<'a>(&'a [Address]);

impl Observer for Avoid<'_> {
    fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
        match self.0.contains(&issue.pc) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

impl Screen for Avoid<'_> {
    fn ignores(&mut self, round: &Round) -> bool {
        !self.0.contains(&round.issue.pc)
    }

    fn ignores_passes(&mut self, passes: &Passes) -> bool {
        !passes.body.iter().any(|issue| self.0.contains(&issue.pc))
    }
}

//! Starting, stepping and running the tile.

use ipu_devtools::Mishap;
use ipu_devtools::debug::{Direction, Session, StepKind, StopReason};
use serde_json::json;

use super::adapter::{Adapter, NOT_LAUNCHED};
use super::background::{Interruption, Work};
use super::client::Category;
use super::ids;
use super::request::{self, Filter, Granularity, Motion, Ticket};

impl Adapter {
    pub(super) fn start(&mut self) {
        match &self.debuggee {
            Some(debuggee) if debuggee.stops_on_entry => self.announce(),
            Some(_) => self.resume(Direction::Forward),
            None => {}
        }
    }

    pub(super) fn go(&mut self, ticket: &Ticket, motion: Motion, request: &request::MoveArguments) {
        let (debuggee, context) = match (
            &mut self.debuggee,
            ids::context_of_thread(request.thread_id),
        ) {
            (Some(debuggee), Ok(context)) => (debuggee, context),
            (None, _) => return self.client.respond(ticket, Err(NOT_LAUNCHED.to_owned())),
            (_, Err(message)) => return self.client.respond(ticket, Err(message)),
        };
        let (step, direction) = plan(motion, request.granularity);
        let body = (motion == Motion::Continue).then(|| json!({ "allThreadsContinued": true }));
        self.client.respond(ticket, Ok(body.unwrap_or_default()));
        let is_final = step.is_none() || debuggee.session.is_finished();
        if direction == Direction::Forward && is_final && debuggee.is_spent {
            return self.exit();
        }
        let Some(step) = step else {
            return self.resume(direction);
        };
        debuggee.session.select(context);
        match self.busy(Work::Whole, |session| session.step(step, direction)) {
            None | Some((_, Some(Interruption::Leaving))) => {}
            Some((Ok(_), _)) => self.announce(),
            Some((Err(error), _)) => {
                self.client.output(Category::Console, &error.to_string());
                self.stopped(json!({ "reason": "step", "description": error.to_string() }));
            }
        }
    }

    fn resume(&mut self, direction: Direction) {
        loop {
            let work = |session: &mut Session| session.resume(direction);
            let Some((stop, interruption)) = self.busy(Work::Resumable, work) else {
                return;
            };
            let is_debugged = (self.debuggee.as_ref()).is_some_and(|it| it.is_debugged);
            let stops_at_end = is_debugged && self.stops_at_end();
            match (stop.reason, interruption) {
                (_, Some(Interruption::Leaving)) => return,
                (StopReason::Interrupted, Some(Interruption::Breakpoints)) => {
                    while let Some(input) = self.inbox.take_deferred() {
                        self.take(input);
                    }
                }
                (StopReason::Trap(_), None) if !is_debugged => {}
                (StopReason::Halted(_), _) if !is_debugged => return self.exit(),
                (StopReason::Finished, _) if !stops_at_end => return self.exit(),
                _ => return self.announce(),
            }
        }
    }

    fn stops_at_end(&self) -> bool {
        let outcome = (self.debuggee.as_ref()).and_then(|it| it.session.outcome());
        let is_unexpected = outcome
            .is_some_and(|it| !it.mismatches.is_empty() || it.mishaps.iter().any(Mishap::is_error));
        self.filters.contains(&Filter::End)
            || (is_unexpected && self.filters.contains(&Filter::Mismatch))
    }
}

/// The step that a request asks for, unless it asks to run on.
fn plan(motion: Motion, granularity: Option<Granularity>) -> (Option<StepKind>, Direction) {
    let (into, over) = match granularity {
        Some(Granularity::Instruction) => (StepKind::Instruction, StepKind::OverInstruction),
        _ => (StepKind::Line, StepKind::OverLine),
    };
    match motion {
        Motion::Continue => (None, Direction::Forward),
        Motion::ReverseContinue => (None, Direction::Backward),
        Motion::Next => (Some(over), Direction::Forward),
        Motion::StepIn => (Some(into), Direction::Forward),
        Motion::StepOut => (Some(StepKind::Out), Direction::Forward),
        Motion::StepBack => (Some(into), Direction::Backward),
    }
}

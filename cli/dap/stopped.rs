//! Telling the client why the tile has stopped, or how its run has ended.

use ipu_asm::{Diagnostic, DiskFiles};
use ipu_devtools::debug::{Checks, StopReason, Touch, TouchedValue};
use ipu_emulator::AccessKind;
use serde_json::{Value, json};

use super::adapter::Adapter;
use super::client::Category;
use super::debuggee::Debuggee;
use super::ids;

/// A fault, a trap, some findings or unexpected results.
#[derive(Debug)]
pub(super) struct Exception {
    id: String,
    diagnostics: Vec<Diagnostic>,
}

impl Exception {
    fn summary(&self) -> String {
        let messages: Vec<_> = self.diagnostics.iter().map(|it| &*it.message).collect();
        messages.join("\n")
    }

    pub(super) fn info(&self) -> Value {
        let stories: Vec<_> = self.diagnostics.iter().map(|it| it.render(false)).collect();
        json!({
            "exceptionId": self.id,
            "description": self.summary(),
            "breakMode": "always",
            "details": { "stackTrace": stories.join("\n\n") },
        })
    }
}

impl Debuggee {
    pub(super) fn exception(&self) -> Option<Exception> {
        let info = self.session.info();
        let (id, diagnostics) = match &self.session.stop().reason {
            StopReason::Halted(halt) => {
                let diagnostic = halt.diagnostic(&info.image, &info.map, &DiskFiles);
                (halt.kind(), vec![diagnostic])
            }
            StopReason::Findings(findings) => {
                let id = findings.first()?.kind.name().to_owned();
                let diagnostics = findings.iter().map(|it| it.diagnostic(&DiskFiles));
                (id, diagnostics.collect())
            }
            StopReason::Trap(operand) => {
                let message = format!("the next instruction is `trap {operand}`");
                ("trap".to_owned(), vec![Diagnostic::warning(message)])
            }
            StopReason::Finished => {
                let outcome = self.session.outcome()?;
                let mishaps = outcome.mishaps.iter().filter(|it| it.is_error());
                let id = mishaps.clone().next().map_or("mismatch", |it| it.kind());
                let mismatches = outcome.mismatches.iter();
                let diagnostics = (mishaps.map(|it| it.diagnostic(&DiskFiles)))
                    .chain(mismatches.map(|it| Diagnostic::error(it.to_string())));
                (id.to_owned(), diagnostics.collect())
            }
            _ => return None,
        };
        (!diagnostics.is_empty()).then_some(Exception { id, diagnostics })
    }

    fn touch(&self, touch: &Touch) -> String {
        let Touch { context, cycle, .. } = touch;
        let TouchedValue { name, old, new, .. } = self.view(*context).describe_touch(touch);
        let locate = |pc| {
            let line = self.program.image.line_at(pc);
            line.map_or(pc.to_string(), ToString::to_string)
        };
        let mut at = locate(touch.pc);
        if let Some(sender) = touch.transfer.as_ref().and_then(|it| it.sender) {
            let (tile, site) = (sender.tile, sender.site);
            at += &format!(
                "; tile {tile} sent it in cycle {} at {}",
                site.cycle,
                locate(site.pc)
            );
        }
        match touch.kind {
            AccessKind::Store => {
                format!("{context} writes {name}: {old} -> {new}, in cycle {cycle} at {at}")
            }
            _ => format!("{context} reads {name}: {old}, in cycle {cycle} at {at}"),
        }
    }
}

impl Adapter {
    /// Reports the session's latest stop, and explains it in the console.
    pub(super) fn announce(&mut self) {
        self.report_stop(true);
    }

    /// Passes on what `printf` has written since the last stop.
    fn show_output(&mut self) {
        let printed = (self.debuggee.as_mut()).map(|it| it.session.new_output().to_string());
        if let Some(text) = printed.filter(|text| !text.is_empty()) {
            self.client.output(Category::Stdout, &text);
        }
    }

    pub(super) fn report_stop(&mut self, explains: bool) {
        self.show_output();
        let Some(debuggee) = &mut self.debuggee else {
            return;
        };
        for ended in debuggee.session.take_ended_watchpoints() {
            if explains {
                self.client.output(Category::Console, &ended.to_string());
            }
            if let Some(body) = self.breakpoints.end(ended.id) {
                self.client.event(
                    "breakpoint",
                    json!({ "reason": "removed", "breakpoint": body }),
                );
            }
        }
        let stop = debuggee.session.stop().clone();
        debuggee.is_spent = matches!(stop.reason, StopReason::Halted(_) | StopReason::Finished);
        if let Some(exception) = debuggee.exception() {
            if explains {
                self.client.diagnostics(&exception.diagnostics);
            }
            let (description, text) = (&exception.id, exception.summary());
            let body = json!({ "reason": "exception", "description": description, "text": text });
            return self.stopped(body);
        }
        let (reason, hits, remark) = match stop.reason {
            StopReason::Start => ("entry", None, None),
            StopReason::Interrupted => ("pause", None, None),
            StopReason::Breakpoint(ids) => {
                let (hits, reason) = self.breakpoints.hit(&ids);
                (reason, Some(hits), None)
            }
            StopReason::BadCondition(id, why) => {
                let (hits, reason) = self.breakpoints.hit(&[id]);
                (
                    reason,
                    Some(hits),
                    Some(format!("the breakpoint's condition failed: {why}")),
                )
            }
            StopReason::Watchpoint(touches) => {
                let (ids, lines): (Vec<_>, Vec<_>) =
                    (touches.iter().map(|(id, it)| (*id, debuggee.touch(it)))).unzip();
                let (hits, _) = self.breakpoints.hit(&ids);
                ("data breakpoint", Some(hits), Some(lines.join("\n")))
            }
            StopReason::FrameEnded => ("data breakpoint", None, None),
            StopReason::Finished => {
                // The session's clock also counts the launch code's last cycles.
                let outcome = debuggee.session.outcome();
                let cycles = outcome.map_or(stop.cycle, |outcome| outcome.cycles);
                let remark = format!("the run has ended after {cycles} cycles");
                ("step", None, Some(remark))
            }
            _ => ("step", None, None),
        };
        if explains && let Some(remark) = &remark {
            self.client.output(Category::Console, remark);
        }
        self.stopped(json!({ "reason": reason, "hitBreakpointIds": hits, "text": remark }));
    }

    pub(super) fn stopped(&mut self, mut body: Value) {
        if let Some(debuggee) = &self.debuggee {
            body["threadId"] = json!(ids::thread(debuggee.session.selected()));
            body["allThreadsStopped"] = json!(true);
            self.client.event("stopped", body);
        }
    }

    /// Says that the tile has left its stop, though no request of the client asked for that.
    pub(super) fn continued(&mut self) {
        if let Some(debuggee) = &self.debuggee {
            let thread = ids::thread(debuggee.session.selected());
            let body = json!({ "threadId": thread, "allThreadsContinued": true });
            self.client.event("continued", body);
        }
    }

    /// Ends the launch with the report and the exit status of `ipu run`.
    pub(super) fn exit(&mut self) {
        self.show_output();
        let Some(debuggee) = self.debuggee.take() else {
            return;
        };
        let Debuggee {
            case,
            program,
            session,
            ..
        } = &debuggee;
        let outcome = session.outcome();
        if let Some(outcome) = outcome {
            let (map, is_checked) = (&session.info().map, session.checks() == Checks::On);
            let summary = crate::run::summary::summary(case, program, map, outcome, is_checked);
            self.client.output(Category::Stdout, &summary);
            let problems = outcome.diagnostics(&program.image, map, &DiskFiles);
            self.client.diagnostics(&problems);
        }
        let has_failed = !outcome.is_some_and(|outcome| outcome.passed());
        self.client
            .event("exited", json!({ "exitCode": u8::from(has_failed) }));
        self.client.event("terminated", Value::Null);
    }
}

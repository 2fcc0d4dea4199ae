//! What the debugger says when the session has stopped.

use ipu_devtools::debug::{BreakpointId, FrameKind, StackFrame, StopReason, Touch, TouchedValue};
use ipu_devtools::{Finding, Halt};
use ipu_emulator::{AccessKind, Status};
use ipu_host::numbers::counted;
use ipu_isa::Address;

use super::debugger::Debugger;
use crate::run::summary;

/// How much a stop says about its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The context, the cycle, the symbol and the file, and then the line.
    Place,
    /// Only the line and the cycle, unless the rest has changed.
    Line,
    /// The same, and the instruction.
    Instruction,
}

/// A source line after its number.
pub fn numbered(number: u32, text: &str) -> String {
    format!("{number:<5}{}", text.trim_end().replace('\t', "    "))
}

impl Debugger<'_> {
    pub fn introduce(&mut self, is_terminal: bool) {
        self.say(self.subject());
        if is_terminal && !std::mem::replace(&mut self.settings.is_greeted, true) {
            self.say("`help` lists the commands, which are gdb's.");
        }
        match self.session.stop().reason {
            StopReason::Start => self.report(&StopReason::Arrived, Detail::Place),
            _ => self.report_stop(Detail::Place),
        }
    }

    /// What is being debugged.
    pub fn subject(&self) -> String {
        let (info, tile) = (self.session.info(), self.session.tile());
        let vertex = info.vertex_of(tile, self.session.selected());
        let name = vertex.map_or("a compute set", |vertex| &vertex.name);
        match self.save.is_some() || self.session.chip_outcome().is_some() {
            true => format!(
                "Debugging {name} on tile {} of an {}.",
                info.tile,
                tile.target()
            ),
            false => format!("Debugging {name} on {}.", tile.target()),
        }
    }

    pub fn report_stop(&mut self, detail: Detail) {
        self.report(&self.session.stop().reason.clone(), detail);
    }

    pub fn report(&mut self, reason: &StopReason, detail: Detail) {
        self.page = None;
        let printed = self.session.new_output().to_string();
        printed.lines().for_each(|line| self.say(line));
        for ended in self.session.take_ended_watchpoints() {
            self.say(ended);
        }
        let context = self.session.selected();
        let cause = match reason {
            StopReason::Finished => return self.show_end(),
            StopReason::Halted(halt) => {
                self.show_halt(halt);
                "Stopped".to_owned()
            }
            StopReason::Findings(findings) => {
                self.show_findings(findings);
                "Stopped".to_owned()
            }
            StopReason::Watchpoint(touches) => {
                for (id, touch) in touches {
                    self.show_touch(&format!("Watchpoint {id}: "), touch);
                }
                let is_before = touches.iter().all(|it| it.1.cycle == self.session.cycle());
                if is_before && self.session.selected_index() == 0 {
                    // Going backwards, the line just shown is the one that the context is at.
                    self.say(format!(
                        "Stopped before it, at cycle {}.",
                        self.session.cycle()
                    ));
                    self.heading.clear();
                    return self.show_displays();
                }
                format!("Stopped {} it", if is_before { "before" } else { "after" })
            }
            StopReason::Breakpoint(ids) if !ids.is_empty() => self.name_breakpoints(ids),
            StopReason::BadCondition(id, reason) => {
                self.say(format!("The condition of breakpoint {id} fails: {reason}"));
                format!("Breakpoint {id}")
            }
            StopReason::FrameEnded => "Stopped".to_owned(),
            StopReason::Start => "Start of the run".to_owned(),
            StopReason::Trap(operand) => format!("Trap {operand}"),
            StopReason::Interrupted => {
                self.was_interrupted = true;
                "Interrupted".to_owned()
            }
            StopReason::Exited if self.session.tile().status(context) != Status::Idle => {
                "First instruction".to_owned()
            }
            _ => String::new(),
        };
        self.show_place(detail, &cause);
        self.show_displays();
    }

    fn name_breakpoints(&self, ids: &[BreakpointId]) -> String {
        let numbers: Vec<_> = ids.iter().map(ToString::to_string).collect();
        match ids {
            [id] if self.session.breakpoint(*id).is_err() => format!("Temporary breakpoint {id}"),
            [id] => format!("Breakpoint {id}"),
            _ => format!("Breakpoints {}", numbers.join(" and ")),
        }
    }

    /// Says where the selected context is, after the cause of the stop if there is one.
    pub fn show_place(&mut self, detail: Detail, cause: &str) {
        let (context, cycle) = (self.session.selected(), self.session.cycle());
        let state = self.view().state();
        let lead = match cause {
            "" => format!("[{context}, cycle {cycle}]"),
            _ => format!("{cause}: [{context}, cycle {cycle}]"),
        };
        let Some(code) = state.code else {
            self.heading.clear();
            return self.say(format!("{lead} {}", state.doing));
        };
        let (index, frame) = (self.session.selected_index(), self.session.selected_frame());
        let heading = frame.line.as_ref().map_or(String::new(), |line| {
            let scope = frame.name.split('+').next().unwrap_or_default();
            format!("{context} {scope} {}", line.file)
        });
        let is_known = std::mem::replace(&mut self.heading, heading) == self.heading;
        let doing = match state.status {
            Status::Running => String::new(),
            _ => format!(", {}", state.doing),
        };
        let line = frame.line.as_ref().zip(self.text_of(&frame));
        let line = line.map(|(line, text)| numbered(line.line, &text));
        match &line {
            Some(line) if is_known && cause.is_empty() && detail != Detail::Place => {
                self.say(format!("{line:<47} [cycle {cycle}{doing}]"));
            }
            _ => {
                let callee = self.session.frames(context).take(index).last();
                let callee = callee.map_or(String::new(), |it| format!(", in {}", it.name));
                self.say(format!(
                    "{lead} {}{callee}{doing}",
                    self.locate_frame(&frame)
                ));
                line.iter().for_each(|line| self.say(line));
            }
        }
        // A line of assembly shows only one half of a bundle that is written over several.
        let is_bundle = code.words.len() > 1 && !frame.is_compiled;
        if detail == Detail::Instruction || line.is_none() || is_bundle {
            self.tabulate(&[self.code_row(&code, false)]);
        }
    }

    /// The same as `locate`, for a frame that may be outside the innermost at its instruction.
    fn locate_frame(&self, frame: &StackFrame) -> String {
        match &frame.line {
            Some(line) if frame.kind != FrameKind::Macro => format!("{} at {line}", frame.name),
            _ => self.locate(frame.scope.pc),
        }
    }

    /// `loop+8 at axpy.S:14`, or as much of that as is known. In a macro, the function's own line follows.
    pub fn locate(&self, pc: Address) -> String {
        let frames = self.view().frames(pc);
        let own = frames.iter().position(|frame| !frame.is_macro);
        let call = match own {
            None | Some(0) => String::new(),
            Some(index) => format!(", from {}:{}", frames[index].file, frames[index].line),
        };
        match (frames.first(), self.view().describe_address(pc)) {
            (Some(frame), _) => format!("{} at {}:{}{call}", frame.name, frame.file, frame.line),
            (None, Some(name)) => format!("{pc} <{name}>"),
            (None, None) => pc.to_string(),
        }
    }

    fn line_at(&self, pc: Address) -> Option<String> {
        let frame = self.view().frames(pc).into_iter().next()?;
        Some(numbered(frame.line, &frame.text?))
    }

    pub fn show_touch(&mut self, lead: &str, touch: &Touch) {
        let view = self.view().of(touch.context);
        let TouchedValue { name, old, new, .. } = view.describe_touch(touch);
        let line = self.line_at(touch.pc);
        let (context, cycle, code) = (touch.context, touch.cycle, self.locate(touch.pc));
        let verb = match (touch.kind, &touch.transfer) {
            (AccessKind::Store, None) => "written",
            (AccessKind::Store, Some(_)) => "received",
            (_, None) => "read",
            (_, Some(_)) => "sent",
        };
        self.say(format!(
            "{lead}{name} was {verb} by {context} at cycle {cycle}, in {code}"
        ));
        line.iter().for_each(|line| self.say(line));
        if let Some(sender) = touch.transfer.as_ref().and_then(|it| it.sender) {
            let (tile, address, site) = (sender.tile, sender.address, sender.site);
            let (cycle, code) = (site.cycle, self.locate(site.pc));
            self.say(format!(
                "Tile {tile} sent it from {address} at cycle {cycle}, in {code}"
            ));
            self.line_at(site.pc).iter().for_each(|line| self.say(line));
        }
        match touch.kind {
            AccessKind::Store => self.say(format!("Old value = {old}\nNew value = {new}")),
            _ => self.say(format!("Value = {old}")),
        }
    }

    pub fn show_findings(&mut self, findings: &[Finding]) {
        for finding in findings {
            self.say(
                finding
                    .diagnostic(&*self.session.info().files)
                    .render(false),
            );
        }
    }

    fn show_mishaps(&mut self) {
        let all = self
            .session
            .outcome()
            .into_iter()
            .flat_map(|it| &it.mishaps);
        let files = &*self.session.info().files;
        for diagnostic in Vec::from_iter(all.map(|it| it.diagnostic(files))) {
            self.say(diagnostic.render(false));
        }
    }

    fn show_halt(&mut self, halt: &Halt) {
        self.show_mishaps();
        let info = self.session.info();
        let diagnostic = halt.diagnostic(&info.image, &info.map, &*info.files);
        self.say(diagnostic.render(false));
    }

    fn show_end(&mut self) {
        self.heading.clear();
        let Some(outcome) = self.session.outcome().cloned() else {
            let cycles = self.session.cycle();
            self.say(format!("The tile has finished after {cycles} cycles."));
            return self.say(match self.session.keep_breakpoints().any_is_enabled() {
                true => {
                    "`continue` runs the graph to the next breakpoint, and `detach` to the end."
                }
                false => "`continue` goes on to the next vertex, and `detach` to the end.",
            });
        };
        self.say(format!(
            "The run has finished after {} cycles.",
            outcome.cycles
        ));
        for line in summary::outputs(&outcome) {
            self.say(line);
        }
        self.show_mishaps();
        for mismatch in &outcome.mismatches {
            self.say(format!("Not as expected: {mismatch}"));
        }
        if !outcome.findings.is_empty() {
            let findings = counted(outcome.findings.len(), "finding");
            self.say(format!(
                "The checkers made {findings}; see `info findings`."
            ));
        }
    }
}

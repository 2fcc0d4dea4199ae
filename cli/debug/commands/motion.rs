//! The commands that move through the run, or to another context.

use std::sync::atomic::Ordering;

use ipu_devtools::debug::{Direction, SessionError, StepKind, StopReason};
use ipu_emulator::{Context, Status};
use ipu_isa::Cycles;

use super::words;
use crate::debug::debugger::{Answer, Debugger, Leave, refuse};
use crate::debug::report::Detail;
use crate::debug::table::{self, COMMANDS};

impl Debugger<'_> {
    pub fn run(&mut self) -> Answer {
        // At the start there is nothing to undo, and what has been set there is meant for this run.
        match self.session.cycle() {
            Cycles(0) => self.session.go_to(Cycles(0)),
            _ => self.session.restart(),
        };
        self.session.resume(Direction::Forward);
        self.report_stop(Detail::Place);
        Ok(())
    }

    pub fn start(&mut self) -> Answer {
        self.session.restart();
        self.report_stop(Detail::Place);
        Ok(())
    }

    pub fn resume(&mut self, direction: Direction, count: &str) -> Answer {
        let count = words::count(count)?;
        if direction == Direction::Forward && self.save.is_some() && self.session.is_finished() {
            self.leave = Some(Leave::Continue);
            return Ok(());
        }
        for left in (0..count).rev() {
            let reason = self.session.resume(direction).reason;
            let is_hit = matches!(
                reason,
                StopReason::Breakpoint(_) | StopReason::Watchpoint(_)
            );
            if left == 0 || !is_hit || self.is_interrupted() {
                break;
            }
        }
        self.report_stop(Detail::Place);
        Ok(())
    }

    pub fn step(&mut self, step: StepKind, direction: Direction, count: &str) -> Answer {
        let count = words::count(count)?;
        if direction == Direction::Forward && self.session.is_finished() {
            return Err(SessionError::Ended.into());
        }
        for left in (0..count).rev() {
            let reason = self.session.step(step, direction)?.reason;
            if left == 0 || reason != StopReason::Arrived || self.is_interrupted() {
                break;
            }
        }
        self.report_stop(match step {
            StepKind::Line | StepKind::OverLine => Detail::Line,
            StepKind::Instruction | StepKind::OverInstruction | StepKind::Cycle => {
                Detail::Instruction
            }
            _ => Detail::Place,
        });
        Ok(())
    }

    /// Leaves the loop, or else steps a line; or runs to a location.
    pub fn until(&mut self, direction: Direction, location: &str) -> Answer {
        if !location.is_empty() {
            let id = self.session.break_at(&self.location(location)?)?;
            self.session.breakpoint_mut(id)?.context = Some(self.session.selected());
            let mut stop = self.session.resume(direction);
            self.session.delete(id)?;
            if let StopReason::Breakpoint(ids) = &mut stop.reason {
                ids.retain(|&other| other != id);
            }
            self.report(&stop.reason, Detail::Place);
            return Ok(());
        }
        match self.session.step(StepKind::OutOfLoop, direction) {
            Err(SessionError::NoLoop(_)) => return self.step(StepKind::OverLine, direction, ""),
            moved => moved?,
        };
        self.report_stop(Detail::Place);
        Ok(())
    }

    pub fn go_to(&mut self, text: &str) -> Answer {
        let now = self.session.cycle().0;
        let cycle = match (text, text.strip_prefix('+'), text.strip_prefix('-')) {
            ("start" | "begin", ..) => 0,
            ("end", ..) => u64::MAX,
            (_, Some(later), _) => now.saturating_add(words::number(later, "cycle count")?),
            (_, _, Some(earlier)) => now.saturating_sub(words::number(earlier, "cycle count")?),
            _ => words::number(text, "cycle")?,
        };
        self.session.go_to(Cycles(cycle));
        self.report_stop(Detail::Place);
        Ok(())
    }

    pub fn select(&mut self, name: &str) -> Answer {
        if let ("apply", rest) = words::split(name) {
            return self.apply_to_all(rest);
        }
        if !name.is_empty() {
            self.session.select(words::context(name)?);
        }
        self.show_place(Detail::Place, "");
        Ok(())
    }

    /// `thread apply all COMMAND`, for the contexts that are at work.
    fn apply_to_all(&mut self, text: &str) -> Answer {
        let line = match words::split(text) {
            ("all", line) if !line.is_empty() => line,
            _ => return refuse("usage: thread apply all COMMAND"),
        };
        let command = COMMANDS.find(table::split(line).0)?;
        if !command.looks() {
            let name = command.name();
            return refuse(format!(
                "`thread apply` is for looking and changing, not for `{name}`"
            ));
        }
        let (selected, frame) = (self.session.selected(), self.session.selected_index());
        let mut contexts = Context::ALL.to_vec();
        contexts.retain(|&it| it == selected || self.session.tile().status(it) != Status::Idle);
        let (mut refusal, mut is_obeyed) = (None, false);
        for context in contexts {
            self.session.select(context);
            self.say(format!("[{context}]"));
            // The supervisor lacks many of a worker's registers, which is no mistake.
            match self.execute(line) {
                Ok(()) => is_obeyed = true,
                Err(reason) => self.say(format!("<{}>", refusal.insert(reason).0)),
            }
        }
        self.session.select(selected);
        self.session.select_frame(frame)?;
        refusal.filter(|_| !is_obeyed).map_or(Ok(()), Err)
    }

    /// Ends the session, if it is one of a graph's or the user quits.
    pub fn leave(&mut self, leave: Leave) -> Answer {
        if leave != Leave::Quit && self.save.is_none() {
            return refuse("no graph is running; this command is for an operation's `--debug`");
        }
        self.leave = Some(leave);
        Ok(())
    }

    /// Whether Ctrl-C came between two moves, where the session could not see it.
    fn is_interrupted(&mut self) -> bool {
        self.was_interrupted = self.session.interrupt_flag().swap(false, Ordering::Relaxed);
        self.was_interrupted
    }
}

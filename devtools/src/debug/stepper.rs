//! Deciding, from one context's issues, where its step ends.

use std::ops::Range;

use ipu_emulator::{Context, Status};
use ipu_isa::Address;

use super::code::Code;
use super::scan::Flow;
use super::{Direction, SessionError, StepKind};

#[derive(Debug)]
enum Goal {
    Instruction,
    /// The start of a line. A step from code without lines also ends at such code.
    Line {
        is_from_line: bool,
    },
    Caller,
    Outside(Range<Address>),
}

/// A step that is under way.
#[derive(Debug)]
pub(super) struct Stepper {
    goal: Goal,
    direction: Direction,
    enters_calls: bool,
    /// How many calls deeper the context is than where it started, or than the caller it has reached.
    depth: u64,
    has_left: bool,
    /// Whether the next issue is the one that the context is shown at, and so no place to stop.
    is_at_origin: bool,
}

impl Stepper {
    /// `None` for a step that is not one context's.
    pub(super) fn new(
        step: StepKind,
        direction: Direction,
        code: Code,
        context: Context,
    ) -> Result<Option<Self>, SessionError> {
        let is_from_line = code.starts_line(code.tile.pc(context)).is_some();
        let outside = || code.loop_around(context).map(Goal::Outside);
        let goal = match step {
            StepKind::Cycle => return Ok(None),
            StepKind::Instruction | StepKind::OverInstruction => Goal::Instruction,
            StepKind::Line | StepKind::OverLine => Goal::Line { is_from_line },
            StepKind::OutOfCall => Goal::Caller,
            StepKind::OutOfLoop => outside().ok_or(SessionError::NoLoop(context))?,
            StepKind::Out => outside().unwrap_or(Goal::Caller),
        };
        let is_waiting = matches!(code.tile.status(context), Status::Idle | Status::Syncing);
        Ok(Some(Self {
            goal,
            direction,
            enters_calls: matches!(step, StepKind::Instruction | StepKind::Line)
                || (step == StepKind::OverLine
                    && direction == Direction::Forward
                    && code.precedes_compute(code.tile.pc(context))),
            depth: 0,
            has_left: false,
            is_at_origin: direction == Direction::Forward && !is_waiting,
        }))
    }

    pub(super) const fn is_at_origin(&self) -> bool {
        self.is_at_origin
    }

    /// Takes the next issue in the step's direction, and says whether the step ends before it.
    pub(super) fn ends_at(&mut self, pc: Address, flow: Flow, code: Code) -> bool {
        if self.direction == Direction::Backward {
            self.follow(flow, Flow::Return);
        }
        let ends = !std::mem::take(&mut self.is_at_origin)
            && (self.enters_calls || self.depth == 0)
            && match &self.goal {
                Goal::Instruction => true,
                Goal::Line { is_from_line } => code.starts_line(pc).unwrap_or(!is_from_line),
                Goal::Caller => self.has_left,
                Goal::Outside(body) => !body.contains(&pc),
            };
        if self.direction == Direction::Forward {
            self.follow(flow, Flow::Call);
        }
        ends
    }

    fn follow(&mut self, flow: Flow, inwards: Flow) {
        match flow {
            Flow::Level => {}
            _ if flow == inwards => self.depth += 1,
            _ if self.depth == 0 => self.has_left = true,
            _ => self.depth -= 1,
        }
    }
}

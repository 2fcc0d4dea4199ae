//! Deciding, from one context's issues, where its step ends.

use std::ops::Range;

use ipu_emulator::{Context, Status};
use ipu_isa::Address;

use super::code::Code;
use super::line_step::{Inlined, LineStep};
use super::sites::{is_compiled, levels_at};
use super::{Direction, SessionError, StackFrame, StepKind};

#[derive(Debug)]
enum Goal {
    Instruction,
    Line(LineStep),
    Caller,
    OutOfInlined(Inlined),
    Outside(Range<Address>),
}

/// Where a step starts.
pub(super) struct Origin {
    pub(super) context: Context,
    /// How many inlined calls at the context's instruction have not been entered.
    pub(super) hidden_inlines: usize,
    /// The selected frame.
    pub(super) frame: StackFrame,
}

/// A step that is under way.
#[derive(Debug)]
pub(super) struct Stepper {
    goal: Goal,
    direction: Direction,
    /// The number of open calls where it started, or in the caller that it has reached. `None` if
    /// calls make no difference to it.
    depth: Option<usize>,
    /// Whether the next issue is the one that the context is shown at, and so no place to stop.
    is_at_origin: bool,
}

impl Stepper {
    /// `None` for a step that is not one context's. `depth` counts the context's open calls.
    pub(super) fn new(
        step: StepKind,
        direction: Direction,
        code: Code,
        origin: &Origin,
        depth: impl FnOnce() -> usize,
    ) -> Result<Option<Self>, SessionError> {
        let (context, scope) = (origin.context, origin.frame.scope);
        let is_waiting = matches!(code.tile.status(context), Status::Idle | Status::Syncing);
        let outside = || code.loop_around(context).map(Goal::Outside);
        let caller = || {
            let levels = levels_at(code.image, scope.pc);
            Inlined::new(levels, scope.inline_depth).map_or(Goal::Caller, Goal::OutOfInlined)
        };
        let goal = match step {
            StepKind::Cycle => return Ok(None),
            StepKind::Instruction | StepKind::OverInstruction => Goal::Instruction,
            StepKind::Line | StepKind::OverLine => {
                let enters = step == StepKind::Line;
                Goal::Line(LineStep::new(code, origin, direction, enters, is_waiting))
            }
            StepKind::OutOfCall => caller(),
            StepKind::OutOfLoop => outside().ok_or(SessionError::NoLoop(context))?,
            StepKind::Out if is_compiled(code.image, scope.pc) => caller(),
            StepKind::Out => outside().unwrap_or_else(caller),
        };
        let depth = match goal {
            _ if step == StepKind::Instruction => None,
            Goal::Caller | Goal::OutOfInlined(_) => Some(depth() - origin.frame.inner_calls),
            _ => Some(depth()),
        };
        Ok(Some(Self {
            goal,
            direction,
            depth,
            is_at_origin: direction == Direction::Forward && !is_waiting,
        }))
    }

    pub(super) const fn is_at_origin(&self) -> bool {
        self.is_at_origin
    }

    pub(super) const fn counts_calls(&self) -> bool {
        self.depth.is_some()
    }

    /// The inline depth at which the step ends without an issue, if it only enters or leaves an
    /// inlined call that starts at `pc`.
    pub(super) fn ends_in_place(&self, pc: Address, origin: &Origin, code: Code) -> Option<usize> {
        match &self.goal {
            Goal::Line(line) => line.ends_in_place(pc, self.direction, code),
            Goal::OutOfInlined(call)
                if self.direction == Direction::Backward && origin.frame.inner_calls == 0 =>
            {
                call.entry_at(pc, code)
            }
            _ => None,
        }
    }

    /// Takes the next issue in the step's direction, which has `depth` open calls. If the step ends
    /// before it, this gives the inline depth of the frame to show.
    pub(super) fn ends_at(&mut self, pc: Address, depth: usize, code: Code) -> Option<usize> {
        if std::mem::take(&mut self.is_at_origin) {
            return None;
        }
        let Some(own) = &mut self.depth else {
            return Some(0);
        };
        let nesting = depth.cmp(own);
        *own = depth.min(*own);
        match (&mut self.goal, self.direction) {
            (Goal::Line(line), Direction::Forward) => line.forward(pc, nesting, code),
            (Goal::Line(line), Direction::Backward) => line.backward(pc, nesting, code),
            _ if nesting.is_gt() => None,
            (Goal::Instruction, _) => Some(0),
            (Goal::Outside(body), _) => (!body.contains(&pc)).then_some(0),
            (_, Direction::Backward) if nesting.is_lt() => Some(0),
            (_, Direction::Forward) if nesting.is_lt() => Some(code.outermost_new_frame(pc)),
            (Goal::Caller, _) => None,
            (Goal::OutOfInlined(call), direction) => call.is_left_at(pc, direction, code),
        }
    }
}

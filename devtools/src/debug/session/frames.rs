//! The call stacks of a session, and the frame that the user has selected.

use ipu_asm::SourceLine;
use ipu_check::{CallStacks, OpenCall};
use ipu_emulator::Context;
use ipu_host::Backtrace;
use ipu_isa::Address;

use super::Session;
use crate::debug::inspect::{FrameRegisters, FrameScope, View};
use crate::debug::sites::{FrameKind, is_built_in, is_compiled, sites_at};
use crate::debug::{SessionError, StopReason};

/// A call, an inlined call, a macro call or an include that a context is in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackFrame {
    /// `Blur<float>::compute`, `axpy+8`, `macro LOAD` or `include`.
    pub name: String,
    /// What it is a use of.
    pub kind: FrameKind,
    /// The line that it is at. In all but the innermost frame, that is the line of a call.
    pub line: Option<SourceLine>,
    /// Its instruction, and what [`View::in_frame`] needs to find its variables.
    pub scope: FrameScope,
    /// Whether a compiler made its code.
    pub is_compiled: bool,
    /// How many real calls are open within it.
    pub(in crate::debug) inner_calls: usize,
}

impl StackFrame {
    /// Whether it is at a line that is in neither our headers nor our runtime.
    pub fn is_users(&self) -> bool {
        self.line.as_ref().is_some_and(|line| !is_built_in(line))
    }
}

impl Session {
    /// The frames of a context, innermost first. There is always one. The callers are looked for
    /// only if the iterator gets to them, which may replay the run.
    pub fn frames(&self, context: Context) -> impl Iterator<Item = StackFrame> {
        let pc = View::new(&self.info, &self.tile, context).pc();
        let hidden = self.hidden_inlines(context);
        let own = self.frames_of(context, pc, None, 0);
        let calls = std::iter::once_with(move || self.shown_calls(context, pc));
        let callers = calls.flat_map(|calls| calls.into_iter().rev().zip(1..));
        let callers = callers.flat_map(move |(call, inner_calls)| {
            let registers = FrameRegisters::at_call(&call);
            self.frames_of(context, call.from, Some(registers), inner_calls)
        });
        (own.filter(move |frame| frame.scope.inline_depth >= hidden)).chain(callers)
    }

    /// The frame that is `index` out from the innermost.
    pub fn frame(&self, context: Context, index: usize) -> Result<StackFrame, SessionError> {
        (self.frames(context).nth(index)).ok_or_else(|| SessionError::NoFrame {
            index,
            outermost: self.frames(context).count() - 1,
        })
    }

    /// How many calls of a very deep recursion lie outside the frames of a context.
    pub fn forgotten_calls(&self, context: Context) -> usize {
        self.calls().forgotten(context)
    }

    /// The index of the frame that a stop shows. That is 0, unless something befell the context
    /// in our runtime. Then it is the frame of the user's that called it.
    pub fn home_frame(&self, context: Context) -> usize {
        use StopReason::*;
        let is_in_runtime =
            || (self.frames(context).next()).is_some_and(|it| it.line.is_some() && !it.is_users());
        match self.stop.reason {
            Halted(_) | Findings(_) | Trap(_) | Watchpoint(_) | Interrupted
                if context == self.stop.context && is_in_runtime() =>
            {
                (self.frames(context).position(|it| it.is_users())).unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// The index of the selected frame. A move, or the choice of a context, selects its home frame.
    pub fn selected_index(&self) -> usize {
        (self.selected_frame).unwrap_or_else(|| self.home_frame(self.selected))
    }

    /// The selected frame of the selected context.
    pub fn selected_frame(&self) -> StackFrame {
        // An edit of `$pc` can leave fewer frames than there were.
        let frames = self.frames(self.selected).take(self.selected_index() + 1);
        frames.last().expect("every context has a frame")
    }

    /// Selects a frame of the selected context, for expressions and for leaving a call.
    pub fn select_frame(&mut self, index: usize) -> Result<(), SessionError> {
        self.frame(self.selected, index)?;
        self.selected_frame = Some(index);
        Ok(())
    }

    /// The tile as the selected frame sees it.
    pub fn view(&self) -> View<'_> {
        View::new(&self.info, &self.tile, self.selected).in_frame(self.selected_frame().scope)
    }

    pub(super) fn calls(&self) -> CallStacks {
        self.timeline.calls_at(self.tile.now())
    }

    /// How many inlined calls start at a context's next instruction, and have not been entered.
    pub(super) fn hidden_inlines(&self, context: Context) -> usize {
        match context == self.stop.context {
            true => self.inline_depth,
            false => 0,
        }
    }

    /// A context's open calls, outermost first, without the one that launched its vertex.
    fn shown_calls(&self, context: Context, pc: Address) -> Vec<OpenCall> {
        let stacks = self.calls();
        let backtrace = Backtrace::new(&self.info.image, pc, Some(stacks.of(context)));
        let outermost = backtrace.frames.last().map_or(0, |frame| frame.depth);
        stacks.stack(context)[outermost..].to_vec()
    }

    fn frames_of(
        &self,
        context: Context,
        pc: Address,
        registers: Option<FrameRegisters>,
        inner_calls: usize,
    ) -> impl Iterator<Item = StackFrame> + use<> {
        let sites = sites_at(&self.info.image, pc).into_iter();
        let is_compiled = is_compiled(&self.info.image, pc);
        sites.map(move |site| StackFrame {
            name: site.name,
            kind: site.kind,
            line: site.line,
            is_compiled,
            scope: FrameScope {
                context,
                pc,
                inline_depth: site.inline_depth,
                registers,
            },
            inner_calls,
        })
    }
}

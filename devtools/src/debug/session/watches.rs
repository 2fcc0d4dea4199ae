//! Watchpoints on expressions, and the end of those on local variables.

use std::sync::Arc;

use super::Session;
use crate::debug::inspect::{Expr, FrameScope, View};
use crate::debug::lifetime::Lifetime;
use crate::debug::watched::Watched;
use crate::debug::{Breakpoint, BreakpointId, SessionError, Trigger, Watch};

/// A watchpoint that was deleted, because the session left the frame of its variable.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
#[display("Watchpoint {id} is deleted, because the call that holds `{label}` is not under way.")]
#[non_exhaustive]
pub struct EndedWatchpoint {
    /// Its number.
    pub id: BreakpointId,
    /// What it watched.
    pub label: String,
}

impl Session {
    /// Adds a watchpoint on what an expression stands for in a frame. One on a local variable lasts
    /// for as long as the frame, and follows the variable if it moves between registers.
    pub fn watch_expr(
        &mut self,
        expr: &Expr,
        scope: FrameScope,
        watch: Watch,
    ) -> Result<BreakpointId, SessionError> {
        let view = View::new(&self.info, &self.tile, scope.context).in_frame(scope);
        let Some(value) = view.watched(expr)? else {
            return self.watch(view.places(expr)?, watch);
        };
        let mut watchpoint = match (value.moves(), watch) {
            (false, _) => self.watchpoint(view.places(expr)?, watch)?,
            (true, Watch::Write) => {
                Breakpoint::new(Trigger::Data(Vec::new(), watch), String::new())
            }
            (true, _) => return Err(SessionError::Moves(expr.to_string())),
        };
        let owner = value.owner();
        let outer_functions = |owner: FrameScope| {
            let functions = self.info.image.frames_at(owner.pc).len();
            functions.saturating_sub(owner.inline_depth + 1)
        };
        watchpoint.label = expr.to_string();
        watchpoint.watched = Some(Arc::new(Watched {
            value,
            lifetime: owner.and_then(|owner| self.lifetime_of(owner)),
            outer_functions: owner.map_or(0, outer_functions),
        }));
        Ok(self.add(watchpoint))
    }

    fn lifetime_of(&self, scope: FrameScope) -> Option<Lifetime> {
        let (context, calls) = (scope.context, self.calls());
        let is_own = |it: &FrameScope| (it.pc, it.registers) == (scope.pc, scope.registers);
        let frame = self.frames(context).find(|frame| is_own(&frame.scope))?;
        let code = View::new(&self.info, &self.tile, context).function_around(scope.pc)?;
        Some(Lifetime::new(
            &self.tile,
            &calls,
            context,
            code,
            frame.inner_calls,
        ))
    }

    /// Deletes the watchpoints whose frames do not exist at this cycle.
    pub(super) fn end_watchpoints(&mut self) {
        if self.breakpoints.values().all(|it| it.lifetime().is_none()) {
            return;
        }
        let calls = self.calls();
        self.breakpoints.retain(|&id, watchpoint| {
            let is_alive = (watchpoint.lifetime()).is_none_or(|it| it.holds(&self.tile, &calls));
            if !is_alive {
                let label = watchpoint.label.clone();
                self.ended_watchpoints.push(EndedWatchpoint { id, label });
            }
            is_alive
        });
    }

    /// The watchpoints that have ended with their frames since the last call.
    pub fn take_ended_watchpoints(&mut self) -> Vec<EndedWatchpoint> {
        std::mem::take(&mut self.ended_watchpoints)
    }
}

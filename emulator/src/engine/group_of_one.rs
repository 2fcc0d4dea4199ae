//! Gives a worker that runs alone the vector paths of lock step: it becomes a group of one.

use super::access_log::Tracked;
use super::fused::{Passes, Plan, Scratch};
use super::quick::{self, Shared};
use super::saved::Saved;
use crate::decode::Decoded;
use crate::main_pipe::Reach;
use crate::memory::{Ram, Window};
use crate::state::Core;
use crate::vector::{Group, Wide};
use ipu_isa::Slots;

/// Hides the vector type, so that a lone worker's steps are compiled only once.
pub(super) trait VectorPaths {
    /// As [`quick::execute`].
    fn execute(&mut self, lane: usize, core: &mut Core, decoded: &Decoded) -> Option<Slots>;
    /// As [`Plan::run`].
    fn fuse(&mut self, plan: &Plan, run: Loop, core: &mut Core, ram: &mut Ram) -> bool;
    /// Ends the worker's turn.
    fn finish(&mut self, core: &mut Core);
    /// Forgets what holds only while the supervisor does not issue.
    fn forget(&mut self);
}

/// Passes of one worker's loop.
pub(super) struct Loop<'a> {
    pub(super) worker: Tracked<'a>,
    pub(super) passes: u32,
    pub(super) window: Window,
}

pub(super) struct GroupOfOne<W> {
    /// The worker whose turn it is, once it has used vectors.
    turn: Option<(Group<W>, Saved)>,
    shared: Shared,
    scratch: Scratch,
}

impl<W: Wide> GroupOfOne<W> {
    pub(super) fn new() -> Self {
        Self {
            turn: None,
            shared: Shared::default(),
            scratch: Scratch::default(),
        }
    }

    #[inline(always)]
    fn group(&mut self, lane: usize, core: &mut Core) -> Group<W> {
        if self.turn.is_none() {
            self.turn = Some((Group::new(1 << lane, lane), Saved::take(core)));
        }
        let group = Group::new(1 << lane, lane);
        self.shared.read_modes(group, core);
        group
    }
}

impl<W: Wide> VectorPaths for GroupOfOne<W> {
    fn execute(&mut self, lane: usize, core: &mut Core, decoded: &Decoded) -> Option<Slots> {
        W::out_of_line(
            #[inline(always)]
            || quick::execute_any(self.group(lane, core), core, decoded, &mut self.shared),
        )
    }

    fn fuse(&mut self, plan: &Plan, run: Loop, core: &mut Core, ram: &mut Ram) -> bool {
        W::out_of_line(
            #[inline(always)]
            || {
                plan.run(&mut Passes {
                    count: run.passes,
                    group: &self.group(run.worker.lane(), core),
                    reach: &Reach::new(core.map, run.window),
                    tracked: Some(run.worker),
                    core,
                    ram,
                    shared: &mut self.shared,
                    scratch: &mut self.scratch,
                })
            },
        )
    }

    fn finish(&mut self, core: &mut Core) {
        if let Some((group, saved)) = &self.turn {
            W::out_of_line(
                #[inline(always)]
                || saved.restore(*group, core),
            );
            self.turn = None;
        }
    }

    fn forget(&mut self) {
        self.shared.forget_weights();
    }
}

//! One run of one tile, and the user's place in it.
#![allow(dead_code, unused_variables)]

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ipu_emulator::{Context, Tile};
use ipu_host::StageChecker;
use ipu_isa::{Address, Cycles};

use super::*;
use crate::{Case, Finding, Outcome, Program};

/// Whether the checkers watch a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Checks {
    /// They do.
    #[default]
    On,
    /// They do not, so new cycles run on the fast engine.
    Off,
}

/// A tile under the debugger. Its cycles count from [`Scene::origin`].
#[derive(Debug)]
pub struct Session {
    scene: Arc<Scene>,
    tile: Tile,
}

impl Session {
    /// Loads a case, and stops before the first issue of its entry.
    pub fn load(
        case: &Case,
        program: &Program,
        files: SharedFiles,
        checks: Checks,
    ) -> Result<Self, crate::Error> {
        let loaded = crate::load::load(case, program)?;
        let scene = Arc::new(Scene::of_case(case, program, &loaded, files));
        Ok(Self {
            scene,
            tile: loaded.tile,
        })
    }
    /// A session on a copy of a graph's tile, which starts where that is now and may run for `limit` cycles from the scene's origin.
    pub(crate) fn of_stage(
        scene: Scene,
        tile: Tile,
        checker: Option<StageChecker>,
        limit: Cycles,
    ) -> Self {
        Self {
            scene: Arc::new(scene),
            tile,
        }
    }
    /// What the tile's bytes mean.
    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }
    /// The tile as it is now.
    pub fn tile(&self) -> &Tile {
        &self.tile
    }
    /// The tile as it was at the stop before this one, for marking changes.
    pub fn previous(&self) -> &Tile {
        &self.tile
    }
    /// The next cycle to be run.
    pub fn cycle(&self) -> Cycles {
        self.tile.now() - self.scene.origin
    }
    /// The latest stop.
    pub fn stop(&self) -> &Stop {
        unimplemented!()
    }
    /// The context that steps.
    pub fn selected(&self) -> Context {
        Context::WORKERS[0]
    }
    /// Makes another context the one that steps.
    pub fn select(&mut self, context: Context) {
        unimplemented!()
    }
    /// Setting this flag, from any thread, ends a move or a search. The session clears it when it obeys.
    pub fn interrupt_flag(&self) -> Arc<AtomicBool> {
        unimplemented!()
    }
    /// Uses another flag, so that one handler serves many sessions.
    pub fn set_interrupt_flag(&mut self, flag: Arc<AtomicBool>) {
        unimplemented!()
    }
    /// Whether the checkers are on.
    pub fn checks(&self) -> Checks {
        unimplemented!()
    }
    /// Whether to stop at findings. At first it does.
    pub fn stop_at_findings(&mut self, stops: bool) {
        unimplemented!()
    }
    /// What the checkers have found up to this cycle.
    pub fn findings(&self) -> Vec<Finding> {
        unimplemented!()
    }
    /// Whether the session is at the end of a run that finished.
    pub fn is_finished(&self) -> bool {
        unimplemented!()
    }
    /// The cycles and outputs of a case, when the session is at the end of its run or at a halt.
    pub fn outcome(&self) -> Option<&Outcome> {
        unimplemented!()
    }
    /// The addresses that a location stands for.
    pub fn resolve(&self, location: &Location) -> Result<Vec<Address>, SessionError> {
        unimplemented!()
    }
    /// Adds a breakpoint.
    pub fn break_at(&mut self, location: &Location) -> Result<BreakpointId, SessionError> {
        unimplemented!()
    }
    /// Adds a watchpoint on some places, such as the rows of a field or a pair of registers.
    pub fn watch(
        &mut self,
        places: Vec<Place>,
        watch: Watch,
    ) -> Result<BreakpointId, SessionError> {
        unimplemented!()
    }
    /// The breakpoints and watchpoints, oldest first.
    pub fn breakpoints(&self) -> impl Iterator<Item = (BreakpointId, &Breakpoint)> {
        std::iter::empty()
    }
    /// One of them.
    pub fn breakpoint(&self, id: BreakpointId) -> Result<&Breakpoint, SessionError> {
        unimplemented!()
    }
    /// One of them, to change its conditions.
    pub fn breakpoint_mut(&mut self, id: BreakpointId) -> Result<&mut Breakpoint, SessionError> {
        unimplemented!()
    }
    /// Removes one.
    pub fn delete(&mut self, id: BreakpointId) -> Result<(), SessionError> {
        unimplemented!()
    }
    /// Runs until something stops it.
    pub fn resume(&mut self, direction: Direction) -> Stop {
        unimplemented!()
    }
    /// Steps the selected context. The breakpoints of other contexts do not stop it.
    pub fn step(&mut self, step: Step, direction: Direction) -> Result<Stop, SessionError> {
        unimplemented!()
    }
    /// Goes to a cycle, or as near as the run gets, past all breakpoints, findings and traps.
    pub fn go_to(&mut self, cycle: Cycles) -> Stop {
        unimplemented!()
    }
    /// Goes back to the start, and forgets all edits and hits.
    pub fn restart(&mut self) -> Stop {
        unimplemented!()
    }
    /// Finds the latest write before this cycle to any of these places, without moving.
    pub fn last_write(&mut self, places: &[Place]) -> Result<LastWrite, SessionError> {
        unimplemented!()
    }
    /// Changes the tile. The edit becomes part of the run at this cycle, and later edits are forgotten.
    pub fn edit(&mut self, edit: Edit) -> Result<(), SessionError> {
        unimplemented!()
    }
}

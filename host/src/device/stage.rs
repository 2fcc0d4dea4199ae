//! One tile's part of a compute stage, as a monitor sees it.

use super::{PlacedVertex, StageChecker};
use crate::compile::Compiled;
use crate::compile::plan::{Block, Launch, Name};
use crate::{Moment, TileId};
use ipu_asm::Image;
use ipu_check::{Both, Checks};
use ipu_emulator::{Context, Engine, Observer, Stop, Tile};
use ipu_isa::{Address, Cycles};
use std::ops::Range;

/// What all tiles of a compute stage have in common.
pub(super) struct Setting<'a> {
    pub(super) compiled: &'a Compiled,
    pub(super) block: &'a Block,
    pub(super) phase: Option<Name>,
    pub(super) superstep: u64,
    pub(super) moment: Moment,
    pub(super) engine: Engine,
    /// The cycle at which the run began.
    pub(super) start: Cycles,
    pub(super) deadline: Cycles,
}

/// A tile whose supervisor is about to launch the vertices and copies of one superstep.
pub struct TileStage<'a> {
    pub(super) setting: &'a Setting<'a>,
    pub(super) launch: &'a Launch,
    pub(super) tile: &'a mut Tile,
    pub(super) checker: Option<&'a mut StageChecker>,
    /// Why the tile last stopped.
    pub(super) stop: Stop,
}

impl std::fmt::Debug for TileStage<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TileStage")
            .field("tile", &self.id())
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}

impl<'a> TileStage<'a> {
    /// Which tile it is.
    pub fn id(&self) -> TileId {
        self.launch.tile
    }

    /// The [index](crate::Superstep::index) of the superstep.
    pub fn superstep(&self) -> u64 {
        self.setting.superstep
    }

    /// Its [moment](crate::Superstep::moment).
    pub fn moment(&self) -> Moment {
        self.setting.moment
    }

    /// The compute set, or `copy`.
    pub fn name(&self) -> &'a str {
        &self.setting.compiled.names[self.setting.block.name]
    }

    /// The outermost [phase](crate::Program::phase) around it.
    pub fn phase(&self) -> Option<&'a str> {
        Some(&self.setting.compiled.names[self.setting.phase?])
    }

    /// The linked code.
    pub fn image(&self) -> &'a Image {
        &self.setting.compiled.image
    }

    /// The tile as it is now. A clone runs the rest of the stage alone, and is idle at its end.
    pub fn tile(&self) -> &Tile {
        self.tile
    }

    /// Its checkers as they are now, if the device has them on.
    pub fn checker(&self) -> Option<&StageChecker> {
        self.checker.as_deref()
    }

    /// What the tile's clock showed at the start of the run.
    pub fn origin(&self) -> Cycles {
        self.setting.start
    }

    /// What it will show when the run reaches its cycle limit.
    pub fn deadline(&self) -> Cycles {
        self.setting.deadline
    }

    /// The stack of a context. A worker's ends at its `$mworker_base`.
    pub fn stack(&self, context: Context) -> Range<Address> {
        self.setting.compiled.tile(self.id()).stacks.of(context)
    }

    /// The vertices, in the order of their launch. The runtime's copies are not among them.
    pub fn vertices(&self) -> impl Iterator<Item = PlacedVertex<'a>> + use<'a> {
        self.setting.compiled.placed_vertices(self.launch)
    }

    /// Runs the tile under an observer, until the stage ends or the observer pauses it.
    pub fn observe(&mut self, observer: &mut dyn Observer) -> Stop {
        if self.stop == Stop::Paused {
            let deadline = self.setting.deadline;
            self.stop = match self.checker.as_deref_mut() {
                Some(checker) => self
                    .tile
                    .run_observed(&mut Both(observer, checker), deadline),
                None => self.tile.run_observed(observer, deadline),
            };
        }
        self.stop
    }

    /// Runs what the monitor has left.
    pub(super) fn finish(&mut self) -> Stop {
        if self.stop == Stop::Paused {
            let deadline = self.setting.deadline;
            self.stop = match self.checker.as_deref_mut() {
                Some(checker) => checker.run(self.tile, self.setting.engine, deadline),
                None => self.tile.run(self.setting.engine, deadline),
            };
        }
        if let Some(checker) = &mut self.checker {
            checker.stopped(self.tile, self.stop);
        }
        self.stop
    }
}

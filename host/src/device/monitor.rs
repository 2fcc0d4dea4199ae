//! Watching a run of a graph: profiles and debuggers. A monitor changes no result and no cycle.

use super::{Cost, TileStage};
use crate::{Moment, TileId};
use ipu_isa::Cycles;
use std::ops::ControlFlow;

/// Watches [`Device::run_monitored`](crate::Device::run_monitored). `Break` ends the run with
/// [`RunError::Interrupted`](crate::RunError), and the device runs no more.
pub trait Monitor: Send + Sync {
    /// Whether to [preview](Monitor::preview) the compute stage that comes next.
    fn previews(&self) -> bool {
        false
    }

    /// Shows the tiles of a compute stage one at a time, in ascending order, before any computes.
    fn preview(&self, _stage: &TileStage) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// A tile is about to compute. Tiles come in any order, on several threads at once.
    ///
    /// To see its issues, call [`TileStage::observe`]. The device runs whatever is left afterwards.
    fn tile(&self, _stage: &mut TileStage) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// All tiles have finished a superstep. This is not called for one in which a tile stops.
    fn superstep(&mut self, _superstep: &Superstep) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// One compute stage, exchange or branch. All its times count from the start of the run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Superstep<'a> {
    /// How many came before it in this run.
    pub index: u64,
    /// The compute set that it serves, or `copy`, or `branch`.
    pub name: &'a str,
    /// The outermost [phase](crate::Program::phase) around it.
    pub phase: Option<&'a str>,
    /// When the slowest tile finished the one before.
    pub start: Cycles,
    /// What it adds to the run. A sync comes before its exchange.
    pub cost: Cost,
    /// What the tiles did.
    pub kind: SuperstepKind<'a>,
    /// The tiles' parts in its exchange, which for a branch is the one that spreads the value.
    pub traffic: &'a [Traffic],
    /// Its place in the programs, which says which [buffers](crate::Executable::buffers) are live.
    pub moment: Moment,
}

/// What tiles do in a superstep. Those that take part are listed in ascending order.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum SuperstepKind<'a> {
    /// They run vertices and on-tile copies.
    Compute(&'a [TileWork]),
    /// They sync and exchange.
    Exchange(&'a [Traffic]),
    /// Those whom it concerns branch on a value from this tile.
    Branch(TileId),
}

/// One tile's part in a compute stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileWork {
    /// Which.
    pub tile: TileId,
    /// When it began. Tiles wait for each other only to exchange, so this may precede the superstep.
    pub start: Cycles,
    /// When it finished.
    pub end: Cycles,
    /// The issues of all its contexts.
    pub instructions: u64,
}

/// One tile's part in an exchange.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Which.
    pub tile: TileId,
    /// The bytes that it sent. A multicast counts once.
    pub sent: u64,
    /// The bytes that it received.
    pub received: u64,
    /// When its row began, on its own release from the barrier.
    pub start: Cycles,
    /// When its row had ended and drained.
    pub end: Cycles,
}

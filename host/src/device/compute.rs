//! A compute stage: its tiles run in parallel, each on its own clock.

use super::check::{GraphFinding, Ledger};
use super::diagnose::{diagnose, stopper};
use super::stage::Setting;
use super::{Monitor, RunError, Slot, TileStage, TileWork, Tiles, load};
use crate::compile::plan::Launch;
use crate::{TileId, replay_stack};
use ipu_check::CallStack;
use ipu_emulator::{Assumptions, Context, Fault, Printed, Stop, Tile};
use ipu_isa::{Cycles, Register};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// What tiles did in a compute stage.
#[derive(Default)]
pub(super) struct Work {
    pub(super) end: Cycles,
    pub(super) instructions: u64,
    pub(super) assumptions: Assumptions,
    /// Listed only for a monitor.
    pub(super) tiles: Vec<TileWork>,
    findings: Vec<GraphFinding>,
    printed: Printed,
    /// The lowest tile that did not finish.
    stopped: Option<(TileId, Stop)>,
}

impl Work {
    /// `other` is of higher tiles. Those above one that has stopped may not have run, so none counts.
    fn join(mut self, other: Self) -> Self {
        if self.stopped.is_some() {
            return self;
        }
        self.findings.extend(other.findings);
        self.printed.append(other.printed);
        self.tiles.extend(other.tiles);
        Self {
            end: self.end.max(other.end),
            instructions: self.instructions + other.instructions,
            assumptions: self.assumptions | other.assumptions,
            tiles: self.tiles,
            findings: self.findings,
            printed: self.printed,
            stopped: other.stopped,
        }
    }
}

pub(super) struct Compute<'a> {
    pub(super) setting: Setting<'a>,
    /// The cycle at which the last exchange ended.
    pub(super) released: Cycles,
    pub(super) monitor: Option<&'a dyn Monitor>,
}

impl Compute<'_> {
    /// The launches are in ascending order of tiles.
    pub(super) fn run(
        &self,
        tiles: &mut Tiles,
        launches: &[Launch],
        ledger: &mut Ledger,
        printed: &mut Printed,
    ) -> Result<Work, RunError> {
        if let Some(monitor) = self.monitor.filter(|monitor| monitor.previews()) {
            let show = |launch: &Launch| {
                tiles.with(launch.tile, |slot| {
                    monitor.preview(&self.stage(launch, slot))
                })
            };
            if launches.iter().try_for_each(show).is_break() {
                return Err(RunError::Interrupted);
            }
        }
        // Once a tile has stopped, those above it cannot change the report, and are spared.
        let lowest_stopped = AtomicU32::new(u32::MAX);
        let launch = |launch: &Launch| {
            if launch.tile.0 > lowest_stopped.load(Relaxed) {
                return Work::default();
            }
            let work = tiles.with(launch.tile, |slot| self.execute(launch, slot));
            if work.stopped.is_some() {
                lowest_stopped.fetch_min(launch.tile.0, Relaxed);
            }
            work
        };
        let mut work = launches
            .par_iter()
            .map(launch)
            .reduce(Work::default, Work::join);
        work.findings.drain(..).for_each(|found| ledger.add(found));
        printed.append(std::mem::take(&mut work.printed));
        let (tile, fault) = match work.stopped {
            None => return Ok(work),
            Some((_, Stop::Paused | Stop::Interrupted)) => return Err(RunError::Interrupted),
            Some((tile, Stop::Fault(fault))) => (tile, Some(fault)),
            Some((tile, _)) => (tile, None),
        };
        let launch = launches.iter().find(|launch| launch.tile == tile);
        let stack = tiles.with(tile, |slot| self.stack(launch?, slot, fault));
        let fault = diagnose(
            &self.setting,
            tile,
            tiles.get_mut(tile),
            fault,
            stack.as_ref(),
        );
        Err(RunError::Vertex(fault.into()))
    }

    /// The calls of the context that stopped a tile.
    ///
    /// A copy of every tile in every stage would cost more than the run. So without the checkers,
    /// the stage is run again on the memory that it has left, and counts if it gets as far.
    fn stack(&self, launch: &Launch, slot: &mut Slot, fault: Option<Fault>) -> Option<CallStack> {
        let context = stopper(&slot.tile, fault);
        if let Some(checker) = &mut slot.checker {
            return Some(checker.checker().stacks().of(context).clone());
        }
        let (compiled, Fault { pc, cycle, .. }) = (self.setting.compiled, fault?);
        let mut start = load::again(compiled, compiled.tile(launch.tile), &slot.tile);
        self.start(launch, &mut start);
        replay_stack(&compiled.image, &start, context, pc, cycle)
    }

    fn start(&self, launch: &Launch, tile: &mut Tile) {
        let stack = self.setting.compiled.tile(launch.tile).stacks.pointer();
        tile.idle_until(self.released);
        tile.reset_activity();
        tile.set_register(Context::SUPERVISOR, Register::m(7), launch.table.0);
        tile.set_register(Context::SUPERVISOR, Register::SP, stack.0);
        tile.start(Context::SUPERVISOR, self.setting.compiled.symbols.launch);
    }

    /// Makes a tile ready to launch its jobs. Doing so again changes nothing.
    fn stage<'s>(&'s self, launch: &'s Launch, slot: &'s mut Slot) -> TileStage<'s> {
        let Slot { tile, checker } = slot;
        if let Some(checker) = checker {
            checker.prepare(self.setting.compiled, launch);
        }
        self.start(launch, tile);
        TileStage {
            setting: &self.setting,
            launch,
            tile,
            checker: checker.as_deref_mut(),
            stop: Stop::Paused,
        }
    }

    fn execute(&self, launch: &Launch, slot: &mut Slot) -> Work {
        let mut stage = self.stage(launch, slot);
        let began = stage.tile().now();
        let interrupted = self
            .monitor
            .is_some_and(|monitor| monitor.tile(&mut stage).is_break());
        let stop = if interrupted {
            Stop::Paused
        } else {
            stage.finish()
        };
        let Slot { tile, checker } = slot;
        let issues = Context::ALL.map(|context| tile.activity(context).issues);
        let instructions = issues.iter().sum();
        let listed = self.monitor.map(|_| TileWork {
            tile: launch.tile,
            start: began - self.setting.start,
            end: tile.now() - self.setting.start,
            instructions,
        });
        // Appending measures the lines as any later join will, however the threads share the tiles.
        let mut printed = Printed::default();
        printed.append(tile.take_printed());
        Work {
            printed,
            end: tile.now(),
            instructions,
            assumptions: tile.assumptions(),
            tiles: listed.into_iter().collect(),
            findings: checker.as_mut().map_or(Vec::new(), |checker| {
                checker.news(self.setting.compiled, self.setting.block, launch)
            }),
            stopped: (stop != Stop::Idle).then_some((launch.tile, stop)),
        }
    }
}

//! A compute stage: its tiles run in parallel, each on its own clock.

use super::check::{GraphFinding, Ledger};
use super::diagnose::{diagnose, stopper};
use super::stage::Setting;
use super::tiles::{Checkers, Tiles};
use super::{Monitor, RunError, StageChecker, TileStage, TileWork, load};
use crate::compile::TABLE;
use crate::compile::plan::Launch;
use crate::{TileId, replay_stack};
use ipu_check::CallStack;
use ipu_emulator::{ChipStop, Context, Driver, Engine, Fault, Printed, Site, Stop, Tile};
use ipu_isa::{Csr, Cycles};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// What a tile did in a compute stage.
struct Work {
    listed: TileWork,
    stop: Stop,
    /// Most tiles have neither findings nor output.
    news: Option<Box<(Vec<GraphFinding>, Printed)>>,
}

pub(super) struct Compute<'a> {
    pub(super) setting: Setting<'a>,
    /// In ascending order of tiles.
    pub(super) launches: &'a [Launch],
    /// For the tiles' own programs, which go on after the stage.
    pub(super) deadline: Cycles,
    pub(super) monitor: Option<&'a dyn Monitor>,
}

/// The driver of a stage.
struct Launcher<'a> {
    compute: &'a Compute<'a>,
    checkers: &'a Checkers,
    /// For each launch.
    work: Vec<OnceLock<Work>>,
    /// Once a tile has stopped, those above it cannot change the report, and are spared.
    lowest_stopped: AtomicU32,
}

impl Driver for Launcher<'_> {
    fn run(&self, site: Site, tile: &mut Tile, _: Cycles) -> Stop {
        let (compute, symbols) = (self.compute, &self.compute.setting.compiled.symbols);
        let id = TileId(
            tile.csr(Context::SUPERVISOR, Csr::TileId)
                .unwrap_or_default(),
        );
        let found = compute
            .launches
            .binary_search_by_key(&id, |launch| launch.tile);
        if let Some(index) = found.ok().filter(|&index| self.work[index].get().is_none()) {
            if id.0 > self.lowest_stopped.load(Relaxed) {
                return Stop::Paused;
            }
            let execute = || {
                compute.execute(
                    &compute.launches[index],
                    tile,
                    self.checkers.of(site).as_deref_mut().map(Box::as_mut),
                )
            };
            if self.work[index].get_or_init(execute).stop != Stop::Idle {
                self.lowest_stopped.fetch_min(id.0, Relaxed);
                return Stop::Paused;
            }
            load::leave_stage(symbols, tile);
        }
        tile.run(Engine::Strict, compute.deadline)
    }
}

impl Compute<'_> {
    /// Returns the tiles' parts, and why the chip has stopped after them.
    pub(super) fn run(
        &self,
        tiles: &mut Tiles,
        ledger: &mut Ledger,
        printed: &mut Printed,
    ) -> Result<(Vec<TileWork>, ChipStop), RunError> {
        let compiled = self.setting.compiled;
        for launch in self.launches {
            let table = compiled.tile(launch.tile).tables.launches[launch.jobs];
            let is_there = tiles.get(launch.tile).register(Context::SUPERVISOR, TABLE) == table.0;
            if !(is_there && tiles.chip.resume(tiles.site(launch.tile))) {
                return Err(RunError::Astray(launch.tile));
            }
        }
        if let Some(monitor) = self.monitor.filter(|monitor| monitor.previews()) {
            for launch in self.launches {
                let site = tiles.site(launch.tile);
                let (tile, mut checker) = (tiles.chip.tile_mut(site), tiles.checkers.of(site));
                if tile.is_some_and(|tile| {
                    monitor
                        .preview(&self.stage(launch, tile, checker.as_deref_mut().map(Box::as_mut)))
                        .is_break()
                }) {
                    return Err(RunError::Interrupted);
                }
            }
        }
        let launcher = Launcher {
            compute: self,
            checkers: &tiles.checkers,
            work: self.launches.iter().map(|_| OnceLock::new()).collect(),
            lowest_stopped: u32::MAX.into(),
        };
        let stop = tiles.chip.advance(&launcher, self.deadline);
        let mut listed = Vec::new();
        for (launch, work) in self.launches.iter().zip(launcher.work) {
            let work = work.into_inner().ok_or(RunError::Interrupted)?;
            if let Some((findings, text)) = work.news.map(|news| *news) {
                findings.into_iter().for_each(|found| ledger.add(found));
                printed.append(text);
            }
            let fault = match work.stop {
                Stop::Idle => {
                    listed.extend(self.monitor.map(|_| work.listed));
                    continue;
                }
                Stop::Paused | Stop::Interrupted => return Err(RunError::Interrupted),
                Stop::Fault(fault) => Some(fault),
                _ => None,
            };
            let stack = self.stack(launch, tiles, work.listed.start, fault);
            let fault = diagnose(
                &self.setting,
                launch.tile,
                tiles.get(launch.tile),
                fault,
                stack.as_ref(),
            );
            return Err(RunError::Vertex(fault.into()));
        }
        Ok((listed, stop))
    }

    /// The calls of the context that stopped a tile.
    ///
    /// A copy of every tile in every stage would cost more than the run. So without the checkers,
    /// the stage is run again on the memory that it has left, and counts if it gets as far.
    fn stack(
        &self,
        launch: &Launch,
        tiles: &Tiles,
        began: Cycles,
        fault: Option<Fault>,
    ) -> Option<CallStack> {
        let context = stopper(tiles.get(launch.tile), fault);
        if let Some(mut checker) = tiles.checker(launch.tile) {
            return Some(checker.checker().stacks().of(context).clone());
        }
        let (compiled, Fault { pc, cycle, .. }) = (self.setting.compiled, fault?);
        let start = load::again(
            compiled,
            launch,
            tiles.get(launch.tile),
            self.setting.start + began,
        );
        replay_stack(&compiled.image, &start, context, pc, cycle)
    }

    /// Makes a tile ready to launch its jobs. Doing so again changes nothing.
    fn stage<'s>(
        &'s self,
        launch: &'s Launch,
        tile: &'s mut Tile,
        mut checker: Option<&'s mut StageChecker>,
    ) -> TileStage<'s> {
        if let Some(checker) = &mut checker {
            checker.prepare(self.setting.compiled, launch);
        }
        load::enter_stage(&self.setting.compiled.symbols, tile);
        TileStage {
            setting: &self.setting,
            launch,
            tile,
            checker,
            stop: Stop::Paused,
        }
    }

    fn execute(
        &self,
        launch: &Launch,
        tile: &mut Tile,
        mut checker: Option<&mut StageChecker>,
    ) -> Work {
        let (began, issues) = (tile.now(), tile.issues());
        let mut stage = self.stage(launch, tile, checker.as_deref_mut());
        let interrupted = (self.monitor).is_some_and(|monitor| monitor.tile(&mut stage).is_break());
        let stop = if interrupted {
            Stop::Paused
        } else {
            stage.finish()
        };
        let listed = TileWork {
            tile: launch.tile,
            start: began - self.setting.start,
            end: tile.now() - self.setting.start,
            instructions: tile.issues() - issues,
        };
        let findings = checker.map_or(Vec::new(), |checker| {
            checker.news(self.setting.compiled, self.setting.block, launch)
        });
        let printed = tile.take_printed();
        let is_quiet = findings.is_empty() && printed.lines.is_empty() && !printed.is_cut;
        Work {
            listed,
            stop,
            news: (!is_quiet).then(|| (findings, printed).into()),
        }
    }
}

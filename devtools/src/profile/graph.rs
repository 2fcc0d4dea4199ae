//! Profiling the run of a graph.

use std::cmp::Reverse;
use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, PoisonError};

use ipu_asm::Files;
use ipu_emulator::Stop;
use ipu_host::{Cost, Executable, Moment, Monitor, RunError, Superstep, TileId, TileStage};
use ipu_isa::Cycles;

use super::Profile;
use super::account::Account;
use super::callers::Callers;
use super::chip::{Chip, Step};
use super::record::Recorder;
use super::sites::Sites;
use super::stages::Activity;
use super::text::plain;
use crate::kernel_sources::WithKernels;

/// The monitor that makes the [`Profile`] of one run of a graph, for
/// [`Device::run_monitored`](ipu_host::Device::run_monitored).
#[derive(Debug)]
pub struct GraphProfiler {
    executable: Executable,
    callers: Callers,
    chip: Chip,
    sites: Sites,
    longest: Option<Launch>,
    present: Mutex<Present>,
}

/// The compute stage that is under way.
#[derive(Debug, Default)]
struct Present {
    sites: Sites,
    longest: Option<Launch>,
    /// The lowest tile that did not finish. Which others ran by then depends on the threads.
    stopped: Option<Launch>,
}

/// One tile's part in a compute stage.
#[derive(Debug)]
struct Launch {
    tile: TileId,
    phase: Option<String>,
    name: String,
    moment: Moment,
    cycles: Range<Cycles>,
    recorder: Recorder,
}

/// Keeps the longer one, or else the first.
fn keep_longest(kept: &mut Option<Launch>, other: Option<Launch>) {
    let rank = |launch: &Launch| {
        let Range { start, end } = launch.cycles;
        (end - start, Reverse((start, launch.tile)))
    };
    *kept = kept.take().into_iter().chain(other).max_by_key(rank);
}

impl GraphProfiler {
    /// For a device that holds `executable`.
    pub fn new(executable: &Executable) -> Self {
        Self {
            executable: executable.clone(),
            callers: Callers::new(executable.image()),
            chip: Chip::new(executable),
            sites: Sites::default(),
            longest: None,
            present: Mutex::default(),
        }
    }

    /// The profile of the run, which ended with `error` if there is one. `files` supplies the text
    /// of the user's sources.
    pub fn finish(mut self, title: &str, error: Option<&RunError>, files: &dyn Files) -> Profile {
        let present = self.present.into_inner();
        let mut which = "The longest launch";
        if let Some(launch) = present.unwrap_or_else(PoisonError::into_inner).stopped {
            let (Range { start, end }, now) = (launch.cycles.clone(), self.chip.total.cycles());
            let mut cost = Cost::default();
            cost.compute = end.max(now) - now;
            let share = (launch.tile, start.0..end.0);
            let at = Step {
                phase: launch.phase.as_deref(),
                name: &launch.name,
                moment: launch.moment,
            };
            self.chip.add(at, cost, Activity::Compute, &[share]);
            self.sites.add(&launch.recorder.sites);
            (self.longest, which) = (Some(launch), "The launch that stopped");
        }
        let barrel = self.longest.map(|launch| {
            let (tile, name, start) = (launch.tile, plain(&launch.name), launch.cycles.start);
            self.chip.barrel_of = format!("{which}: {name} on {tile}, from cycle {start}");
            launch.recorder.barrel
        });
        self.chip.finish(&self.executable);
        let files = WithKernels::new(files);
        let account = Account::new(&self.sites, self.executable.image(), &files);
        Profile {
            title: plain(title),
            target: self.executable.target(),
            compiler: self.executable.compiler().map(str::to_owned),
            cycles: self.chip.total.cycles(),
            tile: None,
            halt: error.map(|error| match error {
                RunError::Vertex(fault) => plain(&fault.to_string()),
                _ => plain(&error.to_string()),
            }),
            files: account.files,
            functions: account.functions,
            loops: account.loops,
            chip: Some(self.chip),
            barrel: barrel.unwrap_or_default(),
        }
    }
}

impl Monitor for GraphProfiler {
    fn tile(&self, stage: &mut TileStage) -> ControlFlow<()> {
        let start = stage.tile().now();
        let mut recorder = Recorder::new(start, true, self.callers.clone());
        let stop = stage.observe(&mut recorder);
        let end = stage.tile().now();
        recorder.wait_until(end);
        let launch = Launch {
            tile: stage.id(),
            phase: stage.phase().map(str::to_owned),
            name: stage.name().to_owned(),
            moment: stage.moment(),
            cycles: start - stage.origin()..end - stage.origin(),
            recorder,
        };
        let mut present = self.present.lock().unwrap_or_else(PoisonError::into_inner);
        if stop == Stop::Idle {
            present.sites.add(&launch.recorder.sites);
            keep_longest(&mut present.longest, Some(launch));
        } else {
            let stopped = present.stopped.take().into_iter().chain([launch]);
            present.stopped = stopped.min_by_key(|launch| launch.tile);
        }
        ControlFlow::Continue(())
    }

    fn superstep(&mut self, superstep: &Superstep) -> ControlFlow<()> {
        let present = std::mem::take(&mut self.present).into_inner();
        let present = present.unwrap_or_else(PoisonError::into_inner);
        self.sites.add(&present.sites);
        keep_longest(&mut self.longest, present.longest);
        self.chip.superstep(superstep);
        ControlFlow::Continue(())
    }
}

//! The observer that gives every cycle of one tile a use and an instruction.

use std::ops::ControlFlow;

use ipu_emulator::{Context, Effects, Issue, Observer, SUPERVISOR_RETRY, Status, Tile};
use ipu_isa::{Cycles, Mode, Register, WORKERS};

use super::Use;
use super::barrel::{Barrel, Turn};
use super::callers::Callers;
use super::sites::Sites;

/// The latest issue of a context, which occupies it until a cycle.
#[derive(Clone, Copy, Debug, Default)]
struct Busy {
    site: usize,
    until: u64,
}

#[derive(Clone, Debug)]
pub(super) struct Recorder {
    pub(super) sites: Sites,
    pub(super) barrel: Barrel,
    /// The first cycle that is not accounted for yet.
    now: u64,
    counts_supervisor: bool,
    callers: Callers,
    workers: [Busy; WORKERS],
    /// One bit for each worker that has issued and has not exited.
    running: u8,
    supervisor: Busy,
    stall: Use,
    /// The site that idle positions are charged to.
    latest: usize,
}

impl Recorder {
    /// Starts at a cycle of the tile's clock.
    pub(super) fn new(origin: Cycles, counts_supervisor: bool, callers: Callers) -> Self {
        Self {
            sites: Sites::default(),
            barrel: Barrel::default(),
            now: origin.0,
            counts_supervisor,
            callers,
            workers: Default::default(),
            running: 0,
            supervisor: Busy::default(),
            stall: Use::Branch,
            latest: 0,
        }
    }

    /// Accounts for the cycles before `end`, in which nothing issued.
    pub(super) fn wait_until(&mut self, end: Cycles) {
        while self.now < end.0 && !self.sites.all.is_empty() {
            let position = (self.now % WORKERS as u64) as usize;
            let worker = self.workers[position];
            let is_stalled = match self.stall {
                Use::Sync => self.running == 0,
                _ => self.now < self.supervisor.until,
            };
            if self.now < worker.until {
                self.spend(worker.site, Use::Latency, Some(Context::WORKERS[position]));
            } else if is_stalled {
                self.spend(self.supervisor.site, self.stall, Some(Context::SUPERVISOR));
            } else {
                self.spend(self.latest, Use::Idle, None);
            }
        }
    }

    fn spend(&mut self, site: usize, purpose: Use, context: Option<Context>) {
        let site = &mut self.sites.all[site];
        site.uses[purpose as usize] += 1;
        self.barrel.push(Turn {
            site: site.key,
            purpose,
            context,
        });
        self.now += 1;
    }

    /// Catches up with an issue, and returns its site unless it belongs to the launch.
    fn reach(&mut self, issue: &Issue) -> Option<usize> {
        if issue.context == Context::SUPERVISOR && !self.counts_supervisor {
            return None;
        }
        let site = self.sites.of(issue, self.callers.follow(issue));
        self.wait_until(issue.cycle);
        Some(site)
    }
}

impl Observer for Recorder {
    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let Some(site) = self.reach(issue) else {
            return ControlFlow::Continue(());
        };
        let (context, until) = (issue.context, (issue.cycle + effects.latency).0);
        match context.mode() {
            Mode::Worker => {
                self.spend(site, Use::WorkerIssue, Some(context));
                (self.workers[context.index()], self.latest) = (Busy { site, until }, site);
                if self.running & (1 << context.index()) == 0 {
                    self.sites.all[site].is_launched = true;
                }
                match tile.status(context) {
                    Status::Idle => self.running &= !(1 << context.index()),
                    _ => self.running |= 1 << context.index(),
                }
            }
            Mode::Supervisor => {
                self.spend(site, Use::SupervisorIssue, Some(context));
                (self.supervisor, self.stall) = (Busy { site, until }, self.sites.all[site].stall);
            }
        }
        ControlFlow::Continue(())
    }

    fn retry(&mut self, _: &Tile, issue: &Issue, register: Register) {
        if let Some(site) = self.reach(issue) {
            let until = (issue.cycle + SUPERVISOR_RETRY).0;
            (self.supervisor, self.stall) = (Busy { site, until }, Use::Hazard);
            self.sites.all[site].early = Some(register);
            self.spend(site, Use::Hazard, Some(issue.context));
        }
    }
}

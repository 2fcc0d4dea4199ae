//! What is known of a run: its checkpoints, its findings and its end.
//!
//! The lead tile runs ahead of the user and learns these. Only it has checkers, so any cycle that
//! it has passed can be reached from a checkpoint on the fast engine.

use std::num::NonZero;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use ipu_check::CallStacks;
use ipu_emulator::{Context, Effects, Fault, Issue, Observer, Stop, Tile};
use ipu_isa::{Cycles, Register};

use super::audit::Audit;
use super::call_history::CallHistory;
use super::checkpoints::Checkpoints;
use super::exchange::Share;
use super::footprint::{Footprint, Tracker};
use super::replay::{Edits, Witness};
use super::{DebugInfo, Edit};
use crate::run::WIND_UP;
use crate::{Finding, Halt, Outcome, Run};

const SPACING: Cycles = Cycles(1 << 16);
/// A checkpoint takes a tile's memory at most, and 96 KiB for its footprint.
const CAPACITY: usize = 128;
/// A checkpoint of the checkers can be ten times that, and only an edit needs one.
const CHECKPOINTS_PER_AUDIT: usize = 10;

#[derive(Debug)]
struct Checkpoint {
    tile: Tile,
    /// Of the cycles from here to the next checkpoint, if they have been observed.
    footprint: Option<Footprint>,
}

impl Checkpoint {
    fn absorb(&mut self, next: Self) {
        match (&mut self.footprint, next.footprint) {
            (Some(ours), Some(theirs)) => ours.merge(&theirs),
            _ => self.footprint = None,
        }
    }
}

/// How a run ends.
#[derive(Debug)]
pub(super) struct End {
    /// The last cycle at which the user can be.
    pub(super) cycle: Cycles,
    /// The deadline that takes a replay to the end: past a faulting issue, or until the tile is idle.
    deadline: Cycles,
    is_idle: bool,
    pub(super) halt: Option<Halt>,
    pub(super) outcome: Option<Outcome>,
    pub(super) findings: Vec<Finding>,
}

/// What gives a run its outcome.
#[derive(Debug)]
pub(super) enum Judge {
    /// A tile of a graph has none.
    Nobody,
    Case(Box<Run>),
    /// One of a case's `tiles` has that of them all.
    Chip(Share),
}

/// One run. Its cycles are those of the tile's clock.
#[derive(Debug)]
pub(super) struct Timeline {
    info: Arc<DebugInfo>,
    judge: Judge,
    limit: Cycles,
    /// Whether the vertex has ended within the limit, and only the launch code runs beyond it.
    is_winding_up: bool,
    lead: Tile,
    /// The lead tile's checkers, and their checkpoints.
    audit: Option<(Audit, Checkpoints<Audit>)>,
    checkpoints: Checkpoints<Checkpoint>,
    calls: Mutex<CallHistory>,
    edits: Edits,
    /// Covers every `trap` that the lead tile has passed.
    traps: Option<Range<Cycles>>,
    end: Option<End>,
}

impl Timeline {
    pub(super) fn new(
        info: Arc<DebugInfo>,
        tile: Tile,
        audit: Option<Audit>,
        judge: Judge,
        limit: Cycles,
    ) -> Self {
        let start = tile.now();
        let first = Checkpoint {
            tile: tile.clone(),
            footprint: audit.is_some().then(Footprint::default),
        };
        let mut timeline = Self {
            info,
            judge,
            limit,
            is_winding_up: false,
            lead: tile,
            audit: audit.map(|audit| (audit.clone(), Checkpoints::new(start, audit))),
            checkpoints: Checkpoints::new(start, first),
            calls: Mutex::new(CallHistory::new(start)),
            edits: Edits::default(),
            traps: None,
            end: None,
        };
        timeline.configure(SPACING, CAPACITY);
        timeline
    }

    pub(super) fn configure(&mut self, spacing: Cycles, capacity: usize) {
        self.checkpoints.configure(spacing, capacity);
        if let Some((_, audits)) = &mut self.audit {
            let spacing = Cycles(spacing.0.saturating_mul(CHECKPOINTS_PER_AUDIT as u64));
            audits.configure(spacing, capacity / CHECKPOINTS_PER_AUDIT);
        }
    }

    pub(super) fn checkpoint_count(&self) -> usize {
        self.checkpoints.all().len()
    }

    pub(super) fn start(&self) -> Cycles {
        self.checkpoints.all()[0].0
    }

    /// The last cycle that can be reached without running the lead tile on.
    pub(super) fn frontier(&self) -> Cycles {
        self.end.as_ref().map_or(self.lead.now(), |end| end.cycle)
    }

    pub(super) fn end(&self) -> Option<&End> {
        self.end.as_ref()
    }

    pub(super) fn edits(&self) -> &[(Cycles, Edit)] {
        &self.edits.0
    }

    pub(super) fn is_checked(&self) -> bool {
        self.audit.is_some()
    }

    /// The findings up to the frontier, each with the cycle in which it was made.
    pub(super) fn findings(&self) -> &[(Cycles, ipu_check::Finding)] {
        self.audit.as_ref().map_or(&[], |audit| audit.0.findings())
    }

    pub(super) fn locate(&self, found: &ipu_check::Finding) -> Finding {
        Finding {
            tile: self.share().map(|_| self.info.tile),
            ..Finding::since(self.info.origin, found.clone(), &self.info.image)
        }
    }

    pub(super) fn share(&self) -> Option<&Share> {
        match &self.judge {
            Judge::Chip(share) => Some(share),
            _ => None,
        }
    }

    pub(super) fn may_trap(&self, window: &Range<Cycles>) -> bool {
        (self.traps.as_ref()).is_some_and(|all| all.start < window.end && window.start < all.end)
    }

    /// Sends the lead tile on to a cycle, or to the end if that comes first.
    pub(super) fn extend(&mut self, cycle: Cycles) {
        while self.end.is_none() && self.lead.now() < cycle {
            let grace = if self.is_winding_up { WIND_UP.0 } else { 0 };
            let deadline = self.info.origin + self.limit + Cycles(grace);
            let audit_due = self.audit.as_ref().map_or(cycle, |audit| audit.1.due());
            let due = self.checkpoints.due().min(audit_due);
            let footprint = self.checkpoints.last_mut().footprint.as_mut();
            let mut observer = LeadObserver {
                watchers: (self.audit.as_mut().zip(footprint))
                    .map(|((audit, _), footprint)| (audit, Tracker::new(footprint))),
                traps: &mut self.traps,
            };
            let until = cycle.min(due).min(deadline);
            let stop = self.edits.run(&mut self.lead, until, &mut observer);
            if let Some((audit, _)) = &mut self.audit {
                // Words also arrive in cycles in which nothing issues.
                audit.catch_up(self.lead.now() - Cycles(1));
            }
            match stop {
                Stop::Deadline if self.lead.now() < deadline => self.take_due_checkpoints(),
                stop => self.conclude(stop),
            }
        }
    }

    fn take_due_checkpoints(&mut self) {
        let now = self.lead.now();
        if now >= self.checkpoints.due() {
            let checkpoint = Checkpoint {
                tile: self.lead.clone(),
                footprint: self.is_checked().then(Footprint::default),
            };
            self.checkpoints.push(now, checkpoint, Checkpoint::absorb);
        }
        if let Some((audit, audits)) = &mut self.audit
            && now >= audits.due()
        {
            audits.push(now, audit.clone(), |_, _| {});
        }
    }

    fn conclude(&mut self, stop: Stop) {
        let (info, tile) = (&self.info, &self.lead);
        let mut outcome = match &self.judge {
            Judge::Nobody => None,
            Judge::Case(run) => Some(run.outcome_of(tile, stop)),
            Judge::Chip(share) => Some(share.chip.outcome.clone()),
        };
        let halt = match (&outcome, stop) {
            (Some(outcome), _) => outcome.halt.clone(),
            (None, Stop::Idle) => None,
            (None, Stop::Fault(fault)) => Some(Halt::fault(tile, fault, info.origin, &info.map)),
            (None, _) => Some(Halt::cycle_limit(tile, &Context::ALL, self.limit)),
        };
        if stop == Stop::Deadline && halt.is_none() && !self.is_winding_up {
            self.is_winding_up = true;
            return;
        }
        let cycle = tile.now();
        let verdict = match stop {
            Stop::Idle if halt.is_some() => Stop::Deadline,
            _ => stop,
        };
        let found = (self.audit.as_mut()).map(|audit| audit.0.conclude(tile, verdict, cycle));
        let mut findings: Vec<_> = found.iter().flatten().map(|it| self.locate(it)).collect();
        match (&mut outcome, &self.judge) {
            (Some(outcome), Judge::Chip(_)) => findings.clone_from(&outcome.findings),
            (Some(outcome), _) => outcome.findings.clone_from(&findings),
            (None, _) => {}
        }
        self.end = Some(End {
            cycle,
            deadline: cycle + Cycles((stop != Stop::Deadline).into()),
            is_idle: stop == Stop::Idle,
            halt,
            outcome,
            findings,
        });
    }

    /// The tile at a cycle up to the frontier. `near` is a tile of this run that may be a better
    /// start than a checkpoint. An idle tile's clock skips to the end of its last slot.
    pub(super) fn tile_at(&self, cycle: Cycles, near: Option<&Tile>) -> Tile {
        let (start, checkpoint) = &self.checkpoints.all()[self.checkpoints.index_at(cycle)];
        let near = near.filter(|near| (*start..=cycle).contains(&near.now()));
        let mut tile = near.unwrap_or(&checkpoint.tile).clone();
        let deadline = match &self.end {
            Some(end) if end.is_idle && cycle >= end.cycle => end.deadline,
            _ => cycle,
        };
        self.replay(&mut tile, deadline, &mut ());
        tile
    }

    /// The calls that are open before a cycle, up to the frontier.
    pub(super) fn calls_at(&self, cycle: Cycles) -> CallStacks {
        self.call_history().at(cycle, self)
    }

    fn call_history(&self) -> MutexGuard<'_, CallHistory> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs a tile of this run on, to a cycle that the lead tile has reached or to the end.
    pub(super) fn replay(&self, tile: &mut Tile, cycle: Cycles, witness: &mut dyn Witness) {
        let deadline = self.end.as_ref().map_or(cycle, |end| end.deadline);
        // The lead tile has seen why it stops.
        let _ = self.edits.run(tile, cycle.min(deadline), witness);
    }

    /// The cycles between the checkpoints on either side of a cycle, and their footprint if known.
    pub(super) fn stretch(&self, cycle: Cycles) -> (Range<Cycles>, Option<&Footprint>) {
        let (saved, index) = (self.checkpoints.all(), self.checkpoints.index_at(cycle));
        let end = saved.get(index + 1).map_or(Cycles(u64::MAX), |next| next.0);
        (saved[index].0..end, saved[index].1.footprint.as_ref())
    }

    /// Finds the footprint of the stretch around a cycle, and on other threads those before it.
    pub(super) fn survey_back_from(&mut self, cycle: Cycles) {
        let (saved, last) = (self.checkpoints.all(), self.checkpoints.index_at(cycle));
        if last + 1 == saved.len() || saved[last].1.footprint.is_some() {
            return;
        }
        let edits = &self.edits;
        let survey = |index: usize| {
            let (mut tile, mut footprint) = (saved[index].1.tile.clone(), Footprint::default());
            let mut tracker = Tracker::new(&mut footprint);
            let _ = edits.run(&mut tile, saved[index + 1].0, &mut tracker);
            (index, footprint)
        };
        // Not rayon: a session in a graph holds up one of its threads, and others may wait for that.
        let surveyed: Vec<_> = thread::scope(|scope| {
            let unknown = (0..last)
                .rev()
                .filter(|&it| saved[it].1.footprint.is_none());
            let helpers: Vec<_> = unknown
                .take(thread::available_parallelism().map_or(1, NonZero::get) - 1)
                .flat_map(|index| thread::Builder::new().spawn_scoped(scope, move || survey(index)))
                .collect();
            let own = survey(last);
            let theirs = helpers.into_iter().flat_map(|helper| helper.join());
            theirs.chain([own]).collect()
        });
        for (index, footprint) in surveyed {
            self.checkpoints.get_mut(index).footprint = Some(footprint);
        }
    }

    /// Makes a valid edit at a cycle, and forgets all that came after it.
    pub(super) fn edit(&mut self, cycle: Cycles, edit: Edit) {
        self.edits.0.retain(|(at, _)| *at <= cycle);
        self.rewind_lead(cycle);
        self.edits.0.push((cycle, edit));
    }

    pub(super) fn forget_edits(&mut self) {
        if !std::mem::take(&mut self.edits.0).is_empty() {
            self.rewind_lead(self.start());
        }
    }

    fn rewind_lead(&mut self, cycle: Cycles) {
        (self.end, self.is_winding_up) = (None, false);
        self.call_history().forget_after(cycle);
        let mut from = cycle;
        if let Some((audit, audits)) = &mut self.audit {
            audits.truncate(cycle);
            (from, *audit) = audits.last().clone();
        }
        self.checkpoints.truncate(from);
        if !self.is_checked() {
            self.checkpoints.last_mut().footprint = None;
        }
        self.lead = self.tile_at(from, None);
        self.extend(cycle);
        // The next edit is likely to be near this one.
        if let Some((audit, audits)) = &mut self.audit
            && audits.last().0 < cycle
        {
            audits.push(cycle, audit.clone(), |_, _| {});
        }
    }
}

/// What watches the lead tile.
struct LeadObserver<'a> {
    watchers: Option<(&'a mut Audit, Tracker<'a>)>,
    traps: &'a mut Option<Range<Cycles>>,
}

impl Observer for LeadObserver<'_> {
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        if let Some((audit, tracker)) = &mut self.watchers {
            tracker.before(tile, issue)?;
            audit.catch_up(issue.cycle);
            audit.observer().before(tile, issue)?;
        }
        ControlFlow::Continue(())
    }

    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        if let Some((audit, tracker)) = &mut self.watchers {
            tracker.after(tile, issue, effects)?;
            audit.observer().after(tile, issue, effects)?;
            audit.collect(issue.cycle);
        }
        ControlFlow::Continue(())
    }

    fn retry(&mut self, tile: &Tile, issue: &Issue, register: Register) {
        if let Some((audit, _)) = &mut self.watchers {
            audit.observer().retry(tile, issue, register);
        }
    }
}

impl Witness for LeadObserver<'_> {
    fn observer(&mut self) -> Option<&mut dyn Observer> {
        match self.watchers {
            Some(_) => Some(self),
            None => None,
        }
    }

    fn trapped(&mut self, fault: &Fault, _: u8) {
        let new = fault.cycle..fault.cycle + Cycles(1);
        let old = self.traps.take().unwrap_or(new.clone());
        *self.traps = Some(old.start.min(new.start)..old.end.max(new.end));
    }

    fn edited(&mut self, edit: &Edit) {
        if let Some((audit, _)) = &mut self.watchers {
            audit.edited(edit);
        }
    }
}

//! One run of one tile, and the user's place in it.

mod breakpoints;
mod frames;
mod motion;
mod search;
mod tiles;
mod watches;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ipu_emulator::{Context, Printed, Status, Tile};
use ipu_host::StageChecker;
use ipu_isa::{Csr, Cycles, WORKERS};

pub use self::breakpoints::KeptBreakpoints;
pub use self::frames::StackFrame;
pub use self::watches::EndedWatchpoint;
use super::audit::Audit;
use super::code::Code;
use super::scan::Phase;
use super::timeline::{End, Judge, Timeline};
use super::{
    Breakpoint, BreakpointId, DebugInfo, Edit, SessionError, SharedFiles, Stop, StopReason,
};
use crate::check::Checking;
use crate::{Case, Finding, Outcome, Program, Reason, Run};

/// Whether the checkers watch a session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Checks {
    /// They do.
    #[default]
    On,
    /// They do not, so new cycles run on the fast engine.
    Off,
}

/// A tile under the debugger. Its cycles count from [`DebugInfo::origin`].
#[derive(Debug)]
pub struct Session {
    info: Arc<DebugInfo>,
    timeline: Timeline,
    tile: Tile,
    previous: Tile,
    /// The tile's cycle at the last call of [`Session::new_output`].
    output_shown: Cycles,
    stop: Stop,
    /// The latest kind of event in this cycle that the user has been told of.
    passed: Phase,
    selected: Context,
    /// `None` until the user chooses one.
    selected_frame: Option<usize>,
    /// How many inlined calls start at the stop, and have not been entered.
    inline_depth: usize,
    breakpoints: BTreeMap<BreakpointId, Breakpoint>,
    ended_watchpoints: Vec<EndedWatchpoint>,
    last_id: u32,
    stops_at_findings: bool,
    interrupt: Arc<AtomicBool>,
    /// The others too, if the case has `tiles`.
    tiles: Option<Arc<tiles::Tiles>>,
}

/// The context that holds the barrel position of the tile's next cycle.
fn holder(tile: &Tile) -> Context {
    let worker = Context::WORKERS[(tile.now().0 % WORKERS as u64) as usize];
    match tile.status(worker) {
        Status::Idle => Context::SUPERVISOR,
        _ => worker,
    }
}

impl Session {
    /// Loads a case, and stops before the first issue of its entry. Of its `tiles`, it shows the first.
    pub fn load(
        case: &Case,
        program: &Program,
        files: SharedFiles,
        checks: Checks,
    ) -> Result<Self, crate::Error> {
        if !case.tiles.is_empty() {
            return Self::of_tiles(case, program, files, checks);
        }
        let case = &*case.with_reference(program)?;
        let loaded = crate::load::load(case, program)?;
        let info = DebugInfo::of_case(case, program, &loaded, files);
        let audit = (checks == Checks::On)
            .then(|| Audit::of_case(Checking::new(case, program, &loaded).checker));
        let run = Run::new(case, program, loaded);
        let tile = run.tile().clone();
        Ok(Self::new(
            info,
            tile,
            audit,
            Judge::Case(run.into()),
            case.max_cycles,
        ))
    }

    /// A session on a copy of a graph's tile. It starts where that is now, and may run for `limit`
    /// cycles from [`DebugInfo::origin`].
    pub(crate) fn of_stage(
        info: DebugInfo,
        tile: Tile,
        checker: Option<StageChecker>,
        limit: Cycles,
    ) -> Self {
        Self::new(
            info,
            tile,
            checker.map(Audit::of_stage),
            Judge::Nobody,
            limit,
        )
    }

    fn new(info: DebugInfo, tile: Tile, audit: Option<Audit>, judge: Judge, limit: Cycles) -> Self {
        let (info, context) = (Arc::new(info), holder(&tile));
        let mut timeline = Timeline::new(info.clone(), tile.clone(), audit, judge, limit);
        timeline.extend(tile.now() + Cycles(1));
        Self {
            stop: Stop {
                reason: StopReason::Start,
                context,
                cycle: tile.now() - info.origin,
            },
            info,
            timeline,
            previous: tile.clone(),
            output_shown: tile.now(),
            tile,
            passed: Phase::Arrival,
            selected: context,
            selected_frame: None,
            inline_depth: 0,
            breakpoints: BTreeMap::new(),
            ended_watchpoints: Vec::new(),
            last_id: 0,
            stops_at_findings: true,
            interrupt: Arc::default(),
            tiles: None,
        }
    }

    /// What the tile's bytes mean.
    pub fn info(&self) -> &Arc<DebugInfo> {
        &self.info
    }

    /// The tile as it is now.
    pub fn tile(&self) -> &Tile {
        &self.tile
    }

    /// The tile as it was at the stop before this one, for marking changes.
    pub fn previous(&self) -> &Tile {
        &self.previous
    }

    /// The next cycle to be run.
    pub fn cycle(&self) -> Cycles {
        self.tile.now() - self.info.origin
    }

    /// The latest stop.
    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    /// The context that steps.
    pub fn selected(&self) -> Context {
        self.selected
    }

    /// Makes another context the one that steps.
    pub fn select(&mut self, context: Context) {
        (self.selected, self.selected_frame) = (context, None);
    }

    /// Setting this flag, from any thread, ends a move or a search. The session clears it when it obeys.
    pub fn interrupt_flag(&self) -> Arc<AtomicBool> {
        self.interrupt.clone()
    }

    /// Uses another flag, so that one handler serves many sessions.
    pub fn set_interrupt_flag(&mut self, flag: Arc<AtomicBool>) {
        self.interrupt = flag;
    }

    /// From now on, keeps at most `count` checkpoints (2 at least), `spacing` or more cycles apart.
    /// More of them make going back quicker, and each can take as much memory as a tile has.
    pub fn limit_checkpoints(&mut self, spacing: Cycles, count: usize) {
        self.timeline.configure(spacing, count);
    }

    /// How many checkpoints it holds.
    pub fn checkpoint_count(&self) -> usize {
        self.timeline.checkpoint_count()
    }

    /// Whether the checkers are on.
    pub fn checks(&self) -> Checks {
        match self.timeline.is_checked() {
            true => Checks::On,
            false => Checks::Off,
        }
    }

    /// Whether to stop at findings. At first it does.
    pub fn stop_at_findings(&mut self, stops: bool) {
        self.stops_at_findings = stops;
    }

    /// What the checkers have found up to this cycle. Repeats are counted only at the end of the run.
    pub fn findings(&self) -> Vec<Finding> {
        if let Some(end) = self.end() {
            return end.findings.clone();
        }
        let here = (self.tile.now(), self.passed);
        let known = self.timeline.findings().iter();
        let made = known.filter(|(cycle, _)| (*cycle, Phase::Finding) <= here);
        made.map(|(_, found)| self.timeline.locate(found)).collect()
    }

    /// The same, with what they say of the next bundle if that is the stop.
    pub fn findings_so_far(&self) -> Vec<Finding> {
        let mut findings = self.findings();
        if let StopReason::Findings(next) = &self.stop().reason {
            let is_next = |old: &Finding| {
                next.iter()
                    .any(|it| (it.kind, it.site) == (old.kind, old.site))
            };
            findings.retain(|old| !is_next(old));
            findings.extend_from_slice(next);
        }
        findings
    }

    /// Whether the session is at the end of a run that finished.
    pub fn is_finished(&self) -> bool {
        self.end().is_some_and(|end| end.halt.is_none())
    }

    /// The cycles and outputs of a case, when the session is at the end of its run or at a halt.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.end()?.outcome.as_ref()
    }

    /// The lines that `printf` has ended since the last call, and at the end of the run the rest.
    /// After a move backwards, they come again as their cycles are passed.
    pub fn new_output(&mut self) -> Printed {
        let since = std::mem::replace(&mut self.output_shown, self.tile.now());
        let is_newly_over = self.end().is_some() && since < self.tile.now();
        let mut printed = self.tile.printed();
        printed.lines.retain(|line| match line.is_ended {
            true => line.cycle >= since,
            false => is_newly_over,
        });
        printed.is_cut &= is_newly_over;
        printed
    }

    /// Changes the tile. The edit becomes part of the run at this cycle, and later edits are forgotten.
    pub fn edit(&mut self, edit: Edit) -> Result<(), SessionError> {
        if self.tiles.is_some() {
            return Err(SessionError::Recorded);
        }
        let is_fault =
            |end: &End| matches!(&end.halt, Some(halt) if matches!(halt.reason, Reason::Fault(_)));
        if self.end().is_some_and(|end| !is_fault(end)) {
            return Err(SessionError::Ended);
        }
        edit.validate(&self.tile)?;
        // The bundle that runs next has not been checked yet.
        if self.end().is_some() || matches!(edit, Edit::Csr(_, Csr::Pc, _)) {
            self.passed = self.passed.min(Phase::Breakpoint);
        }
        if matches!(edit, Edit::Csr(context, Csr::Pc, _) if context == self.stop.context) {
            self.inline_depth = 0;
        }
        edit.apply(&mut self.tile);
        self.timeline.edit(self.tile.now(), edit);
        self.timeline.extend(self.tile.now() + Cycles(1));
        Ok(())
    }

    /// The end of the run, if the session is there.
    fn end(&self) -> Option<&End> {
        (self.timeline.end()).filter(|end| end.cycle == self.tile.now())
    }

    fn code(&self) -> Code<'_> {
        Code {
            image: &self.info.image,
            tile: &self.tile,
        }
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.swap(false, Ordering::Relaxed)
    }
}

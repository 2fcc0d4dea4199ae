//! Running a loaded tile to its end, and collecting the outcome.

mod checks;
mod record;
mod tiles;

use std::io::{self, Write};
use std::sync::Arc;

use ipu_asm::Image;
use ipu_check::{Both, CallStack, Checks, Kind, Severity, Site};
use ipu_emulator::{Assumptions, Context, Engine, Observer, Status, Stop, Tile};
use ipu_host::replay_stack;
use ipu_isa::Cycles;
use ipu_isa::abi::VertexKind;

use crate::build::Program;
use crate::case::{Case, Expect};
use crate::check::{Checking, Finding};
use crate::compare;
use crate::data::Output;
use crate::error::Result;
use crate::halt::Halt;
use crate::load::{Loaded, Probe, load};
use crate::locals::Locals;
use crate::outcome::{Activity, Outcome};
use crate::place::MemoryMap;
use crate::screen::{self, Screen};
use crate::state_watch::StateWatch;
use crate::steps::{self, Steps};
use crate::trace::{self, Trace};
pub(crate) use checks::{Notice, sender};
use tiles::Tiles;
pub(crate) use tiles::{ChipRun, Part, no_tiles};

/// Enough cycles for the launch code to wind up after the vertex has ended.
pub(crate) const WIND_UP: Cycles = Cycles(64);

/// A tile with a case loaded and launched, or all the `tiles` of a case. A clone is a checkpoint.
#[derive(Clone, Debug)]
pub struct Run {
    tile: Tile,
    map: MemoryMap,
    outputs: Vec<Probe>,
    expect: Expect,
    compiler: Option<String>,
    kind: VertexKind,
    /// The kind of the last vertex of a sequence.
    last_kind: Option<VertexKind>,
    steps: Option<Arc<Steps>>,
    has_stand_ins: bool,
    origin: Cycles,
    limit: Cycles,
    checking: Option<Box<Checking>>,
    locals: Option<Arc<Locals>>,
    watch: Option<StateWatch>,
    /// The tile at the first issue, from which a replay finds a call stack.
    start: Arc<Tile>,
    image: Arc<Image>,
    /// The physical id of the tile, if it is one of several.
    id: Option<u32>,
    /// All of those as they were loaded, and their run once it has been made.
    tiles: Option<Box<Tiles>>,
    chip: Option<Arc<ChipRun>>,
    /// Whether the tile replays its part in that.
    is_focused: bool,
}

impl Run {
    /// Places the fields of `case`, loads a tile, and runs the launch code up to the entry.
    ///
    /// # Errors
    ///
    /// [`crate::Error::Case`], if the fields do not fit in memory or do not match the program.
    /// A reference runs here, so the errors of [`Case::with_reference`] apply too.
    pub fn load(case: &Case, program: &Program) -> Result<Self> {
        if !case.tiles.is_empty() {
            return Self::of_tiles(case, program, |own| Self::load(own, program));
        }
        let case = &*case.with_reference(program)?;
        Ok(Self::new(case, program, load(case, program)?))
    }

    /// The same with the checkers on, however the run is then finished or observed.
    ///
    /// # Errors
    ///
    /// As for [`Run::load`].
    pub fn load_checked(case: &Case, program: &Program) -> Result<Self> {
        let case = &*case.with_reference(program)?;
        let checked = |case: &Case| {
            let loaded = load(case, program)?;
            Ok(Self {
                checking: Some(Box::new(Checking::new(case, program, &loaded))),
                ..Self::new(case, program, loaded)
            })
        };
        let mut run = match case.tiles.is_empty() {
            true => checked(case)?,
            false => Self::of_tiles(case, program, checked)?,
        };
        run.locals = Locals::of(case, program).map(Arc::new);
        Ok(run)
    }

    pub(crate) fn new(case: &Case, program: &Program, loaded: Loaded) -> Self {
        let steps = Steps::new(case, program, &loaded).map(Arc::new);
        let Loaded {
            tile, map, outputs, ..
        } = loaded;
        let (origin, expect) = (tile.now(), case.expect.clone());
        Self {
            watch: StateWatch::new(case, program, &map).filter(|_| steps.is_none()),
            last_kind: program.steps.last().map(|step| step.kind),
            steps,
            start: Arc::new(tile.clone()),
            image: Arc::new(program.image.clone()),
            tile,
            map,
            outputs,
            expect,
            compiler: program.compiler.clone(),
            kind: program.widest_kind(),
            // The routines are a part of our own compiler's code.
            has_stand_ins: program.image.has_stand_ins() && !program.is_compiled,
            origin,
            limit: case.max_cycles,
            checking: None,
            locals: None,
            id: None,
            tiles: None,
            chip: None,
            is_focused: false,
        }
    }

    /// The tile as it is now. Of several, it is the first, or the one in [focus](Run::focus).
    pub fn tile(&self) -> &Tile {
        &self.tile
    }

    /// What its outputs hold now.
    pub fn outputs(&self) -> Vec<Output> {
        let probes = self.outputs.iter();
        probes.flat_map(|probe| probe.read(&self.tile)).collect()
    }

    /// The same for all its tiles, named as in [`Outcome::all_outputs`].
    pub fn all_outputs(&self) -> Vec<Output> {
        let own =
            |run: &Self| Vec::from_iter(run.outputs().into_iter().map(|it| it.of_tile(run.id)));
        match (&self.chip, &self.tiles) {
            (Some(chip), _) => chip.outcome.all_outputs(),
            (None, Some(tiles)) => tiles.runs().iter().flat_map(own).collect(),
            (None, None) => self.outputs(),
        }
    }

    /// What lies where in it.
    pub fn map(&self) -> &MemoryMap {
        &self.map
    }

    /// The tile's cycle of the first issue, from which an [`Outcome`] counts.
    pub fn origin(&self) -> Cycles {
        self.origin
    }

    /// What the checkers have found so far.
    pub fn findings(&self) -> Vec<Finding> {
        if let Some(chip) = &self.chip {
            return chip.outcome.findings.clone();
        }
        let locate = |found: &ipu_check::Finding| {
            let mut found = found.clone();
            let related = found.related.as_ref().filter(|it| it.tile.is_none());
            let related = related.and_then(|related| related.site);
            found.stack = found.stack.or_else(|| self.replay(found.site));
            found.related_stack = found.related_stack.or_else(|| self.replay(related?));
            Finding {
                tile: self.id,
                ..Finding::since(self.origin, found, &self.image)
            }
        };
        let all = self.checking.iter().flat_map(|it| it.checker.findings());
        all.map(locate).collect()
    }

    /// The calls that led to an issue, found by running up to it again.
    fn replay(&self, site: Site) -> Option<Arc<CallStack>> {
        replay_stack(&self.image, &self.start, site.context, site.pc, site.cycle).map(Arc::new)
    }

    /// Runs to the end, a fault or the cycle limit. Every engine gives the same outcome.
    pub fn finish(&mut self, engine: Engine) -> Outcome {
        if let Some(chip) = self.chip_run(engine) {
            return chip.outcome.clone();
        }
        let deadline = self.origin + self.limit;
        let stop = loop {
            let stop = match (&mut self.checking, &mut self.watch) {
                (Some(checking), watch) => checked(
                    &mut self.tile,
                    watch,
                    &mut checking.checker,
                    engine,
                    deadline,
                ),
                (None, Some(watch)) => watch.run(&mut self.tile, engine, deadline),
                (None, None) => self.tile.run(engine, deadline),
            };
            if stop != Stop::Paused {
                break stop;
            }
        };
        self.conclude(stop)
    }

    /// The same under an observer. If that pauses there is no outcome yet, and the run can go on.
    /// Of several tiles it sees the one in [focus](Run::focus), and none if that cannot be had.
    pub fn observe(&mut self, observer: &mut dyn Observer) -> Option<Outcome> {
        if self.tiles.is_some() {
            return self.observe_part(observer);
        }
        let deadline = self.origin + self.limit;
        let (tile, watch) = (&mut self.tile, &mut self.watch);
        let stop = match &mut self.checking {
            Some(checking) => watched(
                tile,
                watch,
                &mut Both(observer, &mut checking.checker),
                deadline,
            ),
            None => watched(tile, watch, observer, deadline),
        };
        (stop != Stop::Paused).then(|| self.conclude(stop))
    }

    /// The same under a screen. A checked run stays on the fast engine, and ends at a pause.
    pub(crate) fn finish_screened(&mut self, screen: &mut impl Screen) -> Option<Outcome> {
        let Some(checking) = &mut self.checking else {
            return self.observe(screen);
        };
        let deadline = self.origin + self.limit;
        let stop = screen::with(screen, &mut checking.checker, |both| {
            checked(
                &mut self.tile,
                &mut self.watch,
                both,
                Engine::Fast,
                deadline,
            )
        });
        (stop != Stop::Paused).then(|| self.conclude(stop))
    }

    /// The same, writing a line to `out` for each issue.
    ///
    /// # Errors
    ///
    /// If `out` cannot be written, or the tiles of the case exchange too much to be recorded.
    pub fn finish_traced(&mut self, out: &mut dyn Write) -> io::Result<Outcome> {
        if let Some(chip) = self.chip_run(Engine::default()) {
            (chip.check_recorded()).map_err(|error| io::Error::other(error.reason()))?;
            let is_wanted = |part: &&Part| !self.is_focused || Some(part.id) == self.id;
            let parts = Vec::from_iter(chip.parts.iter().filter(is_wanted));
            trace::of_tiles(out, &parts, self.counted(), self.origin)?;
            return Ok(chip.outcome.clone());
        }
        let mut trace = Trace::new(out, self.counted(), self.origin);
        let outcome = self.observe(&mut trace);
        trace.close()?;
        Ok(outcome.unwrap_or_else(|| self.finish(Engine::default())))
    }

    /// The outcome, had the run stopped for this reason with this tile.
    pub(crate) fn outcome_of(&self, tile: &Tile, stop: Stop) -> Outcome {
        let mut run = self.clone();
        run.tile = tile.clone();
        // A replay from the start would know nothing of edits to this tile.
        run.steps = None;
        run.conclude(stop)
    }

    /// The contexts that run the case's code, and not the launch.
    fn counted(&self) -> &'static [Context] {
        steps::counted(self.kind)
    }

    /// The cycles from the first issue to the end of the last slot.
    fn elapsed(&self, tile: &Tile) -> Cycles {
        match self.last_kind {
            Some(kind) => steps::end(tile, kind).max(self.origin) - self.origin,
            None => tile.elapsed(self.counted()),
        }
    }

    fn is_idle(&self, tile: &Tile) -> bool {
        (self.counted().iter()).all(|&context| tile.status(context) == Status::Idle)
    }

    /// Whether the last slot ended within the limit. The launch code may run on beyond it.
    fn ended_in_time(&mut self) -> bool {
        if self.tile.status(Context::SUPERVISOR) != Status::Idle {
            let mut ahead = self.tile.clone();
            let is_over = ahead.run(Engine::Strict, ahead.now() + WIND_UP) == Stop::Idle;
            if !is_over || self.elapsed(&ahead) > self.limit {
                return false;
            }
            self.tile = ahead;
        }
        self.is_idle(&self.tile) && self.elapsed(&self.tile) <= self.limit
    }

    fn conclude(&mut self, stop: Stop) -> Outcome {
        let halt = match stop {
            Stop::Fault(fault) => {
                let mut halt = Halt::fault(&self.tile, fault, self.origin, &self.map);
                halt.stack = match &self.checking {
                    Some(checking) => Some(Arc::new(
                        checking.checker.stacks().of(fault.context).clone(),
                    )),
                    None => self.replay(Site::new(fault.context, fault.pc, fault.cycle)),
                };
                Some(halt)
            }
            _ if self.ended_in_time() => None,
            _ => Some(Halt::cycle_limit(&self.tile, self.counted(), self.limit)),
        };
        if let Some(checking) = &mut self.checking {
            match stop {
                Stop::Fault(fault) => checking.checker.fault(&self.tile, &fault),
                _ if halt.is_none() => checking.checker.end(&self.tile),
                _ => {}
            }
        }
        let cycles = halt
            .as_ref()
            .map_or(self.elapsed(&self.tile), |halt| halt.cycle);
        let outputs = self.outputs();
        let mut mismatches = match halt {
            None => compare::all(&self.expect, self.compiler.as_deref(), cycles, &outputs),
            Some(_) => Vec::new(),
        };
        let mut findings = self.findings();
        let replay = |steps: &Steps| steps.replay(self.origin + cycles + WIND_UP);
        let (mut steps, mut strays) = self.steps.as_deref().map(replay).unwrap_or_default();
        steps.retain(|step| step.start + step.cycles <= cycles);
        strays.extend(self.watch.as_ref().and_then(StateWatch::found));
        for (pc, past_fields) in strays {
            // The checkers warn of the same load, if they are on and it is through `$mvertex_base`.
            let is_same = |it: &&mut Finding| it.site.pc == pc && it.kind == Kind::OutOfBounds;
            match findings.iter_mut().find(is_same) {
                Some(finding) => finding.found.severity = Severity::Error,
                None => mismatches.insert(0, past_fields),
            }
        }
        let contexts = self
            .counted()
            .iter()
            .filter_map(|&context| Activity::of(&self.tile, context));
        let mut assumptions = self.tile.assumptions();
        assumptions.set(Assumptions::RUNTIME_ROUTINES, self.has_stand_ins);
        if self.kind != VertexKind::Supervisor && self.last_kind.is_none() {
            // Only the launch has used `run`, and it is not counted.
            assumptions.remove(Assumptions::RUN);
        }
        let mut printed = self.tile.printed();
        for line in &mut printed.lines {
            line.cycle = line.cycle - self.origin;
        }
        let mut outcome = Outcome {
            cycles,
            outputs,
            printed,
            contexts: contexts.collect(),
            steps,
            halt,
            mismatches,
            findings,
            assumptions,
            ..Outcome::default()
        };
        if let Some(locals) = &self.locals {
            locals.check(&mut outcome);
        }
        outcome
    }
}

/// Runs under `observer`, and under the watch on the fields if there is one.
fn watched(
    tile: &mut Tile,
    watch: &mut Option<StateWatch>,
    observer: &mut dyn Observer,
    deadline: Cycles,
) -> Stop {
    match watch {
        Some(watch) => tile.run_observed(&mut Both(observer, watch), deadline),
        None => tile.run_observed(observer, deadline),
    }
}

/// The same under checkers, on any engine.
fn checked(
    tile: &mut Tile,
    watch: &mut Option<StateWatch>,
    checks: &mut impl Checks,
    engine: Engine,
    deadline: Cycles,
) -> Stop {
    match watch {
        Some(watch) => screen::with(watch, checks, |both| both.run(tile, engine, deadline)),
        None => checks.run(tile, engine, deadline),
    }
}

//! A case with `tiles`: one outcome for them all, and a replay of any one of them.
//!
//! The chip runs once, unobserved. Checkers, traces, profiles and the debugger then watch lone tiles
//! that replay their parts.

use std::ops::ControlFlow;
use std::sync::Arc;

use ipu_asm::Diagnostic;
use ipu_check::{Kind, Severity};
use ipu_emulator::{ChipStop, Context, Engine, Issue, MishapKind, Observer, Site, Stop, Tile};
use ipu_isa::{Address, Cycles};

use super::checks::{self, Notice};
use super::record::{self, MOST_BYTES, Recording, Traffic};
use super::{Run, WIND_UP};
use crate::build::Program;
use crate::case::{Case, Expect, on_tile};
use crate::error::Result;
use crate::{Finding, Halt, Mishap, Outcome, TileOutcome, compare};

/// How many errors, and how many warnings, are kept of the findings and of the mishaps.
const MOST_KEPT: usize = 50;

/// The tiles of a case, before they run.
#[derive(Clone, Debug)]
pub(super) struct Tiles {
    runs: Vec<Run>,
    expect: Expect,
}

/// The whole run of a case with `tiles`.
#[derive(Debug)]
pub(crate) struct ChipRun {
    pub(crate) outcome: Outcome,
    /// In the order of the case. There are none if the run was too much to record.
    pub(crate) parts: Vec<Part>,
}

/// One tile's part in a [`ChipRun`].
#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) id: u32,
    /// The tile at its first issue, ready to replay.
    pub(crate) start: Arc<Tile>,
    /// The deadline of a replay that goes as far as the chip did.
    pub(crate) end: Cycles,
    pub(crate) traffic: Traffic,
    /// What its checkers were told, if they were on.
    pub(crate) notices: Arc<[Notice]>,
}

fn too_much() -> String {
    format!(
        "the tiles exchange and sync more than the {} MiB that can be recorded",
        MOST_BYTES >> 20
    )
}

impl ChipRun {
    fn part(&self, id: u32) -> Result<&Part> {
        Ok(&self.parts[self.index_of(id)?])
    }

    /// The place among the parts of the tile with this id.
    pub(crate) fn index_of(&self, id: u32) -> Result<usize> {
        self.check_recorded()?;
        self.parts
            .iter()
            .position(|part| part.id == id)
            .ok_or_else(|| {
                let ids =
                    Vec::from_iter(self.parts.iter().take(16).map(|part| part.id.to_string()));
                let more = if ids.len() < self.parts.len() {
                    " and more"
                } else {
                    ""
                };
                let message = format!(
                    "the case has no tile {id}; its `tiles` are {}{more}",
                    ids.join(", ")
                );
                Diagnostic::error(message).into()
            })
    }

    pub(crate) fn check_recorded(&self) -> Result<()> {
        if !self.parts.is_empty() {
            return Ok(());
        }
        let error = Diagnostic::error(format!("the run cannot be replayed: {}", too_much()));
        Err(error.help("end it sooner with `--max-cycles`").into())
    }
}

/// The error for a choice of tile in a case that has none.
pub(crate) fn no_tiles(id: u32) -> crate::Error {
    Diagnostic::error(format!(
        "there is no tile {id} to choose: the case has no `tiles`"
    ))
    .into()
}

impl Run {
    /// Loads each tile with `load`. The run itself holds a copy of the first.
    pub(super) fn of_tiles(
        case: &Case,
        program: &Program,
        load: impl Fn(&Case) -> Result<Self>,
    ) -> Result<Self> {
        let target = program.image.target();
        if let Some(tile) = case.tiles.iter().find(|it| it.id.value >= target.tiles()) {
            let (id, last) = (tile.id.value, target.tiles() - 1);
            return (tile.id).fail(format!(
                "{target} has no tile {id}; its ids are 0 to {last}"
            ));
        }
        let mut runs = Vec::new();
        for (own, id) in case.by_tile().iter().zip(case.tiles()) {
            let mut run = load(own).map_err(|error| on_tile(error, id))?;
            run.id = Some(id);
            runs.push(run);
        }
        let (mut whole, mut expect) = (runs[0].clone(), case.expect.clone());
        expect.fields.clear();
        whole.tiles = Some(Box::new(Tiles { runs, expect }));
        Ok(whole)
    }

    /// In a case with `tiles`, chooses the one that [`Run::observe`] watches, or by default the
    /// slowest. With a choice, a trace has only that tile too. The whole chip runs here, once.
    ///
    /// # Errors
    ///
    /// If the case has no such tile, or its tiles exchange too much to be recorded.
    pub fn focus(&mut self, tile: Option<u32>, engine: Engine) -> Result<()> {
        let Some(chip) = self.chip_run(engine) else {
            return tile.map_or(Ok(()), |id| Err(no_tiles(id)));
        };
        let slowest = chip.outcome.tiles.iter().rev().max_by_key(|it| it.cycles);
        let part = chip.part(tile.or(slowest.map(|it| it.tile)).unwrap_or_default())?;
        let mut runs = self.tiles.iter().flat_map(|tiles| &tiles.runs);
        if let Some(own) = runs.find(|run| run.id == Some(part.id)) {
            self.map = own.map.clone();
        }
        (self.tile, self.id) = (Tile::clone(&part.start), Some(part.id));
        (self.start, self.is_focused) = (part.start.clone(), true);
        Ok(())
    }

    /// The id of the tile that it holds, in a case with `tiles`.
    pub fn tile_id(&self) -> Option<u32> {
        self.id
    }

    /// Runs the tiles, unless that has been done. `None` for a lone tile.
    pub(crate) fn chip_run(&mut self, engine: Engine) -> Option<Arc<ChipRun>> {
        if self.chip.is_none() {
            let (mut chip, first) = Tiles::clone(self.tiles.as_ref()?).run(engine);
            if let Some(locals) = &self.locals {
                locals.check(&mut chip.outcome);
            }
            (self.chip, self.tile) = (Some(chip.into()), first);
        }
        self.chip.clone()
    }

    /// [`Run::observe`] for a case with `tiles`.
    pub(super) fn observe_part(&mut self, observer: &mut dyn Observer) -> Option<Outcome> {
        let chip = self.chip_run(Engine::default())?;
        if (self.is_focused || self.focus(None, Engine::default()).is_ok())
            && let Ok(part) = chip.part(self.site().0)
            && self.tile.run_observed(observer, part.end) == Stop::Paused
        {
            return None;
        }
        Some(chip.outcome.clone())
    }

    pub(super) fn site(&self) -> Site {
        Site(self.id.unwrap_or_default())
    }

    /// For a tile that a chip has stopped: the deadline that takes a replay to the same end.
    pub(super) fn replay_end(&self) -> Cycles {
        match self.tile.now() {
            now if now >= self.origin + self.limit && !self.is_idle(&self.tile) => now,
            now => now + Cycles(1),
        }
    }

    /// The last instruction of a supervisor that has ended.
    fn last_issue(&self) -> Option<Address> {
        struct Last(Option<Address>);
        impl Observer for Last {
            fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
                self.0 = Some(issue.pc)
                    .filter(|_| issue.context == Context::SUPERVISOR)
                    .or(self.0);
                ControlFlow::Continue(())
            }
        }
        let (mut tile, mut last) = (Tile::clone(&self.start), Last(None));
        _ = tile.run(Engine::Fast, self.tile.now() - WIND_UP);
        (tile.run_observed(&mut last, self.replay_end()) == Stop::Idle).then_some(last.0?)
    }
}

impl Tiles {
    pub(super) fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// Also returns the first tile, as the chip has left it.
    fn run(mut self, engine: Engine) -> (ChipRun, Tile) {
        let mut recording = record::run(&mut self.runs, engine);
        let mut parts = Vec::new();
        let mut unchecked = None;
        if let Some(traffic) = recording.traffic.take() {
            let notices = checks::replay(&mut self.runs, &traffic);
            let all = self.runs.iter().zip(traffic).zip(notices);
            parts.extend(all.map(|((run, traffic), notices)| Part {
                id: run.site().0,
                start: run.start.clone(),
                end: run.replay_end(),
                traffic,
                notices: notices.into(),
            }));
        } else {
            unchecked = self.runs[0].checking.is_some().then(|| self.unchecked());
            self.runs.iter_mut().for_each(|run| run.checking = None);
        }
        let mut outcome = self.conclude(&recording);
        outcome.findings.extend(unchecked);
        (ChipRun { outcome, parts }, self.runs.swap_remove(0).tile)
    }

    fn unchecked(&self) -> Finding {
        let Run { start, image, .. } = &self.runs[0];
        let site = ipu_check::Site::new(
            Context::SUPERVISOR,
            start.pc(Context::SUPERVISOR),
            Cycles(0),
        );
        let message = format!("the checkers did not run, because {}", too_much());
        let mut found = ipu_check::Finding::error(Kind::Unchecked, site, message);
        found.severity = Severity::Warning;
        Finding::new(found, image)
    }

    fn locate(&self, mut found: ipu_emulator::Mishap) -> Mishap {
        // A tile that has ended is in the launch code, which has no source line.
        if let (MishapKind::Stuck { has_ended: true }, Some(other)) = (found.kind, &mut found.other)
        {
            let run = self.runs.iter().find(|run| run.site() == other.site);
            other.pc = run.and_then(Run::last_issue).unwrap_or(other.pc);
        }
        Mishap::since(self.runs[0].origin, found, &self.runs[0].image)
    }

    /// Those that did not stop the chip, each once.
    fn mishaps(&self, recording: &Recording) -> Vec<Mishap> {
        let is_hung = recording.stop == ChipStop::Deadline;
        let all = (recording.mishaps.iter())
            .filter(|&&found| recording.stop != ChipStop::Mishap(found))
            .chain(recording.blockage.iter().filter(|_| is_hung));
        let mut mishaps = Vec::<Mishap>::new();
        for mishap in all.map(|&found| self.locate(found)) {
            match mishaps.iter_mut().find(|known| known.repeats(&mishap)) {
                Some(known) => known.count += 1,
                None => mishaps.push(mishap),
            }
        }
        abridge(&mut mishaps, Mishap::is_error);
        mishaps
    }

    /// What has stopped the chip early. `halts` are those of the tiles that have not ended.
    fn halt(&self, recording: &Recording, halts: Vec<Halt>) -> Option<Halt> {
        let culprit = match recording.stop {
            ChipStop::Mishap(found) => return Some(Halt::mishap(self.locate(found))),
            ChipStop::Fault(site, _) => Some(site),
            _ => (recording.blockage).and_then(|it| Some(it.other?.site)),
        };
        let is_innocent = |halt: &Halt| halt.tile != culprit.map(|site| site.0);
        halts.into_iter().min_by_key(is_innocent)
    }

    fn conclude(&mut self, recording: &Recording) -> Outcome {
        let (mut whole, mut halts) = (Outcome::default(), Vec::new());
        for run in &mut self.runs {
            let (site, reached) = (run.site(), run.tile.now() - run.origin);
            let mut own = run.conclude(match recording.stop {
                ChipStop::Fault(faulty, fault) if faulty == site => Stop::Fault(fault),
                _ => Stop::Deadline,
            });
            if let Some(halt) = own.halt {
                own.cycles = own.cycles.min(reached);
                halts.push(halt.on_tile(site.0, &run.map));
            }
            own.mismatches.iter_mut().for_each(|it| it.set_tile(site.0));
            whole.mismatches.append(&mut own.mismatches);
            whole.findings.append(&mut own.findings);
            whole.printed.append(own.printed);
            whole.assumptions |= own.assumptions;
            whole.cycles = whole.cycles.max(own.cycles);
            whole.tiles.push(TileOutcome {
                tile: site.0,
                cycles: own.cycles,
                outputs: own.outputs,
                contexts: own.contexts,
            });
        }
        whole.printed.lines.sort_by_key(|line| line.cycle);
        whole.findings.sort_by_key(|finding| finding.site.cycle);
        abridge(&mut whole.findings, |finding| finding.is_error());
        whole.mishaps = self.mishaps(recording);
        whole.halt = self.halt(recording, halts);
        if let Some(halt) = &whole.halt {
            whole.cycles = halt.cycle;
            (whole.mismatches).retain(|it| matches!(it, compare::Mismatch::PastFields { .. }));
        } else {
            let compiler = self.runs[0].compiler.as_deref();
            (whole.mismatches).extend(compare::all(&self.expect, compiler, whole.cycles, &[]));
        }
        whole
    }
}

/// Keeps the first errors and the first warnings.
fn abridge<T>(list: &mut Vec<T>, is_error: impl Fn(&T) -> bool) {
    let mut counts = [0; 2];
    list.retain(|item| {
        let count = &mut counts[usize::from(is_error(item))];
        *count += 1;
        *count <= MOST_KEPT
    });
}

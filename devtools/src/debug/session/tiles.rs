//! A session on a case with `tiles`. The chip has run beforehand, and the session replays one tile.

use std::sync::Arc;

use ipu_emulator::{Engine, Tile};
use ipu_isa::Cycles;

use super::{Checks, Session};
use crate::case::DEFAULT_MAX_CYCLES;
use crate::check::Checking;
use crate::debug::audit::Audit;
use crate::debug::exchange::Share;
use crate::debug::timeline::Judge;
use crate::debug::{DebugInfo, SessionError, SharedFiles, Stop, Transfer, Trigger};
use crate::error::Result;
use crate::run::{ChipRun, no_tiles};
use crate::{Case, Outcome, Program, Run};

/// The cycle limit of a case that has none of its own, so that an endless loop does not keep the
/// user from the prompt for long.
const MOST_CYCLES: Cycles = Cycles(100_000_000);

/// What it takes to open a session on any of the tiles.
#[derive(Debug)]
pub(super) struct Tiles {
    /// In the order of the chip's parts.
    cases: Vec<Case>,
    program: Program,
    checks: Checks,
    chip: Arc<ChipRun>,
}

impl Session {
    /// Runs the chip, and opens the first of its tiles.
    pub(super) fn of_tiles(
        case: &Case,
        program: &Program,
        files: SharedFiles,
        checks: Checks,
    ) -> Result<Self> {
        let mut case = case.clone();
        if case.max_cycles == DEFAULT_MAX_CYCLES {
            case.max_cycles = MOST_CYCLES;
        }
        let mut run = match checks {
            Checks::On => Run::load_checked(&case, program)?,
            Checks::Off => Run::load(&case, program)?,
        };
        let chip = (run.chip_run(Engine::Fast)).expect("the case has tiles");
        chip.check_recorded()?;
        let tiles = Tiles {
            cases: Vec::from_iter(case.by_tile().into_iter().map(|own| own.into_owned())),
            program: program.clone(),
            checks,
            chip,
        };
        Self::on_tile(tiles.into(), 0, files)
    }

    fn on_tile(tiles: Arc<Tiles>, index: usize, files: SharedFiles) -> Result<Self> {
        let (case, program, chip) = (&tiles.cases[index], &tiles.program, tiles.chip.clone());
        let (loaded, part) = (crate::load::load(case, program)?, &tiles.chip.parts[index]);
        let mut info = DebugInfo::of_case(case, program, &loaded, files);
        (info.tile, info.is_on_chip) = (part.id, true);
        let audit = (tiles.checks == Checks::On).then(|| {
            Audit::of_case(Checking::new(case, program, &loaded).checker)
                .with_notices(part.notices.clone())
        });
        let (judge, limit) = (Judge::Chip(Share { chip, index }), part.end - info.origin);
        let mut session = Self::new(info, Tile::clone(&part.start), audit, judge, limit);
        session.tiles = Some(tiles);
        Ok(session)
    }

    /// In a case with `tiles`, the outcome of them all. It is known from the start.
    pub fn chip_outcome(&self) -> Option<&Outcome> {
        Some(&self.tiles.as_ref()?.chip.outcome)
    }

    /// Goes over to another of the case's `tiles`, at the same cycle or at that tile's end.
    /// Breakpoints come along, and each watchpoint stays with the tile that it was set on.
    pub fn switch_tile(&mut self, id: u32) -> std::result::Result<Stop, SessionError> {
        let refused = |error: crate::Error| SessionError::Tile(error.reason());
        let tiles = self.tiles.clone().ok_or_else(|| refused(no_tiles(id)))?;
        let index = tiles.chip.index_of(id).map_err(refused)?;
        if id == self.info.tile {
            return Ok(self.stop.clone());
        }
        let new = Self::on_tile(tiles, index, self.info.files.clone()).map_err(refused)?;
        let mut old = std::mem::replace(self, new);
        let cycle = old.cycle();
        for breakpoint in old.breakpoints.values_mut() {
            if matches!(breakpoint.trigger, Trigger::Data(..)) {
                breakpoint.tile.get_or_insert(old.info.tile);
            }
        }
        (self.last_id, self.stops_at_findings) = (old.last_id, old.stops_at_findings);
        self.interrupt = old.interrupt;
        let stop = self.go_to(cycle);
        self.breakpoints = old.breakpoints;
        (self.previous, self.output_shown) = (self.tile.clone(), self.tile.now());
        Ok(stop)
    }

    /// What the tile sends and receives in its whole run, in the order of time.
    pub fn transfers(&self) -> Vec<Transfer> {
        let all = self.timeline.share().into_iter().flat_map(Share::transfers);
        let mut all = Vec::from_iter(all.map(|it| it.since(self.info.origin)));
        all.sort_by_key(|transfer| transfer.cycle);
        all
    }
}

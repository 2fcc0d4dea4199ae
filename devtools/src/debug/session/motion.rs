//! Moving a session through its run.

use ipu_isa::Cycles;

use super::search::{Landing, Move};
use super::{Session, holder};
use crate::debug::scan::{Phase, Query, What};
use crate::debug::stepper::{Origin, Stepper};
use crate::debug::touch::Replayed;
use crate::debug::windows::{LARGEST, Windows};
use crate::debug::{
    BreakpointId, Direction, LastWrite, Place, SessionError, StepKind, Stop, StopReason, Watch,
};

impl Session {
    /// Runs until something stops it. Findings and traps stop it only on the way forward.
    pub fn resume(&mut self, direction: Direction) -> Stop {
        let landing = self.search(direction, Move::Free);
        self.land(landing)
    }

    /// Steps the selected context. The breakpoints of other contexts do not stop it. A step
    /// out of a call leaves the selected frame.
    pub fn step(&mut self, step: StepKind, direction: Direction) -> Result<Stop, SessionError> {
        let (context, code) = (self.selected, self.code());
        let origin = Origin {
            context,
            hidden_inlines: self.hidden_inlines(context),
            frame: self.selected_frame(),
        };
        let depth = || self.calls().depth(context);
        let landing = match Stepper::new(step, direction, code, &origin, depth)? {
            Some(stepper) => match stepper.ends_in_place(self.tile.pc(context), &origin, code) {
                Some(inline_depth) => Landing {
                    passed: self.passed,
                    inline_depth,
                    ..self.plain(self.tile.now(), StopReason::Arrived)
                },
                None => self.search(direction, Move::Step(stepper)),
            },
            None => self.search(direction, Move::Cycle),
        };
        Ok(self.land(landing))
    }

    /// Goes to a cycle, or as near as the run gets, past all breakpoints, findings and traps.
    pub fn go_to(&mut self, cycle: Cycles) -> Stop {
        let cycle = self.info.origin + cycle;
        while self.timeline.end().is_none() && self.timeline.frontier() <= cycle {
            let frontier = self.timeline.frontier();
            if self.is_interrupted() {
                return self.land(self.plain(frontier, StopReason::Interrupted));
            }
            (self.timeline).extend((frontier + LARGEST).min(cycle + Cycles(1)));
        }
        let landing = match self.timeline.end() {
            Some(end) if end.cycle <= cycle => self.at_end(),
            _ if cycle <= self.timeline.start() => self.at_start(),
            _ => self.plain(cycle, StopReason::Arrived),
        };
        self.land(landing)
    }

    /// Goes back to the start, and forgets all edits and hits.
    pub fn restart(&mut self) -> Stop {
        self.output_shown = Cycles(0);
        self.timeline.forget_edits();
        self.breakpoints.values_mut().for_each(|it| it.hits = 0);
        self.tile = self.timeline.tile_at(self.timeline.start(), None);
        self.selected = holder(&self.tile);
        self.land(self.at_start())
    }

    /// Finds the latest write before this cycle to any of these places, without moving.
    pub fn last_write(&mut self, places: &[Place]) -> Result<LastWrite, SessionError> {
        let watchpoint = self.watchpoint(places.to_vec(), Watch::Write)?;
        let trigger = watchpoint.trigger.clone();
        let query = Query {
            breakpoints: vec![(BreakpointId(0), watchpoint)],
            ..Query::default()
        };
        let edits = self.timeline.edits().iter().rev();
        let edited = edits
            .filter(|(cycle, _)| *cycle <= self.tile.now())
            .find(|(_, edit)| places.iter().any(|place| edit.writes(place)))
            .map(|(cycle, _)| *cycle);
        let floor = edited.unwrap_or(self.timeline.start());
        let origin = self.info.origin;
        let mut windows = Windows::new(&self.info, &query, Direction::Backward, &self.tile);
        while windows.edge > floor {
            if self.is_interrupted() {
                return Ok(LastWrite::Interrupted);
            }
            let events = windows.next(&mut self.timeline).unwrap_or_default();
            let mut writes = events
                .iter()
                .filter(|it| matches!(it.what, What::Touch(..)));
            if let Some(write) = writes.next_back().filter(|it| it.cycle >= floor)
                && let Some(touch) =
                    Replayed::new(&self.timeline, write.cycle, &self.tile).touch(&trigger, origin)
            {
                return Ok(LastWrite::Instruction(touch));
            }
        }
        Ok(edited.map_or(LastWrite::Never, |cycle| LastWrite::Edit(cycle - origin)))
    }

    /// A landing that concerns no other context than the selected one.
    pub(super) fn plain(&self, cycle: Cycles, reason: StopReason) -> Landing {
        let passed = match reason {
            StopReason::Arrived => Phase::Breakpoint,
            _ if cycle == self.tile.now() && reason != StopReason::Start => self.passed,
            _ => Phase::Arrival,
        };
        Landing {
            cycle,
            passed,
            context: self.selected,
            inline_depth: 0,
            reason,
        }
    }

    pub(super) fn at_start(&self) -> Landing {
        self.plain(self.timeline.start(), StopReason::Start)
    }

    /// The lead tile must have reached the end.
    pub(super) fn at_end(&self) -> Landing {
        let halt = self.timeline.end().and_then(|end| end.halt.clone());
        let context = halt.as_ref().map_or(self.selected, |halt| halt.context);
        Landing {
            cycle: self.timeline.frontier(),
            passed: Phase::Finding,
            context,
            inline_depth: 0,
            reason: halt.map_or(StopReason::Finished, StopReason::Halted),
        }
    }

    fn land(&mut self, landing: Landing) -> Stop {
        // The session has to know whether this cycle is the last.
        self.timeline.extend(landing.cycle + Cycles(1));
        let tile = self.timeline.tile_at(landing.cycle, Some(&self.tile));
        self.previous = std::mem::replace(&mut self.tile, tile);
        (self.selected, self.passed) = (landing.context, landing.passed);
        (self.selected_frame, self.inline_depth) = (None, landing.inline_depth);
        self.end_watchpoints();
        self.stop = Stop {
            reason: landing.reason,
            context: landing.context,
            cycle: self.cycle(),
        };
        self.stop.clone()
    }
}

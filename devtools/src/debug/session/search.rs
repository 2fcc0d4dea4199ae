//! Finding where a move ends, from the events on its way.

use ipu_emulator::Context;
use ipu_isa::Cycles;

use super::Session;
use crate::debug::scan::{Event, Phase, Query, What};
use crate::debug::stepper::Stepper;
use crate::debug::touch::Replayed;
use crate::debug::windows::Windows;
use crate::debug::{BreakpointId, Direction, StopReason, Trigger};

/// How far a move goes if nothing stops it.
pub(super) enum Move {
    Free,
    Cycle,
    Step(Stepper),
}

/// Where a move ends, by the tile's clock.
pub(super) struct Landing {
    pub(super) cycle: Cycles,
    pub(super) passed: Phase,
    pub(super) context: Context,
    /// How many inlined calls start there, and are not entered.
    pub(super) inline_depth: usize,
    pub(super) reason: StopReason,
}

impl Landing {
    fn before(event: &Event, passed: Phase, reason: StopReason) -> Self {
        Self {
            cycle: event.cycle,
            passed,
            context: event.context,
            inline_depth: 0,
            reason,
        }
    }

    /// On the far side of an event's bundle.
    fn beyond(event: &Event, direction: Direction, reason: StopReason) -> Self {
        match direction {
            Direction::Backward => Self::before(event, Phase::Breakpoint, reason),
            Direction::Forward => Self {
                cycle: event.cycle + Cycles(1),
                ..Self::before(event, Phase::Arrival, reason)
            },
        }
    }
}

/// A move that is under way.
struct Search {
    direction: Direction,
    how: Move,
    /// The cycle of the stepping context's issue that was met last.
    last_issue: Option<Cycles>,
}

impl Session {
    pub(super) fn search(&mut self, direction: Direction, how: Move) -> Landing {
        let mut query = Query {
            breakpoints: self.armed(),
            stepping: matches!(how, Move::Step(_)).then_some(self.selected),
            counts_calls: matches!(&how, Move::Step(stepper) if stepper.counts_calls()),
        };
        query.counts_calls |= query.watches_locals();
        let goal = matches!(how, Move::Cycle).then(|| self.adjacent_cycle(direction));
        if goal.is_some() {
            (query.breakpoints).retain(|it| matches!(it.1.trigger, Trigger::Data(..)));
        }
        let is_before_goal = |cycle: Cycles| match direction {
            Direction::Forward => goal.is_none_or(|goal| cycle < goal),
            Direction::Backward => goal.is_none_or(|goal| cycle >= goal),
        };
        let mut search = Search {
            direction,
            how,
            last_issue: None,
        };
        let info = self.info.clone();
        let mut windows = Windows::new(&info, &query, direction, &self.tile);
        loop {
            let edge = windows.edge;
            let Some(mut events) = windows.next(&mut self.timeline) else {
                return match direction {
                    Direction::Forward => self.at_end(),
                    Direction::Backward => self.at_start(),
                };
            };
            if self.is_interrupted() {
                return self.plain(edge, StopReason::Interrupted);
            }
            events.retain(|event| is_before_goal(event.cycle));
            if direction == Direction::Backward {
                events.reverse();
            }
            for moment in events.chunk_by(|a, b| (a.cycle, a.phase()) == (b.cycle, b.phase())) {
                if let Some(landing) = self.meet(moment, &mut search) {
                    return landing;
                }
            }
            if let Some(goal) = goal
                && (windows.edge == goal || !is_before_goal(windows.edge))
            {
                return match self.timeline.end() {
                    Some(end) if goal > end.cycle => self.at_end(),
                    _ => self.plain(goal, StopReason::Arrived),
                };
            }
        }
    }

    fn adjacent_cycle(&self, direction: Direction) -> Cycles {
        let (now, start) = (self.tile.now(), self.timeline.start());
        // Once a tile is idle, its clock skips to the end of the last slot.
        let exists = |&cycle: &Cycles| self.timeline.tile_at(cycle, None).now() == cycle;
        match direction {
            Direction::Forward => now + Cycles(1),
            Direction::Backward if self.end().is_none() => now - Cycles(1),
            Direction::Backward => {
                ((start.0..now.0).rev().map(Cycles).find(exists)).unwrap_or(start)
            }
        }
    }

    /// Takes the events of one phase of one cycle.
    fn meet(&mut self, moment: &[Event], search: &mut Search) -> Option<Landing> {
        let event = &moment[0];
        let is_told = event.cycle == self.tile.now() && event.phase() <= self.passed;
        match event.what {
            What::Break(..) | What::Issue(..) => {
                // To have arrived in this cycle is to know of the breakpoints of one context only.
                let is_known =
                    event.context == self.stop.context || self.passed > Phase::Breakpoint;
                self.meet_issue(moment, is_told && is_known, search)
            }
            What::Touch(..) | What::Frame(_) | What::Launch | What::Exit => {
                self.meet_effects(moment, search)
            }
            _ if is_told || search.direction == Direction::Backward => None,
            What::Trap(operand) => Some(Landing::before(
                event,
                Phase::Trap,
                StopReason::Trap(operand),
            )),
            What::Finding => self.stops_at_findings.then(|| {
                let made = self
                    .timeline
                    .findings()
                    .iter()
                    .filter(|it| it.0 == event.cycle);
                let findings = made.map(|(_, found)| self.timeline.locate(found)).collect();
                Landing::before(event, Phase::Finding, StopReason::Findings(findings))
            }),
        }
    }

    fn meet_issue(
        &mut self,
        moment: &[Event],
        mut is_told: bool,
        search: &mut Search,
    ) -> Option<Landing> {
        let mut arrival = None;
        for event in moment {
            if let (&What::Issue(pc, depth), Move::Step(stepper)) = (&event.what, &mut search.how) {
                is_told |= stepper.is_at_origin();
                arrival = stepper.ends_at(pc, depth, self.code());
                search.last_issue = Some(event.cycle);
            }
        }
        let pc = moment.iter().find_map(|event| match event.what {
            What::Break(_, pc, _) => Some(pc),
            _ => None,
        });
        let (reason, inline_depth) = match self.hits(if is_told { &[] } else { moment }) {
            Err(reason) => (reason, None),
            Ok(ids) if !ids.is_empty() => {
                let depth = |id| Some(self.breakpoints.get(id)?.inline_depth_at(pc?));
                let inline_depth = ids.iter().filter_map(depth).min();
                self.spend(&ids);
                (StopReason::Breakpoint(ids), inline_depth)
            }
            Ok(_) => (StopReason::Arrived, Some(arrival?)),
        };
        Some(Landing {
            inline_depth: inline_depth.unwrap_or(0),
            ..Landing::before(&moment[0], Phase::Breakpoint, reason)
        })
    }

    fn meet_effects(&mut self, moment: &[Event], search: &Search) -> Option<Landing> {
        let (event, direction) = (&moment[0], search.direction);
        let ids = match self.hits(moment) {
            Err(reason) => return Some(Landing::beyond(event, direction, reason)),
            Ok(ids) => ids,
        };
        if !ids.is_empty() {
            let replayed = Replayed::new(&self.timeline, event.cycle, &self.tile);
            let touch = |id: &BreakpointId| {
                let watchpoint = self.breakpoints.get(id)?;
                Some((
                    *id,
                    replayed.watchpoint_touch(watchpoint, &self.timeline, &self.info)?,
                ))
            };
            let reason = StopReason::Watchpoint(ids.iter().filter_map(touch).collect());
            self.spend(&ids);
            return Some(Landing::beyond(event, direction, reason));
        }
        moment
            .iter()
            .find_map(|event| match (&event.what, direction) {
                (What::Exit, Direction::Forward) => {
                    Some(Landing::beyond(event, direction, StopReason::Exited))
                }
                (What::Launch, Direction::Backward) => Some(Landing {
                    cycle: search.last_issue.unwrap_or(self.tile.now()),
                    passed: Phase::Breakpoint,
                    context: self.selected,
                    inline_depth: 0,
                    reason: StopReason::Exited,
                }),
                (&What::Frame(way), _) if way == direction => {
                    Some(Landing::beyond(event, direction, StopReason::FrameEnded))
                }
                _ => None,
            })
    }

    /// Counts the hits of one moment, and lists the breakpoints that stop at theirs.
    fn hits(&mut self, moment: &[Event]) -> Result<Vec<BreakpointId>, StopReason> {
        let mut ids = Vec::new();
        for event in moment {
            if let What::Break(id, _, verdict) | What::Touch(id, verdict) = &event.what {
                if let Err(message) = verdict {
                    return Err(StopReason::BadCondition(*id, message.to_string()));
                }
                if self.count_hit(*id) {
                    ids.push(*id);
                }
            }
        }
        ids.sort();
        Ok(ids)
    }
}

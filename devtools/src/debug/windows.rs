//! Going through a run in either direction, a window of cycles at a time.
//!
//! Windows start small, so that a short move costs little, and grow to a size that bounds both the
//! events in memory and the wait for an interrupt.

use std::borrow::Cow;
use std::ops::Range;

use ipu_check::CallStacks;
use ipu_emulator::{Context, Tile};
use ipu_isa::Cycles;

use super::scan::{Event, Query, Scan, What};
use super::timeline::Timeline;
use super::{DebugInfo, Direction, Transfer, Trigger};

const SMALLEST: Cycles = Cycles(256);
pub(super) const LARGEST: Cycles = Cycles(1 << 20);
const GROWTH: u64 = 8;

/// A search that is under way.
pub(super) struct Windows<'a> {
    info: &'a DebugInfo,
    query: &'a Query,
    direction: Direction,
    /// The edge of what has been searched.
    pub(super) edge: Cycles,
    size: Cycles,
    /// The tile at the end of the latest replay.
    tile: Tile,
    /// Its open calls, if that replay counted them.
    calls: Option<CallStacks>,
}

impl<'a> Windows<'a> {
    pub(super) fn new(
        info: &'a DebugInfo,
        query: &'a Query,
        direction: Direction,
        from: &Tile,
    ) -> Self {
        Self {
            info,
            query,
            direction,
            edge: from.now(),
            size: SMALLEST,
            tile: from.clone(),
            calls: None,
        }
    }

    /// The events of the next window, in order of time. `None` at the start or the end of the run.
    pub(super) fn next(&mut self, timeline: &mut Timeline) -> Option<Vec<Event>> {
        let events = match self.direction {
            Direction::Forward => self.forward(timeline),
            Direction::Backward => self.backward(timeline),
        };
        self.size = Cycles(self.size.0 * GROWTH).min(LARGEST);
        events
    }

    fn forward(&mut self, timeline: &mut Timeline) -> Option<Vec<Event>> {
        let start = self.edge;
        timeline.extend(start + self.size + Cycles(1));
        // A fault, and the findings at the end, are in the run's last cycle.
        let horizon = timeline.frontier() + Cycles(timeline.end().is_some().into());
        if start >= horizon {
            return None;
        }
        self.edge = (start + self.size).min(horizon);
        self.edge = self.edge.min(timeline.stretch(start).0.end);
        let window = start..self.edge;
        let mut events = match timeline.may_trap(&window) || self.may_matter(timeline, start) {
            true => self.scan(timeline, window.clone()),
            false => Vec::new(),
        };
        let findings = timeline.findings().iter();
        for (cycle, finding) in findings.filter(|(cycle, _)| window.contains(cycle)) {
            let event = Event {
                cycle: *cycle,
                context: finding.site.context,
                what: What::Finding,
            };
            let order = |event: &Event| (event.cycle, event.phase());
            events.insert(
                events.partition_point(|it| order(it) <= order(&event)),
                event,
            );
        }
        Some(self.with_exchange(events, timeline, &window))
    }

    fn backward(&mut self, timeline: &mut Timeline) -> Option<Vec<Event>> {
        let end = self.edge;
        if end <= timeline.start() {
            return None;
        }
        let last = end - Cycles(1);
        if self.size == LARGEST && self.query.stepping.is_none() && self.may_matter(timeline, last)
        {
            timeline.survey_back_from(last);
        }
        self.edge = timeline.stretch(last).0.start;
        if !self.may_matter(timeline, last) {
            return Some(self.with_exchange(Vec::new(), timeline, &(self.edge..end)));
        }
        self.edge = self.edge.max(end - self.size);
        let events = self.scan(timeline, self.edge..end);
        Some(self.with_exchange(events, timeline, &(self.edge..end)))
    }

    /// Adds the watchpoints that the exchange sets off, which it does without an issue.
    fn with_exchange(
        &self,
        mut events: Vec<Event>,
        timeline: &Timeline,
        window: &Range<Cycles>,
    ) -> Vec<Event> {
        let Some(share) = timeline.share() else {
            return events;
        };
        let (scan, context) = (Scan::new(self.query, self.info, None), Context::SUPERVISOR);
        for (id, breakpoint) in &self.query.breakpoints {
            let Trigger::Data(places, watch) = &breakpoint.trigger else {
                continue;
            };
            let mut tile = Cow::Borrowed(&self.tile);
            for Transfer { cycle, .. } in share.touches((places, *watch), window) {
                if breakpoint.condition.is_some() {
                    tile = Cow::Owned(timeline.tile_at(cycle + Cycles(1), Some(&tile)));
                }
                events.extend(scan.test(breakpoint, &tile, context).map(|verdict| Event {
                    cycle,
                    context,
                    what: What::Touch(*id, verdict),
                }));
            }
        }
        events.sort_by_key(|event| (event.cycle, event.phase()));
        events
    }

    /// Whether the query can find anything in the stretch around a cycle.
    fn may_matter(&self, timeline: &Timeline, cycle: Cycles) -> bool {
        let (_, footprint) = timeline.stretch(cycle);
        let mut triggers = self.query.breakpoints.iter().map(|it| &it.1.trigger);
        self.query.stepping.is_some()
            || self.query.watches_locals()
            || triggers.any(|trigger| footprint.is_none_or(|known| known.may_fire(trigger)))
    }

    fn scan(&mut self, timeline: &Timeline, window: Range<Cycles>) -> Vec<Event> {
        if self.tile.now() != window.start {
            self.tile = timeline.tile_at(window.start, Some(&self.tile));
            self.calls = None;
        }
        let first = || (self.query.counts_calls).then(|| timeline.calls_at(window.start));
        let mut scan = Scan::new(self.query, self.info, self.calls.take().or_else(first));
        timeline.replay(&mut self.tile, window.end, &mut scan);
        self.calls = scan.calls;
        scan.events
    }
}

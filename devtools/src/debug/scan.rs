//! Replaying a window of the run, and listing all in it that could stop a move.

use std::ops::ControlFlow;

use ipu_check::CallStacks;
use ipu_emulator::{AccessKind, Context, Effects, Fault, Issue, Observer, Status, Tile};
use ipu_isa::{Address, Cycles};

use super::inspect::{FrameScope, View};
use super::replay::Witness;
use super::shape::{Shape, Shapes, register_bit};
use super::watched::Sighting;
use super::{Breakpoint, BreakpointId, DebugInfo, Direction, Place, Trigger, Watch};

/// What a move looks out for.
#[derive(Debug, Default)]
pub(super) struct Query {
    /// Those that are enabled on this tile.
    pub(super) breakpoints: Vec<(BreakpointId, Breakpoint)>,
    /// The context whose every issue matters.
    pub(super) stepping: Option<Context>,
    /// Whether the number of its open calls matters too.
    pub(super) counts_calls: bool,
}

impl Query {
    /// Whether a watchpoint ends with a frame, so that the calls must be counted.
    pub(super) fn watches_locals(&self) -> bool {
        self.breakpoints.iter().any(|it| it.1.lifetime().is_some())
    }
}

/// The order of the events of one cycle, and how far through them the user is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Arrival,
    Breakpoint,
    Finding,
    Trap,
    /// The bundle has been executed.
    Done,
}

#[derive(Clone, Debug)]
pub(super) enum What {
    /// The context is about to issue at a breakpoint, whose condition holds or cannot be evaluated.
    Break(BreakpointId, Address, Result<(), Box<str>>),
    /// The stepping context is about to issue here, with this many calls open if they are counted.
    Issue(Address, usize),
    Finding,
    Trap(u8),
    /// The context has set off a watchpoint.
    Touch(BreakpointId, Result<(), Box<str>>),
    /// A move in this direction leaves the frame of a watched variable here.
    Frame(Direction),
    /// The stepping context has been launched.
    Launch,
    /// It has exited.
    Exit,
}

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub(super) cycle: Cycles,
    pub(super) context: Context,
    pub(super) what: What,
}

impl Event {
    pub(super) const fn phase(&self) -> Phase {
        match self.what {
            What::Break(..) | What::Issue(..) => Phase::Breakpoint,
            What::Finding => Phase::Finding,
            What::Trap(_) => Phase::Trap,
            What::Touch(..) | What::Frame(_) | What::Launch | What::Exit => Phase::Done,
        }
    }
}

/// The first use by an issue of any of these places, a write before a read. For memory, the place
/// that is returned has only the bytes that were used.
#[inline]
pub(super) fn first_use(
    (places, watch): (&[Place], Watch),
    context: Context,
    shape: &Shape,
    effects: &Effects,
) -> Option<(AccessKind, Place)> {
    for kind in [AccessKind::Store, AccessKind::Load] {
        for place in places.iter().filter(|_| watch.covers(kind)) {
            match *place {
                Place::Register(owner, register) => {
                    if owner == context && shape.registers(kind) & register_bit(register) != 0 {
                        return Some((kind, place.clone()));
                    }
                }
                Place::Memory(ref range) => {
                    for access in effects.accesses() {
                        let start = range.start.max(access.address);
                        let end = range.end.min(access.address + access.size);
                        if access.kind == kind && start < end {
                            return Some((kind, Place::Memory(start..end)));
                        }
                    }
                }
            }
        }
    }
    None
}

/// Collects events in order of time.
pub(super) struct Scan<'a> {
    query: &'a Query,
    info: &'a DebugInfo,
    shapes: Shapes,
    /// The cycle of the latest issue. A `trap` is announced twice.
    announced: Option<Cycles>,
    /// Whether the stepping context was idle before that issue.
    was_idle: bool,
    /// The watched local variables before that issue, in the order of the query's breakpoints.
    sightings: Vec<Option<Sighting>>,
    pub(super) calls: Option<CallStacks>,
    pub(super) events: Vec<Event>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(query: &'a Query, info: &'a DebugInfo, calls: Option<CallStacks>) -> Self {
        Self {
            query,
            info,
            shapes: Shapes::default(),
            announced: None,
            was_idle: false,
            sightings: Vec::new(),
            calls,
            events: Vec::new(),
        }
    }

    fn add(&mut self, issue: &Issue, what: What) {
        let (cycle, context) = (issue.cycle, issue.context);
        self.events.push(Event {
            cycle,
            context,
            what,
        });
    }

    /// What can be seen of a breakpoint's local variable, if it watches one.
    fn sight(&self, breakpoint: &Breakpoint, tile: &Tile, issue: &Issue) -> Option<Sighting> {
        let is_own = breakpoint.lifetime()?.context == issue.context;
        let (watched, calls) = (breakpoint.watched.as_ref()?, self.calls.as_ref()?);
        Some(watched.sight(self.info, tile, calls, is_own))
    }

    /// `None` if the breakpoint's conditions are not met.
    pub(super) fn test(
        &self,
        breakpoint: &Breakpoint,
        tile: &Tile,
        context: Context,
    ) -> Option<Result<(), Box<str>>> {
        if breakpoint.context.is_some_and(|only| only != context) {
            return None;
        }
        let Some(condition) = &breakpoint.condition else {
            return Some(Ok(()));
        };
        let (pc, mut view) = (tile.pc(context), View::new(self.info, tile, context));
        if let inline_depth @ 1.. = breakpoint.inline_depth_at(pc) {
            view = view.in_frame(FrameScope {
                context,
                pc,
                inline_depth,
                registers: None,
            });
        }
        // The condition of a watched local is about its frame, even if a callee writes it.
        if let (Some(watched), Some(calls)) = (&breakpoint.watched, &self.calls) {
            view = watched.view(self.info, tile, calls).unwrap_or(view);
        }
        match view.holds(condition) {
            Ok(holds) => holds.then_some(Ok(())),
            Err(error) => Some(Err(error.to_string().into())),
        }
    }
}

impl Observer for Scan<'_> {
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        if self.announced.replace(issue.cycle) == Some(issue.cycle) {
            return ControlFlow::Continue(());
        }
        let (query, context) = (self.query, issue.context);
        if self.calls.is_some() && query.watches_locals() {
            let breakpoints = query.breakpoints.iter();
            self.sightings = breakpoints
                .map(|it| self.sight(&it.1, tile, issue))
                .collect();
        }
        if let Some(stepping) = query.stepping {
            self.was_idle = tile.status(stepping) == Status::Idle;
            if stepping != context {
                return ControlFlow::Continue(());
            }
            let depth = self.calls.as_ref().map_or(0, |calls| calls.depth(context));
            self.add(issue, What::Issue(issue.pc, depth));
        }
        for (id, breakpoint) in &query.breakpoints {
            if let Trigger::Code(addresses) = &breakpoint.trigger
                && addresses.contains(&issue.pc)
                && let Some(verdict) = self.test(breakpoint, tile, context)
            {
                self.add(issue, What::Break(*id, issue.pc, verdict));
            }
        }
        ControlFlow::Continue(())
    }

    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let (query, context) = (self.query, issue.context);
        if let Some(calls) = &mut self.calls {
            calls.follow(tile, issue);
        }
        for (index, (id, breakpoint)) in query.breakpoints.iter().enumerate() {
            let Trigger::Data(places, watch) = &breakpoint.trigger else {
                continue;
            };
            let shape = self.shapes.of(issue);
            let mut is_touched = first_use((places, *watch), context, &shape, effects).is_some();
            if let Some(before) = self.sightings.get_mut(index).and_then(Option::take)
                && let Some(after) = self.sight(breakpoint, tile, issue)
            {
                is_touched = before.is_alive && (is_touched || after.differs_from(&before));
                match (before.is_alive, after.is_alive) {
                    (true, false) => self.add(issue, What::Frame(Direction::Forward)),
                    (false, true) => self.add(issue, What::Frame(Direction::Backward)),
                    _ => {}
                }
            }
            if is_touched && let Some(verdict) = self.test(breakpoint, tile, context) {
                self.add(issue, What::Touch(*id, verdict));
            }
        }
        if let Some(stepping) = query.stepping {
            match (self.was_idle, tile.status(stepping) == Status::Idle) {
                (true, false) => self.add(issue, What::Launch),
                (false, true) => self.add(issue, What::Exit),
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }
}

impl Witness for Scan<'_> {
    fn observer(&mut self) -> Option<&mut dyn Observer> {
        match self.query.stepping.is_some() || !self.query.breakpoints.is_empty() {
            true => Some(self),
            false => None,
        }
    }

    fn trapped(&mut self, fault: &Fault, operand: u8) {
        self.events.push(Event {
            cycle: fault.cycle,
            context: fault.context,
            what: What::Trap(operand),
        });
    }
}

//! A session's list of breakpoints and watchpoints.

use std::collections::BTreeMap;

use ipu_emulator::Status;
use ipu_isa::Address;

use super::Session;
use crate::debug::passes::Spot;
use crate::debug::{Breakpoint, BreakpointId, Location, Place, SessionError, Trigger, Watch};

/// What one session of a graph hands on to the next: its breakpoints, with their numbers and hits.
/// Watchpoints stay behind, since their places are those of one tile and its vertices.
#[derive(Clone, Debug, Default)]
pub struct KeptBreakpoints {
    breakpoints: BTreeMap<BreakpointId, Breakpoint>,
    last_id: u32,
    passes_findings: bool,
}

impl KeptBreakpoints {
    /// Whether any of them is enabled.
    pub fn any_is_enabled(&self) -> bool {
        self.breakpoints.values().any(|it| it.is_enabled)
    }

    /// Whether any of them can stop this tile.
    pub fn can_stop(&self, tile: u32) -> bool {
        self.breakpoints.values().any(|it| it.can_stop(tile))
    }
}

fn addresses(spots: &[Spot]) -> Vec<Address> {
    spots.iter().map(|spot| spot.address).collect()
}

impl Session {
    /// Its breakpoints, for a later session of the same graph.
    pub fn keep_breakpoints(&self) -> KeptBreakpoints {
        let mut breakpoints = self.breakpoints.clone();
        breakpoints.retain(|_, it| matches!(it.trigger, Trigger::Code(_)));
        KeptBreakpoints {
            breakpoints,
            last_id: self.last_id,
            passes_findings: !self.stops_at_findings,
        }
    }

    /// Replaces its breakpoints by those of an earlier session, and stops at findings if that did.
    pub fn adopt_breakpoints(&mut self, kept: KeptBreakpoints) {
        (self.breakpoints, self.last_id) = (kept.breakpoints, kept.last_id);
        self.stops_at_findings = !kept.passes_findings;
    }

    /// The addresses that a location stands for.
    pub fn resolve(&self, location: &Location) -> Result<Vec<Address>, SessionError> {
        Ok(addresses(&self.spots(location)?))
    }

    fn spots(&self, location: &Location) -> Result<Vec<Spot>, SessionError> {
        let info = &self.info;
        let vertex = info.vertex_of(&self.tile, self.selected);
        let entry = vertex.or(info.vertices.first()).map(|vertex| vertex.entry);
        let is_running = self.tile.status(self.selected) != Status::Idle;
        let own = is_running.then(|| self.selected_frame().line).flatten();
        let here = own.as_ref().or_else(|| info.image.line_at(entry?));
        self.code().resolve(location, here)
    }

    /// Adds a breakpoint.
    pub fn break_at(&mut self, location: &Location) -> Result<BreakpointId, SessionError> {
        let spots = self.spots(location)?;
        Ok(self.add(Breakpoint {
            spots: spots.clone(),
            ..Breakpoint::new(Trigger::Code(addresses(&spots)), location.to_string())
        }))
    }

    /// Adds a watchpoint on some places, such as the rows of a field or a pair of registers.
    pub fn watch(
        &mut self,
        places: Vec<Place>,
        watch: Watch,
    ) -> Result<BreakpointId, SessionError> {
        Ok(self.add(self.watchpoint(places, watch)?))
    }

    pub(super) fn watchpoint(
        &self,
        mut places: Vec<Place>,
        watch: Watch,
    ) -> Result<Breakpoint, SessionError> {
        places.retain(|place| !matches!(place, Place::Memory(range) if range.is_empty()));
        for place in &places {
            match *place {
                Place::Memory(ref range) => {
                    (self.tile).read(range.start, (range.end.0 - range.start.0) as usize)?;
                }
                Place::Register(context, register) => {
                    if watch == Watch::Write && !register.is_writable() {
                        return Err(SessionError::ReadOnly(context, register));
                    }
                }
            }
        }
        let label = match &places[..] {
            [] => return Err(SessionError::EmptyRange),
            [only] => only.to_string(),
            [first, rest @ ..] => format!("{first} and {} more", rest.len()),
        };
        Ok(Breakpoint::new(Trigger::Data(places, watch), label))
    }

    pub(super) fn add(&mut self, breakpoint: Breakpoint) -> BreakpointId {
        self.last_id += 1;
        let id = BreakpointId(self.last_id);
        self.breakpoints.insert(id, breakpoint);
        id
    }

    /// The breakpoints and watchpoints, oldest first.
    pub fn breakpoints(&self) -> impl Iterator<Item = (BreakpointId, &Breakpoint)> {
        self.breakpoints.iter().map(|(&id, it)| (id, it))
    }

    /// One of them.
    pub fn breakpoint(&self, id: BreakpointId) -> Result<&Breakpoint, SessionError> {
        (self.breakpoints.get(&id)).ok_or(SessionError::NoBreakpoint(id))
    }

    /// One of them, to change its conditions.
    pub fn breakpoint_mut(&mut self, id: BreakpointId) -> Result<&mut Breakpoint, SessionError> {
        (self.breakpoints.get_mut(&id)).ok_or(SessionError::NoBreakpoint(id))
    }

    /// Removes one.
    pub fn delete(&mut self, id: BreakpointId) -> Result<(), SessionError> {
        let removed = self.breakpoints.remove(&id);
        removed.map(drop).ok_or(SessionError::NoBreakpoint(id))
    }

    /// Copies of those that can stop this tile.
    pub(super) fn armed(&self) -> Vec<(BreakpointId, Breakpoint)> {
        let armed = (self.breakpoints()).filter(|(_, it)| it.can_stop(self.info.tile));
        armed.map(|(id, it)| (id, it.clone())).collect()
    }

    /// Counts a hit, and says whether it is one to stop at.
    pub(super) fn count_hit(&mut self, id: BreakpointId) -> bool {
        self.breakpoints.get_mut(&id).is_some_and(|breakpoint| {
            breakpoint.hits += 1;
            breakpoint.hit_count.allows(breakpoint.hits)
        })
    }

    /// Deletes those of these that are temporary.
    pub(super) fn spend(&mut self, ids: &[BreakpointId]) {
        (self.breakpoints).retain(|id, it| !(it.is_temporary && ids.contains(id)));
    }
}

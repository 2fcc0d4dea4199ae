//! The checkers of one tile, led through the jobs of each compute stage.

use super::GraphFinding;
use super::copies::Copy;
use crate::Backtrace;
use crate::compile::Compiled;
use crate::compile::plan::{Block, Job, Launch};
use crate::compile::storage::BufferId;
use crate::device::PlacedVertex;
use ipu_check::{Checker, Checks, Field, Finding, Kind, Vertex};
use ipu_emulator::{
    Context, Crew, Effects, Issue, Monitor, Observer, Passes, Round, Stop, Stream, Tile,
};
use ipu_isa::abi::Access;
use ipu_isa::{Address, Register};
use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

/// What begins when the supervisor launches a job.
#[derive(Clone, Debug)]
enum Launched {
    /// The first of the stage's vertices, which all follow it.
    Vertices(Vec<Vertex>),
    Another,
    Copy(Copy),
}

/// The checkers of a tile in a graph. A clone of it can observe a clone of the tile.
#[derive(Clone, Debug)]
pub struct StageChecker {
    pub(in crate::device) checker: Checker,
    /// The runtime's routines that launch a job.
    starts: [Address; 3],
    /// The jobs still to come, the next one last.
    waiting: Vec<Launched>,
    copy: Option<Copy>,
    in_vertices: bool,
    /// The name that each vertex of the stage gave the checker, and its place in its compute set.
    names: Vec<(Arc<str>, usize)>,
    /// The first access of a copy outside its rows.
    stray: Option<Finding>,
    /// How often each finding had happened when it was last handed on.
    counts: Vec<u64>,
    /// The buffers that last had the memory which they share, with their ends, by their starts.
    occupants: BTreeMap<Address, (Address, BufferId)>,
}

fn declare(compiled: &Compiled, placed: &PlacedVertex) -> Vertex {
    let entry = compiled.image.symbol(&placed.class.entry);
    let entry = entry.map_or(Address(0), |symbol| symbol.address);
    let class = placed.class;
    let mut vertex = Vertex::new(&*class.name, class.kind, entry, placed.state.clone());
    for field in &placed.fields {
        let table = field.table.clone();
        (vertex.fields).extend(table.map(|table| Field::new(&*field.name, Access::Member, table)));
        for (row, range) in field.ranges.iter().enumerate() {
            let row = field.table.is_some().then_some(row);
            let mut data = Field::declared(field, row, range.clone());
            // A plain `Vector` member is the vertex's own.
            if data.access == Access::Member {
                data.access = Access::InOut;
            }
            vertex.fields.push(data);
        }
    }
    vertex
}

impl StageChecker {
    pub(super) fn new(checker: Checker, starts: [Address; 3]) -> Self {
        Self {
            checker,
            starts,
            waiting: Vec::new(),
            copy: None,
            in_vertices: false,
            names: Vec::new(),
            stray: None,
            counts: Vec::new(),
            occupants: BTreeMap::new(),
        }
    }

    /// What watches the vertices, and holds their findings.
    pub fn checker(&mut self) -> &mut Checker {
        &mut self.checker
    }

    /// The tile has stopped for this reason. At the end of the stage, outputs are checked.
    pub fn stopped(&mut self, tile: &Tile, stop: Stop) {
        match stop {
            Stop::Idle => self.end_vertices(tile),
            Stop::Fault(fault) if self.in_vertices => self.checker.fault(tile, &fault),
            _ => {}
        }
    }

    /// Gives memory to a buffer, and says whether the buffer did not have it already.
    pub(super) fn occupy(&mut self, id: BufferId, range: Range<Address>) -> bool {
        while let Some((&start, &(end, other))) = self.occupants.range(..range.end).next_back() {
            if other == id {
                return false;
            } else if end <= range.start {
                break;
            }
            self.occupants.remove(&start);
        }
        self.occupants.insert(range.start, (range.end, id));
        true
    }

    pub(in crate::device) fn prepare(&mut self, compiled: &Compiled, launch: &Launch) {
        let mut vertices = Vec::new();
        self.names.clear();
        for placed in compiled.placed_vertices(launch) {
            let vertex = declare(compiled, &placed);
            self.names.push((vertex.name.clone(), placed.index));
            vertices.push(vertex);
        }
        let (storage, mut vertices) = (&compiled.storage, Some(vertices));
        let jobs = compiled.placed_jobs(launch).map(|(job, place)| match job {
            Job::Copy { copies, .. } => {
                Launched::Copy(Copy::new(storage, copies, place.state.clone()))
            }
            Job::Vertex { .. } => (vertices.take()).map_or(Launched::Another, Launched::Vertices),
        });
        (self.waiting, self.copy) = (jobs.collect(), None);
        self.waiting.reverse();
    }

    /// What has been found since the last call.
    pub(in crate::device) fn news(
        &mut self,
        compiled: &Compiled,
        block: &Block,
        launch: &Launch,
    ) -> Vec<GraphFinding> {
        let mut news = Vec::from_iter(self.stray.take());
        self.counts.resize(self.checker.findings().len(), 0);
        for (finding, counted) in self.checker.findings().iter().zip(&mut self.counts) {
            let count = finding.count - std::mem::replace(counted, finding.count);
            if count != 0 {
                let mut repeats = finding.clone();
                repeats.count = count;
                news.push(repeats);
            }
        }
        let place = |finding: Finding| {
            // Vertices of one class have equal names, but each has its own copy.
            let is_named = |(name, _): &&(Arc<str>, usize)| {
                (finding.vertex.as_ref()).is_some_and(|own| Arc::ptr_eq(own, name))
            };
            let vertex = self.names.iter().find(is_named);
            let (pc, stack) = (finding.site.instruction(), finding.stack.as_deref());
            let backtrace = Backtrace::new(&compiled.image, pc, stack);
            GraphFinding {
                tile: launch.tile,
                tiles: [launch.tile].into(),
                compute_set: compiled.names[block.name].clone(),
                vertex: vertex.map(|(class, index)| (*index, class.to_string())),
                line: backtrace.line().cloned(),
                backtrace,
                finding,
            }
        };
        news.into_iter().map(place).collect()
    }

    fn end_vertices(&mut self, tile: &Tile) {
        if std::mem::take(&mut self.in_vertices) {
            self.checker.end(tile);
        }
    }

    /// The launcher waits for all workers between a copy and any other job.
    fn launch(&mut self, tile: &Tile) {
        match self.waiting.pop() {
            Some(Launched::Vertices(vertices)) => {
                (self.copy, self.in_vertices) = (None, true);
                self.checker.begin(tile, vertices);
            }
            Some(Launched::Copy(copy)) => {
                self.end_vertices(tile);
                copy.carry(&mut self.checker);
                self.copy = Some(copy);
            }
            Some(Launched::Another) | None => {}
        }
    }
}

impl Observer for StageChecker {
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        match self.in_vertices {
            true => self.checker.before(tile, issue),
            false => ControlFlow::Continue(()),
        }
    }

    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let is_supervisor = issue.context == Context::SUPERVISOR;
        if is_supervisor && self.starts.contains(&issue.pc) {
            self.launch(tile);
        }
        if self.in_vertices {
            return self.checker.after(tile, issue, effects);
        }
        if let Some(copy) = self.copy.as_mut().filter(|_| !is_supervisor) {
            let mut accesses = effects.accesses().iter();
            if let Some(access) = accesses.find(|access| !copy.allows(issue.context, access)) {
                let message = format!("a copy reaches {}, outside its rows", access.address);
                let finding = Finding::error(Kind::OutOfBounds, issue.into(), message);
                self.stray.get_or_insert(finding);
            }
        }
        ControlFlow::Continue(())
    }

    fn retry(&mut self, tile: &Tile, issue: &Issue, register: Register) {
        if self.in_vertices {
            self.checker.retry(tile, issue, register);
        }
    }
}

impl StageChecker {
    /// How many of these passes a copy makes within its rows, if one is under way.
    fn copied(&mut self, crew: Crew, streams: &[Stream], passes: u32) -> u32 {
        (self.copy.as_mut()).map_or(passes, |copy| copy.allowed(crew, streams, passes))
    }
}

impl Monitor for StageChecker {
    fn follow(&mut self, round: &Round) -> bool {
        match self.in_vertices {
            true => self.checker.follow(round),
            false => self.copied(round.crew, round.streams, 1) == 1,
        }
    }

    fn retract(&mut self) {
        if self.in_vertices {
            self.checker.retract();
        }
    }

    fn admit(&mut self, passes: &Passes) -> u32 {
        match self.in_vertices {
            true => self.checker.admit(passes),
            false => self.copied(passes.crew, passes.streams, passes.count),
        }
    }

    fn follow_passes(&mut self, passes: &Passes) {
        if self.in_vertices {
            self.checker.follow_passes(passes);
        }
    }

    fn mark(&mut self) {
        self.checker.mark();
    }

    fn rewind(&mut self) {
        self.checker.rewind();
    }
}

impl Checks for StageChecker {
    fn checker(&mut self) -> &mut Checker {
        &mut self.checker
    }
}

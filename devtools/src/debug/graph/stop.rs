//! A graph's run while it waits at one tile, and a session on that tile.

use std::sync::Arc;

use ipu_emulator::Context;
use ipu_host::{PlacedVertex, TileStage, VertexFault};
use ipu_isa::abi::WORKER_SCRATCH_BYTES;

use super::{Site, entrance};
use crate::debug::{DebugInfo, Direction, FieldInfo, Session, SharedFiles, StopReason, VertexInfo};
use crate::kernel_sources::WithKernels;
use crate::place::{MemoryMap, Region, Role};

/// A run that waits before a compute stage, because of one vertex in it.
#[derive(Debug)]
pub struct GraphStop<'a> {
    pub(crate) stage: &'a TileStage<'a>,
    pub(crate) vertex: Option<&'a PlacedVertex<'a>>,
    pub(super) cause: StopCause<'a>,
}

/// Why a graph's run waits.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum StopCause<'a> {
    /// The vertex is this match of the choice, counted from 1.
    Match(u64),
    /// The run ends here.
    Fault(&'a VertexFault),
}

impl GraphStop<'_> {
    /// Which vertex it is.
    pub fn site(&self) -> Site {
        Site::new(self.stage, self.vertex)
    }

    /// Why it waits.
    pub fn cause(&self) -> StopCause<'_> {
        self.cause
    }

    /// A session on a copy of the tile, before the vertex's first issue or the bundle that faults.
    ///
    /// It covers all that the tile does in this superstep, whose start is its cycle 0. Its edits
    /// do not reach the graph. `sources` has the text of your own vertices.
    pub fn session(&self, sources: SharedFiles) -> Session {
        let (stage, origin) = (self.stage, self.stage.tile().now());
        let (tile, checker) = (stage.tile().clone(), stage.checker().cloned());
        let limit = stage.deadline().max(origin) - origin;
        let mut session = Session::of_stage(info(stage, sources), tile, checker, limit);
        match self.cause {
            StopCause::Match(_) => match self.vertex.and_then(|it| entrance::enter(stage, it)) {
                Some(entered) => {
                    session.go_to(entered.tile.now() - origin);
                    session.select(entered.context);
                }
                // An earlier vertex of the tile never ends.
                None => drop(session.go_to(limit)),
            },
            StopCause::Fault(VertexFault {
                fault: Some(fault), ..
            }) => {
                // Only running into a fault or a trap gives it as the reason of the stop.
                session.stop_at_findings(false);
                if !matches!(
                    session.go_to(fault.cycle - origin).reason,
                    StopReason::Halted(_)
                ) {
                    session.resume(Direction::Forward);
                }
                session.stop_at_findings(true);
            }
            _ => drop(session.go_to(limit)),
        }
        session
    }
}

fn info(stage: &TileStage, sources: SharedFiles) -> DebugInfo {
    let (image, mut regions) = (stage.image(), Region::of_image(stage.image()));
    let mut add = |range, role| regions.push(Region { range, role });
    add(stage.stack(Context::SUPERVISOR), Role::SupervisorStack);
    for worker in Context::WORKERS {
        let (stack, number) = (stage.stack(worker), worker.index());
        add(
            stack.end..stack.end + WORKER_SCRATCH_BYTES,
            Role::WorkerScratch(number),
        );
        add(stack, Role::WorkerStack(number));
    }
    let mut vertices = Vec::new();
    for vertex in stage.vertices() {
        add(vertex.state.clone(), Role::State);
        let mut fields = Vec::new();
        for (index, field) in vertex.fields.into_iter().enumerate() {
            for (row, range) in field.ranges.iter().enumerate() {
                let (name, row) = (field.name.to_owned(), field.table.as_ref().map(|_| row));
                add(range.clone(), Role::Field { index, name, row });
            }
            if let Some(table) = field.table.clone() {
                add(table, Role::Table(field.name.to_owned()));
            }
            fields.push(FieldInfo {
                name: field.name.to_owned(),
                ty: field.ty,
                slot: None,
                ranges: field.ranges,
                table: field.table,
            });
        }
        let layout = vertex.class.layout(image.target());
        let entry = image.symbol(&vertex.class.entry).map(|it| it.address);
        let vertex = VertexInfo {
            name: vertex.class.name.clone(),
            kind: vertex.class.kind,
            entry: entry.unwrap_or_default(),
            index: vertex.index,
            state: vertex.state,
            fields,
        };
        vertices.push(vertex.with_slots(&layout));
    }
    DebugInfo {
        image: Arc::new(image.clone()),
        files: Arc::new(WithKernels::new(sources)),
        tile: stage.id().0,
        is_on_chip: false,
        origin: stage.tile().now(),
        vertices,
        map: MemoryMap::new(regions),
        operands: Vec::new(),
    }
}

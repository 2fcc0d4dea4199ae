//! One tile's part of a compute stage, as a monitor sees it.

use super::StageChecker;
use super::compute::Compute;
use crate::compile::plan::{Job, Launch, Pointer, Stage};
use crate::compile::tables::Place;
use crate::compile::{STACK_BYTES, WORKER_BYTES};
use crate::{Executable, TileId, VertexKind};
use ipu_asm::Image;
use ipu_check::Both;
use ipu_emulator::{Context, Observer, Stop, Tile};
use ipu_isa::abi::FieldType;
use ipu_isa::{Address, Cycles};
use std::ops::Range;

/// A tile whose supervisor is about to launch the vertices and copies of one superstep.
pub struct TileStage<'a> {
    pub(super) compute: &'a Compute<'a>,
    pub(super) launch: &'a Launch,
    pub(super) tile: &'a mut Tile,
    pub(super) checker: Option<&'a mut StageChecker>,
    /// Why the tile last stopped.
    pub(super) stop: Stop,
}

/// A vertex in tile memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlacedVertex<'a> {
    /// The name of its class.
    pub class: &'a str,
    /// The symbol at which its code starts.
    pub entry: &'a str,
    /// How it is launched.
    pub kind: VertexKind,
    /// Its place in its compute set.
    pub index: usize,
    /// Its state.
    pub state: Range<Address>,
    /// In declaration order.
    pub fields: Vec<PlacedField<'a>>,
    /// The pairs of those that [never share a memory element](crate::VertexClass::different_elements).
    pub apart: &'a [(usize, usize)],
}

/// A field of a vertex in tile memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlacedField<'a> {
    /// As declared.
    pub name: &'a str,
    /// As declared.
    pub ty: FieldType,
    /// The bytes that it points to: one range, or one for each row. A plain value has none.
    pub ranges: Vec<Range<Address>>,
    /// The table of its rows, if it has rows.
    pub table: Option<Range<Address>>,
    /// How far past a range's end the vertex may read.
    pub over_read: u32,
    /// Whether it is [working space](crate::VertexClass::scratch).
    pub is_scratch: bool,
}

/// Where the vertices of a graph are, for a user to choose from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedVertex<'a> {
    /// The name of its compute set.
    pub compute_set: &'a str,
    /// The name of its class.
    pub class: &'a str,
    /// Its tile.
    pub tile: TileId,
}

impl Executable {
    /// The vertices of every compute set that a program names, set after set.
    pub fn vertices(&self) -> impl Iterator<Item = ListedVertex<'_>> {
        let compiled = &*self.0;
        compiled.blocks.iter().flat_map(move |block| {
            let launches = block.stages.iter().flat_map(|stage| match stage {
                Stage::Compute(launches) => &launches[..],
                Stage::Exchange(_) => &[],
            });
            launches.flat_map(move |launch| {
                let jobs = compiled.jobs[launch.tile.index()][launch.jobs].iter();
                jobs.filter_map(move |job| match job {
                    Job::Vertex { class, .. } => Some(ListedVertex {
                        compute_set: &compiled.names[block.name],
                        class: &compiled.classes[*class].name,
                        tile: launch.tile,
                    }),
                    Job::Copy { .. } => None,
                })
            })
        })
    }
}

impl std::fmt::Debug for TileStage<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TileStage")
            .field("tile", &self.id())
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}

impl<'a> TileStage<'a> {
    /// Which tile it is.
    pub fn id(&self) -> TileId {
        self.launch.tile
    }

    /// The [index](crate::Superstep::index) of the superstep.
    pub fn superstep(&self) -> u64 {
        self.compute.superstep
    }

    /// The compute set, or `copy`.
    pub fn name(&self) -> &'a str {
        &self.compute.compiled.names[self.compute.block.name]
    }

    /// The outermost [phase](crate::Program::phase) around it.
    pub fn phase(&self) -> Option<&'a str> {
        Some(&self.compute.compiled.names[self.compute.phase?])
    }

    /// The linked code.
    pub fn image(&self) -> &'a Image {
        &self.compute.compiled.image
    }

    /// The tile as it is now. A clone runs the rest of the stage alone, and is idle at its end.
    pub fn tile(&self) -> &Tile {
        self.tile
    }

    /// Its checkers as they are now, if the device has them on.
    pub fn checker(&self) -> Option<&StageChecker> {
        self.checker.as_deref()
    }

    /// What the tile's clock showed at the start of the run.
    pub fn origin(&self) -> Cycles {
        self.compute.start
    }

    /// What it will show when the run reaches its cycle limit.
    pub fn deadline(&self) -> Cycles {
        self.compute.deadline
    }

    /// The stack of a context. A worker's ends at its `$mworker_base`.
    pub fn stack(&self, context: Context) -> Range<Address> {
        let stacks = self.compute.compiled.tile(self.id()).stacks;
        let start = stacks + context.index() as u32 * WORKER_BYTES;
        start..start + STACK_BYTES
    }

    /// The vertices, in the order of their launch. The runtime's copies are not among them.
    pub fn vertices(&self) -> impl Iterator<Item = PlacedVertex<'a>> + use<'a> {
        self.compute.vertices(self.launch)
    }

    /// Runs the tile under an observer, until the stage ends or the observer pauses it.
    pub fn observe(&mut self, observer: &mut dyn Observer) -> Stop {
        if self.stop == Stop::Paused {
            let deadline = self.compute.deadline;
            self.stop = match self.checker.as_deref_mut() {
                Some(checker) => self
                    .tile
                    .run_observed(&mut Both(observer, checker), deadline),
                None => self.tile.run_observed(observer, deadline),
            };
        }
        self.stop
    }

    /// Runs what the monitor has left.
    pub(super) fn finish(&mut self) -> Stop {
        if self.stop == Stop::Paused {
            let deadline = self.compute.deadline;
            self.stop = match self.checker.as_deref_mut() {
                Some(checker) => self.tile.run_observed(checker, deadline),
                None => self.tile.run(self.compute.engine, deadline),
            };
        }
        if let Some(checker) = &mut self.checker {
            checker.stopped(self.tile, self.stop);
        }
        self.stop
    }
}

impl<'a> Compute<'a> {
    /// The jobs of a launch, each with its place.
    pub(super) fn jobs(
        &self,
        launch: &Launch,
    ) -> impl Iterator<Item = (&'a Job, &'a Place)> + use<'a> {
        let places = &self.compiled.tile(launch.tile).tables.places[launch.jobs];
        let jobs = &self.compiled.jobs[launch.tile.index()][launch.jobs];
        jobs.iter().zip(places)
    }

    pub(super) fn vertices(
        &self,
        launch: &Launch,
    ) -> impl Iterator<Item = PlacedVertex<'a>> + use<'a> {
        let compiled = self.compiled;
        self.jobs(launch).filter_map(move |(job, place)| {
            let Job::Vertex {
                index,
                class,
                pointers,
                fields,
                ..
            } = job
            else {
                return None;
            };
            let class = &compiled.classes[*class];
            let (state, mut tables) = (place.state.clone(), place.tables.iter().cloned());
            let place = |(field, which): (&'a crate::class::Field, &Range<usize>)| {
                let range = |pointer: &Pointer| {
                    let start =
                        Address(compiled.storage.buffer(pointer.buffer).address + pointer.offset);
                    start..start + pointer.len * field.ty.element.size()
                };
                PlacedField {
                    name: &field.name,
                    ty: field.ty,
                    ranges: pointers[which.clone()].iter().map(range).collect(),
                    table: field
                        .ty
                        .table_entry_size(compiled.target)
                        .and_then(|_| tables.next()),
                    over_read: field.over_read,
                    is_scratch: field.is_scratch,
                }
            };
            Some(PlacedVertex {
                class: &class.name,
                entry: &class.entry,
                kind: class.kind,
                index: *index,
                state,
                fields: class.fields.iter().zip(fields).map(place).collect(),
                apart: &class.apart,
            })
        })
    }
}

//! Where the vertices of a compiled graph are, and their fields.

use crate::compile::Compiled;
use crate::compile::plan::{Job, Launch, Pointer, Stage};
use crate::compile::tables::Place;
use crate::{Executable, TileId, VertexClass};
use ipu_isa::Address;
use ipu_isa::abi::ClassField;
use std::ops::{Deref, Range};

/// A vertex in tile memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlacedVertex<'a> {
    /// Its class.
    pub class: &'a VertexClass,
    /// Its place in its compute set.
    pub index: usize,
    /// Its state.
    pub state: Range<Address>,
    /// In declaration order.
    pub fields: Vec<PlacedField<'a>>,
}

/// A field of a vertex in tile memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlacedField<'a> {
    /// As declared.
    pub declared: &'a ClassField,
    /// The bytes that it points to: one range, or one for each row. A plain value has none.
    pub ranges: Vec<Range<Address>>,
    /// The table of its rows, if it has rows.
    pub table: Option<Range<Address>>,
}

impl Deref for PlacedField<'_> {
    type Target = ClassField;

    fn deref(&self) -> &ClassField {
        self.declared
    }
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
        compiled.plan.blocks.iter().flat_map(move |block| {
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

impl Compiled {
    /// The jobs of a launch, each with its place.
    pub(super) fn placed_jobs<'a>(
        &'a self,
        launch: &Launch,
    ) -> impl Iterator<Item = (&'a Job, &'a Place)> + use<'a> {
        let places = &self.tile(launch.tile).tables.places[launch.jobs];
        let jobs = &self.jobs[launch.tile.index()][launch.jobs];
        jobs.iter().zip(places)
    }

    pub(super) fn placed_vertices<'a>(
        &'a self,
        launch: &Launch,
    ) -> impl Iterator<Item = PlacedVertex<'a>> + use<'a> {
        self.placed_jobs(launch).filter_map(move |(job, place)| {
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
            let class = &self.classes[*class];
            let (state, mut tables) = (place.state.clone(), place.tables.iter().cloned());
            let place = |(field, which): (&'a ClassField, &Range<usize>)| {
                let range = |pointer: &Pointer| {
                    let start =
                        Address(self.storage.buffer(pointer.buffer).address + pointer.offset);
                    start..start + pointer.len * field.ty.element.size()
                };
                PlacedField {
                    declared: field,
                    ranges: pointers[which.clone()].iter().map(range).collect(),
                    table: field
                        .ty
                        .table_entry_size(self.target)
                        .and_then(|_| tables.next()),
                }
            };
            Some(PlacedVertex {
                class,
                index: *index,
                state,
                fields: class.fields().iter().zip(fields).map(place).collect(),
            })
        })
    }
}

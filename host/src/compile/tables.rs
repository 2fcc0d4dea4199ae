//! The constant part of a tile's memory: vertex state, and the tables that the runtime works through.
//! `runtime.S` of the kernels crate describes their formats.

use super::movement::{LocalCopy, Unit};
use super::plan::{Job, Pointer};
use super::storage::{Segment, Storage};
use crate::graph::Connection;
use crate::{Error, Graph, Result};
use ipu_asm::Image;
use ipu_isa::Address;
use ipu_isa::abi::{Binding, Span, StateLayout, VertexKind};
use std::ops::Range;

/// The symbols of the runtime: the entry and the end of its launcher, the end of a program, its four actions, and its copy kernels.
pub(super) const RUNTIME: [&str; 12] = [
    "__ipu_launch",
    "__ipu_finished",
    "__ipu_halt",
    "__ipu_run",
    "__ipu_run_all",
    "__ipu_call",
    "__ipu_sync",
    "__ipu_copy_pairs",
    "__ipu_copy_words",
    "__ipu_copy_two_halves",
    "__ipu_copy_halves",
    "__ipu_copy_bytes",
];

/// Where the linker has put things.
#[derive(Debug)]
pub(crate) struct Symbols {
    pub(crate) launch: Address,
    pub(crate) finished: Address,
    pub(crate) halt: Address,
    run: u32,
    run_all: u32,
    call: u32,
    sync: u32,
    copies: [u32; 5],
    /// The entry and state layout of each class.
    classes: Vec<(u32, StateLayout)>,
}

impl Symbols {
    /// The routines that launch a job.
    pub(crate) fn starts(&self) -> [Address; 3] {
        [self.run, self.run_all, self.call].map(Address)
    }

    /// A class that is not in use need not be in the image.
    pub(super) fn new(graph: &Graph, image: &Image) -> Self {
        let address = |name: &str| image.symbol(name).map_or(0, |symbol| symbol.address.0);
        let [
            launch,
            finished,
            halt,
            run,
            run_all,
            call,
            sync,
            copies @ ..,
        ] = RUNTIME.map(address);
        let classes = graph.code.classes.iter();
        let classes = classes.map(|class| (address(&class.entry), class.layout(graph.target())));
        Self {
            launch: Address(launch),
            finished: Address(finished),
            halt: Address(halt),
            run,
            run_all,
            call,
            sync,
            copies,
            classes: classes.collect(),
        }
    }
}

/// A vertex, found by the address of its state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub(crate) state: Address,
    pub(crate) index: u32,
    pub(crate) class: u32,
}

/// The tables of one tile.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    pub(crate) base: Address,
    pub(crate) bytes: Vec<u8>,
    /// In ascending order.
    pub(crate) labels: Vec<Label>,
    /// The launch table of each list of jobs.
    pub(crate) launches: Vec<Address>,
    /// For each job of each list.
    pub(crate) places: Vec<Vec<Place>>,
}

/// Where the constant data of a job is.
#[derive(Debug)]
pub(crate) struct Place {
    pub(crate) state: Range<Address>,
    /// The row tables of its nested fields, in their order.
    pub(crate) tables: Vec<Range<Address>>,
}

/// Lays tables out. Without storage, which has no addresses at first, it only finds their size.
pub(super) struct Writer<'a> {
    pub(super) graph: &'a Graph,
    pub(super) symbols: &'a Symbols,
    pub(super) storage: Option<&'a Storage>,
    pub(super) tables: Tables,
}

impl Writer<'_> {
    pub(super) fn write(mut self, lists: &[Vec<Job>]) -> Result<Tables> {
        for jobs in lists {
            let mut actions: Vec<[u32; 3]> = Vec::with_capacity(jobs.len() + 2);
            // Worker vertices of the compute set run side by side. Anything else waits for them.
            let mut running = false;
            let mut places = Vec::with_capacity(jobs.len());
            for job in jobs {
                let (kind, entry, place) = match job {
                    Job::Vertex {
                        set,
                        index,
                        pointers,
                        fields,
                        ..
                    } => self.vertex(*set, *index, pointers, fields)?,
                    Job::Copy { unit, copies } => (
                        VertexKind::Multi,
                        self.symbols.copies[*unit as usize],
                        self.copies(copies),
                    ),
                };
                let state = place.state.start;
                places.push(place);
                if std::mem::replace(&mut running, kind == VertexKind::Worker) && !running {
                    actions.push([self.symbols.sync, 0, 0]);
                }
                actions.push(match kind {
                    VertexKind::Worker => [
                        self.symbols.run,
                        entry,
                        state.0 - self.graph.target().memory().start.0,
                    ],
                    VertexKind::Supervisor => [self.symbols.call, entry, state.0],
                    _ => [self.symbols.run_all, entry, state.0],
                });
            }
            if running {
                actions.push([self.symbols.sync, 0, 0]);
            }
            let table = self.words(
                actions
                    .into_iter()
                    .flatten()
                    .chain([self.symbols.finished.0]),
            );
            self.tables.launches.push(table);
            self.tables.places.push(places);
        }
        // The runtime reads a whole action at the end of a table.
        self.reserve(8, 8);
        Ok(self.tables)
    }

    fn reserve(&mut self, bytes: u32, align: u32) -> (Address, Range<usize>) {
        let base = self.tables.base.0 as usize;
        let start = (base + self.tables.bytes.len()).next_multiple_of(align as usize) - base;
        self.tables.bytes.resize(start + bytes as usize, 0);
        (
            self.tables.base + start as u32,
            start..start + bytes as usize,
        )
    }

    fn words(&mut self, words: impl IntoIterator<Item = u32>) -> Address {
        let (address, _) = self.reserve(0, 4);
        self.tables
            .bytes
            .extend(words.into_iter().flat_map(u32::to_le_bytes));
        address
    }

    fn copies(&mut self, copies: &[LocalCopy]) -> Place {
        let storage = self.storage;
        let address = |segment: Segment| {
            storage.map_or(0, |storage| {
                storage.buffer(segment.buffer).address + segment.offset
            })
        };
        let row = |&LocalCopy { unit, from, to }: &LocalCopy| {
            let step = match unit {
                Unit::Pair => 8,
                Unit::Word | Unit::TwoHalves => 4,
                Unit::Half | Unit::Byte => 1,
            };
            [
                address(from),
                address(to),
                from.len,
                from.stride / step,
                to.stride / step,
            ]
        };
        let count = [copies.len() as u32];
        let start = self.words(count.into_iter().chain(copies.iter().flat_map(row)));
        Place {
            state: start..self.reserve(0, 1).0,
            tables: Vec::new(),
        }
    }

    fn vertex(
        &mut self,
        set: usize,
        index: usize,
        pointers: &[Pointer],
        fields: &[Range<usize>],
    ) -> Result<(VertexKind, u32, Place)> {
        let (graph, target) = (self.graph, self.graph.target());
        let vertex = &graph.sets[set].vertices[index];
        let (class, (entry, layout)) = (
            &graph.code.classes[vertex.class],
            &self.symbols.classes[vertex.class],
        );
        // Even a vertex without fields has an address of its own.
        let (state, bytes) = self.reserve(layout.size().max(4), layout.align());
        self.tables.labels.push(Label {
            state,
            index: index as u32,
            class: vertex.class as u32,
        });
        let mut place = Place {
            state: state..state + layout.size(),
            tables: Vec::new(),
        };
        for (number, field) in class.fields().iter().enumerate() {
            let pointers = &pointers[fields[number].clone()];
            let table = field.ty.table_entry_size(target).map(|size| {
                self.reserve(size * pointers.len() as u32, field.ty.table_align().max(4))
            });
            let placed = table
                .iter()
                .map(|(at, bytes)| *at..*at + bytes.len() as u32);
            place.tables.extend(placed);
            let Some(storage) = self.storage else {
                continue;
            };
            let span = |pointer: &Pointer| Span {
                address: Address(storage.buffer(pointer.buffer).address + pointer.offset),
                len: pointer.len,
            };
            let rows = Vec::from_iter(pointers.iter().map(span));
            let value = match &vertex.fields[number] {
                Connection::Value(value) => &value[..],
                _ => &[],
            };
            let binding = Binding::new(value, table.as_ref().map(|it| it.0), &rows);
            let record = bytes.start + layout.offsets()[number] as usize;
            let all = &mut self.tables.bytes;
            let packed = table
                .map_or(Ok(()), |(_, at)| {
                    field.ty.pack_table(target, &rows, &mut all[at])
                })
                .and_then(|()| field.ty.pack(target, binding, &mut all[record..]));
            packed.map_err(|error| Error::Field {
                vertex: graph.describe_vertex(set, index),
                field: field.name.clone(),
                problem: error.to_string(),
            })?;
        }
        Ok((class.kind, *entry, place))
    }
}

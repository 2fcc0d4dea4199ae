//! Giving each field of a compute set memory that suits it: its tensor's own if that will do, and
//! otherwise a temporary that is gathered before the vertices run, or scattered after.

use super::movement::Movement;
use super::plan::{Block, Job, Name, Pointer};
use super::storage::{BufferId, Purpose, Segment, Storage};
use super::survey::{Survey, Use};
use crate::graph::Connection;
use crate::{Graph, Result, Tensor, TileId};
use foldhash::HashMap;
use ipu_isa::abi::{self, Access, ClassField, Shape};

/// A compute set with all its fields in place.
pub(super) struct Connected {
    pub(super) gather: Movement,
    pub(super) vertices: Vec<(TileId, Job)>,
    pub(super) scatter: Movement,
}

pub(super) struct Connector<'a> {
    graph: &'a Graph,
    storage: &'a mut Storage,
    set: usize,
    name: Name,
    connected: Connected,
    /// Inputs that have been gathered to a tile, for other vertices there to share.
    gathered: HashMap<(TileId, &'a [Segment]), BufferId>,
}

/// One field of one vertex.
#[derive(Clone, Copy)]
struct Edge<'a> {
    tile: TileId,
    field: &'a ClassField,
    /// The buffers of the earlier fields that it must share no memory element with.
    avoid: &'a [BufferId],
}

impl<'a> Connector<'a> {
    pub(super) fn new(graph: &'a Graph, storage: &'a mut Storage, set: usize, name: Name) -> Self {
        let connected = Connected {
            gather: Movement::new(name),
            vertices: Vec::new(),
            scatter: Movement::new(name),
        };
        Self {
            graph,
            storage,
            set,
            name,
            connected,
            gathered: HashMap::default(),
        }
    }

    pub(super) fn connect_all(
        mut self,
        block: &mut Block,
        survey: &'a Survey,
    ) -> Result<Connected> {
        let connect = || {
            (survey.0.iter().enumerate())
                .for_each(|(index, uses)| self.connect_vertex(index, uses, block));
        };
        let ((), summary) = rayon::join(connect, || survey.summary());
        let describe = |vertex| self.graph.describe_vertex(self.set, vertex);
        let (buffers, effect) =
            summary.map_err(|overlap| overlap.into_error(self.storage, describe))?;
        block.buffers.extend(buffers);
        block.effect = effect;
        Ok(self.connected)
    }

    fn connect_vertex(&mut self, index: usize, uses: &'a [Use], block: &mut Block) {
        let mut uses = uses.iter();
        let vertex = &self.graph.sets[self.set].vertices[index];
        let class = &self.graph.code.classes[vertex.class];
        let (mut pointers, mut fields) = (
            Vec::<Pointer>::with_capacity(class.fields().len()),
            Vec::<std::ops::Range<usize>>::with_capacity(class.fields().len()),
        );
        for (number, (field, connection)) in class.fields().iter().zip(&vertex.fields).enumerate() {
            let (mut earlier, mut avoids_tables) = (Vec::new(), false);
            for constraint in &class.constraints {
                use abi::Storage::{Data, Table};
                match *constraint {
                    [Data(a), Data(b)] if a.max(b) == number => earlier.push(a.min(b)),
                    [Data(a), Table(_)] | [Table(_), Data(a)] => avoids_tables |= a == number,
                    _ => {}
                }
            }
            let mut avoid: Vec<_> = earlier
                .iter()
                .flat_map(|&other| &pointers[fields[other].clone()])
                .map(|pointer| pointer.buffer)
                .collect();
            avoid.sort_unstable();
            avoid.dedup();
            let (edge, first) = (
                Edge {
                    tile: vertex.tile,
                    field,
                    avoid: &avoid,
                },
                pointers.len(),
            );
            match connection {
                Connection::Missing => {}
                Connection::Value(_) if matches!(field.ty.shape, Shape::Value(_)) => {}
                Connection::Value(bytes) => {
                    let buffer =
                        self.storage
                            .add(vertex.tile, bytes.len(), Purpose::Values(bytes.clone()));
                    pointers.push(Pointer {
                        buffer,
                        offset: 0,
                        len: bytes.len() as u32 / field.ty.element.size(),
                    });
                }
                Connection::Tensors(tensors) => {
                    for (tensor, own) in tensors.iter().zip(&mut uses) {
                        pointers.push(self.connect(edge, tensor, &own.segments, block));
                    }
                }
            }
            for pointer in &pointers[first..] {
                self.demand(edge, pointer.buffer);
                self.storage.buffers[pointer.buffer as usize].avoids_tables |= avoids_tables;
            }
            fields.push(first..pointers.len());
        }
        self.connected.vertices.push((
            vertex.tile,
            Job::Vertex {
                set: self.set,
                index,
                class: vertex.class,
                pointers,
                fields,
            },
        ));
    }

    /// Tells the allocator what a field needs of a buffer.
    fn demand(&mut self, edge: Edge, id: BufferId) {
        let buffer = &mut self.storage.buffers[id as usize];
        buffer.align = buffer.align.max(edge.field.ty.data_align());
        buffer.interleaved |= edge.field.ty.is_interleaved();
        buffer.over_read = buffer.over_read.max(edge.field.over_read);
        for &other in edge.avoid {
            for (a, b) in [(id, other), (other, id)] {
                let avoids = &mut self.storage.buffers[a as usize].avoids;
                if avoids.last() != Some(&b) {
                    avoids.push(b);
                }
            }
        }
    }

    /// Whether a vertex can use a tensor where it is. It stores whole words, so an output must not
    /// share one with anything else.
    fn suits(&self, edge: Edge, segment: Segment, size: u32) -> bool {
        let (buffer, ty) = (self.storage.buffer(segment.buffer), edge.field.ty);
        let end = segment.offset + segment.len.saturating_mul(size);
        let own_words =
            segment.offset.is_multiple_of(4) && (end.is_multiple_of(4) || end == buffer.bytes);
        let interleaved = self.graph.target().interleaved();
        buffer.tile == edge.tile
            && segment.is_dense(size)
            && segment.offset.is_multiple_of(ty.data_align())
            && (own_words || !ty.access.is_writable())
            && !edge.avoid.contains(&segment.buffer)
            && (!ty.is_interleaved() || buffer.bytes < interleaved.end.0 - interleaved.start.0)
    }

    fn connect(
        &mut self,
        edge: Edge,
        tensor: &Tensor,
        segments: &'a [Segment],
        block: &mut Block,
    ) -> Pointer {
        let (ty, size) = (edge.field.ty, tensor.scalar().size());
        let bytes = tensor.len() * size as usize;
        let len = bytes as u32 / ty.element.size();
        if let [segment] = segments[..]
            && self.suits(edge, segment, size)
        {
            return Pointer {
                buffer: segment.buffer,
                offset: segment.offset,
                len,
            };
        }
        let key = (edge.tile, segments);
        let shared = self
            .gathered
            .get(&key)
            .filter(|buffer| ty.access == Access::Input && !edge.avoid.contains(buffer));
        if let Some(&buffer) = shared {
            return Pointer {
                buffer,
                offset: 0,
                len,
            };
        }
        let buffer = self
            .storage
            .add(edge.tile, bytes, Purpose::Transit(self.name));
        block.buffers.push(buffer);
        let whole = [Segment {
            buffer,
            offset: 0,
            stride: size,
            len: tensor.len() as u32,
        }];
        if ty.access != Access::Output {
            self.connected
                .gather
                .add(self.storage, segments, &whole, size);
        }
        if ty.access.is_writable() {
            self.connected.scatter.add(
                self.storage,
                &whole[..usize::from(whole[0].len != 0)],
                segments,
                size,
            );
        } else {
            self.gathered.insert(key, buffer);
        }
        Pointer {
            buffer,
            offset: 0,
            len,
        }
    }
}

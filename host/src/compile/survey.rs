//! Where the tensors of a compute set lie, and what its vertices together read and write.

use super::effect::Effect;
use super::overlap::{Footprint, Overlap};
use super::storage::{BufferId, Segment, Storage, check_writable};
use crate::graph::Connection;
use crate::{Error, Graph, Result, Tensor};
use ipu_isa::abi::{Access, ClassField};
use rayon::prelude::*;

/// So many vertices are worth handing to another thread.
const GRAIN: usize = 16;

/// A tensor of a field.
pub(super) struct Use {
    pub(super) segments: Vec<Segment>,
    size: u32,
    access: Access,
}

/// For each vertex, the tensors of all its fields in order.
pub(super) struct Survey(pub(super) Vec<Vec<Use>>);

impl Survey {
    pub(super) fn new(graph: &Graph, storage: &Storage, set: usize) -> Result<Self> {
        let vertices = (0..graph.sets[set].vertices.len())
            .into_par_iter()
            .with_min_len(GRAIN);
        let uses: Vec<_> = vertices
            .map(|index| of_vertex(graph, storage, set, index))
            .collect();
        uses.into_iter().collect::<Result<_>>().map(Self)
    }

    /// The buffers that it uses, and its effect.
    pub(super) fn summary(&self) -> Result<(Vec<BufferId>, Effect), Overlap> {
        let mut footprint = Footprint::default();
        for (vertex, uses) in self.0.iter().enumerate() {
            (uses.iter()).for_each(|it| {
                footprint.add(&it.segments, it.size, vertex, it.access.is_writable())
            });
        }
        if let Some(overlap) = footprint.overlap() {
            return Err(overlap);
        }
        let uses = || self.0.iter().flatten();
        let reads = uses().filter(|it| it.access != Access::Output);
        let mut effect = Effect::of_reads(
            reads.flat_map(|it| it.segments.iter().map(|&segment| (segment, it.size))),
        );
        footprint.fill(&mut effect);
        let buffers =
            foldhash::HashSet::from_iter(uses().flat_map(|it| &it.segments).map(|it| it.buffer));
        Ok((Vec::from_iter(buffers), effect))
    }
}

fn of_vertex(graph: &Graph, storage: &Storage, set: usize, index: usize) -> Result<Vec<Use>> {
    let (vertex, mut uses) = (&graph.sets[set].vertices[index], Vec::new());
    let locate = |field: &ClassField, tensor: &Tensor| {
        let user = || {
            format!(
                "field `{}` of {}",
                field.name,
                graph.describe_vertex(set, index)
            )
        };
        let (size, access) = (tensor.scalar().size(), field.ty.access);
        let bytes = tensor.len() * size as usize;
        if bytes > graph.target().memory_bytes() as usize {
            let what = format!("{bytes} bytes of {} for {}", graph.name_of(tensor), user());
            return Err(graph.too_large(storage, vertex.tile, what));
        }
        let segments = storage.segments(tensor, user)?;
        if access.is_writable() {
            check_writable(storage, &segments, user)?;
        }
        Ok(Use {
            segments,
            size,
            access,
        })
    };
    for (field, connection) in graph.code.classes[vertex.class]
        .fields()
        .iter()
        .zip(&vertex.fields)
    {
        match connection {
            Connection::Missing => {
                return Err(Error::Unconnected {
                    vertex: graph.describe_vertex(set, index),
                    field: field.name.clone(),
                });
            }
            Connection::Value(_) => {}
            Connection::Tensors(tensors) => {
                for tensor in tensors {
                    uses.push(locate(field, tensor)?);
                }
            }
        }
    }
    Ok(uses)
}

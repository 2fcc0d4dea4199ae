//! Cutting work into parts, and putting one vertex on each tile that holds a part of a tensor.

use crate::{Graph, Program, Result, Tensor, TileId, Vertex};
use std::ops::Range;

/// Consecutive parts of `size`, of which the last may be shorter.
pub(super) fn cut(whole: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let end = whole.end;
    whole.step_by(size).map(move |at| at..end.min(at + size))
}

/// The elements of a tensor that one tile holds.
#[derive(Debug)]
pub struct Share<'a> {
    tile: TileId,
    order: &'a [usize],
    ranges: &'a [Range<usize>],
}

impl Share<'_> {
    /// The tile.
    pub fn tile(&self) -> TileId {
        self.tile
    }

    /// How many there are. It is never zero.
    pub fn count(&self) -> usize {
        self.ranges.iter().map(Range::len).sum()
    }

    /// The elements at these places in a tensor of the same shape, on one axis.
    pub fn of(&self, tensor: &Tensor) -> Result<Tensor> {
        tensor.dim_shuffle(self.order)?.select(self.ranges)
    }
}

/// Runs a compute set with one vertex of `class` on each tile that holds a part of `model`.
/// `connect` gives a vertex its fields. A share is in the order in which `model` is stored, so a
/// whole variable is used where it lies, however its axes are shuffled.
pub fn on_each_tile(
    graph: &mut Graph,
    program: &mut Program,
    name: &str,
    class: &str,
    model: &Tensor,
    mut connect: impl for<'v> FnMut(Vertex<'v>, &Share) -> Result<Vertex<'v>>,
) -> Result<()> {
    let order = &model.storage_order();
    let mapping = graph.tile_mapping(&model.dim_shuffle(order)?)?;
    if mapping.is_empty() {
        return Ok(());
    }
    let set = graph.add_compute_set(name);
    for (tile, ranges) in &mapping {
        connect(
            graph.add_vertex(set, class, *tile)?,
            &Share {
                tile: *tile,
                order,
                ranges,
            },
        )?;
    }
    program.execute(set);
    Ok(())
}

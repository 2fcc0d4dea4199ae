//! Cutting work into parts, and putting one vertex on each tile that holds a part of a tensor.

use crate::{ComputeSet, Graph, Program, Result, Scalar, Tensor, TileId, Vertex};
use std::ops::Range;

/// Consecutive parts of `size`, of which the last may be shorter.
pub(super) fn cut(whole: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let end = whole.end;
    whole.step_by(size).map(move |at| at..end.min(at + size))
}

/// The largest size up to `most` that fits, if all smaller ones do. It is 0 if none does.
pub(super) fn largest(most: usize, fits: impl Fn(usize) -> bool) -> usize {
    let bits = (0..=most.ilog2()).rev().map(|bit| 1 << bit);
    bits.fold(0, |size, bit| {
        if size + bit <= most && fits(size + bit) {
            size + bit
        } else {
            size
        }
    })
}

/// A new variable on one tile.
pub(super) fn add_on(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    shape: &[usize],
    tile: TileId,
) -> Result<Tensor> {
    let variable = graph.add_variable(name, scalar, shape)?;
    graph.set_tile(&variable, tile)?;
    Ok(variable)
}

/// A new variable with a row of `len` elements on each of these tiles.
pub(super) fn add_rows_on(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    len: usize,
    tiles: &[TileId],
) -> Result<Tensor> {
    let variable = graph.add_variable(name, scalar, &[tiles.len(), len])?;
    for (row, &tile) in tiles.iter().enumerate() {
        graph.set_tile(&variable.index(row)?, tile)?;
    }
    Ok(variable)
}

/// A new compute set that runs next.
pub(super) fn step(graph: &mut Graph, program: &mut Program, name: &str) -> ComputeSet {
    let set = graph.add_compute_set(name);
    program.execute(set);
    set
}

/// The modes of a matmul vertex.
pub(super) const ASSIGN: u32 = 0;
pub(super) const ADD: u32 = 1;

/// A vertex for `c = a b` or `c += a b` in floats, where `b` is packed.
pub(super) fn add_product<'g>(
    graph: &'g mut Graph,
    (set, class, tile): (ComputeSet, &str, TileId),
    [a, b, c]: [&Tensor; 3],
    [a_stride, c_stride]: [usize; 2],
    [height, depth, width]: [usize; 3],
    mode: u32,
) -> Result<Vertex<'g>> {
    let panel = depth * ipu_kernels::MatMul::F32.block_width(graph.target());
    graph
        .add_vertex(set, class, tile)?
        .connect("a", a)?
        .connect("b", b)?
        .connect("c", c)?
        .set_count("aStride", a_stride)?
        .set_count("bStride", panel)?
        .set_count("cStride", c_stride)?
        .set_count("height", height)?
        .set_count("depth", depth)?
        .set_count("width", width)?
        .set("mode", mode)
}

/// Copies from the first of each pair to the second, in one step.
pub(super) fn copy_all(program: &mut Program, pairs: &[(Tensor, Tensor)]) -> Result<()> {
    let (from, to): (Vec<_>, Vec<_>) = (pairs.iter())
        .map(|(from, to)| (from.flatten(), to.flatten()))
        .unzip();
    match pairs.is_empty() {
        true => Ok(()),
        false => program.copy(&Tensor::concat(&from, 0)?, &Tensor::concat(&to, 0)?),
    }
}

/// The copies by which each tile's entry of `sent` reaches its place in the others' `tables`, `[tiles, tiles, ..]`.
pub(super) fn gather_all(sent: &Tensor, tables: &Tensor) -> Result<Vec<(Tensor, Tensor)>> {
    let tiles = tables.shape()[0];
    let pairs = (0..tiles).flat_map(|from| (0..tiles).map(move |to| (from, to)));
    (pairs.filter(|(from, to)| from != to))
        .map(|(from, to)| Ok((sent.index(from)?, tables.index(to)?.index(from)?)))
        .collect()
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

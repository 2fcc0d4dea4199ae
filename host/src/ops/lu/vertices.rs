//! The vertices that serve both inside a panel and in the trailing matrix.

use super::add_on;
use crate::{ComputeSet, Graph, Program, Result, Scalar, Tensor, TileId};
use ipu_kernels::MatMul;

/// The `mode` of a matmul vertex that adds to `c`.
const ADD: u32 = 1;

/// A matrix as a vertex sees it: memory that starts at its first element, and a stride.
pub(super) struct Block {
    pub(super) memory: Tensor,
    pub(super) stride: usize,
    pub(super) height: usize,
    pub(super) width: usize,
}

impl Block {
    /// All of a matrix view.
    pub(super) fn dense(matrix: Tensor) -> Self {
        let shape = matrix.shape();
        Self {
            memory: matrix,
            stride: shape[1],
            height: shape[0],
            width: shape[1],
        }
    }
}

/// A new compute set that runs next.
pub(super) fn step(graph: &mut Graph, program: &mut Program, name: &str) -> ComputeSet {
    let set = graph.add_compute_set(name);
    program.execute(set);
    set
}

/// `top = inverse(L) top`, where L is the unit lower triangle of `core`. It has two rows or more.
pub(super) fn solve(
    graph: &mut Graph,
    set: ComputeSet,
    tile: TileId,
    core: &Block,
    top: &Block,
) -> Result<()> {
    graph
        .add_vertex(set, "LuRow", tile)?
        .connect("core", &core.memory)?
        .connect("panel", &top.memory)?
        .set_count("coreStride", core.stride)?
        .set_count("panelStride", top.stride)?
        .set_count("depth", top.height)?
        .set_count("width", top.width)?;
    Ok(())
}

/// Minus `top`, as AMP weights.
pub(super) fn pack(
    graph: &mut Graph,
    set: ComputeSet,
    tile: TileId,
    top: &Block,
) -> Result<Tensor> {
    let len = top.height * top.width;
    let packed = add_on(graph, "lu/weights", Scalar::F32, &[len], tile)?;
    graph
        .add_vertex(set, "PackF32", tile)?
        .connect("b", &top.memory)?
        .connect("packed", &packed)?
        .set_count("bStride", top.stride)?
        .set_count("depth", top.height)?
        .set_count("width", top.width)?
        .set("negate", 1_u32)?;
    Ok(packed)
}

/// `block -= left top`, given the weights that [`pack`] made of `top`.
pub(super) fn update(
    graph: &mut Graph,
    set: ComputeSet,
    tile: TileId,
    block: &Block,
    left: &Block,
    weights: &Tensor,
) -> Result<()> {
    let panel = left.width * MatMul::F32.block_width(graph.target());
    graph
        .add_vertex(set, &MatMul::F32.vertex().name, tile)?
        .connect("a", &left.memory)?
        .connect("b", weights)?
        .connect("c", &block.memory)?
        .set_count("aStride", left.stride)?
        .set_count("bStride", panel)?
        .set_count("cStride", block.stride)?
        .set_count("height", block.height)?
        .set_count("depth", left.width)?
        .set_count("width", block.width)?
        .set("mode", ADD)?;
    Ok(())
}

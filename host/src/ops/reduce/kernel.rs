//! The vertices of a reduction: what one does, what it costs, and a compute set of them.

use super::operation::{Reduction, partial_type};
use crate::{Graph, Program, Result, Scalar, Tensor, TileId};

pub(super) const WORKERS: usize = 6;
/// About what a further compute set costs before it does any work: sync, latency and launch.
pub(super) const STAGE_CYCLES: usize = 300;

/// The work of one vertex: `input` is rows of `width` elements, and each `height` of them give one
/// row of results. The last batch may be short.
pub(super) struct Block {
    pub(super) tile: TileId,
    pub(super) input: Tensor,
    pub(super) height: usize,
    pub(super) width: usize,
    pub(super) operation: Reduction,
}

impl Block {
    fn rows(&self) -> usize {
        self.input.len() / self.width
    }

    pub(super) fn results(&self) -> usize {
        self.rows().div_ceil(self.height) * self.width
    }

    fn class(&self) -> String {
        let shape = if self.width == 1 { "Rows" } else { "Columns" };
        let scalar = match self.input.scalar() {
            Scalar::F16 => "F16",
            Scalar::I32 => "I32",
            Scalar::U32 => "U32",
            _ => "F32",
        };
        format!("Reduce{shape}{scalar}")
    }
}

/// About the cycles of a vertex, from the formulas in the kernels' headers. It only guides planning.
pub(super) fn estimate(scalar: Scalar, batches: usize, height: usize, width: usize) -> usize {
    let lanes = 8 / scalar.size() as usize;
    let (strips, slots) = match scalar {
        Scalar::I32 | Scalar::U32 => (width, 16 + 2 * height),
        _ if width == 1 && height.is_multiple_of(lanes) => (1, 8 + height / lanes),
        _ if width == 1 => (1, 27 + height / lanes),
        _ if width.is_multiple_of(lanes) => (width / lanes, 8 + height),
        _ => (width, 8 + height),
    };
    WORKERS * (35 + (batches * strips).div_ceil(WORKERS) * slots)
}

/// Runs at least one block in a compute set. Their results follow each other in `output`, or else
/// in a new variable on their tiles.
pub(super) fn execute(
    graph: &mut Graph,
    program: &mut Program,
    name: &str,
    blocks: &[Block],
    output: Option<&Tensor>,
) -> Result<Tensor> {
    let results = match output {
        Some(output) => output.clone(),
        None => {
            let len = blocks.iter().map(Block::results).sum();
            graph.add_variable(name, partial_type(blocks[0].input.scalar()), &[len])?
        }
    };
    let (set, mut start) = (graph.add_compute_set(name), 0);
    for block in blocks {
        let out = results.slice(0, start..start + block.results())?;
        start += out.len();
        if output.is_none() {
            graph.set_tile(&out, block.tile)?;
        }
        let vertex = graph
            .add_vertex(set, &block.class(), block.tile)?
            .connect("in", &block.input)?
            .connect("out", &out)?
            .set("operation", block.operation.code())?
            .set_count("rows", block.rows())?
            .set_count("height", block.height)?;
        if block.width != 1 {
            vertex.set_count("width", block.width)?;
        }
    }
    program.execute(set);
    Ok(results)
}

/// Rounds a vector of floats to halves, on the tiles of the floats.
pub(super) fn narrow(
    graph: &mut Graph,
    program: &mut Program,
    floats: &Tensor,
    halves: &Tensor,
) -> Result<()> {
    let set = graph.add_compute_set("reduce/narrow");
    for (tile, ranges) in graph.tile_mapping(floats)? {
        let floats = floats.select(&ranges)?;
        graph
            .add_vertex(set, "ReduceNarrow", tile)?
            .connect("in", &floats)?
            .connect("out", &halves.select(&ranges)?)?
            .set_count("count", floats.len())?;
    }
    program.execute(set);
    Ok(())
}

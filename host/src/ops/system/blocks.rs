//! How the matrices of a system are cut into blocks, and dealt to the tiles.

use crate::ops::tiles::cut;
use crate::{Graph, Result, Scalar, Tensor, TileId};
use std::ops::Range;

/// The most columns of a block. It is below the greatest repeat count of every chip.
pub(super) const WIDEST: usize = 4000;
/// A block of short rows gets up to this many elements before another tile is used.
const LEAST_ELEMENTS: usize = 1024;

/// A part of a matrix, and its tile.
pub(super) struct Block {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
    /// Its row and column among the blocks.
    pub(super) place: [usize; 2],
    pub(super) tile: TileId,
}

impl Block {
    pub(super) fn of(&self, matrix: &Tensor) -> Result<Tensor> {
        matrix.block([self.rows.clone(), self.columns.clone()])
    }
}

/// The rows of each block: at most one run for each tile.
pub(super) fn bands(graph: &Graph, [rows, columns]: [usize; 2]) -> Vec<Range<usize>> {
    let least = (LEAST_ELEMENTS / columns).clamp(1, 48);
    cut(0..rows, rows.div_ceil(graph.tiles() as usize).max(least)).collect()
}

pub(super) fn blocks(graph: &Graph, shape: [usize; 2]) -> Vec<Block> {
    let (bands, mut blocks) = (bands(graph, shape), Vec::new());
    for (across, columns) in cut(0..shape[1], WIDEST).enumerate() {
        for (down, rows) in bands.iter().enumerate() {
            blocks.push(Block {
                rows: rows.clone(),
                columns: columns.clone(),
                place: [down, across],
                tile: dealt(graph, blocks.len()),
            });
        }
    }
    blocks
}

/// Dealing starts from the last tile, since the factorizations fill the first ones most.
pub(super) fn dealt(graph: &Graph, turn: usize) -> TileId {
    let tiles = graph.tiles() as usize;
    TileId((tiles - 1 - turn % tiles) as u32)
}

/// A new matrix of floats that lies in its blocks.
pub(super) fn add_matrix(graph: &mut Graph, name: &str, shape: [usize; 2]) -> Result<Tensor> {
    let matrix = graph.add_variable(name, Scalar::F32, &shape)?;
    for block in blocks(graph, shape) {
        graph.set_tile(&block.of(&matrix)?, block.tile)?;
    }
    Ok(matrix)
}

pub(super) fn shape_of(matrix: &Tensor) -> [usize; 2] {
    let shape = matrix.shape();
    [shape[0], shape[1]]
}

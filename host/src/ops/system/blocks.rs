//! How the matrices of a system are cut into blocks, and dealt to the tiles.

use crate::ops::solve::copy_blocks;
use crate::ops::tiles::cut;
use crate::{Graph, Program, Result, Scalar, Tensor, TileId};
use ipu_isa::WORKERS;
use std::ops::Range;

/// The most columns of a block. It is below the greatest repeat count of every chip.
pub(super) const WIDEST: usize = 4000;
/// The most vectors of a strip.
const WIDEST_STRIP: usize = 48;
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

/// The shape of a matrix, and that of its blocks.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) shape: [usize; 2],
    pub(super) block: [usize; 2],
}

/// The rows of a block, if so many tiles share them and each has this length.
pub(super) fn height(rows: usize, tiles: usize, length: usize) -> usize {
    let least = (LEAST_ELEMENTS / length).clamp(1, 48);
    rows.div_ceil(tiles.max(1)).max(least).min(rows)
}

impl Cut {
    /// For A: at most one run of rows for each tile.
    pub(super) fn by_rows(graph: &Graph, shape @ [rows, columns]: [usize; 2]) -> Self {
        let block = [height(rows, graph.tiles() as usize, columns), WIDEST];
        Self { shape, block }
    }

    /// For B, X and the like: strips of the vectors that one tile solves at a time. A tile that
    /// needs a strip then finds it on few others, however many vectors there are.
    pub(super) fn in_strips(graph: &Graph, shape @ [rows, vectors]: [usize; 2]) -> Self {
        let tiles = graph.tiles() as usize;
        let width = vectors.div_ceil(tiles).next_multiple_of(WORKERS);
        let width = width.min(WIDEST_STRIP).min(vectors);
        let block = [height(rows, tiles / vectors.div_ceil(width), width), width];
        Self { shape, block }
    }

    pub(super) fn blocks(self, graph: &Graph) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (across, columns) in cut(0..self.shape[1], self.block[1]).enumerate() {
            for (down, rows) in cut(0..self.shape[0], self.block[0]).enumerate() {
                blocks.push(Block {
                    rows,
                    columns: columns.clone(),
                    place: [down, across],
                    tile: dealt(graph, blocks.len()),
                });
            }
        }
        blocks
    }

    /// A new matrix of floats that lies in the blocks.
    pub(super) fn add_matrix(self, graph: &mut Graph, name: &str) -> Result<Tensor> {
        let matrix = graph.add_variable(name, Scalar::F32, &self.shape)?;
        for block in self.blocks(graph) {
            graph.set_tile(&block.of(&matrix)?, block.tile)?;
        }
        Ok(matrix)
    }

    /// Copies a matrix to one that lies in the blocks. A block that is stored whole moves in one piece.
    pub(super) fn copy(
        self,
        graph: &mut Graph,
        program: &mut Program,
        from: &Tensor,
        to: &Tensor,
    ) -> Result<()> {
        let pair = |block: &Block| Ok((block.of(from)?, block.of(to)?, block.tile));
        let blocks = self.blocks(graph).iter().map(pair).collect::<Result<_>>()?;
        copy_blocks(graph, program, blocks)
    }
}

/// Dealing starts from the last tile, since the factorizations fill the first ones most.
pub(super) fn dealt(graph: &Graph, turn: usize) -> TileId {
    let tiles = graph.tiles() as usize;
    TileId((tiles - 1 - turn % tiles) as u32)
}

pub(super) fn shape_of(matrix: &Tensor) -> [usize; 2] {
    let shape = matrix.shape();
    [shape[0], shape[1]]
}

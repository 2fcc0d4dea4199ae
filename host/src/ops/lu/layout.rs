//! How wide the strips of a factorization are, and which tiles work on each.

use crate::ops::tiles::cut;
use crate::{Error, Graph, Result, Scalar, Tensor, TileId};
use ipu_kernels::MatMul;
use std::ops::Range;

/// The widest strip, and the fewest rows of an update that are worth sending to another tile.
const BLOCK: usize = 48;
/// A strip is narrowed to keep it within one part in so many of its tile.
const STRIP_SHARE: usize = 3;

/// A matrix as strips of whole columns. Each has a team of tiles, of which the first holds it.
pub(super) struct Layout {
    pub(super) rows: usize,
    columns: usize,
    /// The width of every strip but the last.
    pub(super) edge: usize,
    /// The last strip is padded to a multiple of this, the width of a block of AMP weights.
    pub(super) grain: usize,
    /// The tiles in a team.
    pub(super) team: usize,
    tiles: usize,
}

impl Layout {
    pub(super) fn new(operation: &'static str, graph: &Graph, shape: [usize; 2]) -> Result<Self> {
        let ([rows, columns], target) = (shape, graph.target());
        let refuse = |problem: String| {
            let problem = format!("a {rows} x {columns} matrix {problem}");
            Err(Error::argument(operation, problem))
        };
        if rows == 0 || columns == 0 {
            return refuse("has no elements".into());
        }
        let floats_in =
            |memory: Range<ipu_isa::Address>| (memory.end.0 - memory.start.0) as usize / 4;
        let (tile_floats, tiles) = (floats_in(target.memory()), graph.tiles() as usize);
        let grain = MatMul::F32.block_width(target);
        // The narrowest strip shares interleaved memory with a square of weights, and their padding.
        let most_rows = floats_in(target.interleaved()) / grain - 2 * grain;
        if rows > most_rows {
            return refuse(format!(
                "is too tall: one {target} tile holds a panel of at most {most_rows} rows"
            ));
        }
        // L, U and the strips are all in use at the end.
        let floats = rows as u128 * (rows as u128 + 2 * columns as u128);
        if floats > (tile_floats * tiles) as u128 {
            return refuse(format!(
                "does not fit: its factors and working copy take {} KiB, and the tiles in use have {} KiB",
                floats.div_ceil(256),
                tile_floats * tiles / 256
            ));
        }
        let edge = [BLOCK, 32, 16]
            .into_iter()
            .find(|edge| rows * edge * STRIP_SHARE <= tile_floats)
            .unwrap_or(grain);
        Ok(Self {
            rows,
            columns,
            edge,
            grain,
            team: (tiles / columns.div_ceil(edge)).clamp(1, rows.div_ceil(BLOCK)),
            tiles,
        })
    }

    /// A member of the team of a strip.
    pub(super) fn tile(&self, strip: usize, member: usize) -> TileId {
        TileId(((strip * self.team + member) % self.tiles) as u32)
    }

    /// The rows from `top` down, in a run for each member of a team that is needed.
    pub(super) fn shares(&self, top: usize) -> impl Iterator<Item = Range<usize>> {
        let share = (self.rows - top).div_ceil(self.team);
        cut(top..self.rows, share.max(BLOCK))
    }

    /// A new matrix of this height, in blocks that are spread over the teams.
    pub(super) fn add_matrix(
        &self,
        graph: &mut Graph,
        name: &str,
        scalar: Scalar,
        columns: usize,
    ) -> Result<Tensor> {
        let matrix = graph.add_variable(name, scalar, &[self.rows, columns])?;
        let shared = columns.min(self.columns);
        for (strip, columns) in cut(0..shared, self.edge).enumerate() {
            for (member, rows) in self.shares(0).enumerate() {
                let block = matrix.block([rows, columns.clone()])?;
                graph.set_tile(&block, self.tile(strip, member))?;
            }
        }
        if shared < columns {
            // No strip feeds these columns of a tall L. The last tiles are the least used.
            let runs = cut(0..self.rows, self.rows.div_ceil(self.tiles));
            for (rows, tile) in runs.zip((0..self.tiles as u32).rev()) {
                graph.set_tile(&matrix.block([rows, shared..columns])?, TileId(tile))?;
            }
        }
        Ok(matrix)
    }
}

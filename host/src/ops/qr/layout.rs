//! Where the vectors that the reflectors act on lie.

use crate::ops::{cast, transpose, zero};
use crate::{Error, Graph, Program, Result, Scalar, Tensor, TileId};
use std::ops::Range;

/// The kernels work in groups of so many floats: a pair for each worker.
pub(super) const GROUP: usize = 12;

/// The columns of A, followed by the rows of Q or by right-hand sides. Each vector lies whole on
/// one tile, and is padded to whole groups.
#[derive(Clone, Debug)]
pub(super) struct Vectors {
    /// One row for each vector, with its padding.
    pub(super) storage: Tensor,
    /// The length of a vector: the rows of A.
    pub(super) m: usize,
    /// How many are columns of A.
    pub(super) n: usize,
    /// The vectors of each tile that has some, in order.
    pub(super) shares: Vec<(TileId, Range<usize>)>,
}

impl Vectors {
    /// Deals `n + others` vectors to the tiles in runs. The first tiles take the remainder.
    pub(super) fn new(
        graph: &mut Graph,
        operation: &'static str,
        [m, n]: [usize; 2],
        others: usize,
    ) -> Result<Self> {
        let (tiles, count) = (graph.tiles() as usize, n.saturating_add(others));
        let stride = m.div_ceil(GROUP).saturating_mul(GROUP);
        // The fullest tile also holds a reflector.
        let needed = (count.div_ceil(tiles) as u128 + 1).saturating_mul(stride as u128 * 4);
        let available = graph.target().memory_bytes();
        if needed > available.into() {
            let problem = format!(
                "a {m} x {n} matrix does not fit: the fullest tile of {tiles} would need at \
                 least {needed} bytes, and it has {available}"
            );
            return Err(Error::argument(operation, problem));
        }
        let storage = graph.add_variable("qr", Scalar::F32, &[count, stride])?;
        let start = |tile: usize| count / tiles * tile + tile.min(count % tiles);
        let shares: Vec<_> = (0..tiles.min(count))
            .map(|tile| (TileId(tile as u32), start(tile)..start(tile + 1)))
            .collect();
        for (tile, share) in &shares {
            graph.set_tile(&storage.slice(0, share.clone())?, *tile)?;
        }
        Ok(Self {
            storage,
            m,
            n,
            shares,
        })
    }

    /// The length of a vector with its padding.
    pub(super) fn stride(&self) -> usize {
        self.storage.shape()[1]
    }

    /// The tile of a vector.
    pub(super) fn tile_of(&self, vector: usize) -> TileId {
        let passed = |(_, share): &(TileId, Range<usize>)| share.end <= vector;
        self.shares[self.shares.partition_point(passed)].0
    }

    /// A, as `[m, n]`.
    pub(super) fn a(&self) -> Result<Tensor> {
        self.storage.block([0..self.n, 0..self.m])?.transpose()
    }

    /// The vectors after A's, one to a row.
    pub(super) fn others(&self) -> Result<Tensor> {
        self.storage.slice(0, self.n..)?.slice(1, ..self.m)
    }

    /// The diagonal of [`Self::others`], if that is square.
    pub(super) fn diagonal_of_others(&self) -> Result<Tensor> {
        let rows = self.storage.slice(0, self.n..)?;
        rows.flatten().step_by(0, self.stride() + 1)
    }

    /// The kernels compute on the padding, so it must be zero.
    pub(super) fn clear_padding(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        zero(graph, program, &self.storage.slice(1, self.m..)?)
    }
}

/// Copies a float or half matrix to floats that are stored by columns.
pub(super) fn load_columns(
    graph: &mut Graph,
    program: &mut Program,
    from: &Tensor,
    to: &Tensor,
) -> Result<()> {
    if from.is_empty() {
        return Ok(());
    }
    let mut from = match from.scalar() {
        Scalar::F32 => from.clone(),
        _ => cast(graph, program, from, Scalar::F32)?,
    };
    // A direct copy would exchange the elements one by one.
    if from.storage_order() == [0, 1] && graph.tiles() > 1 {
        from = transpose(graph, program, &from)?.transpose()?;
    }
    program.copy(&from, to)
}

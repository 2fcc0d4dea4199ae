//! Where the vectors that the reflectors act on lie.

use crate::ops::{cast, transpose, zero};
use crate::{Error, Graph, Program, Result, Scalar, Target, Tensor, TileId};
use std::ops::Range;

/// The kernels work in groups of so many floats: a pair for each worker.
pub(super) const GROUP: usize = 12;

/// The columns of A, followed by the rows of Q or by right-hand sides. Each vector lies whole on
/// one tile, and is padded to whole groups.
#[derive(Clone, Debug)]
pub(in crate::ops::qr) struct Vectors {
    /// One row for each vector, with its padding.
    pub(in crate::ops::qr) storage: Tensor,
    /// The length of a vector: the rows of A.
    pub(in crate::ops::qr) m: usize,
    /// How many are columns of A.
    pub(in crate::ops::qr) n: usize,
    /// The vectors of each tile that has some, in order.
    pub(in crate::ops::qr) shares: Vec<(TileId, Range<usize>)>,
}

/// Whether so many vectors of length `m` can fit. The fullest tile also holds a reflector.
pub(in crate::ops::qr) fn fits(target: Target, tiles: usize, m: usize, count: usize) -> bool {
    let bytes = 4 * (m as u128).next_multiple_of(GROUP as u128);
    (count.div_ceil(tiles) as u128 + 1).saturating_mul(bytes) <= target.memory_bytes().into()
}

impl Vectors {
    /// Deals `n + others` vectors to the tiles in runs. The first tiles take the remainder.
    pub(in crate::ops::qr) fn new(
        graph: &mut Graph,
        operation: &'static str,
        [m, n]: [usize; 2],
        others: usize,
    ) -> Result<Self> {
        let (tiles, count) = (graph.tiles() as usize, n.saturating_add(others));
        if !fits(graph.target(), tiles, m, count) {
            let problem = format!(
                "a {m} x {n} matrix does not fit: each of its {count} vectors must lie whole on one tile"
            );
            return Err(Error::argument(operation, problem));
        }
        let stride = m.next_multiple_of(GROUP);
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
    pub(in crate::ops::qr) fn stride(&self) -> usize {
        self.storage.shape()[1]
    }

    /// The tile of a vector.
    pub(in crate::ops::qr) fn tile_of(&self, vector: usize) -> TileId {
        let passed = |(_, share): &(TileId, Range<usize>)| share.end <= vector;
        self.shares[self.shares.partition_point(passed)].0
    }

    /// A, as `[m, n]`.
    pub(in crate::ops::qr) fn a(&self) -> Result<Tensor> {
        self.storage.block([0..self.n, 0..self.m])?.transpose()
    }

    /// The vectors after A's, one to a row.
    pub(in crate::ops::qr) fn others(&self) -> Result<Tensor> {
        self.storage.slice(0, self.n..)?.slice(1, ..self.m)
    }

    /// The diagonal of [`Self::others`], if that is square.
    pub(in crate::ops::qr) fn diagonal_of_others(&self) -> Result<Tensor> {
        let rows = self.storage.slice(0, self.n..)?;
        rows.flatten().step_by(0, self.stride() + 1)
    }

    /// The kernels compute on the padding, so it must be zero.
    pub(in crate::ops::qr) fn clear_padding(
        &self,
        graph: &mut Graph,
        program: &mut Program,
    ) -> Result<()> {
        zero(graph, program, &self.storage.slice(1, self.m..)?)
    }
}

/// Copies a float or half matrix to floats that are stored by columns.
pub(in crate::ops::qr) fn load_columns(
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

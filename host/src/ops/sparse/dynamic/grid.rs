//! The grid of processing nodes, and variables with one piece on each.

use crate::{Graph, Result, Scalar, Tensor, TileId};

/// The axes of the grid, and of a product Q[X, Z] = R[X, Y] S[Y, Z].
pub(super) const X: usize = 0;
pub(super) const Y: usize = 1;
pub(super) const Z: usize = 2;

/// A node's parts of X, Y and Z.
pub(super) type Node = [usize; 3];

/// The number of parts of X, Y and Z.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid(pub(super) [usize; 3]);

impl Grid {
    pub(super) fn count(self) -> usize {
        self.0.iter().product()
    }

    /// All nodes, in the order of their buckets.
    pub(super) fn nodes(self) -> impl Iterator<Item = Node> {
        let [_, ys, zs] = self.0;
        (0..self.count()).map(move |at| [at / (ys * zs), at / zs % ys, at % zs])
    }

    pub(super) fn tile(self, [x, y, z]: Node) -> TileId {
        TileId(((y * self.0[Z] + z) * self.0[X] + x) as u32)
    }

    /// The number of the sub-groups that belong to a node's rectangle.
    pub(super) fn sub_group(self, [x, y, _]: Node) -> usize {
        x * self.0[Y] + y + 1
    }

    /// The shape of a tensor with `len` elements for each node.
    pub(super) fn shape(self, len: usize) -> [usize; 4] {
        [self.0[X], self.0[Y], self.0[Z], len]
    }

    /// Puts each node's piece of a tensor on its tile.
    pub(super) fn map(self, graph: &mut Graph, pieces: &Tensor) -> Result<()> {
        (self.nodes()).try_for_each(|node| graph.set_tile(&piece(pieces, node)?, self.tile(node)))
    }

    /// A new variable with `len` elements on each node.
    pub(super) fn variable(
        self,
        graph: &mut Graph,
        name: &str,
        scalar: Scalar,
        len: usize,
    ) -> Result<Tensor> {
        let pieces = graph.add_variable(name, scalar, &self.shape(len))?;
        self.map(graph, &pieces)?;
        Ok(pieces)
    }
}

/// A node's piece of a tensor whose first three axes are the grid's.
pub(super) fn piece(pieces: &Tensor, [x, y, z]: Node) -> Result<Tensor> {
    pieces.index(x)?.index(y)?.index(z)
}

/// Which way pieces move along an axis of the grid, cyclically.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Up,
    Down,
}

/// The view in which every piece has moved by one node.
pub(super) fn shifted(pieces: &Tensor, axis: usize, direction: Direction) -> Result<Tensor> {
    let cut = match (pieces.shape()[axis], direction) {
        (1, _) => return Ok(pieces.clone()),
        (parts, Direction::Up) => parts - 1,
        (_, Direction::Down) => 1,
    };
    Tensor::concat(
        &[pieces.slice(axis, cut..)?, pieces.slice(axis, ..cut)?],
        axis,
    )
}

//! The dense operands and results: matrices of the batch by X or Y, stored as the nodes' slices.

use super::grid::{Grid, X, Y, Z};
use crate::ops::{Reduction, cast, reduce_into, zero};
use crate::{Graph, Program, Result, Scalar, Tensor, TileId};
use std::ops::Range;

/// A slice is dealt to the nodes that share it in whole 64-bit words of halves.
const GRAIN: usize = 4;
/// Fewer elements are not worth a transfer.
pub(super) const LEAST_SHARE: usize = 32;

/// How a `[batch, features]` matrix is cut. Every slice has the same size; the last are padded.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slices {
    pub(super) grid: Grid,
    /// The axis of the features, X or Y. The nodes along the other one share a slice.
    pub(super) axis: usize,
    /// The batch and the features of the matrix.
    pub(super) shape: [usize; 2],
    /// Those of a slice.
    pub(super) slice: [usize; 2],
    /// Whether a slice is stored a feature at a time, as the element-wise kernels want it.
    pub(super) batch_is_inner: bool,
}

impl Slices {
    fn across(self) -> usize {
        X + Y - self.axis
    }

    /// The elements of a slice.
    pub(super) fn len(self) -> usize {
        self.slice[0] * self.slice[1]
    }

    /// The shape in which the matrix is stored.
    fn stored(self) -> [usize; 3] {
        [self.grid.0[self.axis], self.grid.0[Z], self.len()]
    }

    /// The range of the stored elements that each tile holds, in their order.
    fn shares(self) -> impl Iterator<Item = (TileId, Range<usize>)> {
        let ([parts, zs, len], sharers) = (self.stored(), self.grid.0[self.across()]);
        let share = (len.div_ceil(sharers).max(LEAST_SHARE)).next_multiple_of(GRAIN);
        (0..parts * zs).flat_map(move |slice| {
            (0..len).step_by(share).enumerate().map(move |(lane, at)| {
                let mut node = [lane, lane, slice % zs];
                node[self.axis] = slice / zs;
                let end = len.min(at + share);
                (self.grid.tile(node), slice * len + at..slice * len + end)
            })
        })
    }

    /// A new variable in the stored shape.
    pub(super) fn variable(self, graph: &mut Graph, name: &str, scalar: Scalar) -> Result<Tensor> {
        let stored = graph.add_variable(name, scalar, &self.stored())?;
        let flat = stored.flatten();
        for (tile, range) in self.shares() {
            graph.set_tile(&flat.slice(0, range)?, tile)?;
        }
        Ok(stored)
    }

    /// Stored slices as a matrix whose last axis is the inner one of a slice, without the padding.
    fn natural(self, stored: &Tensor) -> Result<Tensor> {
        let ([parts, zs, _], [batch, features]) = (self.stored(), self.slice);
        if self.batch_is_inner {
            let slices = stored.reshape(&[parts, zs, features, batch])?;
            (slices.dim_shuffle(&[0, 2, 1, 3])?)
                .reshape(&[parts * features, zs * batch])?
                .block([0..self.shape[1], 0..self.shape[0]])
        } else {
            let slices = stored.reshape(&[parts, zs, batch, features])?;
            (slices.dim_shuffle(&[1, 2, 0, 3])?)
                .reshape(&[zs * batch, parts * features])?
                .block([0..self.shape[0], 0..self.shape[1]])
        }
    }

    /// Turns a `[batch, features]` matrix into the order of [`Self::natural`], or back.
    fn turn(self, matrix: &Tensor) -> Result<Tensor> {
        if self.batch_is_inner {
            matrix.transpose()
        } else {
            Ok(matrix.clone())
        }
    }

    /// Stored slices as a `[batch, features]` matrix.
    pub(super) fn matrix(self, stored: &Tensor) -> Result<Tensor> {
        self.turn(&self.natural(stored)?)
    }

    /// Copies a matrix into slices padded with zeros. Each element moves at most once, so that a
    /// slice can then be multicast in a few long pieces whatever the matrix's layout.
    pub(super) fn stage(
        self,
        graph: &mut Graph,
        program: &mut Program,
        matrix: &Tensor,
    ) -> Result<Tensor> {
        let stored = self.variable(graph, "sparse/operand", matrix.scalar())?;
        if stored.len() != matrix.len() {
            zero(graph, program, &stored)?;
        }
        program.copy(
            &self.turn(matrix)?.flatten(),
            &self.natural(&stored)?.flatten(),
        )?;
        Ok(stored)
    }

    /// The view with each node's slice as its piece.
    pub(super) fn on_nodes(self, stored: &Tensor) -> Result<Tensor> {
        let mut shape = self.grid.shape(self.len());
        shape[self.across()] = 1;
        (stored.reshape(&shape)?).broadcast(&self.grid.shape(self.len()))
    }

    /// Adds up the nodes' partial slices, as a new matrix. The nodes that share a slice each collect
    /// and sum a part of it.
    pub(super) fn sum(
        self,
        graph: &mut Graph,
        program: &mut Program,
        partials: &Tensor,
        output: Scalar,
    ) -> Result<Tensor> {
        let terms = partials.dim_shuffle(&[self.across(), self.axis, Z, 3])?;
        let count = self.grid.0[self.across()];
        if count == 1 && partials.scalar() == output {
            return self.matrix(&terms.index(0)?);
        } else if count == 1 {
            return self.matrix(&cast(graph, program, &terms.index(0)?, output)?);
        }
        let sum = self.variable(graph, "sparse/result", output)?;
        let table = graph.add_variable("sparse/terms", partials.scalar(), &[count, sum.len()])?;
        for (tile, range) in self.shares() {
            graph.set_tile(&table.slice(1, range)?, tile)?;
        }
        program.copy(&terms, &table)?;
        reduce_into(graph, program, &table, &[0], Reduction::Sum, &sum.flatten())?;
        self.matrix(&sum)
    }
}

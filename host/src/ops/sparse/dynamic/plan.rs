//! A plan: the cut, the buckets and the kernels of a dynamic sparse product.

use super::dense::Slices;
use super::grid::{Grid, X};
use super::problem::Problem;
use super::{GradWMoves, Options, Params, refusal};
use crate::ops::Partials;
use crate::ops::sparse::{Geometry, Partitioner, Xyz};
use crate::{Graph, Result, Scalar};
use ipu_kernels::{MatMul, SparseBlock};
use std::fmt;

/// How a product is laid over the tiles. It serves any graph with the same target and tile count,
/// and prints as one line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    pub(super) problem: Problem,
    pub(super) geometry: Geometry,
    pub(super) grad_w_moves: GradWMoves,
}

impl Plan {
    /// What it was made for.
    pub fn params(&self) -> &Params {
        &self.problem.params
    }

    /// What it was made with.
    pub fn options(&self) -> &Options {
        &self.problem.options
    }

    /// The splits, the parts and the capacity of a bucket.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// What GradW moves, if it is planned.
    fn grad_w_moves(&self) -> Option<GradWMoves> {
        self.options().grad_w.then_some(self.grad_w_moves)
    }

    /// The partitioner that fills its buckets.
    pub fn partitioner(&self) -> Result<Partitioner> {
        Ok(Partitioner::new(self.geometry, self.options().partitioner)?)
    }

    pub(super) fn grid(&self) -> Grid {
        let Xyz { x, y, z } = self.geometry.splits;
        Grid([x, y, z])
    }

    /// The block kernels, unless it is element-wise.
    pub(super) fn blocks(&self) -> Option<SparseBlock> {
        let types = match (self.geometry.scalar, self.options().partials) {
            (Scalar::F32, _) => MatMul::F32,
            (_, Partials::Float) => MatMul::F16F32,
            (_, Partials::Half) => MatMul::F16,
        };
        SparseBlock::new(types, self.geometry.block)
    }

    /// The type of a tile's sums.
    pub(super) fn partials(&self) -> Scalar {
        match self.options().partials {
            Partials::Half if self.geometry.block > 1 => self.geometry.scalar,
            _ => Scalar::F32,
        }
    }

    /// The class of an element-wise pass.
    pub(super) fn element_class(&self, pass: &str) -> String {
        format!("Sparse{pass}F{}", 8 * self.geometry.scalar.size())
    }

    /// The cut of the dense matrices whose features lie along X or Y.
    pub(super) fn slices(&self, axis: usize) -> Slices {
        let (params, part) = (self.params(), self.geometry.part);
        let (features, share) = match axis {
            X => (params.rows, part.x),
            _ => (params.columns, part.y),
        };
        Slices {
            grid: self.grid(),
            axis,
            shape: [params.batch, features],
            slice: [part.z, share],
            batch_is_inner: self.geometry.block == 1,
        }
    }

    pub(super) fn check_graph(&self, graph: &Graph) -> Result<()> {
        let Problem { target, tiles, .. } = self.problem;
        if (graph.target(), graph.tiles() as usize) == (target, tiles) {
            return Ok(());
        }
        Err(refusal(format!(
            "the plan is for {tiles} tiles of {target}, and the graph has {} of {}",
            graph.tiles(),
            graph.target()
        )))
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Geometry {
            splits,
            part,
            capacity,
            ..
        } = self.geometry;
        if self.geometry.dense {
            return f.write_str("dense fallback");
        }
        write!(
            f,
            "{} x {} x {} parts of {} x {} x {}; buckets of {} values and {} words",
            splits.x, splits.y, splits.z, part.x, part.y, part.z, capacity.values, capacity.forward
        )?;
        if self.geometry.separate_grad_a() {
            write!(f, ", and {} for GradA", capacity.grad_a)?;
        }
        if self.geometry.block > 1 {
            write!(f, "; blocks of {}", self.geometry.block)?;
        }
        match self.grad_w_moves() {
            Some(GradWMoves::Buckets) => f.write_str("; GradW moves the buckets"),
            Some(GradWMoves::Operands) => f.write_str("; GradW moves the operands"),
            None => Ok(()),
        }
    }
}

//! A sparse matrix on the chip, and the dense operands that go with it.

use super::grid::{X, Y};
use super::walk::control_tile;
use super::{Plan, Transpose, refusal};
use crate::ops::sparse::{Coo, SparseMatrix, Statistics, Value};
use crate::ops::{MatMulOptions, MatMulParams, PlanningCache, matmul_lhs, matmul_rhs};
use crate::{Device, Element, Graph, Result, Scalar, Tensor};
use std::ops::Range;

/// A sparse matrix in buckets: two flat tensors, and the plan that gives them their meaning.
#[derive(Clone, Debug)]
pub struct SparseTensor {
    plan: Plan,
    meta_info: Tensor,
    values: Tensor,
}

impl Plan {
    /// A new sparse matrix, with each bucket on its tile.
    pub fn create_weights(&self, graph: &mut Graph, name: &str) -> Result<SparseTensor> {
        self.check_graph(graph)?;
        let (geometry, grid) = (&self.geometry, self.grid());
        let meta_name = format!("{name}/meta-info");
        // As a variable of their own, the distances cannot put a bucket out of alignment.
        let distances =
            graph.add_variable(&meta_name, Scalar::U16, &[geometry.flag_words().end])?;
        graph.set_tile(&distances, control_tile(graph, grid))?;
        let words = geometry.capacity.forward + geometry.capacity.grad_a;
        let buckets = grid.variable(graph, &meta_name, Scalar::U16, words)?;
        let values = if geometry.dense {
            let (params, options) = self.dense_product();
            matmul_rhs(graph, name, &params, &options, &mut PlanningCache::new())?
        } else {
            grid.variable(graph, name, geometry.scalar, geometry.capacity.values)?
        };
        Ok(SparseTensor {
            plan: *self,
            meta_info: Tensor::concat(&[distances, buckets.flatten()], 0)?,
            values: values.flatten(),
        })
    }

    /// A new `[batch, columns]` variable, placed to be the input of [`forward`](super::forward).
    pub fn create_input(&self, graph: &mut Graph, name: &str) -> Result<Tensor> {
        if !self.geometry.dense {
            return self.create_operand(graph, name, Y);
        }
        self.check_graph(graph)?;
        let (params, options) = self.dense_product();
        let input = matmul_lhs(graph, name, &params, &options, &mut PlanningCache::new())?;
        input.index(0)?.slice(1, ..self.params().columns)
    }

    /// A new `[batch, rows]` variable, placed to be the gradient that [`grad_a`](super::grad_a) and
    /// [`grad_w`](super::grad_w()) take.
    pub fn create_gradient(&self, graph: &mut Graph, name: &str) -> Result<Tensor> {
        self.create_operand(graph, name, X)
    }

    /// A new variable, placed to be the dense operand of [`matmul`](super::matmul).
    pub fn create_rhs(
        &self,
        graph: &mut Graph,
        name: &str,
        transpose: Transpose,
    ) -> Result<Tensor> {
        let by_batch = match transpose.lhs {
            true => self.create_gradient(graph, name)?,
            false => self.create_input(graph, name)?,
        };
        transpose.by_batch(&by_batch)
    }

    fn create_operand(&self, graph: &mut Graph, name: &str, axis: usize) -> Result<Tensor> {
        self.check_graph(graph)?;
        let slices = self.slices(axis);
        slices.matrix(&slices.variable(graph, name, self.geometry.scalar)?)
    }

    /// The forward product of the dense fallback.
    pub(super) fn dense_product(&self) -> (MatMulParams, MatMulOptions) {
        let size = self.geometry.size;
        let options = MatMulOptions {
            partials: self.options().partials,
            available_memory: self.options().available_memory,
            ..MatMulOptions::default()
        };
        let sizes = [1, size.z, size.y, size.x];
        (MatMulParams::new(self.geometry.scalar, sizes), options)
    }

    /// Checks a dense operand whose features lie along X or Y.
    pub(super) fn check_operand(&self, operand: &Tensor, axis: usize) -> Result<()> {
        let (scalar, shape) = (self.geometry.scalar, self.slices(axis).shape);
        if operand.scalar() == scalar && operand.shape() == shape {
            return Ok(());
        }
        let features = if axis == X { "rows" } else { "columns" };
        Err(refusal(format!(
            "the dense operand is {operand:?} as [batch, {features}], and the plan is for {scalar} {shape:?}"
        )))
    }
}

impl SparseTensor {
    /// The plan that it was made with.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The pattern, as `u16` words.
    pub fn meta_info(&self) -> &Tensor {
        &self.meta_info
    }

    /// The values of all buckets.
    pub fn values(&self) -> &Tensor {
        &self.values
    }

    /// The same pattern with other values, such as the result of [`grad_w`](super::grad_w()).
    pub fn with_values(&self, values: &Tensor) -> Result<Self> {
        if (values.scalar(), values.shape()) != (self.values.scalar(), self.values.shape()) {
            return Err(refusal(format!(
                "the values must be {:?}, not {values:?}",
                self.values
            )));
        }
        Ok(Self {
            values: values.clone(),
            ..self.clone()
        })
    }

    /// Lets the host read and write both tensors.
    pub fn expose(&self, graph: &mut Graph) -> Result<()> {
        graph.expose(&self.meta_info)?;
        graph.expose(&self.values)
    }

    /// Partitions a matrix and writes its buckets. If it does not fit, nothing is written.
    pub fn write<T: Element + Default>(
        &self,
        device: &mut Device,
        matrix: &impl SparseMatrix<T>,
    ) -> Result<Statistics> {
        let buckets = self.plan.partitioner()?.partition(matrix)?;
        device.write(&self.values, &buckets.values)?;
        device.write(&self.meta_info, &buckets.meta_info)?;
        Ok(buckets.statistics)
    }

    /// The matrix that the device holds.
    pub fn read<T: Element + Value>(&self, device: &Device) -> Result<Coo<T>> {
        let (meta_info, values) = (device.read(&self.meta_info)?, device.read(&self.values)?);
        Ok(self.plan.partitioner()?.to_coo(&meta_info, &values)?)
    }

    /// The distance triplet and its flags.
    pub(super) fn distances(&self) -> Result<Tensor> {
        (self.meta_info).slice(0, ..self.plan.geometry.flag_words().end)
    }

    /// The words of every bucket that lie where `first` does in the first, as pieces on the grid.
    pub(super) fn bucket_words(&self, first: Range<usize>) -> Result<Tensor> {
        let (geometry, grid) = (&self.plan.geometry, self.plan.grid());
        let start = geometry.flag_words().end;
        let words = geometry.capacity.forward + geometry.capacity.grad_a;
        (self.meta_info.slice(0, start..)?)
            .reshape(&grid.shape(words))?
            .slice(3, first.start - start..first.end - start)
    }

    /// The values, as pieces on the grid.
    pub(super) fn bucket_values(&self) -> Result<Tensor> {
        let len = self.plan.geometry.capacity.values;
        self.values.reshape(&self.plan.grid().shape(len))
    }
}

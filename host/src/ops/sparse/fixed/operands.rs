//! Placing the operands, and the views between a caller's matrices and the tiles' slabs.

use super::StaticMatMul;
use super::partition::Task;
use super::pattern::Order;
use crate::{Graph, Result, Tensor};
use std::ops::Range;

/// The values of a task are not shared out in fewer than these.
const VALUE_GRAIN: usize = 16;

impl StaticMatMul {
    /// A new variable for the [banded values](Self::banded_values), on the tiles that use them.
    pub fn add_values(&self, graph: &mut Graph, name: &str) -> Result<Tensor> {
        self.check_graph(graph)?;
        let partition = &self.partition;
        let values = graph.add_variable(name, self.scalar(), &[self.given.values().len()])?;
        for (number, task) in partition.tasks.iter().enumerate() {
            let Range { start, end } = self.values_of(task);
            let share = (end - start).div_ceil(partition.parts.max(1));
            let share = share.max(1).next_multiple_of(VALUE_GRAIN);
            for (part, start) in (start..end).step_by(share).enumerate() {
                let values = values.slice(0, start..end.min(start + share))?;
                graph.set_tile(&values, partition.tile(number, part))?;
            }
        }
        Ok(values)
    }

    /// A task's part of the banded values.
    pub(super) fn values_of(&self, task: &Task) -> Range<usize> {
        let area = self.pattern.steps.len();
        task.entries.start * area..task.entries.end * area
    }

    /// A new dense operand, on the tiles that send it out and in their order.
    pub fn add_dense(&self, graph: &mut Graph, name: &str) -> Result<Tensor> {
        self.check_graph(graph)?;
        if self.dense_shape().contains(&0) {
            return graph.add_variable(name, self.scalar(), &self.dense_shape());
        }
        let parts = self.add_chunks(graph, name, self.partition.parts * self.partition.passes)?;
        self.as_matrix(&parts, &self.pattern.columns)
    }

    /// The slabs of a dense operand, for the first parts of the batch.
    pub(super) fn add_chunks(
        &self,
        graph: &mut Graph,
        name: &str,
        parts: usize,
    ) -> Result<Vec<Tensor>> {
        let (columns, chunk) = (self.pattern.columns.len(), self.partition.chunk);
        (0..parts)
            .map(|part| self.add_shared_slabs(graph, name, part, columns, chunk))
            .collect()
    }

    /// An unmapped `[slabs, width, side]` variable for a part of the batch.
    pub(super) fn add_slabs(
        &self,
        graph: &mut Graph,
        name: &str,
        part: usize,
        slabs: usize,
    ) -> Result<Tensor> {
        let (side, (_, width)) = (
            self.partition.problem.kernel.side,
            self.partition.part(part),
        );
        graph.add_variable(name, self.scalar(), &[slabs, width, side])
    }

    /// The same, with `share` slabs in each slot.
    pub(super) fn add_shared_slabs(
        &self,
        graph: &mut Graph,
        name: &str,
        part: usize,
        slabs: usize,
        share: usize,
    ) -> Result<Tensor> {
        let variable = self.add_slabs(graph, name, part, slabs)?;
        for (slot, start) in (0..slabs).step_by(share).enumerate() {
            let owned = variable.slice(0, start..slabs.min(start + share))?;
            graph.set_tile(&owned, self.partition.tile(slot, part))?;
        }
        Ok(variable)
    }

    /// The caller's view of the slabs of all parts.
    pub(super) fn as_matrix(&self, parts: &[Tensor], order: &Order) -> Result<Tensor> {
        let problem = self.partition.problem;
        let unpadded = |(part, slabs): (usize, &Tensor)| {
            (slabs.slice(1, ..self.partition.part(part).0.len()))?.transpose()
        };
        let parts: Result<Vec<_>> = parts.iter().enumerate().map(unpadded).collect();
        let matrix = order.undo(&Tensor::concat(&parts?, 2)?)?;
        let matrix = matrix.reshape(&[order.len() * problem.kernel.side, problem.batch])?;
        self.oriented(&matrix)
    }

    /// A caller's dense operand as `[slabs, batch, side]`.
    pub(super) fn as_slabs(&self, dense: &Tensor) -> Result<Tensor> {
        let problem = self.partition.problem;
        let shape = [problem.columns, problem.kernel.side, problem.batch];
        let slabs = self.oriented(dense)?.reshape(&shape)?;
        self.pattern.columns.apply(&slabs)?.transpose()
    }

    fn oriented(&self, matrix: &Tensor) -> Result<Tensor> {
        if self.sparse_on_right {
            matrix.transpose()
        } else {
            Ok(matrix.clone())
        }
    }
}

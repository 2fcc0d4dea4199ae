//! Matrices in which each number is the sum of two floats, and so has 48 bits.

use super::blocks::{Cut, shape_of};
use crate::ops::{add, add_in_place, sub, transpose, zero};
use crate::{Graph, Program, Result, Tensor};

#[derive(Clone)]
pub(super) struct Wide {
    /// The nearest floats.
    pub(super) high: Tensor,
    /// What they leave out.
    pub(super) low: Tensor,
}

impl Wide {
    pub(super) fn new(graph: &mut Graph, name: &str, cut: Cut) -> Result<Self> {
        Ok(Self {
            high: cut.add_matrix(graph, name)?,
            low: cut.add_matrix(graph, &format!("{name}/low"))?,
        })
    }

    pub(super) fn shape(&self) -> [usize; 2] {
        shape_of(&self.high)
    }

    /// The same view of both words.
    pub(super) fn view(&self, view: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Self> {
        Ok(Self {
            high: view(&self.high)?,
            low: view(&self.low)?,
        })
    }

    pub(super) fn clear(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        zero(graph, program, &self.high)?;
        zero(graph, program, &self.low)
    }

    pub(super) fn copy_from(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        other: &Self,
    ) -> Result<()> {
        let cut = Cut::in_strips(graph, self.shape());
        cut.copy(graph, program, &other.high, &self.high)?;
        cut.copy(graph, program, &other.low, &self.low)
    }

    pub(super) fn transposed(&self, graph: &mut Graph, program: &mut Program) -> Result<Self> {
        Ok(Self {
            high: transpose(graph, program, &self.high)?,
            low: transpose(graph, program, &self.low)?,
        })
    }

    /// Adds a matrix of floats. The two-sum is exact wherever the step is the smaller term.
    pub(super) fn add(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        step: &Tensor,
    ) -> Result<()> {
        add_in_place(graph, program, &self.low, step)?;
        let sum = add(graph, program, &self.high, &self.low)?;
        let taken = sub(graph, program, &sum, &self.high)?;
        let left = sub(graph, program, &self.low, &taken)?;
        self.copy_from(
            graph,
            program,
            &Self {
                high: sum,
                low: left,
            },
        )
    }
}

//! Applying a factored panel to the other strips.

use super::vertices::{self, Block, step};
use super::{Round, Strip, add_on};
use crate::ops::tiles::cut;
use crate::{Graph, Program, Result, Scalar, Tensor};

/// `LuRow` gives each of six workers a pair of columns.
const SOLVE_GRAIN: usize = 12;

impl Round<'_> {
    fn right(&self) -> &[Strip] {
        &self.strips[self.index + 1..]
    }

    /// Repeats the panel's row swaps on both sides of it.
    pub(super) fn swap(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        pivots: &Tensor,
    ) -> Result<()> {
        let set = step(graph, program, "lu/swap");
        for strip in self.strips[..self.index].iter().chain(self.right()) {
            graph
                .add_vertex(set, "LuSwap", strip.tile)?
                .connect("strip", &strip.rows(self.top()..self.layout.rows)?)?
                .connect("pivots", pivots)?
                .set_count("width", strip.width)?
                .set_count("count", pivots.len())?;
        }
        Ok(())
    }

    /// Turns the pivots' rows right of the panel into rows of U. A team shares out its columns.
    pub(super) fn solve(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        if self.depth() == 1 {
            return Ok(());
        }
        let rows = self.top()..self.top() + self.depth();
        let core = Block::dense(self.panel().rows(rows.clone())?);
        let set = step(graph, program, "lu/solve");
        for strip in self.right() {
            let share = strip.width.div_ceil(self.layout.team);
            let shares = cut(0..strip.width, share.next_multiple_of(SOLVE_GRAIN));
            for (member, columns) in shares.enumerate() {
                let top = Block::dense(strip.data.block([rows.clone(), columns])?);
                let tile = self.layout.tile(strip.index, member);
                vertices::solve(graph, set, tile, &core, &top)?;
            }
        }
        Ok(())
    }

    /// Subtracts the product of the panel and those rows from the rest. A team shares out its rows.
    pub(super) fn update(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        let (panel, below) = (self.panel(), self.top() + self.depth());
        if below == self.layout.rows {
            return Ok(());
        }
        // Strips that share a tile with the panel read a copy of it, so that they may also share
        // its memory elements.
        let multipliers = panel.rows(below..self.layout.rows)?;
        let mut local = multipliers.clone();
        if self.right().iter().any(|strip| strip.tile == panel.tile) {
            local = add_on(graph, "lu/left", Scalar::F32, &local.shape(), panel.tile)?;
            program.copy(&multipliers, &local)?;
        }
        let packing = step(graph, program, "lu/update/pack");
        let multiplying = step(graph, program, "lu/update/multiply");
        for strip in self.right() {
            let top = Block::dense(strip.rows(self.top()..below)?);
            let weights = vertices::pack(graph, packing, strip.tile, &top)?;
            for (member, rows) in self.layout.shares(below).enumerate() {
                let left = Block::dense(local.slice(0, rows.start - below..rows.end - below)?);
                let block = Block::dense(strip.rows(rows)?);
                let tile = self.layout.tile(strip.index, member);
                vertices::update(graph, multiplying, tile, &block, &left, &weights)?;
            }
        }
        Ok(())
    }
}

//! Factoring the strip that holds a round's pivots, on its own tile.

use super::vertices::{self, Block, step};
use super::{Lu, Pivoting, Round, add_on};
use crate::ops::tiles::cut;
use crate::{Graph, Program, Result, Scalar, Tensor};
use std::ops::Range;

/// The most columns that one `LuPanel` takes. The AMP units bring the rest of the strip up to date.
const GROUP: usize = 16;

impl Round<'_> {
    /// Returns the row that each pivot came from, counted from the round's top.
    pub(super) fn factor_panel(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        factors: &Lu,
        pivoting: Pivoting,
    ) -> Result<Tensor> {
        let (strip, top, rows) = (self.panel(), self.top(), self.layout.rows);
        let (tile, used) = (strip.tile, strip.columns.len().next_multiple_of(2));
        let pivots = add_on(graph, "lu/pivots", Scalar::U32, &[self.depth()], tile)?;
        for group in cut(0..self.depth(), GROUP) {
            let width = GROUP.min(used - group.start);
            let scratch = add_on(graph, "lu/pivot_row", Scalar::F32, &[strip.width], tile)?;
            let set = step(graph, program, "lu/panel/eliminate");
            graph
                .add_vertex(set, "LuPanel", tile)?
                .connect("strip", &strip.rows(top..rows)?)?
                .connect("pivotRow", &scratch)?
                .connect("order", &factors.permutation.slice(0, top..)?)?
                .connect("pivots", &pivots.slice(0, group.clone())?)?
                .connect("firstZero", &factors.first_zero_pivot)?
                .set_count("stride", strip.width)?
                .set_count("height", rows - top)?
                .set_count("first", group.start)?
                .set_count("width", width)?
                .set_count("count", group.len())?
                .set_count("origin", top)?
                .set("pivoting", u32::from(pivoting == Pivoting::Partial))?;
            if group.start + width < used && group.len() > 1 {
                self.apply_group(graph, program, group)?;
            }
        }
        Ok(pivots)
    }

    /// Applies a group of pivots to the columns of the strip that lie right of it.
    fn apply_group(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        group: Range<usize>,
    ) -> Result<()> {
        let (strip, tile) = (self.panel(), self.panel().tile);
        let (first, below) = (self.top() + group.start, self.top() + group.end);
        let (rows, right) = (self.layout.rows, group.start + GROUP);
        let right_of = |rows: Range<usize>| -> Result<Block> {
            Ok(Block {
                height: rows.len(),
                memory: strip.span(rows, right)?,
                stride: strip.width,
                width: strip.width - right,
            })
        };

        let left = add_on(graph, "lu/left", Scalar::F32, &[rows - first, GROUP], tile)?;
        let set = step(graph, program, "lu/panel/copy");
        graph
            .add_vertex(set, "LuCopy", tile)?
            .connect("from", &strip.span(first..rows, group.start)?)?
            .connect("to", &left)?
            .set_count("stride", strip.width)?
            .set_count("width", GROUP)?
            .set_count("height", rows - first)?;

        let core = Block::dense(left.slice(0, ..group.len())?);
        let top = right_of(first..below)?;
        let set = step(graph, program, "lu/panel/solve");
        vertices::solve(graph, set, tile, &core, &top)?;
        if below == rows {
            return Ok(());
        }
        let set = step(graph, program, "lu/panel/pack");
        let weights = vertices::pack(graph, set, tile, &top)?;
        let left = Block::dense(left.slice(0, group.len()..)?);
        let set = step(graph, program, "lu/panel/multiply");
        vertices::update(graph, set, tile, &right_of(below..rows)?, &left, &weights)
    }
}

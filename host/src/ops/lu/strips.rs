//! The working copy of a matrix: loading it into strips, and splitting those into L and U.

use super::{Layout, Lu, add_on, copy_all};
use crate::ops::tiles::cut;
use crate::ops::{fill, zero};
use crate::{Graph, Program, Result, Scalar, Tensor, TileId};
use std::ops::Range;

/// Whole columns on one tile, by rows, so that swapping rows needs no exchange.
pub(super) struct Strip {
    pub(super) index: usize,
    pub(super) tile: TileId,
    /// The columns of the matrix that it holds.
    pub(super) columns: Range<usize>,
    /// Their number, with the padding.
    pub(super) width: usize,
    pub(super) data: Tensor,
}

impl Strip {
    /// Whole rows.
    pub(super) fn rows(&self, rows: Range<usize>) -> Result<Tensor> {
        self.data.slice(0, rows)
    }

    /// The memory from `column` of the first of these rows to the end of the last.
    pub(super) fn span(&self, rows: Range<usize>, column: usize) -> Result<Tensor> {
        self.rows(rows)?.flatten().slice(0, column..)
    }
}

pub(super) fn load(
    graph: &mut Graph,
    program: &mut Program,
    layout: &Layout,
    a: &Tensor,
) -> Result<Vec<Strip>> {
    let (mut strips, mut copies) = (Vec::new(), Vec::new());
    for (index, columns) in cut(0..a.shape()[1], layout.edge).enumerate() {
        let tile = layout.tile(index, 0);
        let width = columns.len().next_multiple_of(layout.grain);
        let data = add_on(graph, "lu/strip", Scalar::F32, &[layout.rows, width], tile)?;
        if width > columns.len() {
            zero(graph, program, &data)?;
        }
        copies.push((
            a.slice(1, columns.clone())?,
            data.slice(1, ..columns.len())?,
        ));
        strips.push(Strip {
            index,
            tile,
            columns,
            width,
            data,
        });
    }
    copy_all(program, &copies)?;
    Ok(strips)
}

/// Writes every element of L and U.
pub(super) fn split(
    graph: &mut Graph,
    program: &mut Program,
    strips: &[Strip],
    Lu { l, u, .. }: &Lu,
) -> Result<()> {
    let height = l.shape()[0];
    zero(graph, program, l)?;
    zero(graph, program, u)?;
    fill(graph, program, &l.flatten().step_by(0, height + 1)?, 1_f32)?;
    let mut copies = Vec::new();
    for strip in strips {
        let Range { start, end } = strip.columns;
        let mut take = |factor: &Tensor, rows: Range<usize>, columns: Range<usize>| -> Result<()> {
            if !rows.is_empty() && !columns.is_empty() {
                let own = columns.start - start..columns.end - start;
                let from = strip.data.block([rows.clone(), own])?;
                copies.push((from, factor.block([rows, columns])?));
            }
            Ok(())
        };
        take(u, 0..start.min(height), start..end)?;
        for row in start..end.min(height) {
            take(l, row..row + 1, start..row)?;
            take(u, row..row + 1, row..end)?;
        }
        take(l, end..height, start..end)?;
    }
    copy_all(program, &copies)
}

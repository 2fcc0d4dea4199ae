//! The working copy of a matrix: loading it into strips, and splitting those into L and U.

use super::layout::{EDGE, Layout, matrix};
use super::{Lu, Pivoting};
use crate::ops::tiles::{copy_all, cut, step};
use crate::ops::{fill, first_zero_on_diagonal, zero};
use crate::{Graph, Program, Result, Scalar, Tensor, TileId};
use std::ops::Range;

/// `[strips, rows, 16]`, padded with zeros.
pub(super) fn load(
    graph: &mut Graph,
    program: &mut Program,
    layout: &Layout,
    a: &Tensor,
) -> Result<Tensor> {
    let shape = [layout.strips(), layout.height];
    let strips = layout.add_strips(graph, "lu/strips", Scalar::F32, shape)?;
    if strips.len() != a.len() {
        zero(graph, program, &strips)?;
    }
    let mut copies = Vec::new();
    for (strip, columns) in cut(0..layout.columns, EDGE).enumerate() {
        let to = strips
            .index(strip)?
            .block([0..layout.rows, 0..columns.len()])?;
        copies.push((a.slice(1, columns)?, to));
    }
    copy_all(program, &copies)?;
    Ok(strips)
}

/// Makes the factors from factored strips, whose rows belong in the order of `permutation`.
pub(super) fn split(
    graph: &mut Graph,
    program: &mut Program,
    layout: &Layout,
    strips: &Tensor,
    permutation: Tensor,
) -> Result<Lu> {
    let (rows, lower_strips) = (layout.rows, layout.lower_strips());
    let lower = layout.add_strips(graph, "lu/l", Scalar::F32, [lower_strips, rows])?;
    let upper = layout.add_strips(graph, "lu/u", Scalar::F32, [layout.strips(), rows])?;
    zero(graph, program, &lower)?;
    zero(graph, program, &upper)?;

    let split = Split {
        layout,
        strips,
        factors: [&lower, &upper],
        permutation: &permutation,
    };
    match layout.pivoting == Pivoting::None || layout.bands().count() == 1 {
        true => split.in_place(graph, program)?,
        false if layout.can_hold_a_strip(graph.target()) => split.at_once(graph, program)?,
        false => split.in_rings(graph, program)?,
    }

    let (u, pivots) = (matrix(&upper, layout.columns)?, rows.min(layout.columns));
    let mut l = matrix(&lower, rows.min(EDGE * lower_strips))?;
    if l.len() < rows * rows {
        let rest = identity_columns(graph, program, rows, l.shape()[1])?;
        l = Tensor::concat(&[l, rest], 1)?;
    }
    Ok(Lu {
        first_zero_pivot: first_zero_on_diagonal(
            graph,
            program,
            &u.block([0..pivots, 0..pivots])?,
        )?,
        l,
        u,
        permutation,
    })
}

/// The operands of `LuSplit`.
struct Split<'a> {
    layout: &'a Layout,
    strips: &'a Tensor,
    factors: [&'a Tensor; 2],
    permutation: &'a Tensor,
}

impl Split<'_> {
    /// The first row that each band is shown, on each lane: `[lanes, bands, 1]`.
    fn firsts(&self, graph: &mut Graph, first: fn(Range<usize>) -> usize) -> Result<Tensor> {
        let (layout, bands) = (self.layout, self.layout.bands().count());
        let of_lane = |_| layout.bands().map(|(_, rows)| first(rows) as u32);
        let words = Vec::from_iter((0..layout.lanes).flat_map(of_lane));
        let firsts = graph.add_constant("lu/firsts", &[layout.lanes, bands, 1], &words)?;
        layout.map_blocks(graph, &firsts).map(|()| firsts)
    }

    /// A compute set for some strips. `shown` gives the rows that a strip's band is shown.
    fn step(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        strips: Range<usize>,
        [firsts, orders]: [&Tensor; 2],
        shown: impl Fn(usize, usize) -> Result<Tensor>,
    ) -> Result<()> {
        let (layout, [lower, upper]) = (self.layout, self.factors);
        let set = step(graph, program, "lu/split");
        for strip in strips {
            for (band, places) in layout.bands() {
                let (places, from) = (
                    places.start..places.end.min(layout.rows),
                    shown(strip, band)?,
                );
                let upper = upper.index(strip)?.slice(0, places.clone())?;
                let lower = match strip < layout.lower_strips() {
                    true => lower.index(strip)?.slice(0, places.clone())?,
                    false => upper.slice(0, ..0)?,
                };
                graph
                    .add_vertex(set, "LuSplit", layout.tile(strip, band))?
                    .connect("from", &from)?
                    .connect(
                        "order",
                        &orders
                            .index(strip % layout.lanes)?
                            .slice(0, places.clone())?,
                    )?
                    .connect("lower", &lower)?
                    .connect("upper", &upper)?
                    .connect("first", &firsts.index(strip % layout.lanes)?.index(band)?)?
                    .set_count("count", from.len() / EDGE)?
                    .set_count("height", places.len())?
                    .set("below", places.start as i32 - (EDGE * strip) as i32)?;
            }
        }
        Ok(())
    }

    /// Every row belongs in the band in which it is.
    fn in_place(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        let own = |strip, band| self.strips.index(strip)?.slice(0, self.layout.band(band));
        let firsts = self.firsts(graph, |rows| rows.start)?;
        let orders = self
            .permutation
            .broadcast(&[self.layout.lanes, self.layout.rows])?;
        self.step(
            graph,
            program,
            0..self.layout.strips(),
            [&firsts, &orders],
            own,
        )
    }

    /// A row may belong in any band, so each tile is shown its whole strip.
    fn at_once(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        let (layout, zeros) = (self.layout, self.firsts(graph, |_| 0)?);
        let orders = self.permutation.broadcast(&[layout.lanes, layout.rows])?;
        let whole = |strip, _| self.strips.index(strip);
        cut(0..layout.strips(), layout.lanes)
            .try_for_each(|strips| self.step(graph, program, strips, [&zeros, &orders], whole))
    }

    /// If there is no room for that, the blocks of a strip go round all its tiles.
    fn in_rings(&self, graph: &mut Graph, program: &mut Program) -> Result<()> {
        let (layout, bands) = (self.layout, self.layout.bands().count());
        let size = [layout.lanes, EDGE * layout.band(0).len()];
        let visitors = layout.add_for_blocks(graph, "lu/visitors", Scalar::F32, size)?;
        let firsts = layout.add_for_blocks(graph, "lu/firsts", Scalar::U32, [layout.lanes, 1])?;
        let orders = layout.add_for_blocks(
            graph,
            "lu/order",
            Scalar::U32,
            [layout.lanes, size[1] / EDGE],
        )?;
        let orders = orders
            .reshape(&[layout.lanes, bands * size[1] / EDGE])?
            .slice(1, ..layout.rows)?;
        program.copy(&self.permutation.broadcast(&orders.shape())?, &orders)?;
        program.copy(&self.firsts(graph, |rows| rows.start)?, &firsts)?;
        program.undefine(&visitors);
        for strips in cut(0..layout.strips(), layout.lanes) {
            let [visitors, firsts] = [&visitors, &firsts].map(|it| it.slice(0, ..strips.len()));
            let (visitors, firsts, mut pass) = (visitors?, firsts?, Program::new());
            let rows = visitors.reshape(&[strips.len(), bands * size[1] / EDGE, EDGE])?;
            program.copy(
                &self.strips.slice(0, strips.clone())?,
                &rows.slice(1, ..layout.rows)?,
            )?;
            let visitor = |strip, band| visitors.index(strip % layout.lanes)?.index(band);
            self.step(graph, &mut pass, strips, [&firsts, &orders], visitor)?;
            for ring in [&visitors, &firsts] {
                pass.copy(
                    &Tensor::concat(&[ring.slice(1, 1..)?, ring.slice(1, ..1)?], 1)?,
                    ring,
                )?;
            }
            program.repeat(bands as u32, pass);
        }
        Ok(())
    }
}

/// The columns of a tall L that no strip feeds. The last tiles are the least used.
fn identity_columns(
    graph: &mut Graph,
    program: &mut Program,
    rows: usize,
    first: usize,
) -> Result<Tensor> {
    let columns = graph.add_variable("lu/l", Scalar::F32, &[rows, rows - first])?;
    let runs = cut(0..rows, rows.div_ceil(graph.tiles() as usize));
    for (rows, tile) in runs.zip((0..graph.tiles()).rev()) {
        graph.set_tile(&columns.slice(0, rows)?, TileId(tile))?;
    }
    zero(graph, program, &columns)?;
    let diagonal = columns
        .slice(0, first..)?
        .flatten()
        .step_by(0, rows - first + 1)?;
    fill(graph, program, &diagonal, 1_f32)?;
    Ok(columns)
}

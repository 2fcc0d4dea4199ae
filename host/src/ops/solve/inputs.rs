//! Operands that lie on the tiles which will use them.

use super::TriangularSolveOptions;
use super::system::System;
use crate::ops::tiles::cut;
use crate::{Graph, Result, Scalar, Tensor, TileId};

/// A strip of `A` has at least this many elements, if its block does.
const LEAST_STRIP: usize = 128;

/// A new variable of shape `a`, placed to be the `A` of a [solve](super::triangular_solve).
///
/// Each diagonal block is on a tile that solves it. The others are dealt out evenly, in strips.
pub fn triangular_solve_lhs(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    a: &[usize],
    b: &[usize],
    options: &TriangularSolveOptions,
) -> Result<Tensor> {
    let system = System::new(scalar, a, b, options)?;
    let variable = graph.add_variable(name, scalar, a)?;
    if system.blocks() == 0 {
        graph.map_linearly(&variable)?;
        return Ok(variable);
    }
    let (tiles, order) = (graph.tiles(), system.order);
    let matrices = variable.reshape(&[system.groups, order, order])?;
    let strip = (variable.len() / tiles as usize).max(LEAST_STRIP);
    let mut dealt = (0..tiles).rev().cycle().map(TileId);
    for block in 0..system.blocks() {
        let own = system.unknowns(block..block + 1);
        let height = strip.div_ceil(own.len());
        for share in (system.shares(block, tiles)).filter(|share| share.lane == 0) {
            let panel = matrices.index(share.group)?.slice(1, own.clone())?;
            graph.set_tile(&panel.slice(0, own.clone())?, share.tile)?;
            let strips = cut(0..own.start, height).chain(cut(own.end..order, height));
            for (rows, tile) in strips.zip(&mut dealt) {
                graph.set_tile(&panel.slice(0, rows)?, tile)?;
            }
        }
    }
    Ok(variable)
}

/// A new variable of shape `b`, placed to be the `B` of a [solve](super::triangular_solve): each
/// element is on the tile that solves its equation.
pub fn triangular_solve_rhs(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    a: &[usize],
    b: &[usize],
    options: &TriangularSolveOptions,
) -> Result<Tensor> {
    let system = System::new(scalar, a, b, options)?;
    let variable = graph.add_variable(name, scalar, b)?;
    let columns = system.columns(&variable)?;
    for block in 0..system.blocks() {
        let equations = system.unknowns(block..block + 1);
        for share in system.shares(block, graph.tiles()) {
            let matrix = columns.index(share.group)?;
            graph.set_tile(
                &matrix.block([equations.clone(), share.vectors])?,
                share.tile,
            )?;
        }
    }
    Ok(variable)
}

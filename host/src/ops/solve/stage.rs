//! Bringing `B` and the diagonal blocks to the tiles that solve them. The blocks are solved one after
//! another, but they can all be gathered, transposed and padded at once.

use super::Triangle;
use super::system::System;
use crate::ops::tiles::{add_on, copy_all};
use crate::{Graph, Program, Result, Tensor, TileId};

/// Copies each matrix to a row-major one that lies whole on its tile. One that is stored by columns
/// travels so and is turned on that tile, since exchange would move it an element at a time.
pub(in crate::ops) fn copy_blocks(
    graph: &mut Graph,
    program: &mut Program,
    blocks: Vec<(Tensor, Tensor, TileId)>,
) -> Result<()> {
    let (mut fetch, mut turn) = (Vec::new(), Vec::new());
    for (from, to, tile) in blocks {
        if from.storage_order() == [0, 1] || from.shape().contains(&1) {
            fetch.push((from, to));
            continue;
        }
        let from = from.transpose()?;
        let columns = add_on(graph, "solve/columns", from.scalar(), &from.shape(), tile)?;
        turn.push((columns.clone(), to.transpose()?));
        fetch.push((from, columns));
    }
    copy_all(program, &fetch)?;
    copy_all(program, &turn)
}

/// Copies `b` to the tiles that solve it. Both are `[groups, equations, vectors]`.
pub(super) fn right_hand_sides(
    graph: &mut Graph,
    program: &mut Program,
    system: &System,
    [b, rest]: [&Tensor; 2],
) -> Result<()> {
    let mut blocks = Vec::new();
    for block in 0..system.blocks() {
        for share in system.shares(block, graph.tiles()) {
            let place = [system.unknowns(block..block + 1), share.vectors];
            let of = |all: &Tensor| system.turn(&all.index(share.group)?.block(place.clone())?);
            blocks.push((of(b)?, of(rest)?, share.tile));
        }
    }
    copy_blocks(graph, program, blocks)
}

/// For each block and each of its shares, the padded matrix that the share's vertex takes.
/// `equations` is `[groups, equations, unknowns]`.
pub(super) fn diagonal_blocks(
    graph: &mut Graph,
    program: &mut Program,
    system: &System,
    equations: &Tensor,
) -> Result<Vec<Vec<Tensor>>> {
    let tiles = graph.tiles();
    // A tile with shares of several blocks receives each in its turn, to save memory.
    let spread_ahead = system.blocks() * system.shares(0, tiles).count() <= tiles as usize;
    let (mut gather, mut spread, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
    for block in 0..system.blocks() {
        let own = system.unknowns(block..block + 1);
        let (order, width) = (own.len(), system.padded(own.len()));
        let used = match system.triangle() {
            Triangle::Lower => 0..order,
            Triangle::Upper => width - order..width,
        };
        let mut matrices = Vec::<Tensor>::new();
        for share in system.shares(block, tiles) {
            let first = matrices.len() - share.lane;
            if share.lane != 0 && !spread_ahead {
                matrices.push(matrices[first].clone());
                continue;
            }
            let matrix = graph.add_variable("solve/block", system.scalar, &[order, width])?;
            graph.set_tile(&matrix, share.tile)?;
            if share.lane == 0 {
                // The padding is never written.
                program.undefine(&matrix);
                let from = (equations.index(share.group)?).block([own.clone(), own.clone()])?;
                gather.push((from, matrix.slice(1, used.clone())?));
            } else {
                spread.push((matrices[first].clone(), matrix.clone()));
            }
            matrices.push(matrix);
        }
        blocks.push(matrices);
    }
    copy_all(program, &gather)?;
    copy_all(program, &spread)?;
    Ok(blocks)
}

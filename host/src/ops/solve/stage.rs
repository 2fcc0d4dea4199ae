//! Bringing the diagonal blocks to the tiles that solve them. The blocks are solved one after
//! another, but they can all be gathered, transposed and padded at once.

use super::Triangle;
use super::system::System;
use crate::{Graph, Program, Result, Tensor};

/// Copies that are made in one exchange.
fn copy_all(program: &mut Program, copies: Vec<(Tensor, Tensor)>) -> Result<()> {
    if copies.is_empty() {
        return Ok(());
    }
    let flat = copies
        .iter()
        .map(|(from, to)| (from.flatten(), to.flatten()));
    let (from, to): (Vec<_>, Vec<_>) = flat.unzip();
    program.copy(&Tensor::concat(&from, 0)?, &Tensor::concat(&to, 0)?)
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
    copy_all(program, gather)?;
    copy_all(program, spread)?;
    Ok(blocks)
}

//! Copies into new variables, which exchange and the runtime's copy kernels carry out.

use super::result::add_result;
use crate::{Graph, Program, Result, Tensor, TileId};

/// A matrix that lies on more tiles than this is transposed in blocks.
const MANY_TILES: usize = 8;

/// A new variable with the values of `a`, on the same tiles. A broadcast is spread over the tiles.
pub fn duplicate(graph: &mut Graph, program: &mut Program, a: &Tensor) -> Result<Tensor> {
    let copy = add_result(graph, "duplicate", a.scalar(), &a.shape(), &[a])?;
    program.copy(a, &copy)?;
    Ok(copy)
}

/// A new row-major variable with the last two axes of `a` swapped: unlike [`Tensor::transpose`], it
/// moves the data. Each tile gets as many elements as it has of `a`, and a matrix of a batch that
/// lies on one tile stays there.
pub fn transpose(graph: &mut Graph, program: &mut Program, a: &Tensor) -> Result<Tensor> {
    let view = a.transpose()?;
    let stored = if a.unbroadcast().len() == a.len() {
        // Batches keep their order; each matrix is taken by rows or by columns, as it is stored.
        let inner = a
            .storage_order()
            .into_iter()
            .rfind(|axis| axis + 2 >= a.rank());
        let matrices = if inner == Some(a.rank() - 1) {
            a
        } else {
            &view
        };
        graph.add_variable_like("transpose", a.scalar(), &matrices.flatten())?
    } else {
        add_result(graph, "transpose", a.scalar(), &[a.len()], &[])?
    };
    let result = stored.reshape(&view.shape())?;
    let tiles = graph.tile_mapping(&stored)?.len();
    let matrix: usize = a.shape()[a.rank() - 2..].iter().product();
    let by_rows = a.storage_order().last() == Some(&(a.rank() - 1));
    // If a matrix lies on many tiles, each would send every other a few elements.
    if by_rows && matrix * tiles > MANY_TILES * a.len() {
        let turned = transpose_blocks(graph, program, a)?;
        program.copy(&turned, &result)?;
    } else {
        program.copy(&view, &result)?;
    }
    Ok(result)
}

/// Deals square blocks of `a` to the tiles, which transpose them where they are.
fn transpose_blocks(graph: &mut Graph, program: &mut Program, a: &Tensor) -> Result<Tensor> {
    let (shape, tiles) = (a.shape(), graph.tiles());
    let (height, width) = (shape[a.rank() - 2], shape[a.rank() - 1]);
    let batch = a.len() / (height * width);
    let blocks = graph.add_variable("transpose", a.scalar(), &[batch, height, width])?;
    let turned = graph.add_variable("transpose", a.scalar(), &[batch, width, height])?;
    let side = ((a.len() / tiles as usize).isqrt() + 1).next_multiple_of(4);
    let cuts = |len: usize| super::tiles::cut(0..len, side);
    let (view, mut dealt) = (turned.transpose()?, 0);
    for matrix in 0..batch {
        for rows in cuts(height) {
            for columns in cuts(width) {
                let place = [matrix..matrix + 1, rows.clone(), columns];
                graph.set_tile(&blocks.block(place.clone())?, TileId(dealt % tiles))?;
                graph.set_tile(&view.block(place)?, TileId(dealt % tiles))?;
                dealt += 1;
            }
        }
    }
    program.copy(a, &blocks)?;
    program.copy(&blocks, &view)?;
    Ok(turned)
}

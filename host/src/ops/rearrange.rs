//! Copies into new variables, which exchange and the runtime's copy kernels carry out.

use super::map::add_result;
use crate::{Graph, Program, Result, Tensor};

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
    program.copy(&view, &result)?;
    Ok(result)
}

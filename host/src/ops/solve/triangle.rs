//! The parts of a triangular matrix: masking the rest, and searching the diagonal.

use super::system::square_batch;
use super::{Diagonal, Triangle};
use crate::ops::{Reduction, duplicate, equal, fill, reduce, scalar, select, zero};
use crate::{Graph, Program, Result, Scalar, Tensor, f16};

/// The diagonals of square matrices, as `[groups, order]`.
fn diagonals(a: &Tensor, groups: usize, order: usize) -> Result<Tensor> {
    a.reshape(&[groups, order * order])?.step_by(1, order + 1)
}

/// A copy of `a[.., n, n]`, float or half, with zeros outside the triangle and, for
/// [`Diagonal::Unit`], ones on the diagonal. It lies on the tiles of `a`.
pub fn triangular_mask(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    triangle: Triangle,
    diagonal: Diagonal,
) -> Result<Tensor> {
    let (groups, order) = square_batch("triangular_mask", a.scalar(), &a.shape())?;
    let masked = duplicate(graph, program, a)?;
    // Matrices that lie by columns have their long runs in the transpose.
    let innermost = (masked.storage_order().into_iter()).rfind(|axis| axis + 2 >= a.rank());
    let (stored, triangle) = if innermost == Some(a.rank() - 1) {
        (masked.clone(), triangle)
    } else {
        (masked.transpose()?, triangle.transposed())
    };
    let outside = (0..groups * order).map(|row| {
        let (start, on_diagonal) = (row * order, row * order + row % order);
        match triangle {
            Triangle::Lower => on_diagonal + 1..start + order,
            Triangle::Upper => start..on_diagonal,
        }
    });
    let outside: Vec<_> = outside.filter(|run| !run.is_empty()).collect();
    zero(graph, program, &stored.select(&outside)?)?;
    if diagonal == Diagonal::Unit {
        let ones = diagonals(&stored, groups, order)?;
        match a.scalar() {
            Scalar::F32 => fill(graph, program, &ones, 1_f32)?,
            _ => fill(graph, program, &ones, f16::ONE)?,
        }
    }
    Ok(masked)
}

/// For each matrix of `a[.., n, n]`, the index of the first zero on its diagonal, or `u32::MAX` if
/// it has none. The result is `u32`, and has the batch axes of `a`.
///
/// A float denormal counts as zero, as it does when the chip divides by it. A NaN does not.
pub fn first_zero_on_diagonal(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
) -> Result<Tensor> {
    let shape = a.shape();
    let (groups, order) = square_batch("first_zero_on_diagonal", a.scalar(), &shape)?;
    let gathered = graph.add_variable("diagonal", a.scalar(), &[groups, order])?;
    graph.map_linearly(&gathered)?;
    program.copy(&diagonals(a, groups, order)?, &gathered)?;
    let nought = match a.scalar() {
        Scalar::F32 => scalar(graph, 0_f32)?,
        _ => scalar(graph, f16::ZERO)?,
    };
    let is_zero = equal(graph, program, &gathered, &nought)?;
    let indices = Vec::from_iter(0..order as u32).repeat(groups);
    let indices = graph.add_constant("diagonal/indices", &[groups, order], &indices)?;
    graph.map_linearly(&indices)?;
    let none = scalar(graph, u32::MAX)?;
    let zeros = select(graph, program, &is_zero, &indices, &none)?;
    reduce(graph, program, &zeros, &[1], Reduction::Min, Scalar::U32)?
        .reshape(&shape[..shape.len() - 2])
}

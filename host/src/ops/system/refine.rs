//! The device loop that solves for the residual until X stops changing.

use super::blocks::Cut;
use super::factors::Factors;
use super::scale::Scales;
use super::wide::Wide;
use crate::ops::{Reduction, add_in_place, and, duplicate, greater, mul, reduce, scalar, sub};
use crate::{Graph, Program, Result, Scalar, Tensor};

/// A step below this part of X is the last. The error that it leaves is smaller still.
const SETTLED: f32 = 4.0 * f32::EPSILON;

/// The solution of the scaled system `a x = b`, with `scales` applied.
pub(super) fn refine(
    graph: &mut Graph,
    program: &mut Program,
    [a, b]: [&Wide; 2],
    factors: &Factors,
    scales: &Scales,
) -> Result<Tensor> {
    let cut = Cut::in_strips(graph, [a.shape()[1], b.shape()[1]]);
    let x = Wide::new(graph, "solve/solution", cut)?;
    let residual = Wide::new(graph, "solve/residual", Cut::in_strips(graph, b.shape()))?;
    let one = scalar(graph, 1_u32)?;
    let begun = program.in_phase("solve/refine", |body| {
        x.clear(graph, body)?;
        residual.copy_from(graph, body, b)?;
        duplicate(graph, body, &one)
    })?;

    let mut improve = Program::new();
    let solved = factors.step(graph, &mut improve, &residual)?;
    let (result, again) = improve.in_phase("solve/refine", |body| {
        let step = cut.add_matrix(graph, "solve/step")?;
        cut.copy(graph, body, &solved, &step)?;
        x.add(graph, body, &step)?;
        // X must settle in the scaled units and in the caller's, where other unknowns may be the largest.
        let result = scales.apply(graph, body, &x.high)?;
        let change = scales.apply(graph, body, &step)?;
        let moving = is_moving(graph, body, [&step, &change], [&x.high, &result])?;
        let most = scalar(graph, factors.most_steps())?;
        let allowed = greater(graph, body, &most, &begun)?;
        add_in_place(graph, body, &begun, &one)?;
        Ok((result, and(graph, body, &moving, &allowed)?))
    })?;

    let mut measure = Program::new();
    measure.in_phase("solve/residual", |body| {
        residual.copy_from(graph, body, b)?;
        residual.subtract_product(graph, body, a, &x)
    })?;
    program.repeat_while(improve, &again, measure)?;
    Ok(result)
}

/// Whether any column of the steps is large beside that column of the solutions.
fn is_moving(
    graph: &mut Graph,
    program: &mut Program,
    steps: [&Tensor; 2],
    solutions: [&Tensor; 2],
) -> Result<Tensor> {
    let mut sizes = |[first, second]: [&Tensor; 2]| {
        let mut size =
            |matrix| reduce(graph, program, matrix, &[0], Reduction::MaxAbs, Scalar::F32);
        Tensor::concat(&[size(first)?, size(second)?], 0)
    };
    let (steps, solutions) = (sizes(steps)?, sizes(solutions)?);
    let (part, nought) = (scalar(graph, SETTLED)?, scalar(graph, 0_f32)?);
    let limits = mul(graph, program, &solutions, &part)?;
    let excess = sub(graph, program, &steps, &limits)?;
    let worst = reduce(graph, program, &excess, &[0], Reduction::Max, Scalar::F32)?;
    greater(graph, program, &worst, &nought)
}

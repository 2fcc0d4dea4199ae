//! The factors of the scaled matrix, and the step towards the solution that they give for a residual.

use super::blocks::Cut;
use super::wide::Wide;
use super::{Method, Solver};
use crate::ops::{
    Diagonal, Lu, Pivoting, PlanningCache, QrMethod, QrOptions, Reduction, Side, Triangle,
    TriangularSolveOptions, cast, div, lu, max, mul, neg, permute_rows, qr_apply, reduce, scalar,
    triangular_solve,
};
use crate::{Graph, Program, Result, Scalar, Tensor};

pub(super) enum Factors {
    Triangle(Tensor, Triangle),
    Lu(Lu),
    Qr {
        r: Tensor,
        transposed: Wide,
    },
    /// The rows of A in the order of LU's pivots, for QR to take at each step.
    Ordered {
        a: Tensor,
        order: Tensor,
    },
}

impl Factors {
    /// Factors `a`, rounded to the type of the solver.
    pub(super) fn new(
        graph: &mut Graph,
        program: &mut Program,
        a: &Wide,
        solver: &Solver,
    ) -> Result<Self> {
        let scalar = solver.factored;
        let rounded = match scalar {
            Scalar::F32 => a.high.clone(),
            _ => program.in_phase("solve/scale", |body| cast(graph, body, &a.high, scalar))?,
        };
        Ok(match solver.method {
            Method::Triangular(triangle) => Self::Triangle(rounded, triangle),
            Method::Lu => Self::Lu(lu(graph, program, &rounded, Pivoting::Partial)?),
            Method::LeastSquares if solver.orders_rows => {
                let order = lu(graph, program, &rounded, Pivoting::Partial)?.permutation;
                let a = permuted(graph, program, &rounded, &order)?;
                Self::Ordered { a, order }
            }
            Method::LeastSquares => {
                let none = rounded.slice(1, 0..0)?;
                let qr = qr_apply(graph, program, &rounded, &none, &QrOptions::default())?;
                Self::Qr {
                    r: qr.r.slice(0, ..a.shape()[1])?,
                    transposed: program.in_phase("solve/load", |body| a.transposed(graph, body))?,
                }
            }
        })
    }

    /// The most steps that are worth their cost, the first included.
    pub(super) fn most_steps(&self) -> u32 {
        match self {
            Self::Ordered { .. } => 3,
            _ => 30,
        }
    }

    /// Nearly the `d` of `A d = residual`, in floats.
    pub(super) fn step(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        residual: &Wide,
    ) -> Result<Tensor> {
        match self {
            Self::Triangle(a, triangle) if a.scalar() == Scalar::F16 => {
                in_half(graph, program, a, *triangle, &residual.high)
            }
            Self::Triangle(a, triangle) => substitute(
                graph,
                program,
                a,
                (*triangle, Diagonal::Stored),
                &residual.high,
            ),
            Self::Lu(lu) => {
                let b = permuted(graph, program, &residual.high, &lu.permutation)?;
                let y = substitute(graph, program, &lu.l, (Triangle::Lower, Diagonal::Unit), &b)?;
                substitute(graph, program, &lu.u, UPPER, &y)
            }
            // Aᵀ r would span twice the range of the rows, so here Q is applied to r.
            Self::Ordered { a, order } => {
                let b = permuted(graph, program, &residual.high, order)?;
                // Blocks would pass over what is tiny beside the largest rows.
                let options = QrOptions {
                    method: QrMethod::Columns,
                    ..QrOptions::default()
                };
                let qr = qr_apply(graph, program, a, &b, &options)?;
                let top = ..a.shape()[1];
                substitute(
                    graph,
                    program,
                    &qr.r.slice(0, top)?,
                    UPPER,
                    &qr.qtb.slice(0, top)?,
                )
            }
            // The augmented system, r + A x = b and Aᵀ r = 0, with r eliminated: Rᵀ R d = Aᵀ r.
            // Both r and Aᵀ r are wide, so a misfit does not drown the step.
            Self::Qr { r, transposed } => {
                let shape = [transposed.shape()[0], residual.shape()[1]];
                let slope = Wide::new(graph, "solve/slope", Cut::in_strips(graph, shape))?;
                let b = program.in_phase("solve/residual", |body| {
                    slope.clear(graph, body)?;
                    slope.subtract_product(graph, body, transposed, residual)?;
                    neg(graph, body, &slope.high)
                })?;
                let lower = (Triangle::Lower, Diagonal::Stored);
                let y = substitute(graph, program, &r.transpose()?, lower, &b)?;
                substitute(graph, program, r, UPPER, &y)
            }
        }
    }
}

const UPPER: (Triangle, Diagonal) = (Triangle::Upper, Diagonal::Stored);

fn permuted(
    graph: &mut Graph,
    program: &mut Program,
    rows: &Tensor,
    order: &Tensor,
) -> Result<Tensor> {
    program.in_phase("permute", |body| permute_rows(graph, body, rows, order))
}

fn substitute(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    (triangle, diagonal): (Triangle, Diagonal),
    b: &Tensor,
) -> Result<Tensor> {
    let options = TriangularSolveOptions::new(Side::Left, triangle, diagonal);
    triangular_solve(graph, program, a, b, &options, &mut PlanningCache::new())
}

/// Half has little range, so each vector is solved in units of its largest element.
fn in_half(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    triangle: Triangle,
    b: &Tensor,
) -> Result<Tensor> {
    let (units, b) = program.in_phase("solve/scale", |body| {
        let largest = reduce(graph, body, b, &[0], Reduction::MaxAbs, Scalar::F32)?;
        let least = scalar(graph, f32::MIN_POSITIVE)?;
        let units = max(graph, body, &largest, &least)?;
        let b = div(graph, body, b, &units)?;
        Ok((units, cast(graph, body, &b, Scalar::F16)?))
    })?;
    let x = substitute(graph, program, a, (triangle, Diagonal::Stored), &b)?;
    program.in_phase("solve/scale", |body| {
        let x = cast(graph, body, &x, Scalar::F32)?;
        mul(graph, body, &x, &units)
    })
}

//! LU and QR of an array, and the verdicts on their factors.

use super::run::{Draft, indices, matrices};
use super::{Dtype, Error, Input, Job, Outcome, Result, flops};
use crate::ops::accuracy::{
    Flaw, check_factors, check_rounding, check_rounding_of, lu_singularity, orthogonality,
    tolerance,
};
use crate::ops::{self, Pivoting, QrOptions};
use crate::{Scalar, Tensor};
use ipu_data::Shape;
use ndarray::{Array2, Zip};
use serde::Serialize;
use serde_json::json;
use std::cmp::Ordering;

/// Growth is expected without pivoting, so only factors with no right digit fail.
const UNPIVOTED_LIMIT: f64 = 0.1;
/// A residual above this is not mere rounding, even in half.
const SUSPECT_RESIDUAL: f64 = 1e-3;
const PIVOT: &str = "leave out --no-pivot";

/// The factors of an m×n matrix, in floats: `A[perm] = L U`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lu {
    /// m×m, lower triangular with ones on its diagonal.
    #[serde(skip)]
    pub l: Array2<f64>,
    /// m×n, upper triangular.
    #[serde(skip)]
    pub u: Array2<f64>,
    /// The row of A that each row of the product is.
    #[serde(skip)]
    pub perm: Vec<usize>,
    /// m and n.
    pub shape: [usize; 2],
    /// The first column with a zero pivot, from 0.
    pub zero_pivot: Option<usize>,
    /// `‖A[perm] - L U‖ / ‖A‖`, for A as rounded.
    pub residual: f64,
}

/// The factors of an m×n matrix, in floats: `A = Q R`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Qr {
    /// m×m, orthogonal. If it is reduced, m×n.
    #[serde(skip)]
    pub q: Array2<f64>,
    /// m×n, upper triangular. If it is reduced, n×n.
    #[serde(skip)]
    pub r: Array2<f64>,
    /// m and n.
    pub shape: [usize; 2],
    /// ‖A - Q R‖ / ‖A‖, for A as rounded.
    pub residual: f64,
    /// ‖QᵀQ - I‖. Beyond 2048 columns it is estimated.
    pub orthogonality: f64,
}

impl Job<'_> {
    /// Factors a matrix as `A[perm] = L U`. A singular one gets a warning, and without pivoting a
    /// zero pivot is an error.
    pub fn lu(mut self, a: impl Into<Input>, pivoting: Pivoting) -> Result<Outcome<Lu>> {
        let a = a.into();
        let (shape, dtype) = (self.accept_to_factor(&a)?, self.dtype);
        let mut draft = self.draft()?;
        let tensor = ops::lu_input(&mut draft.graph, "A", dtype.scalar(), shape)
            .map_err(|error| self.too_large(error, None))?;
        let lu = ops::lu(&mut draft.graph, &mut draft.program, &tensor, pivoting)?;
        let (a, rounding) = self.feed_to_factor(&mut draft, &tensor, a, true)?;
        draft.flops = (flops::lu(shape), Dtype::Float);
        let outputs = [&lu.l, &lu.u, &lu.permutation, &lu.first_zero_pivot];
        let (run, mut lu) = self.run(draft, &outputs, |device| {
            let mut zero_pivots = indices(device, &lu.first_zero_pivot)?.into_iter();
            let (l, u) = matrices(device, [&lu.l, &lu.u])?;
            Ok(Lu {
                l,
                u,
                perm: indices(device, &lu.permutation)?,
                shape,
                zero_pivot: zero_pivots.find(|&column| column != u32::MAX as usize),
                residual: f64::NAN,
            })
        })?;
        match self.judge_lu(&mut lu, a, rounding, pivoting == Pivoting::Partial) {
            Ok(()) => self.finish(run, dtype, lu),
            Err(message) => Err(self.fail(run, dtype, json!(lu), message)),
        }
    }

    /// Factors a matrix as `A = Q R`.
    pub fn qr(self, a: impl Into<Input>) -> Result<Outcome<Qr>> {
        self.qr_with(a.into(), QrOptions::default())
    }

    /// The same with only the first n columns of Q and rows of R, if the matrix is tall.
    pub fn qr_reduced(self, a: impl Into<Input>) -> Result<Outcome<Qr>> {
        self.qr_with(
            a.into(),
            QrOptions {
                reduced: true,
                ..QrOptions::default()
            },
        )
    }

    fn qr_with(mut self, a: Input, options: QrOptions) -> Result<Outcome<Qr>> {
        let (shape, dtype) = (self.accept_to_factor(&a)?, self.dtype);
        let mut draft = self.draft()?;
        ops::check_qr(&draft.graph, shape, &options).map_err(|error| {
            let reduced = QrOptions {
                reduced: true,
                ..options
            };
            let helps = ops::check_qr(&draft.graph, shape, &reduced).is_ok();
            self.too_large(error, helps.then_some("--reduced"))
        })?;
        let tensor = draft.graph.add_variable("A", dtype.scalar(), &shape)?;
        draft.graph.map_linearly(&tensor)?;
        let qr = ops::qr(&mut draft.graph, &mut draft.program, &tensor, &options)?;
        let (a, rounding) = self.feed_to_factor(&mut draft, &tensor, a, false)?;
        draft.flops = (flops::qr(shape, qr.q.shape()[1]), Dtype::Float);
        let outputs = [&qr.q, &qr.r];
        let (run, (q, r)) = self.run(draft, &outputs, |device| matrices(device, outputs))?;

        let residual = || {
            rounding
                .and_then(|()| check_factors(&q, &r, &a.mapv(f64::from), tolerance(Scalar::F32)))
        };
        let (residual, orthogonality) = rayon::join(residual, || orthogonality(&q));
        match residual {
            Ok(residual) => self.finish(
                run,
                dtype,
                Qr {
                    q,
                    r,
                    shape,
                    residual,
                    orthogonality,
                },
            ),
            Err(flaw) => {
                let message = format!("{flaw}; scale the matrix's columns towards 1");
                Err(self.fail(run, dtype, json!({ "shape": shape }), message))
            }
        }
    }

    /// The shape of a matrix. Its entries are loaded only once it is known to fit.
    fn accept_to_factor(&mut self, a: &Input) -> Result<[usize; 2]> {
        self.accept_matrix(a, None)?;
        let Shape(rows, columns) = a.shape();
        Ok([rows, columns])
    }

    /// Loads the matrix. Returns it as the chip gets it, and whether rounding has kept its columns and, if asked, its rows.
    fn feed_to_factor(
        &mut self,
        draft: &mut Draft,
        tensor: &Tensor,
        a: Input,
        checks_rows: bool,
    ) -> Result<(Array2<f32>, Result<(), Flaw>)> {
        let ([given, a], scalar) = (self.load(a)?, self.dtype.scalar());
        let (columns, rows) = rayon::join(
            || check_rounding("column", &given, &a, scalar),
            || checks_rows.then(|| check_rounding_of("row", given.t(), a.t(), scalar)),
        );
        draft.feed(tensor, &a)?;
        Ok((
            a.mapv(|value| value as f32),
            columns.and(rows.unwrap_or(Ok(()))),
        ))
    }

    /// Adds to the refusal of a shape the option that would help.
    fn too_large(&self, error: crate::Error, option: Option<&str>) -> Error {
        let crate::Error::Argument { problem, .. } = error else {
            return error.into();
        };
        Error::Refused(match option {
            Some(option) => format!("{problem}; it fits with {option}"),
            None if self.tiles < self.target.tiles() => format!("{problem}; raise --tiles"),
            None => problem,
        })
    }

    /// Sets the residual of the factors of `a`, or says why they are of no use.
    fn judge_lu(
        &mut self,
        lu: &mut Lu,
        a: Array2<f32>,
        rounding: Result<(), Flaw>,
        pivots: bool,
    ) -> Result<(), String> {
        rounding.map_err(|flaw| explain(flaw, pivots))?;
        let mut permuted = Array2::zeros(a.dim());
        for (to, &from) in permuted.rows_mut().into_iter().zip(&lu.perm) {
            Zip::from(to)
                .and(a.row(from))
                .for_each(|to, &from| *to = f64::from(from));
        }
        drop(a);
        let zero_pivot =
            (lu.zero_pivot).map(|column| format!("zero pivot in column {}", column + 1));
        let limit = match (pivots, &zero_pivot) {
            (true, _) => tolerance(Scalar::F32),
            (false, None) => UNPIVOTED_LIMIT,
            (false, Some(zero_pivot)) => return Err(format!("{zero_pivot}; {PIVOT}")),
        };
        let (residual, condition) = rayon::join(
            || check_factors(&lu.l, &lu.u, &permuted, limit),
            || lu_singularity(&permuted, &lu.l, &lu.u),
        );
        let residual = residual.map_err(|flaw| explain(flaw, pivots))?;
        lu.residual = residual;
        if residual > SUSPECT_RESIDUAL {
            self.warn(format!("the residual, {residual:.2e}, is large; {PIVOT}"));
        }
        let symptom = match (zero_pivot, condition) {
            (Some(zero_pivot), _) => format!("it has a {zero_pivot}"),
            (_, Some(condition)) if pivots => format!(
                "its condition number, about {condition:.0e}, is beyond the precision of float"
            ),
            _ => return Ok(()),
        };
        let verdict = match lu.shape[0].cmp(&lu.shape[1]) {
            Ordering::Less => "U is singular in its leading columns",
            Ordering::Equal => "the matrix is singular",
            Ordering::Greater => "the matrix is rank-deficient",
        };
        self.warn(format!("{verdict}: {symptom}; the factors still hold"));
        Ok(())
    }
}

fn explain(flaw: Flaw, pivots: bool) -> String {
    let cure = match flaw {
        Flaw::Growth { .. } | Flaw::Overflow if !pivots => PIVOT,
        Flaw::Growth { .. } => "use `ipu qr`, which has no growth",
        Flaw::Overflow => {
            "scale the matrix towards 1 or, if it is there and its entries grew, use `ipu qr`"
        }
        _ => "scale the matrix's rows and columns towards 1",
    };
    format!("{flaw}; {cure}")
}

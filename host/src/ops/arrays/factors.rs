//! LU and QR of an array, and the verdicts on their factors.

use super::run::{indices, matrices};
use super::{Dtype, Input, Job, Outcome, Result};
use crate::Scalar;
use crate::ops::accuracy::{
    Flaw, check_factors, check_rounding, check_rounding_of, lu_singularity, orthogonality,
    tolerance,
};
use crate::ops::{self, Pivoting, QrOptions};
use ipu_data::Shape;
use ndarray::{Array2, Axis};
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
    /// m×m, orthogonal.
    #[serde(skip)]
    pub q: Array2<f64>,
    /// m×n, upper triangular.
    #[serde(skip)]
    pub r: Array2<f64>,
    /// m and n.
    pub shape: [usize; 2],
    /// ‖A - Q R‖ / ‖A‖, for A as rounded.
    pub residual: f64,
    /// ‖QᵀQ - I‖. Beyond 2048 rows it is estimated.
    pub orthogonality: f64,
}

impl Job<'_> {
    /// Factors a matrix as `A[perm] = L U`. A singular one gets a warning, and without pivoting a
    /// zero pivot is an error.
    pub fn lu(mut self, a: impl Into<Input>, pivoting: Pivoting) -> Result<Outcome<Lu>> {
        let [given, a] = self.load_to_factor("LU", a.into())?;
        let (shape, dtype) = (a.dim().into(), self.dtype);
        let mut draft = self.draft()?;
        let tensor = ops::lu_input(&mut draft.graph, "A", dtype.scalar(), shape)?;
        draft.feed(&tensor, &a)?;
        let lu = ops::lu(&mut draft.graph, &mut draft.program, &tensor, pivoting)?;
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
        match self.judge_lu(&mut lu, given, a, pivoting == Pivoting::Partial) {
            Ok(()) => self.finish(run, dtype, lu),
            Err(message) => Err(self.fail(run, dtype, json!(lu), message)),
        }
    }

    /// Factors a matrix as `A = Q R`.
    pub fn qr(mut self, a: impl Into<Input>) -> Result<Outcome<Qr>> {
        let [given, a] = self.load_to_factor("QR", a.into())?;
        let (shape, dtype): ([usize; 2], _) = (a.dim().into(), self.dtype);
        let mut draft = self.draft()?;
        let tensor = draft.graph.add_variable("A", dtype.scalar(), &shape)?;
        draft.graph.map_linearly(&tensor)?;
        draft.feed(&tensor, &a)?;
        let options = QrOptions::default();
        let qr = ops::qr(&mut draft.graph, &mut draft.program, &tensor, &options)?;
        let outputs = [&qr.q, &qr.r];
        let (run, (q, r)) = self.run(draft, &outputs, |device| matrices(device, outputs))?;

        let residual = check_rounding("column", &given, &a, dtype.scalar())
            .and_then(|()| check_factors(&q, &r, &a, tolerance(Scalar::F32)));
        match residual {
            Ok(residual) => {
                let orthogonality = orthogonality(&q);
                self.finish(
                    run,
                    dtype,
                    Qr {
                        q,
                        r,
                        shape,
                        residual,
                        orthogonality,
                    },
                )
            }
            Err(flaw) => {
                let message = format!("{flaw}; scale the matrix's columns towards 1");
                Err(self.fail(run, dtype, json!({ "shape": shape }), message))
            }
        }
    }

    /// Loads a matrix only if it, a square factor and one of its shape can fit the tiles.
    fn load_to_factor(&mut self, method: &str, a: Input) -> Result<[Array2<f64>; 2]> {
        self.accept_matrix(&a, None)?;
        let shape = a.shape();
        let needs = [
            (shape.entries(), self.dtype),
            (Shape(shape.0, shape.0).entries(), Dtype::Float),
            (shape.entries(), Dtype::Float),
        ];
        self.check_room(&format!("{method} of a {shape} matrix"), &needs)?;
        self.load(a)
    }

    /// Sets the residual of the factors of `a`, or says why they are of no use.
    fn judge_lu(
        &mut self,
        lu: &mut Lu,
        given: Array2<f64>,
        a: Array2<f64>,
        pivots: bool,
    ) -> Result<(), String> {
        let (scalar, permuted) = (self.dtype.scalar(), a.select(Axis(0), &lu.perm));
        let (columns, rows) = rayon::join(
            || check_rounding("column", &given, &a, scalar),
            || check_rounding_of("row", given.t(), a.t(), scalar),
        );
        columns.and(rows).map_err(|flaw| explain(flaw, pivots))?;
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

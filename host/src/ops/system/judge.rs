//! How accurate the tiles' X is, or why it is of no use.

use super::reference::{Column, Reference};
use super::{Method, Solver, System};
use crate::ops::accuracy::{largest, norm, relative, share};
use crate::{Scalar, f16};
use libm::ldexp;
use ndarray::{Array1, Array2, ArrayView1};
use rayon::prelude::*;
use std::f64::consts::LOG10_2;

/// With this relative error, X has no right digit.
const NO_DIGIT: f64 = 0.1;
/// Refinement with factors in half should reach this error.
const HALF_ERROR: f64 = 1e-3;
/// Partial pivoting seldom lets entries grow by more than their number of rows.
const LARGE_GROWTH: f64 = 1e4;
/// From here on, the condition number explains why refinement in float fails.
const LARGE_CONDITION: f64 = 1e6;

/// From here on, the order of the rows matters to QR.
const LARGE_SPREAD: f64 = 1e3;
/// The order of the rows comes from LU, whose L is square.
const MOST_ORDERED_ROWS: usize = 4096;

/// How well an X solves a system, measured against the system's own doubles.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// An estimate of X's relative error: that of its worst column, in the 2-norm or the maximum
    /// norm, whichever gives more.
    pub forward_error: f64,
    /// ‖A X - B‖ / (‖A‖ ‖X‖ + ‖B‖), and for least squares ‖Aᵀ(A X - B)‖ / (‖A‖² ‖X‖ + ‖A‖ ‖B‖).
    pub residual: f64,
    /// ‖A X - B‖ / ‖B‖.
    pub misfit: f64,
}

/// Why there is no X. Rows, columns and unknowns count from 0, and in the messages from 1.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Cause {
    #[error("the matrix is singular: its diagonal has a zero in row {}", .0 + 1)]
    ZeroOnDiagonal(usize),
    #[error("the matrix is singular: it has a zero pivot in column {}", .0 + 1)]
    ZeroPivot(usize),
    #[error("the matrix is singular, or too near to it for even a double to tell")]
    Singular,
    #[error(
        "the matrix is rank-deficient, so its R is singular, or too near to it for even a double to tell"
    )]
    RankDeficient,
    #[error(
        "the matrix is ill-conditioned, so X has no right digit: once scaled, its condition number is about {0:.0e}, and to float it is singular"
    )]
    IllConditioned(f64),
    #[error(
        "partial pivoting gave a growth of {0:.0e} in the entries of U, which float cannot follow"
    )]
    Growth(f64),
    #[error("the rows differ in size by {0:.0e}, so QR loses the small ones")]
    Weights(f64),
    #[error("the matrix is too ill-conditioned for half")]
    Half,
    #[error("the solution overflowed: it reaches about 1e{power:.0}, and {}", range_end(*.scalar, true))]
    Overflow { power: f64, scalar: Scalar },
    #[error("X is below {scalar}'s range: a whole solution is at most about 1e{power:.0}, and {}", range_end(*.scalar, false))]
    Underflow { power: f64, scalar: Scalar },
    #[error("the scaled unknowns span more than float's range")]
    Range,
    #[error(
        "X has no right digit: what A fits of B is lost beside the misfit, or some unknowns add too little to B to be found"
    )]
    Misfit,
    #[error("X has no right digit: its largest unknowns add too little to B to be found")]
    Faint,
    #[error("X has the shape {0:?}, which does not suit the system")]
    Shape((usize, usize)),
}

fn range_end(scalar: Scalar, upper: bool) -> &'static str {
    match (scalar, upper) {
        (Scalar::F16, true) => "half ends at 65504; solve in float",
        (Scalar::F16, false) => "half loses digits below 6.1e-5; solve in float",
        (_, true) => "float ends at 3.4e38; change the units of A or B",
        (_, false) => "float starts at 1.2e-38; change the units of A or B",
    }
}

impl Column {
    fn size(&self) -> f64 {
        ldexp(largest(self.values.view()), self.exponent)
    }

    /// The decimal logarithm of the size, which itself may not fit a double.
    fn power(&self) -> f64 {
        largest(self.values.view()).log10() + f64::from(self.exponent) * LOG10_2
    }

    /// The relative error of `x`. It is infinite if there is no telling.
    fn error_of(&self, x: ArrayView1<f64>) -> f64 {
        let error = x.mapv(|value| ldexp(value, -self.exponent)) - &self.values;
        let length = |vector: &Array1<f64>| vector.dot(vector).sqrt();
        let in_largest = share(largest(error.view()), largest(self.values.view()));
        let error = in_largest.max(share(length(&error), length(&self.values))) + self.doubt;
        if error.is_nan() { f64::INFINITY } else { error }
    }
}

impl Solver<'_> {
    /// Checks, in f64, the X that the tiles gave. It fails if X has no right digit, and
    /// [`Self::avoiding`] may then know a better way.
    pub fn judge(&self, x: &Array2<f64>) -> Result<Accuracy, Cause> {
        let System { a, b, .. } = self.system;
        if x.dim() != (a.ncols(), b.ncols()) {
            return Err(Cause::Shape(x.dim()));
        }
        let reference = Reference::new(self.system, self.method);
        let growth = reference.factors.growth(&reference.a);
        let grown = (growth > LARGE_GROWTH).then_some(Cause::Growth(growth));
        if let Some(cause) = self.singularity(&reference) {
            return Err(grown.unwrap_or(cause));
        }
        let measure = |index| {
            let column = reference.solve(b.column(index));
            (column.error_of(x.column(index)), column)
        };
        let columns: Vec<_> = (0..b.ncols()).into_par_iter().map(measure).collect();
        if let Some(cause) =
            (columns.iter()).find_map(|(error, column)| self.out_of_range(column, *error))
        {
            return Err(cause);
        }
        let forward_error = columns.iter().map(|(error, _)| *error).fold(0.0, f64::max);
        if self.factored == Scalar::F16 && forward_error > HALF_ERROR {
            return Err(Cause::Half);
        }
        if forward_error < NO_DIGIT {
            drop((reference, columns));
            return Ok(self.accuracy(x, forward_error));
        }
        let may_order = !a.is_square() && !self.orders_rows && a.nrows() <= MOST_ORDERED_ROWS;
        if may_order && reference.row_spread() > LARGE_SPREAD {
            return Err(Cause::Weights(reference.row_spread()));
        }
        // The margin is for the sums of products.
        let room = ldexp(1.0, f32::MAX_EXP - 8 - self.level);
        let overflowed = (columns.iter())
            .any(|(_, column)| column.doubt < NO_DIGIT && column.scaled_size > room);
        Err(
            grown.unwrap_or_else(|| match reference.factors.condition(&reference.a) {
                _ if overflowed => Cause::Range,
                condition if condition > LARGE_CONDITION => Cause::IllConditioned(condition),
                _ if a.is_square() => Cause::Faint,
                _ => Cause::Misfit,
            }),
        )
    }

    fn singularity(&self, reference: &Reference) -> Option<Cause> {
        let System { a, .. } = self.system;
        match (self.method, reference.factors.first_zero()) {
            (Method::Triangular(_), _) => {
                let zero = a.diag().iter().position(|&value| value == 0.0);
                zero.map(Cause::ZeroOnDiagonal)
            }
            (Method::Lu, Some(column)) => Some(Cause::ZeroPivot(column)),
            _ if !reference.is_singular() => None,
            _ if a.is_square() => Some(Cause::Singular),
            _ => Some(Cause::RankDeficient),
        }
    }

    /// The cause, if the true solution does not fit the type of X.
    fn out_of_range(&self, column: &Column, error: f64) -> Option<Cause> {
        let (scalar, power, size) = (self.output, column.power(), column.size());
        let (least, most) = match scalar {
            Scalar::F16 => (f16::MIN_POSITIVE.to_f64(), f16::MAX.to_f64()),
            // An unknown that is flushed matters beside one that is ten times the least float.
            _ => (f64::from(f32::MIN_POSITIVE) / NO_DIGIT, f32::MAX.into()),
        };
        match column.doubt < NO_DIGIT {
            // Half saturates, so its overflow need not show in the error.
            true if size > most * (1.0 + HALF_ERROR) || (size > most && error >= NO_DIGIT) => {
                Some(Cause::Overflow { power, scalar })
            }
            true if power.is_finite() && size < least && error >= NO_DIGIT => {
                Some(Cause::Underflow { power, scalar })
            }
            _ => None,
        }
    }

    fn accuracy(&self, x: &Array2<f64>, forward_error: f64) -> Accuracy {
        // In these units no square overflows.
        let unit = (self.system.a).fold(0.0, |most: f64, value| most.max(value.abs()));
        let (a, b) = (&self.system.a / unit, &self.system.b / unit);
        let (error, scale) = (a.dot(x) - &b, norm(&a) * norm(x) + norm(&b));
        Accuracy {
            forward_error,
            residual: match self.method {
                Method::LeastSquares => relative(&a.t().dot(&error), norm(&a) * scale),
                _ => relative(&error, scale),
            },
            misfit: relative(&error, norm(&b)),
        }
    }
}

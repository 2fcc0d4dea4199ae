//! Whether each column of a result is right for the numbers that it was asked for. One residual
//! over a whole matrix would hide a small column, and what rounding took from the input.

use super::{growth, largest, product_errors};
use crate::Scalar;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};

/// Why a result is wrong. Rows and columns count from 0, and in the messages from 1.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Flaw {
    #[error("the result overflowed")]
    Overflow,
    #[error("{line} {} of the matrix is below {scalar}'s range, and rounding changes it by {:.1}%", .index + 1, 100.0 * .error)]
    Input {
        line: &'static str,
        index: usize,
        scalar: Scalar,
        error: f64,
    },
    #[error("elimination gave a growth of {growth:.0e} in the entries of U, so column {} of the product has an error of {error:.0e}", .column + 1)]
    Growth {
        column: usize,
        growth: f64,
        error: f64,
    },
    #[error("column {} of the result has an error of {error:.0e}, because its numbers or their products are beyond the range or precision of {scalar}", .column + 1)]
    Inexact {
        column: usize,
        scalar: Scalar,
        error: f64,
    },
}

/// The relative error of a column that is more than rounding.
pub fn tolerance(scalar: Scalar) -> f64 {
    if scalar == Scalar::F16 { 1e-2 } else { 1e-3 }
}

/// The 2-norm, also of numbers whose squares do not fit a double.
fn length(vector: ArrayView1<f64>) -> f64 {
    match largest(vector) {
        unit if unit.is_normal() => {
            unit * vector
                .fold(0.0, |sum, value| sum + (value / unit).powi(2))
                .sqrt()
        }
        other => other,
    }
}

/// The [`length`] of each column. Most need no scaling, and for them the matrix is read in the order in which it lies.
fn lengths(matrix: ArrayView2<f64>) -> Array1<f64> {
    let mut squares = match matrix.t().is_standard_layout() {
        true => matrix.map_axis(Axis(0), |column| column.dot(&column)),
        false => matrix.fold_axis(Axis(0), 0.0, |sum, value| sum + value * value),
    };
    Zip::from(&mut squares)
        .and(matrix.columns())
        .for_each(|sum, column| {
            *sum = if (1e-200..1e200).contains(sum) {
                sum.sqrt()
            } else {
                length(column)
            }
        });
    squares
}

/// The first column whose error, over the norm of that column of `sizes`, is not within `limit`.
fn first_beyond(errors: &Array1<f64>, sizes: ArrayView2<f64>, limit: f64) -> Option<(usize, f64)> {
    let shares =
        (errors.iter().zip(lengths(sizes))).map(|(&error, size)| super::share(error, size));
    shares
        .enumerate()
        .find(|(_, error)| error.is_nan() || *error > limit)
}

/// Checks that rounding to `scalar` kept each column of `given`. `line` is the word for one.
pub fn check_rounding(
    line: &'static str,
    given: &Array2<f64>,
    rounded: &Array2<f64>,
    scalar: Scalar,
) -> Result<(), Flaw> {
    check_rounding_of(line, given.view(), rounded.view(), scalar)
}

/// The same for views.
pub(crate) fn check_rounding_of(
    line: &'static str,
    given: ArrayView2<f64>,
    rounded: ArrayView2<f64>,
    scalar: Scalar,
) -> Result<(), Flaw> {
    if given == rounded {
        return Ok(());
    }
    let errors = lengths((&given - &rounded).view());
    let lost = first_beyond(&errors, given, tolerance(scalar));
    lost.map_or(Ok(()), |(index, error)| {
        Err(Flaw::Input {
            line,
            index,
            scalar,
            error,
        })
    })
}

/// ‖left right - whole‖ / ‖whole‖, if each column of the product of these float factors is within `limit`.
pub fn check_factors(
    left: &Array2<f64>,
    right: &Array2<f64>,
    whole: &Array2<f64>,
    limit: f64,
) -> Result<f64, Flaw> {
    let errors = product_errors(left, right, whole);
    let Some((column, error)) = first_beyond(&errors, whole.view(), limit) else {
        return Ok(super::share(length(errors.view()), super::norm(whole)));
    };
    let largest_multiplier = left.fold(1.0, |most: f64, value| most.max(value.abs()));
    Err(match growth(whole, right) * largest_multiplier {
        _ if error.is_nan() => Flaw::Overflow,
        growth if growth > 1e3 => Flaw::Growth {
            column,
            growth,
            error,
        },
        _ => Flaw::Inexact {
            column,
            scalar: Scalar::F32,
            error,
        },
    })
}

/// Checks each column of a product in `scalar`. `sizes` is the product of the absolute values.
pub fn check_product(
    found: &Array2<f64>,
    exact: &Array2<f64>,
    sizes: &Array2<f64>,
    scalar: Scalar,
) -> Result<(), Flaw> {
    let errors = lengths((found - exact).view());
    match first_beyond(&errors, sizes.view(), tolerance(scalar)) {
        None => Ok(()),
        Some(_) if found.iter().any(|value| !value.is_finite()) => Err(Flaw::Overflow),
        Some((column, error)) => Err(Flaw::Inexact {
            column,
            scalar,
            error,
        }),
    }
}

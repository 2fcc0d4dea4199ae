//! Estimates of condition numbers from triangular factors.

use super::{norm, uneven};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

/// Beyond this condition number, rounding to float can make a matrix singular.
const LU_CONDITION_LIMIT: f64 = 2.0 / f32::EPSILON as f64;

/// The condition number of `a = l u`, if it is square and float cannot tell it from a singular matrix.
pub fn lu_singularity(a: &Array2<f64>, l: &Array2<f64>, u: &Array2<f64>) -> Option<f64> {
    let is_measurable = u.is_square() && norm(u).is_finite();
    (is_measurable.then(|| lu_condition(a, l, u)))
        .filter(|&condition| condition > LU_CONDITION_LIMIT)
}

/// Estimates the 1-norm condition number of `L U`, which are the factors of `a`. So that units do
/// not matter, one over the limit is also tried with the rows and then the columns scaled
/// to a largest entry of 1.
fn lu_condition(a: &Array2<f64>, l: &Array2<f64>, u: &Array2<f64>) -> f64 {
    let unscaled = of_factors(a, l, u);
    if unscaled <= LU_CONDITION_LIMIT {
        return unscaled;
    }
    let rows = maxima(a.view(), Axis(1)).insert_axis(Axis(1));
    let columns = maxima((a / &rows).view(), Axis(0));
    let scaled = of_factors(&(a / &rows / &columns), &(l / &rows), &(u / &columns));
    scaled.min(unscaled)
}

pub(super) fn of_factors(a: &Array2<f64>, l: &Array2<f64>, u: &Array2<f64>) -> f64 {
    let solve = |x| substitute(u.view(), false, substitute(l.view(), true, x));
    let transposed = |x| substitute(l.t(), false, substitute(u.t(), true, x));
    one_norm(a) * estimate_norm(a.nrows(), solve, transposed)
}

pub(super) fn maxima(matrix: ArrayView2<f64>, along: Axis) -> Array1<f64> {
    matrix.fold_axis(along, 0.0, |&most: &f64, value| most.max(value.abs()))
}

pub(super) fn one_norm(matrix: &Array2<f64>) -> f64 {
    let sums = matrix.fold_axis(Axis(0), 0.0, |sum, value| sum + value.abs());
    sums.into_iter().fold(0.0, f64::max)
}

pub(super) fn substitute(
    triangle: ArrayView2<f64>,
    lower: bool,
    mut x: Array1<f64>,
) -> Array1<f64> {
    let n = x.len();
    for step in 0..n {
        let row = if lower { step } else { n - 1 - step };
        let (before, after) = (0..row, row + 1..n);
        let (known, unknown) = if lower {
            (before, after)
        } else {
            (after, before)
        };
        // By rows or by columns, whichever lie together in memory.
        if triangle.is_standard_layout() {
            let sum = (triangle.slice(s![row, known.clone()])).dot(&x.slice(s![known]));
            x[row] = (x[row] - sum) / triangle[(row, row)];
        } else {
            x[row] /= triangle[(row, row)];
            let (factor, column) = (-x[row], triangle.slice(s![unknown.clone(), row]));
            x.slice_mut(s![unknown]).scaled_add(factor, &column);
        }
    }
    x
}

/// Hager's lower bound on the 1-norm of a linear map, from its products with a few vectors. The
/// start is uneven, since structured null vectors are often orthogonal to a constant one.
pub(super) fn estimate_norm(
    n: usize,
    apply: impl Fn(Array1<f64>) -> Array1<f64>,
    transposed: impl Fn(Array1<f64>) -> Array1<f64>,
) -> f64 {
    let mut x = uneven(n);
    let mut bound: f64 = 0.0;
    for _ in 0..3 {
        let y = apply(&x / x.sum());
        let size = y.abs().sum();
        if !size.is_finite() {
            return f64::INFINITY;
        }
        bound = bound.max(size);
        let slopes = transposed(y.signum()).abs();
        let steepest = (0..n).max_by(|&i, &j| slopes[i].total_cmp(&slopes[j]));
        x = Array1::from_shape_fn(n, |index| f64::from(Some(index) == steepest));
    }
    bound
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn substitution_goes_by_rows_or_columns() {
        let (l, x) = (array![[2.0, 0.0], [3.0, 4.0]], array![1.0, -2.0]);
        assert_eq!(substitute(l.view(), true, l.dot(&x)), x);
        assert_eq!(substitute(l.t(), false, l.t().dot(&x)), x);
    }

    #[test]
    fn conditions_ignore_the_units_of_rows() {
        // [[1, 1], [1, 1 + d]] has the condition number (2 + d)² / d.
        let d = 1e-4;
        let (l, u) = (
            array![[1.0, 0.0], [1e9, 1.0]],
            array![[1.0, 1.0], [0.0, 1e9 * d]],
        );
        let condition = lu_condition(&l.dot(&u), &l, &u);
        assert!((condition * d / 4.0 - 1.0).abs() < 1e-3, "{condition}");
    }
}

//! Checks of the chip's results, in f64 on the host. Nothing here becomes part of a result.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;

/// Beyond this condition number, rounding to float can make a matrix singular.
pub(super) const LU_CONDITION_LIMIT: f64 = 2.0 / f32::EPSILON as f64;

/// The same for R, whose rounding errors grow with the length of A's columns.
pub(super) fn qr_condition_limit(rows: usize) -> f64 {
    LU_CONDITION_LIMIT / (rows as f64).sqrt().max(8.0)
}

/// Says that a condition number is over its limit.
pub(super) fn beyond_float(condition: f64) -> String {
    format!("its condition number, about {condition:.0e}, is beyond the precision of float")
}

/// The Frobenius norm. It is NaN if any entry is.
pub(super) fn norm(matrix: &Array2<f64>) -> f64 {
    matrix.fold(0.0, |sum, value| sum + value * value).sqrt()
}

/// The norm of `error` over `scale`. No error is none on any scale.
pub(super) fn relative(error: &Array2<f64>, scale: f64) -> f64 {
    share(norm(error), scale)
}

fn share(error: f64, scale: f64) -> f64 {
    if error == 0.0 { 0.0 } else { error / scale }
}

/// ‖left right - whole‖ / ‖whole‖. It works in blocks, and spares each the zeros that its rows of
/// `left` or its columns of `right` end in, which in triangular factors are most of the work.
pub(super) fn product_residual(
    left: &Array2<f64>,
    right: &Array2<f64>,
    whole: &Array2<f64>,
) -> f64 {
    const BLOCK: usize = 128;
    // A zero that is skipped would hide an infinity or a NaN in the other factor.
    if !(left.iter().chain(right)).fold(true, |all, value| all & value.is_finite()) {
        return f64::NAN;
    }
    let depth = |band: ArrayView2<f64>| {
        let is_used = |row: ArrayView1<f64>| row.iter().any(|&value| value != 0.0);
        band.outer_iter()
            .rposition(is_used)
            .map_or(0, |last| last + 1)
    };
    let bands = right.axis_chunks_iter(Axis(1), BLOCK);
    let bands = Vec::from_iter(bands.map(|band| (band, depth(band))));
    let squares = |(left, whole): (ArrayView2<f64>, ArrayView2<f64>)| {
        let (blocks, reach) = (whole.axis_chunks_iter(Axis(1), BLOCK), depth(left.t()));
        let errors = blocks.zip(&bands).map(|(block, (right, depth))| {
            let (mut error, used) = (block.to_owned(), reach.min(*depth));
            let (left, right) = (left.slice(s![.., ..used]), right.slice(s![..used, ..]));
            general_mat_mul(1.0, &left, &right, -1.0, &mut error);
            norm(&error).powi(2)
        });
        errors.sum::<f64>()
    };
    // The sum is taken in order, so that it does not depend on the threads.
    let [lefts, wholes] = [left, whole].map(|matrix| matrix.axis_chunks_iter(Axis(0), BLOCK));
    let strips = Vec::from_iter(lefts.zip(wholes));
    let squares: Vec<f64> = strips.into_par_iter().map(squares).collect();
    share(squares.iter().sum::<f64>().sqrt(), norm(whole))
}

/// Up to this order, [`orthogonality`] multiplies Q out, at a cost of its cube.
const EXACT_ORDER: usize = 2048;
const PROBES: usize = 64;

/// ‖QᵀQ - I‖ of a square Q. For a large one it is estimated.
pub(super) fn orthogonality(q: &Array2<f64>) -> f64 {
    match q.nrows() {
        order @ ..=EXACT_ORDER => norm(&(q.t().dot(q) - Array2::<f64>::eye(order))),
        _ => probed_orthogonality(q),
    }
}

/// For a vector x of random signs, the mean of ‖E x‖² is ‖E‖².
fn probed_orthogonality(q: &Array2<f64>) -> f64 {
    let mut signs = ipu_devtools::unit_interval(0).map(|draw| (draw - 0.5).signum());
    let x = Array2::from_shape_simple_fn((q.nrows(), PROBES), || signs.next().unwrap_or(1.0));
    norm(&(q.t().dot(&q.dot(&x)) - &x)) / (PROBES as f64).sqrt()
}

/// Estimates the 1-norm condition number of `L U`, which are the factors of `a`. So that units do
/// not matter, one over the limit is also tried with the rows and then the columns scaled
/// to a largest entry of 1.
pub(super) fn lu_condition(a: &Array2<f64>, l: &Array2<f64>, u: &Array2<f64>) -> f64 {
    let condition = |a: &Array2<f64>, l: &Array2<f64>, u: &Array2<f64>| {
        let solve = |x| substitute(u.view(), false, substitute(l.view(), true, x));
        let transposed = |x| substitute(l.t(), false, substitute(u.t(), true, x));
        one_norm(a) * estimate_norm(a.nrows(), solve, transposed)
    };
    let unscaled = condition(a, l, u);
    if unscaled <= LU_CONDITION_LIMIT {
        return unscaled;
    }
    let rows = largest(a.view(), Axis(1)).insert_axis(Axis(1));
    let columns = largest((a / &rows).view(), Axis(0));
    let scaled = condition(&(a / &rows / &columns), &(l / &rows), &(u / &columns));
    scaled.min(unscaled)
}

/// The same for an upper triangle, with its columns scaled.
pub(super) fn triangle_condition(r: &Array2<f64>) -> f64 {
    let r = r / &largest(r.view(), Axis(0));
    let solve = |x| substitute(r.view(), false, x);
    one_norm(&r) * estimate_norm(r.nrows(), solve, |x| substitute(r.t(), true, x))
}

fn largest(matrix: ArrayView2<f64>, along: Axis) -> Array1<f64> {
    matrix.fold_axis(along, 0.0, |&most: &f64, value| most.max(value.abs()))
}

fn one_norm(matrix: &Array2<f64>) -> f64 {
    let sums = matrix.fold_axis(Axis(0), 0.0, |sum, value| sum + value.abs());
    sums.into_iter().fold(0.0, f64::max)
}

fn substitute(triangle: ArrayView2<f64>, lower: bool, mut x: Array1<f64>) -> Array1<f64> {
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
fn estimate_norm(
    n: usize,
    apply: impl Fn(Array1<f64>) -> Array1<f64>,
    transposed: impl Fn(Array1<f64>) -> Array1<f64>,
) -> f64 {
    let mut x = Array1::from_iter(ipu_devtools::unit_interval(0).take(n));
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
    fn a_nan_is_never_a_small_error() {
        assert!(relative(&array![[0.0, f64::NAN]], 1.0).is_nan());
        assert_eq!(relative(&array![[3.0, 4.0]], 10.0), 0.5);
        assert_eq!(relative(&array![[0.0]], 0.0), 0.0);
    }

    #[test]
    fn probes_estimate_the_loss_of_orthogonality() {
        // With c / 100 added to all of an identity of order 100, the loss is 2c + c².
        let mut q = Array2::<f64>::eye(100) + 1e-5;
        assert!((orthogonality(&q) / 2.001e-3 - 1.0).abs() < 1e-6);
        assert!((probed_orthogonality(&q) / 2.001e-3 - 1.0).abs() < 0.25);
        q[(3, 7)] = f64::NAN;
        assert!(probed_orthogonality(&q).is_nan());
    }

    #[test]
    fn a_residual_in_blocks_is_that_of_the_whole_product() {
        let entry = |(i, j): (usize, usize)| ((7 * i + 13 * j) % 11) as f64 - 5.0;
        let masked = |shape: (usize, usize), keeps: fn(usize, usize) -> bool| {
            Array2::from_shape_fn(shape, |(i, j)| entry((i, j)) * f64::from(keeps(i, j)))
        };
        let mut l = masked((260, 260), |i, j| j <= i);
        let mut u = masked((260, 140), |i, j| j >= i);
        let a = l.dot(&u);
        assert_eq!(product_residual(&l, &u, &a), 0.0);
        (l[(3, 139)], u[(200, 2)]) = (1.0, 1.0);
        let expected = relative(&(l.dot(&u) - &a), norm(&a));
        assert!((product_residual(&l, &u, &a) / expected - 1.0).abs() < 1e-12);
        l[(259, 259)] = f64::NAN;
        assert!(product_residual(&l, &u, &a).is_nan());
    }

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
        assert_eq!(triangle_condition(&array![[1.0, 0.0], [0.0, 1e-20]]), 1.0);
    }
}

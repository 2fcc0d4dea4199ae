//! Checks of the chip's results, in f64 on the host. Nothing here becomes part of a result.

mod columns;
mod condition;
mod decomposition;
mod householder;

pub(crate) use columns::check_rounding_of;
pub use columns::{Flaw, check_factors, check_product, check_rounding, tolerance};
pub use condition::lu_singularity;
pub(crate) use decomposition::Decomposition;
pub(crate) use householder::Householder;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;

/// The Frobenius norm. It is NaN if any entry is.
pub fn norm(matrix: &Array2<f64>) -> f64 {
    matrix.fold(0.0, |sum, value| sum + value * value).sqrt()
}

/// The norm of `error` over `scale`. No error is none on any scale.
pub fn relative(error: &Array2<f64>, scale: f64) -> f64 {
    share(norm(error), scale)
}

pub(crate) fn share(error: f64, scale: f64) -> f64 {
    if error == 0.0 { 0.0 } else { error / scale }
}

/// The norm of each column of `left right - whole`. It works in blocks, and spares each the zeros that its rows of
/// `left` or its columns of `right` end in, which in triangular factors are most of the work.
fn product_errors(left: &Array2<f64>, right: &Array2<f64>, whole: &Array2<f64>) -> Array1<f64> {
    const BLOCK: usize = 128;
    // A zero that is skipped would hide an infinity or a NaN in the other factor.
    if !(left.iter().chain(right)).fold(true, |all, value| all & value.is_finite()) {
        return Array1::from_elem(whole.ncols(), f64::NAN);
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
        let errors = blocks.zip(&bands).flat_map(|(block, (right, depth))| {
            let (mut error, used) = (block.to_owned(), reach.min(*depth));
            let (left, right) = (left.slice(s![.., ..used]), right.slice(s![..used, ..]));
            general_mat_mul(1.0, &left, &right, -1.0, &mut error);
            error.pow2().sum_axis(Axis(0))
        });
        Array1::from_iter(errors)
    };
    // The sum is taken in order, so that it does not depend on the threads.
    let [lefts, wholes] = [left, whole].map(|matrix| matrix.axis_chunks_iter(Axis(0), BLOCK));
    let strips = Vec::from_iter(lefts.zip(wholes));
    let squares: Vec<_> = strips.into_par_iter().map(squares).collect();
    (squares.iter())
        .fold(Array1::<f64>::zeros(whole.ncols()), |sum, strip| {
            sum + strip
        })
        .sqrt()
}

/// Up to this order, [`orthogonality`] multiplies Q out, at a cost of its cube.
const EXACT_ORDER: usize = 2048;
const PROBES: usize = 64;

/// ‖QᵀQ - I‖ of a Q with no more columns than rows. For many columns it is estimated.
pub fn orthogonality(q: &Array2<f64>) -> f64 {
    match q.ncols() {
        order @ ..=EXACT_ORDER => norm(&(q.t().dot(q) - Array2::<f64>::eye(order))),
        _ => probed_orthogonality(q),
    }
}

/// For a vector x of random signs, the mean of ‖E x‖² is ‖E‖².
fn probed_orthogonality(q: &Array2<f64>) -> f64 {
    let mut signs = uneven(q.ncols() * PROBES)
        .into_iter()
        .map(|draw| (draw - 0.5).signum());
    let x = Array2::from_shape_simple_fn((q.ncols(), PROBES), || signs.next().unwrap_or(1.0));
    norm(&(q.t().dot(&q.dot(&x)) - &x)) / (PROBES as f64).sqrt()
}

/// The greatest magnitude. It is NaN if any element is.
pub(crate) fn largest(vector: ArrayView1<f64>) -> f64 {
    let sizes = vector.iter().map(|value| value.abs());
    sizes.max_by(f64::total_cmp).unwrap_or(0.0)
}

/// The most by which a column of `u` exceeds that column of `a`.
fn growth(a: &Array2<f64>, u: &Array2<f64>) -> f64 {
    let sizes = condition::maxima(u.view(), Axis(0)) / condition::maxima(a.view(), Axis(0));
    sizes.fold(1.0, |most, &size| most.max(size))
}

/// Fixed numbers from 0 to 1 that follow no pattern which a matrix is likely to have.
pub(crate) fn uneven(len: usize) -> Array1<f64> {
    let next = |state: &u64| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    };
    let states = std::iter::successors(Some(1472), next).skip(1).take(len);
    states
        .map(|state| (state >> 11) as f64 / (1_u64 << 53) as f64)
        .collect()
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
        assert_eq!(check_factors(&l, &u, &a, 0.0), Ok(0.0));
        (l[(3, 139)], u[(200, 2)]) = (1.0, 1.0);
        let expected = relative(&(l.dot(&u) - &a), norm(&a));
        assert!((check_factors(&l, &u, &a, 1.0).unwrap() / expected - 1.0).abs() < 1e-12);
        l[(259, 259)] = f64::NAN;
        assert_eq!(check_factors(&l, &u, &a, 1.0), Err(Flaw::Overflow));
    }
}

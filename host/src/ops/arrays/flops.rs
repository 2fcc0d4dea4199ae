//! The useful work of each operation: the leading terms of the textbook counts, in which a
//! multiply-add is two operations. Padding, pivoting and refinement are not useful work.

use crate::ops::system::Method;

pub(super) fn lu(shape: [usize; 2]) -> f64 {
    let [m, n] = shape.map(|size| size as f64);
    let k = m.min(n);
    2.0 * m * n * k - (m + n) * k * k + 2.0 * k * k * k / 3.0
}

/// R, and so many columns of Q.
pub(super) fn qr(shape @ [m, n]: [usize; 2], q_columns: usize) -> f64 {
    let [m, k, c] = [m, m.min(n), q_columns].map(|size| size as f64);
    2.0 * lu(shape) + 4.0 * m * c * k - 2.0 * (m + c) * k * k + 4.0 * k * k * k / 3.0
}

pub(super) fn solve(method: Method, shape: [usize; 2], sides: usize) -> f64 {
    let ([m, n], k) = (shape.map(|size| size as f64), sides as f64);
    match method {
        Method::Triangular(_) => n * n * k,
        Method::Lu => lu(shape) + 2.0 * n * n * k,
        Method::LeastSquares => 2.0 * lu(shape) + (4.0 * m - n) * n * k,
    }
}

/// The comparisons of a binary search.
pub(super) fn histogram(values: usize, levels: usize) -> f64 {
    values as f64 * f64::from(usize::BITS - levels.leading_zeros())
}

pub(super) fn spmm(non_zeros: usize, columns: usize) -> f64 {
    2.0 * non_zeros as f64 * columns as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts of LAPACK Working Note 41, for orders 30 and 3.
    #[test]
    fn the_counts_are_lapacks() {
        assert_eq!(lu([30, 30]), 18_000.0);
        assert_eq!([lu([30, 3]), lu([3, 30])], [261.0; 2]);
        assert_eq!(qr([30, 30], 30), 72_000.0);
        assert_eq!(qr([30, 3], 3), 4.0 * 261.0);
        assert_eq!(solve(Method::Lu, [30, 30], 2), 21_600.0);
        assert_eq!(
            [1, 3, 4].map(|levels| histogram(1, levels)),
            [1.0, 2.0, 3.0]
        );
    }
}

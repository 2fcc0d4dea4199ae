//! Factorizations in f64, with which the host checks solutions and finds the cause of a bad one.

use super::condition::{estimate_norm, one_norm, substitute};
use super::{Householder, growth};
use crate::ops::Triangle;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, Axis, s};

/// The columns of LU that are finished before the rest is updated by one product.
const PANEL: usize = 32;

pub(crate) enum Decomposition {
    Triangle(Array2<f64>, Triangle),
    Lu {
        l: Array2<f64>,
        u: Array2<f64>,
        order: Vec<usize>,
    },
    Qr(Householder),
}

impl Decomposition {
    /// Of a square matrix, with partial pivoting.
    pub(crate) fn lu(mut a: Array2<f64>) -> Self {
        let n = a.nrows();
        let mut order = Vec::from_iter(0..n);
        for start in (0..n).step_by(PANEL) {
            let end = n.min(start + PANEL);
            for k in start..end {
                // Of equal candidates the first wins, as on the tiles.
                let by_size = |&i: &usize, &j: &usize| a[(j, k)].abs().total_cmp(&a[(i, k)].abs());
                let best = (k..n).min_by(by_size).unwrap_or(k);
                order.swap(k, best);
                (0..n).for_each(|column| a.swap((k, column), (best, column)));
                let (top, mut rest) = a.slice_mut(s![k.., k..end]).split_at(Axis(0), 1);
                for mut row in rest.outer_iter_mut().filter(|row| row[0] != 0.0) {
                    let multiplier = row[0] / top[(0, 0)];
                    row.scaled_add(-multiplier, &top.row(0));
                    row[0] = multiplier;
                }
            }
            let (left, right) = a
                .slice_mut(s![start.., start..])
                .split_at(Axis(1), end - start);
            let (mut top, mut rest) = right.split_at(Axis(0), end - start);
            for row in 1..end - start {
                for above in 0..row {
                    let (known, mut pending) = top.multi_slice_mut((s![above, ..], s![row, ..]));
                    pending.scaled_add(-left[(row, above)], &known);
                }
            }
            general_mat_mul(
                -1.0,
                &left.slice(s![end - start.., ..]),
                &top,
                1.0,
                &mut rest,
            );
        }
        let mut l = Array2::eye(n);
        for row in 0..n {
            let mut below = a.slice_mut(s![row, ..row]);
            l.slice_mut(s![row, ..row]).assign(&below);
            below.fill(0.0);
        }
        Self::Lu { l, u: a, order }
    }

    /// The factor that has the pivots.
    fn last(&self) -> &Array2<f64> {
        let (Self::Triangle(last, _)
        | Self::Lu { u: last, .. }
        | Self::Qr(Householder { r: last, .. })) = self;
        last
    }

    pub(crate) fn first_zero(&self) -> Option<usize> {
        self.last().diag().iter().position(|&pivot| pivot == 0.0)
    }

    /// How far the entries of `a` grew in elimination.
    pub(crate) fn growth(&self, a: &Array2<f64>) -> f64 {
        match self {
            Self::Lu { u, .. } => growth(a, u),
            _ => 1.0,
        }
    }

    pub(crate) fn solve(&self, b: Array1<f64>) -> Array1<f64> {
        match self {
            Self::Triangle(a, triangle) => substitute(a.view(), *triangle == Triangle::Lower, b),
            Self::Lu { l, u, order } => {
                let y = substitute(l.view(), true, b.select(Axis(0), order));
                substitute(u.view(), false, y)
            }
            Self::Qr(qr) => {
                let [x, _] = qr.solve(b.view(), Array1::zeros(qr.r.nrows()));
                x
            }
        }
    }

    /// An estimate of the condition number of `a` in the 1-norm, or of its R.
    pub(crate) fn condition(&self, a: &Array2<f64>) -> f64 {
        if let Self::Lu { l, u, .. } = self {
            return super::condition::of_factors(a, l, u);
        }
        let (last, lower) = (
            self.last(),
            matches!(self, Self::Triangle(_, Triangle::Lower)),
        );
        let solve = |x| substitute(last.view(), lower, x);
        one_norm(last) * estimate_norm(last.nrows(), solve, |x| substitute(last.t(), !lower, x))
    }
}

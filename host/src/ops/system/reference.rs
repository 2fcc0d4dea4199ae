//! The solution in f64 that X is measured against. It never becomes part of a result.

use super::{Method, System};
use crate::ops::accuracy::{Decomposition, Householder, largest, uneven};
use libm::{ilogb, ldexp};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

const MOST_STEPS: usize = 10;
/// Far below the rounding of float.
const SETTLED: f64 = 1e-10;
/// A second solve that moves the first by this part shows a matrix that is singular to f64.
const SINGULAR: f64 = 1e-3;

/// A system's matrix, scaled by powers of two, and its factors.
pub(super) struct Reference {
    pub(super) a: Array2<f64>,
    pub(super) factors: Decomposition,
    rows: Vec<i32>,
    columns: Vec<i32>,
}

/// One column of X.
pub(super) struct Column {
    /// The unknowns, over 2 to the power of `exponent`. The largest is near 1, unless all are zero.
    pub(super) values: Array1<f64>,
    pub(super) exponent: i32,
    /// Their relative error.
    pub(super) doubt: f64,
    /// The largest unknown of the scaled system.
    pub(super) scaled_size: f64,
}

/// The exponent of the largest of `values`, each over 2 to the power of its offset.
fn top_exponent(values: ArrayView1<f64>, offsets: &[i32]) -> i32 {
    let used = values
        .iter()
        .zip(offsets)
        .filter(|(value, _)| value.is_normal());
    used.map(|(&value, offset)| ilogb(value) - offset)
        .max()
        .unwrap_or(0)
}

fn scaled(values: ArrayView1<f64>, offsets: &[i32], exponent: i32) -> Array1<f64> {
    let pairs = values.iter().zip(offsets);
    pairs
        .map(|(&value, offset)| ldexp(value, -offset - exponent))
        .collect()
}

/// `start - a x`, with twice the digits of f64: each element is the sum of its two results.
fn wide_residual(start: ArrayView1<f64>, a: ArrayView2<f64>, x: &Array1<f64>) -> [Array1<f64>; 2] {
    let difference = |first: f64, second: f64| {
        let high = first - second;
        let taken = high - first;
        (high, (first - (high - taken)) - (second + taken))
    };
    let (high, low): (Vec<_>, Vec<_>) = (a.outer_iter().zip(start))
        .map(|(row, &start)| {
            let (sum, carry) = row
                .iter()
                .zip(x)
                .fold((start, 0.0), |(sum, carry), (&a, &x)| {
                    let product = a * x;
                    let (sum, error) = difference(sum, product);
                    (sum, carry + (error - a.mul_add(x, -product)))
                });
            difference(sum, -carry)
        })
        .unzip();
    [high.into(), low.into()]
}

impl Reference {
    pub(super) fn new(system: &System, method: Method) -> Self {
        let given = &system.a;
        let (mut rows, none) = (vec![0; given.nrows()], vec![0; given.ncols()]);
        if system.scales_rows() {
            rows = given
                .outer_iter()
                .map(|row| top_exponent(row, &none))
                .collect();
        }
        let columns = given.columns().into_iter();
        let columns = Vec::from_iter(columns.map(|column| top_exponent(column, &rows)));
        let entry = |(i, j): (usize, usize)| ldexp(given[(i, j)], -rows[i] - columns[j]);
        let a = Array2::from_shape_fn(given.dim(), entry);
        let factors = match method {
            Method::Triangular(triangle) => Decomposition::Triangle(a.clone(), triangle),
            Method::Lu => Decomposition::lu(a.clone()),
            Method::LeastSquares => Decomposition::Qr(Householder::new(&a)),
        };
        Self {
            a,
            factors,
            rows,
            columns,
        }
    }

    /// The steps that refinement takes towards the solution of the scaled system, and their sums.
    fn refinement(&self, b: Array1<f64>) -> impl Iterator<Item = [Array1<f64>; 2]> {
        let (m, n) = self.a.dim();
        let (mut y, mut misfit) = (Array1::zeros(n), Array1::zeros(m));
        std::iter::repeat_with(move || {
            let [high, low] = wide_residual(b.view(), self.a.view(), &y);
            let step = match &self.factors {
                Decomposition::Qr(qr) => {
                    let [slope, _] = wide_residual(Array1::zeros(n).view(), self.a.t(), &misfit);
                    let [step, change] = qr.solve((high - &misfit + low).view(), slope);
                    misfit += &change;
                    step
                }
                factors => factors.solve(high),
            };
            y += &step;
            [step, y.clone()]
        })
    }

    /// Whether f64 cannot tell the matrix from a singular one, whatever B is.
    pub(super) fn is_singular(&self) -> bool {
        let sizes = self
            .row_sizes()
            .mapv(|size| if size == 0.0 { 1.0 } else { size });
        let second = self.refinement(uneven(self.a.nrows()) * sizes).nth(1);
        !second.is_some_and(|[step, y]| largest(step.view()) / largest(y.view()) <= SINGULAR)
    }

    fn row_sizes(&self) -> Array1<f64> {
        self.a.outer_iter().map(largest).collect()
    }

    /// How many times the largest row exceeds the smallest that is not zero.
    pub(super) fn row_spread(&self) -> f64 {
        let sizes = self.row_sizes().into_iter().filter(|&size| size > 0.0);
        sizes.fold(1.0, f64::min).recip()
    }

    pub(super) fn solve(&self, b: ArrayView1<f64>) -> Column {
        let level = top_exponent(b, &self.rows);
        let b = scaled(b, &self.rows, level);
        let mut y = Array1::zeros(self.a.ncols());
        let (mut top, mut doubt) = (0, f64::INFINITY);
        for [step, sum] in self.refinement(b).take(MOST_STEPS) {
            y = sum;
            top = top_exponent(y.view(), &self.columns);
            doubt = largest(scaled(step.view(), &self.columns, top).view());
            if doubt < SETTLED {
                break;
            }
        }
        Column {
            values: scaled(y.view(), &self.columns, top),
            exponent: top + level,
            doubt,
            scaled_size: largest(y.view()),
        }
    }
}

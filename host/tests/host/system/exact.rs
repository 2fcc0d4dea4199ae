//! Reference solutions with about 31 digits, by Gauss-Jordan elimination on pairs of doubles.

use ndarray::Array2;

#[derive(Clone, Copy)]
struct Pair(f64, f64);

impl Pair {
    fn sum(a: f64, b: f64) -> Self {
        let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
        Self(large + small, small - ((large + small) - large))
    }

    fn plus(self, other: Self) -> Self {
        let (high, low) = (Self::sum(self.0, other.0), Self::sum(self.1, other.1));
        let sum = Self::sum(high.0, high.1 + low.0);
        Self::sum(sum.0, sum.1 + low.1)
    }

    fn minus(self, other: Self) -> Self {
        self.plus(Self(-other.0, -other.1))
    }

    fn times(self, other: Self) -> Self {
        let high = self.0 * other.0;
        Self::sum(
            high,
            self.0.mul_add(other.0, -high) + self.0 * other.1 + self.1 * other.0,
        )
    }

    fn over(self, other: Self) -> Self {
        let first = self.0 / other.0;
        Self::sum(first, self.minus(other.times(Self(first, 0.0))).0 / other.0)
    }
}

/// The X of `a X = b`. A tall system goes through its normal equations. `rows` gives the size of
/// each row of a square one, which guides the choice of pivots.
pub fn solve(a: &Array2<f64>, b: &Array2<f64>, rows: &[f64]) -> Array2<f64> {
    let (m, n) = a.dim();
    let given = |i, j| Pair(if j < n { a[(i, j)] } else { b[(i, j - n)] }, 0.0);
    let entry = |i: usize, j| match m == n {
        true => given(i, j).times(Pair((-rows[i].log2().round()).exp2(), 0.0)),
        false => (0..m).fold(Pair(0.0, 0.0), |sum, k| {
            sum.plus(given(k, i).times(given(k, j)))
        }),
    };
    let row = |i| Vec::from_iter((0..n + b.ncols()).map(|j| entry(i, j)));
    let mut table = Vec::from_iter((0..n).map(row));
    for k in 0..n {
        // Normal equations are positive definite, and need no exchanges.
        let candidates = k..if m == n { n } else { k + 1 };
        let best = candidates.max_by(|&i, &j| table[i][k].0.abs().total_cmp(&table[j][k].0.abs()));
        table.swap(k, best.unwrap());
        let pivot = Vec::from_iter(table[k].iter().map(|value| value.over(table[k][k])));
        for row in &mut table {
            let factor = row[k];
            for (value, &above) in row.iter_mut().zip(&pivot) {
                *value = value.minus(factor.times(above));
            }
        }
        table[k] = pivot;
    }
    Array2::from_shape_fn((n, b.ncols()), |(i, j)| table[i][n + j].0)
}

#[test]
fn it_finds_an_integer_solution_of_a_hilbert_matrix() {
    // The least common multiple of 1 to 19 makes the entries whole. The condition number is 1.6e13.
    let a = Array2::from_shape_fn((10, 10), |(i, j)| (232_792_560 / (i + j + 1)) as f64);
    let x = Array2::from_shape_fn((10, 1), |(i, _)| i as f64 + 1.0);
    assert_eq!(solve(&a, &a.dot(&x), &[1.0; 10]), x);
}

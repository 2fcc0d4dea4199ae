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

/// The triangle with the same least-squares solution. It takes in one row after another, the
/// largest first, by Gentleman's rotations without square roots.
fn fitted(mut table: Vec<Vec<Pair>>, n: usize) -> Vec<Vec<Pair>> {
    let size = |row: &Vec<Pair>| row[..n].iter().map(|value| value.0.abs().ln()).sum::<f64>();
    table.sort_by(|first, second| size(second).total_cmp(&size(first)));
    let zero = Pair(0.0, 0.0);
    let (mut triangle, mut squares) = (vec![vec![zero; table[0].len()]; n], vec![zero; n]);
    for mut row in table {
        let mut weight = Pair(1.0, 0.0);
        for k in 0..n {
            let lead = row[k];
            if weight.0 == 0.0 || lead.0 == 0.0 {
                continue;
            }
            let square = squares[k].plus(weight.times(lead).times(lead));
            let (kept, taken) = (squares[k].over(square), weight.times(lead).over(square));
            (weight, squares[k]) = (weight.times(kept), square);
            for (old, new) in triangle[k].iter_mut().zip(&mut row).skip(k) {
                (*old, *new) = (
                    kept.times(*old).plus(taken.times(*new)),
                    new.minus(lead.times(*old)),
                );
            }
        }
    }
    triangle
}

/// The X of `a X = b`. `rows` gives the size of each row of a square system, which guides the
/// choice of pivots.
pub fn solve(a: &Array2<f64>, b: &Array2<f64>, rows: &[f64]) -> Array2<f64> {
    let (m, n) = a.dim();
    let entry = |i: usize, j| {
        let unit = if m == n {
            rows[i].log2().round().exp2()
        } else {
            1.0
        };
        Pair(if j < n { a[(i, j)] } else { b[(i, j - n)] } / unit, 0.0)
    };
    let row = |i| Vec::from_iter((0..n + b.ncols()).map(|j| entry(i, j)));
    let mut table = Vec::from_iter((0..m).map(row));
    if m > n {
        table = fitted(table, n);
    }
    for k in 0..n {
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

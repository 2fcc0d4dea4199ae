//! Matrices in f64, and what a QR factorization must satisfy.

use ipu_host::{Device, Graph, Scalar, Tensor, f16};

pub const EPSILON: f64 = f32::EPSILON as f64;

#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    pub values: Vec<f64>,
}

impl Matrix {
    pub fn from_fn(rows: usize, columns: usize, mut f: impl FnMut(usize, usize) -> f64) -> Self {
        let values = (0..rows * columns).map(|at| f(at / columns, at % columns));
        Self {
            rows,
            columns,
            values: values.collect(),
        }
    }

    pub fn identity(order: usize) -> Self {
        Self::from_fn(order, order, |i, j| f64::from(i == j))
    }

    /// Floats from -1 to 1.
    pub fn random(rows: usize, columns: usize, mut seed: u64) -> Self {
        Self::from_fn(rows, columns, |_, _| {
            seed = seed
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            (seed >> 40) as f64 / f64::from(1 << 23) - 1.0
        })
    }

    pub fn at(&self, i: usize, j: usize) -> f64 {
        self.values[i * self.columns + j]
    }

    /// Each element times a factor, rounded to a float.
    pub fn scaled(&self, factor: impl Fn(usize, usize) -> f64) -> Self {
        Self::from_fn(self.rows, self.columns, |i, j| {
            f64::from((self.at(i, j) * factor(i, j)) as f32)
        })
    }

    pub fn transpose(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |i, j| self.at(j, i))
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::from_fn(self.rows, other.columns, |i, j| {
            let terms = (0..self.columns).map(|k| self.at(i, k) * other.at(k, j));
            terms.sum()
        })
    }

    pub fn minus(&self, other: &Self) -> Self {
        assert_eq!((self.rows, self.columns), (other.rows, other.columns));
        Self::from_fn(self.rows, self.columns, |i, j| {
            self.at(i, j) - other.at(i, j)
        })
    }

    pub fn norm(&self) -> f64 {
        self.values.iter().map(|x| x * x).sum::<f64>().sqrt()
    }

    pub fn column(&self, j: usize) -> Self {
        Self::from_fn(self.rows, 1, |i, _| self.at(i, j))
    }

    /// An exposed variable of this shape, stored by rows and spread over the tiles.
    pub fn declare(&self, graph: &mut Graph, scalar: Scalar) -> Tensor {
        let shape = [self.rows, self.columns];
        let tensor = graph.add_variable("input", scalar, &shape).unwrap();
        graph.map_linearly(&tensor).unwrap();
        graph.expose(&tensor).unwrap();
        tensor
    }

    pub fn write(&self, device: &mut Device, tensor: &Tensor) {
        let floats = self.values.iter().map(|&value| value as f32);
        match tensor.scalar() {
            Scalar::F32 => device.write(tensor, &floats.collect::<Vec<_>>()),
            _ => device.write(tensor, &floats.map(f16::from_f32).collect::<Vec<_>>()),
        }
        .unwrap();
    }

    pub fn read(device: &Device, tensor: &Tensor) -> Self {
        let (shape, values) = (tensor.shape(), device.read::<f32>(tensor).unwrap());
        Self::from_fn(shape[0], shape[1], |i, j| values[i * shape[1] + j].into())
    }
}

/// Each column of `found` is near that of `expected`, however small it is beside the others.
#[track_caller]
pub fn assert_columns_close(found: &Matrix, expected: &Matrix) {
    let (error, limit) = (found.minus(expected), 4.0 + (found.rows as f64).sqrt());
    for j in 0..expected.columns {
        let (error, norm) = (error.column(j).norm(), expected.column(j).norm());
        assert!(
            error <= limit * EPSILON * norm,
            "column {j} has norm {norm:e}, and is off by {error:e}"
        );
    }
}

/// The Frobenius norm of `Q' Q - I`.
pub fn orthogonality(q: &Matrix) -> f64 {
    let product = q.transpose().times(q);
    product.minus(&Matrix::identity(q.rows)).norm()
}

#[track_caller]
pub fn assert_factors(a: &Matrix, q: &Matrix, r: &Matrix) {
    assert_eq!((q.rows, q.columns), (a.rows, a.rows));
    assert_eq!((r.rows, r.columns), (a.rows, a.columns));
    for i in 0..r.rows {
        for j in 0..i.min(r.columns) {
            assert_eq!(r.at(i, j).to_bits(), 0, "R[{i}][{j}] is {}", r.at(i, j));
        }
    }
    assert_columns_close(&q.times(r), a);
    let error = orthogonality(q);
    assert!(
        error <= (6 + a.rows) as f64 * EPSILON,
        "Q is off orthogonal by {error:e}"
    );
}

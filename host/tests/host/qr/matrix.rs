//! Matrices in f64, and what a QR factorization must satisfy.

use crate::support::{self, KNUTH, random_words, spread};
use ipu_host::{Device, Graph, Scalar, Tensor};
use ndarray::{Array2, ArrayView, Dimension};

pub const EPSILON: f64 = f32::EPSILON as f64;

pub type Matrix = Array2<f64>;

/// Floats from -1 to 1.
pub fn random(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut next = random_words(seed, KNUTH);
    let value = || (next() >> 40) as f64 / f64::from(1 << 23) - 1.0;
    Matrix::from_shape_simple_fn((rows, columns), value)
}

/// Each element times a factor, rounded to a float.
pub fn scaled(a: &Matrix, factor: impl Fn(usize, usize) -> f64) -> Matrix {
    Matrix::from_shape_fn(a.dim(), |(i, j)| {
        f64::from((a[[i, j]] * factor(i, j)) as f32)
    })
}

pub fn norm<D: Dimension>(a: ArrayView<f64, D>) -> f64 {
    a.pow2().sum().sqrt()
}

/// An exposed variable of this shape, stored by rows and spread over the tiles.
pub fn declare(a: &Matrix, graph: &mut Graph, scalar: Scalar) -> Tensor {
    let tensor = spread(graph, "input", scalar, a.shape());
    graph.expose(&tensor).unwrap();
    tensor
}

pub fn write(device: &mut Device, tensor: &Tensor, a: &Matrix) {
    support::write(device, tensor, &Vec::from_iter(a.iter().copied()));
}

pub fn read(device: &Device, tensor: &Tensor) -> Matrix {
    let (shape, values) = (tensor.shape(), device.read::<f32>(tensor).unwrap());
    Matrix::from_shape_fn((shape[0], shape[1]), |(i, j)| {
        values[i * shape[1] + j].into()
    })
}

/// Each column of `found` is near that of `expected`, however small it is beside the others.
#[track_caller]
pub fn assert_columns_close(found: &Matrix, expected: &Matrix) {
    assert_eq!(found.dim(), expected.dim());
    let (error, limit) = (found - expected, 4.0 + (found.nrows() as f64).sqrt());
    for j in 0..expected.ncols() {
        let (error, norm) = (norm(error.column(j)), norm(expected.column(j)));
        assert!(
            error <= limit * EPSILON * norm,
            "column {j} has norm {norm:e}, and is off by {error:e}"
        );
    }
}

/// The Frobenius norm of `Q' Q - I`.
pub fn orthogonality(q: &Matrix) -> f64 {
    norm((q.t().dot(q) - Matrix::eye(q.ncols())).view())
}

#[track_caller]
pub fn assert_factors(a: &Matrix, q: &Matrix, r: &Matrix) {
    assert_eq!((q.nrows(), r.ncols()), a.dim());
    for i in 0..r.nrows() {
        for j in 0..i.min(r.ncols()) {
            assert_eq!(r[[i, j]].to_bits(), 0, "R[{i}][{j}] is {}", r[[i, j]]);
        }
    }
    assert_columns_close(&q.dot(r), a);
    let error = orthogonality(q);
    assert!(
        error <= (6 + a.nrows()) as f64 * EPSILON,
        "Q is off orthogonal by {error:e}"
    );
}

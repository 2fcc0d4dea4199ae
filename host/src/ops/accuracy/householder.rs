//! QR in f64, with which the host checks least-squares solutions.

use super::condition::substitute;
use ndarray::{Array1, Array2, ArrayView1, Axis, s};
use rayon::prelude::*;

/// `A[order] = Q R`. Each column's largest element is its pivot, so rows may differ widely in size.
pub(crate) struct Householder {
    pub(super) r: Array2<f64>,
    /// Q is the product of the reflections `I - v vᵀ`.
    reflectors: Vec<Array1<f64>>,
    order: Vec<usize>,
}

fn reflect(vector: &mut Array1<f64>, v: &Array1<f64>) {
    let mut tail = vector.slice_mut(s![vector.len() - v.len()..]);
    tail.scaled_add(-tail.dot(v), v);
}

impl Householder {
    /// Of a tall or square matrix.
    pub(crate) fn new(a: &Array2<f64>) -> Self {
        let (m, n) = a.dim();
        let mut columns = Vec::from_iter(a.columns().into_iter().map(|column| column.to_owned()));
        let (mut order, mut reflectors) = (Vec::from_iter(0..m), Vec::<Array1<f64>>::new());
        for k in 0..n {
            let by_size =
                |&i: &usize, &j: &usize| columns[k][i].abs().total_cmp(&columns[k][j].abs());
            let best = (k..m).max_by(by_size).unwrap_or(k);
            order.swap(k, best);
            columns[k..]
                .iter_mut()
                .for_each(|column| column.swap(k, best));
            for (start, v) in reflectors.iter_mut().enumerate() {
                v.swap(k - start, best - start);
            }
            let mut v = columns[k].slice(s![k..]).to_owned();
            let pivot = v[0];
            if pivot != 0.0 {
                v /= pivot;
                let length = v.dot(&v).sqrt();
                v[0] += length;
                v /= (length * v[0]).sqrt();
                columns[k..]
                    .par_iter_mut()
                    .for_each(|column| reflect(column, &v));
            }
            reflectors.push(v);
        }
        let entry = |(i, j): (usize, usize)| if i <= j { columns[j][i] } else { 0.0 };
        let r = Array2::from_shape_fn((n, n), entry);
        Self {
            r,
            reflectors,
            order,
        }
    }

    /// The `x` and `r` of the augmented system `r + A x = f`, `Aᵀ r = g`.
    pub(crate) fn solve(&self, f: ArrayView1<f64>, g: Array1<f64>) -> [Array1<f64>; 2] {
        let mut turned = f.select(Axis(0), &self.order);
        self.reflectors.iter().for_each(|v| reflect(&mut turned, v));
        let fitted = substitute(self.r.t(), true, g);
        let mut top = turned.slice_mut(s![..fitted.len()]);
        let x = substitute(self.r.view(), false, &top - &fitted);
        top.assign(&fitted);
        (self.reflectors.iter().rev()).for_each(|v| reflect(&mut turned, v));
        let mut r = Array1::zeros(turned.len());
        for (&row, value) in self.order.iter().zip(turned) {
            r[row] = value;
        }
        [x, r]
    }
}

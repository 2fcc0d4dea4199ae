//! Systems of any condition, scaling and misfit get a right X with an honest error, or are refused.

use super::{error, exact, solve};
use crate::support::seeded;
use ipu_host::Scalar;
use ipu_host::ops::Triangle;
use ndarray::{Array1, Array2, s};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// Turns two rows through an angle.
fn rotate(matrix: &mut Array2<f64>, [i, j]: [usize; 2], angle: f64) {
    let ((sin, cos), first, second) = (
        angle.sin_cos(),
        matrix.row(i).to_owned(),
        matrix.row(j).to_owned(),
    );
    matrix.row_mut(i).assign(&(&first * cos + &second * sin));
    matrix.row_mut(j).assign(&(second * cos - first * sin));
}

fn orthogonal(rng: &mut TestRng, order: usize) -> Array2<f64> {
    let mut q = Array2::eye(order);
    for i in 0..order {
        (0..i).for_each(|j| rotate(&mut q, [i, j], rng.random_range(-3.0..3.0)));
    }
    q
}

/// An upper triangle with the singular values of `a`.
fn triangulated(mut a: Array2<f64>) -> Array2<f64> {
    for j in 0..a.ncols() {
        for i in j + 1..a.nrows() {
            let angle = a[(i, j)].atan2(a[(j, j)]);
            rotate(&mut a, [j, i], angle);
            a[(i, j)] = 0.0;
        }
    }
    a
}

fn length(matrix: &Array2<f64>) -> f64 {
    matrix.pow2().sum().sqrt()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn x_is_right_or_refused(
        seed: [u8; 32],
        kind in 0..6,
        n in 2_usize..20,
        extra in 1_usize..24,
        digits in 0.0..12.0_f64,
        spans in [prop_oneof![Just(0.0), 0.0..15.0, Just(15.0)], prop_oneof![Just(0.0), 0.0..15.0, Just(15.0)]],
        misfit in prop_oneof![Just(0.0), 0.0..1.0_f64, (-8.0..0.0_f64).prop_map(|power| 10_f64.powf(power))],
        scalar in prop_oneof![4 => Just(Scalar::F32), 1 => Just(Scalar::F16)],
    ) {
        let rng = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
        let triangle = [Triangle::Lower, Triangle::Upper].get(kind as usize).copied();
        let m = if kind >= 4 { n + extra } else { n };
        let (left, right) = (orthogonal(rng, m), orthogonal(rng, n));
        let values = Array1::from_shape_fn(n, |i| 10_f64.powf(-digits * i as f64 / (n - 1) as f64));
        let core = (&left.slice(s![.., ..n]) * &values).dot(&right);
        let core = match triangle {
            Some(Triangle::Upper) => triangulated(core),
            Some(Triangle::Lower) => triangulated(core).reversed_axes(),
            None => core,
        };
        let mut uniform = |shape| Array2::from_shape_simple_fn(shape, || rng.random_range(-1.0..1.0_f64));
        let mut b = core.dot(&uniform((n, 1)));
        if m > n {
            let outside = left.slice(s![.., n..]).dot(&uniform((extra, 1)));
            b = &b / length(&b) * (1.0 - misfit * misfit).sqrt() + &outside / length(&outside) * misfit;
        }
        let rows = uniform((m, 1)).mapv(|part| 10_f64.powf(part * spans[0]));
        let columns = uniform((1, n)).mapv(|part| 10_f64.powf(part * spans[1]));
        let (a, b) = (core * &rows * &columns, b * &rows);

        let truth = exact::solve(&a, &b, rows.as_slice().unwrap());
        match solve(&a, &b, triangle, scalar, 2) {
            Ok((x, accuracy)) => {
                let (error, estimate) = (error(&x, &truth), accuracy.forward_error);
                println!("kind {kind}, {scalar}, 1e{digits:.1}: error {error:.1e}, estimate {estimate:.1e}");
                prop_assert!(error < 0.1 && (error <= 10.0 * estimate || error < 1e-6));
            }
            Err(cause) => {
                println!("kind {kind}, {scalar}, 1e{digits:.1}: refused, {cause:?}");
                let size = truth.fold(0.0, |most: f64, value| most.max(value.abs()));
                let fits = scalar == Scalar::F32 || triangle.is_none() || (6.2e-5..65504.0).contains(&size);
                // Weights can leave X to a few rows that are nearly dependent, which no scaling mends.
                // Without weights, this bound holds whenever the condition number is under 100.
                let inverse = exact::solve(&a, &Array2::from_diag(&rows.column(0)), &vec![1.0; m]);
                let is_stable = length(&(inverse * columns.t())) < 1e2 * (n as f64).sqrt();
                let is_easy = if m == n { digits < 5.0 } else { digits < 2.0 && is_stable };
                prop_assert!(!(fits && is_easy), "{cause}");
            }
        }
    }
}

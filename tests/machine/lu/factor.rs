//! The four vertices together factor whole matrices on one tile.

use std::path::Path;

use ipu_data::{ReadOptions, Source};

use super::{Matrix, Round, launch, random};

/// Factors `a` in panels of `depth` columns, and returns |A - LU| / |A| in the Frobenius norm.
fn residual(a: &Matrix, depth: usize) -> f64 {
    let n = a.nrows();
    let mut lu = a.clone();
    for first in (0..n).step_by(depth) {
        let depth = depth.min(n - first);
        let rest = n - first - depth;
        let round = Round {
            first,
            depth,
            width: rest,
            height: rest,
        };
        for class in ["LuCore", "LuRow", "LuColumn", "LuBlock"] {
            launch(class, &mut lu, round, 0..6);
        }
    }

    let (mut error, mut norm) = (0.0, 0.0);
    for (y, x) in (0..n).flat_map(|y| (0..n).map(move |x| (y, x))) {
        let l = |k| if k == y { 1.0 } else { f64::from(lu[(y, k)]) };
        let product: f64 = (0..=y.min(x)).map(|k| l(k) * f64::from(lu[(k, x)])).sum();
        error += (f64::from(a[(y, x)]) - product).powi(2);
        norm += f64::from(a[(y, x)]).powi(2);
    }
    (error / norm).sqrt()
}

fn read_matrix(path: &Path) -> Matrix {
    let matrix = Source::open(path, &ReadOptions::default()).and_then(Source::into_matrix);
    matrix.unwrap().values.mapv(|value| value as f32)
}

#[test]
fn a_random_matrix() {
    for depth in [2, 6, 16] {
        let residual = residual(&random(20), depth);
        assert!(residual < 1e-6, "depth {depth}: {residual:e}");
    }
}

#[test]
#[ignore = "reads data/pores_1.mtx under IPU_SHARED"]
fn pores_1() {
    let shared = std::env::var_os("IPU_SHARED").expect("IPU_SHARED is not set");
    let matrix = read_matrix(&Path::new(&shared).join("data/pores_1.mtx"));
    for depth in [6, 12] {
        let residual = residual(&matrix, depth);
        println!("depth {depth}: relative residual {residual:e}");
        assert!(residual < 1e-6, "depth {depth}: {residual:e}");
    }
}

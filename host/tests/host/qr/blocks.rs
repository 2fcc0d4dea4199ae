//! QR by blocks. Every matrix that the other tests `check` is factored in this way too.

use super::*;

fn by_blocks(reduced: bool) -> QrOptions {
    let mut options = QrOptions::default();
    (options.method, options.reduced) = (QrMethod::Blocks, reduced);
    options
}

pub(super) fn factor(tiles: u32, a: &Matrix) -> Outcome {
    run(chip(tiles), a, Scalar::F32, &by_blocks(false))
}

fn extent() -> impl Strategy<Value = usize> {
    prop_oneof![
        1..20_usize,
        1..100_usize,
        select(vec![15, 16, 17, 32, 64, 65, 130])
    ]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_shape_factors_with_a_whole_or_a_reduced_q(
        (m, n) in (extent(), extent()),
        tiles in select(&[1, 3, 16, 150]),
        target in select(Target::ALL),
        reduced: bool,
        sparse: bool,
        seed: u64,
    ) {
        prop_assume!(tiles > 1 || target != Target::Ipu1 || m + n < 100);
        let (a, mask) = (random(m, n, seed), random(m, n, !seed));
        let a = scaled(&a, |i, j| f64::from(!sparse || mask[[i, j]] > 0.7));
        let Outcome { q, r, .. } = run(Graph::new(target, tiles).unwrap(), &a, Scalar::F32, &by_blocks(reduced));
        let inner = if reduced { m.min(n) } else { m };
        prop_assert_eq!((q.dim(), r.dim()), ((m, inner), (inner, n)));
        assert_factors(&a, &q, &r);
    }
}

#[test]
fn both_methods_agree_on_r_and_on_right_hand_sides() {
    let (a, b) = (random(70, 37, 1), random(70, 5, 2));
    let (mut graph, mut program) = (chip(24), Program::new());
    // B lies by columns.
    let (left, right) = (
        declare(&a, &mut graph, Scalar::F32),
        declare(&b.t().to_owned(), &mut graph, Scalar::F32),
    );
    let right = right.transpose().unwrap();
    let applied =
        ops::qr_apply(&mut graph, &mut program, &left, &right, &by_blocks(false)).unwrap();
    expose(&mut graph, &[&applied.r, &applied.qtb]);
    let mut device = load(&graph, program);
    let by_columns = check(1, &a);
    for _ in 0..2 {
        write(&mut device, &left, &a);
        write(&mut device, &right, &b);
        run_clean(&mut device);
        assert_columns_close(&read(&device, &applied.r), &by_columns.r);
        assert_columns_close(&read(&device, &applied.qtb), &by_columns.q.t().dot(&b));
    }
}

#[test]
fn a_triangular_matrix_is_its_own_r() {
    let a = scaled(&random(40, 35, 1), |i, j| f64::from(i <= j));
    let outcome = factor(8, &a);
    assert_eq!((outcome.q, &outcome.r), (Matrix::eye(40), &a));
}

#[test]
fn a_nan_or_an_infinity_below_the_diagonal_reaches_r() {
    for bad in [f64::NAN, f64::INFINITY] {
        let a = Matrix::from_shape_fn((40, 2), |(i, j)| if (i, j) == (39, 0) { bad } else { 0.0 });
        assert!(!factor(4, &a).r[[0, 0]].is_finite());
    }
}

#[test]
fn a_column_need_not_fit_one_tile() {
    let a = random(70_000, 3, 4);
    let graph = Graph::new(Target::Ipu1, 1216).unwrap();
    let Outcome { q, r, .. } = run(graph, &a, Scalar::F32, &by_blocks(true));
    assert_factors(&a, &q, &r);
}

#[test]
fn later_stages_leave_out_finished_rows_and_vectors() {
    for (tiles, m, n, reduced) in [(2, 130, 130, false), (40, 300, 200, true)] {
        let a = random(m, n, 5);
        let Outcome { q, r, .. } = run(chip(tiles), &a, Scalar::F32, &by_blocks(reduced));
        assert_factors(&a, &q, &r);
    }
}

#[test]
fn the_documented_sizes_fit() {
    for (tiles, n) in [(1, 200), (16, 600)] {
        let (mut graph, mut program) = (chip(tiles), Program::new());
        let a = declare(&Matrix::zeros((n, n)), &mut graph, Scalar::F32);
        let factors = ops::qr(&mut graph, &mut program, &a, &QrOptions::default()).unwrap();
        expose(&mut graph, &[&factors.q, &factors.r]);
        graph.compile(&[program]).unwrap();
    }
}

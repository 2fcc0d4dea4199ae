//! QR factorization, checked in f64.

mod blocks;
mod matrix;

use crate::support::{chip, expose, load, run_clean, seeded};
use ipu_host::ops::{self, QrMethod, QrOptions};
use ipu_host::{Graph, Program, Report, Scalar, Target, f16};
use matrix::{
    Matrix, assert_columns_close, assert_factors, declare, norm, orthogonality, random, read,
    scaled, write,
};
use proptest::prelude::*;
use proptest::sample::select;

fn options(rows_per_iteration: usize) -> QrOptions {
    let mut options = QrOptions::default();
    options.method = QrMethod::Columns;
    options.rows_per_iteration = rows_per_iteration;
    options
}

struct Outcome {
    q: Matrix,
    r: Matrix,
    report: Report,
}

fn run(mut graph: Graph, a: &Matrix, scalar: Scalar, options: &QrOptions) -> Outcome {
    let (input, mut program) = (declare(a, &mut graph, scalar), Program::new());
    let factors = ops::qr(&mut graph, &mut program, &input, options).unwrap();
    expose(&mut graph, &[&factors.q, &factors.r]);
    let mut device = load(&graph, program);
    write(&mut device, &input, a);
    let report = run_clean(&mut device);
    Outcome {
        q: read(&device, &factors.q),
        r: read(&device, &factors.r),
        report,
    }
}

fn factor(tiles: u32, a: &Matrix) -> Outcome {
    run(chip(tiles), a, Scalar::F32, &options(32))
}

/// Checks both methods, and returns the outcome by columns.
#[track_caller]
fn check(tiles: u32, a: &Matrix) -> Outcome {
    let by_blocks = blocks::factor(tiles, a);
    assert_factors(a, &by_blocks.q, &by_blocks.r);
    let outcome = factor(tiles, a);
    assert_eq!([by_blocks.r.dim(), outcome.r.dim()], [a.dim(); 2]);
    assert_factors(a, &outcome.q, &outcome.r);
    outcome
}

/// Runs the in-place form twice on one device, and returns Q and R.
fn in_place(tiles: u32, a: &Matrix, q: &Matrix) -> (Matrix, Matrix) {
    let (mut graph, mut program) = (chip(tiles), Program::new());
    let matrices = ops::create_qr_matrices(&mut graph, a.nrows(), a.ncols()).unwrap();
    ops::qr_in_place(&mut graph, &mut program, &matrices, &QrOptions::default()).unwrap();
    expose(&mut graph, &[matrices.a(), matrices.q()]);
    let mut device = load(&graph, program);
    let [first, second] = [(); 2].map(|()| {
        write(&mut device, matrices.a(), a);
        write(&mut device, matrices.q(), q);
        run_clean(&mut device);
        let read = |tensor| read(&device, tensor);
        (read(matrices.q()), read(matrices.a()))
    });
    assert_eq!(first, second);
    first
}

#[test]
fn the_poplibs_grid_passes_though_its_matrices_have_rank_one_or_two() {
    for (tiles, m, n) in [(1, 8, 4), (1, 8, 8), (1, 16, 4), (1, 16, 8), (64, 128, 128)] {
        let a = Matrix::from_shape_fn((m, n), |(i, j)| 1.0 + ((i * n + j) % 8) as f64 / 8.0);
        let (q, r) = in_place(tiles, &a, &Matrix::eye(m));
        assert_factors(&a, &q, &r);
    }
}

#[test]
fn the_textbook_example_has_the_signs_of_lapack() {
    let matrix = |values: [f64; 9]| Matrix::from_shape_fn((3, 3), |(i, j)| values[3 * i + j]);
    let a = matrix([12., -51., 4., 6., 167., -68., -4., 24., -41.]);
    let r = matrix([-14., -21., 14., 0., -175., 70., 0., 0., -35.]);
    assert_columns_close(&check(2, &a).r, &r);
}

#[test]
fn the_sign_of_either_zero_is_plus() {
    for zero in [0.0, -0.0] {
        let a = Matrix::from_shape_fn((3, 1), |(i, _)| [zero, 3.0, 4.0][i]);
        assert_eq!(check(1, &a).r[[0, 0]], -5.0);
    }
}

#[test]
fn a_triangular_matrix_is_its_own_r() {
    for a in [
        scaled(&random(15, 14, 1), |i, j| f64::from(i <= j)),
        Matrix::from_shape_fn((14, 5), |(_, _)| 0.0),
    ] {
        let outcome = factor(4, &a);
        assert_eq!((outcome.q, &outcome.r), (Matrix::eye(a.nrows()), &a));
    }
}

#[test]
fn zero_diagonals_zero_columns_and_low_rank_are_safe() {
    let base = random(27, 21, 2);
    for a in [
        scaled(&base, |i, j| f64::from(i != j)),
        scaled(&base, |_, j| f64::from(j % 3 != 0)),
        scaled(&base, |i, _| f64::from(i > 19)),
        Matrix::from_shape_fn((27, 21), |(i, j)| base[[i, j % 2]]),
        Matrix::from_shape_fn((40, 40), |(_, _)| 1.0),
        Matrix::from_shape_fn((25, 25), |(i, j)| f64::from(i + j == 24)),
    ] {
        check(4, &a);
    }
}

#[test]
fn badly_scaled_matrices_are_accurate_in_every_column() {
    let base = random(29, 18, 3);
    let size = |index: usize| [1e30, 1e-30, 1.0][index % 3];
    for a in [
        scaled(&base, |_, _| 1e30),
        scaled(&base, |_, _| 1e-30),
        scaled(&base, |_, _| 3e37),
        scaled(&base, |_, j| size(j)),
        scaled(&base, |i, _| size(i)),
        scaled(&base, |i, _| size(i + 1)),
        scaled(&base, |i, j| size(i * j + i / 2)),
        scaled(&base, |i, j| if i == j { 1e30 } else { 1e-30 }),
        // What is left after the first column is rounding error, which runs into the denormals.
        scaled(
            &Matrix::from_shape_fn((29, 18), |(i, _)| base[[i, 0]]),
            |_, _| 1e-30,
        ),
    ] {
        check(4, &a);
    }
}

#[test]
fn a_column_may_span_the_whole_range_of_floats() {
    for (column, norm) in [
        ([0.0, 3e38], 3e38),
        ([-2.4e38, 1.8e38], -3e38),
        ([1.5e-38, 2e-38], 2.5e-38),
        ([1e-40, 1.0], 1.0),
    ] {
        let a = scaled(
            &Matrix::from_shape_fn((2, 1), |(i, _)| column[i]),
            |_, _| 1.0,
        );
        let r = Matrix::from_shape_fn((2, 1), |(i, _)| [-norm, 0.0][i]);
        assert_columns_close(&check(1, &a).r, &r);
    }
}

#[test]
fn a_nan_or_an_infinity_below_the_diagonal_reaches_r() {
    for bad in [f64::NAN, f64::INFINITY] {
        let a = Matrix::from_shape_fn((14, 2), |(i, j)| if (i, j) == (13, 0) { bad } else { 0.0 });
        assert!(!factor(2, &a).r[[0, 0]].is_finite());
    }
}

#[test]
fn finished_columns_are_not_updated_again() {
    // The last reflector is NaN, and would spoil all that it touched.
    let clean = random(9, 4, 4);
    let spoilt = scaled(&clean, |_, j| if j == 3 { f64::NAN } else { 1.0 });
    let (clean, spoilt) = (check(1, &clean).r, factor(1, &spoilt).r);
    assert!(spoilt[[3, 3]].is_nan());
    (0..3).for_each(|j| assert_eq!(spoilt.column(j), clean.column(j)));
}

#[test]
fn the_bits_depend_on_neither_tiles_nor_loops_nor_target() {
    let a = random(38, 29, 5);
    let expected = check(1, &a);
    for (target, tiles, rows) in [
        (Target::Ipu1, 5, 1),
        (Target::Ipu21, 16, 13),
        (Target::Ipu2, 1472, usize::MAX),
    ] {
        let graph = Graph::new(target, tiles).unwrap();
        let found = run(graph, &a, Scalar::F32, &options(rows));
        assert_eq!((&found.q, &found.r), (&expected.q, &expected.r));
    }
}

#[test]
fn shorter_loops_exchange_less() {
    let a = random(48, 48, 6);
    let [short, long] = [12, 48].map(|rows| run(chip(8), &a, Scalar::F32, &options(rows)).report);
    assert!(short.total.exchanged_bytes < long.total.exchanged_bytes);
    let phases: Vec<_> = short.phases.iter().map(|phase| &phase.0).collect();
    assert_eq!(phases, ["qr/setup", "qr/reflector", "qr/update"]);
}

#[test]
fn the_in_place_form_multiplies_the_q_that_it_is_given() {
    let (a, given) = (random(13, 7, 7), random(13, 13, 8));
    let (expected, (q, r)) = (check(3, &a), in_place(3, &a, &given));
    assert_eq!(r, expected.r);
    assert_columns_close(&q.reversed_axes(), &given.dot(&expected.q).reversed_axes());
}

#[test]
fn columns_of_a_and_then_rows_of_q_are_dealt_in_runs() {
    let mut graph = chip(3);
    let matrices = ops::create_qr_matrices(&mut graph, 5, 3).unwrap();
    let columns = matrices.a().transpose().unwrap();
    let tiles = |matrix: &ipu_host::Tensor| -> Vec<u32> {
        let tile = |row| match &graph.tile_mapping(&matrix.index(row).unwrap()).unwrap()[..] {
            [(tile, _)] => tile.0,
            _ => panic!("row {row} is split"),
        };
        (0..matrix.shape()[0]).map(tile).collect()
    };
    assert_eq!(tiles(&columns), [0, 0, 0]);
    assert_eq!(tiles(matrices.q()), [1, 1, 1, 2, 2]);
}

#[test]
fn columns_may_be_very_long() {
    for (target, m) in [(Target::Ipu1, 14_001), (Target::Ipu2, 50_001)] {
        let (mut graph, mut program) = (Graph::new(target, 16).unwrap(), Program::new());
        let a = random(m, 1, 11);
        let input = declare(&a, &mut graph, Scalar::F32);
        let applied = ops::qr_apply(&mut graph, &mut program, &input, &input, &options(1)).unwrap();
        expose(&mut graph, &[&applied.r, &applied.qtb]);
        let mut device = load(&graph, program);
        write(&mut device, &input, &a);
        run_clean(&mut device);
        let head = -norm(a.view()).copysign(a[[0, 0]]);
        let expected = Matrix::from_shape_fn((m, 1), |(i, _)| if i == 0 { head } else { 0.0 });
        for found in [&applied.r, &applied.qtb] {
            assert_columns_close(&read(&device, found), &expected);
        }
    }
}

#[test]
fn empty_matrices_have_factors() {
    for (m, n) in [(0, 0), (0, 3), (3, 0)] {
        assert_eq!(check(4, &random(m, n, 9)).q, Matrix::eye(m));
    }
}

#[test]
fn bad_arguments_are_named() {
    let (mut graph, mut program) = (chip(2), Program::new());
    let mut variable = |scalar, shape: &[usize]| graph.add_variable("x", scalar, shape).unwrap();
    let [a, b, vector] = [&[4, 3][..], &[5, 1], &[4]].map(|shape| variable(Scalar::F32, shape));
    let (integers, tall) = (
        variable(Scalar::I32, &[4, 3]),
        variable(Scalar::F32, &[5000, 1]),
    );
    let matrices = ops::create_qr_matrices(&mut graph, 4, 3).unwrap();
    let (g, p, good, zero) = (&mut graph, &mut program, &options(1), &options(0));
    for (error, words) in [
        (ops::qr(g, p, &a, zero).err(), "`rows_per_iteration` must"),
        (ops::qr_in_place(g, p, &matrices, zero).err(), "at least 1"),
        (ops::qr_apply(g, p, &a, &a, zero).err(), "at least 1"),
        (ops::qr(g, p, &vector, good).err(), "A must be a matrix"),
        (ops::qr(g, p, &integers, good).err(), "floats or halves"),
        (ops::qr_apply(g, p, &a, &vector, good).err(), "B must be"),
        (ops::qr_apply(g, p, &a, &b, good).err(), "B has 5"),
        (ops::qr(g, p, &tall, good).err(), "5000 x 1 matrix does not"),
        (ops::create_qr_matrices(g, !0, !0).err(), "does not fit"),
        (
            ops::qr_in_place(&mut chip(2), p, &matrices, good).err(),
            "another graph",
        ),
    ] {
        let message = error.expect(words).to_string();
        assert!(message.contains(words), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_shape_factors(
        (m, n) in prop_oneof![(1..4_usize, 1..4_usize), (1..42_usize, 1..42_usize)],
        tiles in select(&[1, 4, 16]),
        target in select(Target::ALL),
        scalar in select(&[Scalar::F32, Scalar::F32, Scalar::F16]),
        rows in 1..40_usize,
        sparse: bool,
        seed: u64,
    ) {
        let (mut a, mask) = (random(m, n, seed), random(m, n, !seed));
        if sparse {
            a = scaled(&a, |i, j| f64::from(mask[[i, j]] > 0.7));
        }
        if scalar == Scalar::F16 {
            a = Matrix::from_shape_fn((m, n), |(i, j)| f16::from_f64(a[[i, j]]).into());
        }
        let outcome = run(Graph::new(target, tiles).unwrap(), &a, scalar, &options(rows));
        assert_factors(&a, &outcome.q, &outcome.r);
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn right_hand_sides_are_multiplied_by_q_transposed(
        (m, n, k) in (1..30_usize, 1..30_usize, 0..5_usize),
        tiles in select(&[1, 4, 16]),
        seed: u64,
    ) {
        let (a, b) = (random(m, n, seed), random(m, k, !seed));
        let (mut graph, mut program) = (chip(tiles), Program::new());
        let [left, right] = [&a, &b].map(|matrix| declare(matrix, &mut graph, Scalar::F32));
        let applied = ops::qr_apply(&mut graph, &mut program, &left, &right, &options(7)).unwrap();
        expose(&mut graph, &[&applied.r, &applied.qtb]);
        let mut device = load(&graph, program);
        write(&mut device, &left, &a);
        write(&mut device, &right, &b);
        run_clean(&mut device);

        let full = check(1, &a);
        assert_eq!(read(&device, &applied.r), full.r);
        assert_columns_close(&read(&device, &applied.qtb), &full.q.t().dot(&b));
        assert_eq!((read(&device, &left), read(&device, &right)), (a, b));
    }
}

#[test]
#[ignore = "runs the whole chip"]
fn whole_chip() {
    use QrMethod::{Blocks, Columns};
    for (m, n, method) in [
        (128, 128, Columns),
        (128, 128, Blocks),
        (512, 512, Columns),
        (512, 512, Blocks),
        (1024, 1024, Blocks),
    ] {
        let (a, mut options) = (random(m, n, 10), QrOptions::default());
        options.method = method;
        let Outcome { q, r, report } = run(chip(1472), &a, Scalar::F32, &options);
        assert_factors(&a, &q, &r);
        let residual = norm((q.dot(&r) - &a).view()) / norm(a.view());
        assert!(residual <= 1e-6, "{residual:e}");
        let errors = format!("{residual:.1e} | {:.1e}", orthogonality(&q));
        let (total, compute) = (report.total.cycles().0, report.total.compute.0);
        assert!(total <= 3_200_000, "{total}");
        let phases = crate::support::phase_cells(&report);
        let row = format!("{m} x {n} | `{method:?}` | {phases} | {total} | {compute} | {errors}");
        crate::support::assert_documented("linear-algebra.md", &row);
    }
}

//! Whole solves of doubles: scaling, refinement, and the verdict on X.

mod exact;
mod property;

use crate::support::{chip, load, run_clean};
use ipu_host::ops::Triangle;
use ipu_host::ops::system::{Accuracy, Cause, Solver, System};
use ipu_host::{Program, Scalar, f16};
use ndarray::{Array2, array};

type Matrix = Array2<f64>;

/// Tries each way that the solver knows, as `ipu solve` does.
fn solve(
    a: &Matrix,
    b: &Matrix,
    triangle: Option<Triangle>,
    scalar: Scalar,
    tiles: u32,
) -> Result<(Matrix, Accuracy), Cause> {
    let system = System::new(a.clone(), b.clone(), triangle).unwrap();
    let mut solver = Solver::new(&system, scalar).unwrap();
    loop {
        let (mut graph, mut program) = (chip(tiles), Program::new());
        let solve = solver.build(&mut graph, &mut program).unwrap();
        let mut device = load(&graph, program);
        for (tensor, words) in &solve.inputs {
            device.write(tensor, words).unwrap();
        }
        let report = run_clean(&mut device);
        let in_phases = report.phases.iter().map(|(_, cost)| cost.cycles().0);
        assert_eq!(in_phases.sum::<u64>(), report.total.cycles().0);
        let x = match solve.x.scalar() {
            Scalar::F16 => {
                Vec::from_iter(device.read(&solve.x).unwrap().into_iter().map(f16::to_f64))
            }
            _ => Vec::from_iter(
                device
                    .read::<f32>(&solve.x)
                    .unwrap()
                    .into_iter()
                    .map(f64::from),
            ),
        };
        let x = Matrix::from_shape_vec((a.ncols(), b.ncols()), x).unwrap();
        match solver.judge(&x) {
            Ok(accuracy) => return Ok((x, accuracy)),
            Err(cause) => solver = solver.avoiding(&cause).ok_or(cause)?.0,
        }
    }
}

fn error(x: &Matrix, truth: &Matrix) -> f64 {
    ((x - truth).pow2().sum() / truth.pow2().sum()).sqrt()
}

#[track_caller]
fn assert_finds(a: &Matrix, x: &Matrix, triangle: Option<Triangle>, tiles: u32) {
    let (found, accuracy) = solve(a, &a.dot(x), triangle, Scalar::F32, tiles).unwrap();
    assert!(error(&found, x) < 2e-7, "{found}");
    assert!(accuracy.forward_error < 2e-7, "{accuracy:?}");
}

/// Whole numbers from -8 to 8, whose sums of products are exact in f64.
fn whole(shape: (usize, usize)) -> Matrix {
    Matrix::from_shape_fn(shape, |(i, j)| {
        ((i * i * 31 + j * j * 7 + i * j * 13 + i + 5) % 1009 % 17) as f64 - 8.0
    })
}

#[test]
fn units_do_not_matter_even_beyond_the_range_of_float() {
    let x = array![[1.0], [1.0]];
    assert_finds(&array![[3.0, 5e9], [1.0, 1.0]], &x, None, 1);
    assert_finds(&array![[3e200, 1e200], [1e-200, 2e-200]], &x, None, 1);
    assert_finds(
        &array![[1e-60, 0.0], [1e60, 1e60]],
        &x,
        Some(Triangle::Lower),
        1,
    );
}

#[test]
fn a_misfit_does_not_spoil_nearly_parallel_columns() {
    let d = 0.5_f64.powi(14);
    let a = array![
        [1.0, 1.0],
        [1.0, 1.0 + d],
        [1.0, 1.0 + 2.0 * d],
        [1.0, 1.0 + 3.0 * d]
    ];
    // The added vector is orthogonal to both columns.
    let x = array![[3.0], [-2.0]];
    let b = a.dot(&x) + array![[1.0], [-1.0], [-1.0], [1.0]];
    let (found, _) = solve(&a, &b, None, Scalar::F32, 2).unwrap();
    assert!(error(&found, &x) < 1e-5, "{found}");
}

#[test]
fn long_and_wide_operands_are_cut_into_blocks() {
    assert_finds(&whole((4100, 3)), &whole((3, 2)), None, 5);
    assert_finds(&array![[2.0, 1.0], [1.0, 3.0]], &whole((2, 4100)), None, 9);
    assert_finds(&whole((70, 70)), &whole((70, 60)), None, 16);
}

#[test]
fn the_long_sums_of_a_tall_system_are_shared_between_tiles() {
    assert_finds(&whole((9001, 3)), &whole((3, 1)), None, 6);
    assert_finds(&whole((2500, 2)), &whole((2, 7)), None, 24);
}

#[test]
fn exchange_code_grows_no_faster_than_the_right_hand_sides() {
    let code = |sides: usize| {
        let system = System::new(whole((128, 128)), whole((128, sides)), None).unwrap();
        let (mut graph, mut program) = (chip(128), Program::new());
        let solver = Solver::new(&system, Scalar::F32).unwrap();
        solver.build(&mut graph, &mut program).unwrap();
        let executable = graph.compile(&[program]).unwrap();
        let bytes = executable.memory().map(|tile| tile.exchange_code as usize);
        bytes.sum::<usize>()
    };
    let (few, many) = (code(60), code(600));
    assert!(many < 10 * few, "{few}, {many}");
}

#[test]
fn a_solution_may_dwarf_its_right_hand_side() {
    let a = Matrix::from_shape_fn((110, 110), |(i, j)| if i == j { 1.0 } else { -1.0 });
    let x = Matrix::from_shape_fn((110, 1), |(i, _)| 2_f64.powi(i as i32));
    let (found, _) = solve(
        &a,
        &Matrix::ones((110, 1)),
        Some(Triangle::Lower),
        Scalar::F32,
        4,
    )
    .unwrap();
    assert!(error(&found, &x) < 2e-7);
}

#[test]
fn each_refusal_has_its_own_cause() {
    let cause = |a: Matrix, b: Matrix| solve(&a, &b, None, Scalar::F32, 1).unwrap_err();
    let (a, b) = (array![[2.0, 1.0], [1.0, 3.0]], array![[1.0], [1.0]]);
    assert!(matches!(
        cause(&a * 1e30, &b * 1e-30),
        Cause::Underflow { .. }
    ));
    assert!(matches!(
        cause(&a * 1e300, &b * 1e-300),
        Cause::Underflow { .. }
    ));
    assert!(matches!(
        cause(&a * 1e-30, &b * 1e30),
        Cause::Overflow { .. }
    ));
    let near = array![[1.0, 1.0], [1.0, 1.0 + 1e-10]];
    assert!(matches!(
        cause(near, array![[1.0], [2.0]]),
        Cause::IllConditioned(_)
    ));
    // Many solutions fit this B exactly.
    let singular = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]];
    let consistent = array![[6.0], [15.0], [24.0]];
    assert!(matches!(
        cause(singular, consistent),
        Cause::Singular | Cause::ZeroPivot(2)
    ));
}

#[test]
fn a_wrong_x_is_measured_or_refused() {
    let system = System::new(
        array![[3.0, 5e9], [1.0, 1.0]],
        array![[5e9 + 3.0], [2.0]],
        None,
    )
    .unwrap();
    let solver = Solver::new(&system, Scalar::F32).unwrap();
    let estimate = solver.judge(&array![[1.01], [1.0]]).unwrap().forward_error;
    assert!((estimate - 0.01).abs() < 1e-6, "{estimate}");
    for wrong in [0.0, f64::NAN, f64::INFINITY] {
        assert!(solver.judge(&array![[wrong], [1.0]]).is_err());
    }
}

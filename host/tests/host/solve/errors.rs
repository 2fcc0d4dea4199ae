//! Operands and options that make no system.

use super::case::Layout;
use super::kinds;
use crate::support::{chip, refused};
use ipu_host::ops::{self, Diagonal, PlanningCache, Triangle, TriangularSolveOptions};
use ipu_host::{Program, Scalar};

/// The message of the solve. Planning and both creators must give the same.
fn refusal(scalar: Scalar, a: &[usize], b: &[usize], options: &TriangularSolveOptions) -> String {
    let (mut graph, mut cache) = (chip(4), PlanningCache::new());
    let [left, right] = [a, b].map(|shape| graph.add_variable("v", scalar, shape).unwrap());
    let program = &mut Program::new();
    let solve = ops::triangular_solve(&mut graph, program, &left, &right, options, &mut cache);
    let message = solve.unwrap_err().to_string();
    for other in [
        ops::triangular_solve_matmuls(scalar, a, b, options).unwrap_err(),
        ops::triangular_solve_lhs(&mut graph, "a", scalar, a, b, options).unwrap_err(),
        ops::triangular_solve_rhs(&mut graph, "b", scalar, a, b, options).unwrap_err(),
    ] {
        assert_eq!(other.to_string(), message);
    }
    message
}

#[test]
fn shapes_types_and_block_sizes_are_checked() {
    let (left, right, float) = (kinds(4)[0], kinds(4)[4], Scalar::F32);
    for (message, expected) in [
        (refusal(float, &[3], &[3], &left), "at least two axes"),
        (refusal(float, &[3, 4], &[3, 1], &left), "must be square"),
        (refusal(float, &[3, 3], &[3], &left), "number of axes"),
        (refusal(float, &[1, 3, 3], &[2, 3, 1], &left), "batch axes"),
        (refusal(float, &[3, 3], &[2, 3], &left), "must have 3 rows"),
        (
            refusal(float, &[3, 3], &[3, 2], &right),
            "must have 3 columns",
        ),
        (
            refusal(float, &[3, 3], &[3, 1], &kinds(0)[0]),
            "`block_size`",
        ),
        (
            refusal(Scalar::I32, &[3, 3], &[3, 1], &left),
            "float or half",
        ),
    ] {
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_operands_have_one_type() {
    let (mut graph, mut cache) = (chip(4), PlanningCache::new());
    let [a, b] =
        [Scalar::F32, Scalar::F16].map(|ty| Layout::Rows.variable(&mut graph, ty, &[2, 2]));
    let solve = ops::triangular_solve(
        &mut graph,
        &mut Program::new(),
        &a,
        &b,
        &kinds(4)[0],
        &mut cache,
    );
    refused(solve, "differ in type");
}

#[test]
fn the_mask_and_the_search_take_square_matrices() {
    let (mut graph, mut program) = (chip(4), Program::new());
    let a = Layout::Rows.variable(&mut graph, Scalar::F32, &[2, 3]);
    for result in [
        ops::triangular_mask(
            &mut graph,
            &mut program,
            &a,
            Triangle::Lower,
            Diagonal::Unit,
        ),
        ops::first_zero_on_diagonal(&mut graph, &mut program, &a),
    ] {
        refused(result, "must be square");
    }
}

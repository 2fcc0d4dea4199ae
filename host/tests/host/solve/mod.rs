//! Triangular solves, against residuals in f64.

mod case;
mod errors;
mod triangle;

use crate::support::{chip, seeded};
use case::{Case, Layout, uniform};
use ipu_host::ops::{self, Diagonal, PlanningCache, Side, Triangle, TriangularSolveOptions};
use ipu_host::{Program, Scalar, Target};
use proptest::prelude::*;
use proptest::sample::select;

const TYPES: &[Scalar] = &[Scalar::F32, Scalar::F16];

/// All eight kinds of system.
fn kinds(block_size: usize) -> Vec<TriangularSolveOptions> {
    let mut kinds = Vec::new();
    for side in [Side::Left, Side::Right] {
        for triangle in [Triangle::Lower, Triangle::Upper] {
            for diagonal in [Diagonal::Stored, Diagonal::Unit] {
                let mut options = TriangularSolveOptions::new(side, triangle, diagonal);
                options.block_size = block_size;
                kinds.push(options);
            }
        }
    }
    kinds
}

#[test]
fn the_grid_of_poplibs_passes() {
    let (ramp, mut count) = (|at: usize| 1.0 + (at % 8) as f64 / 8.0, 0);
    for &scalar in TYPES {
        for (order, block_size) in [(5, 4), (5, 5), (8, 4), (8, 8)] {
            for vectors in [1, 2, 3, 8] {
                for options in kinds(block_size) {
                    let mut case = Case::new(scalar, order, vectors, options);
                    case.batch = vec![1, 2];
                    let solved = case.solve(ramp, ramp);
                    case.check(&solved);
                    let limit = if scalar == Scalar::F32 { 1e-5 } else { 1e-2 };
                    let residuals = case.residuals(&solved);
                    assert!(residuals.iter().all(|r| r.0.abs() <= limit), "{case:?}");
                    count += 1;
                }
            }
        }
    }
    assert_eq!(count, 256);
}

#[test]
fn the_batched_cases_of_poplibs_pass() {
    use {Diagonal::*, Side::*, Triangle::*};
    for (scalar, side, triangle, diagonal, limit) in [
        (Scalar::F32, Left, Lower, Unit, 1e-5),
        (Scalar::F32, Left, Upper, Stored, 1e-5),
        (Scalar::F16, Right, Lower, Unit, 2e-2),
        (Scalar::F16, Right, Upper, Stored, 2e-2),
    ] {
        let mut options = TriangularSolveOptions::new(side, triangle, diagonal);
        options.block_size = 4;
        let mut case = Case::new(scalar, 31, 10, options);
        (case.batch, case.layouts) = (vec![4], [Layout::Placed; 2]);
        let (mut a, mut b) = (uniform(1), uniform(2));
        let element = |at: usize| match at / 31 % 31 == at % 31 {
            true => 0.95 + 0.1 * a(),
            false => 0.01 + 0.99 * a(),
        };
        let solved = case.solve(element, |_| 2.0 * b() - 1.0);
        case.check(&solved);
        let residuals = case.residuals(&solved);
        assert!(residuals.iter().all(|r| r.0.abs() <= limit), "{case:?}");
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn odd_shapes_are_solved(
        target in select(&[Target::Ipu1, Target::Ipu2, Target::Ipu21][..]),
        tiles in select(&[1_u32, 4, 16][..]),
        scalar in select(TYPES),
        batch in select(vec![vec![], vec![], vec![1], vec![3], vec![2, 3]]),
        order in prop_oneof![1..6_usize, 1..40_usize],
        vectors in prop_oneof![1..4_usize, 1..30_usize],
        options in prop_oneof![1..20_usize, 4..9_usize, Just(usize::MAX)].prop_flat_map(|size| select(kinds(size))),
        layouts in [select(Layout::ALL), select(Layout::ALL)],
        seed: u64,
    ) {
        let case = Case { target, tiles, scalar, batch, order, vectors, options, layouts };
        case.check(&case.solve_random(seed));
    }
}

#[test]
fn one_equation_is_a_division() {
    for (&scalar, tiles) in TYPES.iter().cycle().zip([1, 1, 4, 4, 16, 16]) {
        for options in kinds(64) {
            let mut case = Case::new(scalar, 1, 1, options);
            case.tiles = tiles;
            let expected = if options.diagonal == Diagonal::Unit {
                3.0
            } else {
                -0.75
            };
            assert_eq!(case.solve(|_| -4.0, |_| 3.0).x, [expected]);
        }
    }
}

#[test]
fn a_system_of_several_default_blocks_is_solved_on_the_whole_chip() {
    for (scalar, options) in [(Scalar::F32, kinds(64)[2]), (Scalar::F16, kinds(64)[4])] {
        let mut case = Case::new(scalar, 193, 7, options);
        case.tiles = 1472;
        let solved = case.solve_random(3);
        case.check(&solved);
        let phases = Vec::from_iter(solved.report.phases.iter().map(|phase| &phase.0));
        assert_eq!(phases, ["solve/load", "solve/substitute", "solve/update"]);
    }
}

#[test]
fn a_matrix_that_takes_a_third_of_one_tile_is_solved_there() {
    for (target, order) in [(Target::Ipu1, 147), (Target::Ipu2, 231)] {
        let mut case = Case::new(Scalar::F32, order, 2, kinds(64)[6]);
        (case.target, case.tiles) = (target, 1);
        case.check(&case.solve_random(4));
    }
}

#[test]
fn planning_ahead_covers_every_depth() {
    for (order, block_size, distinct) in [(64, 64, 0), (65, 64, 1), (64, 4, 4), (77, 3, 7)] {
        for options in kinds(block_size).into_iter().step_by(2) {
            let case = Case::new(Scalar::F16, order, 9, options);
            let (mut graph, [a, b]) = (chip(4), case.shapes());
            let products = ops::triangular_solve_matmuls(case.scalar, &a, &b, &options).unwrap();
            let mut cache = PlanningCache::new();
            cache.preplan(&graph, &products, &options.matmul).unwrap();
            assert_eq!((products.len(), cache.len()), (distinct, distinct));
            let ([a, b], mut program) = (case.operands(&mut graph), Program::new());
            ops::triangular_solve(&mut graph, &mut program, &a, &b, &options, &mut cache).unwrap();
            assert_eq!(cache.len(), distinct);
        }
    }
}

#[test]
fn half_rows_are_not_scaled_out_of_range() {
    // Dividing the second row by its diagonal would give 2^20, which no half holds.
    let (a, b) = ([1.0, 0.0, 1024.0, 1.0 / 1024.0], [32.0, 32768.0 + 32.0]);
    for block_size in [1, 2] {
        let case = Case::new(Scalar::F16, 2, 1, kinds(block_size)[0]);
        assert_eq!(case.solve(|at| a[at], |at| b[at]).x, [32.0, 32768.0]);
    }
}

#[test]
fn a_half_that_overflows_is_nan_and_spares_the_other_vectors() {
    let (a, b) = ([0.25, 0.0, 1.0, 1.0], [1.0, 60000.0, 1.0, 1.0]);
    for block_size in [1, 2] {
        let case = Case::new(Scalar::F16, 2, 2, kinds(block_size)[0]);
        let x = case.solve(|at| a[at], |at| b[at]).x;
        assert_eq!([x[0], x[2]], [4.0, -3.0]);
        assert!(x[1].is_nan() && x[3].is_nan(), "{x:?}");
    }
}

#[test]
fn a_zero_on_the_diagonal_spares_the_unknowns_before_it() {
    for &scalar in TYPES {
        for singular in 0..9 {
            let case = Case::new(scalar, 9, 1, kinds(5)[0]);
            let x = case
                .solve(|at| f64::from(at != 10 * singular), |at| (at + 1) as f64)
                .x;
            assert_eq!(x[..singular], vec![1.0; singular]);
            assert!(x[singular..].iter().all(|x| !x.is_finite()), "{x:?}");
        }
    }
}

#[test]
fn empty_systems_have_empty_solutions() {
    for (batch, order, vectors) in [(0, 3, 2), (2, 0, 2), (2, 3, 0)] {
        let mut case = Case::new(Scalar::F32, order, vectors, kinds(2)[0]);
        (case.batch, case.layouts) = (vec![batch], [Layout::Placed; 2]);
        assert!(case.solve_random(0).x.is_empty());
    }
}

#[test]
#[ignore = "runs the whole chip"]
fn whole_chip_figures() {
    for (scalar, kind, vectors, block_size, tiles) in [
        (Scalar::F32, 0, 1, 64, 1472),
        (Scalar::F32, 0, 1, 32, 1472),
        (Scalar::F32, 0, 1, 64, 16),
        (Scalar::F32, 0, 64, 64, 1472),
        (Scalar::F32, 4, 64, 64, 1472),
        (Scalar::F16, 0, 64, 64, 1472),
    ] {
        let mut case = Case::new(scalar, 1000, vectors, kinds(block_size)[kind]);
        (case.tiles, case.layouts) = (tiles, [Layout::Placed; 2]);
        let solved = case.solve_random(1);
        let (side, error) = (case.options.side, case.check(&solved));
        let (phases, total) = (
            crate::support::phase_cells(&solved.report),
            solved.report.total.cycles().0,
        );
        let system = format!("{scalar} | {side:?} | {vectors} | {block_size} | {tiles}");
        let row = format!("{system} | {phases} | {total} | {error:.1e}");
        crate::support::assert_documented("linear-algebra.md", &row);
    }
}

//! The triangular mask, and the search of a diagonal.

use super::case::{Layout, implied};
use super::{TYPES, kinds};
use crate::support::{chip, expose, load, read, run_clean, seeded, write};
use ipu_host::{Graph, Program, Scalar, Target, ops};
use proptest::prelude::*;
use proptest::sample::select;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_mask_replaces_what_is_not_used(
        tiles in select(&[1_u32, 4, 16][..]),
        scalar in select(TYPES),
        groups in 0..4_usize,
        order in prop_oneof![1..4_usize, 1..24_usize],
        options in select(kinds(1)),
        layout in select(Layout::ALL),
    ) {
        let (mut graph, mut program) = (Graph::new(Target::Ipu2, tiles)?, Program::new());
        let a = layout.variable(&mut graph, scalar, &[groups, order, order]);
        let (triangle, diagonal) = (options.triangle, options.diagonal);
        let masked = ops::triangular_mask(&mut graph, &mut program, &a, triangle, diagonal)?;
        graph.expose(&a)?;
        graph.expose(&masked)?;
        let (given, expected): (Vec<_>, Vec<_>) = (0..a.len())
            .map(|at| match implied(triangle, diagonal, at / order % order, at % order) {
                Some(value) => (f64::NAN, value),
                None => ((at + 2) as f64, (at + 2) as f64),
            })
            .unzip();
        let mut device = load(&graph, program);
        write(&mut device, &a, &given);
        device.run(0)?;
        prop_assert_eq!(read(&device, &masked), expected);
        let kept = read(&device, &a).into_iter().map(f64::is_nan);
        prop_assert!(kept.eq(given.into_iter().map(f64::is_nan)));
    }
}

/// Searches matrices that have these diagonals, and zeros elsewhere.
fn first_zeros(scalar: Scalar, tiles: u32, diagonals: &[Vec<f64>]) -> Vec<u32> {
    let (mut graph, mut program) = (chip(tiles), Program::new());
    let n = diagonals[0].len();
    let a = Layout::Columns.variable(&mut graph, scalar, &[diagonals.len(), 1, n, n]);
    let first = ops::first_zero_on_diagonal(&mut graph, &mut program, &a).unwrap();
    assert_eq!(first.shape(), [diagonals.len(), 1]);
    expose(&mut graph, &[&a, &first]);
    let mut values = vec![0.0; a.len()];
    for (row, value) in diagonals.concat().into_iter().enumerate() {
        values[row * n + row % n] = value;
    }
    let mut device = load(&graph, program);
    write(&mut device, &a, &values);
    run_clean(&mut device);
    device.read(&first).unwrap()
}

#[test]
fn the_first_zero_on_each_diagonal_is_found() {
    let with = |changes: &[(usize, f64)]| {
        let mut diagonal = vec![-2.0; 75];
        changes.iter().for_each(|&(at, value)| diagonal[at] = value);
        diagonal
    };
    let diagonals = [
        with(&[]),
        with(&[(0, 0.0), (74, 0.0)]),
        with(&[(3, f64::NAN), (40, -0.0), (41, 0.0)]),
        with(&[(74, 0.0)]),
    ];
    for &scalar in TYPES {
        for tiles in [1, 4, 16] {
            assert_eq!(
                first_zeros(scalar, tiles, &diagonals),
                [u32::MAX, 0, 40, 74]
            );
        }
        assert_eq!(
            first_zeros(scalar, 4, &[vec![0.0], vec![1.0]]),
            [0, u32::MAX]
        );
        assert_eq!(first_zeros(scalar, 4, &[vec![]]), [u32::MAX]);
    }
}

#[test]
fn a_denormal_is_a_zero_in_float_only() {
    assert_eq!(first_zeros(Scalar::F32, 1, &[vec![1e-37, 1e-40]]), [1]);
    assert_eq!(first_zeros(Scalar::F16, 1, &[vec![1.0, 1e-7]]), [u32::MAX]);
}

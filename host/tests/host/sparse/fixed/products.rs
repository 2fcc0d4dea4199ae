//! Both products on the tiles.

use super::super::patterns::{self, Pattern};
use super::{BLOCKS, Case, TYPES, random};
use crate::support::seeded;
use ipu_host::{Scalar, Target};
use proptest::prelude::*;
use proptest::sample::select;

/// Both types and both products.
fn cases(block: usize, batch: usize) -> impl Iterator<Item = Case> {
    TYPES.into_iter().flat_map(move |scalar| {
        [false, true].map(|sparse_on_right| Case {
            sparse_on_right,
            ..Case::new(scalar, block, batch)
        })
    })
}

fn check_shapes(block: usize) {
    let shapes = [
        ([block, block], 1, 1.0),
        ([64, 64], 32, 1.0),
        ([512, 64], 8, 0.01),
        ([512, 64], 13, 0.1),
    ];
    for (shape, batch, density) in shapes {
        for case in cases(block, batch) {
            Case { runs: 2, ..case }.check(&random(shape, block, density));
        }
    }
}

#[test]
fn elements_are_exact_and_take_new_values() {
    check_shapes(1);
    for case in cases(1, 5) {
        case.check(&random([52, 129], 1, 0.05));
    }
}

#[test]
fn blocks_are_exact_and_take_new_values() {
    [4, 8, 16].into_iter().for_each(check_shapes);
}

#[test]
fn empty_matrices_give_zeros() {
    for (block, shape, batch) in [
        (1, [9, 7], 3),
        (8, [2, 3], 4),
        (1, [0, 4], 2),
        (4, [3, 0], 2),
    ] {
        for case in cases(block, batch) {
            case.check(&Pattern::new("empty", shape, [].into_iter()));
        }
    }
    for case in cases(1, 0) {
        case.check(&random([9, 7], 1, 0.5));
    }
}

#[test]
fn a_corner_is_shared_out_and_the_rest_is_zero() {
    for (block, preprocess) in BLOCKS
        .into_iter()
        .flat_map(|block| [(block, true), (block, false)])
    {
        let pattern = Pattern::corner([256 / block, 192 / block], [48 / block, 32 / block]);
        for mut case in cases(block, 6) {
            (case.tiles, case.options.preprocess) = (12, preprocess);
            let (plan, _) = case.check(&pattern);
            assert!(
                plan.most_entries <= plan.entries / 2 || plan.n_splits > 1,
                "{plan}"
            );
            assert_eq!(plan.light_rows != 0, preprocess);
        }
    }
}

#[test]
fn a_permutation_that_is_its_own_inverse_is_undone() {
    for case in cases(1, 4) {
        let (plan, _) = case.check(&Pattern::new("one swap", [2, 2], [[1, 1]].into_iter()));
        assert_eq!((plan.light_rows, plan.light_columns), (1, 1));
    }
}

#[test]
fn forced_bands_and_splits_are_used() {
    for (block, bands, splits) in [(1, 1, 1), (1, 5, 3), (1, 128, 1), (1, 2, 6), (4, 7, 2)] {
        for mut case in cases(block, 24) {
            case.tiles = if bands > 100 { 16 } else { 4 };
            (case.options.bands, case.options.n_splits) = (Some(bands), Some(splits));
            let (plan, report) = case.check(&random([160, 160], block, 0.2));
            assert_eq!((plan.bands, plan.n_splits), (bands, splits));
            let summed = report.steps.iter().any(|(name, _)| name == "static/sum");
            assert_eq!(summed, bands > 1);
        }
    }
}

#[test]
fn one_tile_takes_more_than_its_offsets_reach() {
    for (target, block, shape, batch) in [
        (Target::Ipu2, 1, [6, 1500], 16),
        (Target::Ipu1, 1, [1, 4500], 1),
        (Target::Ipu2, 16, [320, 320], 2),
    ] {
        let case = Case {
            target,
            tiles: 1,
            ..Case::new(Scalar::F32, block, batch)
        };
        case.check(&random(shape, block, 1.0));
    }
}

#[test]
fn the_search_beats_the_plainest_partition() {
    let (pattern, mut case) = (random([512, 512], 1, 0.05), Case::new(Scalar::F32, 1, 16));
    case.tiles = 128;
    let (plan, searched) = case.check(&pattern);
    assert!(
        plan.most_entries * plan.tiles < plan.entries * plan.n_splits * 5 / 4,
        "{plan}"
    );
    (case.options.bands, case.options.n_splits) = (Some(1), Some(1));
    assert!(searched.total.cycles() < case.check(&pattern).1.total.cycles());
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_product_is_exact(
        (scalar, block) in (select(&TYPES), select(&[1, 1, 1, 4, 8, 16])),
        (target, tiles) in (select(&[Target::Ipu1, Target::Ipu2, Target::Ipu21]), 1..20_u32),
        (rows, columns, batch) in (16..100_usize, 16..100_usize, 1..40_usize),
        density in select(&[0.005, 0.05, 0.3, 1.0]),
        (sparse_on_right, plain, preprocess) in any::<(bool, bool, bool)>(),
        (bands, n_splits) in (prop::option::of(1..9_usize), prop::option::of(1..6_usize)),
    ) {
        let mut case = Case { target, tiles, sparse_on_right, plain, ..Case::new(scalar, block, batch) };
        case.options.preprocess = preprocess;
        (case.options.bands, case.options.n_splits) = (bands, n_splits);
        case.check(&random([rows, columns], block, density));
    }
}

#[test]
#[ignore = "reads IPU_SHARED"]
fn real_patterns_are_exact() {
    let patterns = patterns::real();
    assert!(!patterns.is_empty());
    for (pattern, block) in patterns
        .iter()
        .flat_map(|pattern| BLOCKS.map(|block| (pattern, block)))
    {
        for case in cases(block, 5) {
            Case { tiles: 64, ..case }.check(pattern);
        }
    }
}

#[test]
fn a_large_matrix_runs_on_the_whole_chip() {
    let case = Case {
        tiles: 1472,
        ..Case::new(Scalar::F32, 1, 64)
    };
    let (plan, _) = case.check(&random([4096, 4096], 1, 0.01));
    assert!(plan.tiles > 1400, "{plan}");
}

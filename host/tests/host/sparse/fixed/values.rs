//! Banded values, and the way back.

use super::super::patterns::Pattern;
use super::{BLOCKS, Case, TYPES, random};
use crate::support::{chip, seeded};
use ipu_host::Scalar;
use proptest::prelude::*;
use proptest::sample::select;

fn round_trip(case: Case, pattern: &Pattern) -> Vec<f32> {
    let coo = pattern.numbered(case.block);
    let product = case.plan(&chip(case.tiles), &coo).unwrap();
    let banded = product.banded_values(&coo).unwrap();
    assert_eq!(product.banded_values(&coo.to_csr()).unwrap(), banded);
    assert_eq!(product.banded_values(&coo.to_csc()).unwrap(), banded);
    assert_eq!(product.to_coo(&banded).unwrap(), coo);
    assert_eq!(product.to_csr(&banded).unwrap(), coo.to_csr());
    assert_eq!(product.to_csc(&banded).unwrap(), coo.to_csc());
    banded
}

#[test]
fn round_trips_are_exact() {
    for (shape, density) in [([128, 112], 0.5), ([32, 512], 0.1)] {
        for (scalar, block) in TYPES
            .into_iter()
            .flat_map(|scalar| BLOCKS.map(|block| (scalar, block)))
        {
            round_trip(Case::new(scalar, block, 16), &random(shape, block, density));
        }
    }
}

#[test]
fn values_go_by_band_and_row_and_column() {
    let mut case = Case::new(Scalar::F32, 1, 2);
    case.options.bands = Some(2);
    let full = Pattern::corner([2, 4], [2, 4]);
    assert_eq!(round_trip(case, &full), [0., 1., 4., 5., 2., 3., 6., 7.]);
    case.sparse_on_right = true;
    assert_eq!(round_trip(case, &full), [0., 1., 2., 3., 4., 5., 6., 7.]);
}

#[test]
fn light_rows_go_last() {
    let entries = (0..30).map(|column| [1, column]).chain([[0, 3]]);
    let pattern = Pattern::new("a light row", [2, 30], entries);
    let mut case = Case::new(Scalar::F32, 1, 2);
    case.options.bands = Some(1);
    assert_eq!(round_trip(case, &pattern)[30], 0.0);
    case.options.preprocess = false;
    assert_eq!(round_trip(case, &pattern)[0], 0.0);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn any_round_trip_is_exact(
        (scalar, block, tiles) in (select(&TYPES), select(&BLOCKS), 1..50_u32),
        (rows, columns, density) in (0..130_usize, 0..130_usize, 0.0..1.0_f64),
        (sparse_on_right, preprocess) in any::<(bool, bool)>(),
        bands in prop::option::of(1..=128_usize),
    ) {
        let mut case = Case { tiles, sparse_on_right, ..Case::new(scalar, block, 8) };
        (case.options.bands, case.options.preprocess) = (bands, preprocess);
        round_trip(case, &random([rows, columns], block, density.powi(3)));
    }
}

//! The dynamic partitioner: its layout, its balancing, and the way back.

use super::patterns::Pattern;
use crate::support::{refused, seeded};
use ipu_host::Scalar;
use ipu_host::ops::sparse::{
    Buckets, Capacity, Coo, Geometry, Partitioner, PartitionerOptions, SparseError, Xyz,
};
use proptest::prelude::*;

fn listed(shape: [usize; 2], entries: &[[usize; 2]], block: usize) -> Coo<f32> {
    Pattern::new("listed", shape, entries.iter().copied()).numbered(block)
}

/// A geometry in float whose buckets hold the matrix without spills.
fn roomy(
    matrix: &Coo<f32>,
    batch: usize,
    splits: [usize; 3],
    adjust: impl Fn(&mut Geometry),
) -> Geometry {
    let ([x, y], [px, py, pz]) = (matrix.shape(), splits);
    let mut geometry = Geometry::new(
        Scalar::F32,
        matrix.block(),
        Xyz::new(x, y, batch),
        Xyz::new(px, py, pz),
    );
    adjust(&mut geometry);
    geometry.capacity = Partitioner::capacity_without_spills(&geometry, matrix).unwrap();
    geometry
}

fn all_passes_separate(geometry: &mut Geometry) {
    (
        geometry.passes.grad_a,
        geometry.passes.grad_w,
        geometry.shared_buckets,
    ) = (true, true, false);
}

fn plain(geometry: Geometry) -> Partitioner {
    Partitioner::new(geometry, PartitionerOptions::default()).unwrap()
}

#[track_caller]
fn round_trip(geometry: Geometry, options: PartitionerOptions, matrix: &Coo<f32>) -> Buckets<f32> {
    let partitioner = Partitioner::new(geometry, options).unwrap();
    let buckets = partitioner.partition(matrix).unwrap();
    assert_eq!(
        &partitioner
            .to_coo(&buckets.meta_info, &buckets.values)
            .unwrap(),
        matrix
    );
    assert!(geometry.capacity.holds(buckets.statistics.fullest()));
    buckets
}

#[track_caller]
fn assert_words(found: &[u16], expected: &str) {
    let mut expected = Vec::from_iter(
        expected
            .split([' ', '|'])
            .filter_map(|word| word.parse::<u16>().ok()),
    );
    expected.resize(found.len().max(expected.len()), 0);
    assert_eq!(found, expected);
}

#[test]
fn elements_have_the_layout_of_poplibs() {
    let matrix = listed([2, 2], &[[0, 0], [0, 1], [1, 1]], 1);
    let buckets = plain(roomy(&matrix, 2, [1, 1, 1], |_| ()))
        .partition(&matrix)
        .unwrap();
    assert_words(
        &buckets.meta_info,
        "1 1 1 | 1 | 1 0 0 3 26 2 1 19 2 | 0 2 0 0 10 | 2 2 0 0 9 | 0 2 0 8 | 1 1 8 | 0",
    );
    assert_eq!(buckets.values, [0.0, 1.0, 2.0, 0.0]);
    assert_eq!(buckets.statistics.used[0].forward, 27);
}

#[test]
fn grad_w_and_separate_grad_a_have_the_layout_of_poplibs() {
    let matrix = listed([2, 4], &[[0, 2], [0, 3], [1, 2]], 1);
    let geometry = roomy(&matrix, 2, [1, 2, 1], all_passes_separate);
    let words = plain(geometry).partition(&matrix).unwrap().meta_info;
    assert_words(&words[geometry.forward_words(0)], "0");
    assert_words(
        &words[geometry.forward_words(1)],
        "2 0 1 3 39 2 1 32 2 | 0 2 0 0 23 | 2 2 0 0 22 | 3 | 0 12 0 1 | 1 8 1 1 | 2 8 0 1 | 0 2 0 8 | 1 1 0 | 0",
    );
    assert_words(
        &words[geometry.grad_a_words(1)],
        "2 1 0 3 29 2 1 19 2 | 0 2 0 0 10 | 0 2 0 0 11 | 0 2 0 0 8 8 | 1 1 4 0 | 0",
    );
}

#[test]
fn blocks_have_the_layout_of_poplibs() {
    let matrix = listed([2, 2], &[[0, 0], [0, 1], [1, 1]], 4);
    let geometry = roomy(&matrix, 2, [1, 1, 1], all_passes_separate);
    let buckets = plain(geometry).partition(&matrix).unwrap();
    assert_words(
        &buckets.meta_info,
        "1 1 1 | 1 | 1 0 0 48 26 1 3 | 0 12 0 1 | 16 8 1 1 | 32 8 0 1 | 0 1 0 4 | 4 0 4 | 0",
    );
    assert_eq!(buckets.values, matrix.values());
}

#[test]
fn workers_share_the_batch_of_a_lone_row() {
    let matrix = listed([1, 1], &[[0, 0]], 1);
    let words = plain(roomy(&matrix, 5, [1, 1, 1], |_| ()))
        .partition(&matrix)
        .unwrap()
        .meta_info;
    assert_words(
        &words[4..],
        "1 0 0 1 27 6 0 24 3 | 0 2 0 0 15 | 0 2 2 0 10 | 0 2 4 0 5 | 0 1 0 | 0",
    );
}

#[test]
fn the_partitioner_grid_of_poplibs_round_trips_in_every_format() {
    for (side, batch, block) in [(100, 8, 1), (100, 8, 4), (1000, 16, 1), (1000, 16, 4)] {
        for density in [0.1, 0.05] {
            let blocks = side / block;
            let count = (density * (blocks * blocks) as f64) as usize;
            let coo = Pattern::random([blocks; 2], count, 7).numbered(block);
            let (csr, csc) = (coo.to_csr(), coo.to_csc());
            for case in 0..16 {
                let [px, py, pz, tight] = [0, 1, 2, 3].map(|bit| case >> bit & 1);
                let splits = Xyz::new([2, 7][px], [2, 7][py], [2, 4][pz]);
                let mut geometry =
                    Geometry::new(Scalar::F32, block, Xyz::new(side, side, batch), splits);
                geometry.capacity = geometry.default_capacity(density, [0.1, 0.001][tight]);
                let options = PartitionerOptions::default();
                geometry.capacity =
                    Partitioner::capacity_with_spills(&geometry, options, &coo).unwrap();
                let buckets = round_trip(geometry, options, &coo);
                let (partitioner, words, values) =
                    (plain(geometry), &buckets.meta_info, &buckets.values);
                assert!(partitioner.partition(&csr).unwrap() == buckets);
                assert!(partitioner.partition(&csc).unwrap() == buckets);
                assert!(partitioner.to_csr(words, values).unwrap() == csr);
                assert!(partitioner.to_csc(words, values).unwrap() == csc);
            }
        }
    }
}

/// Buckets of 8 values on a 3x3x2 grid of 8x8 rectangles, and some full rows in the last rectangle.
fn full_rows(rows: usize) -> (Geometry, Coo<f32>) {
    let matrix = Pattern::corner([24, 24], [rows, 8]).numbered(1);
    let mut geometry = roomy(&matrix, 4, [3, 3, 2], |_| ());
    (geometry.capacity.values, geometry.capacity.forward) = (8, 200);
    (geometry, matrix)
}

fn spills(buckets: &Buckets<f32>) -> [usize; 3] {
    let spills = buckets.statistics.spills;
    [spills.z, spills.y, spills.x]
}

#[test]
fn a_spill_stays_in_its_rectangle_if_it_can() {
    // Each bucket is dealt 60 entries: as 60 rows they take 219 words, and as one row 101.
    let entries = Vec::from_iter((0..60).flat_map(|at| [[at, 0], [60, at]]));
    let matrix = listed([61, 120], &entries, 1);
    let mut geometry = roomy(&matrix, 4, [1, 2, 2], |_| ());
    (geometry.capacity.values, geometry.capacity.forward) = (80, 1 + 39 + 50 * 3);
    let buckets = round_trip(geometry, PartitionerOptions::default(), &matrix);
    assert_eq!(spills(&buckets), [10, 0, 0]);
    assert_eq!(buckets.meta_info[..4], [1, 1, 2, 1]);
}

#[test]
fn spills_go_to_the_nearest_rectangles_below() {
    for (rows, expected, opening) in [
        (2, [0, 0, 0], [1, 1, 2, 0b01, 0]),
        (4, [0, 16, 0], [1, 2, 2, 0b01, 0]),
        (6, [0, 32, 0], [1, 3, 2, 0b01, 0]),
        (8, [0, 32, 16], [2, 3, 2, 0b11, 0]),
    ] {
        let (geometry, matrix) = full_rows(rows);
        let buckets = round_trip(geometry, PartitionerOptions::default(), &matrix);
        assert_eq!(spills(&buckets), expected);
        assert_eq!(buckets.meta_info[..5], opening);
        let holds_one = |bucket| buckets.meta_info[geometry.forward_words(bucket).start] == 9;
        assert!((0..18).all(|bucket| holds_one(bucket) == (bucket >= 18 - rows)));
    }
}

#[test]
fn rows_are_split_when_no_bucket_takes_them_whole() {
    let (mut geometry, matrix) = full_rows(2);
    geometry.capacity.values = 3;
    let buckets = round_trip(geometry, PartitionerOptions::default(), &matrix);
    assert_eq!(buckets.statistics.sub_groups, 7);
    // The first row fills both buckets of the rectangle, and the other 10 entries leave it.
    assert_eq!(spills(&buckets), [3, 10, 0]);
}

#[test]
fn without_optimising_for_speed_the_emptiest_bucket_is_filled() {
    let matrix = listed([3, 3], &[[1, 0], [2, 0], [2, 1], [2, 2]], 1);
    let mut geometry = roomy(&matrix, 2, [3, 1, 1], |_| ());
    (geometry.capacity.values, geometry.capacity.forward) = (2, 200);
    for (nearest, expected) in [(true, [0, 2, 2]), (false, [1, 1, 2])] {
        let mut options = PartitionerOptions::default();
        options.optimise_for_speed = nearest;
        let used = round_trip(geometry, options, &matrix).statistics.used;
        assert_eq!(
            Vec::from_iter(used.iter().map(|used| used.values)),
            expected
        );
    }
}

#[test]
fn forced_spills_leave_nothing_at_home_unless_there_is_no_other_bucket() {
    let matrix = Pattern::corner([4, 4], [4, 4]).numbered(1);
    let mut options = PartitionerOptions::default();
    options.force_spills = true;
    for (splits, expected, triplet) in [
        ([1, 1, 1], [0, 0, 0], [1, 1, 1]),
        ([2, 2, 2], [16, 0, 0], [1, 1, 2]),
        ([1, 4, 1], [0, 16, 0], [1, 4, 1]),
        ([4, 2, 1], [0, 8, 8], [4, 2, 1]),
    ] {
        let buckets = round_trip(roomy(&matrix, 4, splits, |_| ()), options, &matrix);
        assert_eq!(spills(&buckets), expected);
        assert_eq!(buckets.meta_info[..3], triplet);
    }
}

#[test]
fn actual_worker_costs_fit_a_bucket_to_the_word() {
    let matrix = listed([2, 2], &[[0, 0], [0, 1], [1, 1]], 1);
    let mut geometry = roomy(&matrix, 2, [1, 1, 1], |_| ());
    geometry.capacity.forward = 27;
    assert!(matches!(
        plain(geometry).partition(&matrix),
        Err(SparseError::Overflow { unplaced: 3, .. })
    ));
    let mut options = PartitionerOptions::default();
    options.actual_worker_costs = true;
    round_trip(geometry, options, &matrix);
}

#[test]
fn overflow_says_how_much_more_room_is_needed() {
    let (mut geometry, matrix) = full_rows(8);
    geometry.capacity.values = 2;
    let error = plain(geometry).partition(&matrix).unwrap_err();
    let message = error.to_string();
    assert!(
        message.contains("by 28 values: each needs 2 more values (4, not 2);"),
        "{message}"
    );
    let SparseError::Overflow { needed, .. } = error else {
        panic!("{error}")
    };
    geometry.capacity = needed;
    round_trip(geometry, PartitionerOptions::default(), &matrix);
}

#[test]
fn the_dense_fallback_holds_the_transpose() {
    let matrix = listed([2, 3], &[[0, 0], [0, 2], [1, 0], [1, 1]], 1);
    let geometry = roomy(&matrix, 2, [2, 1, 1], |geometry| geometry.dense = true);
    let buckets = round_trip(geometry, PartitionerOptions::default(), &matrix);
    assert_eq!(buckets.values, [0.0, 2.0, 0.0, 3.0, 1.0, 0.0]);
}

#[test]
fn large_blocks_are_cut_for_the_kernels_and_joined_again() {
    let cuts = [
        (Scalar::F16, 32),
        (Scalar::F32, 16),
        (Scalar::F16, 12),
        (Scalar::F32, 6),
    ];
    assert_eq!(
        cuts.map(|(scalar, block)| Geometry::kernel_block(scalar, block)),
        [16, 8, 4, 1]
    );
    let matrix = listed([3, 2], &[[0, 1], [2, 0]], 16);
    let geometry = roomy(&matrix.with_block(8).unwrap(), 4, [2, 3, 1], |geometry| {
        geometry.matrix_block = 16
    });
    round_trip(geometry, PartitionerOptions::default(), &matrix);
    refused(
        plain(geometry).partition(&matrix.with_block(4).unwrap()),
        "blocks of 4, and the buckets of 8",
    );
    refused(
        plain(geometry).partition(&matrix.transpose()),
        "is 32x48, and the buckets are for 48x32",
    );
}

#[test]
fn impossible_geometries_are_refused() {
    let refuses = |spoil: fn(&mut Geometry), expected: &str| {
        let (mut geometry, _) = full_rows(1);
        spoil(&mut geometry);
        refused(
            Partitioner::new(geometry, PartitionerOptions::default()),
            expected,
        );
    };
    refuses(
        |geometry| geometry.splits.y = 0,
        "0 parts of 8 do not cover the 24 of Y",
    );
    refuses(|geometry| geometry.splits.x = usize::MAX, "1472 tiles");
    refuses(|geometry| geometry.z_grain = 0, "grain 0");
    refuses(|geometry| geometry.block = 2, "not 1, 4, 8 or 16");
    refuses(
        |geometry| geometry.scalar = Scalar::U32,
        "not float or half",
    );
    refuses(
        |geometry| geometry.part.z = 4096,
        "a column's byte offset would reach 114688",
    );
    refuses(|geometry| geometry.capacity.forward = 65536, "16 bits");
    refuses(
        |geometry| geometry.capacity = Capacity::default(),
        "end marker",
    );
    refuses(all_passes_separate, "GradA has 0 words");
}

#[test]
fn a_changed_word_is_an_error_or_moves_one_entry() {
    for block in [1, 4] {
        let matrix = Pattern::random([6, 6], 14, 1).numbered(block);
        let partitioner = plain(roomy(&matrix, 4, [2, 1, 1], |geometry| {
            geometry.passes.grad_w = true
        }));
        let Buckets {
            meta_info, values, ..
        } = partitioner.partition(&matrix).unwrap();
        for (at, &word) in meta_info.iter().enumerate() {
            for other in [
                0,
                1,
                2,
                word ^ 1,
                word ^ 4,
                word ^ 16,
                word + 7,
                100,
                u16::MAX,
            ] {
                let mut changed = meta_info.clone();
                changed[at] = other;
                match partitioner.to_coo(&changed, &values) {
                    Ok(read) => {
                        assert_eq!(read == matrix, other == word, "word {at} as {other}");
                        assert_eq!(read.values().len(), matrix.values().len());
                    }
                    Err(error) => assert!(matches!(error, SparseError::Corrupt { .. }), "{error}"),
                }
            }
        }
    }
}

#[test]
fn corruption_is_named() {
    let matrix = listed([2, 2], &[[0, 0], [0, 1], [1, 1]], 1);
    let partitioner = plain(roomy(&matrix, 2, [1, 1, 1], |_| ()));
    let Buckets {
        meta_info, values, ..
    } = partitioner.partition(&matrix).unwrap();
    for (at, word, expected) in [
        (0, 2, "word 0 is 2, where the other words call for 1"),
        (
            4,
            2,
            "word 4, in bucket 0, is 2, and the last sub-group id is 1",
        ),
        (
            8,
            25,
            "word 8, in bucket 0, is 25, where the other words call for 26",
        ),
        (
            23,
            2,
            "word 23, in bucket 0, is 2, which is row 2 of a rectangle that has 2",
        ),
        (
            24,
            900,
            "word 24, in bucket 0, is 900, which leads past the end",
        ),
        (
            26,
            4,
            "word 26, in bucket 0, is 4, and a column is a multiple of 8",
        ),
        (
            26,
            0,
            "word 26, in bucket 0, is 0, which repeats row 0, column 0 of word 25",
        ),
    ] {
        let mut changed = meta_info.clone();
        changed[at] = word;
        refused(partitioner.to_coo(&changed, &values), expected);
    }
    assert!(matches!(
        partitioner.to_coo(&meta_info[1..], &values),
        Err(SparseError::Length { .. })
    ));
    assert!(matches!(
        partitioner.to_coo(&meta_info, &values[1..]),
        Err(SparseError::Length { .. })
    ));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_pattern_round_trips_in_the_capacity_found_for_it(
        (block, shape) in (prop::sample::select(vec![1_usize, 1, 1, 4, 8, 16]), [1..24_usize, 1..24]),
        (splits, batch) in ([1..5_usize, 1..5, 1..4], 1..40_usize),
        (places, corner) in (prop::collection::vec([0..24_usize, 0..24], 0..120), [1..24_usize, 1..24]),
        switches in any::<[bool; 7]>(),
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..70_u16), 1..6),
    ) {
        let places = places.iter().map(|at| [0, 1].map(|axis| at[axis] % corner[axis] % shape[axis]));
        let matrix = Pattern::new("any", shape, places).numbered(block);
        let mut options = PartitionerOptions::default();
        [options.optimise_for_speed, options.force_spills, options.actual_worker_costs, _, _, _, _] = switches;
        let mut geometry = roomy(&matrix, batch, splits, |geometry| {
            [_, _, _, geometry.passes.grad_a, geometry.passes.grad_w, geometry.shared_buckets, geometry.dense] = switches;
        });
        let at_ease = round_trip(geometry, options, &matrix);
        prop_assert!(options.force_spills || spills(&at_ease) == [0; 3]);

        geometry.capacity = Capacity::default();
        geometry.capacity = Partitioner::capacity_with_spills(&geometry, options, &matrix).unwrap();
        let Buckets { mut meta_info, values, .. } = round_trip(geometry, options, &matrix);
        for (at, word) in damage {
            *at.get_mut(&mut meta_info) = word;
        }
        let read = plain(geometry).to_coo(&meta_info, &values);
        prop_assert!(matches!(read, Ok(_) | Err(SparseError::Corrupt { .. })), "{:?}", read);
    }
}

#[test]
#[ignore = "partitions 1.7 million entries"]
fn the_buckets_of_a_whole_chip_hold_the_matrix() {
    let count = 4096 * 4096 / 10;
    for pattern in [
        Pattern::random([4096; 2], count, 1),
        Pattern::corner([4096; 2], [1295; 2]),
    ] {
        let matrix = pattern.numbered(1);
        let mut geometry = roomy(&matrix, 64, [23, 32, 2], |_| ());
        geometry.capacity = geometry.default_capacity(0.1, 0.3);
        let partitioner = plain(geometry);
        let buckets = partitioner.partition(&matrix).unwrap();
        let read = partitioner.to_coo(&buckets.meta_info, &buckets.values);
        assert!(read.unwrap() == matrix, "{}", pattern.name);
    }
}

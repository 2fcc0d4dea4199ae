//! The three host formats, against matrices written out by hand, dense arrays and `sprs`.

use crate::support::{refused, seeded};
use ipu_host::ops::sparse::{Coo, Csc, Csr};
use proptest::prelude::*;
use sprs::{CsMat, TriMat};

fn counting(count: usize) -> Vec<f32> {
    (1..=count).map(|value| value as f32).collect()
}

#[test]
fn entries_are_sorted_and_summed_and_zeros_stay() {
    let triplets = [
        (2, 1, 4.0),
        (0, 3, 1.0),
        (0, 0, 0.0),
        (2, 1, -4.0),
        (0, 3, 2.0),
        (2, 0, 5.0),
    ];
    let coo = Coo::from_triplets([3, 4], triplets).unwrap();
    assert_eq!(coo.row_indices(), [0, 0, 2, 2]);
    assert_eq!(coo.column_indices(), [0, 3, 0, 1]);
    assert_eq!(coo.values(), [0.0, 3.0, 5.0, 0.0]);

    let values = vec![1.0, 0.0, 2.0, 0.0, 5.0];
    let csr = Csr::new([3, 4], 1, vec![0, 3, 3, 5], vec![3, 0, 3, 1, 0], values).unwrap();
    assert_eq!(csr.row_pointers(), [0, 2, 2, 4]);
    assert_eq!(csr.to_coo(), coo);

    let csc = csr.to_csc();
    assert_eq!(csc.column_pointers(), [0, 2, 3, 3, 4]);
    assert_eq!(csc.row_indices(), [0, 2, 2, 0]);
    assert_eq!(csc.values(), [0.0, 5.0, 0.0, 3.0]);
}

#[test]
fn block_pointers_count_values_and_blocks_stay_row_major() {
    let csc = Csc::new([8, 12], 4, vec![0, 16, 16, 32], vec![4, 0], counting(32)).unwrap();
    let csr = csc.to_csr();
    assert_eq!(csr.row_pointers(), [0, 16, 32]);
    assert_eq!(csr.column_indices(), [8, 0]);
    assert_eq!(csr.values()[..5], [17.0, 18.0, 19.0, 20.0, 21.0]);
    let dense = csr.to_coo().to_dense();
    assert_eq!(
        [dense[12 + 8], dense[4 * 12 + 1], dense[4 * 12 + 4]],
        [21.0, 2.0, 0.0]
    );
    assert_eq!(csr.transpose().values()[..5], [1.0, 5.0, 9.0, 13.0, 2.0]);
}

#[test]
fn elements_are_covered_by_blocks_and_the_shape_grows() {
    let elements = Coo::from_triplets([5, 7], [(1, 2, 1.0), (3, 0, 2.0), (4, 6, 3.0)]).unwrap();
    let blocks = elements.with_block(4).unwrap();
    assert_eq!(blocks.shape(), [8, 8]);
    assert_eq!(
        [blocks.row_indices(), blocks.column_indices()],
        [[0, 4], [0, 4]]
    );
    let mut expected = [0.0; 32];
    (expected[6], expected[12], expected[18]) = (1.0, 2.0, 3.0);
    assert_eq!(blocks.values(), expected);
}

#[test]
fn errors_name_the_entry() {
    let coo = |shape, block, rows: &[usize], columns: &[usize], values| {
        Coo::new(
            shape,
            block,
            rows.to_vec(),
            columns.to_vec(),
            counting(values),
        )
    };
    refused(
        coo([4, 8], 1, &[0, 4], &[0, 0], 2),
        "entry 1 is in row 4, and the matrix has 4 rows",
    );
    refused(coo([4, 8], 1, &[0], &[8], 1), "entry 0 is in column 8");
    refused(
        coo([4, 8], 4, &[0, 0], &[0, 2], 32),
        "entry 1 starts in column 2",
    );
    refused(
        coo([4, 8], 4, &[0], &[0], 15),
        "15 values, and there must be 16",
    );
    refused(coo([4, 8], 1, &[0], &[], 1), "0 column indices");
    refused(
        coo([4, 6], 4, &[], &[], 0),
        "not a whole number of 4x4 blocks",
    );
    refused(coo([4, 8], 0, &[], &[], 0), "block size is 0");
    refused(coo([usize::MAX, 8], 1, &[], &[], 0), "at most");
    refused(
        coo([4, 8], 1, &[], &[], 0).unwrap().with_block(usize::MAX),
        "block size",
    );

    for (pointers, expected) in [
        (
            &[0, 32, 16, 32][..],
            "pointer 2 is 16, less than the 32 before it",
        ),
        (
            &[16, 16, 16, 32],
            "pointer 0 is 16, and the first must be 0",
        ),
        (
            &[0, 1, 2, 32],
            "pointer 1 is 1, which is not a multiple of the 16",
        ),
        (
            &[0, 48, 48, 48],
            "pointer 1 is 48, and there are only 32 values",
        ),
        (&[0, 16, 16, 16], "pointer 3 is 16, and the last must be"),
        (&[], "pointers, and there must be 4"),
    ] {
        refused(
            Csr::new([12, 8], 4, pointers.to_vec(), vec![0, 4], counting(32)),
            expected,
        );
        refused(
            Csc::new([8, 12], 4, pointers.to_vec(), vec![0, 4], counting(32)),
            expected,
        );
    }
    refused(
        Csc::new([2, 1], 1, vec![0, 2], vec![0, 2], counting(2)),
        "entry 1 is in row 2",
    );
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn every_conversion_keeps_the_matrix(
        block in prop::sample::select(vec![1_usize, 4, 8, 16]),
        (height, width) in (1..5_usize, 1..5_usize),
        places in prop::collection::vec((0..4_usize, 0..4_usize), 0..8),
    ) {
        let (shape, area) = ([height * block, width * block], block * block);
        let (rows, columns): (Vec<_>, Vec<_>) =
            places.iter().map(|(row, column)| (row % height * block, column % width * block)).unzip();
        let values = counting(places.len() * area);
        let mut theirs = TriMat::new(shape.into());
        for (at, &value) in values.iter().enumerate() {
            let (entry, within) = (at / area, at % area);
            theirs.add_triplet(rows[entry] + within / block, columns[entry] + within % block, value);
        }
        let (by_row, by_column): (CsMat<f32>, CsMat<f32>) = (theirs.to_csr(), theirs.to_csc());

        let coo = Coo::new(shape, block, rows, columns, values).unwrap();
        prop_assert_eq!(coo.to_dense(), Vec::from_iter(by_row.to_dense()));
        prop_assert_eq!(&CsMat::from(&coo.to_csr()), &by_row);
        prop_assert_eq!(&CsMat::from(&coo.to_csc()), &by_column);
        prop_assert_eq!(&TriMat::from(&coo).to_csr(), &by_row);
        prop_assert_eq!(CsMat::from(&coo.to_csr().transpose()), by_column.clone().transpose_into());
        prop_assert_eq!(&coo.to_csc().to_csr().to_coo(), &coo);

        let elements = coo.with_block(1).unwrap();
        prop_assert_eq!(&Coo::try_from(&theirs).unwrap(), &elements);
        prop_assert_eq!(Csr::try_from(&by_column).unwrap(), elements.to_csr());
        prop_assert_eq!(Csc::try_from(&by_row).unwrap(), elements.to_csc());
        let finer = coo.to_csc().with_block(block.min(4)).unwrap();
        prop_assert_eq!(finer.with_block(block).unwrap().to_coo(), coo);
    }
}

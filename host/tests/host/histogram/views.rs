//! Any view on any mapping.

use super::*;
use crate::support::run_clean;
use proptest::prelude::*;
use proptest::sample::select;

/// The elements of a view, as the host reads them.
fn elements(bench: &mut Bench, view: &Tensor) -> Vec<f32> {
    bench.graph.expose(view).unwrap();
    let device = load(&bench.graph, Program::new());
    match view.scalar() {
        Scalar::F16 => device
            .read::<f16>(view)
            .unwrap()
            .into_iter()
            .map(f32::from)
            .collect(),
        _ => device.read(view).unwrap(),
    }
}

fn view(matrix: &Tensor, shape: u8, cut: usize) -> ipu_host::Result<Tensor> {
    let (rows, width) = (matrix.shape()[0], matrix.shape()[1]);
    let cut = cut % (width + 1);
    match shape {
        0 => Ok(matrix.clone()),
        1 => matrix.transpose(),
        2 => matrix.slice(1, cut..),
        3 => matrix.flatten().slice(0, cut..),
        4 => matrix.step_by(1, 1 + cut % 3),
        5 => matrix.step_by(0, 2),
        6 => matrix.slice(1, ..cut)?.broadcast(&[3, rows, cut]),
        7 => Tensor::concat(&[matrix.slice(1, cut..)?, matrix.clone()], 1),
        _ => Tensor::concat(&[matrix.step_by(1, 2)?.flatten(), matrix.flatten()], 0),
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn views_on_scattered_tiles(
        (target, tiles) in (select(Target::ALL), select(&[1_u32, 4, 16][..])),
        (scalar, absolute) in (select(&TYPES[..]), any::<bool>()),
        (rows, width) in (1..9_usize, prop_oneof![1..12_usize, 1..700_usize]),
        (shape, cut) in (0..9_u8, 0..1000_usize),
        (levels, grain, seed) in (0..15_usize, prop_oneof![1..9_usize, 1..2000_usize], any::<u64>()),
    ) {
        let (mut bench, len) = (Bench::new(target, tiles, scalar), rows * width);
        let vector = bench.vector(&samples(seed, len));
        for (start, tile) in (0..len).step_by(grain).zip(noise(seed, len)) {
            let piece = vector.slice(0, start..len.min(start + grain)).unwrap();
            bench.graph.set_tile(&piece, TileId(tile % tiles)).unwrap();
        }
        let input = view(&vector.reshape(&[rows, width]).unwrap(), shape, cut).unwrap();
        let data = elements(&mut bench, &input);
        bench.check(&input, &data, &sample_levels(seed, levels), absolute);
    }
}

#[test]
fn only_levels_and_counts_leave_their_tiles() {
    for scalar in TYPES {
        for step in [1, 3] {
            let mut bench = Bench::new(Target::Ipu2, 4, scalar);
            let matrix = bench
                .vector(&samples(3, 8 * 6400))
                .reshape(&[8, 6400])
                .unwrap();
            let input = matrix.slice(1, 1..6000).unwrap().step_by(1, step).unwrap();
            let data = elements(&mut bench, &input);
            let report = bench.check(&input, &data, &sample_levels(3, 4), false);
            // Each tile gets four levels, and sends at most six rows of five counts.
            assert!(report.total.exchanged_bytes <= 4 * 4 * (4 + 6 * 5));
        }
    }
}

#[test]
fn a_strided_view_of_a_full_tile_is_gathered_in_passes() {
    for (scalar, len) in [(Scalar::F32, 140_000), (Scalar::F16, 280_002)] {
        let (mut bench, values) = (Bench::new(Target::Ipu2, 1, scalar), samples(4, len));
        let input = bench.vector(&values).step_by(0, 2).unwrap();
        let data: Vec<_> = values.into_iter().step_by(2).collect();
        bench.check(&input, &data, &sample_levels(4, 3), true);
    }
}

#[test]
fn a_broadcast_is_counted_once_and_multiplied() {
    let (mut bench, repeats) = (Bench::new(Target::Ipu2, 4, Scalar::F32), 1_000_000_001);
    let input = bench
        .vector(&[1.0, 5.0, 2.0, 3.0])
        .broadcast(&[repeats as usize, 4])
        .unwrap();
    let counts = bench.histogram(&input, &[4.0], HistogramOptions::default());
    let mut device = bench.load();
    run_clean(&mut device);
    assert_eq!(read_counts(&device, &counts), [3 * repeats, repeats]);
}

#[test]
fn regions_follow_memory_and_not_the_view() {
    let mut bench = Bench::new(Target::Ipu2, 2, Scalar::F32);
    let vector = bench.vector(&samples(5, 20));
    // Tile 0 holds elements 0..4 and 8..20 side by side.
    bench
        .graph
        .set_tile(&vector.slice(0, 4..8).unwrap(), TileId(1))
        .unwrap();
    let strided = vector.slice(0, 14..).unwrap().step_by(0, 2).unwrap();
    let view = Tensor::concat(&[vector.slice(0, 1..10).unwrap(), strided], 0).unwrap();
    let mut found = Vec::new();
    for (tile, regions) in bench.graph.regions(&view).unwrap() {
        found.extend(
            regions
                .into_iter()
                .map(|region| (tile.0, region.ranges, region.dense)),
        );
    }
    let expected = [
        (0, vec![9..12; 1], None),
        (0, vec![0..3, 7..9], Some(1..6)),
        (1, vec![3..7; 1], Some(0..4)),
    ];
    assert_eq!(found, expected);
}

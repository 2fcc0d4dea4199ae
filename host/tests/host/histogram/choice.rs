//! Which kind of vertex the operation chooses, and that it is the quicker.

use super::*;
use ipu_host::{Cycles, RunError};

/// The class that is running, on one tile, when seven tenths of the counting phase have passed.
fn chosen(len: usize, levels: usize, view: impl Fn(&Tensor) -> Tensor) -> (String, Cycles) {
    let mut bench = Bench::new(Target::Ipu2, 1, Scalar::F32);
    let input = view(&bench.vector(&samples(1, len)));
    bench.histogram(
        &input,
        &sample_levels(1, levels),
        HistogramOptions::default(),
    );
    let (phase, cost) = bench.load().run(0).unwrap().phases.remove(0);
    assert_eq!(phase, "histogram/count");

    let mut options = poisoned();
    options.max_cycles = Cycles(cost.cycles().0 * 7 / 10);
    let executable = bench.graph.compile(&[bench.program]).unwrap();
    match Device::new(&executable, options).unwrap().run(0) {
        Err(RunError::Vertex(stop)) => (stop.vertex.unwrap().1, cost.cycles()),
        other => panic!("{other:?}"),
    }
}

/// The first columns of a vector that is taken as a matrix.
fn columns(vector: &Tensor, width: usize, kept: usize) -> Tensor {
    let matrix = vector.reshape(&[vector.len() / width, width]).unwrap();
    matrix.slice(1, ..kept).unwrap()
}

#[test]
fn one_region_is_split_by_limit_if_that_keeps_the_workers_busy() {
    assert_eq!(chosen(6000, 12, Tensor::clone).0, "HistogramByLimitF32");
    assert_eq!(chosen(12, 13, Tensor::clone).0, "HistogramByLimitF32");
}

#[test]
fn one_region_is_split_by_data_if_workers_would_be_idle() {
    for levels in [1, 7, 13] {
        let (class, cycles) = chosen(6000, levels, Tensor::clone);
        assert_eq!(class, "HistogramByDataF32");
        // By limit, the busiest worker would need 5 slots for each 4 floats and level.
        assert!(cycles.0 < 6 * levels.div_ceil(6) as u64 * 1500 * 5);
    }
}

#[test]
fn many_levels_are_searched_even_if_only_one_worker_has_room() {
    for (levels, workers) in [(31, 6), (4095, 6), (32_767, 1)] {
        let (class, cycles) = chosen(24_000, levels, Tensor::clone);
        assert_eq!(class, "HistogramBySearchF32");
        // A step takes under 5 slots for each element, and a bin under 4 slots in all.
        let steps = u64::from(levels.ilog2()) + 1;
        assert!(cycles.0 < 6 * (24_000 / workers * 5 * steps + 4 * levels as u64));
    }
}

#[test]
fn long_regions_are_read_in_place_by_six_workers() {
    let (class, cycles) = chosen(5 * 2000, 3, |vector| columns(vector, 2000, 1800));
    assert_eq!(class, "Histogram2DF32");
    let inner_loops = 3 * 5 * 1800 / 4 * 5;
    assert!(cycles.0 < inner_loops * 105 / 100, "{cycles}");
}

#[test]
fn short_or_strided_regions_are_gathered() {
    assert_eq!(
        chosen(4000, 12, |vector| columns(vector, 10, 4)).0,
        "HistogramByLimitF32"
    );
    assert_eq!(
        chosen(4000, 7, |vector| vector.step_by(0, 2).unwrap()).0,
        "HistogramByDataF32"
    );
}

#[test]
fn pieces_that_touch_in_memory_are_one_region() {
    let whole = chosen(6000, 12, Tensor::clone);
    let rotated = |vector: &Tensor| vector.select(&[4001..6000, 0..77, 77..4001]).unwrap();
    let transposed = |vector: &Tensor| columns(vector, 60, 60).transpose().unwrap();
    assert_eq!(chosen(6000, 12, rotated), whole);
    assert_eq!(chosen(6000, 12, transposed), whole);
}

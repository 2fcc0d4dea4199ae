//! Each vertex alone: its counts, and its cycles against the formulas that choose between them.

use super::*;
use crate::support::run_clean;
use ipu_isa::FpControl;
use ipu_kernels::HistogramKind::{ByData, ByLimit, BySearch, Regions};
use ipu_kernels::{Histogram, HistogramKind};
use std::ops::Range;

/// The formulas do not follow which worker, in the order of the barrel, ends last.
const TOLERANCE: u64 = 12;

/// The cycles of the tile's own program and the launcher, which the formulas leave out. A supervisor vertex is called.
fn launcher(kind: HistogramKind) -> u64 {
    if kind == Regions { 64 } else { 73 }
}

/// Runs a vertex for each list of regions and number of levels. Traps are on and NaNs surround the
/// regions, so a vertex that computes on anything else faults.
fn check(target: Target, kind: HistogramKind, runs: &[(Vec<Range<usize>>, usize)]) {
    for (scalar, absolute) in TYPES.into_iter().flat_map(|t| [(t, false), (t, true)]) {
        let (mut bench, mut expected) = (Bench::new(target, 1, scalar), Vec::new());
        for (seed, (regions, level_count)) in (0..).zip(runs) {
            let kernels = Histogram::new(target, scalar, absolute, *level_count).unwrap();
            let levels = sample_levels(seed, *level_count);
            let (counts, data) = add_vertex(&mut bench, kernels, kind, regions, &levels);
            let cycles = kernels.cycles(kind, regions.clone()).0 + launcher(kind);
            expected.push((counts, reference(&data, &levels, absolute), cycles));
        }
        let mut options = poisoned();
        options.floating_point = FpControl::all();
        let executable = bench.graph.compile(&[bench.program]).unwrap();
        let mut device = Device::new(&executable, options).unwrap();
        let report = run_clean(&mut device);
        assert_eq!(report.steps.len(), runs.len());
        for ((run, (_, cost)), (counts, expected, cycles)) in
            runs.iter().zip(report.steps).zip(expected)
        {
            let what = format!("{kind:?} {run:?} of {scalar} on {target}, absolute {absolute}");
            assert_eq!(read_counts(&device, &counts), expected, "{what}");
            let taken = cost.compute.0;
            assert!(
                taken.abs_diff(cycles) <= TOLERANCE,
                "{what}: {taken}, not {cycles}"
            );
        }
    }
}

/// Adds a vertex in a compute set of its own, and returns its counts and the data that it reads.
fn add_vertex(
    bench: &mut Bench,
    kernels: Histogram,
    kind: HistogramKind,
    regions: &[Range<usize>],
    levels: &[f32],
) -> (Tensor, Vec<f32>) {
    let (mut rows, mut data) = (Vec::new(), Vec::new());
    for region in regions {
        let mut values = vec![f32::NAN; region.end + 8];
        let inside = samples(region.end as u64, region.len()).into_iter();
        values.splice(
            region.clone(),
            inside.map(|x| if x.is_nan() { 1.0 } else { x }),
        );
        rows.push(bench.vector(&values).slice(0, region.clone()).unwrap());
        data.extend(&values[region.clone()]);
    }
    let counts = bench.variable(Scalar::F32, levels.len() + 1);
    let scratch = kernels
        .scratch(kind)
        .map(|len| bench.variable(Scalar::F32, len));
    let levels = bench.vector(levels);
    let set = bench
        .graph
        .add_compute_set(&format!("{regions:?} {levels:?}"));
    bench.program.execute(set);
    let vertex = bench
        .graph
        .add_vertex(set, &kernels.class(kind), TileId(0))
        .unwrap();
    let vertex =
        match (scratch, kind) {
            (Some(scratch), BySearch { rows: count }) => (vertex.connect("rows", &scratch))
                .and_then(|vertex| {
                    vertex
                        .set_count("rowCount", count)?
                        .connect("data", &rows[0])
                }),
            (Some(scratch), _) => (vertex.connect("below", &scratch))
                .and_then(|vertex| vertex.connect("data", &rows[0])),
            (None, _) => vertex.connect_rows("data", rows),
        };
    let vertex = vertex.unwrap().connect("levels", &levels).unwrap();
    vertex.connect("counts", &counts).unwrap();
    (counts, data)
}

/// Every length at every place in a vector, with every number of levels.
fn grid(lens: &[usize], levels: &[usize], rows: usize) -> Vec<(Vec<Range<usize>>, usize)> {
    let regions = lens
        .iter()
        .flat_map(|len| (0..4).map(move |start| start..start + len));
    let runs = |region: Range<usize>| levels.iter().map(move |&l| (vec![region.clone(); rows], l));
    regions.flat_map(runs).collect()
}

#[test]
fn by_limit() {
    for &target in Target::ALL {
        check(
            target,
            ByLimit,
            &grid(&[0, 1, 2, 3, 4, 99], &[0, 1, 5, 6, 13], 1),
        );
    }
}

#[test]
fn by_data() {
    for &target in Target::ALL {
        check(
            target,
            ByData,
            &grid(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 99], &[0, 1, 7], 1),
        );
    }
}

#[test]
fn by_search() {
    for (&target, rows) in Target::ALL.iter().zip([1, 6, 2]) {
        let runs = grid(&[0, 1, 3, 4, 99], &[0, 1, 2, 7, 8, 12, 41], 1);
        check(target, BySearch { rows }, &runs);
    }
}

#[test]
fn lists_of_regions() {
    for &target in Target::ALL {
        for rows in [1, 2] {
            check(target, Regions, &grid(&[0, 3, 4, 99], &[0, 1, 10], rows));
        }
        check(
            target,
            Regions,
            &[(vec![], 3), (vec![1..2, 0..0, 3..40], 4)],
        );
    }
}

#[test]
fn regions_that_one_rpt_cannot_count_on_ipu1() {
    // 4095 pairs of vectors are 16,380 floats or 32,760 halves.
    for region in [0..16_380, 0..16_384, 0..32_760, 1..32_775] {
        for kind in [ByLimit, Regions] {
            check(Target::Ipu1, kind, &[(vec![region.clone()], 2)]);
        }
    }
}

#[test]
fn more_levels_than_one_rpt_can_count_on_ipu1() {
    for kind in [ByLimit, ByData, Regions, BySearch { rows: 3 }] {
        check(Target::Ipu1, kind, &[(vec![1..10; 1], 4100)]);
    }
}

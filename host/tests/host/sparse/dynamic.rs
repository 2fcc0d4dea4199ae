//! The three passes of dynamic sparse products, exact on small whole numbers.

use super::layer::{Layer, assert_same, matrix, numbers, training};
use super::patterns::{self, Pattern};
use crate::support::{chip, constant, load, read_floats, run_clean, write};
use ipu_host::ops::sparse::dynamic::{
    self, Constraints, GradWMoves, NonZeros, Options, Params, Plan, Transpose,
};
use ipu_host::ops::sparse::{Coo, Xyz};
use ipu_host::ops::{self, Partials};
use ipu_host::{Graph, Program, Report, Scalar, Target};

/// Both types with every block size.
fn kinds() -> impl Iterator<Item = (Scalar, usize)> {
    let blocks = |scalar| [1, 4, 8, 16].map(|block| (scalar, block));
    [Scalar::F32, Scalar::F16].into_iter().flat_map(blocks)
}

/// For patterns like this one, with each entry a block.
fn params(scalar: Scalar, block: usize, pattern: &Pattern, batch: usize) -> Params {
    let count = NonZeros::Count(pattern.entries.len() * block * block);
    Params::new(scalar, pattern.shape.map(|len| len * block), batch, count).with_block(block)
}

fn cut(splits: [usize; 3]) -> Options {
    let mut options = training();
    options.constraints = Constraints::splits(splits);
    options
}

fn propagated(report: &Report) -> bool {
    let ran = |(name, cost): &(String, ipu_host::Cost)| {
        name == "sparse/forward-spills" && cost.instructions > 0
    };
    report.steps.iter().any(ran)
}

/// Each kind with each cargo of GradW, and with separate buckets where they exist.
fn variants(splits: [usize; 3]) -> impl Iterator<Item = (Scalar, usize, Options)> {
    kinds().flat_map(move |(scalar, block)| {
        [GradWMoves::Buckets, GradWMoves::Operands].map(|moves| {
            let mut options = cut(splits);
            options.constraints.grad_w_moves = Some(moves);
            options.shared_buckets = moves == GradWMoves::Buckets;
            (scalar, block, options)
        })
    })
}

#[test]
fn one_compiled_graph_takes_uniform_cornered_and_empty_patterns() {
    for (scalar, block, mut options) in variants([3, 2, 2]) {
        let (shape, side) = if block == 1 {
            ([89, 61], 24)
        } else {
            ([17, 13], 6)
        };
        let uniform = Pattern::random(shape, side * side, 1);
        options.oversize = 1.0;
        let mut layer = Layer::planned(13, &params(scalar, block, &uniform, 7), &options);
        let (_, report) = layer.check(&matrix(&uniform, block));
        let even = report.total.cycles();

        let corner = Pattern::corner(shape, [side, side]);
        let (statistics, report) = layer.check(&matrix(&corner, block));
        assert!(statistics.spills.x > 0 && statistics.spills.y > 0);
        assert!(propagated(&report) && report.total.cycles() > even);

        let (_, report) = layer.check(&matrix(&Pattern::random(shape, 0, 0), block));
        assert!(!propagated(&report));
        layer.check(&matrix(&Pattern::random(shape, side * side, 2), block));
    }
}

#[test]
fn forced_spills_are_brought_to_their_owners() {
    for (scalar, block, mut options) in variants([3, 3, 1]) {
        let shape = if block == 1 { [50, 47] } else { [11, 9] };
        let pattern = Pattern::random(shape, shape[0] * 4, 3);
        (options.oversize, options.partitioner.force_spills) = (1.0, true);
        let mut layer = Layer::planned(9, &params(scalar, block, &pattern, 9), &options);
        for pattern in [pattern, Pattern::corner(shape, [5, 5])] {
            let (statistics, report) = layer.check(&matrix(&pattern, block));
            assert!(statistics.distances.triplet.x > 1 && propagated(&report));
        }
    }
}

#[test]
fn walks_skip_distances_and_stop_short() {
    let shape = [60, 60];
    let (mut skipped, mut short) = (false, false);
    let cargoes = variants([5, 4, 1]).take(2);
    for (mut options, forced) in cargoes.flat_map(|one| [(one.2, false), (one.2, true)]) {
        (options.oversize, options.partitioner.force_spills) = (0.5, forced);
        let params = Params::new(Scalar::F32, shape, 2, NonZeros::Count(600));
        let mut layer = Layer::planned(20, &params, &options);
        for rows in [4, 7, 12] {
            let pattern = Pattern::corner(shape, [rows, 15]);
            let distances = layer.check(&matrix(&pattern, 1)).0.distances;
            skipped |= distances.x_flags[..distances.triplet.x].contains(&false);
            short |= distances.triplet.x == 1 && (2..4).contains(&distances.triplet.y);
        }
    }
    assert!(skipped && short, "{skipped} {short}");
}

#[test]
fn any_sizes_and_cuts_work() {
    let cases = [
        ([1, 1], 1, [1, 1, 1]),
        ([9, 5], 33, [1, 1, 3]),
        ([9, 5], 1, [4, 1, 1]),
        ([5, 9], 3, [1, 4, 1]),
        ([2, 2], 1, [3, 3, 2]),
        ([4, 3], 0, [2, 1, 1]),
        ([0, 3], 2, [1, 2, 1]),
        ([3, 0], 2, [2, 2, 1]),
    ];
    for (shape, batch, splits) in cases {
        for (scalar, block) in [(Scalar::F32, 1), (Scalar::F16, 1), (Scalar::F16, 4)] {
            let pattern = Pattern::random(shape, (shape[0] * shape[1]).div_ceil(2), 4);
            let (graph, matrix) = (chip(18), matrix(&pattern, block));
            let params = params(scalar, block, &pattern, batch);
            let plan = Plan::for_pattern(&graph, &params, &cut(splits), &matrix).unwrap();
            Layer::new(graph, plan).check(&matrix);
        }
    }
}

#[test]
fn the_last_blocks_may_reach_beyond_the_matrix() {
    let pattern = Pattern::corner([5, 4], [4, 3]);
    for (scalar, block) in [(Scalar::F32, 8), (Scalar::F16, 12), (Scalar::F16, 3)] {
        let mut params = params(scalar, block, &pattern, 5);
        (params.rows, params.columns) = (params.rows - 1, params.columns - 2);
        let (graph, matrix) = (chip(4), matrix(&pattern, block));
        let plan = Plan::for_pattern(&graph, &params, &training(), &matrix).unwrap();
        Layer::new(graph, plan).check(&matrix);
    }
}

#[test]
fn half_partials_work_on_every_chip() {
    let pattern = Pattern::random([7, 6], 14, 5);
    for (target, block) in [
        (Target::Ipu1, 16),
        (Target::Ipu2, 8),
        (Target::Ipu21, 4),
        (Target::Ipu1, 1),
    ] {
        let (graph, matrix) = (Graph::new(target, 8).unwrap(), matrix(&pattern, block));
        let mut options = cut([2, 2, 2]);
        (options.partials, options.partitioner.force_spills) = (Partials::Half, true);
        let params = params(Scalar::F16, block, &pattern, 20);
        let plan = Plan::for_pattern(&graph, &params, &options, &matrix).unwrap();
        Layer::new(graph, plan).check(&matrix);
    }
}

#[test]
fn the_dense_fallback_multiplies_and_reads_back() {
    let pattern = Pattern::random([23, 47], 100, 6);
    for (scalar, block) in [(Scalar::F32, 1), (Scalar::F16, 4)] {
        let mut options = Options::default();
        (options.grad_a, options.constraints.dense, options.oversize) = (true, true, 1.0);
        let mut layer = Layer::planned(4, &params(scalar, block, &pattern, 5), &options);
        let matrix = matrix(&pattern, block);
        let (_, report) = layer.check(&matrix);
        assert!(report.steps.iter().any(|step| step.0 == "matmul/multiply"));
        if scalar == Scalar::F32 {
            assert_eq!(layer.weights.read::<f32>(&layer.device).unwrap(), matrix);
        }
    }
}

#[test]
fn matmul_transposes_either_operand_in_any_layout() {
    let sparse = Coo::from_triplets([2, 3], [(0, 0, 1_f32), (0, 2, 2.), (1, 1, 3.)]).unwrap();
    let cases: [(_, _, &[f32], &[f32]); 4] = [
        (
            false,
            false,
            &[1., 2., 3., 4., 5., 6.],
            &[11., 14., 9., 12.],
        ),
        (false, true, &[1., 2., 3., 4., 5., 6.], &[7., 16., 6., 15.]),
        (true, false, &[1., 2., 3., 4.], &[1., 2., 9., 12., 2., 4.]),
        (true, true, &[1., 2., 3., 4.], &[1., 3., 6., 12., 2., 6.]),
    ];
    for (lhs, rhs, values, expected) in cases {
        let (mut graph, mut program, transpose) = (chip(4), Program::new(), Transpose { lhs, rhs });
        let params = Params::new(Scalar::F32, [2, 3], 2, NonZeros::Ratio(1.0));
        let plan = Plan::new(&graph, &params, &cut([2, 2, 1])).unwrap();
        let weights = plan.create_weights(&mut graph, "a").unwrap();
        let placed = plan.create_rhs(&mut graph, "b", transpose).unwrap();
        let plain = constant(&mut graph, "b", &placed.shape(), values);
        let results = [&placed, &plain]
            .map(|b| dynamic::matmul(&mut graph, &mut program, &weights, b, transpose).unwrap());
        weights.expose(&mut graph).unwrap();
        for tensor in results.iter().chain([&placed]) {
            graph.expose(tensor).unwrap();
        }
        let mut device = load(&graph, program);
        weights.write(&mut device, &sparse.to_csc()).unwrap();
        write(&mut device, &placed, values);
        run_clean(&mut device);
        for result in results {
            assert_eq!(result.shape(), [expected.len() / 2, 2]);
            assert_same(
                &read_floats(&device, &result),
                expected,
                &format!("{transpose:?}"),
            );
        }
    }
}

#[test]
fn a_loop_updates_the_weights_element_wise() {
    let (mut graph, mut step, mut options) = (chip(8), Program::new(), cut([2, 2, 2]));
    options.partitioner.force_spills = true;
    let pattern = Pattern::random([10, 12], 30, 8);
    let (start, params) = (matrix(&pattern, 1), params(Scalar::F32, 1, &pattern, 4));
    let plan = Plan::for_pattern(&graph, &params, &options, &start).unwrap();
    let weights = plan.create_weights(&mut graph, "weights").unwrap();
    let (g, a) = (numbers(40, 1), numbers(48, 2));
    let [gradient, input] =
        [&g, &a].map(|values| constant(&mut graph, "dense", &[4, values.len() / 4], values));
    let change = dynamic::grad_w(&mut graph, &mut step, &weights, &gradient, &input).unwrap();
    ops::sub_in_place(&mut graph, &mut step, weights.values(), &change).unwrap();
    let mut program = Program::new();
    program.repeat(3, step);
    weights.expose(&mut graph).unwrap();
    let changes = weights.with_values(&change).unwrap();
    changes.expose(&mut graph).unwrap();
    let mut device = load(&graph, program);
    weights.write(&mut device, &start).unwrap();
    run_clean(&mut device);
    let slope = |x, y| (0..4).map(|z| g[z * 10 + x] * a[z * 12 + y]).sum::<f32>();
    let slopes = Vec::from_iter(start.elements().map(|(x, y, _)| slope(x, y)));
    let found = changes.read::<f32>(&device).unwrap();
    assert_same(found.values(), &slopes, "the gradient");
    let expected = (start.elements()).map(|(x, y, weight)| weight - 3. * slope(x, y));
    let found = weights.read::<f32>(&device).unwrap();
    assert_same(found.values(), &Vec::from_iter(expected), "the weights");
}

/// Every kind, with and without forced spills.
#[test]
#[ignore = "needs IPU_SHARED"]
fn real_patterns() {
    for (number, pattern) in patterns::real().iter().enumerate() {
        for (scalar, block) in kinds() {
            let (matrix, params) = (matrix(pattern, block), params(scalar, block, pattern, 3));
            // The block kernels take parts of up to 1024.
            let least = params.rows.div_ceil(1024) * params.columns.div_ceil(1024);
            let tiles = least.max(matrix.values().len() >> 14).max(8) as u32;
            for force_spills in [false, true] {
                let (graph, mut options) = (chip(tiles), training());
                options.partitioner.force_spills = force_spills;
                options.shared_buckets = number % 2 == 0;
                // With one part of Z, every spill leaves its rectangle.
                options.constraints.z = force_spills.then_some(1);
                options.constraints.x = (force_spills && least == 1).then_some(2);
                let plan = Plan::for_pattern(&graph, &params, &options, &matrix).unwrap();
                println!("{} {scalar} {block}: {plan}", pattern.name);
                let (_, report) = Layer::new(graph, plan).check(&matrix);
                assert!(propagated(&report) || !force_spills);
            }
        }
    }
}

#[test]
#[ignore = "runs the whole chip"]
fn whole_chip() {
    for (scalar, block) in [
        (Scalar::F32, 1),
        (Scalar::F16, 1),
        (Scalar::F32, 8),
        (Scalar::F16, 16),
    ] {
        let side = 4096 / block;
        let pattern = Pattern::random([side, side], side * side / 100, 9);
        let (graph, matrix) = (chip(1472), matrix(&pattern, block));
        let params = params(scalar, block, &pattern, 64);
        let plan = Plan::new(&graph, &params, &training()).unwrap();
        let (statistics, report) = Layer::new(graph, plan).check(&matrix);
        let [splits, triplet] = [plan.geometry().splits, statistics.distances.triplet]
            .map(|Xyz { x, y, z }| format!("{x}, {y}, {z}"));
        let phases = crate::support::phase_cells(&report);
        let row = format!("{scalar} | {block} | {splits} | {triplet} | {phases}");
        crate::support::assert_documented("sparse.md", &row);
    }
}

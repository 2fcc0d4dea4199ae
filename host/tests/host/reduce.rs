//! Reductions against `ndarray`. The data are small whole numbers, so every order of sums is exact.

use crate::support::{self, chip, poisoned, random_words, refused, run_clean, seeded, spread};
use ipu_host::ops::{self, Reduction};
use ipu_host::{Cost, Device, Graph, Program, Scalar, Target, Tensor, TileId, f16};
use ipu_isa::FpControl;
use ndarray::{ArrayD, Axis, IxDyn, Slice};
use proptest::prelude::*;
use proptest::sample::select;

use Reduction::{Max, MaxAbs, Min, Sum, SumOfSquares};
use Scalar::{F16, F32, I32, U32};

const OPERATIONS: [Reduction; 5] = [Sum, SumOfSquares, Max, Min, MaxAbs];
const PAIRINGS: [(Scalar, Scalar); 6] = [
    (F32, F32),
    (F32, F16),
    (F16, F32),
    (F16, F16),
    (I32, I32),
    (U32, U32),
];

fn write(device: &mut Device, tensor: &Tensor, values: &ArrayD<f64>) {
    support::write(device, tensor, &Vec::from_iter(values.iter().copied()));
}

fn read(device: &Device, tensor: &Tensor) -> ArrayD<f64> {
    ArrayD::from_shape_vec(tensor.shape(), support::read(device, tensor)).unwrap()
}

/// Scattered whole numbers of magnitude at most `bound`.
fn numbers(shape: &[usize], scalar: Scalar, bound: u64, seed: u64) -> ArrayD<f64> {
    let mut next = random_words(seed, 1472);
    ArrayD::from_shape_simple_fn(IxDyn(shape), || {
        let value = ((next() >> 33) % (2 * bound + 1)) as f64 - bound as f64;
        if scalar == U32 { value.abs() } else { value }
    })
}

fn combine(operation: Reduction, a: f64, b: f64) -> f64 {
    match operation {
        Sum | SumOfSquares => a + b,
        Min => a.min(b),
        _ => a.max(b),
    }
}

/// The exact reduction.
fn reference(x: &ArrayD<f64>, axes: &[usize], operation: Reduction, to: Scalar) -> ArrayD<f64> {
    let identity = match (operation, to) {
        (Max, I32) => i32::MIN.into(),
        (Min, I32) => i32::MAX.into(),
        (Min, U32) => u32::MAX.into(),
        (Max, F32 | F16) => f64::NEG_INFINITY,
        (Min, _) => f64::INFINITY,
        _ => 0.0,
    };
    let terms = x.mapv(|x| match operation {
        SumOfSquares => x * x,
        MaxAbs => x.abs(),
        _ => x,
    });
    let reduced = (0..x.ndim()).rev().filter(|axis| axes.contains(axis));
    reduced.fold(terms, |terms, axis| {
        terms.fold_axis(Axis(axis), identity, |&a, &b| combine(operation, a, b))
    })
}

/// One rounding, of an exact result.
fn rounded(exact: ArrayD<f64>, to: Scalar) -> ArrayD<f64> {
    exact.mapv(|x| match to {
        F16 if x.is_finite() => f16::from_f64(x.clamp(-65504.0, 65504.0)).into(),
        _ => x,
    })
}

/// A poisoned device that faults on any arithmetic with a signalling NaN.
fn load(graph: &Graph, program: Program) -> Device {
    let mut options = poisoned();
    options.floating_point = FpControl::INV;
    Device::new(&graph.compile(&[program]).unwrap(), options).unwrap()
}

#[derive(Clone, Copy, Debug)]
enum Mapping {
    Linear,
    /// Runs of this many elements, to the tiles in turn.
    Cyclic(usize),
    /// Each index of this axis, to the tiles in turn.
    Along(usize),
    /// Blocks of the first and the last axis.
    Blocks(usize, usize),
    /// An equal share for every tile.
    Even,
}

fn variable(graph: &mut Graph, scalar: Scalar, shape: &[usize], mapping: Mapping) -> Tensor {
    let tensor = spread(graph, "x", scalar, shape);
    let cut = |tensor: &Tensor, axis: usize, step: usize| -> Vec<Tensor> {
        let len = tensor.shape()[axis];
        let part = |start: usize| tensor.slice(axis, start..len.min(start + step)).unwrap();
        (0..len).step_by(step).map(part).collect()
    };
    let parts = match (mapping, shape.len()) {
        (Mapping::Linear, _) | (_, 0) => Vec::new(),
        (Mapping::Even, _) => {
            let share = tensor.len().div_ceil(graph.tiles() as usize);
            cut(&tensor.flatten(), 0, share.max(1))
        }
        (Mapping::Cyclic(run), _) => cut(&tensor.flatten(), 0, run),
        (Mapping::Along(axis), rank) => cut(&tensor, axis % rank, 1),
        (Mapping::Blocks(height, width), rank) => (cut(&tensor, 0, height).iter())
            .flat_map(|band| cut(band, rank - 1, width))
            .collect(),
    };
    for (tile, part) in (0..graph.tiles()).cycle().zip(parts) {
        graph.set_tile(&part, TileId(tile)).unwrap();
    }
    graph.expose(&tensor).unwrap();
    tensor
}

#[derive(Clone, Copy, Debug)]
enum View {
    Swap(usize, usize),
    Skip(usize),
    EveryOther(usize),
    Twice(usize),
    Broadcast,
}

impl View {
    fn apply(self, tensor: Tensor, mut array: ArrayD<f64>) -> (Tensor, ArrayD<f64>) {
        let rank = tensor.rank();
        let tensor = match self {
            Self::Broadcast => {
                let shape = [&[2], &tensor.shape()[..]].concat();
                array = array.broadcast(&shape[..]).unwrap().to_owned();
                tensor.broadcast(&shape)
            }
            _ if rank == 0 => Ok(tensor),
            Self::Swap(a, b) => {
                let mut order = Vec::from_iter(0..rank);
                order.swap(a % rank, b % rank);
                array.swap_axes(a % rank, b % rank);
                tensor.dim_shuffle(&order)
            }
            Self::Skip(axis) => {
                let start = tensor.shape()[axis % rank].min(1);
                array.slice_axis_inplace(Axis(axis % rank), Slice::from(start..));
                tensor.slice(axis % rank, start..)
            }
            Self::EveryOther(axis) => {
                array.slice_axis_inplace(Axis(axis % rank), Slice::new(0, None, 2));
                tensor.step_by(axis % rank, 2)
            }
            Self::Twice(axis) => {
                array =
                    ndarray::concatenate(Axis(axis % rank), &[array.view(), array.view()]).unwrap();
                Tensor::concat(&[tensor.clone(), tensor], axis % rank)
            }
        };
        (tensor.unwrap(), array)
    }
}

fn mappings() -> impl Strategy<Value = Mapping> {
    prop_oneof![
        Just(Mapping::Linear),
        Just(Mapping::Even),
        (1..40_usize).prop_map(Mapping::Cyclic),
        (0..4_usize).prop_map(Mapping::Along),
        (1..9_usize, 1..9_usize).prop_map(|(height, width)| Mapping::Blocks(height, width)),
    ]
}

fn views() -> impl Strategy<Value = Vec<View>> {
    let view = prop_oneof![
        3 => (0..4_usize, 0..4_usize).prop_map(|(a, b)| View::Swap(a, b)),
        2 => (0..4_usize).prop_map(View::Skip),
        1 => (0..4_usize).prop_map(View::EveryOther),
        1 => (0..4_usize).prop_map(View::Twice),
        1 => Just(View::Broadcast),
    ];
    prop::collection::vec(view, 0..3)
}

fn shapes() -> impl Strategy<Value = Vec<usize>> {
    prop_oneof![
        prop::collection::vec(0..7_usize, 0..5),
        prop::collection::vec(2..6_usize, 3..5),
        prop::collection::vec(1..30_usize, 2),
        (100..500_usize, 1..6_usize).prop_map(|(long, short)| vec![long, short]),
        (1..4_usize, 300..900_usize).prop_map(|(short, long)| vec![short, long]),
    ]
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn all_three_forms_agree_with_ndarray(
        (target, tiles) in (select(Target::ALL), select(&[1_u32, 2, 3, 7, 16][..])),
        (from, to) in select(&PAIRINGS[..]),
        operation in select(&OPERATIONS[..]),
        (shape, views, axes) in (shapes(), views(), 0..64_usize),
        (mapping, out_mapping) in (mappings(), mappings()),
        seed: u64,
    ) {
        prop_assume!(operation != MaxAbs || matches!(from, F32 | F16));
        let (mut graph, mut program) = (Graph::new(target, tiles).unwrap(), Program::new());
        let bound = if matches!(operation, Sum | SumOfSquares) { 9 } else { 2000 };
        let data = numbers(&shape, from, bound, seed);
        let stored = variable(&mut graph, from, &shape, mapping);
        let (input, array) = (views.iter())
            .fold((stored.clone(), data.clone()), |(tensor, array), view| view.apply(tensor, array));
        let axes = Vec::from_iter((0..input.rank()).rev().filter(|axis| axes >> axis & 1 == 1));
        let exact = reference(&array, &axes, operation, to);

        let new = ops::reduce(&mut graph, &mut program, &input, &axes, operation, to).unwrap();
        graph.expose(&new).unwrap();
        // The outputs are interleaved with each other and with elements that must not change.
        let outputs = variable(&mut graph, to, &[exact.len(), 3], out_mapping);
        let [written, updated] =
            [0, 1].map(|x| outputs.slice(1, x..=x).unwrap().reshape(exact.shape()).unwrap());
        ops::reduce_into(&mut graph, &mut program, &input, &axes, operation, &written).unwrap();
        ops::reduce_update(&mut graph, &mut program, &input, &axes, operation, &updated).unwrap();

        let (mut device, old) = (load(&graph, program), numbers(&outputs.shape(), to, bound, !seed));
        write(&mut device, &stored, &data);
        write(&mut device, &outputs, &old);
        run_clean(&mut device);
        prop_assert_eq!(read(&device, &new), rounded(exact.clone(), to));
        let mut expected = old;
        for (mut row, &exact) in expected.outer_iter_mut().zip(&exact) {
            (row[0], row[1]) = (exact, combine(operation, row[1], exact));
        }
        prop_assert_eq!(read(&device, &outputs), rounded(expected, to));
    }
}

/// Runs one reduction twice, and returns its second result and cost.
fn run(
    mut graph: Graph,
    input: &Tensor,
    data: &ArrayD<f64>,
    axes: &[usize],
    (operation, to): (Reduction, Scalar),
) -> (ArrayD<f64>, Cost) {
    let mut program = Program::new();
    let result = ops::reduce(&mut graph, &mut program, input, axes, operation, to).unwrap();
    graph.expose(&result).unwrap();
    let mut device = load(&graph, program);
    write(&mut device, input, data);
    run_clean(&mut device);
    let cost = run_clean(&mut device).total;
    (read(&device, &result), cost)
}

/// Checks a sum of evenly mapped data, and returns its cost.
fn sum(target: Target, tiles: u32, scalar: Scalar, shape: &[usize], axes: &[usize]) -> Cost {
    let mut graph = Graph::new(target, tiles).unwrap();
    let input = variable(&mut graph, scalar, shape, Mapping::Even);
    let (data, to) = (
        numbers(shape, scalar, 9, 5),
        if scalar == F16 { F32 } else { scalar },
    );
    let (result, cost) = run(graph, &input, &data, axes, (Sum, to));
    assert_eq!(result, reference(&data, axes, Sum, to));
    cost
}

fn on_one_tile(from: Scalar, values: &[f64], operation: Reduction, to: Scalar) -> f64 {
    let mut graph = chip(1);
    let input = variable(&mut graph, from, &[values.len()], Mapping::Linear);
    let data = ndarray::arr1(values).into_dyn();
    run(graph, &input, &data, &[0], (operation, to)).0[[]]
}

#[test]
fn runs_longer_than_one_rpt_can_count_are_whole() {
    sum(Target::Ipu1, 1, F16, &[100_003], &[0]);
    sum(Target::Ipu1, 1, F32, &[6, 8195], &[1]);
    sum(Target::Ipu1, 1, F16, &[4100, 24], &[0]);
    sum(Target::Ipu1, 1, I32, &[30_001], &[0]);
}

#[test]
fn all_workers_share_a_long_run_and_a_narrow_matrix() {
    // A tile loads two floats or four halves a cycle when all its workers are busy.
    for (scalar, shape, lanes) in [(F32, [60_000, 1], 2), (F16, [15_000, 4], 4)] {
        let cycles = sum(Target::Ipu2, 1, scalar, &shape, &[0]).cycles().0;
        assert!(cycles < 60_000 / lanes * 11 / 10, "{cycles}");
    }
}

#[test]
fn a_tree_spares_one_tile_from_receiving_every_partial() {
    // One tile would need 2 cycles for each value, and 16 for each row.
    let values = sum(Target::Ipu2, 1472, F32, &[1472], &[0]).cycles().0;
    let table = sum(Target::Ipu2, 1472, U32, &[1472, 16], &[0]).cycles().0;
    assert!(values < 2000 && table < 4000, "{values} and {table}");
}

#[test]
fn only_partials_leave_their_tiles() {
    let rows = sum(Target::Ipu2, 16, F32, &[256, 256], &[1]);
    let columns = sum(Target::Ipu2, 16, F32, &[256, 256], &[0]);
    assert_eq!(rows.exchanged_bytes, 0);
    assert!(columns.exchanged_bytes <= 16 * 256 * 4);
}

#[test]
fn rows_that_straddle_tiles_are_whole() {
    for axis in [0, 1] {
        sum(Target::Ipu21, 16, F32, &[45, 301], &[axis]);
        sum(Target::Ipu21, 16, F16, &[45, 301], &[axis]);
    }
}

#[test]
#[ignore = "runs the whole chip"]
fn whole_chip_figures() {
    for (scalar, shape, axes) in [
        (F32, &[1472][..], &[0][..]),
        (F32, &[1472, 16], &[0]),
        (F32, &[1472, 1024], &[0]),
        (F32, &[1024, 1024], &[0]),
        (F32, &[1024, 1024], &[1]),
        (F32, &[4096, 4096], &[0]),
        (F32, &[4096, 4096], &[1]),
        (F16, &[4096, 4096], &[0, 1]),
    ] {
        let cost = sum(Target::Ipu2, 1472, scalar, shape, axes);
        let (compute, modelled) = (cost.compute.0, cost.exchange.0 + cost.sync.0);
        let row = format!("{scalar} {shape:?} | {axes:?} | {compute} | {modelled}");
        crate::support::assert_documented("operations.md", &row);
    }
}

#[test]
fn halves_are_summed_in_float() {
    // In half, 2048 + 1 is 2048, and 60000 + 60000 overflows.
    let values = [&[2048.0, 60000.0, 60000.0], &[1.0; 8][..], &[-60000.0; 2]].concat();
    assert_eq!(on_one_tile(F16, &values, Sum, F16), 2056.0);
    assert_eq!(on_one_tile(F16, &[300.0, 400.0], SumOfSquares, F32), 250e3);
}

#[test]
fn integers_keep_all_32_bits() {
    let (top, most) = (2147483648.0, 4294967295.0);
    assert_eq!(on_one_tile(U32, &[top, 16777217.0], Sum, U32), 2164260865.0);
    assert_eq!(on_one_tile(U32, &[most, 3.0], Sum, U32), 2.0);
    assert_eq!(on_one_tile(U32, &[1.0, most, top], Max, U32), most);
    assert_eq!(on_one_tile(U32, &[most, 1.0, top], Min, U32), 1.0);
    assert_eq!(on_one_tile(I32, &[-top, 1.0 - top], Max, I32), 1.0 - top);
}

#[test]
fn extremes_keep_infinities_and_pass_over_nans_but_sums_do_not() {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    for (from, to) in &PAIRINGS[..4] {
        assert_eq!(on_one_tile(*from, &[-inf; 3], Max, *to), -inf);
        assert_eq!(on_one_tile(*from, &[1.0, -inf, 2.0], MaxAbs, *to), inf);
        assert_eq!(on_one_tile(*from, &[5.0, nan, 3.0], Min, *to), 3.0);
    }
    assert!(on_one_tile(F32, &[5.0, nan, 3.0], Sum, F32).is_nan());
}

#[test]
fn wrong_arguments_are_named() {
    let (mut graph, mut program) = (chip(1), Program::new());
    for (from, axes, operation, to, message) in [
        (F32, &[2][..], Sum, F32, "Tensor<float>[2, 3] has no axis 2"),
        (F32, &[1, 0, 1], Sum, F32, "axis 1 is given twice"),
        (F16, &[0], Max, I32, "half reduces to float or half, not"),
        (I32, &[0], Sum, F32, "int reduces to int, not to float"),
        (I32, &[0], MaxAbs, I32, "`MaxAbs` takes float or half"),
        (Scalar::Bool, &[0], Max, U32, "int or unsigned, not bool"),
    ] {
        let input = variable(&mut graph, from, &[2, 3], Mapping::Linear);
        refused(
            ops::reduce(&mut graph, &mut program, &input, axes, operation, to),
            message,
        );
    }
    let loose = graph.add_variable("loose", F32, &[2, 3]).unwrap();
    refused(
        ops::reduce(&mut graph, &mut program, &loose, &[0], Sum, F32),
        "`loose` is mapped to no tile",
    );
    let error = ops::reduce_into(&mut graph, &mut program, &loose, &[0], Sum, &loose).unwrap_err();
    assert_eq!(
        error.to_string(),
        "reduce_into: the result has shape [3], but the output is Tensor<float>[2, 3]"
    );
}

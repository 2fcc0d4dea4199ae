//! Matrix products, against sums in f64.

use crate::support::{chip, expose, load, read, run_clean, seeded, whole_numbers, write};
use ipu_host::ops::{self, MatMulOptions, MatMulParams, Partials, PlanningCache};
use ipu_host::{Cost, Device, Graph, Program, Report, Scalar, Target, Tensor, TileId};
use proptest::prelude::*;
use proptest::sample::select;

const KINDS: [(Scalar, Partials); 3] = [
    (Scalar::F32, Partials::Float),
    (Scalar::F16, Partials::Float),
    (Scalar::F16, Partials::Half),
];

fn options(partials: Partials) -> MatMulOptions {
    let mut options = MatMulOptions::default();
    options.partials = partials;
    options
}

fn reference(a: &[f64], b: &[f64], [groups, m, k, n]: [usize; 4]) -> Vec<f64> {
    let element = |at: usize| {
        let (row, column) = (at / n, at % n);
        (0..k)
            .map(|i| a[row * k + i] * b[(row / m * k + i) * n + column])
            .sum()
    };
    (0..groups * m * n).map(element).collect()
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    Rows,
    Columns,
    GroupsLast,
    /// Inside a larger tensor, with an element skipped after each.
    Window,
    /// Two variables side by side, in runs of three elements a tile.
    Joined,
    LastTile,
}

const LAYOUTS: &[Layout] = {
    use Layout::*;
    &[Rows, Columns, GroupsLast, Window, Joined, LastTile]
};

fn operand(graph: &mut Graph, scalar: Scalar, [g, r, c]: [usize; 3], layout: Layout) -> Tensor {
    let mut variable = |shape: [usize; 3]| {
        let tensor = graph.add_variable("operand", scalar, &shape)?;
        match layout {
            Layout::Joined => graph.map_in_grains(&tensor, 3, 3)?,
            Layout::LastTile => graph.set_tile(&tensor, TileId(graph.tiles() - 1))?,
            _ => graph.map_linearly(&tensor)?,
        }
        graph.expose(&tensor).map(|()| tensor)
    };
    let mut view = || match layout {
        Layout::Rows | Layout::LastTile => variable([g, r, c]),
        Layout::Columns => variable([g, c, r])?.transpose(),
        Layout::GroupsLast => variable([r, c, g])?.dim_shuffle(&[2, 0, 1]),
        Layout::Window => variable([g, r + 2, 2 * c + 1])?
            .block([0..g, 1..r + 1, 1..2 * c + 1])?
            .step_by(2, 2),
        Layout::Joined => {
            Tensor::concat(&[variable([g, r, c / 2])?, variable([g, r, c - c / 2])?], 2)
        }
    };
    view().unwrap()
}

#[derive(Clone, Copy, Debug)]
struct Case {
    target: Target,
    tiles: u32,
    sizes: [usize; 4],
    scalar: Scalar,
    options: MatMulOptions,
    layouts: [Layout; 3],
    /// Of the product in `C += sign A B`. With 0 the product is a new tensor.
    sign: i8,
}

impl Case {
    fn plain(target: Target, tiles: u32, sizes: [usize; 4], kind: (Scalar, Partials)) -> Self {
        let (scalar, options, layouts) = (kind.0, options(kind.1), [Layout::Rows; 3]);
        Self {
            target,
            tiles,
            sizes,
            scalar,
            options,
            layouts,
            sign: 0,
        }
    }

    /// Runs it twice, on numbers so small that every sum is exact even in half.
    fn check(self) -> Report {
        let (
            Self {
                scalar,
                options,
                layouts,
                ..
            },
            [g, m, k, n],
        ) = (self, self.sizes);
        let graph = &mut Graph::new(self.target, self.tiles).unwrap();
        let (mut program, cache) = (Program::new(), &mut PlanningCache::new());
        let a = operand(graph, scalar, [g, m, k], layouts[0]);
        let b = operand(graph, scalar, [g, k, n], layouts[1]);
        let output = options.output.unwrap_or(scalar);
        let c = if self.sign == 0 {
            ops::matmul_grouped(graph, &mut program, &a, &b, &options, cache).unwrap()
        } else {
            let c = operand(graph, output, [g, m, n], layouts[2]);
            let update = if self.sign > 0 {
                ops::matmul_add
            } else {
                ops::matmul_sub
            };
            update(graph, &mut program, &c, &a, &b, &options, cache).unwrap();
            c
        };
        assert_eq!((c.shape(), c.scalar()), (vec![g, m, n], output));
        graph.expose(&c).unwrap();
        let mut device = load(graph, program);
        let [_, report] = [1, 10].map(|seed| {
            let most = if k > 200 { 1 } else { 3 };
            let (left, right) = (
                whole_numbers(a.len(), most, seed),
                whole_numbers(b.len(), most, seed + 1),
            );
            let mut expected = reference(&left, &right, self.sizes);
            write(&mut device, &a, &left);
            write(&mut device, &b, &right);
            if self.sign != 0 {
                let old = whole_numbers(c.len(), 9, seed + 2);
                write(&mut device, &c, &old);
                for (sum, old) in expected.iter_mut().zip(old) {
                    *sum = old + f64::from(self.sign) * *sum;
                }
            }
            let report = run_clean(&mut device);
            assert!(read(&device, &c) == expected, "{self:?}");
            assert!(
                read(&device, &a) == left && read(&device, &b) == right,
                "{self:?}"
            );
            report
        });
        report
    }
}

fn step(report: &Report, name: &str) -> Cost {
    report.steps.iter().find(|step| step.0 == name).unwrap().1
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn any_shapes_views_and_tiles(
        target in select(&[Target::Ipu1, Target::Ipu2, Target::Ipu21][..]),
        tiles in select(&[1_u32, 2, 4, 7, 16, 61][..]),
        sizes in [1..4_usize, 1..45, 1..90, 1..45],
        kind in select(&KINDS[..]),
        output in select(&[Scalar::F32, Scalar::F16][..]),
        memory in select(&[0.01, 0.6][..]),
        layouts in [select(LAYOUTS), select(LAYOUTS), select(LAYOUTS)],
        sign in -1..=1_i8,
    ) {
        let mut case = Case { layouts, sign, ..Case::plain(target, tiles, sizes, kind) };
        (case.options.output, case.options.available_memory) = (Some(output), memory);
        case.check();
    }
}

#[test]
fn every_size_may_be_zero_or_one() {
    for bits in 0..16 {
        for (sign, large) in [(0, 1), (-1, 1), (0, 19)] {
            let sizes = [0, 1, 2, 3].map(|axis| (bits >> axis & 1) * large);
            let case = Case::plain(Target::Ipu2, 4, sizes, KINDS[bits % 3]);
            Case { sign, ..case }.check();
        }
    }
}

#[test]
fn vectors_and_rows_beyond_the_stride_limit() {
    let shapes = [
        [1, 1, 1, 1],
        [1, 2, 2101, 1],
        [1, 2, 3, 2101],
        [1, 2101, 1, 2],
        [150, 2, 3, 2],
    ];
    for (sizes, kind) in shapes
        .into_iter()
        .flat_map(|sizes| KINDS.map(|kind| (sizes, kind)))
    {
        for tiles in [1, 1472] {
            Case::plain(Target::Ipu2, tiles, sizes, kind).check();
        }
    }
}

#[test]
fn operands_that_nearly_fill_the_tiles() {
    Case::plain(Target::Ipu2, 1, [1, 192, 192, 192], KINDS[0]).check();
    Case::plain(Target::Ipu1, 2, [1, 150, 150, 150], KINDS[0]).check();
}

#[test]
fn a_small_product_stays_on_its_tile() {
    let mut case = Case::plain(Target::Ipu2, 1472, [1, 4, 4, 4], KINDS[0]);
    case.layouts = [Layout::LastTile; 3];
    assert_eq!(case.check().total.exchanged_bytes, 0);
}

/// The bytes of data on the only tile of a program that repeats an update.
fn peak_bytes(updates: usize, available_memory: f64) -> u32 {
    let graph = &mut chip(1);
    let (mut program, cache) = (Program::new(), &mut PlanningCache::new());
    let [c, a, b] = [[1, 32, 32], [1, 32, 512], [1, 512, 32]]
        .map(|shape| operand(graph, Scalar::F32, shape, Layout::Rows));
    let mut options = MatMulOptions::default();
    options.available_memory = available_memory;
    for _ in 0..updates {
        ops::matmul_sub(graph, &mut program, &c, &a, &b, &options, cache).unwrap();
    }
    graph
        .compile(&[program])
        .unwrap()
        .fullest_tile()
        .unwrap()
        .data
}

#[test]
fn temporaries_are_reused_and_keep_to_the_available_memory() {
    let operands = 4 * (32 * 32 + 2 * 32 * 512);
    assert_eq!(peak_bytes(5, 0.6), peak_bytes(1, 0.6));
    assert!(peak_bytes(1, 0.6) > operands + 64_000);
    assert!(peak_bytes(1, 0.05) <= operands + 624 * 1024 / 20);
}

#[test]
fn an_update_may_overlap_its_operands() {
    let graph = &mut chip(4);
    let (mut program, cache) = (Program::new(), &mut PlanningCache::new());
    let x = operand(graph, Scalar::F32, [1, 50, 50], Layout::Rows)
        .index(0)
        .unwrap();
    let mut options = MatMulOptions::default();
    options.available_memory = 0.01;
    ops::matmul_sub(graph, &mut program, &x, &x, &x, &options, cache).unwrap();
    let (mut device, old) = (load(graph, program), whole_numbers(2500, 5, 1));
    write(&mut device, &x, &old);
    run_clean(&mut device);
    let square = reference(&old, &old, [1, 50, 50, 50]);
    let expected: Vec<_> = old
        .iter()
        .zip(square)
        .map(|(x, square)| x - square)
        .collect();
    assert_eq!(read(&device, &x), expected);
}

#[test]
fn float_partials_round_once() {
    let graph = &mut chip(1);
    let (mut program, cache) = (Program::new(), &mut PlanningCache::new());
    let [c, x] = [0; 2].map(|_| operand(graph, Scalar::F16, [1; 3], Layout::Rows));
    let (a, b) = (
        x.broadcast(&[1, 1, 20]).unwrap(),
        x.broadcast(&[1, 20, 1]).unwrap(),
    );
    ops::matmul_sub(
        graph,
        &mut program,
        &c,
        &a,
        &b,
        &options(Partials::Float),
        cache,
    )
    .unwrap();
    let mut device = load(graph, program);
    write(&mut device, &c, &[60_000.0]);
    write(&mut device, &x, &[64.0]);
    run_clean(&mut device);
    // The product, 81,920, is beyond the range of half.
    assert_eq!(read(&device, &c), [-21_920.0]);
}

#[test]
fn a_planned_product_adds_no_entry() {
    let graph = &mut chip(16);
    let (program, cache) = (&mut Program::new(), &mut PlanningCache::new());
    let options = &MatMulOptions::default();
    let list = [[2, 5, 7, 3], [1, 40, 9, 33], [1, 4, 0, 4]]
        .map(|sizes| MatMulParams::new(Scalar::F16, sizes));
    cache.preplan(graph, &list, options).unwrap();
    assert_eq!(cache.len(), 3);
    for params in &list {
        let a = ops::matmul_lhs(graph, "a", params, options, cache).unwrap();
        let b = ops::matmul_rhs(graph, "b", params, options, cache).unwrap();
        let c = ops::matmul_grouped(graph, program, &a, &b, options, cache).unwrap();
        ops::matmul_sub(graph, program, &c, &a, &b, options, cache).unwrap();
    }
    assert_eq!(cache.len(), 3);
    cache.preplan(&chip(4), &list[..1], options).unwrap();
    assert_eq!(cache.len(), 4);
}

#[test]
fn mistakes_are_named() {
    let refusal = |a: (Scalar, &[usize]), b: (Scalar, &[usize]), options: MatMulOptions| {
        let graph = &mut chip(4);
        let [a, b] = [a, b].map(|(scalar, shape)| graph.add_variable("x", scalar, shape).unwrap());
        let (program, cache) = (&mut Program::new(), &mut PlanningCache::new());
        ops::matmul_grouped(graph, program, &a, &b, &options, cache)
            .unwrap_err()
            .to_string()
    };
    let (float, plain) = (|shape| (Scalar::F32, shape), MatMulOptions::default());
    let (square, whole) = (float(&[1, 2, 2][..]), (Scalar::I32, &[1, 2, 2][..]));
    let (mut no_memory, mut to_int) = (plain, plain);
    (no_memory.available_memory, to_int.output) = (f64::NAN, Some(Scalar::I32));
    for (message, expected) in [
        (refusal(square, float(&[2, 2]), plain), "three axes"),
        (
            refusal(square, float(&[2, 2, 2]), plain),
            "number of groups",
        ),
        (refusal(square, float(&[1, 3, 2]), plain), "inner size"),
        (refusal(square, whole, plain), "differ in type"),
        (
            refusal(whole, whole, plain),
            "operands must be float or half",
        ),
        (
            refusal(square, square, to_int),
            "output must be float or half",
        ),
        (refusal(square, square, no_memory), "`available_memory`"),
        (refusal(square, square, plain), "mapped to no tile"),
        (
            refusal(float(&[1, 9000, 9]), float(&[1, 9, 9000]), plain),
            "use more tiles",
        ),
    ] {
        assert!(message.contains(expected), "{message}");
    }
}

/// Multiplies 1024 x 1024 matrices on a whole chip. `peak` is a tile's multiply-accumulates a cycle.
fn whole_chip(scalar: Scalar, partials: Partials, peak: u64) {
    const N: usize = 1024;
    let graph = &mut chip(1472);
    let (mut program, cache) = (Program::new(), &mut PlanningCache::new());
    let (params, options) = (&MatMulParams::new(scalar, [1, N, N, N]), &options(partials));
    let a = ops::matmul_lhs(graph, "a", params, options, cache).unwrap();
    let b = ops::matmul_rhs(graph, "b", params, options, cache).unwrap();
    let c = ops::matmul_grouped(graph, &mut program, &a, &b, options, cache).unwrap();
    expose(graph, &[&a, &b, &c]);
    let executable = graph.compile(&[program]).unwrap();
    let mut device = Device::new(&executable, crate::support::poisoned()).unwrap();
    // Sums stay far below 2048, so they are exact in half as well.
    let (left, right) = (whole_numbers(N * N, 3, 1), whole_numbers(N * N, 3, 2));
    write(&mut device, &a, &left);
    write(&mut device, &b, &right);
    let report = run_clean(&mut device);

    // Freivalds' check, in exact arithmetic: a wrong row passes a round once in 2,000,001.
    let product = read(&device, &c);
    let times = |matrix: &[f64], vector: &[f64]| reference(matrix, vector, [1, N, N, 1]);
    for seed in [3, 4] {
        let x = whole_numbers(N, 1_000_000, seed);
        assert!(times(&product, &x) == times(&left, &times(&right, &x)));
    }

    let (tiles, multiply) = (
        executable.memory().count() as u64,
        step(&report, "matmul/multiply"),
    );
    let share = (N as f64).powi(3) / (tiles * peak * multiply.compute.0) as f64;
    let (phase, percent, cost) = (multiply.compute.0, 100.0 * share, report.total);
    let [compute, exchange, total] = [cost.compute.0, cost.exchange.0, cost.cycles().0];
    let plan = format!("{scalar} | `{partials:?}` | {tiles} | {phase} | {peak} | {percent:.0}%");
    let row = format!("{plan} | {compute} | {exchange} | {total}");
    crate::support::assert_documented("operations.md", &row);
    assert!(tiles >= 1024 && (0.5..1.0).contains(&share));
}

#[test]
#[ignore = "a billion multiply-accumulates"]
fn whole_chip_in_float() {
    whole_chip(Scalar::F32, Partials::Float, 16);
}

#[test]
#[ignore = "a billion multiply-accumulates"]
fn whole_chip_in_half() {
    whole_chip(Scalar::F16, Partials::Half, 64);
}

#[test]
#[ignore = "a billion multiply-accumulates"]
fn whole_chip_in_half_with_float_partials() {
    whole_chip(Scalar::F16, Partials::Float, 32);
}

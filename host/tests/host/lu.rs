//! LU factorization and row permutation, checked in f64.

use crate::support::{
    constant, expose, load, random_words, read_floats, refused, run_clean, seeded, spread, write,
};
use ipu_host::ops::{self, Lu, Pivoting};
use ipu_host::{Device, Graph, Program, Report, Scalar, Target, Tensor, f16};
use proptest::prelude::*;
use proptest::sample::select;

const NO_ZERO: u32 = u32::MAX;

/// Uniform values in `low..high`.
fn random(len: usize, seed: u64, [low, high]: [f32; 2]) -> Vec<f32> {
    let mut next = random_words(seed, 1442695040808963407);
    let value = |_| low + (high - low) * ((next() >> 40) as f32 / (1 << 24) as f32);
    (0..len).map(value).collect()
}

/// A compiled factorization.
struct Rig {
    device: Device,
    input: Tensor,
    lu: Lu,
    pivoting: Pivoting,
}

/// One run of it. `a` is the input as the device held it.
struct Factors {
    shape: [usize; 2],
    pivoting: Pivoting,
    a: Vec<f32>,
    l: Vec<f32>,
    u: Vec<f32>,
    permutation: Vec<u32>,
    first_zero: u32,
    report: Report,
}

impl Rig {
    fn new(chip: (Target, u32), scalar: Scalar, shape: [usize; 2], pivoting: Pivoting) -> Self {
        let mut graph = Graph::new(chip.0, chip.1).unwrap();
        let input = ops::lu_input(&mut graph, "a", scalar, shape).unwrap();
        Self::of(graph, input, pivoting)
    }

    fn floats(tiles: u32, shape: [usize; 2], pivoting: Pivoting) -> Self {
        Self::new((Target::Ipu2, tiles), Scalar::F32, shape, pivoting)
    }

    fn of(mut graph: Graph, input: Tensor, pivoting: Pivoting) -> Self {
        let mut program = Program::new();
        let lu = ops::lu(&mut graph, &mut program, &input, pivoting).unwrap();
        expose(
            &mut graph,
            &[&input, &lu.l, &lu.u, &lu.permutation, &lu.first_zero_pivot],
        );
        Self {
            device: load(&graph, program),
            input,
            lu,
            pivoting,
        }
    }

    fn run(&mut self, values: &[f32]) -> Factors {
        let written = write_rounded(&mut self.device, &self.input, values);
        let report = run_clean(&mut self.device);
        let a = read_floats(&self.device, &self.input);
        assert_eq!(bits(&a), bits(&written), "the input is kept");
        Factors {
            shape: self.input.shape().try_into().unwrap(),
            pivoting: self.pivoting,
            a,
            l: read_floats(&self.device, &self.lu.l),
            u: read_floats(&self.device, &self.lu.u),
            permutation: self.device.read(&self.lu.permutation).unwrap(),
            first_zero: self.device.read(&self.lu.first_zero_pivot).unwrap()[0],
            report,
        }
    }
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

/// Returns the values as the tensor's type holds them.
fn write_rounded(device: &mut Device, tensor: &Tensor, values: &[f32]) -> Vec<f32> {
    write(device, tensor, values);
    match tensor.scalar() {
        Scalar::F32 => values.to_vec(),
        _ => values.iter().map(|&x| f16::from_f32(x).into()).collect(),
    }
}

impl Factors {
    fn check_structure(&self) {
        let [m, n] = self.shape;
        assert_eq!((self.l.len(), self.u.len()), (m * m, m * n));
        let mut rows = self.permutation.clone();
        if self.pivoting == Pivoting::Partial {
            rows.sort_unstable();
            assert!(self.l.iter().all(|multiplier| multiplier.abs() <= 1.0));
        }
        assert_eq!(rows, Vec::from_iter(0..m as u32));
        for i in 0..m {
            for j in (0..m).filter(|&j| j >= i.min(n)) {
                let expected = f32::from(u8::from(i == j));
                assert_eq!(
                    self.l[i * m + j].to_bits(),
                    expected.to_bits(),
                    "L[{i}, {j}]"
                );
            }
            assert!(self.u[i * n..][..i.min(n)].iter().all(|x| x.to_bits() == 0));
        }
        let zero = (0..m.min(n)).find(|&k| self.u[k * n + k] == 0.0);
        assert_eq!(self.first_zero, zero.map_or(NO_ZERO, |k| k as u32));
    }

    /// Checks the structure, and each element against the backward error bound of Gaussian
    /// elimination, |P A - L U| <= gamma(k) |L| |U| for k terms. Returns the relative residual.
    fn check(&self) -> f64 {
        self.check_structure();
        let ([m, n], mut errors, mut norm) = (self.shape, 0.0, 0.0);
        for (i, &source) in self.permutation.iter().enumerate() {
            let mut sums = vec![(0.0, 0.0); n];
            for k in 0..n.min(i + 1) {
                for (sum, &u) in sums[k..].iter_mut().zip(&self.u[k * n + k..]) {
                    let term = f64::from(self.l[i * m + k]) * f64::from(u);
                    *sum = (sum.0 + term, sum.1 + term.abs());
                }
            }
            for (j, (sum, size)) in sums.into_iter().enumerate() {
                let a = f64::from(self.a[source as usize * n + j]);
                let units = (i.min(j) + 1) as f64 * f64::from(f32::EPSILON) / 2.0;
                let (error, bound) = ((a - sum).abs(), units / (1.0 - units) * size);
                assert!(
                    error <= bound && bound.is_finite(),
                    "{m} x {n}, [{i}, {j}]: {sum} for {a}"
                );
                (errors, norm) = (errors + error * error, norm + a * a);
            }
        }
        (errors / norm).sqrt()
    }
}

#[test]
fn the_poplibs_grid_has_exact_triangles_and_small_residuals() {
    let small = [2, 8, 16].map(|m| [2, 8, 16].map(|n| [m, n])).concat();
    let large = [128, 256].map(|m| [128, 256].map(|n| [m, n])).concat();
    let floats = small
        .iter()
        .chain(&large)
        .map(|&shape| (Scalar::F32, shape));
    for (scalar, [m, n]) in floats.chain(small.iter().map(|&shape| (Scalar::F16, shape))) {
        for pivoting in [Pivoting::Partial, Pivoting::None] {
            let mut rig = Rig::new((Target::Ipu2, 16), scalar, [m, n], pivoting);
            let factors = rig.run(&random(m * n, 1, [1.5, 9.9]));
            let residual = factors.check();
            assert_eq!(factors.first_zero, NO_ZERO);
            assert!(pivoting == Pivoting::None || residual < 2e-6, "{residual}");
        }
    }
}

/// From an order of 50, these give the two methods.
const ONE_TILE_AND_A_GRID: [u32; 2] = [1, 16];

fn extent() -> impl Strategy<Value = usize> {
    prop_oneof![
        1..20_usize,
        1..110_usize,
        select(vec![1, 16, 17, 33, 47, 48, 49, 50, 65, 97])
    ]
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn any_shape_factors_on_any_chip(
        shape in [extent(), extent()],
        chip in (select(Target::ALL), select(&[1, 4, 16])),
        scalar in select(&[Scalar::F32, Scalar::F16]),
        pivoting in select(&[Pivoting::Partial, Pivoting::None]),
        seed: u64,
    ) {
        let mut values = random(shape[0] * shape[1], seed, [-1.0, 1.0]);
        values[0] += 2.0;
        Rig::new(chip, scalar, shape, pivoting).run(&values).check();
    }

    #[test]
    fn rows_are_permuted(
        [m, k] in [extent(), extent()],
        chip in (select(Target::ALL), select(&[1, 4, 16])),
        scalar in select(&[Scalar::F32, Scalar::F16]),
        seed: u64,
    ) {
        let keys = random(m, seed, [0.0, 1.0]);
        let mut order = Vec::from_iter(0..m as u32);
        order.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
        let shape = if k == 1 { vec![m] } else { vec![m, k] };
        let (b, result) = permute(chip, scalar, &shape, &order);
        let expected = order.iter().flat_map(|&row| &b[row as usize * k..][..k]);
        prop_assert!(result.iter().eq(expected));
    }
}

/// Returns a random matrix and its rows in that order.
fn permute(
    chip: (Target, u32),
    scalar: Scalar,
    shape: &[usize],
    order: &[u32],
) -> (Vec<f32>, Vec<f32>) {
    let (mut graph, mut program) = (Graph::new(chip.0, chip.1).unwrap(), Program::new());
    let b = spread(&mut graph, "b", scalar, shape);
    let indices = constant(&mut graph, "order", &[order.len()], order);
    let result = ops::permute_rows(&mut graph, &mut program, &b, &indices).unwrap();
    assert_eq!((result.shape(), result.scalar()), (b.shape(), scalar));
    expose(&mut graph, &[&b, &result]);
    let mut device = load(&graph, program);
    let values = write_rounded(&mut device, &b, &random(b.len(), 7, [-9.0, 9.0]));
    run_clean(&mut device);
    (values, read_floats(&device, &result))
}

#[test]
fn an_index_out_of_range_gives_a_row_of_nans() {
    let (b, result) = permute((Target::Ipu2, 2), Scalar::F32, &[3, 2], &[3, 0, u32::MAX]);
    assert_eq!(result[2..4], b[..2]);
    assert!([0, 1, 4, 5].into_iter().all(|at| result[at].is_nan()));
}

#[test]
fn ties_go_to_the_first_row() {
    // Wilkinson's matrix: every candidate ties, no rows swap, and the last column doubles.
    const N: usize = 60;
    let element = |i: usize, j: usize| match () {
        () if i == j || j == N - 1 => 1.0,
        () if i > j => -1.0,
        () => 0.0,
    };
    let a: Vec<_> = (0..N * N).map(|at| element(at / N, at % N)).collect();
    for tiles in ONE_TILE_AND_A_GRID {
        let factors = Rig::floats(tiles, [N, N], Pivoting::Partial).run(&a);
        factors.check();
        assert_eq!(factors.permutation, Vec::from_iter(0..N as u32));
        assert_eq!(factors.u[N * N - 1], 2_f32.powi(N as i32 - 1));
    }
}

#[test]
fn the_first_zero_pivot_is_reported_and_each_run_starts_afresh() {
    const N: usize = 70;
    let both = |pivoting| ONE_TILE_AND_A_GRID.map(|tiles| Rig::floats(tiles, [N, N], pivoting));
    for mut rig in [Pivoting::Partial, Pivoting::None]
        .into_iter()
        .flat_map(both)
    {
        for zeros in [&[0, 1][..], &[15, 16], &[33, 60], &[48], &[69], &[]] {
            let mut a = random(N * N, 3, [-1.0, 1.0]);
            for (at, value) in a.iter_mut().enumerate() {
                *value *= f32::from(u8::from(!zeros.contains(&(at % N))));
            }
            let factors = rig.run(&a);
            factors.check();
            assert_eq!(
                factors.first_zero,
                zeros.first().map_or(NO_ZERO, |&k| k as u32)
            );
        }
        let factors = rig.run(&[0.0; N * N]);
        factors.check_structure();
        assert!(factors.u.iter().all(|&value| value == 0.0));
    }
}

#[test]
fn without_pivoting_a_zero_or_denormal_pivot_leaves_finite_factors() {
    for pivot in [0.0, 1e-40] {
        let factors = Rig::floats(1, [2, 2], Pivoting::None).run(&[pivot, 2.0, 3.0, 4.0]);
        assert_eq!(factors.first_zero, 0);
        assert_eq!(factors.l, [1.0, 0.0, 0.0, 1.0]);
        assert_eq!(factors.u, [pivot, 2.0, 0.0, 4.0]);

        let mut a = random(40 * 40, 4, [1.0, 2.0]);
        a[0] = pivot;
        let factors = Rig::floats(16, [40, 40], Pivoting::None).run(&a);
        assert_eq!((factors.first_zero, factors.l[40]), (0, 0.0));
        assert!(factors.u.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn scaling_by_a_power_of_two_changes_only_u() {
    let (mut rig, a) = (
        Rig::floats(16, [55, 55], Pivoting::Partial),
        random(55 * 55, 5, [-1.0, 1.0]),
    );
    let plain = rig.run(&a);
    for scale in [2_f32.powi(120), 2_f32.powi(-80)] {
        let scaled = rig.run(&Vec::from_iter(a.iter().map(|value| value * scale)));
        scaled.check();
        assert_eq!(scaled.l, plain.l);
    }
}

#[test]
fn a_nan_reaches_the_factors_and_leaves_a_permutation() {
    let mut a = random(50 * 50, 9, [-1.0, 1.0]);
    a[20 * 50 + 7] = f32::NAN;
    for tiles in ONE_TILE_AND_A_GRID {
        let mut factors = Rig::floats(tiles, [50, 50], Pivoting::Partial).run(&a);
        assert!(factors.u[7 * 50 + 7].is_nan());
        factors.permutation.sort_unstable();
        assert_eq!(factors.permutation, Vec::from_iter(0..50));
    }
}

#[test]
fn the_input_may_be_any_view() {
    let mut graph = Graph::new(Target::Ipu2, 16).unwrap();
    let stored = spread(&mut graph, "a", Scalar::F16, &[61, 75]);
    let view = stored.block([1..60, 3..74]).unwrap().transpose().unwrap();
    let values = random(view.len(), 11, [-1.0, 1.0]);
    Rig::of(graph, view, Pivoting::Partial).run(&values).check();
}

#[test]
fn tall_matrices_factor() {
    for (m, n) in [(500, 70), (700, 37), (1400, 19)] {
        let mut rig = Rig::new((Target::Ipu1, 256), Scalar::F32, [m, n], Pivoting::Partial);
        rig.run(&random(m * n, 13, [-1.0, 1.0])).check();
    }
}

#[test]
fn without_room_for_a_whole_strip_its_blocks_go_round() {
    let factors = Rig::new(
        (Target::Ipu1, 64),
        Scalar::F32,
        [1100, 40],
        Pivoting::Partial,
    )
    .run(&random(1100 * 40, 6, [-1.0, 1.0]));
    factors.check();
    let (_, split) = (factors.report.steps.iter())
        .find(|step| step.0 == "lu/split")
        .unwrap();
    assert_eq!(
        split.exchanged_bytes, 0,
        "only a gathered strip counts in this step"
    );
}

#[test]
fn the_documented_sizes_fit() {
    let compile = |target, tiles, shape| {
        let (mut graph, mut program) = (Graph::new(target, tiles)?, Program::new());
        let a = ops::lu_input(&mut graph, "a", Scalar::F32, shape)?;
        let lu = ops::lu(&mut graph, &mut program, &a, Pivoting::Partial)?;
        for tensor in [&a, &lu.l, &lu.u, &lu.permutation] {
            graph.expose(tensor)?;
        }
        graph.compile(&[program]).map(drop)
    };
    for (tiles, n) in [(1, 176), (4, 320), (16, 640)] {
        compile(Target::Ipu2, tiles, [n, n]).unwrap();
    }
    for (target, rows) in [(Target::Ipu1, 4080), (Target::Ipu2, 11_000)] {
        compile(target, target.tiles(), [rows, 20]).unwrap();
    }
    refused(
        compile(Target::Ipu2, 1472, [12_000, 20]),
        "there is room for about",
    );
}

#[test]
fn bad_arguments_are_named() {
    let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4).unwrap(), Program::new());
    let mut variable = |scalar, shape: &[usize]| graph.add_variable("x", scalar, shape).unwrap();
    let matrices = [
        (variable(Scalar::I32, &[2, 2]), "float or half"),
        (variable(Scalar::F32, &[4]), "not a matrix"),
        (variable(Scalar::F32, &[0, 3]), "no elements"),
        (variable(Scalar::F32, &[2, 1 << 30]), "does not fit"),
    ];
    let (b, order) = (variable(Scalar::F32, &[3, 2]), variable(Scalar::U32, &[3]));
    let pairs = [
        (variable(Scalar::F32, &[3, 1, 1]), order.clone(), "neither"),
        (order.clone(), order, "float or half"),
        (b.clone(), variable(Scalar::U32, &[2]), "3 unsigned"),
        (b, variable(Scalar::I32, &[3]), "3 unsigned"),
    ];
    for (a, words) in matrices {
        refused(
            ops::lu(&mut graph, &mut program, &a, Pivoting::Partial),
            words,
        );
    }
    for (b, order, words) in pairs {
        refused(
            ops::permute_rows(&mut graph, &mut program, &b, &order),
            words,
        );
    }
    assert!(ops::lu_input(&mut graph, "a", Scalar::F32, [2, usize::MAX]).is_err());
}

#[test]
#[ignore = "runs the whole chip"]
fn whole_chip() {
    for n in [256, 512, 1024] {
        let mut rig = Rig::floats(1472, [n, n], Pivoting::Partial);
        let factors = rig.run(&random(n * n, 1, [-1.0, 1.0]));
        let (residual, cost) = (factors.check(), factors.report.total);
        let (phases, total) = (
            crate::support::phase_cells(&factors.report),
            cost.cycles().0,
        );
        let modelled = total - cost.compute.0;
        let row = format!("{n} | {phases} | {total} | {modelled} | {residual:.1e}");
        crate::support::assert_documented("linear-algebra.md", &row);
        assert!(residual < 1e-5 && total <= 4_000_000, "{row}");
    }
}

//! Histograms, exactly against a count in plain Rust.

mod choice;
mod errors;
mod kernels;
mod operation;
mod room;
mod views;

use crate::support::{constant, load, poisoned, random_words, run_clean, seeded, spread};
use ipu_host::ops::{self, HistogramArithmetic, HistogramOptions};
use ipu_host::{Device, Graph, Program, Report, Scalar, Target, Tensor, TileId, f16};

const TYPES: [Scalar; 2] = [Scalar::F32, Scalar::F16];

/// Each element goes to the first bin whose upper level is above it, or else to the last.
fn reference(data: &[f32], levels: &[f32], absolute: bool) -> Vec<u32> {
    let mut counts = vec![0; levels.len() + 1];
    for &x in data {
        let x = if absolute { x.abs() } else { x };
        counts[levels.partition_point(|&level| x >= level || x.is_nan())] += 1;
    }
    counts
}

fn noise(seed: u64, len: usize) -> impl Iterator<Item = u32> {
    let states = std::iter::repeat_with(random_words(seed, 1));
    states.skip(1).take(len).map(|state| (state >> 33) as u32)
}

/// Small integers, many of which are on an edge, and some infinities, NaNs and negative zeros.
fn samples(seed: u64, len: usize) -> Vec<f32> {
    let value = |random: u32| match random % 45 {
        41 => f32::NAN,
        42 => f32::INFINITY,
        43 => f32::NEG_INFINITY,
        44 => -0.0,
        small => small as f32 - 20.0,
    };
    noise(seed, len).map(value).collect()
}

/// Ascending levels among the values of [`samples`], some of them equal.
fn sample_levels(seed: u64, len: usize) -> Vec<f32> {
    let mut levels = samples(!seed, len);
    levels
        .iter_mut()
        .filter(|level| level.is_nan())
        .for_each(|level| *level = 0.0);
    levels.sort_by(f32::total_cmp);
    levels
}

fn options(absolute: bool, arithmetic: HistogramArithmetic) -> HistogramOptions {
    let mut options = HistogramOptions::default();
    (options.absolute, options.arithmetic) = (absolute, arithmetic);
    options
}

/// A graph with one program, whose inputs are floats or halves.
struct Bench {
    graph: Graph,
    program: Program,
    scalar: Scalar,
}

impl Bench {
    fn new(target: Target, tiles: u32, scalar: Scalar) -> Self {
        Self {
            graph: Graph::new(target, tiles).unwrap(),
            program: Program::new(),
            scalar,
        }
    }

    /// A linearly mapped constant. The type must hold the values exactly.
    fn vector(&mut self, values: &[f32]) -> Tensor {
        let shape = [values.len()];
        if self.scalar == Scalar::F16 {
            let halves: Vec<_> = values.iter().copied().map(f16::from_f32).collect();
            constant(&mut self.graph, "values", &shape, &halves)
        } else {
            constant(&mut self.graph, "values", &shape, values)
        }
    }

    /// A linearly mapped vector that the host can read and write.
    fn variable(&mut self, scalar: Scalar, len: usize) -> Tensor {
        let variable = spread(&mut self.graph, "variable", scalar, &[len]);
        self.graph.expose(&variable).unwrap();
        variable
    }

    fn histogram(&mut self, input: &Tensor, levels: &[f32], options: HistogramOptions) -> Tensor {
        let levels = self.vector(levels);
        let counts = ops::histogram(&mut self.graph, &mut self.program, input, &levels, &options);
        let counts = counts.unwrap();
        self.graph.expose(&counts).unwrap();
        counts
    }

    fn load(&self) -> Device {
        load(&self.graph, self.program.clone())
    }

    /// Runs the histogram of a view that holds `data`, in any order.
    #[track_caller]
    fn check(&mut self, input: &Tensor, data: &[f32], levels: &[f32], absolute: bool) -> Report {
        let counts = self.histogram(input, levels, options(absolute, HistogramArithmetic::Exact));
        let mut device = self.load();
        let report = run_clean(&mut device);
        let expected = reference(data, levels, absolute);
        assert_eq!(device.read::<u32>(&counts).unwrap(), expected, "{input:?}");
        report
    }
}

/// Counts of either type, which must be whole numbers.
fn read_counts(device: &Device, counts: &Tensor) -> Vec<u32> {
    if counts.scalar() == Scalar::U32 {
        return device.read(counts).unwrap();
    }
    let floats = device.read::<f32>(counts).unwrap();
    assert!(
        floats.iter().all(|&count| count as u32 as f32 == count),
        "{floats:?}"
    );
    floats.into_iter().map(|count| count as u32).collect()
}

//! A compiled graph with all passes of a dynamic sparse layer, and its check against plain loops.

use super::patterns::Pattern;
use crate::support::{chip, expose, load, random_words, read_floats, run_clean, write};
use ipu_host::ops::sparse::dynamic::{self, Options, Params, Plan, SparseTensor};
use ipu_host::ops::sparse::{Coo, Statistics};
use ipu_host::{Device, Graph, Program, Report, Scalar, Tensor, f16};

/// Whole numbers from -2 to 2, without 0.
pub fn numbers(count: usize, seed: u64) -> Vec<f32> {
    let mut next = random_words(seed, 1);
    Vec::from_iter((0..count).map(|_| [-2., -1., 1., 2.][(next() >> 62) as usize]))
}

/// A matrix with a block for each entry of a pattern.
pub fn matrix(pattern: &Pattern, block: usize) -> Coo<f32> {
    pattern.blocks(block, |count| numbers(count, 7))
}

#[track_caller]
pub fn assert_same(found: &[f32], expected: &[f32], what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            found == expected,
            "{what}: [{at}] is {found}, not {expected}"
        );
    }
}

/// Options for all three passes.
pub fn training() -> Options {
    let mut options = Options::default();
    (options.grad_a, options.grad_w) = (true, true);
    options
}

pub struct Layer {
    pub device: Device,
    pub weights: SparseTensor,
    input: Tensor,
    gradient: Tensor,
    output: Tensor,
    grad_a: Option<Tensor>,
    grad_w: Option<Tensor>,
}

impl Layer {
    /// Each planned pass is a phase.
    pub fn new(mut graph: Graph, plan: Plan) -> Self {
        let weights = plan.create_weights(&mut graph, "weights").unwrap();
        let input = plan.create_input(&mut graph, "input").unwrap();
        let gradient = plan.create_gradient(&mut graph, "gradient").unwrap();
        weights.expose(&mut graph).unwrap();
        expose(&mut graph, &[&input, &gradient]);
        let (mut program, options) = (Program::new(), plan.options());
        let mut pass = |name| {
            let (graph, mut body) = (&mut graph, Program::new());
            let result = match name {
                "forward" => dynamic::forward(graph, &mut body, &weights, &input),
                "GradA" => dynamic::grad_a(graph, &mut body, &weights, &gradient),
                _ => dynamic::grad_w(graph, &mut body, &weights, &gradient, &input),
            };
            program.phase(name, body);
            graph.expose(result.as_ref().unwrap()).unwrap();
            result.unwrap()
        };
        let output = pass("forward");
        let grad_a = options.grad_a.then(|| pass("GradA"));
        let grad_w = options.grad_w.then(|| pass("GradW"));
        Self {
            device: load(&graph, program),
            weights,
            input,
            gradient,
            output,
            grad_a,
            grad_w,
        }
    }

    pub fn planned(tiles: u32, params: &Params, options: &Options) -> Self {
        let graph = chip(tiles);
        let plan = Plan::new(&graph, params, options).unwrap();
        Self::new(graph, plan)
    }

    /// Runs all passes on a matrix, and compares every result.
    pub fn check(&mut self, matrix: &Coo<f32>) -> (Statistics, Report) {
        let (plan, device) = (*self.weights.plan(), &mut self.device);
        let (rows, columns, batch) = (
            plan.params().rows,
            plan.params().columns,
            plan.params().batch,
        );
        let statistics = match plan.params().scalar {
            Scalar::F32 => self.weights.write(device, matrix),
            _ => self.weights.write(device, &matrix.map(f16::from_f32)),
        };
        let what = |pass| format!("{pass} of {:?} by {plan}", plan.params());
        let statistics = statistics.unwrap_or_else(|error| panic!("{}: {error}", what("buckets")));
        let (input, gradient) = (numbers(batch * columns, 1), numbers(batch * rows, 2));
        write(device, &self.input, &input);
        write(device, &self.gradient, &gradient);
        let report = run_clean(device);

        let (mut output, mut grad_a) = (vec![0.; batch * rows], vec![0.; batch * columns]);
        let mut grad_w = vec![0.; matrix.values().len()];
        for ((x, y, weight), sum) in matrix.elements().zip(&mut grad_w) {
            for z in (0..batch).filter(|_| x < rows && y < columns) {
                output[z * rows + x] += weight * input[z * columns + y];
                grad_a[z * columns + y] += weight * gradient[z * rows + x];
                *sum += gradient[z * rows + x] * input[z * columns + y];
            }
        }
        assert_same(
            &read_floats(device, &self.output),
            &output,
            &what("forward"),
        );
        if let Some(result) = &self.grad_a {
            assert_same(&read_floats(device, result), &grad_a, &what("GradA"));
        }
        if let Some(result) = &self.grad_w {
            let (words, values) = (
                device.read(self.weights.meta_info()),
                read_floats(device, result),
            );
            let found = plan.partitioner().unwrap().to_coo(&words.unwrap(), &values);
            let found = found.unwrap();
            assert_eq!(found.row_indices(), matrix.row_indices());
            assert_eq!(found.column_indices(), matrix.column_indices());
            assert_same(found.values(), &grad_w, &what("GradW"));
            let size = |values: &[f32]| values.iter().map(|&v| f64::from(v.abs())).sum::<f64>();
            assert_eq!(size(&values), size(&grad_w), "unused places must be zero");
        }
        (statistics, report)
    }
}

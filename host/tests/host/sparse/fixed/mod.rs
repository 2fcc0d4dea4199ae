//! Static sparse products, against a plain product on the host.

mod errors;
mod lopsided;
mod products;
mod values;

use super::patterns::Pattern;
use crate::support::{expose, load, read_floats, run_clean, spread, whole_numbers, write};
use ipu_host::ops::sparse::{Coo, StaticMatMul, StaticOptions, StaticPlan};
use ipu_host::{Graph, Program, Report, Scalar, Target};

const BLOCKS: [usize; 4] = [1, 4, 8, 16];
const TYPES: [Scalar; 2] = [Scalar::F32, Scalar::F16];

/// Whole numbers from -2 to 2, whose sums stay exact in half.
fn numbers(count: usize, seed: u64) -> Vec<f32> {
    Vec::from_iter(whole_numbers(count, 2, seed).iter().map(|&x| x as f32))
}

/// The pattern with each non-zero expanded to a block.
fn matrix(pattern: &Pattern, block: usize, seed: u64) -> Coo<f32> {
    pattern.blocks(block, |count| numbers(count, seed))
}

fn random([rows, columns]: [usize; 2], block: usize, density: f64) -> Pattern {
    let shape = [rows / block, columns / block];
    let count = ((shape[0] * shape[1]) as f64 * density).ceil() as usize;
    Pattern::random(shape, count, 7)
}

#[derive(Clone, Copy, Debug)]
struct Case {
    target: Target,
    tiles: u32,
    scalar: Scalar,
    block: usize,
    batch: usize,
    sparse_on_right: bool,
    /// Whether the operands are plain variables, and not those of the plan.
    plain: bool,
    /// How many sets of values one executable multiplies.
    runs: u64,
    options: StaticOptions,
}

impl Case {
    fn new(scalar: Scalar, block: usize, batch: usize) -> Self {
        Self {
            target: Target::Ipu2,
            tiles: 4,
            scalar,
            block,
            batch,
            sparse_on_right: false,
            plain: false,
            runs: 1,
            options: StaticOptions::default(),
        }
    }

    fn plan(&self, graph: &Graph, sparse: &Coo<f32>) -> ipu_host::Result<StaticMatMul> {
        let plan = match self.sparse_on_right {
            true => StaticMatMul::dense_sparse,
            false => StaticMatMul::sparse_dense,
        };
        plan(graph, sparse, self.scalar, self.batch, &self.options)
    }

    fn reference(&self, sparse: &Coo<f32>, dense: &[f32]) -> Vec<f32> {
        let ([rows, columns], batch) = (sparse.shape(), self.batch);
        let mut product = vec![0.0; batch * if self.sparse_on_right { columns } else { rows }];
        for (row, column, value) in sparse.elements() {
            for z in 0..batch {
                match self.sparse_on_right {
                    true => product[z * columns + column] += dense[z * rows + row] * value,
                    false => product[row * batch + z] += value * dense[column * batch + z],
                }
            }
        }
        product
    }

    /// Multiplies on a poisoned device, and demands the exact result.
    fn check(&self, pattern: &Pattern) -> (StaticPlan, Report) {
        let (mut graph, mut program) =
            (Graph::new(self.target, self.tiles).unwrap(), Program::new());
        let product = self.plan(&graph, &matrix(pattern, self.block, 0)).unwrap();
        let mut values = product.add_values(&mut graph, "values").unwrap();
        let mut dense = product.add_dense(&mut graph, "dense").unwrap();
        if self.plain {
            for operand in [&mut values, &mut dense] {
                *operand = spread(&mut graph, "plain", self.scalar, &operand.shape());
            }
        }
        let result = product
            .multiply(&mut graph, &mut program, &values, &dense)
            .unwrap();
        assert_eq!(result.shape(), product.result_shape());
        expose(&mut graph, &[&values, &dense, &result]);
        let mut device = load(&graph, program);
        let run = |seed| {
            let (sparse, given) = (
                matrix(pattern, self.block, seed),
                numbers(dense.len(), 99 + seed),
            );
            write(
                &mut device,
                &values,
                &product.banded_values(&sparse).unwrap(),
            );
            write(&mut device, &dense, &given);
            let report = run_clean(&mut device);
            let exact = read_floats(&device, &result) == self.reference(&sparse, &given);
            assert!(exact, "{}: {self:?}, {}", pattern.name, product.plan());
            report
        };
        let mut reports = Vec::from_iter((0..self.runs).map(run));
        (product.plan(), reports.remove(0))
    }
}

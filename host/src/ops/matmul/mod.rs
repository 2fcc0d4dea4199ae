//! Matrix products on the AMP units.

mod build;
mod estimate;
mod inputs;
mod options;
mod plan;
mod planner;

use super::{add_in_place, cast, sub_in_place, zero};
use crate::{Graph, Program, Result, Scalar, Tensor};
use build::{Builder, Lifetime};
pub use inputs::{matmul_lhs, matmul_rhs};
pub use options::{MatMulOptions, MatMulParams, Partials};
use options::{float_or_half, refusal};
pub use planner::PlanningCache;

/// `A[g, m, k] B[g, k, n]` as a new `[g, m, n]` tensor. The operands are any views of one type,
/// float or half.
///
/// Its steps are named `matmul/pack` and `matmul/multiply`. Where k is split between tiles, a
/// reduction follows.
pub fn matmul_grouped(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    b: &Tensor,
    options: &MatMulOptions,
    cache: &mut PlanningCache,
) -> Result<Tensor> {
    let params = MatMulParams::of(a, b)?;
    let plan = cache.plan(graph, &params, options)?;
    let output = float_or_half("output", options.output.unwrap_or(params.scalar))?;
    if a.is_empty() || b.is_empty() {
        let shape = [params.groups, params.m, params.n];
        let zeros = graph.add_variable("matmul/result", output, &shape)?;
        graph.map_linearly(&zeros)?;
        zero(graph, program, &zeros)?;
        return Ok(zeros);
    }
    Builder::new(graph, plan, a, b)?.product(program, output, Lifetime::Kept)
}

/// `A[m, k] B[k, n]`: a [`matmul_grouped`] of one group.
///
/// ```
/// use ipu_host::ops::{self, MatMulOptions, PlanningCache};
/// use ipu_host::{Device, DeviceOptions, Graph, Program, Target};
///
/// let (mut graph, mut program) = (Graph::new(Target::Ipu2, 4)?, Program::new());
/// let a = graph.add_constant("a", &[2, 3], &[1_f32, 2., 3., 4., 5., 6.])?;
/// graph.map_linearly(&a)?;
/// let (options, mut cache) = (MatMulOptions::default(), PlanningCache::new());
/// let gram = ops::matmul(&mut graph, &mut program, &a, &a.transpose()?, &options, &mut cache)?;
/// graph.expose(&gram)?;
///
/// let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
/// device.run(0)?;
/// assert_eq!(device.read::<f32>(&gram)?, [14., 32., 32., 77.]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn matmul(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    b: &Tensor,
    options: &MatMulOptions,
    cache: &mut PlanningCache,
) -> Result<Tensor> {
    let (a, b) = (one_group(a)?, one_group(b)?);
    matmul_grouped(graph, program, &a, &b, options, cache)?.index(0)
}

/// `C += A B`, on three matrices or on three groups of them.
///
/// `C` is any writable view, float or half, and may overlap the operands. The sum is formed in
/// float unless `C` and the partials are both half. [`MatMulOptions::output`] has no effect.
pub fn matmul_add(
    graph: &mut Graph,
    program: &mut Program,
    c: &Tensor,
    a: &Tensor,
    b: &Tensor,
    options: &MatMulOptions,
    cache: &mut PlanningCache,
) -> Result<()> {
    accumulate(graph, program, [c, a, b], options, cache, add_in_place)
}

/// `C -= A B`, in the manner of [`matmul_add`].
pub fn matmul_sub(
    graph: &mut Graph,
    program: &mut Program,
    c: &Tensor,
    a: &Tensor,
    b: &Tensor,
    options: &MatMulOptions,
    cache: &mut PlanningCache,
) -> Result<()> {
    accumulate(graph, program, [c, a, b], options, cache, sub_in_place)
}

fn one_group(matrix: &Tensor) -> Result<Tensor> {
    match matrix.shape()[..] {
        [rows, columns] => matrix.reshape(&[1, rows, columns]),
        _ => Err(refusal(format!("{matrix:?} must have two axes"))),
    }
}

fn accumulate(
    graph: &mut Graph,
    program: &mut Program,
    tensors: [&Tensor; 3],
    options: &MatMulOptions,
    cache: &mut PlanningCache,
    update: fn(&mut Graph, &mut Program, &Tensor, &Tensor) -> Result<()>,
) -> Result<()> {
    let [c, a, b] = tensors;
    if tensors.iter().all(|tensor| tensor.rank() == 2) {
        let [c, a, b] = [one_group(c)?, one_group(a)?, one_group(b)?];
        return accumulate(graph, program, [&c, &a, &b], options, cache, update);
    }
    let params = MatMulParams::of(a, b)?;
    if c.shape() != [params.groups, params.m, params.n] {
        return Err(refusal(format!(
            "{c:?} does not have the shape of {a:?} times {b:?}"
        )));
    }
    float_or_half("accumulator", c.scalar())?;
    let plan = cache.plan(graph, &params, options)?;
    if a.is_empty() || b.is_empty() {
        return Ok(());
    }
    let sum = if c.scalar() == plan.partials() {
        c.scalar()
    } else {
        Scalar::F32
    };
    let product = Builder::new(graph, plan, a, b)?.product(program, sum, Lifetime::Passing)?;
    if c.scalar() == sum {
        return update(graph, program, c, &product);
    }
    // Rounding once keeps what a product beyond the range of half cancels in C.
    let wide = cast(graph, program, c, sum)?;
    update(graph, program, &wide, &product)?;
    let narrow = cast(graph, program, &wide, c.scalar())?;
    program.copy(&narrow, c)
}

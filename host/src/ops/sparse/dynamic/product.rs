//! The forward and GradA passes: the sparse matrix, or its transpose, times a dense one.
//!
//! Each node multiplies its slice of the operand by the buckets of its rectangle, and then by those
//! that propagation brings past. The partials are finally summed across the nodes.

use super::Transpose;
use super::grid::{Direction, Node, X, Y, Z, piece};
use super::walk::{Cargo, Walk};
use super::{Plan, SparseTensor, refusal};
use crate::ops::{self, PlanningCache};
use crate::{ComputeSet, Graph, Program, Result, Tensor};
use ipu_kernels::SparseBlockPass;

/// `input[batch, columns]` times the transpose of the weights, as a new `[batch, rows]` tensor.
/// The input is any view.
pub fn forward(
    graph: &mut Graph,
    program: &mut Program,
    weights: &SparseTensor,
    input: &Tensor,
) -> Result<Tensor> {
    multiply(graph, program, weights, input, X)
}

/// `gradient[batch, rows]` times the weights, as a new `[batch, columns]` tensor. It needs
/// [`Options::grad_a`](super::Options::grad_a).
pub fn grad_a(
    graph: &mut Graph,
    program: &mut Program,
    weights: &SparseTensor,
    gradient: &Tensor,
) -> Result<Tensor> {
    if !weights.plan().options().grad_a {
        return Err(refusal(
            "a product with the transposed matrix needs a plan with the option `grad_a`",
        ));
    }
    multiply(graph, program, weights, gradient, Y)
}

impl Transpose {
    /// Turns the dense operand of [`matmul`] into `[batch, features]`, or back.
    pub(super) fn by_batch(self, rhs: &Tensor) -> Result<Tensor> {
        if self.rhs {
            Ok(rhs.clone())
        } else {
            rhs.transpose()
        }
    }
}

/// Sparse `lhs[m, k]` times dense `rhs[k, n]`, after any transposition, as a new `[m, n]` tensor.
/// The plan's batch is n.
pub fn matmul(
    graph: &mut Graph,
    program: &mut Program,
    lhs: &SparseTensor,
    rhs: &Tensor,
    transpose: Transpose,
) -> Result<Tensor> {
    let pass = if transpose.lhs { grad_a } else { forward };
    pass(graph, program, lhs, &transpose.by_batch(rhs)?)?.transpose()
}

/// The product whose result has its features along `axis`.
fn multiply(
    graph: &mut Graph,
    program: &mut Program,
    weights: &SparseTensor,
    operand: &Tensor,
    axis: usize,
) -> Result<Tensor> {
    let plan = weights.plan();
    let (geometry, grid) = (plan.geometry(), plan.grid());
    plan.check_operand(operand, X + Y - axis)?;
    if geometry.dense {
        return multiply_dense(graph, program, weights, operand, axis);
    }
    let (from, to) = (plan.slices(X + Y - axis), plan.slices(axis));
    let staged = from.stage(graph, program, operand)?;
    let pass = Pass {
        plan,
        axis,
        slices: grid.variable(graph, "sparse/slice", geometry.scalar, from.len())?,
        partials: grid.variable(graph, "sparse/partials", plan.partials(), to.len())?,
        scratch: (axis == Y && geometry.block > 1)
            .then(|| {
                graph.add_variable_like("sparse/turned", geometry.scalar, &weights.bucket_values()?)
            })
            .transpose()?,
    };
    program.copy(&from.on_nodes(&staged)?, &pass.slices)?;
    let words = match axis {
        X => geometry.forward_words(0),
        _ => geometry.grad_a_words(0),
    };
    let home = [weights.bucket_words(words)?, weights.bucket_values()?];
    program.undefine(&pass.partials);
    program.execute(pass.step(graph, &home, true)?);
    if grid.0[X] * grid.0[Y] > 1 {
        let (mut load, mut visit) = (Program::new(), Program::new());
        let [words, values] = home.map(|home| {
            let away = grid.variable(graph, "sparse/bucket", home.scalar(), home.shape()[3])?;
            load.copy(&home, &away).map(|()| away)
        });
        let away = [words?, values?];
        visit.execute(pass.step(graph, &away, false)?);
        let cargo = Cargo {
            inputs: away.into(),
            results: None,
            direction: Direction::Up,
        };
        Walk::new(graph, grid, weights.distances()?, cargo)?
            .append_to(graph, program, load, visit)?;
    }
    to.sum(graph, program, &pass.partials, geometry.scalar)
}

fn multiply_dense(
    graph: &mut Graph,
    program: &mut Program,
    weights: &SparseTensor,
    operand: &Tensor,
    axis: usize,
) -> Result<Tensor> {
    let plan = weights.plan();
    let (size, params, options) = (plan.geometry.size, plan.params(), plan.dense_product().1);
    let stored = weights.values().reshape(&[size.y, size.x])?;
    let mut matrix = stored.block([0..params.columns, 0..params.rows])?;
    if axis == Y {
        matrix = matrix.transpose()?;
    }
    let cache = &mut PlanningCache::new();
    ops::matmul(graph, program, operand, &matrix, &options, cache)
}

/// What stays on the nodes during a pass.
struct Pass<'a> {
    plan: &'a Plan,
    /// The axis of the result's features: X forward, and Y for GradA.
    axis: usize,
    slices: Tensor,
    partials: Tensor,
    /// Where GradA transposes blocks.
    scratch: Option<Tensor>,
}

impl Pass<'_> {
    /// Every node works through the meta-information and values that the nodes of its rectangle
    /// hold. Sending all of them at once takes the place of a loop over Z.
    fn step(&self, graph: &mut Graph, buckets: &[Tensor; 2], first: bool) -> Result<ComputeSet> {
        let set = graph.add_compute_set(match (self.axis, first) {
            (X, true) => "sparse/forward",
            (X, false) => "sparse/forward-spills",
            (_, true) => "sparse/grad-a",
            (_, false) => "sparse/grad-a-spills",
        });
        let grid = self.plan.grid();
        for [x, y, _] in grid.nodes().filter(|node| node[Z] == 0) {
            let nodes = (0..grid.0[Z]).map(|z| [x, y, z]);
            let [words, values] = buckets.each_ref().map(|all| {
                let rows = nodes.clone().map(|node| piece(all, node));
                rows.collect::<Result<Vec<_>>>()
            });
            let rows = [words?, values?];
            for node in nodes {
                self.add_vertex(graph, set, node, rows.clone(), first)?;
            }
        }
        Ok(set)
    }

    fn add_vertex(
        &self,
        graph: &mut Graph,
        set: ComputeSet,
        node: Node,
        [words, values]: [Vec<Tensor>; 2],
        first: bool,
    ) -> Result<()> {
        let (plan, grid) = (self.plan, self.plan.grid());
        let (class, [input, output]) = match (plan.blocks(), self.axis) {
            (Some(kernel), X) => (&*kernel.vertex(SparseBlockPass::Forward).name, ["s", "q"]),
            (Some(kernel), _) => (&*kernel.vertex(SparseBlockPass::GradA).name, ["s", "q"]),
            (None, X) => (&*plan.element_class("Forward"), ["s", "q"]),
            (None, _) if plan.geometry.separate_grad_a() => {
                (&*plan.element_class("GradA"), ["s", "q"])
            }
            (None, _) => (&*plan.element_class("Transpose"), ["q", "s"]),
        };
        let partials = piece(&self.partials, node)?;
        let zeroed = if first { partials.len() } else { 0 };
        let vertex = (graph.add_vertex(set, class, grid.tile(node))?)
            .connect_rows("r", values)?
            .connect_rows("metaInfo", words)?
            .connect(input, &piece(&self.slices, node)?)?
            .connect(output, &partials)?
            .set_count("subGroupId", grid.sub_group(node))?;
        if plan.geometry.block == 1 {
            return vertex.set_count("zeroInfo", zeroed / 2).map(drop);
        }
        let vertex = (vertex.set_count("zeroCount", zeroed)?)
            .set_count("numZ", plan.geometry.part.z)?
            .set_count("sStride", plan.slices(X + Y - self.axis).slice[1])?
            .set_count("qStride", plan.slices(self.axis).slice[1])?;
        match &self.scratch {
            Some(scratch) => vertex.connect("scratch", &piece(scratch, node)?).map(drop),
            None => Ok(()),
        }
    }
}

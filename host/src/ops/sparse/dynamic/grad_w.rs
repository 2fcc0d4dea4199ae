//! The GradW pass: the product of two dense matrices, at the places of a sparse one's entries.
//!
//! An entry's sum runs over the whole batch, so its bucket must meet every node of its rectangle.
//! Either the buckets or the dense slices go round those nodes, at each distance of the walk.

use super::grid::{Direction, X, Y, Z, piece, shifted};
use super::walk::{Cargo, Walk};
use super::{GradWMoves, Plan, SparseTensor, refusal};
use crate::ops::cast;
use crate::{ComputeSet, Graph, Program, Result, Scalar, Tensor};
use ipu_kernels::SparseBlockPass;

/// The transpose of `gradient[batch, rows]` times `input[batch, columns]`, at the entries of
/// `pattern`. It needs [`Options::grad_w`](super::Options::grad_w).
///
/// The result is laid out and mapped like [`SparseTensor::values`], with zeros in the unused places,
/// so an update of the weights is element-wise. The pattern's own values are not read.
pub fn grad_w(
    graph: &mut Graph,
    program: &mut Program,
    pattern: &SparseTensor,
    gradient: &Tensor,
    input: &Tensor,
) -> Result<Tensor> {
    let plan = pattern.plan();
    if !plan.options().grad_w {
        return Err(refusal("GradW needs a plan with the option `grad_w`"));
    }
    plan.check_operand(gradient, X)?;
    plan.check_operand(input, Y)?;
    let (geometry, grid) = (plan.geometry(), plan.grid());
    let mut pass = Pass {
        plan,
        gradient: spread(graph, program, plan, gradient, X)?,
        input: spread(graph, program, plan, input, Y)?,
        ids: sub_group_ids(graph, plan)?,
        words: pattern.bucket_words(geometry.forward_words(0))?,
        sums: grid.variable(
            graph,
            "sparse/sums",
            plan.partials(),
            geometry.capacity.values,
        )?,
    };
    let cargo = pass.load(graph, program)?;
    let mut turn = cargo.advance(Z)?;
    turn.execute(pass.step(graph, false)?);
    let (mut call, parts) = (Program::new(), grid.0[Z] as u32);
    call.call(graph.add_function(turn));

    program.undefine(&pass.sums);
    program.execute(pass.step(graph, true)?);
    if parts > 1 {
        program.repeat(parts - 1, call.clone());
    }
    if grid.0[X] * grid.0[Y] > 1 {
        let mut visit = Program::new();
        visit.repeat(parts, call);
        let walk = Walk::new(graph, grid, pattern.distances()?, cargo)?;
        walk.append_to(graph, program, Program::new(), visit)?;
    }
    if pass.sums.scalar() == geometry.scalar {
        return Ok(pass.sums.flatten());
    }
    cast(graph, program, &pass.sums.flatten(), geometry.scalar)
}

/// Gives each node its slice of an operand, packed if it is for the AMP units.
fn spread(
    graph: &mut Graph,
    program: &mut Program,
    plan: &Plan,
    operand: &Tensor,
    axis: usize,
) -> Result<Tensor> {
    let (slices, grid, scalar) = (plan.slices(axis), plan.grid(), operand.scalar());
    let staged = slices.stage(graph, program, operand)?;
    let near = grid.variable(graph, "sparse/slice", scalar, slices.len())?;
    program.copy(&slices.on_nodes(&staged)?, &near)?;
    let Some(kernel) = plan.blocks() else {
        return Ok(near);
    };
    let [batch, width] = slices.slice;
    let len = kernel.packed_len(batch, width);
    let packed = grid.variable(graph, "sparse/packed", scalar, len)?;
    let (set, class) = (graph.add_compute_set("sparse/pack"), &kernel.packer().name);
    for node in grid.nodes() {
        (graph.add_vertex(set, class, grid.tile(node))?)
            .connect("in", &piece(&near, node)?)?
            .connect("out", &piece(&packed, node)?)?
            .set_count("numZ", batch)?
            .set_count("width", width)?
            .set_count("inStride", width)?;
    }
    program.execute(set);
    Ok(packed)
}

/// Each node's sub-group id, twice, since exchange moves whole words.
fn sub_group_ids(graph: &mut Graph, plan: &Plan) -> Result<Tensor> {
    let grid = plan.grid();
    let ids = grid
        .nodes()
        .flat_map(|node| [grid.sub_group(node) as u16; 2]);
    let ids = graph.add_constant("sparse/ids", &grid.shape(2), &Vec::from_iter(ids))?;
    grid.map(graph, &ids)?;
    Ok(ids)
}

/// The fields of the vertices, each with a piece on every node.
struct Pass<'a> {
    plan: &'a Plan,
    gradient: Tensor,
    input: Tensor,
    ids: Tensor,
    words: Tensor,
    sums: Tensor,
}

impl Pass<'_> {
    /// Makes writable copies of what will move.
    fn load(&mut self, graph: &mut Graph, program: &mut Program) -> Result<Cargo> {
        let mut copy = |name, from: &Tensor| {
            let to = (self.plan.grid()).variable(graph, name, Scalar::U16, from.shape()[3])?;
            program.copy(from, &to).map(|()| to)
        };
        Ok(match self.plan.grad_w_moves {
            GradWMoves::Buckets => {
                // Starting one node on, the sums are home after the last step of a round.
                self.words = copy("sparse/bucket", &shifted(&self.words, Z, Direction::Up)?)?;
                Cargo {
                    inputs: vec![self.words.clone()],
                    results: Some(self.sums.clone()),
                    direction: Direction::Up,
                }
            }
            GradWMoves::Operands => {
                self.ids = copy("sparse/ids", &self.ids)?;
                Cargo {
                    inputs: vec![self.gradient.clone(), self.input.clone(), self.ids.clone()],
                    results: None,
                    direction: Direction::Down,
                }
            }
        })
    }

    fn step(&self, graph: &mut Graph, first: bool) -> Result<ComputeSet> {
        let (geometry, grid) = (self.plan.geometry(), self.plan.grid());
        let class = match self.plan.blocks() {
            Some(kernel) => kernel.vertex(SparseBlockPass::GradW).name.clone(),
            None => self.plan.element_class("GradW"),
        };
        let zeroed = if first { geometry.capacity.values } else { 0 };
        let set = graph.add_compute_set("sparse/grad-w");
        for node in grid.nodes() {
            let vertex = (graph.add_vertex(set, &class, grid.tile(node))?)
                .connect("qGrad", &piece(&self.gradient, node)?)?
                .connect("s", &piece(&self.input, node)?)?
                .connect("metaInfo", &piece(&self.words, node)?)?
                .connect("rGrad", &piece(&self.sums, node)?)?
                .connect("subGroupId", &piece(&self.ids, node)?.index(0)?)?
                .set_count("numZ", geometry.part.z)?;
            if geometry.block == 1 {
                vertex.set_count("zeroInfo", zeroed / 2)?;
            } else {
                (vertex.set_count("zeroCount", zeroed)?)
                    .set_count("numX", geometry.part.x)?
                    .set_count("numY", geometry.part.y)?;
            }
        }
        Ok(set)
    }
}

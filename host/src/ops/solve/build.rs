//! Turning the steps of a system into variables, vertices and products.

use super::stage::{diagonal_blocks, right_hand_sides};
use super::system::{BlockTask, System};
use super::{Diagonal, Side, Triangle, triangular_solve_rhs};
use crate::ops::{PlanningCache, cast, matmul_sub};
use crate::{Graph, Program, Result, Scalar, Tensor};
use std::ops::Range;

/// Solves a system that has at least one block.
pub(super) fn solve(
    graph: &mut Graph,
    program: &mut Program,
    system: &System,
    [a, b]: [&Tensor; 2],
    cache: &mut PlanningCache,
) -> Result<Tensor> {
    let (shape, options) = (b.shape(), &system.options);
    let rest = triangular_solve_rhs(
        graph,
        "solve/rest",
        Scalar::F32,
        &a.shape(),
        &shape,
        options,
    )?;
    let mut load = Program::new();
    let floats = match b.scalar() {
        Scalar::F32 => b.clone(),
        _ => cast(graph, &mut load, b, Scalar::F32)?,
    };
    let rest = system.columns(&rest)?;
    right_hand_sides(graph, &mut load, system, [&system.columns(&floats)?, &rest])?;
    let equations = system.equations(a)?;
    let diagonal = diagonal_blocks(graph, &mut load, system, &equations)?;
    program.phase("solve/load", load);

    let builder = Builder {
        system,
        equations,
        diagonal,
        rest,
        x: Solution::new(graph, system)?,
    };
    for step in system.steps() {
        let mut body = Program::new();
        match step {
            BlockTask::Substitute(block) => {
                builder.substitute(graph, &mut body, block)?;
                program.phase("solve/substitute", body);
            }
            BlockTask::Update { solved, pending } => {
                builder.update(graph, &mut body, solved, pending, cache)?;
                program.phase("solve/update", body);
            }
        }
    }
    system.turn(&builder.x.columns)?.reshape(&shape)
}

/// The unknowns. Each vector is a row, in which every block is padded as the kernels need it.
struct Solution {
    /// `[groups, vectors, padded unknowns]`, for each block.
    blocks: Vec<Tensor>,
    /// `[groups, unknowns, vectors]`, without the padding.
    columns: Tensor,
}

impl Solution {
    fn new(graph: &mut Graph, system: &System) -> Result<Self> {
        let sizes = (0..system.blocks()).map(|block| system.unknowns(block..block + 1).len());
        let len = sizes.clone().map(|size| system.padded(size)).sum();
        let shape = [system.groups, system.vectors, len];
        let x = graph.add_variable("solve/x", system.scalar, &shape)?;
        // Places count from the end that is solved first.
        let part = |places: Range<usize>| match system.triangle() {
            Triangle::Lower => x.slice(2, places),
            Triangle::Upper => x.slice(2, len - places.end..len - places.start),
        };
        let (mut blocks, mut runs, mut start) = (Vec::new(), Vec::<Range<usize>>::new(), 0);
        for size in sizes {
            match runs.last_mut() {
                Some(run) if run.end == start => run.end += size,
                _ => runs.push(start..start + size),
            }
            let end = start + system.padded(size);
            let block = part(start..end)?;
            for share in system.shares(blocks.len(), graph.tiles()) {
                let rows = block.index(share.group)?.slice(0, share.vectors)?;
                graph.set_tile(&rows, share.tile)?;
            }
            blocks.push(block);
            start = end;
        }
        runs.sort_by_key(|run| match system.triangle() {
            Triangle::Lower => run.start,
            Triangle::Upper => len - run.start,
        });
        let runs = runs.into_iter().map(part).collect::<Result<Vec<_>>>()?;
        let columns = Tensor::concat(&runs, 2)?.transpose()?;
        Ok(Self { blocks, columns })
    }
}

struct Builder<'a> {
    system: &'a System,
    /// `A`, as `[groups, equations, unknowns]`.
    equations: Tensor,
    /// The matrix of each share of each block.
    diagonal: Vec<Vec<Tensor>>,
    /// What the solved unknowns leave of `B`, in float, as `[groups, equations, vectors]`.
    rest: Tensor,
    x: Solution,
}

impl Builder<'_> {
    fn substitute(&self, graph: &mut Graph, program: &mut Program, block: usize) -> Result<()> {
        let (system, x) = (self.system, &self.x.blocks[block]);
        let own = system.unknowns(block..block + 1);
        let class = match system.scalar {
            Scalar::F32 => "SubstituteF32",
            _ => "SubstituteF16",
        };
        let set = graph.add_compute_set("solve/substitute");
        for (share, matrix) in system
            .shares(block, graph.tiles())
            .zip(&self.diagonal[block])
        {
            let (group, count) = (share.group, share.vectors.len());
            let b = (self.rest.index(group)?).block([own.clone(), share.vectors.clone()])?;
            let (stride, step) = match system.options.side {
                Side::Left => (1, count),
                Side::Right => (own.len(), 1),
            };
            graph
                .add_vertex(set, class, share.tile)?
                .connect("matrix", matrix)?
                .connect("b", &system.turn(&b)?)?
                .connect("x", &x.index(group)?.slice(0, share.vectors)?)?
                .set_count("bStride", stride)?
                .set_count("bStep", step)?
                .set_count("order", own.len())?
                .set_count("count", count)?
                .set("upper", u32::from(system.triangle() == Triangle::Upper))?
                .set("unit", u32::from(system.options.diagonal == Diagonal::Unit))?;
        }
        program.execute(set);
        Ok(())
    }

    fn update(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        solved: Range<usize>,
        pending: Range<usize>,
        cache: &mut PlanningCache,
    ) -> Result<()> {
        let system = self.system;
        let rest = system.turn(&self.rest.slice(1, pending.clone())?)?;
        let a = system.turn(&self.equations.slice(1, pending)?.slice(2, solved.clone())?)?;
        let x = system.turn(&self.x.columns.slice(1, solved)?)?;
        let (left, right) = match system.options.side {
            Side::Left => (&a, &x),
            Side::Right => (&x, &a),
        };
        matmul_sub(
            graph,
            program,
            &rest,
            left,
            right,
            &system.options.matmul,
            cache,
        )
    }
}

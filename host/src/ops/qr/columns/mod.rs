//! QR by columns, in device loops: each column's reflector is applied to all later vectors.

mod layout;

use super::blocks::Problem;
use crate::ops::zero;
use crate::{Graph, Program, Result, Scalar, Target, Tensor, TileId};
use layout::GROUP;
pub(super) use layout::{Vectors, fits, load_columns};
use std::ops::Range;

/// Each worker has its own part of a dot product.
const PARTS: usize = GROUP / 2;

/// The reflector passes through this tile, whose columns are the first to be finished.
const RELAY: TileId = TileId(0);

struct Steps<'a> {
    vectors: &'a Vectors,
    /// The current reflector is `I - tau v v'`.
    v: Tensor,
    tau: Tensor,
    /// The number of finished columns, and the groups at the end of `v` that are in use.
    step: Tensor,
    dots: Tensor,
}

/// An estimate of the cycles, which only chooses between methods.
pub(super) fn cycles(tiles: usize, problem: Problem) -> usize {
    let groups = (problem.rows - problem.reflectors() / 2).div_ceil(GROUP);
    let vectors = (problem.vectors() - problem.reflectors() / 2).div_ceil(tiles);
    problem.reflectors() * (1500 + 66 * groups + vectors * (102 + 18 * groups))
}

/// Whether the vectors fit with a quarter of each tile to spare, beside the input and its transpose,
/// of which a tile may get twice its share.
pub(super) fn has_room(target: Target, tiles: usize, problem: Problem) -> bool {
    let spare = (target.memory_bytes() as usize / 16).div_ceil(problem.rows) * tiles;
    let count = problem
        .vectors()
        .saturating_add(problem.columns.saturating_mul(3))
        .saturating_add(spare);
    fits(target, tiles, problem.rows, count)
}

/// Turns A into R, and applies the same reflectors to the other vectors. One loop takes `chunk`
/// columns.
pub(super) fn factor(
    graph: &mut Graph,
    program: &mut Program,
    vectors: &Vectors,
    chunk: usize,
) -> Result<()> {
    // The last row has nothing below it.
    let reflectors = vectors.n.min(vectors.m.saturating_sub(1));
    if reflectors == 0 {
        return Ok(());
    }
    let steps = Steps::new(graph, vectors)?;
    let (finished, mut setup) = (steps.step.index(0)?, Program::new());
    zero(graph, &mut setup, &steps.step)?;
    setup.undefine(&steps.v);
    setup.undefine(&steps.tau);
    program.phase("qr/setup", setup);

    for start in (0..reflectors).step_by(chunk) {
        let columns = start..reflectors.min(start.saturating_add(chunk));
        // Exchange is static, so the column's tile is chosen by a branch.
        let cases = (columns.clone())
            .map(|column| Ok((column as u32, steps.reflector(graph, column)?)))
            .collect::<Result<Vec<_>>>()?;
        let (mut choice, mut body) = (Program::new(), Program::new());
        choice.switch(&finished, cases, Program::new())?;
        body.phase("qr/reflector", choice);
        body.phase("qr/update", steps.update(graph, &columns)?);
        program.repeat(columns.len() as u32, body);
    }
    Ok(())
}

/// The first element of the group that holds an element.
fn group_start(element: usize) -> usize {
    element - element % GROUP
}

impl<'a> Steps<'a> {
    fn new(graph: &mut Graph, vectors: &'a Vectors) -> Result<Self> {
        let count = vectors.storage.shape()[0];
        let steps = Self {
            vectors,
            v: graph.add_variable("qr/v", Scalar::F32, &[vectors.stride()])?,
            tau: graph.add_variable("qr/tau", Scalar::F32, &[])?,
            step: graph.add_variable("qr/step", Scalar::U32, &[2])?,
            dots: graph.add_variable("qr/dots", Scalar::F32, &[count, PARTS])?,
        };
        for tensor in [&steps.v, &steps.tau, &steps.step] {
            graph.set_tile(tensor, RELAY)?;
        }
        for (tile, share) in &vectors.shares {
            graph.set_tile(&steps.dots.slice(0, share.clone())?, *tile)?;
        }
        Ok(steps)
    }

    /// Finishes a column where it lies.
    fn reflector(&self, graph: &mut Graph, column: usize) -> Result<Program> {
        let (set, start) = (graph.add_compute_set("qr/reflector"), group_start(column));
        let elements = self.vectors.storage.index(column)?.slice(0, start..)?;
        graph
            .add_vertex(set, "QrReflector", self.vectors.tile_of(column))?
            .connect("column", &elements)?
            .connect("v", &self.v.slice(0, start..)?)?
            .connect("tau", &self.tau)?
            .connect("step", &self.step)?
            .set_count("pivot", column - start)?
            .set_count("finished", column + 1)?
            .set_count("groups", elements.len() / GROUP)?;
        let mut program = Program::new();
        program.execute(set);
        Ok(program)
    }

    /// Applies the reflector of any of these columns, on the tiles that have a later vector.
    fn update(&self, graph: &mut Graph, columns: &Range<usize>) -> Result<Program> {
        let set = graph.add_compute_set("qr/update");
        let v = self.v.slice(0, group_start(columns.start)..)?;
        let shares = self.vectors.shares.iter();
        for (tile, share) in shares.filter(|(_, share)| share.end > columns.start + 1) {
            graph
                .add_vertex(set, "QrUpdate", *tile)?
                .connect("rows", &self.vectors.storage.slice(0, share.clone())?)?
                .connect("v", &v)?
                .connect("tau", &self.tau)?
                .connect("step", &self.step)?
                .connect("dots", &self.dots.slice(0, share.clone())?)?
                .set_count("first", share.start)?
                .set_count("count", share.len())?
                .set_count("stride", self.vectors.stride())?
                .set_count("length", v.len())?;
        }
        let mut program = Program::new();
        program.execute(set);
        Ok(program)
    }
}

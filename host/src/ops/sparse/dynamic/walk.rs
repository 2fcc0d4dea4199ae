//! Propagation: the device loop that takes spilled buckets past the nodes that own their rows.
//!
//! The buckets go through every distance in Y, at each distance in X whose flag is set, and the
//! vertex `SparseWalk` chooses each move. At each stop a node receives all the buckets of a
//! rectangle, so the loop over Z is one multicast.

use super::grid::{Direction, Grid, X, Y, shifted};
use crate::{ComputeSet, Graph, Program, Result, Scalar, Tensor, TileId};

/// The moves that the vertex `SparseWalk` chooses among. 0 ends the walk.
const VISIT_Y: u32 = 1;
const VISIT_X: u32 = 2;
const PASS_X: u32 = 3;
const BACK_Y: u32 = 4;
const BACK_X: u32 = 5;
/// The words that it keeps between calls.
const PLACE_WORDS: usize = 4;

/// What moves between the nodes. Each tensor has a piece on every node.
pub(super) struct Cargo {
    pub(super) inputs: Vec<Tensor>,
    /// Sums that move with the inputs, and must end where they began.
    pub(super) results: Option<Tensor>,
    /// Buckets move up. Operands that go to meet them move down.
    pub(super) direction: Direction,
}

fn shift<'a>(
    tensors: impl IntoIterator<Item = &'a Tensor>,
    axis: usize,
    direction: Direction,
) -> Result<Program> {
    let mut program = Program::new();
    for tensor in tensors {
        if tensor.shape()[axis] > 1 {
            program.copy(&shifted(tensor, axis, direction)?, tensor)?;
        }
    }
    Ok(program)
}

impl Cargo {
    /// Moves all of it one node on.
    pub(super) fn advance(&self, axis: usize) -> Result<Program> {
        let all = self.inputs.iter().chain(&self.results);
        shift(all, axis, self.direction)
    }
}

/// The state of a walk, on one tile.
pub(super) struct Walk {
    grid: Grid,
    tile: TileId,
    distances: Tensor,
    place: Tensor,
    next: Tensor,
    cargo: Cargo,
}

/// The first tile without a node, or else the last.
pub(super) fn control_tile(graph: &Graph, grid: Grid) -> TileId {
    TileId((grid.count() as u32).min(graph.tiles() - 1))
}

impl Walk {
    /// `distances` is the triplet with its flags.
    pub(super) fn new(
        graph: &mut Graph,
        grid: Grid,
        distances: Tensor,
        cargo: Cargo,
    ) -> Result<Self> {
        let tile = control_tile(graph, grid);
        let place = graph.add_variable("sparse/place", Scalar::U32, &[PLACE_WORDS])?;
        let next = graph.add_variable("sparse/move", Scalar::U32, &[])?;
        graph.set_tile(&place, tile)?;
        graph.set_tile(&next, tile)?;
        Ok(Self {
            grid,
            tile,
            distances,
            place,
            next,
            cargo,
        })
    }

    fn choose(&self, graph: &mut Graph, start: bool) -> Result<ComputeSet> {
        let set = graph.add_compute_set("sparse/control");
        (graph.add_vertex(set, "SparseWalk", self.tile)?)
            .connect("distances", &self.distances)?
            .connect("place", &self.place)?
            .connect("next", &self.next)?
            .set_count("xParts", self.grid.0[X])?
            .set_count("yParts", self.grid.0[Y])?
            .set("start", u32::from(start))?
            .set("returns", u32::from(self.cargo.results.is_some()))?;
        Ok(set)
    }

    /// If anything has left its rectangle, runs `load`, and then `visit` at each further distance.
    pub(super) fn append_to(
        self,
        graph: &mut Graph,
        program: &mut Program,
        mut load: Program,
        visit: Program,
    ) -> Result<()> {
        let (cargo, visit) = (&self.cargo, graph.add_function(visit));
        let along_x = graph.add_function(cargo.advance(X)?);
        let (mut visit_y, mut pass_x) = (cargo.advance(Y)?, Program::new());
        visit_y.call(visit);
        pass_x.call(along_x);
        let mut visit_x = pass_x.clone();
        visit_x.call(visit);
        let moves = [
            (VISIT_Y, visit_y),
            (VISIT_X, visit_x),
            (PASS_X, pass_x),
            (BACK_Y, shift(&cargo.results, Y, Direction::Down)?),
            (BACK_X, shift(&cargo.results, X, Direction::Down)?),
        ];
        let mut step = Program::new();
        step.switch(&self.next, moves, Program::new())?;
        step.execute(self.choose(graph, false)?);
        load.repeat_while(Program::new(), &self.next, step)?;

        program.undefine(&self.place);
        program.execute(self.choose(graph, true)?);
        program.if_else(&self.next, load, Program::new())
    }
}

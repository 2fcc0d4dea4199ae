//! Blocked QR. A team turns 16 columns at a time into reflectors, and a grid applies those on the AMP units.

mod grid;
mod layout;
mod team;

use crate::ops::tiles::{add_rows_on, copy_all, cut};
use crate::ops::{Reduction, reduce, zero};
use crate::{Function, Graph, Program, Result, Scalar, Tensor};
use grid::Grid;
use layout::EDGE;
pub(super) use layout::{Layout, Problem};
use team::Team;

struct Builder<'a> {
    layout: &'a Layout,
    grid: Grid<'a>,
    team: Team<'a>,
    /// For each stage.
    updates: Vec<Function>,
}

/// Returns R, and beside it either the transpose of Q times the other vectors, or else the reduced Q.
///
/// `matrix` holds floats by rows: the columns of A and, unless they are the identity, the other vectors.
pub(super) fn factor(
    graph: &mut Graph,
    program: &mut Program,
    layout: &Layout,
    matrix: &Tensor,
) -> Result<[Tensor; 2]> {
    let (problem, grid) = (layout.problem, Grid::new(graph, layout)?);
    let (team, maxima) = program.in_phase("qr/setup", |body| {
        grid.load(graph, body, matrix)?;
        if matrix.shape()[1] < problem.vectors() {
            grid.set_ones(graph, body, problem.columns)?;
        }
        let columns = grid.vectors.slice(1, ..problem.columns)?;
        let maxima = reduce(
            graph,
            body,
            &columns,
            &[0, 2],
            Reduction::MaxAbs,
            Scalar::F32,
        )?;
        grid.scale(graph, body, &maxima, false)?;
        Ok((Team::new(graph, body, layout)?, maxima))
    })?;
    let mut updates = Vec::new();
    for first in (0..layout.panels()).step_by(layout.stage_panels()) {
        let update = grid.update(graph, &team, first)?;
        updates.push(graph.add_function(update));
    }
    let builder = Builder {
        layout,
        grid,
        team,
        updates,
    };
    let kept = builder.reflect(graph, program)?;
    let Builder { grid, .. } = &builder;
    program.in_phase("qr/setup", |body| {
        grid.scale(graph, body, &maxima, true)?;
        grid.store(body)
    })?;
    let result = grid.matrix()?;
    if !problem.is_reduced {
        return Ok([
            result.slice(1, ..problem.columns)?,
            result.slice(1, problem.columns..)?,
        ]);
    }
    let r = graph.add_variable("qr/r", Scalar::F32, &[problem.columns; 2])?;
    graph.map_linearly(&r)?;
    program.in_phase("qr/form", |body| {
        copy_all(body, &[(result.slice(0, ..problem.columns)?, r.clone())])?;
        builder.form(graph, body, &kept)
    })?;
    Ok([r, result])
}

impl Builder<'_> {
    fn update(&self, panel: usize) -> Function {
        self.updates[panel / self.layout.stage_panels()]
    }

    /// Turns the columns into R. For a reduced Q, it returns each panel's V and Z, which the lanes keep in turn.
    fn reflect(&self, graph: &mut Graph, program: &mut Program) -> Result<Vec<[Tensor; 2]>> {
        let (layout, team, reflectors) =
            (self.layout, &self.team, self.layout.problem.reflectors());
        let steps = team.steps(graph, reflectors.min(EDGE))?;
        let steps = Vec::from_iter(steps.into_iter().map(|step| graph.add_function(step)));
        let mut function = |count: usize| {
            let mut body = Program::new();
            steps[..count.min(steps.len())]
                .iter()
                .for_each(|&step| body.call(step));
            graph.add_function(body)
        };
        let (whole, last, mut kept) = (function(EDGE), function(reflectors % EDGE), Vec::new());
        for (panel, columns) in cut(0..reflectors, EDGE).enumerate() {
            program.in_phase("qr/reflector", |body| {
                let to = team.columns()?.slice(1, ..columns.len())?;
                copy_all(body, &[(self.grid.vectors.slice(1, columns.clone())?, to)])?;
                body.call(if columns.len() == EDGE { whole } else { last });
                Ok(())
            })?;
            program.in_phase("qr/update", |body| {
                if layout.problem.is_reduced {
                    let tiles = layout.lane(panel % layout.lanes().count());
                    let mut add =
                        || add_rows_on(graph, "qr/kept", Scalar::F32, EDGE * layout.height, &tiles);
                    let [v, z] = [add()?, add()?];
                    copy_all(body, &[(team.v.clone(), v.clone()), (team.z()?, z.clone())])?;
                    kept.push([v, z]);
                }
                body.call(self.update(panel));
                Ok(())
            })?;
        }
        Ok(kept)
    }

    /// Multiplies the first columns of the identity by the panels' reflectors, from the last panel on.
    /// That takes the transpose of `I + V Z`, so V and Z change places.
    fn form(&self, graph: &mut Graph, program: &mut Program, kept: &[[Tensor; 2]]) -> Result<()> {
        let (team, spare) = (&self.team, self.team.columns()?);
        zero(graph, program, &self.grid.vectors)?;
        self.grid.set_ones(graph, program, 0)?;
        let [mut unpack, mut pack] = [Program::new(), Program::new()];
        copy_all(&mut unpack, &[(spare.clone(), team.packed(&team.z()?)?)])?;
        copy_all(&mut pack, &[(team.packed(&spare)?, team.v.clone())])?;
        let moves = [unpack, pack].map(|body| graph.add_function(body));
        for (panel, sources) in kept.iter().enumerate().rev() {
            for (source, function) in sources.iter().zip(moves) {
                copy_all(program, &[(source.clone(), spare.clone())])?;
                program.call(function);
            }
            program.call(self.update(panel));
        }
        self.grid.store(program)
    }
}

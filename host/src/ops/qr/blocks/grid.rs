//! The vectors on their grid: loading them, applying a panel's reflectors, and reading them back.

use super::layout::{EDGE, Layout};
use super::team::Team;
use crate::ops::tiles::{ADD, ASSIGN, add_product, add_rows_on, copy_all, cut, step};
use crate::ops::{Reduction, fill, reduce_into, zero};
use crate::{Graph, Program, Result, Scalar, Tensor};

/// A tile adds up the products of at least so many vectors.
const LEAST_SUMS: usize = 3;

pub(super) struct Grid<'a> {
    layout: &'a Layout,
    /// `[bands, vectors, height]`.
    pub(super) vectors: Tensor,
    /// The same by rows, on the way in and out: `[bands, height, vectors]` for each lane.
    blocks: Vec<Tensor>,
}

impl<'a> Grid<'a> {
    pub(super) fn new(graph: &mut Graph, layout: &'a Layout) -> Result<Self> {
        let mut blocks = Vec::new();
        for (lane, run) in layout.lanes() {
            let rows = add_rows_on(
                graph,
                "qr",
                Scalar::F32,
                layout.height * run.len(),
                &layout.lane(lane),
            )?;
            blocks.push(rows.reshape(&[layout.bands(), layout.height, run.len()])?);
        }
        let vectors = add_for_vectors(graph, layout, "qr/vectors", layout.height)?;
        Ok(Self {
            layout,
            vectors,
            blocks,
        })
    }

    /// The vectors side by side, where [`Self::load`] takes them and [`Self::store`] leaves them.
    pub(super) fn matrix(&self) -> Result<Tensor> {
        let (
            Layout {
                groups,
                deal,
                height,
                problem,
                ..
            },
            bands,
        ) = (*self.layout, Tensor::concat(&self.blocks, 2)?);
        let rows = bands
            .reshape(&[groups, deal, height, problem.vectors()])?
            .dim_shuffle(&[0, 2, 1, 3])?;
        rows.reshape(&[groups * height * deal, problem.vectors()])?
            .slice(0, ..problem.rows)
    }

    /// Each lane by rows, and by vectors.
    fn sides(&self) -> Result<Vec<(Tensor, Tensor)>> {
        let lanes = self.layout.lanes().zip(&self.blocks);
        lanes
            .map(|((_, run), rows)| Ok((rows.clone(), self.vectors.slice(1, run)?)))
            .collect()
    }

    /// The first vectors become the columns of `matrix`, and the others zero.
    pub(super) fn load(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        matrix: &Tensor,
    ) -> Result<()> {
        let all = Vec::from_iter(self.blocks.iter().map(Tensor::flatten));
        zero(graph, program, &Tensor::concat(&all, 0)?)?;
        copy_all(
            program,
            &[(
                matrix.clone(),
                self.matrix()?.slice(1, ..matrix.shape()[1])?,
            )],
        )?;
        let turn = |(rows, vectors): (Tensor, _)| Ok((rows.transpose()?, vectors));
        copy_all(
            program,
            &self
                .sides()?
                .into_iter()
                .map(turn)
                .collect::<Result<Vec<_>>>()?,
        )
    }

    pub(super) fn store(&self, program: &mut Program) -> Result<()> {
        // The copy kernels take a vector at a time, or a row if those are fewer.
        let turn = |(rows, vectors): (Tensor, Tensor)| match vectors.shape()[1] < self.layout.height
        {
            true => Ok((vectors, rows.transpose()?)),
            false => Ok((vectors.transpose()?, rows)),
        };
        copy_all(
            program,
            &self
                .sides()?
                .into_iter()
                .map(turn)
                .collect::<Result<Vec<_>>>()?,
        )
    }

    /// Puts the ones of the identity into the vectors from `first` on.
    pub(super) fn set_ones(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        first: usize,
    ) -> Result<()> {
        let (layout, mut ones) = (self.layout, Vec::new());
        let count = layout.problem.rows.min(layout.problem.vectors() - first);
        for band in (0..layout.bands()).filter(|&band| layout.origin(band) < count) {
            let run =
                layout.origin(band)..count.min(layout.origin(band) + layout.deal * layout.height);
            let vectors = self
                .vectors
                .index(band)?
                .slice(0, first + run.start..first + run.end)?;
            ones.push(
                vectors
                    .flatten()
                    .step_by(0, layout.deal * layout.height + 1)?,
            );
        }
        fill(graph, program, &Tensor::concat(&ones, 0)?, 1_f32)
    }

    /// Brings the columns of A to the size that the team needs or, `back`, turns them into R.
    pub(super) fn scale(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        maxima: &Tensor,
        back: bool,
    ) -> Result<()> {
        let (layout, set) = (self.layout, step(graph, program, "qr/scale"));
        for (lane, run) in cut(0..layout.problem.columns, layout.width).enumerate() {
            for (band, tile) in layout.lane(lane).into_iter().enumerate() {
                graph
                    .add_vertex(set, "QrScale", tile)?
                    .connect("columns", &self.vectors.index(band)?.slice(0, run.clone())?)?
                    .connect("maxima", &maxima.slice(0, run.clone())?)?
                    .set_count("count", run.len())?
                    .set_count("height", layout.height)?
                    .set("back", u32::from(back))?
                    .set(
                        "first",
                        (run.start + layout.deal) as i32 - layout.origin(band) as i32,
                    )?
                    .set("shift", layout.deal.ilog2())?;
            }
        }
        Ok(())
    }

    /// `C += (C V) Z` on the AMP units, where the rows of C are the vectors. It serves any panel from
    /// `first` on, and leaves the team's V and Z clear for the next.
    pub(super) fn update(&self, graph: &mut Graph, team: &Team, first: usize) -> Result<Program> {
        let (layout, mut program) = (self.layout, Program::new());
        let (top, vectors) = (
            layout.finished_rows(first),
            EDGE * first..layout.problem.vectors(),
        );
        let depth = layout.height - top;
        let lanes = layout.lanes().filter(|(_, run)| run.end > vectors.start);
        let lanes =
            lanes.map(|(lane, run)| (layout.lane(lane), run.start.max(vectors.start)..run.end));

        let parts = add_for_vectors(graph, layout, "qr/parts", EDGE)?;
        let sums = graph.add_variable("qr/products", Scalar::F32, &parts.shape()[1..])?;
        let z = add_rows_on(graph, "qr/weights", Scalar::F32, EDGE * depth, &team.tiles)?;
        let [project, pack, add] =
            ["qr/project", "qr/pack", "qr/add"].map(|name| graph.add_compute_set(name));
        for (tiles, run) in lanes {
            let shares = cut(run.clone(), run.len().div_ceil(tiles.len()).max(LEAST_SUMS));
            for (share, &tile) in shares.zip(&tiles) {
                graph.set_tile(&sums.slice(0, share)?, tile)?;
            }
            for (band, tile) in tiles.into_iter().enumerate() {
                let c = self
                    .vectors
                    .index(band)?
                    .slice(0, run.clone())?
                    .flatten()
                    .slice(0, top..)?;
                let v = team.v.index(band)?.slice(1, top / team.v.shape()[4]..)?;
                let (part, sum) = (
                    parts.index(band)?.slice(0, run.clone())?,
                    sums.slice(0, run.clone())?,
                );
                let (strides, sizes) = ([layout.height, EDGE], [run.len(), depth, EDGE]);
                add_product(
                    graph,
                    (project, "MatMulF32", tile),
                    [&c, &v, &part],
                    strides,
                    sizes,
                    ASSIGN,
                )?;
                let (strides, sizes) = ([EDGE, layout.height], [run.len(), EDGE, depth]);
                add_product(
                    graph,
                    (add, "MatMulF32", tile),
                    [&sum, &z.index(band)?, &c],
                    strides,
                    sizes,
                    ADD,
                )?;
            }
        }
        for (band, &tile) in team.tiles.iter().enumerate() {
            graph
                .add_vertex(pack, "PackF32", tile)?
                .connect("b", &team.z()?.index(band)?.flatten().slice(0, top..)?)?
                .connect("packed", &z.index(band)?)?
                .set_count("bStride", layout.height)?
                .set_count("depth", EDGE)?
                .set_count("width", depth)?
                .set("negate", 0_u32)?;
        }
        let (parts, sums) = (parts.slice(1, vectors.clone())?, sums.slice(0, vectors)?);
        program.undefine(&parts);
        program.execute(project);
        program.execute(pack);
        reduce_into(graph, &mut program, &parts, &[0], Reduction::Sum, &sums)?;
        program.execute(add);
        zero(graph, &mut program, &team.v)?;
        zero(graph, &mut program, &team.z()?)?;
        Ok(program)
    }
}

/// A new `[bands, vectors, len]` on the grid.
fn add_for_vectors(graph: &mut Graph, layout: &Layout, name: &str, len: usize) -> Result<Tensor> {
    let variable = graph.add_variable(
        name,
        Scalar::F32,
        &[layout.bands(), layout.problem.vectors(), len],
    )?;
    for (lane, run) in layout.lanes() {
        for (band, tile) in layout.lane(lane).into_iter().enumerate() {
            graph.set_tile(&variable.index(band)?.slice(0, run.clone())?, tile)?;
        }
    }
    Ok(variable)
}

//! The tiles that turn a panel into reflectors, with one exchange for each column.

use super::layout::{EDGE, Layout};
use crate::ops::tiles::{add_rows_on, copy_all, gather_all};
use crate::ops::{Reduction, fill, reduce, zero};
use crate::{ComputeSet, Graph, Program, Result, Scalar, Tensor, TileId, Vertex};
use ipu_kernels::MatMul;

/// The rows in a piece of packed weights.
const PIECE: usize = 8;

/// The fields of `QrBegin` and `QrStep`. Each has an entry for each band.
pub(super) struct Team<'a> {
    layout: &'a Layout,
    pub(super) tiles: Vec<TileId>,
    /// The panel's columns and then the rows of Z, for which the reflectors' product is `I + V Z`.
    vectors: Tensor,
    /// V as AMP weights: `[bands, panels, pieces, columns of a panel, rows of a piece]`.
    pub(super) v: Tensor,
    x: Tensor,
    mask: Tensor,
    above: Tensor,
    heads: Tensor,
    /// In one group, the dots of all bands. In several, their sum and then the band's own.
    sums: Tensor,
    sent: Tensor,
}

impl<'a> Team<'a> {
    pub(super) fn new(
        graph: &mut Graph,
        program: &mut Program,
        layout: &'a Layout,
    ) -> Result<Self> {
        let (tiles, height) = (layout.team(), layout.height);
        let width = MatMul::F32.block_width(graph.target());
        let mut add = |name, scalar, shape: &[usize]| {
            let rows = add_rows_on(graph, name, scalar, shape.iter().product(), &tiles)?;
            rows.reshape(&[&[tiles.len()], shape].concat())
        };
        let sums = if layout.groups == 1 { layout.deal } else { 2 };
        let team = Self {
            layout,
            vectors: add("qr/panel", Scalar::F32, &[2 * EDGE, height])?,
            v: add(
                "qr/v",
                Scalar::F32,
                &[EDGE / width, height / PIECE, width, PIECE],
            )?,
            x: add("qr/x", Scalar::F32, &[height])?,
            mask: add("qr/mask", Scalar::U32, &[height])?,
            above: add("qr/above", Scalar::U32, &[])?,
            heads: add("qr/heads", Scalar::F32, &[EDGE])?,
            sums: add("qr/sums", Scalar::F32, &[sums, EDGE])?,
            sent: add("qr/dots", Scalar::F32, &[EDGE])?,
            tiles,
        };
        for tensor in [&team.vectors, &team.v, &team.above] {
            zero(graph, program, tensor)?;
        }
        fill(graph, program, &team.mask, u32::MAX)?;
        [&team.x, &team.heads, &team.sums]
            .into_iter()
            .for_each(|it| program.undefine(it));
        Ok(team)
    }

    /// `[bands, 16, height]`.
    pub(super) fn columns(&self) -> Result<Tensor> {
        self.vectors.slice(1, ..EDGE)
    }

    /// The same.
    pub(super) fn z(&self) -> Result<Tensor> {
        self.vectors.slice(1, EDGE..)
    }

    /// Vectors of that shape, in the order in which [`Self::v`] lies.
    pub(super) fn packed(&self, vectors: &Tensor) -> Result<Tensor> {
        let shape = self.v.shape();
        let pieces = vectors.reshape(&[shape[0], shape[1], shape[3], shape[2], PIECE])?;
        pieces.dim_shuffle(&[0, 1, 3, 2, 4])
    }

    /// The band that holds the diagonal element of a panel's column.
    fn holder(&self, column: usize) -> usize {
        column % self.layout.deal
    }

    fn add_vertex<'g>(
        &self,
        graph: &'g mut Graph,
        (set, class): (ComputeSet, &str),
        band: usize,
        [column, next]: [usize; 2],
    ) -> Result<Vertex<'g>> {
        let own = if self.layout.groups == 1 { band } else { 1 };
        graph
            .add_vertex(set, class, self.tiles[band])?
            .connect(
                "vectors",
                &self.vectors.index(band)?.slice(0, column..=column + EDGE)?,
            )?
            .connect("x", &self.x.index(band)?)?
            .connect("mask", &self.mask.index(band)?)?
            .connect("above", &self.above.index(band)?)?
            .connect("heads", &self.heads.index(band)?)?
            .connect("dots", &self.sums.index(band)?.index(own)?)?
            .connect("sent", &self.sent.index(band)?)?
            .set_count("height", self.layout.height)?
            .set(
                "holdsNext",
                u32::from(next < EDGE && band == self.holder(next)),
            )
    }

    /// The work of a panel, as a program for each of so many columns.
    pub(super) fn steps(&self, graph: &mut Graph, columns: usize) -> Result<Vec<Program>> {
        let begin = graph.add_compute_set("qr/begin");
        for band in 0..self.tiles.len() {
            self.add_vertex(graph, (begin, "QrBegin"), band, [0, 0])?;
        }
        let mut steps = vec![Program::new(); columns];
        steps[0].execute(begin);
        for (column, program) in steps.iter_mut().enumerate() {
            self.share(graph, program, column)?;
            program.execute(self.step(graph, column)?);
        }
        Ok(steps)
    }

    /// Gives every band the dots and the heads. Many groups add up their dots in a tree.
    fn share(&self, graph: &mut Graph, program: &mut Program, column: usize) -> Result<()> {
        let mut copies = match self.layout.groups {
            1 => gather_all(&self.sent, &self.sums)?,
            _ => {
                let sums = self.sums.slice(1, ..1)?;
                let total = reduce(
                    graph,
                    program,
                    &self.sent,
                    &[0],
                    Reduction::Sum,
                    Scalar::F32,
                )?;
                vec![(total.broadcast(&sums.shape())?, sums)]
            }
        };
        let holder = self.holder(column);
        for others in [
            self.heads.slice(0, ..holder)?,
            self.heads.slice(0, holder + 1..)?,
        ] {
            copies.push((
                self.heads.index(holder)?.broadcast(&others.shape())?,
                others,
            ));
        }
        copy_all(program, &copies)
    }

    fn step(&self, graph: &mut Graph, column: usize) -> Result<ComputeSet> {
        let (set, width) = (graph.add_compute_set("qr/step"), self.v.shape()[3]);
        let bands = if self.layout.groups == 1 {
            self.layout.deal
        } else {
            1
        };
        for band in 0..self.tiles.len() {
            let v = self.v.index(band)?.index(column / width)?.flatten();
            self.add_vertex(graph, (set, "QrStep"), band, [column, column + 1])?
                .connect("sums", &self.sums.index(band)?.slice(0, ..bands)?)?
                .connect("v", &v.slice(0, column % width * PIECE..)?)?
                .set_count("vStride", width * PIECE)?
                .set_count("bands", bands)?
                .set("holds", u32::from(band == self.holder(column)))?;
        }
        Ok(set)
    }
}

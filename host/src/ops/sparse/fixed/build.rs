//! Turning a plan into steps: lay out the dense operand, multiply the bands, and sum them.

use super::StaticMatMul;
use super::kernel::GRAIN;
use super::lists::{Lists, SUB_GROUP};
use super::options::refusal;
use super::pattern::take;
use crate::ops::zero;
use crate::{ComputeSet, Graph, Program, Result, Tensor, TileId, f16};
use ipu_kernels::SparseBlockPass;

/// The data of one vertex.
struct Operands {
    tile: TileId,
    width: usize,
    values: Tensor,
    slabs: Tensor,
    out: Tensor,
}

impl StaticMatMul {
    /// The product, as a new tensor. `values` and `dense` may be any views of the planned type and
    /// shapes; those from [`add_values`](Self::add_values) and [`add_dense`](Self::add_dense) are
    /// quickest.
    ///
    /// Its steps are a copy, `static/multiply` and, with several bands, `static/sum`.
    pub fn multiply(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        values: &Tensor,
        dense: &Tensor,
    ) -> Result<Tensor> {
        self.check_graph(graph)?;
        self.check_operand("values", values, &[self.given.values().len()])?;
        self.check_operand("dense operand", dense, &self.dense_shape())?;
        if values.is_empty() || dense.is_empty() {
            let zeros = graph.add_variable("static/result", self.scalar(), &self.result_shape())?;
            graph.map_linearly(&zeros)?;
            zero(graph, program, &zeros)?;
            return Ok(zeros);
        }
        let mut copies = Vec::new();
        let slabs = self.lay_out(graph, program, dense, &mut copies)?;
        let values = self.spread(graph, values, &mut copies)?;
        let flat = |side: usize| {
            let parts = Vec::from_iter(copies.iter().map(|pair| pair[side].flatten()));
            Tensor::concat(&parts, 0)
        };
        program.copy(&flat(0)?, &flat(1)?)?;
        let mut parts = self.multiply_bands(graph, program, &values, &slabs)?;
        if self.bands.len() > 1 {
            parts = self.sum_bands(graph, program, &parts)?;
        }
        self.as_matrix(&parts, &self.pattern.rows)
    }

    fn check_operand(&self, what: &str, tensor: &Tensor, shape: &[usize]) -> Result<()> {
        if tensor.scalar() == self.scalar() && tensor.shape() == shape {
            return Ok(());
        }
        Err(refusal(format!(
            "the {what} must be {} of shape {shape:?}, not {tensor:?}",
            self.scalar()
        )))
    }

    /// Copies the dense operand into slabs, so that each piece of it is rearranged only once,
    /// however many tiles receive it.
    fn lay_out(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        dense: &Tensor,
        copies: &mut Vec<[Tensor; 2]>,
    ) -> Result<Vec<Tensor>> {
        let (given, parts) = (
            self.as_slabs(dense)?,
            self.add_chunks(graph, "static/dense")?,
        );
        for (part, slabs) in parts.iter().enumerate() {
            let (columns, width) = self.partition.part(part);
            let mut pair = [
                given.slice(1, columns.clone())?,
                slabs.slice(1, ..columns.len())?,
            ];
            if columns.len() < width {
                zero(graph, program, slabs)?;
                // Padding parts the rows, so columns may be the longer runs.
                if columns.len() < self.partition.chunk {
                    pair = [
                        pair[0].dim_shuffle(&[1, 0, 2])?,
                        pair[1].dim_shuffle(&[1, 0, 2])?,
                    ];
                }
            }
            copies.push(pair);
        }
        Ok(parts)
    }

    /// The values for each part of the batch. They are multicast ahead of the slabs, since the two
    /// would cross in one exchange and wait for each other.
    fn spread(
        &self,
        graph: &mut Graph,
        values: &Tensor,
        copies: &mut Vec<[Tensor; 2]>,
    ) -> Result<Vec<Tensor>> {
        let partition = &self.partition;
        if partition.parts == 1 {
            return Ok(vec![values.clone()]);
        }
        let mut spread = Vec::new();
        for part in 0..partition.parts {
            let near = graph.add_variable("static/values", self.scalar(), &values.shape())?;
            for (number, task) in partition.tasks.iter().enumerate() {
                graph.set_tile(
                    &near.slice(0, self.values_of(task))?,
                    partition.tile(number, part),
                )?;
            }
            copies.push([values.clone(), near.clone()]);
            spread.push(near);
        }
        Ok(spread)
    }

    /// The partial products of each part of the batch.
    fn multiply_bands(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        values: &[Tensor],
        slabs: &[Tensor],
    ) -> Result<Vec<Tensor>> {
        let partition = &self.partition;
        let name = match self.bands.len() {
            1 => "static/result",
            _ => "static/partials",
        };
        let partials = (0..partition.parts)
            .map(|part| self.add_slabs(graph, name, part, partition.counts.len()))
            .collect::<Result<Vec<_>>>()?;
        let set = graph.add_compute_set("static/multiply");
        for (number, task) in partition.tasks.iter().enumerate() {
            let lists = Lists::new(&self.pattern, partition, &self.bands[task.band], task);
            for (part, partials) in partials.iter().enumerate() {
                let operands = Operands {
                    tile: partition.tile(number, part),
                    width: partition.part(part).1,
                    values: values[part].slice(0, self.values_of(task))?,
                    slabs: take(&slabs[part], lists.slabs.iter().cloned())?,
                    out: partials.slice(0, task.partials.clone())?,
                };
                graph.set_tile(&operands.out, operands.tile)?;
                self.add_vertex(graph, set, &lists, &operands)?;
            }
        }
        partials.iter().for_each(|part| program.undefine(part));
        program.execute(set);
        Ok(partials)
    }

    fn add_vertex(
        &self,
        graph: &mut Graph,
        set: ComputeSet,
        lists: &Lists,
        on: &Operands,
    ) -> Result<()> {
        let kernel = self.partition.problem.kernel;
        let constant = |graph: &mut Graph, words: Vec<u16>| {
            let constant = graph.add_constant("static/pattern", &[words.len()], &words)?;
            graph.set_tile(&constant, on.tile).map(|()| constant)
        };
        if on.values.is_empty() {
            let fill = (graph.add_vertex(set, &kernel.class("Fill"), on.tile)?)
                .connect("out", &on.out)?
                .set_count("count", on.out.len())?
                .set("aStep", 0_u32)?;
            match kernel.size {
                4 => fill.set_all("a", &[0_f32])?,
                _ => fill.set_all("a", &[f16::ZERO])?,
            };
        } else if let Some(blocks) = kernel.blocks {
            let bucket = constant(graph, lists.bucket(on.width))?;
            (graph.add_vertex(set, &blocks.vertex(SparseBlockPass::Forward).name, on.tile)?)
                .connect_rows("r", [on.values.clone()])?
                .connect_rows("metaInfo", [bucket])?
                .connect("s", &on.slabs)?
                .connect("q", &on.out)?
                .set("subGroupId", u32::from(SUB_GROUP))?
                .set_count("zeroCount", on.out.len())?
                .set_count("numZ", on.width)?
                .set_count("sStride", kernel.side)?
                .set_count("qStride", kernel.side)?;
        } else {
            let offsets = constant(graph, lists.offsets(on.width))?;
            (graph.add_vertex(set, &kernel.class("StaticSparse"), on.tile)?)
                .connect("out", &on.out)?
                .connect("in", &on.slabs)?
                .connect("values", &on.values)?
                .connect("offsets", &offsets)?
                .set_all("counts", &lists.counts())?
                .set_all("work", &lists.work(on.width))?
                .set_count("rowBytes", kernel.slab_bytes(on.width))?;
        }
        Ok(())
    }

    /// Each group of rows collects its partial products from the bands that have any.
    fn sum_bands(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        partials: &[Tensor],
    ) -> Result<Vec<Tensor>> {
        let (partition, problem) = (&self.partition, self.partition.problem);
        let (set, class) = (
            graph.add_compute_set("static/sum"),
            problem.kernel.class("StaticSum"),
        );
        let mut sums = Vec::new();
        for (part, partials) in partials.iter().enumerate() {
            let sum =
                self.add_shared_slabs(graph, "static/result", part, problem.rows, partition.group)?;
            for (group, starts) in partition.terms.iter().enumerate() {
                let rows = partition.group_rows(group);
                let terms = take(
                    partials,
                    starts.iter().map(|&start| start..start + rows.len()),
                )?;
                let out = sum.slice(0, rows)?;
                (graph.add_vertex(set, &class, partition.tile(group, part))?)
                    .connect("out", &out)?
                    .connect("in", &terms)?
                    .set_count("terms", starts.len())?
                    .set_count("groups", out.len() * problem.kernel.size / GRAIN)?;
            }
            sums.push(sum);
        }
        program.execute(set);
        Ok(sums)
    }
}

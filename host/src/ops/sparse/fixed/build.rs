//! Turning a plan into steps: lay out the dense operand, multiply the bands, and sum them.

use super::StaticMatMul;
use super::lists::{Lists, SUB_GROUP};
use super::options::refusal;
use crate::ops::{add_in_place, duplicate, scalar, zero};
use crate::{ComputeSet, Graph, Program, Result, Tensor, TileId, f16};
use ipu_kernels::SparseBlockPass;
use rayon::prelude::*;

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
    /// Its steps are a copy, `static/multiply` and, as the plan needs them, `static/pack`,
    /// `static/sum` and `static/join`.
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
        let given = self.as_slabs(dense)?;
        let slabs = self.add_chunks(graph, "static/dense", self.partition.parts)?;
        let parts = if self.partition.passes > 1 {
            self.in_passes(graph, program, values, &given, &slabs[0])?
        } else {
            let mut copies = (slabs.iter().enumerate())
                .map(|(part, slabs)| self.lay_out(graph, program, &given, part, slabs))
                .collect::<Result<Vec<_>>>()?;
            let values = self.spread(graph, values, &mut copies)?;
            let flat = |side: usize| {
                let parts = Vec::from_iter(copies.iter().map(|pair| pair[side].flatten()));
                Tensor::concat(&parts, 0)
            };
            program.copy(&flat(0)?, &flat(1)?)?;
            self.multiply_slabs(graph, program, &values, &slabs)?
        };
        self.as_matrix(&parts, &self.pattern.rows)
    }

    /// A loop that takes one part of the batch after another through the same `slabs`, vertices and
    /// exchanges. It returns the result of each part.
    fn in_passes(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        values: &Tensor,
        given: &Tensor,
        slabs: &Tensor,
    ) -> Result<Vec<Tensor>> {
        let (first, one) = (scalar(graph, 0_u32)?, scalar(graph, 1_u32)?);
        let (turn, passes) = (duplicate(graph, program, &first)?, self.partition.passes);
        let (mut pass, mut loads) = (Program::new(), Vec::new());
        for part in 0..passes {
            let mut load = Program::new();
            let [from, to] = self.lay_out(graph, &mut load, given, part, slabs)?;
            load.copy(&from, &to)?;
            loads.push(load);
        }
        pass.undefine(slabs);
        pass.switch(&turn, (0..).zip(loads), Program::new())?;
        let [values, slabs] = [values, slabs].map(std::slice::from_ref);
        let product = &self.multiply_slabs(graph, &mut pass, values, slabs)?[0];
        let (mut results, mut stores) = (Vec::new(), Vec::new());
        for _ in 0..passes {
            let result = graph.add_variable_like("static/result", self.scalar(), product)?;
            let mut store = Program::new();
            store.copy(product, &result)?;
            results.push(result);
            stores.push(store);
        }
        pass.switch(&turn, (0..).zip(stores), Program::new())?;
        add_in_place(graph, &mut pass, &turn, &one)?;
        program.repeat(passes as u32, pass);
        Ok(results)
    }

    /// The result for each of the parts of the batch that lie side by side.
    fn multiply_slabs(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        values: &[Tensor],
        slabs: &[Tensor],
    ) -> Result<Vec<Tensor>> {
        let mut parts = self.multiply_bands(graph, program, values, slabs)?;
        if self.bands.len() > 1 {
            parts = self.sum_bands(graph, program, &parts)?;
        }
        if !self.pattern.lines.long_rows.is_empty() {
            parts = self.join_long_rows(graph, program, &parts)?;
        }
        Ok(parts)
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

    /// The copy that brings a part of the dense operand into slabs, so that each piece of it is
    /// rearranged only once, however many tiles receive it.
    fn lay_out(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        given: &Tensor,
        part: usize,
        slabs: &Tensor,
    ) -> Result<[Tensor; 2]> {
        let (columns, _) = self.partition.part(part);
        let (from, to) = (
            given.slice(1, columns.clone())?,
            slabs.slice(1, ..columns.len())?,
        );
        if to.len() < slabs.len() {
            zero(graph, program, slabs)?;
            // Padding parts the rows, so columns may be the longer runs.
            if columns.len() < self.partition.chunk {
                return Ok([from.dim_shuffle(&[1, 0, 2])?, to.dim_shuffle(&[1, 0, 2])?]);
            }
        }
        Ok([from, to])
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
        partials.iter().for_each(|part| program.undefine(part));
        for round in partition.tasks.chunks(partition.slots) {
            let lists: Vec<_> = (round.par_iter())
                .map(|task| Lists::new(&self.pattern, partition, &self.bands[task.band], task))
                .collect();
            let slabs = self.deliver(graph, program, &self.routes(&lists), slabs)?;
            let set = graph.add_compute_set("static/multiply");
            for (slot, (task, lists)) in round.iter().zip(&lists).enumerate() {
                for (part, partials) in partials.iter().enumerate() {
                    let operands = Operands {
                        tile: partition.tile(slot, part),
                        width: partition.part(part).1,
                        values: values[part].slice(0, self.values_of(task))?,
                        slabs: slabs[part][slot].clone(),
                        out: partials.slice(0, task.partials.clone())?,
                    };
                    graph.set_tile(&operands.out, operands.tile)?;
                    self.add_vertex(graph, set, lists, &operands)?;
                }
            }
            program.execute(set);
        }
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
}

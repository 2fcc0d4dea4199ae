//! Adding up partial products: those of the bands, and those of the pieces of a long row.

use super::StaticMatMul;
use super::kernel::GRAIN;
use super::pattern::{splice, take};
use crate::{ComputeSet, Graph, Program, Result, Tensor, TileId};

impl StaticMatMul {
    /// `terms` is a whole number of copies of the shape of `out`.
    fn add_sum(
        &self,
        graph: &mut Graph,
        set: ComputeSet,
        tile: TileId,
        [out, terms]: [&Tensor; 2],
    ) -> Result<()> {
        let kernel = self.partition.problem.kernel;
        (graph.add_vertex(set, &kernel.class("StaticSum"), tile)?)
            .connect("out", out)?
            .connect("in", terms)?
            .set_count("terms", terms.len() / out.len())?
            .set_count("groups", out.len() * kernel.size / GRAIN)
            .map(drop)
    }

    /// Each group of rows collects its partial products from the bands that have any.
    pub(super) fn sum_bands(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        partials: &[Tensor],
    ) -> Result<Vec<Tensor>> {
        let (partition, problem) = (&self.partition, self.partition.problem);
        let (set, mut sums) = (graph.add_compute_set("static/sum"), Vec::new());
        for (part, partials) in partials.iter().enumerate() {
            let sum =
                self.add_shared_slabs(graph, "static/result", part, problem.rows, partition.group)?;
            for (group, starts) in partition.terms.iter().enumerate() {
                let rows = partition.group_rows(group);
                let terms = starts.iter().map(|&start| start..start + rows.len());
                let (terms, tile) = (take(partials, terms)?, partition.tile(group, part));
                self.add_sum(graph, set, tile, [&sum.slice(0, rows)?, &terms])?;
            }
            sums.push(sum);
        }
        program.execute(set);
        Ok(sums)
    }

    /// Views in which the sum of the pieces of each long row takes their place.
    pub(super) fn join_long_rows(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        parts: &[Tensor],
    ) -> Result<Vec<Tensor>> {
        let long_rows = &self.pattern.lines.long_rows;
        let (set, mut joined) = (graph.add_compute_set("static/join"), Vec::new());
        for (part, rows) in parts.iter().enumerate() {
            let sums = self.add_shared_slabs(graph, "static/long", part, long_rows.len(), 1)?;
            let (mut runs, mut next) = (Vec::new(), 0);
            for (number, pieces) in long_rows.iter().enumerate() {
                let (sum, terms) = (sums.index(number)?, rows.slice(0, pieces.clone())?);
                let tile = self.partition.tile(number, part);
                self.add_sum(graph, set, tile, [&sum, &terms])?;
                runs.extend([(rows, next..pieces.start), (&sums, number..number + 1)]);
                next = pieces.end;
            }
            runs.push((rows, next..rows.shape()[0]));
            joined.push(splice(rows, runs.into_iter())?);
        }
        program.execute(set);
        Ok(joined)
    }
}

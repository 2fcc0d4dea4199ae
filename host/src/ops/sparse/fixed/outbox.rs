//! Bringing the tasks of a round their slabs. If those are scattered, each owner first packs what it
//! must send into an outbox, so that a task needs only one transfer from it.

use super::StaticMatMul;
use super::kernel::GRAIN;
use super::lists::Lists;
use super::pattern::splice;
use crate::{Graph, Program, Result, Tensor};
use std::ops::Range;

/// Some slabs of an owner's outbox, or of the dense operand if there is no owner.
type Source = (Option<usize>, Range<usize>);

/// Where the tasks of a round find their slabs.
pub(super) struct Routes {
    /// For each slot, the slabs of its chunk in the order of its outbox.
    outboxes: Vec<Vec<u16>>,
    tasks: Vec<Vec<Source>>,
}

/// Cuts runs of slabs at the ends of chunks, and gives each piece with its owner.
fn by_owner(runs: &[Range<usize>], chunk: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    runs.iter().flat_map(move |run| {
        let owners = run.start / chunk..run.end.div_ceil(chunk);
        let within = move |owner| run.start.max(owner * chunk)..run.end.min((owner + 1) * chunk);
        owners.map(move |owner| (owner, within(owner)))
    })
}

impl StaticMatMul {
    pub(super) fn routes(&self, round: &[Lists]) -> Routes {
        let (chunk, room) = (self.partition.chunk, self.estimate.outbox);
        if room == 0 {
            let direct = |task: &Lists| task.slabs.iter().map(|run| (None, run.clone())).collect();
            return Routes {
                outboxes: Vec::new(),
                tasks: round.iter().map(direct).collect(),
            };
        }
        // A chunk that is in much demand stays where it is, and is multicast.
        let mut demand = vec![0; self.partition.slots];
        for (owner, run) in round.iter().flat_map(|task| by_owner(&task.slabs, chunk)) {
            demand[owner] += run.len();
        }
        let mut outboxes = vec![Vec::new(); demand.len()];
        let route = |task: &Lists| {
            let mut sources = Vec::<Source>::new();
            for (owner, run) in by_owner(&task.slabs, chunk) {
                if demand[owner] > room {
                    sources.push((None, run));
                    continue;
                }
                let outbox = &mut outboxes[owner];
                let start = outbox.len();
                outbox.extend(run.map(|slab| (slab % chunk) as u16));
                match sources.last_mut() {
                    Some((last, run)) if *last == Some(owner) => run.end = outbox.len(),
                    _ => sources.push((Some(owner), start..outbox.len())),
                }
            }
            sources
        };
        let tasks = round.iter().map(route).collect();
        Routes { outboxes, tasks }
    }

    /// For each part of the batch and each task, the slabs that it multiplies.
    pub(super) fn deliver(
        &self,
        graph: &mut Graph,
        program: &mut Program,
        routes: &Routes,
        parts: &[Tensor],
    ) -> Result<Vec<Vec<Tensor>>> {
        let (partition, kernel) = (&self.partition, self.partition.problem.kernel);
        let mut outboxes = vec![Vec::new(); parts.len()];
        if !routes.outboxes.is_empty() {
            let set = graph.add_compute_set("static/pack");
            for (part, slabs) in parts.iter().enumerate() {
                let groups = kernel.slab_bytes(slabs.shape()[1]) / GRAIN;
                for (owner, rows) in routes.outboxes.iter().enumerate() {
                    let outbox = self.add_slabs(graph, "static/outbox", part, rows.len())?;
                    if !rows.is_empty() {
                        let (tile, first) = (partition.tile(owner, part), owner * partition.chunk);
                        let chunk = first..slabs.shape()[0].min(first + partition.chunk);
                        graph.set_tile(&outbox, tile)?;
                        (graph.add_vertex(set, &kernel.class("StaticPack"), tile)?)
                            .connect("out", &outbox)?
                            .connect("in", &slabs.slice(0, chunk)?)?
                            .set_all("rows", rows)?
                            .set_count("count", rows.len())?
                            .set_count("groups", groups)?;
                    }
                    outboxes[part].push(outbox);
                }
            }
            program.execute(set);
        }
        let gather = |slabs: &Tensor, outboxes: &[Tensor], sources: &[Source]| {
            let pieces = (sources.iter())
                .map(|(owner, run)| (owner.map_or(slabs, |owner| &outboxes[owner]), run.clone()));
            splice(slabs, pieces)
        };
        let tasks = |(slabs, outboxes): (&Tensor, &Vec<Tensor>)| {
            (routes.tasks.iter())
                .map(|sources| gather(slabs, outboxes, sources))
                .collect()
        };
        parts.iter().zip(&outboxes).map(tasks).collect()
    }
}

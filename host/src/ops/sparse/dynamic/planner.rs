//! Searching for the splits with the fewest cycles that fit a tile and 16-bit meta-information.

use super::problem::Problem;
use super::{GradWMoves, NonZeros, Options, Params, Plan, refusal};
use crate::numbers::counted;
use crate::ops::sparse::{Capacity, Coo, Geometry, Partitioner, Passes, SparseMatrix, Xyz};
use crate::{Error, Graph, Result};
use ipu_kernels::SparseBlock;

/// Bytes left for code, stacks, and the gaps between memory elements.
const RESERVE: usize = 96 << 10;
/// Bytes of interleaved memory left for those gaps.
const INTERLEAVED_RESERVE: usize = 48 << 10;
/// Sizing buckets for a pattern tries so many cuts, fewer if that would visit more values.
const TRIALS: std::ops::RangeInclusive<usize> = 6..=200;
const VALUE_VISITS: usize = 1 << 20;

/// A plan that can be built. The lower rank is the better one.
#[derive(Clone, Copy)]
struct Candidate {
    plan: Plan,
    /// How often the available memory must be doubled, and then the estimated cycles.
    rank: (u32, usize),
}

/// The numbers of parts, up to `most`, that leave no part of so many grains empty.
fn part_counts(grains: usize, most: usize, fixed: Option<usize>) -> Vec<usize> {
    let grains = grains.max(1);
    let full = |parts: &usize| grains.div_ceil(grains.div_ceil(*parts)) == *parts;
    match fixed {
        Some(parts) => vec![parts],
        None => (1..=most.min(grains)).filter(full).collect(),
    }
}

impl Problem {
    pub(super) fn plan(&self) -> Result<Plan> {
        let candidates = self.candidates(Plan::spill_cycles)?;
        Ok(candidates[0].plan)
    }

    pub(super) fn plan_for<T: Copy + Default>(
        graph: &Graph,
        params: &Params,
        options: &Options,
        matrix: &Coo<T>,
    ) -> Result<Plan> {
        let mut params = *params;
        params.non_zeros = NonZeros::Count(0);
        let mut problem = Self::new(graph, &params, options)?;
        let (found, planned) = (matrix.shape(), params.padded_shape());
        if found != planned {
            return Err(refusal(format!(
                "the matrix has the shape {found:?}, and the parameters say {planned:?}"
            )));
        }
        problem.params.non_zeros = NonZeros::Count(matrix.values().len());
        let trials = VALUE_VISITS / matrix.values().len().max(1);
        let mut candidates = problem.candidates(|_| 0)?;
        candidates.truncate(trials.clamp(*TRIALS.start(), *TRIALS.end()));
        match problem.without_spills(&candidates, matrix)? {
            Some(plan) if !options.partitioner.force_spills => Ok(plan),
            roomy => {
                let plans = candidates.iter().map(|candidate| candidate.plan);
                problem.with_spills(roomy.into_iter().chain(plans), matrix)
            }
        }
    }

    /// The best of the candidates, with each one's buckets as large as its fullest needs.
    fn without_spills<T: Copy + Default>(
        &self,
        candidates: &[Candidate],
        matrix: &Coo<T>,
    ) -> Result<Option<Plan>> {
        let mut best: Option<Candidate> = None;
        for &Candidate { mut plan, rank } in candidates {
            // No pattern is quicker than a uniform one.
            if best.is_some_and(|best| best.rank <= rank) {
                break;
            }
            let need = Partitioner::capacity_without_spills(&plan.geometry, matrix)?;
            plan.geometry.capacity = plan.geometry.aligned(need);
            let entries = need.values / plan.geometry.block.pow(2) * plan.geometry.splits.z;
            let sized = self.assess(plan.geometry, entries as f64).ok();
            best = best.into_iter().chain(sized).min_by_key(|one| one.rank);
        }
        Ok(best.map(|best| best.plan))
    }

    /// The first of the plans that still fits with buckets grown until the matrix can be placed.
    fn with_spills<T: Copy + Default>(
        &self,
        plans: impl Iterator<Item = Plan>,
        matrix: &Coo<T>,
    ) -> Result<Plan> {
        let mut obstacle = String::new();
        for Plan { mut geometry, .. } in plans.take(*TRIALS.start()) {
            let options = self.options.partitioner;
            let need = Partitioner::capacity_with_spills(&geometry, options, matrix)?;
            geometry.capacity = geometry.aligned(need);
            match self.assess(geometry, self.mean_entries(&geometry)) {
                Ok(candidate) => return Ok(candidate.plan),
                Err(problem) => obstacle = problem,
            }
        }
        Err(self.no_plan(&obstacle))
    }

    fn geometry(&self, splits: Xyz) -> Geometry {
        let (params, options) = (&self.params, &self.options);
        let [rows, columns] = params.padded_shape();
        let block = Geometry::kernel_block(params.scalar, params.block);
        let size = Xyz::new(rows, columns, params.batch);
        let mut geometry = Geometry::new(params.scalar, block, size, splits);
        geometry.matrix_block = params.block;
        geometry.passes = Passes {
            grad_a: options.grad_a,
            grad_w: options.grad_w,
        };
        geometry.shared_buckets = options.shared_buckets;
        geometry.dense = options.constraints.dense;
        geometry
    }

    /// The elements or blocks that a uniform pattern has in a rectangle.
    fn mean_entries(&self, geometry: &Geometry) -> f64 {
        let [height, width] = [geometry.part.x, geometry.part.y].map(|len| len / geometry.block);
        self.params.density() * height as f64 * width as f64
    }

    fn uniform_capacity(&self, geometry: &Geometry) -> Capacity {
        geometry.default_capacity(self.params.density(), self.options.oversize)
    }

    /// Every cut that fits a uniform pattern, the best first. There is at least one.
    fn candidates(&self, surcharge: fn(&Plan) -> usize) -> Result<Vec<Candidate>> {
        let (whole, fixed) = (self.geometry(Xyz::new(1, 1, 1)), self.options.constraints);
        let xs = part_counts(whole.size.x / whole.block, self.tiles, fixed.x);
        let ys = part_counts(whole.size.y / whole.block, self.tiles, fixed.y);
        let zs = part_counts(whole.size.z.div_ceil(whole.z_grain), self.tiles, fixed.z);
        let (mut candidates, mut nearest) = (Vec::new(), (usize::MAX, String::new()));
        for (&x, &y) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
            for &z in zs.iter().take_while(|&&z| x * y * z <= self.tiles) {
                let mut geometry = self.geometry(Xyz::new(x, y, z));
                geometry.capacity = self.uniform_capacity(&geometry);
                let Xyz { x, y, z } = geometry.part;
                match self.assess(geometry, self.mean_entries(&geometry)) {
                    Ok(mut candidate) => {
                        candidate.rank.1 += surcharge(&candidate.plan);
                        candidates.push(candidate);
                    }
                    Err(problem) => nearest = nearest.min((x + y + z, problem)),
                }
            }
        }
        if candidates.is_empty() {
            return Err(self.no_plan(&nearest.1));
        }
        candidates.sort_by_key(|candidate| candidate.rank);
        Ok(candidates)
    }

    fn no_plan(&self, obstacle: &str) -> Error {
        let Params {
            rows,
            columns,
            batch,
            ..
        } = self.params;
        refusal(format!(
            "a {rows}x{columns} matrix with a batch of {batch} does not fit {}: {obstacle}",
            counted(self.tiles, "tile")
        ))
    }

    /// The better way to run a geometry whose fullest rectangle has so many entries, or what stands
    /// in the way.
    fn assess(&self, geometry: Geometry, entries: f64) -> Result<Candidate, String> {
        geometry.check().map_err(|error| error.to_string())?;
        let assess = |grad_w_moves| {
            let plan = Plan {
                problem: *self,
                geometry,
                grad_w_moves,
            };
            plan.check_strides()?;
            let rank = (self.doublings(&plan)?, plan.cycles(entries));
            Ok(Candidate { plan, rank })
        };
        let fixed = self.options.constraints.grad_w_moves;
        if fixed.is_some() || !self.options.grad_w {
            return assess(fixed.unwrap_or(GradWMoves::Buckets));
        }
        match [GradWMoves::Buckets, GradWMoves::Operands].map(assess) {
            [Ok(buckets), Ok(operands)] if operands.rank < buckets.rank => Ok(operands),
            [buckets, operands] => buckets.or(operands),
        }
    }

    /// How often the available memory must be doubled to hold a plan's temporaries.
    fn doublings(&self, plan: &Plan) -> Result<u32, String> {
        let [tile, interleaved] = [self.target.memory(), self.target.interleaved()]
            .map(|range| (range.end.0 - range.start.0) as usize);
        let memory = plan.memory();
        for (what, need, room) in [
            ("memory", memory.kept + memory.passing, tile - RESERVE),
            (
                "interleaved memory",
                memory.interleaved,
                interleaved - INTERLEAVED_RESERVE,
            ),
        ] {
            if need > room {
                return Err(format!(
                    "a tile would need {need} bytes of {what}, and has {room} to spare"
                ));
            }
        }
        let available = self.options.available_memory * tile as f64;
        Ok((memory.passing as f64 / available).log2().ceil() as u32)
    }
}

impl Plan {
    /// The plan with the fewest estimated cycles, over all its passes, for uniform patterns.
    pub fn new(graph: &Graph, params: &Params, options: &Options) -> Result<Self> {
        Problem::new(graph, params, options)?.plan()
    }

    /// A plan whose buckets are sized for `matrix`, without spills if memory allows. The matrix
    /// takes the place of [`Params::non_zeros`].
    pub fn for_pattern<T: Copy + Default>(
        graph: &Graph,
        params: &Params,
        options: &Options,
        matrix: &impl SparseMatrix<T>,
    ) -> Result<Self> {
        Problem::plan_for(graph, params, options, &matrix.as_coo())
    }

    /// The block kernels step through a slice with the 10-bit strides of the pace instructions.
    fn check_strides(&self) -> Result<(), String> {
        let Some(kernel) = self.blocks().filter(|_| !self.geometry.dense) else {
            return Ok(());
        };
        let (part, output) = (self.geometry.part, kernel.max_output_stride());
        let input = match self.options().grad_a {
            true => output,
            false => kernel.max_input_stride(),
        };
        for (axis, len, most) in [
            ("X", part.x, output),
            ("Y", part.y, input),
            ("Z", part.z, SparseBlock::MAX_BATCH),
        ] {
            if len > most {
                return Err(format!(
                    "a part of {axis} would be {len}, and the block kernels take {most}"
                ));
            }
        }
        Ok(())
    }
}

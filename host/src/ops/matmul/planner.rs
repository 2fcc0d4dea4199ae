//! Searching for the quickest plan that fits, and remembering it.

use super::options::{MatMulOptions, MatMulParams, refusal};
use super::plan::{Plan, Split};
use crate::{Graph, Result, Target};
use foldhash::HashMap;
use ipu_kernels::MatMul;
use std::collections::hash_map::Entry;

/// Cycles that one more tile must save to be worth its vertices and transfers.
const TILE_PRICE: f64 = 2.0;
/// Temporaries may always take this many bytes. Below it, the code of more passes takes more.
const LEAST_BUDGET: usize = 8 << 10;
/// Bytes left for code, stacks, and the gaps between memory elements.
const RESERVE: usize = 64 << 10;
/// Bytes of a tile's memory that a pass takes at the very least, for its tables.
const PASS_BYTES: f64 = 128.0;

/// Everything that a plan depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Problem {
    params: MatMulParams,
    kernel: MatMul,
    target: Target,
    tiles: usize,
    /// The bytes of a tile that the options give to temporaries.
    available: usize,
}

/// Plans, kept so that each distinct product is planned once. It may serve several graphs.
///
/// A plan depends on the [`MatMulParams`], the partials, the available memory, the target and the
/// number of tiles. It does not depend on the output type, on views, or on whether the product is
/// accumulated.
#[derive(Clone, Debug, Default)]
pub struct PlanningCache {
    plans: HashMap<Problem, Plan>,
}

impl PlanningCache {
    /// A cache without plans.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of plans.
    pub fn len(&self) -> usize {
        self.plans.len()
    }

    /// Whether it has no plans.
    pub fn is_empty(&self) -> bool {
        self.plans.is_empty()
    }

    /// Plans products for a graph's tiles, so that building them adds no entry.
    pub fn preplan(
        &mut self,
        graph: &Graph,
        products: &[MatMulParams],
        options: &MatMulOptions,
    ) -> Result<()> {
        products
            .iter()
            .try_for_each(|params| self.plan(graph, params, options).map(drop))
    }

    pub(super) fn plan(
        &mut self,
        graph: &Graph,
        params: &MatMulParams,
        options: &MatMulOptions,
    ) -> Result<Plan> {
        let (target, part) = (graph.target(), options.available_memory);
        if !(part > 0.0 && part <= 1.0) {
            return Err(refusal(format!(
                "`available_memory` must be above 0 and at most 1, not {part}"
            )));
        }
        let problem = Problem {
            params: *params,
            kernel: params.kernel(options)?,
            target,
            tiles: graph.tiles() as usize,
            available: (capacity(target) as f64 * part) as usize,
        };
        Ok(match self.plans.entry(problem) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(problem.search()?),
        })
    }
}

fn capacity(target: Target) -> usize {
    target.memory_bytes() as usize
}

/// The numbers of lanes that each give a smaller part of so many grains than the one before.
fn useful_lanes(grains: usize, most: usize) -> impl Iterator<Item = usize> {
    let next = move |&lanes: &usize| {
        let size = grains.div_ceil(lanes);
        (size > 1).then(|| grains.div_ceil(size - 1))
    };
    std::iter::successors(Some(1), next).take_while(move |&lanes| lanes <= most)
}

impl Problem {
    fn grains(&self) -> [usize; 4] {
        let kernel = self.kernel;
        [1, 1, kernel.block_depth(), kernel.block_width(self.target)]
    }

    fn plan(&self, lanes: [usize; 4], passes: [usize; 4]) -> Plan {
        let (sizes, grains) = (self.params.sizes(), self.grains());
        let [groups, m, k, n] = std::array::from_fn(|axis| {
            Split::new(sizes[axis], grains[axis], lanes[axis], passes[axis])
        });
        Plan {
            kernel: self.kernel,
            target: self.target,
            groups,
            m,
            k,
            n,
        }
    }

    fn too_large(&self) -> crate::Error {
        let [groups, m, k, n] = self.params.sizes();
        refusal(format!(
            "[{groups}, {m}, {k}] times [{groups}, {k}, {n}] in {} does not fit the memory of {} \
             tiles of {}; use more tiles",
            self.params.scalar, self.tiles, self.target
        ))
    }

    /// The bytes for temporaries: what the options allow, if the operands leave that much.
    fn budget(&self) -> Result<usize> {
        let [groups, m, k, n] = self.params.sizes().map(|len| len as f64);
        let (a, b, c) = (groups * m * k, groups * k * n, groups * m * n);
        let capacity = capacity(self.target);
        // The operands may be broadcasts, which take no room, and the result may be half.
        if a.max(b) > f64::from(u32::MAX) || c * 2.0 > (capacity * self.tiles) as f64 {
            return Err(self.too_large());
        }
        let resident = (a + b + c) * f64::from(self.params.scalar.size()) / self.tiles as f64;
        let left = capacity.saturating_sub(RESERVE + resident as usize);
        Ok(self.available.min(left).max(LEAST_BUDGET))
    }

    fn search(&self) -> Result<Plan> {
        let (sizes, grains) = (self.params.sizes(), self.grains());
        if sizes.contains(&0) {
            let nothing = MatMulParams::new(self.params.scalar, [0; 4]);
            let problem = Self {
                params: nothing,
                ..*self
            };
            return Ok(problem.plan([1; 4], [1; 4]));
        }
        let budget = self.budget()?;
        let lanes = |axis: usize, used: usize| {
            useful_lanes(sizes[axis].div_ceil(grains[axis]), self.tiles / used)
        };
        let price = |plan: &Plan| plan.cycles() + TILE_PRICE * plan.tiles() as f64;
        let mut best = self.fit([1; 4], budget);
        let mut least = price(&best);
        for groups in lanes(0, 1) {
            for m in lanes(1, groups) {
                for n in lanes(3, groups * m) {
                    for k in lanes(2, groups * m * n) {
                        // More passes never make a plan quicker.
                        if price(&self.plan([groups, m, k, n], [1; 4])) < least {
                            let plan = self.fit([groups, m, k, n], budget);
                            if price(&plan) < least {
                                (best, least) = (plan, price(&plan));
                            }
                        }
                    }
                }
            }
        }
        let passes = best.splits().map(|split| split.passes() as f64);
        if passes.iter().product::<f64>() * PASS_BYTES > capacity(self.target) as f64 {
            return Err(self.too_large());
        }
        Ok(best)
    }

    /// Adds passes until the strides and the temporaries fit, each time where memory is cheapest.
    fn fit(&self, lanes: [usize; 4], budget: usize) -> Plan {
        let (sizes, grains) = (self.params.sizes(), self.grains());
        let whole = self.plan(lanes, [1; 4]);
        let within_stride = |split: Split, size: u32| {
            (split.size * size as usize).div_ceil(MatMul::MAX_STRIDE_BYTES)
        };
        let mut passes = [
            1,
            1,
            within_stride(whole.k, whole.input().size()),
            within_stride(whole.n, whole.partials().size()),
        ];
        let region = self.target.interleaved();
        let interleaved_budget = budget.min((region.end.0 - region.start.0) as usize * 3 / 4);
        loop {
            let plan = self.plan(lanes, passes);
            let (bytes, interleaved) = plan.memory();
            if bytes <= budget && interleaved <= interleaved_budget {
                return plan;
            }
            let finer = (0..4).filter_map(|axis| {
                let size = plan.splits()[axis].size;
                let smaller = (size - size / 5 - 1) / grains[axis] * grains[axis];
                let mut passes = passes;
                passes[axis] =
                    (smaller != 0).then(|| sizes[axis].div_ceil(smaller * lanes[axis]))?;
                let finer = self.plan(lanes, passes);
                let (now, now_interleaved) = finer.memory();
                let saved = (bytes + interleaved).saturating_sub(now + now_interleaved);
                Some((
                    (finer.cycles() - plan.cycles()).max(1.0) / saved as f64,
                    passes,
                ))
            });
            match finer.min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((_, finer)) => passes = finer,
                None => return plan,
            }
        }
    }
}

//! Remembering plans.

use super::problem::Problem;
use super::{Options, Params, Plan};
use crate::{Graph, Result};

/// Plans, kept so that each distinct product is planned once. The key is all the parameters and
/// options, the target and the number of tiles.
#[derive(Clone, Debug, Default)]
pub struct PlanCache {
    plans: Vec<Plan>,
}

impl PlanCache {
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

    /// [`Plan::new`], unless the plan is known.
    pub fn plan(&mut self, graph: &Graph, params: &Params, options: &Options) -> Result<Plan> {
        let problem = Problem::new(graph, params, options)?;
        if let Some(known) = self.plans.iter().find(|plan| plan.problem == problem) {
            return Ok(*known);
        }
        let plan = problem.plan()?;
        self.plans.push(plan);
        Ok(plan)
    }
}

//! Which elements a view repeats, and which it shares with another.

use super::{Tensor, VariableId};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

impl Tensor {
    /// The view with each axis that [`Tensor::broadcast`] stretched cut back to one entry.
    pub fn unbroadcast(&self) -> Self {
        let mut cut = self.clone();
        for axis in cut
            .view
            .axes
            .iter_mut()
            .filter(|axis| axis.stride == 0 && !self.is_empty())
        {
            axis.len = 1;
        }
        cut
    }

    /// False if the two have no element in common. It may be true of views that only interleave.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let theirs = other.extents();
        let meets = |(variable, ours): (_, RangeInclusive<usize>)| {
            theirs
                .get(&variable)
                .is_some_and(|theirs| ours.start() <= theirs.end() && theirs.start() <= ours.end())
        };
        self.graph == other.graph && self.extents().into_iter().any(meets)
    }

    /// Its first and last element in each variable.
    fn extents(&self) -> BTreeMap<VariableId, RangeInclusive<usize>> {
        let mut extents = BTreeMap::new();
        _ = self.runs_in_any_order(|variable, run| {
            let last = run.start + run.len.saturating_sub(1) * run.stride;
            let extent = extents.entry(variable).or_insert(run.start..=last);
            *extent = run.start.min(*extent.start())..=last.max(*extent.end());
            Ok(())
        });
        extents
    }
}

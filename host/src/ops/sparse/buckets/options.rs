//! The partitioner's settings.

/// How overflow is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct PartitionerOptions {
    /// Try the nearest buckets first, which is the default, and not the emptiest.
    pub optimise_for_speed: bool,
    /// Move every entry out of its own bucket, to the farthest at each level, to test propagation.
    pub force_spills: bool,
    /// Charge a sub-group for the workers that it really uses, and not for all six.
    pub actual_worker_costs: bool,
}

impl Default for PartitionerOptions {
    fn default() -> Self {
        Self {
            optimise_for_speed: true,
            force_spills: false,
            actual_worker_costs: false,
        }
    }
}

//! A bounded number of checkpoints, spread evenly over a run of any length.

use ipu_isa::Cycles;

/// Checkpoints in order of time. There is always one, at the start.
#[derive(Debug)]
pub(super) struct Checkpoints<T> {
    all: Vec<(Cycles, T)>,
    spacing: Cycles,
    capacity: usize,
}

impl<T> Checkpoints<T> {
    pub(super) fn new(start: Cycles, first: T) -> Self {
        Self {
            all: vec![(start, first)],
            spacing: Cycles(1),
            capacity: 2,
        }
    }

    /// From now on checkpoints are at least `spacing` apart, and one is dropped for each beyond `capacity`.
    pub(super) fn configure(&mut self, spacing: Cycles, capacity: usize) {
        (self.spacing, self.capacity) = (spacing.max(Cycles(1)), capacity.max(2));
    }

    pub(super) fn all(&self) -> &[(Cycles, T)] {
        &self.all
    }

    pub(super) fn get_mut(&mut self, index: usize) -> &mut T {
        &mut self.all[index].1
    }

    pub(super) fn last_mut(&mut self) -> &mut T {
        self.get_mut(self.all.len() - 1)
    }

    pub(super) fn last(&self) -> &(Cycles, T) {
        &self.all[self.all.len() - 1]
    }

    /// The last checkpoint at or before a cycle.
    pub(super) fn index_at(&self, cycle: Cycles) -> usize {
        let after = self.all.partition_point(|(at, _)| *at <= cycle);
        after.saturating_sub(1)
    }

    /// When the next checkpoint should be made.
    pub(super) fn due(&self) -> Cycles {
        let last = self.last().0;
        let share = (last - self.all[0].0).0 / self.capacity as u64;
        last + self.spacing.max(Cycles(share))
    }

    /// Adds a checkpoint. If that is one too many, the checkpoint that leaves the smallest gap is dropped, and
    /// `merge` gives it to the one before.
    pub(super) fn push(&mut self, cycle: Cycles, checkpoint: T, mut merge: impl FnMut(&mut T, T)) {
        self.all.push((cycle, checkpoint));
        while self.all.len() > self.capacity {
            let gap = |&index: &usize| self.all[index + 1].0 - self.all[index - 1].0;
            let index = (1..self.all.len() - 1).min_by_key(gap).unwrap_or(1);
            let (_, dropped) = self.all.remove(index);
            merge(self.get_mut(index - 1), dropped);
        }
    }

    /// Drops the checkpoints after a cycle.
    pub(super) fn truncate(&mut self, cycle: Cycles) {
        self.all.truncate(self.index_at(cycle) + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_few_checkpoints_and_small_gaps() {
        let mut checkpoints = Checkpoints::new(Cycles(0), 1_u64);
        checkpoints.configure(Cycles(1000), 100);
        let mut made = 1;
        while checkpoints.due() < Cycles(1_000_000_000) {
            checkpoints.push(checkpoints.due(), 1, |kept, dropped| *kept += dropped);
            made += 1;
        }
        let saved = checkpoints.all();
        assert_eq!((saved.len(), saved[0].0), (100, Cycles(0)));
        assert_eq!(
            saved.iter().map(|checkpoint| checkpoint.1).sum::<u64>(),
            made
        );
        let widest = saved.windows(2).map(|pair| pair[1].0 - pair[0].0).max();
        assert!(widest <= Some(Cycles(21_000_000)), "{widest:?}");
    }
}

//! A bounded number of checkpoints, spread evenly over a run of any length.

use ipu_isa::Cycles;

/// Checkpoints in order of time. There is always one, at the start.
#[derive(Debug)]
pub(super) struct Ladder<T> {
    rungs: Vec<(Cycles, T)>,
    spacing: Cycles,
    capacity: usize,
}

impl<T> Ladder<T> {
    pub(super) fn new(start: Cycles, first: T) -> Self {
        Self {
            rungs: vec![(start, first)],
            spacing: Cycles(1),
            capacity: 2,
        }
    }

    /// From now on rungs are at least `spacing` apart, and one is dropped for each beyond `capacity`.
    pub(super) fn configure(&mut self, spacing: Cycles, capacity: usize) {
        (self.spacing, self.capacity) = (spacing.max(Cycles(1)), capacity.max(2));
    }

    pub(super) fn rungs(&self) -> &[(Cycles, T)] {
        &self.rungs
    }

    pub(super) fn get_mut(&mut self, index: usize) -> &mut T {
        &mut self.rungs[index].1
    }

    pub(super) fn last_mut(&mut self) -> &mut T {
        self.get_mut(self.rungs.len() - 1)
    }

    pub(super) fn last(&self) -> &(Cycles, T) {
        &self.rungs[self.rungs.len() - 1]
    }

    /// The last rung at or before a cycle.
    pub(super) fn index_at(&self, cycle: Cycles) -> usize {
        let after = self.rungs.partition_point(|(at, _)| *at <= cycle);
        after.saturating_sub(1)
    }

    /// When the next rung should be made.
    pub(super) fn due(&self) -> Cycles {
        let last = self.last().0;
        let share = (last - self.rungs[0].0).0 / self.capacity as u64;
        last + self.spacing.max(Cycles(share))
    }

    /// Adds a rung. If that is one too many, the rung that leaves the smallest gap is dropped, and
    /// `merge` gives it to the one before.
    pub(super) fn push(&mut self, cycle: Cycles, rung: T, mut merge: impl FnMut(&mut T, T)) {
        self.rungs.push((cycle, rung));
        while self.rungs.len() > self.capacity {
            let gap = |&index: &usize| self.rungs[index + 1].0 - self.rungs[index - 1].0;
            let index = (1..self.rungs.len() - 1).min_by_key(gap).unwrap_or(1);
            let (_, dropped) = self.rungs.remove(index);
            merge(self.get_mut(index - 1), dropped);
        }
    }

    /// Drops the rungs after a cycle.
    pub(super) fn truncate(&mut self, cycle: Cycles) {
        self.rungs.truncate(self.index_at(cycle) + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_few_rungs_and_small_gaps() {
        let mut ladder = Ladder::new(Cycles(0), 1_u64);
        ladder.configure(Cycles(1000), 100);
        let mut made = 1;
        while ladder.due() < Cycles(1_000_000_000) {
            ladder.push(ladder.due(), 1, |kept, dropped| *kept += dropped);
            made += 1;
        }
        let rungs = ladder.rungs();
        assert_eq!((rungs.len(), rungs[0].0), (100, Cycles(0)));
        assert_eq!(rungs.iter().map(|rung| rung.1).sum::<u64>(), made);
        let widest = rungs.windows(2).map(|pair| pair[1].0 - pair[0].0).max();
        assert!(widest <= Some(Cycles(21_000_000)), "{widest:?}");
    }
}

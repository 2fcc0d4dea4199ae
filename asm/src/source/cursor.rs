//! Searching a sorted list that is mostly read from front to back.

use std::cell::Cell;

/// Where the last search of a list ended.
#[derive(Clone, Debug, Default)]
pub(super) struct Cursor(Cell<usize>);

impl Cursor {
    /// The index of the last item that starts at or before `offset`, or 0 if there is none.
    #[inline]
    pub(super) fn seek<T>(&self, items: &[T], offset: u32, start: impl Fn(&T) -> u32) -> usize {
        const NEARBY: usize = 4;
        let has_begun = |index| items.get(index).is_some_and(|item| start(item) <= offset);
        let last = self.0.get();
        let near = (last..last + NEARBY).find(|&index| !has_begun(index + 1));
        let index = near.filter(|_| has_begun(last)).unwrap_or_else(|| {
            let begun = items.partition_point(|item| start(item) <= offset);
            begun.saturating_sub(1)
        });
        self.0.set(index);
        index
    }
}

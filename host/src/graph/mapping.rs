//! Which tile holds which elements of a variable.

use crate::TileId;
use std::collections::BTreeMap;
use std::ops::Range;

/// Disjoint intervals, by their starts, each with its end and tile.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mapping(BTreeMap<usize, (usize, TileId)>);

impl Mapping {
    /// The interval around an element.
    pub(crate) fn find(&self, element: usize) -> Option<(Range<usize>, TileId)> {
        let (&start, &(end, tile)) = self.0.range(..=element).next_back()?;
        (element < end).then_some((start..end, tile))
    }

    /// Makes an interval boundary at this element.
    fn split(&mut self, element: usize) {
        if let Some((around, tile)) = self
            .find(element)
            .filter(|(around, _)| around.start != element)
        {
            self.0.insert(around.start, (element, tile));
            self.0.insert(element, (around.end, tile));
        }
    }

    pub(crate) fn assign(&mut self, Range { mut start, mut end }: Range<usize>, tile: TileId) {
        // Most assignments are of new elements, and one search shows that.
        match self.0.range_mut(..=end).next_back() {
            Some((_, (last, owner))) if (*last, *owner) == (start, tile) => {
                *last = end;
                return;
            }
            Some((_, &mut (last, _))) if last > start => {}
            _ => {
                self.0.insert(start, (end, tile));
                return;
            }
        }
        self.split(start);
        self.split(end);
        while let Some((&covered, _)) = self.0.range(start..end).next() {
            self.0.remove(&covered);
        }
        if let Some((before, _)) = start
            .checked_sub(1)
            .and_then(|last| self.find(last))
            .filter(|found| found.1 == tile)
        {
            start = before.start;
        }
        if let Some(&(after, _)) = self.0.get(&end).filter(|found| found.1 == tile) {
            self.0.remove(&end);
            end = after;
        }
        self.0.insert(start, (end, tile));
    }

    pub(crate) fn intervals(&self) -> impl Iterator<Item = (Range<usize>, TileId)> {
        self.0
            .iter()
            .map(|(&start, &(end, tile))| (start..end, tile))
    }
}

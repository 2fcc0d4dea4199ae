//! What every tile did over time, in bins that widen as the run grows.

use std::collections::BTreeMap;
use std::ops::Range;

use super::live::Reading;

/// When there are this many bins, neighbours are joined.
const BINS: usize = 1024;

/// A phase, if there is one, and a compute set, by their places in the chip's lists.
pub(super) type Label = (Option<usize>, usize);

/// The cycles of one bin.
#[derive(Clone, Debug, Default)]
pub(super) struct Column {
    /// For each tile, by [`Activity`](super::stages::Activity).
    pub(super) tiles: Vec<[u64; 2]>,
    /// The highest of each gauge.
    pub(super) live: [Reading; 2],
    pub(super) exchange: u64,
    pub(super) sync: u64,
    pub(super) labels: BTreeMap<Label, u64>,
}

impl Column {
    pub(super) fn raise(&mut self, readings: [Reading; 2]) {
        self.live = [0, 1].map(|gauge| self.live[gauge].max(readings[gauge]));
    }

    fn absorb(&mut self, next: Self) {
        for (sum, cycles) in self.tiles.iter_mut().zip(next.tiles) {
            *sum = [sum[0] + cycles[0], sum[1] + cycles[1]];
        }
        self.raise(next.live);
        self.exchange += next.exchange;
        self.sync += next.sync;
        for (label, cycles) in next.labels {
            *self.labels.entry(label).or_default() += cycles;
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Picture {
    tiles: usize,
    pub(super) width: u64,
    pub(super) columns: Vec<Column>,
}

impl Picture {
    pub(super) fn new(tiles: usize) -> Self {
        Self {
            tiles,
            width: 1,
            columns: Vec::new(),
        }
    }

    /// Calls `add` with each bin that the span touches, and the cycles that lie in it.
    pub(super) fn paint(&mut self, span: Range<u64>, add: impl Fn(&mut Column, u64)) {
        while span.end.div_ceil(self.width) > BINS as u64 {
            self.widen();
        }
        while (self.columns.len() as u64) * self.width < span.end {
            self.columns.push(Column {
                tiles: vec![[0; 2]; self.tiles],
                ..Column::default()
            });
        }
        let mut at = span.start;
        while at < span.end {
            let bin = at / self.width;
            let end = span.end.min((bin + 1) * self.width);
            add(&mut self.columns[bin as usize], end - at);
            at = end;
        }
    }

    fn widen(&mut self) {
        let mut narrow = std::mem::take(&mut self.columns).into_iter();
        while let Some(mut column) = narrow.next() {
            narrow
                .next()
                .into_iter()
                .for_each(|next| column.absorb(next));
            self.columns.push(column);
        }
        self.width *= 2;
    }
}

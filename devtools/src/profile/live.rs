//! The memory that a graph's variables and temporaries hold, over the time of a run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ipu_host::{Executable, Holder, LiveBuffer, Moment, TileId};

use super::text::plain;

/// How many holders are told apart.
const NAMED: usize = 7;

/// The live bytes in each bin of a run, at the moment of the bin at which there are most.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LiveMemory {
    /// The tile that it is of, or none for all tiles together.
    pub tile: Option<TileId>,
    /// The cycles of a bin.
    pub width: u64,
    /// The variables and temporaries that reach the most bytes, and then the rest as one. Each has
    /// its name, and its bytes in each bin.
    pub holders: Vec<(String, Vec<u64>)>,
}

impl LiveMemory {
    /// The most bytes that are live at once.
    pub fn peak(&self) -> u64 {
        let bins = self.holders.first().map_or(0, |holder| holder.1.len());
        let total = |bin: usize| self.holders.iter().map(|holder| holder.1[bin]).sum();
        (0..bins).map(total).max().unwrap_or(0)
    }
}

/// The bytes of some buffers that are live from each moment at which that changes.
#[derive(Clone, Debug)]
struct Level(Vec<(Moment, u64)>);

impl Level {
    fn new<'a>(buffers: impl IntoIterator<Item = LiveBuffer<'a>>) -> Self {
        let mut changes = BTreeMap::<Moment, i64>::new();
        for buffer in buffers {
            *changes.entry(buffer.life.start).or_default() += i64::from(buffer.bytes);
            *changes.entry(buffer.life.end).or_default() -= i64::from(buffer.bytes);
        }
        let levels = changes.into_iter().scan(0, |bytes, (moment, change)| {
            *bytes += change;
            Some((moment, *bytes as u64))
        });
        Self(levels.collect())
    }

    fn at(&self, moment: Moment) -> u64 {
        let before = &self.0[..self.0.partition_point(|level| level.0 <= moment)];
        before.last().map_or(0, |level| level.1)
    }
}

/// So many live bytes, and a moment at which there are.
pub(super) type Reading = (u64, Moment);

/// Measures the live bytes of one tile, or of all.
#[derive(Clone, Debug)]
pub(super) struct Gauge {
    tile: Option<TileId>,
    total: Level,
}

fn buffers(executable: &Executable, tile: Option<TileId>) -> impl Iterator<Item = LiveBuffer<'_>> {
    let is_there = move |buffer: &LiveBuffer| tile.is_none_or(|tile| tile == buffer.tile);
    executable.buffers().filter(is_there)
}

impl Gauge {
    pub(super) fn new(executable: &Executable, tile: Option<TileId>) -> Self {
        let total = Level::new(buffers(executable, tile));
        Self { tile, total }
    }

    pub(super) fn read(&self, moment: Moment) -> Reading {
        (self.total.at(moment), moment)
    }

    /// Splits the reading of each bin among the holders.
    pub(super) fn split(
        &self,
        executable: &Executable,
        width: u64,
        bins: &[Reading],
    ) -> LiveMemory {
        let mut groups = BTreeMap::<Holder, Vec<_>>::new();
        for buffer in buffers(executable, self.tile) {
            groups.entry(buffer.holder).or_default().push(buffer);
        }
        let series = |level: &Level| Vec::from_iter(bins.iter().map(|bin| level.at(bin.1)));
        let levels = groups.into_iter().filter_map(|(holder, buffers)| {
            let level = Level::new(buffers);
            let peak = series(&level).into_iter().max().filter(|&peak| peak > 0)?;
            Some((peak, holder, level))
        });
        let mut levels = Vec::from_iter(levels);
        levels.sort_by_key(|&(peak, ..)| Reverse(peak));
        let named = levels.iter().take(NAMED);
        let mut holders = Vec::from_iter(
            named.map(|(_, holder, level)| (plain(&holder.to_string()), series(level))),
        );
        if levels.len() > NAMED {
            let rest = bins.iter().enumerate().map(|(bin, reading)| {
                reading.0 - holders.iter().map(|holder| holder.1[bin]).sum::<u64>()
            });
            let name = ipu_host::numbers::counted(levels.len() - NAMED, "other");
            holders.push((name, rest.collect()));
        }
        LiveMemory {
            tile: self.tile,
            width,
            holders,
        }
    }
}

//! The exact times of a graph's supersteps and of each tile's part in them, in bounded memory.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use ipu_host::{Cost, TileId};

use super::picture::Label;

/// How many supersteps are kept one by one.
const STAGES: usize = 30_000;
/// How many [`Span`]s are kept.
const SPANS: usize = 200_000;

/// What a tile spends its own time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Activity {
    Compute,
    /// It runs its row.
    Exchange,
}

/// The tiles that work in a superstep, in ascending order, with their cycles.
pub(super) type Shares = [(TileId, Range<u64>)];

/// One superstep.
#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub(super) label: Label,
    pub(super) start: u64,
    pub(super) cost: Cost,
    pub(super) activity: Activity,
    /// The place of its spans among the patterns, if they are kept.
    pub(super) pattern: Option<usize>,
}

impl Stage {
    /// The cycle at which its sync ends, and from which its spans count.
    pub(super) fn released(&self) -> u64 {
        self.start + self.cost.sync.0
    }
}

/// Neighbouring tiles that worked in the same cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Span {
    pub(super) tile: u32,
    pub(super) tiles: u32,
    /// A tile may start to compute before its superstep does.
    pub(super) offset: i64,
    pub(super) cycles: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Stages {
    pub(super) all: Vec<Stage>,
    /// A step that runs again mostly takes the same times, which are kept once.
    pub(super) patterns: Vec<Arc<[Span]>>,
    /// The end of the cycles for which no span was dropped, if one was.
    pub(super) cut: Option<u64>,
    places: HashMap<Arc<[Span]>, usize>,
    spans: usize,
}

impl Stages {
    pub(super) fn push(&mut self, mut stage: Stage, shares: &Shares) {
        let has_room = self.all.len() < STAGES;
        if has_room && self.cut.is_none() {
            stage.pattern = self.place(spans(stage.released(), shares));
        }
        if stage.pattern.is_none() {
            let starts = shares.iter().map(|share| share.1.start);
            self.cut = starts.chain([stage.start]).chain(self.cut).min();
        }
        self.all.extend(has_room.then_some(stage));
    }

    fn place(&mut self, spans: Vec<Span>) -> Option<usize> {
        if let Some(&place) = self.places.get(&spans[..]) {
            return Some(place);
        }
        self.spans += spans.len();
        (self.spans <= SPANS).then(|| {
            let (pattern, place) = (Arc::<[Span]>::from(spans), self.patterns.len());
            self.places.insert(pattern.clone(), place);
            self.patterns.push(pattern);
            place
        })
    }

    pub(super) fn spans_of(&self, stage: &Stage) -> &[Span] {
        stage.pattern.map_or(&[], |place| &self.patterns[place])
    }
}

fn spans(origin: u64, shares: &Shares) -> Vec<Span> {
    let mut spans = Vec::from_iter(shares.iter().map(|(tile, cycles)| Span {
        tile: tile.0,
        tiles: 1,
        offset: cycles.start as i64 - origin as i64,
        cycles: cycles.end - cycles.start,
    }));
    spans.dedup_by(|next, last| {
        let joins = (last.tile + last.tiles, last.offset, last.cycles)
            == (next.tile, next.offset, next.cycles);
        last.tiles += u32::from(joins);
        joins
    });
    spans
}

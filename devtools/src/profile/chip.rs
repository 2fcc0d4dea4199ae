//! The account of a graph's run: phases, compute sets, tiles and supersteps.

use foldhash::HashMap;
use ipu_host::{Cost, Executable, Superstep, SuperstepKind, TileId, TileMemory};
use ipu_isa::Cycles;

use super::picture::{Label, Picture};
use super::text::plain;

/// How many supersteps are kept one by one.
const STAGES: usize = 30_000;
/// How many [`Span`]s are kept.
const SPANS: usize = 80_000;

/// What the tiles of a graph did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chip {
    /// The cost of the run.
    pub total: Cost,
    /// How many compute stages, exchanges and branches it had.
    pub supersteps: u64,
    /// The phases, in the order in which they began.
    pub phases: Vec<Part>,
    /// The same for the compute sets, `copy` and `branch`.
    pub steps: Vec<Part>,
    /// Every tile of the graph, in order.
    pub tiles: Vec<TileTotals>,
    pub(super) picture: Picture,
    pub(super) stages: Vec<Stage>,
    /// Says whose barrel the profile holds.
    pub(super) barrel_of: String,
    /// The end of the cycles for which no span was dropped, if one was.
    pub(super) spans_cut: Option<u64>,
    spans: usize,
    places: [HashMap<String, usize>; 2],
}

/// The supersteps of one name.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Part {
    /// That name, without control characters.
    pub name: String,
    /// How many there were.
    pub supersteps: u64,
    /// What they added to the run.
    pub cost: Cost,
    /// The cycles in which tiles computed, added up over all tiles.
    pub busy: Cycles,
}

/// One tile's share of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TileTotals {
    /// The cycles in which it computed.
    pub busy: Cycles,
    /// The bytes that it sent. A multicast counts once.
    pub sent: u64,
    /// The bytes that it received.
    pub received: u64,
    /// What it holds, if it is in use.
    pub memory: Option<TileMemory>,
}

/// One superstep.
#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub(super) label: Label,
    pub(super) start: u64,
    pub(super) cost: Cost,
    pub(super) spans: Vec<Span>,
}

/// Neighbouring tiles that computed in the same cycles.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) tile: u32,
    pub(super) tiles: u32,
    pub(super) start: u64,
    pub(super) end: u64,
}

impl Span {
    pub(super) fn new(tile: TileId, start: Cycles, end: Cycles) -> Self {
        Self {
            tile: tile.0,
            tiles: 1,
            start: start.0,
            end: end.0,
        }
    }
}

fn place(parts: &mut Vec<Part>, places: &mut HashMap<String, usize>, name: &str) -> usize {
    *places.entry(name.to_owned()).or_insert_with(|| {
        parts.push(Part {
            name: plain(name),
            ..Part::default()
        });
        parts.len() - 1
    })
}

impl Chip {
    pub(super) fn new(executable: &Executable) -> Self {
        let mut tiles = vec![TileTotals::default(); executable.tiles() as usize];
        for memory in executable.memory() {
            tiles[memory.tile.0 as usize].memory = Some(memory.clone());
        }
        Self {
            total: Cost::default(),
            supersteps: 0,
            phases: Vec::new(),
            steps: Vec::new(),
            picture: Picture::new(tiles.len()),
            tiles,
            stages: Vec::new(),
            barrel_of: String::new(),
            spans_cut: None,
            spans: 0,
            places: Default::default(),
        }
    }

    pub(super) fn superstep(&mut self, superstep: &Superstep) {
        let mut spans = Vec::new();
        match superstep.kind {
            SuperstepKind::Compute(tiles) => {
                spans.extend((tiles.iter()).map(|work| Span::new(work.tile, work.start, work.end)));
            }
            SuperstepKind::Exchange(tiles) => tiles.iter().for_each(|traffic| {
                let totals = &mut self.tiles[traffic.tile.0 as usize];
                totals.sent += traffic.sent;
                totals.received += traffic.received;
            }),
            _ => {}
        }
        self.add(superstep.phase, superstep.name, superstep.cost, spans);
    }

    /// Adds a superstep, with one span for each tile that computed.
    pub(super) fn add(&mut self, phase: Option<&str>, name: &str, cost: Cost, spans: Vec<Span>) {
        let [phases, steps] = &mut self.places;
        let phase = phase.map(|phase| place(&mut self.phases, phases, phase));
        let step = place(&mut self.steps, steps, name);
        let stage = Stage {
            label: (phase, step),
            start: self.total.cycles().0,
            cost,
            spans,
        };
        let mut busy = Cycles(0);
        for span in &stage.spans {
            busy += Cycles(span.end - span.start);
            self.tiles[span.tile as usize].busy += Cycles(span.end - span.start);
        }
        let phase = phase.map(|phase| &mut self.phases[phase]);
        for part in phase.into_iter().chain([&mut self.steps[step]]) {
            part.supersteps += 1;
            part.cost += cost;
            part.busy += busy;
        }
        self.total += cost;
        self.supersteps += 1;
        self.paint(&stage);
        self.keep(stage);
    }

    fn paint(&mut self, stage: &Stage) {
        let (picture, start) = (&mut self.picture, stage.start);
        let released = start + stage.cost.sync.0;
        picture.paint(start..start + stage.cost.cycles().0, |column, cycles| {
            *column.labels.entry(stage.label).or_default() += cycles;
        });
        picture.paint(start..released, |column, cycles| column.sync += cycles);
        picture.paint(
            released..released + stage.cost.exchange.0,
            |column, cycles| {
                column.exchange += cycles;
            },
        );
        for span in &stage.spans {
            picture.paint(span.start..span.end, |column, cycles| {
                column.compute[span.tile as usize] += cycles;
            });
        }
    }

    fn keep(&mut self, mut stage: Stage) {
        stage.spans.dedup_by(|next, last| {
            let joins =
                (last.tile + last.tiles, last.start, last.end) == (next.tile, next.start, next.end);
            last.tiles += u32::from(joins);
            joins
        });
        self.spans += stage.spans.len();
        if self.spans > SPANS || self.stages.len() == STAGES {
            // A tile may start before its superstep does.
            let starts = stage.spans.drain(..).map(|span| span.start);
            self.spans_cut = starts.chain([stage.start]).chain(self.spans_cut).min();
        }
        if self.stages.len() < STAGES {
            stage.spans.shrink_to_fit();
            self.stages.push(stage);
        }
    }
}

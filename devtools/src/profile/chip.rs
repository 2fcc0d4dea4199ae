//! The account of a graph's run: phases, compute sets, tiles and supersteps.

use foldhash::HashMap;
use ipu_host::{Cost, Executable, Moment, Superstep, SuperstepKind, TileMemory};
use ipu_isa::Cycles;

use super::live::{Gauge, LiveMemory};
use super::picture::Picture;
use super::stages::{Activity, Shares, Stage, Stages};
use super::text::plain;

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
    /// The live memory of all tiles together, and then that of the fullest tile.
    pub live: Vec<LiveMemory>,
    pub(super) picture: Picture,
    pub(super) stages: Stages,
    /// Says whose barrel the profile holds.
    pub(super) barrel_of: String,
    gauges: [Gauge; 2],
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
    /// The same for those in which they ran their exchange rows.
    pub exchanging: Cycles,
}

/// One tile's share of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TileTotals {
    /// The cycles in which it computed.
    pub busy: Cycles,
    /// Those in which it ran its exchange rows, without its waits at the barriers.
    pub exchanging: Cycles,
    /// The bytes that it sent. A multicast counts once.
    pub sent: u64,
    /// The bytes that it received.
    pub received: u64,
    /// What it holds, if it is in use.
    pub memory: Option<TileMemory>,
}

/// Where in the programs a superstep is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step<'a> {
    pub(super) phase: Option<&'a str>,
    pub(super) name: &'a str,
    pub(super) moment: Moment,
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
        let fullest = executable.fullest_tile().map(|memory| memory.tile);
        Self {
            total: Cost::default(),
            supersteps: 0,
            phases: Vec::new(),
            steps: Vec::new(),
            picture: Picture::new(tiles.len()),
            tiles,
            live: Vec::new(),
            stages: Stages::default(),
            barrel_of: String::new(),
            gauges: [None, fullest].map(|tile| Gauge::new(executable, tile)),
            places: Default::default(),
        }
    }

    pub(super) fn superstep(&mut self, superstep: &Superstep) {
        for traffic in superstep.traffic {
            let totals = &mut self.tiles[traffic.tile.0 as usize];
            totals.sent += traffic.sent;
            totals.received += traffic.received;
        }
        let (activity, shares) = match superstep.kind {
            SuperstepKind::Compute(tiles) => {
                let shares = tiles.iter().map(|it| (it.tile, it.start.0..it.end.0));
                (Activity::Compute, Vec::from_iter(shares))
            }
            _ => {
                let rows = superstep.traffic.iter();
                let shares = rows.map(|it| (it.tile, it.start.0..it.end.0));
                (Activity::Exchange, Vec::from_iter(shares))
            }
        };
        let at = Step {
            phase: superstep.phase,
            name: superstep.name,
            moment: superstep.moment,
        };
        self.add(at, superstep.cost, activity, &shares);
    }

    /// Adds a superstep, with a share for each tile that worked in it.
    pub(super) fn add(&mut self, at: Step, cost: Cost, activity: Activity, shares: &Shares) {
        let [phases, steps] = &mut self.places;
        let phase = at.phase.map(|phase| place(&mut self.phases, phases, phase));
        let step = place(&mut self.steps, steps, at.name);
        let stage = Stage {
            label: (phase, step),
            start: self.total.cycles().0,
            cost,
            activity,
            pattern: None,
        };
        let mut all = Cycles(0);
        for (tile, cycles) in shares {
            let (totals, own) = (&mut self.tiles[tile.0 as usize], cycles.end - cycles.start);
            *[&mut totals.busy, &mut totals.exchanging][activity as usize] += Cycles(own);
            all += Cycles(own);
        }
        let phase = phase.map(|phase| &mut self.phases[phase]);
        for part in phase.into_iter().chain([&mut self.steps[step]]) {
            part.supersteps += 1;
            part.cost += cost;
            *[&mut part.busy, &mut part.exchanging][activity as usize] += all;
        }
        self.total += cost;
        self.supersteps += 1;
        self.paint(&stage, at.moment, shares);
        self.stages.push(stage, shares);
    }

    fn paint(&mut self, stage: &Stage, moment: Moment, shares: &Shares) {
        let (picture, start, released) = (&mut self.picture, stage.start, stage.released());
        let readings = self.gauges.each_ref().map(|gauge| gauge.read(moment));
        picture.paint(start..start + stage.cost.cycles().0, |column, cycles| {
            *column.labels.entry(stage.label).or_default() += cycles;
            column.raise(readings);
        });
        picture.paint(start..released, |column, cycles| column.sync += cycles);
        let exchange = released..released + stage.cost.exchange.0;
        picture.paint(exchange, |column, cycles| column.exchange += cycles);
        for (tile, own) in shares {
            picture.paint(own.clone(), |column, cycles| {
                column.tiles[tile.0 as usize][stage.activity as usize] += cycles;
            });
        }
    }

    /// Works out what needs the whole run.
    pub(super) fn finish(&mut self, executable: &Executable) {
        let Picture { width, columns, .. } = &self.picture;
        for (index, gauge) in self.gauges.iter().enumerate() {
            let bins = Vec::from_iter(columns.iter().map(|column| column.live[index]));
            self.live.push(gauge.split(executable, *width, &bins));
        }
    }
}

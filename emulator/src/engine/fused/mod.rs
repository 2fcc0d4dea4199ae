//! Fused loops: many passes of an `rpt` body at once, for a group of workers.
//!
//! Each value of the body becomes a column, which holds it for every pass of every worker. All loads
//! come first, then the arithmetic, column by column in the host's longest vectors, and then all
//! stores. That equals the order of issue if pointers move by fixed strides, no load sees a store,
//! and values are ordinary. If any of this fails, nothing has changed.

mod chains;
mod graph;
mod hazards;
mod pairing;
mod pointers;
mod run;
mod schedule;

use super::access_log::AccessLog;
use super::direct::Shared;
use super::ordinary::{Machine, Place, Recipe, WeightFormat};
use super::preview;
use crate::aux_pipe::Amp;
use crate::decode::{Decoded, Traits};
use crate::main_pipe::Reach;
use crate::memory::Memory;
use crate::state::Core;
use crate::vector::{Group, Lanes, Outside, Wide};
use crate::{AccessKind, Assumptions, Crew, Issue, Passes, timing};
use graph::Graph;
use hazards::Stream;
use ipu_isa::{Target, WORKERS};
use pointers::Pointers;
use run::Job;
pub(super) use run::Scratch;
use schedule::Schedule;
use std::cell::{Cell, OnceCell};

/// No longer body is fused.
const MOST_BUNDLES: usize = 64;
/// Nor is a larger graph, which bounds the depth of the searches in it.
const MOST_NODES: usize = 1024;
/// With fewer passes, stepping is quicker.
const FEWEST_PASSES: u32 = 12;
const FEWEST_HEAVY_PASSES: u32 = 4;
/// The columns that are in use should fit the host's first cache.
const CACHE_BYTES: usize = 32 << 10;
/// The most passes that are stepped through after a failure.
const LONGEST_REST: u32 = 1 << 14;

/// An `rpt` body that may be fused.
pub(super) struct Plan {
    body: Vec<Decoded>,
    issues: Vec<Issue>,
    target: Target,
    /// Those of a pass.
    slots: u64,
    fewest_passes: u32,
    /// For rounding to nearest, and stochastically. Each is made when it is first needed.
    programs: [OnceCell<Option<Program>>; 2],
    /// The passes before the next try, and those that another failure would add.
    resting: Cell<u32>,
    rest: Cell<u32>,
}

/// What passes are run on.
pub(super) struct Request<'a, W> {
    /// How far the workers have got beyond their `next` cycles.
    pub(super) elapsed: u64,
    pub(super) group: &'a Group<W>,
    pub(super) reach: &'a Reach<W>,
    pub(super) log: Option<&'a AccessLog>,
    pub(super) core: &'a mut Core,
    pub(super) outside: Outside<'a>,
    pub(super) shared: &'a mut Shared,
    pub(super) scratch: &'a mut Scratch,
}

impl Plan {
    const MOST_PASSES: u32 = 128;

    pub(super) fn new(start: u32, body: Vec<Decoded>, target: Target) -> Option<Self> {
        let is_heavy = body.len() >= 8 || body.iter().any(|it| Amp::of(it.aux.op).is_some());
        let places = (start..).step_by(8).zip(&body);
        let issues = places.map(|(pc, it)| preview::issue(0, pc, it)).collect();
        (body.len() <= MOST_BUNDLES).then(|| Self {
            issues,
            slots: body.iter().map(|it| timing::float(it.aux.op).0).sum(),
            body,
            target,
            fewest_passes: if is_heavy {
                FEWEST_HEAVY_PASSES
            } else {
                FEWEST_PASSES
            },
            programs: Default::default(),
            resting: Cell::new(0),
            rest: Cell::new(1),
        })
    }

    pub(super) fn start(&self) -> u32 {
        self.issues[0].pc.0
    }

    pub(super) fn bundles(&self) -> u32 {
        self.body.len() as u32
    }

    pub(super) const fn slots(&self) -> u64 {
        self.slots
    }

    pub(super) const fn fewest_passes(&self) -> u32 {
        self.fewest_passes
    }

    pub(super) fn is_resting(&self) -> bool {
        self.resting.get() != 0
    }

    /// Whether to try before this pass. If not, the pass counts as rest.
    #[inline(always)]
    pub(super) fn is_due(&self) -> bool {
        self.resting.replace(self.resting.get().saturating_sub(1)) == 0
    }

    /// Runs up to so many passes, and says how many. It leaves `$REPEAT_COUNT` alone.
    #[inline(always)]
    pub(super) fn run<W: Wide>(&self, passes: u32, request: &mut Request<W>) -> u32 {
        let program = request.shared.stochastic.and_then(|is_stochastic| {
            let program = &self.programs[usize::from(is_stochastic)];
            program
                .get_or_init(|| Program::new(self, is_stochastic))
                .as_ref()
        });
        let Some(program) = program else {
            self.resting.set(LONGEST_REST);
            return 0;
        };
        let mut left = passes;
        while left >= self.fewest_passes {
            let count = match left > program.most_passes {
                true => left.div_ceil(left.div_ceil(program.most_passes)),
                false => left,
            };
            let Some(done) = W::out_of_line(
                #[inline(always)]
                || program.run(self, count, request),
            ) else {
                self.resting
                    .set(self.rest.replace((4 * self.rest.get()).min(LONGEST_REST)));
                break;
            };
            self.rest.set(1);
            left -= done;
            request.elapsed += super::ROUND * self.slots * u64::from(done);
        }
        passes - left
    }
}

struct Program {
    pointers: Pointers,
    words: Schedule,
    /// A quicker way, for when all accesses go straight through memory.
    pairs: Option<Schedule>,
    /// How many passes are run at once.
    most_passes: u32,
    assumed: Assumptions,
    formats: Vec<WeightFormat>,
}

impl Program {
    #[cold]
    fn new(plan: &Plan, is_stochastic: bool) -> Option<Self> {
        let (mut graph, mut pointers) = (Graph::new(is_stochastic), Pointers::default());
        let mut assumed = Assumptions::empty();
        for (bundle, decoded) in plan.body.iter().enumerate() {
            let (sources, has) = (graph.sources(&decoded.aux), |half| {
                decoded.traits.contains(half)
            });
            if has(Traits::MAIN) {
                pointers.follow(&mut graph, bundle, &decoded.main)?;
            }
            if has(Traits::AUX) {
                let (result, own) =
                    Recipe::follow(&mut graph, decoded.aux.op, decoded, sources, plan.target)?;
                for (slot, value) in decoded.aux.write.into_iter().zip(result) {
                    graph.write(Place::Register(slot), value);
                }
                assumed |= own;
            }
            (graph.nodes.len() <= MOST_NODES).then_some(())?;
        }
        pointers.close(&graph)?;
        let pairs =
            pairing::halve(&graph).and_then(|(half, twins)| Schedule::new(half, Some(twins)));
        let (formats, words) = (graph.formats.clone(), Schedule::new(graph, None)?);
        let fitting = (CACHE_BYTES / (4 * WORKERS * words.width)) as u32;
        Some(Self {
            most_passes: fitting.clamp(Plan::MOST_PASSES / 4, Plan::MOST_PASSES),
            pointers,
            words,
            pairs,
            assumed,
            formats,
        })
    }

    /// Runs `count` passes, or as many as a monitor admits.
    #[inline(always)]
    fn run<W: Wide>(&self, plan: &Plan, mut count: u32, request: &mut Request<W>) -> Option<u32> {
        let Request {
            group,
            core,
            outside,
            shared,
            ..
        } = request;
        let Scratch {
            streams,
            described,
            columns,
        } = request.scratch;
        streams.clear();
        for access in self.pointers.accesses() {
            streams.push(Stream::new(access, group, core, request.reach, count)?);
        }
        hazards::check(streams, group, core.map, count)?;
        for &format in &self.formats {
            (!group.any(shared.prepare(format, **group, core))).then_some(())?;
        }
        described.clear();
        if outside.monitor.is_some() || request.log.is_some() {
            described.extend(streams.iter().map(Stream::described));
        }
        let (members, body) = (group.members, &plan.issues[..]);
        if let Some(monitor) = &mut outside.monitor {
            let crew = Crew { members, core };
            count = count.min(monitor.admit(&Passes {
                crew,
                count,
                body,
                streams: described,
            }));
            (count >= plan.fewest_passes).then_some(())?;
        }
        if let Some(log) = request.log {
            let period = (super::ROUND * plan.slots) as u16;
            for kind in [AccessKind::Load, AccessKind::Store] {
                for stream in described.iter().filter(|it| it.kind == kind) {
                    log.note_passes(
                        outside.ram,
                        members,
                        stream,
                        request.elapsed,
                        [count as u16, period],
                    );
                }
            }
        }
        let is_straight = |_: &_| count >= FEWEST_PASSES && streams.iter().all(|it| it.stride == 8);
        Job {
            schedule: self
                .pairs
                .as_ref()
                .filter(is_straight)
                .unwrap_or(&self.words),
            streams,
            weights: &shared.weights,
            group,
            passes: count as usize,
            columns: columns.get_or_insert_with(Memory::new).ram_mut(),
            core,
            ram: outside.ram,
        }
        .run()?;
        self.pointers.advance(group, core, count);
        core.assumed |= self.assumed;
        if let Some(monitor) = &mut outside.monitor {
            let crew = Crew { members, core };
            monitor.follow_passes(&Passes {
                crew,
                count,
                body,
                streams: described,
            });
        }
        Some(count)
    }
}

//! Fused loops: many passes of an `rpt` body at once, for workers in lock step.
//!
//! Each value of the body becomes a column, which holds it for every pass of every worker. All loads
//! come first, then the arithmetic, column by column in the host's longest vectors, and then all
//! stores. That equals the order of issue if pointers move by fixed strides, no load sees a store,
//! and values are ordinary. If any of this fails, nothing has changed.

mod graph;
mod hazards;
mod pairing;
mod pointers;
mod run;
mod schedule;
mod trace;

use super::access_log::Tracked;
use super::quick::Shared;
use crate::Assumptions;
use crate::aux_pipe::Amp;
use crate::decode::{Decoded, Traits};
use crate::main_pipe::Reach;
use crate::memory::Ram;
use crate::state::Core;
use crate::vector::{Group, Wide};
use graph::{Graph, Op};
use hazards::Stream;
use pointers::Pointers;
use run::Job;
pub(super) use run::Scratch;
use schedule::Schedule;
use std::cell::{Cell, OnceCell};

/// No longer body is fused.
const MOST_BUNDLES: usize = 32;
/// Nor is a larger graph, which bounds the depth of the searches in it.
const MOST_NODES: usize = 1024;
/// With fewer passes, stepping is quicker.
const FEWEST_PASSES: u32 = 12;
const FEWEST_AMP_PASSES: u32 = 4;
/// After a failure, so many tries are skipped.
const REST: u8 = 15;

/// An `rpt` body that may be fused.
pub(super) struct Plan {
    body: Vec<Decoded>,
    fewest_passes: u32,
    /// Made when the loop first has enough passes.
    program: OnceCell<Option<Program>>,
    resting: Cell<u8>,
}

impl Plan {
    pub(super) const MOST_PASSES: u32 = 64;

    pub(super) fn new(body: Vec<Decoded>) -> Option<Self> {
        let heavy = body.iter().any(|it| Amp::of(it.aux.op).is_some());
        (body.len() <= MOST_BUNDLES).then(|| Self {
            body,
            fewest_passes: if heavy {
                FEWEST_AMP_PASSES
            } else {
                FEWEST_PASSES
            },
            program: OnceCell::new(),
            resting: Cell::new(0),
        })
    }

    pub(super) fn bundles(&self) -> u32 {
        self.body.len() as u32
    }

    pub(super) const fn fewest_passes(&self) -> u32 {
        self.fewest_passes
    }

    /// Runs so many passes, or else changes nothing. It leaves `$REPEAT_COUNT` alone.
    #[inline(always)]
    pub(super) fn run<W: Wide>(&self, passes: &mut Passes<W>) -> bool {
        let Some(program) = self.program.get_or_init(|| Program::new(&self.body)) else {
            return false;
        };
        if let Some(left) = self.resting.get().checked_sub(1) {
            self.resting.set(left);
            return false;
        }
        let ran = W::out_of_line(
            #[inline(always)]
            || program.run(passes),
        );
        self.resting.set(if ran.is_some() { 0 } else { REST });
        ran.is_some()
    }
}

/// The passes to run, and all that they need.
pub(super) struct Passes<'a, W> {
    pub(super) count: u32,
    pub(super) group: &'a Group<W>,
    pub(super) reach: &'a Reach<W>,
    /// A worker that runs alone, and whose accesses must be noted.
    pub(super) tracked: Option<Tracked<'a>>,
    pub(super) core: &'a mut Core,
    pub(super) ram: &'a mut Ram,
    pub(super) shared: &'a mut Shared,
    pub(super) scratch: &'a mut Scratch,
}

struct Program {
    pointers: Pointers,
    words: Schedule,
    /// A quicker way, for when all accesses go straight through memory.
    pairs: Option<Schedule>,
    assumed: Assumptions,
    rounds: bool,
    needs_weights: bool,
}

impl Program {
    #[cold]
    fn new(body: &[Decoded]) -> Option<Self> {
        let (mut graph, mut pointers) = (Graph::new(), Pointers::default());
        let mut assumed = Assumptions::empty();
        for (bundle, decoded) in body.iter().enumerate() {
            let has = |half| decoded.traits.contains(half);
            let sources = trace::sources(&mut graph, &decoded.aux);
            if has(Traits::MAIN) {
                pointers.follow(&mut graph, bundle, &decoded.main)?;
            }
            if has(Traits::AUX) {
                assumed |= trace::execute(&mut graph, &decoded.aux, sources)?;
            }
        }
        (graph.nodes.len() <= MOST_NODES).then_some(())?;
        pointers.close(&graph)?;
        Some(Self {
            rounds: graph.has(|op| op == Op::Narrow),
            needs_weights: assumed.contains(Assumptions::AMP_FLAGS),
            pairs: pairing::halve(&graph)
                .and_then(|(half, twins)| Schedule::new(half, Some(twins))),
            words: Schedule::new(graph, None)?,
            pointers,
            assumed,
        })
    }

    #[inline(always)]
    fn run<W: Wide>(&self, passes: &mut Passes<W>) -> Option<()> {
        let (count, group, core) = (passes.count, passes.group, &mut *passes.core);
        (!(self.rounds && passes.shared.stochastic)).then_some(())?;
        let (streams, columns) = passes.scratch.parts();
        streams.clear();
        for access in self.pointers.accesses() {
            streams.push(Stream::new(access, group, core, passes.reach, count)?);
        }
        hazards::check(streams, group, core.map, count)?;
        if let Some(worker) = passes.tracked {
            streams
                .iter()
                .for_each(|it| it.note(worker, passes.ram, count));
        }
        let weights = match self.needs_weights {
            true => Some(passes.shared.weights::<W>(core)),
            false => None,
        };
        let is_straight = |_: &_| count >= FEWEST_PASSES && streams.iter().all(|it| it.stride == 8);
        Job {
            schedule: self
                .pairs
                .as_ref()
                .filter(is_straight)
                .unwrap_or(&self.words),
            streams,
            weights,
            group,
            passes: count as usize,
            columns,
            core,
            ram: passes.ram,
        }
        .run()?;
        self.pointers.advance(group, core, count);
        core.assumed |= self.assumed;
        Some(())
    }
}

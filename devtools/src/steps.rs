//! The cycles of each vertex of a sequence, which a replay on copies of the tile measures.

use std::ops::{ControlFlow, Range};

use ipu_emulator::{Context, Engine, Issue, Observer, Stop, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Cycles};

use crate::build::Program;
use crate::case::Case;
use crate::compare::Mismatch;
use crate::load::Loaded;
use crate::place::Role;
use crate::state_watch::StateWatch;

/// What one vertex of a sequence took.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct StepCycles {
    /// Its name.
    pub vertex: String,
    /// The cycle of its first issue, counted from that of the first vertex.
    #[serde(serialize_with = "crate::report::as_count")]
    pub start: Cycles,
    /// The cycles from there to the end of its last slot.
    #[serde(serialize_with = "crate::report::as_count")]
    pub cycles: Cycles,
}

/// A sequence at its first issue.
#[derive(Debug)]
pub(crate) struct Steps {
    tile: Tile,
    launch: Range<Address>,
    steps: Vec<Step>,
}

#[derive(Debug)]
struct Step {
    name: String,
    kind: VertexKind,
    next: Address,
    watch: Option<StateWatch>,
}

/// The contexts that run the code of a vertex of this kind, and not its launch.
pub(crate) fn counted(kind: VertexKind) -> &'static [Context] {
    match kind {
        VertexKind::Supervisor => &Context::ALL,
        _ => &Context::WORKERS,
    }
}

/// The end of the last slot of a vertex of this kind.
pub(crate) fn end(tile: &Tile, kind: VertexKind) -> Cycles {
    let ends = counted(kind).iter().map(|&it| tile.activity(it).end);
    ends.max().unwrap_or_default()
}

impl Steps {
    /// `None` if the case has no sequence of vertices.
    pub(crate) fn new(case: &Case, program: &Program, loaded: &Loaded) -> Option<Self> {
        loaded.steps.first()?;
        let launch = loaded
            .map
            .regions()
            .iter()
            .find(|it| it.role == Role::Launch)?;
        let parts = loaded.parts(case, program).into_iter().zip(&loaded.steps);
        let steps = parts.map(|(part, step)| Step {
            name: part.case.class().name,
            kind: part.program.kind,
            next: step.next,
            watch: StateWatch::new(part.case, part.program, part.map),
        });
        Some(Self {
            tile: loaded.tile.clone(),
            launch: launch.range.clone(),
            steps: steps.collect(),
        })
    }

    /// The vertices that end before `deadline`, and the first load of each past its fields.
    pub(crate) fn replay(&self, deadline: Cycles) -> (Vec<StepCycles>, Vec<(Address, Mismatch)>) {
        let (mut tile, origin) = (self.tile.clone(), self.tile.now());
        let (mut ended, mut strays) = (Vec::new(), Vec::new());
        for step in &self.steps {
            if tile.run_observed(&mut LeavesLaunch(&self.launch), deadline) != Stop::Paused {
                break;
            }
            // On this copy, the supervisor launches nothing more.
            let (mut alone, mut watch, start) = (tile.clone(), step.watch.clone(), tile.now());
            alone.set_return_address(match step.kind {
                VertexKind::Supervisor => step.next,
                _ => step.next + 4,
            });
            let stop = match &mut watch {
                Some(watch) => watch.run(&mut alone, Engine::Fast, deadline),
                None => alone.run(Engine::Fast, deadline),
            };
            strays.extend(watch.as_ref().and_then(StateWatch::found));
            if stop != Stop::Idle {
                break;
            }
            let end = end(&alone, step.kind);
            ended.push(StepCycles {
                vertex: step.name.clone(),
                start: start - origin,
                cycles: end - start,
            });
            if let Stop::Fault(_) = tile.run(Engine::Fast, end) {
                break;
            }
        }
        (ended, strays)
    }
}

/// Pauses before the first issue outside this launch code.
struct LeavesLaunch<'a>(&'a Range<Address>);

impl Observer for LeavesLaunch<'_> {
    fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
        match self.0.contains(&issue.pc) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    }
}

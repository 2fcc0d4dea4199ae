//! Following one vertex through a copy of its tile's compute stage.

use std::ops::ControlFlow;

use ipu_emulator::{Context, Effects, Issue, Observer, Status, Stop, Tile};
use ipu_host::{PlacedVertex, TileStage};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Csr, Cycles, Register};

use super::Ending;

/// A copy of a tile in the cycle in which a vertex first issues.
pub(crate) struct Entered {
    pub(crate) tile: Tile,
    /// Who issues.
    pub(crate) context: Context,
}

/// Whether a worker was launched with this state.
fn works_on(tile: &Tile, worker: Context, state: Address) -> bool {
    tile.csr(worker, Csr::VertexBase) == Some(state.0)
}

/// Waits for the first issue of a vertex.
struct Entrance<'a> {
    vertex: &'a PlacedVertex<'a>,
    entry: Address,
    context: Option<Context>,
}

impl Observer for Entrance<'_> {
    fn before(&mut self, tile: &Tile, issue: &Issue) -> ControlFlow<()> {
        let (context, state) = (issue.context, self.vertex.state.start);
        let has_state = || match self.vertex.kind {
            VertexKind::Supervisor => {
                context == Context::SUPERVISOR && tile.register(context, Register::m(0)) == state.0
            }
            _ => works_on(tile, context, state),
        };
        if issue.pc != self.entry || !has_state() {
            return ControlFlow::Continue(());
        }
        self.context = Some(context);
        ControlFlow::Break(())
    }
}

/// Runs up to the vertex, unless the tile stops before that.
pub(crate) fn enter(stage: &TileStage, vertex: &PlacedVertex) -> Option<Entered> {
    let mut entrance = Entrance {
        vertex,
        entry: stage.image().symbol(vertex.entry)?.address,
        context: None,
    };
    let mut tile = stage.tile().clone();
    let _ = tile.run_observed(&mut entrance, stage.deadline());
    let context = entrance.context?;
    Some(Entered { tile, context })
}

/// Waits for the last slot of a vertex, while the tile's other vertices run as they do in the graph.
struct Exit {
    /// Those of its contexts that have not finished.
    running: Vec<Context>,
    /// Where a supervisor vertex returns to.
    caller: Option<Address>,
    end: Cycles,
}

impl Observer for Exit {
    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let context = issue.context;
        let end = match context {
            Context::SUPERVISOR if Some(tile.pc(context)) == self.caller => {
                self.caller = None;
                let is_busy = |&worker: &Context| tile.status(worker) != Status::Idle;
                self.running = Context::WORKERS.into_iter().filter(is_busy).collect();
                issue.cycle + effects.latency
            }
            _ if self.running.contains(&context) && tile.status(context) == Status::Idle => {
                self.running.retain(|&other| other != context);
                tile.activity(context).end
            }
            _ => return ControlFlow::Continue(()),
        };
        self.end = self.end.max(end);
        match self.running.is_empty() && self.caller.is_none() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

/// Runs on to the end of the vertex, and returns the tile as it is then.
pub(super) fn finish(entered: &Entered, kind: VertexKind, deadline: Cycles) -> (Tile, Ending) {
    let (mut tile, start) = (entered.tile.clone(), entered.tile.now());
    let link = Address(tile.register(Context::SUPERVISOR, Register::LR));
    let (running, caller) = match kind {
        VertexKind::Supervisor => (Vec::new(), Some(link)),
        VertexKind::Worker => (vec![entered.context], None),
        _ => (Context::WORKERS.to_vec(), None),
    };
    let mut exit = Exit {
        running,
        caller,
        end: start,
    };
    let ending = match tile.run_observed(&mut exit, deadline) {
        Stop::Paused | Stop::Idle => Ending::Finished(exit.end - start),
        Stop::Fault(fault) if exit.caller.is_none() && !exit.running.contains(&fault.context) => {
            Ending::Overtaken
        }
        Stop::Fault(mut fault) => {
            fault.cycle = fault.cycle - start;
            Ending::Fault(fault)
        }
        _ => Ending::CycleLimit((deadline - start).max(Cycles(1))),
    };
    (tile, ending)
}

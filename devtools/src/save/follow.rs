//! Following one vertex through a copy of its tile's compute stage.

use std::ops::ControlFlow;

use ipu_emulator::{Context, Effects, Issue, Observer, Status, Stop, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Cycles, Register};

use super::Ending;
use crate::debug::entrance::Entered;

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

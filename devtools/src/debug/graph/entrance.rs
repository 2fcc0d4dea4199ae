//! Running a copy of a tile up to a vertex's first issue.

use ipu_emulator::{Context, Issue, Observer, Tile};
use ipu_host::{PlacedVertex, TileStage};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Csr, Register};
use std::ops::ControlFlow;

/// A copy of a tile in the cycle in which a vertex first issues.
pub(crate) struct Entered {
    pub(crate) tile: Tile,
    /// Who issues.
    pub(crate) context: Context,
}

/// Whether a worker was launched with this state.
pub(crate) fn works_on(tile: &Tile, worker: Context, state: Address) -> bool {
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
        let has_state = || match self.vertex.class.kind {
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
        entry: stage.image().symbol(&vertex.class.entry)?.address,
        context: None,
    };
    let mut tile = stage.tile().clone();
    let _ = tile.run_observed(&mut entrance, stage.deadline());
    let context = entrance.context?;
    Some(Entered { tile, context })
}

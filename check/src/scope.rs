//! The vertices of one step, and which of them each context is running.

use ipu_emulator::{Context, Issue, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Csr, Register, Target};

use crate::vertex::{Field, Vertex, Workspace};

/// What is running on a tile.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    pub(crate) target: Target,
    pub(crate) workspace: Workspace,
    pub(crate) vertices: Vec<Vertex>,
    /// By context. Code that launches vertices is in none.
    running: [Option<usize>; 8],
    /// Where the supervisor's vertex returns to.
    return_address: Address,
}

impl Scope {
    pub(crate) fn new(target: Target, workspace: Workspace) -> Self {
        Self {
            target,
            workspace,
            vertices: Vec::new(),
            running: [None; _],
            return_address: Address(0),
        }
    }

    pub(crate) fn begin(&mut self, vertices: Vec<Vertex>) {
        (self.vertices, self.running) = (vertices, [None; _]);
    }

    /// The position among the step's vertices of the one that `context` is running.
    pub(crate) fn index(&self, context: Context) -> Option<usize> {
        self.running[context.index()]
    }

    /// The vertex that `context` is running.
    pub(crate) fn vertex(&self, context: Context) -> Option<&Vertex> {
        self.vertices.get(self.index(context)?)
    }

    /// The field of that vertex which holds `address`; of several, a writable one.
    pub(crate) fn field_at(&self, context: Context, address: Address) -> Option<&Field> {
        let fields = self.vertex(context)?.fields.iter();
        let holding = fields.filter(|field| field.range.contains(&address));
        holding.max_by_key(|field| field.access.is_writable())
    }

    /// Whether a context that is in no vertex enters one with this issue.
    pub(crate) fn enter(&mut self, tile: &Tile, issue: &Issue) -> bool {
        let context = issue.context;
        let mut vertices = self.vertices.iter();
        let index = if context == Context::SUPERVISOR {
            self.return_address = Address(tile.register(context, Register::LR));
            let state = Address(tile.register(context, Register::m(0)));
            vertices.position(|vertex| {
                (vertex.kind, vertex.entry) == (VertexKind::Supervisor, issue.pc)
                    && (vertex.state.start == state || self.vertices.len() == 1)
            })
        } else {
            let base = tile.csr(context, Csr::VertexBase).map(Address);
            // A supervisor vertex may hand its workers any address.
            self.index(Context::SUPERVISOR)
                .or_else(|| {
                    vertices.position(|vertex| {
                        Some(vertex.state.start) == base && vertex.entry == issue.pc
                    })
                })
                .or((self.vertices.len() == 1).then_some(0))
        };
        self.running[context.index()] = index;
        index.is_some()
    }

    /// Whether the supervisor's vertex has returned, if it is next to issue at `pc`.
    pub(crate) fn is_return(&self, pc: Address) -> bool {
        pc == self.return_address
    }

    pub(crate) fn leave(&mut self, context: Context) {
        self.running[context.index()] = None;
    }
}

//! What can be wrong with a graph. All of it is found before anything runs.

use crate::{TileId, TileMemory};
use ipu_asm::{AssembleError, LinkError};
use ipu_isa::Target;
use ipu_isa::abi::{ClassError, Scalar};

/// The result of building or compiling a graph.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A mistake in a graph. `vertex` names a vertex with its class, compute set and tile.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    /// An argument of a view or an operation: its name, and what is wrong with it.
    #[error("{operation}: {problem}")]
    Argument {
        operation: &'static str,
        problem: String,
    },
    #[error("{target} has 1 to {} tiles, not {tiles}", .target.tiles())]
    TileCount { tiles: u32, target: Target },
    #[error("there is no {tile}: the graph has {tiles} tiles")]
    NoSuchTile { tile: TileId, tiles: u32 },
    #[error("the {0} belongs to another graph")]
    Foreign(&'static str),
    #[error("there is no vertex class `{0}`; add it with `Graph::add_class`, or add its C++ file")]
    UnknownClass(String),
    #[error(transparent)]
    Class(#[from] ClassError),
    #[error("{vertex} has no field `{field}`; its fields are {known}")]
    UnknownField {
        vertex: String,
        field: String,
        known: String,
    },
    #[error("field `{field}` of {vertex} is not connected or set")]
    Unconnected { vertex: String, field: String },
    #[error("field `{field}` of {vertex} holds {expected}, and {given} holds {found}")]
    Mistyped {
        vertex: String,
        field: String,
        expected: Scalar,
        given: String,
        found: Scalar,
    },
    #[error("field `{field}` of {vertex}: {problem}")]
    Field {
        vertex: String,
        field: String,
        problem: String,
    },
    #[error("element {element} of `{tensor}` is mapped to no tile, and {user} needs it")]
    Unmapped {
        tensor: String,
        element: usize,
        user: String,
    },
    #[error("`{tensor}` is a constant, and {user} writes it")]
    WritesConstant { tensor: String, user: String },
    #[error("element {element} of `{tensor}` on {tile} is written by {writer}, and {} by {other}", if *.both_write { "also" } else { "read" })]
    Overlap {
        tensor: String,
        element: usize,
        tile: TileId,
        writer: Box<str>,
        other: Box<str>,
        both_write: bool,
    },
    #[error("`{0}` is not visible to the host; call `Graph::expose` on it before compiling")]
    NotExposed(String),
    #[error("{} is out of memory: there is no room for {what}\n{memory}", .memory.tile)]
    OutOfMemory {
        what: String,
        memory: Box<TileMemory>,
    },
    #[error(transparent)]
    Assemble(#[from] AssembleError),
    #[error(transparent)]
    Compile(#[from] ipu_compiler::Error),
    #[error(transparent)]
    Link(#[from] LinkError),
}

impl Error {
    /// An [`Error::Argument`], for operations to report their own.
    pub fn argument(operation: &'static str, problem: impl Into<String>) -> Self {
        Self::Argument {
            operation,
            problem: problem.into(),
        }
    }
}

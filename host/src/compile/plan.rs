//! A program as the tiles run it: supersteps of compute and exchange, under control flow.

use super::effect::Effect;
use super::movement::{LocalCopy, Route, Unit};
use super::reach::{Reach, TileSet};
use super::storage::{BufferId, Segment};
use crate::TileId;
use std::ops::{Deref, Range};

/// An index into the names of compute sets, copies and phases.
pub(crate) type Name = usize;

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub(crate) blocks: Vec<Block>,
    pub(crate) functions: Vec<Sequence>,
    pub(crate) programs: Vec<Sequence>,
}

#[derive(Debug, Default)]
pub(crate) struct Sequence {
    pub(super) nodes: Vec<Node>,
    pub(crate) reach: Reach,
    /// The moment at which each node begins, and then that of the end. `liveness` counts them.
    pub(crate) moments: Vec<u32>,
}

impl Deref for Sequence {
    type Target = [Node];

    fn deref(&self) -> &[Node] {
        &self.nodes
    }
}

#[derive(Debug)]
pub(crate) enum Node {
    /// A compute set or a copy, by its index among the blocks.
    Block(usize),
    Repeat {
        count: u32,
        body: Box<Sequence>,
    },
    While {
        condition: Box<Sequence>,
        predicate: Box<Decision>,
        body: Box<Sequence>,
    },
    /// The cases are in ascending order.
    Switch {
        control: Box<Decision>,
        cases: Vec<(u32, Sequence)>,
        default: Box<Sequence>,
    },
    Call(usize),
    Phase {
        name: Name,
        body: Box<Sequence>,
    },
}

/// A value on one tile that decides a loop or a branch.
#[derive(Debug)]
pub(crate) struct Decision {
    pub(crate) value: Segment,
    pub(crate) size: u32,
    /// That of the whole loop or branch. All those tiles follow the value.
    pub(super) reach: Reach,
    /// The exchange that tells them, unless the value's tile is the only one.
    pub(crate) broadcast: Option<usize>,
    /// The barriers of each arm, if they are made equal so that other tiles need not follow.
    pub(super) padded: Option<u64>,
}

impl Decision {
    /// The barriers without an exchange that come before an arm.
    pub(crate) fn padding(&self, arm: &Sequence) -> u64 {
        self.padded
            .map_or(0, |barriers| barriers - arm.reach.barriers)
    }
}

/// What an exchange moves, before memory is allocated.
#[derive(Debug)]
pub(super) enum Exchange {
    Routes(Vec<Route>),
    /// The word that holds a value, to those of these tiles that are in use.
    Broadcast(Segment, Box<TileSet>),
}

/// The supersteps of one compute set or copy.
#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(crate) name: Name,
    pub(crate) stages: Vec<Stage>,
    pub(super) reach: Reach,
    /// A measure of the host's time for it: the elements that its tiles use, and more for each tile.
    pub(crate) work: u64,
    /// Whether the programs name it more than once.
    pub(super) is_shared: bool,
    /// Every buffer that it uses.
    pub(crate) buffers: Vec<BufferId>,
    /// The elements that `Program::undefine` names.
    pub(crate) undefines: Vec<Segment>,
    /// What it does to variables, until their lives are known.
    pub(super) effect: Effect,
}

#[derive(Debug)]
pub(crate) enum Stage {
    /// By its number.
    Exchange(usize),
    Compute(Vec<Launch>),
}

/// What one tile does in a compute stage.
#[derive(Debug)]
pub(crate) struct Launch {
    pub(crate) tile: TileId,
    /// Its place among the tile's lists of jobs.
    pub(crate) jobs: usize,
}

/// Data that a field points to: `len` elements of the field's type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointer {
    pub(crate) buffer: BufferId,
    pub(crate) offset: u32,
    pub(crate) len: u32,
}

/// Something for a tile's supervisor to launch.
#[derive(Debug)]
pub(crate) enum Job {
    Vertex {
        set: usize,
        index: usize,
        class: usize,
        /// The pointers of all fields, and which of them each field has.
        pointers: Vec<Pointer>,
        fields: Vec<Range<usize>>,
    },
    Copy {
        unit: Unit,
        copies: Vec<LocalCopy>,
    },
}

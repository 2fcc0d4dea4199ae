//! A program as the device runs it: supersteps of compute and exchange, under control flow.

use super::effect::Effect;
use super::movement::{LocalCopy, Route, Unit};
use super::storage::{BufferId, Segment};
use crate::TileId;
use crate::exchange::Transfer;
use ipu_isa::{Address, Cycles};
use std::ops::Range;

/// An index into the names of compute sets, copies and phases.
pub(crate) type Name = usize;

#[derive(Debug)]
pub(crate) enum Node {
    /// A compute set or a copy, by its index among the blocks.
    Block(usize),
    Repeat {
        count: u32,
        body: Vec<Node>,
    },
    While {
        condition: Vec<Node>,
        predicate: Decision,
        body: Vec<Node>,
    },
    /// The cases are in ascending order.
    Switch {
        control: Decision,
        cases: Vec<(u32, Vec<Node>)>,
        default: Vec<Node>,
    },
    Call(usize),
    Phase {
        name: Name,
        body: Vec<Node>,
    },
}

/// A value on one tile that all tiles branch on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decision {
    pub(crate) value: Segment,
    pub(crate) size: u32,
}

/// The supersteps of one compute set or copy.
#[derive(Debug, Default)]
pub(crate) struct Block {
    pub(crate) name: Name,
    pub(crate) stages: Vec<Stage>,
    /// Every buffer that it uses.
    pub(crate) buffers: Vec<BufferId>,
    /// The elements that `Program::undefine` names.
    pub(crate) undefines: Vec<Segment>,
    /// What it does to variables, until their lives are known.
    pub(super) effect: Effect,
}

#[derive(Debug)]
pub(crate) enum Stage {
    Exchange(Exchange),
    Compute(Vec<Launch>),
}

#[derive(Debug, Default)]
pub(crate) struct Exchange {
    /// The transfers before memory is allocated.
    pub(super) routes: Vec<Route>,
    pub(crate) transfers: Vec<Transfer>,
    pub(crate) cycles: Cycles,
}

/// What one tile does in a compute stage.
#[derive(Debug)]
pub(crate) struct Launch {
    pub(crate) tile: TileId,
    /// Its place among the tile's lists of jobs.
    pub(crate) jobs: usize,
    /// The table that the runtime works through, once memory is allocated.
    pub(crate) table: Address,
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

//! The life of the frame that holds a watched variable.

use std::ops::Range;

use ipu_check::{CallStacks, OpenCall};
use ipu_emulator::{Context, Status, Tile};
use ipu_isa::{Address, Csr, Cycles};

use super::inspect::{FrameRegisters, FrameScope};

/// One call of a function, from its first instruction to its return, tail call or exit.
#[derive(Clone, Debug)]
pub(super) struct Lifetime {
    pub(super) context: Context,
    /// The function's code.
    code: Range<Address>,
    /// How many calls are open while that code runs.
    depth: usize,
    /// When the last of them was made.
    called: Option<Cycles>,
    /// Tells the vertices of one worker apart.
    vertex: Option<u32>,
}

impl Lifetime {
    /// That of the frame which has `inner_calls` open calls within it.
    pub(super) fn new(
        tile: &Tile,
        calls: &CallStacks,
        context: Context,
        code: Range<Address>,
        inner_calls: usize,
    ) -> Self {
        let mut lifetime = Self {
            context,
            code,
            depth: calls.depth(context).saturating_sub(inner_calls),
            called: None,
            vertex: tile.csr(context, Csr::VertexBase),
        };
        lifetime.called = lifetime.own_call(calls).map(|call| call.cycle);
        lifetime
    }

    /// The open call that has `depth` others outside it.
    fn call<'a>(&self, calls: &'a CallStacks, depth: usize) -> Option<&'a OpenCall> {
        let index = depth.checked_sub(calls.forgotten(self.context))?;
        calls.stack(self.context).get(index)
    }

    fn own_call<'a>(&self, calls: &'a CallStacks) -> Option<&'a OpenCall> {
        self.call(calls, self.depth.checked_sub(1)?)
    }

    /// Whether the frame is on its context's stack.
    pub(super) fn holds(&self, tile: &Tile, calls: &CallStacks) -> bool {
        let (context, depth) = (self.context, calls.depth(self.context));
        let is_in_code = match self.call(calls, self.depth) {
            Some(call) => self.code.contains(&call.from),
            None => depth > self.depth || self.code.contains(&tile.pc(context)),
        };
        let is_same_call = |call: &OpenCall| self.called.is_none_or(|it| it == call.cycle);
        tile.status(context) != Status::Idle
            && depth >= self.depth
            && is_in_code
            && self.own_call(calls).is_none_or(is_same_call)
            && tile.csr(context, Csr::VertexBase) == self.vertex
    }

    /// The frame as it is now, with the innermost function at its instruction.
    pub(super) fn scope(&self, tile: &Tile, calls: &CallStacks) -> Option<FrameScope> {
        let (context, call) = (self.context, self.call(calls, self.depth));
        let is_known = call.is_some() || calls.depth(context) == self.depth;
        (is_known && self.holds(tile, calls)).then(|| FrameScope {
            context,
            pc: call.map_or(tile.pc(context), |call| call.from),
            inline_depth: 0,
            registers: call.map(FrameRegisters::at_call),
        })
    }
}

//! Following calls and returns, so that a stack needs no unwind tables.

mod past;
mod tracker;

use std::ops::ControlFlow;

use ipu_emulator::{Context, Effects, Issue, Observer, Status, Tile};
use ipu_isa::{Address, Cycles, Register};

use crate::plan::Jump;
pub(crate) use tracker::Tracker;

/// The most calls that are kept for a context. At this depth the outer half is forgotten.
const MAX_DEPTH: usize = 4096;

/// The registers that a function must leave as they were.
const PRESERVED: [Register; 7] = [
    Register::m(7),
    Register::m(8),
    Register::m(9),
    Register::LR,
    Register::SP,
    Register::a(6),
    Register::a(7),
];

/// A call that has not returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenCall {
    /// The instruction or bundle that made it.
    pub from: Address,
    /// Where it went. After a tail call, that is not the function which is running.
    pub target: Address,
    /// The instruction after `from`.
    pub return_to: Address,
    /// The register that was given `return_to`.
    pub link: Register,
    /// When it was made, on the tile's clock. This tells it from other calls by that instruction.
    pub cycle: Cycles,
    /// `$sp`, as the callee found it.
    pub sp: Address,
    preserved: [u32; PRESERVED.len()],
}

impl OpenCall {
    /// The caller's value of `$sp` or of a preserved register. The call has overwritten `link`, and
    /// the callee may overwrite all the rest.
    pub fn register(&self, register: Register) -> Option<u32> {
        let index = PRESERVED.iter().position(|&it| it == register)?;
        (register != self.link).then_some(self.preserved[index])
    }
}

/// A branch, call or return that was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// Its instruction or bundle.
    pub from: Address,
    /// Where it went.
    pub target: Address,
    /// The register that held `target`, if it is a `br`.
    pub through: Option<Register>,
}

impl Branch {
    pub(crate) const fn direct(from: Address, target: Address) -> Self {
        Self {
            from,
            target,
            through: None,
        }
    }
}

/// What a branch did to a stack.
#[derive(Clone, Copy, Debug)]
enum Change {
    /// It made the call that is now the innermost.
    Call,
    /// It ended this call, and any within it.
    Return(OpenCall),
}

/// An observer that knows the open calls of every context. A clone is a checkpoint.
///
/// A call is a `call`, or any branch that is taken while `$lr` points just after it. A return is a
/// branch to the instruction after an open call. A tail call changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallStacks([CallStack; Context::ALL.len()]);

/// The calls of one context.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallStack {
    calls: Vec<OpenCall>,
    forgotten: usize,
    last_branch: Option<Branch>,
}

impl CallStacks {
    /// The stacks of a tile on which nothing has been called.
    pub fn new() -> Self {
        Self::default()
    }

    /// All that is known of one context.
    pub fn of(&self, context: Context) -> &CallStack {
        &self.0[context.index()]
    }

    /// A context's open calls, outermost first. One that has ended has none.
    pub fn stack(&self, context: Context) -> &[OpenCall] {
        &self.0[context.index()].calls
    }

    /// How many more calls lie outside those, in a recursion that is thousands deep.
    pub fn forgotten(&self, context: Context) -> usize {
        self.0[context.index()].forgotten
    }

    /// The number of a context's open calls, with those that are forgotten.
    pub fn depth(&self, context: Context) -> usize {
        self.stack(context).len() + self.forgotten(context)
    }

    /// The last branch that a context took since it was launched.
    pub fn last_branch(&self, context: Context) -> Option<Branch> {
        self.0[context.index()].last_branch
    }

    /// Takes an issue that is complete.
    #[inline]
    pub fn follow(&mut self, tile: &Tile, issue: &Issue) {
        match tile.status(issue.context) {
            Status::Idle => self.clear(issue.context),
            Status::Running if tile.pc(issue.context) != after(issue) => {
                if let Some(jump) = issue.instructions().next().and_then(Jump::of) {
                    self.branch(tile, issue, jump, drop);
                }
            }
            _ => {}
        }
    }

    /// A context has ended.
    fn clear(&mut self, context: Context) {
        let stack = &mut self.0[context.index()];
        stack.calls.clear();
        (stack.forgotten, stack.last_branch) = (0, None);
    }

    /// Takes a branch, whether or not it was taken. `ended` is given the calls that leave the stack.
    fn branch(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        jump: Jump,
        ended: impl FnMut(OpenCall),
    ) -> Option<Change> {
        let (context, return_to) = (issue.context, after(issue));
        let target = tile.pc(context);
        // A `call` of the next instruction only reads the program counter.
        if target == return_to {
            return None;
        }
        let stack = &mut self.0[context.index()];
        let through = match jump {
            Jump::Through(register) => Some(register),
            Jump::Direct | Jump::Call(_) => None,
        };
        stack.last_branch = Some(Branch {
            from: issue.pc,
            target,
            through,
        });
        let sp = Address(tile.register(context, Register::SP));
        let link = if let Jump::Call(link) = jump {
            link
        } else if let Some(index) = stack.returned(target, through, sp) {
            let call = stack.calls[index];
            stack.calls.drain(index..).for_each(ended);
            return Some(Change::Return(call));
        } else if tile.register(context, Register::LR) == return_to.0 {
            Register::LR
        } else {
            return None;
        };
        let call = OpenCall {
            from: issue.pc,
            target,
            return_to,
            link,
            cycle: issue.cycle,
            sp,
            preserved: PRESERVED.map(|register| tile.register(context, register)),
        };
        stack.push(call, ended);
        Some(Change::Call)
    }
}

/// The address of the next instruction or bundle in memory.
#[inline]
pub(crate) fn after(issue: &Issue) -> Address {
    issue.pc + 4 * issue.words().len() as u32
}

impl CallStack {
    /// The open calls, outermost first.
    pub fn calls(&self) -> &[OpenCall] {
        &self.calls
    }

    /// How many more calls lie outside those, in a recursion that is thousands deep.
    pub fn forgotten(&self) -> usize {
        self.forgotten
    }

    /// The last branch that the context took since it was launched.
    pub fn last_branch(&self) -> Option<Branch> {
        self.last_branch
    }

    fn push(&mut self, call: OpenCall, ended: impl FnMut(OpenCall)) {
        // A recursion moves `$sp`. Without that, the earlier call from here was only a jump.
        let mut level = self.calls.iter().rev().take_while(|it| it.sp == call.sp);
        if let Some(inner) = level.position(|it| it.from == call.from) {
            self.calls
                .drain(self.calls.len() - inner - 1..)
                .for_each(ended);
        }
        if self.calls.len() == MAX_DEPTH {
            self.calls.drain(..MAX_DEPTH / 2);
            self.forgotten += MAX_DEPTH / 2;
        }
        self.calls.push(call);
    }

    /// The position of the call that a branch to `target` returns from, if there is one.
    fn returned(
        &mut self,
        target: Address,
        through: Option<Register>,
        sp: Address,
    ) -> Option<usize> {
        if self.calls.is_empty() && through == Some(Register::LR) {
            self.forgotten = self.forgotten.saturating_sub(1);
        }
        // A recursive function can branch to the instruction after its own call, but not with its
        // caller's `$sp`, nor through the link.
        let is_level = |call: &OpenCall| call.return_to == target && call.sp == sp;
        let is_linked = |call: &OpenCall| call.return_to == target && through == Some(call.link);
        match through {
            None => (self.calls.len().checked_sub(1)).filter(|&it| is_level(&self.calls[it])),
            Some(_) => (self.calls.iter().rposition(is_level))
                .or_else(|| self.calls.iter().rposition(is_linked)),
        }
    }
}

impl Observer for CallStacks {
    #[inline]
    fn after(&mut self, tile: &Tile, issue: &Issue, _: &Effects) -> ControlFlow<()> {
        self.follow(tile, issue);
        ControlFlow::Continue(())
    }
}

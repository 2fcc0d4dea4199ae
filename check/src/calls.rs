//! Following calls and returns, so that a stack needs no unwind tables.

use std::ops::ControlFlow;

use ipu_emulator::{Context, Effects, Issue, Observer, Status, Tile};
use ipu_isa::{Address, Class, Cycles, MainOp, Op, Register};

/// The most calls that are kept for a context. At this depth the outer half is forgotten.
const MAX_DEPTH: usize = 4096;

/// The registers that a function must leave as they were.
pub(crate) const PRESERVED: [Register; 7] = [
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
    pub(crate) preserved: [u32; PRESERVED.len()],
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

/// What a branch did to a stack.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    /// It made the call that is now the innermost.
    Call,
    /// It ended this call, and any within it.
    Return(#[expect(dead_code)] OpenCall),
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
                let main = issue.instructions().next();
                let Some(main) = main.filter(|it| it.form().class() == Class::Control) else {
                    return;
                };
                if let Op::Main(op) = main.form().op() {
                    self.branch(tile, issue, op, main.register(0).map(|it| it.first()));
                }
            }
            _ => {}
        }
    }

    /// A context has ended.
    pub(crate) fn clear(&mut self, context: Context) {
        let stack = &mut self.0[context.index()];
        stack.calls.clear();
        (stack.forgotten, stack.last_branch) = (0, None);
    }

    /// Takes a control instruction, whose first operand may be a register.
    pub(crate) fn branch(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        op: MainOp,
        operand: Option<Register>,
    ) -> Option<Change> {
        let (context, return_to) = (issue.context, after(issue));
        let target = tile.pc(context);
        // A `call` of the next instruction only reads the program counter.
        if target == return_to || op == MainOp::Rpt {
            return None;
        }
        let stack = &mut self.0[context.index()];
        let through = operand.filter(|_| op == MainOp::Br);
        stack.last_branch = Some(Branch {
            from: issue.pc,
            target,
            through,
        });
        let sp = Address(tile.register(context, Register::SP));
        let link = if op == MainOp::Call {
            operand.filter(|link| link.is_writable())?
        } else if let Some(call) = stack.pop(target, through, sp) {
            return Some(Change::Return(call));
        } else if tile.register(context, Register::LR) == return_to.0 {
            Register::LR
        } else {
            return None;
        };
        stack.push(OpenCall {
            from: issue.pc,
            target,
            return_to,
            link,
            cycle: issue.cycle,
            sp,
            preserved: PRESERVED.map(|register| tile.register(context, register)),
        });
        Some(Change::Call)
    }
}

/// The address of the next instruction or bundle in memory.
#[inline]
fn after(issue: &Issue) -> Address {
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

    fn push(&mut self, call: OpenCall) {
        // A recursion moves `$sp`. Without that, the earlier call from here was only a jump.
        let mut level = self.calls.iter().rev().take_while(|it| it.sp == call.sp);
        if let Some(inner) = level.position(|it| it.from == call.from) {
            self.calls.truncate(self.calls.len() - inner - 1);
        }
        if self.calls.len() == MAX_DEPTH {
            self.calls.drain(..MAX_DEPTH / 2);
            self.forgotten += MAX_DEPTH / 2;
        }
        self.calls.push(call);
    }

    /// Ends the call that a branch to `target` returns from, if there is one.
    fn pop(&mut self, target: Address, through: Option<Register>, sp: Address) -> Option<OpenCall> {
        if self.calls.is_empty() && through == Some(Register::LR) {
            self.forgotten = self.forgotten.saturating_sub(1);
        }
        // A recursive function can branch to the instruction after its own call, but not with its
        // caller's `$sp`, nor through the link.
        let is_level = |call: &OpenCall| call.return_to == target && call.sp == sp;
        let is_linked = |call: &OpenCall| call.return_to == target && through == Some(call.link);
        let index = match through {
            None => (self.calls.len().checked_sub(1)).filter(|&it| is_level(&self.calls[it])),
            Some(_) => (self.calls.iter().rposition(is_level))
                .or_else(|| self.calls.iter().rposition(is_linked)),
        }?;
        self.calls.drain(index..).next()
    }
}

impl Observer for CallStacks {
    #[inline]
    fn after(&mut self, tile: &Tile, issue: &Issue, _: &Effects) -> ControlFlow<()> {
        self.follow(tile, issue);
        ControlFlow::Continue(())
    }
}

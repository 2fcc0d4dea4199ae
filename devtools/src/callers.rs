//! Blaming the user's line for what happens in the compiler's runtime, such as in `memcpy`.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use ipu_asm::Image;
use ipu_compiler::BUILT_IN;
use ipu_emulator::{Context, Effects, Engine, Issue, Observer, Tile};
use ipu_isa::{Address, Cycles};

/// How far before an event a replay first looks for the call.
const WINDOW: u64 = 1 << 12;

/// An observer that knows where each context last was in the user's code.
#[derive(Clone, Debug, Default)]
pub(crate) struct Callers {
    /// The code that has no line of the user's, in order.
    runtime: Arc<[Range<Address>]>,
    last: [Option<Address>; Context::ALL.len()],
}

impl Callers {
    /// An image that our compiler had no part in has no runtime.
    pub(crate) fn new(image: &Image) -> Self {
        if ipu_compiler::compiler_of(image).is_none() {
            return Self::default();
        }
        let code = image.segments().iter().filter(|it| it.is_code);
        let words = code.flat_map(|it| (it.range().start.0..it.range().end.0).step_by(4));
        let is_ours =
            |&pc: &Address| (image.line_at(pc)).is_none_or(|it| it.file.starts_with(BUILT_IN));
        let mut runtime: Vec<Range<Address>> = Vec::new();
        for pc in words.map(Address).filter(is_ours) {
            match runtime.last_mut() {
                Some(last) if last.end == pc => last.end = pc + 4,
                _ => runtime.push(pc..pc + 4),
            }
        }
        Self {
            runtime: runtime.into(),
            ..Self::default()
        }
    }

    pub(crate) fn has_runtime(&self) -> bool {
        !self.runtime.is_empty()
    }

    fn is_runtime(&self, pc: Address) -> bool {
        let next = self.runtime.partition_point(|range| range.end <= pc);
        self.runtime.get(next).is_some_and(|it| it.contains(&pc))
    }

    /// Takes the next issue. If that is in the runtime, gives the instruction that led there.
    pub(crate) fn follow(&mut self, issue: &Issue) -> Option<Address> {
        if self.is_runtime(issue.pc) {
            return self.last[issue.context.index()];
        }
        self.last[issue.context.index()] = Some(issue.pc);
        None
    }

    /// The same for the issue at `pc` in this cycle of the run that `start` leads to.
    pub(crate) fn replay(
        &self,
        start: &Tile,
        context: Context,
        pc: Address,
        cycle: Cycles,
    ) -> Option<Address> {
        let mut window = WINDOW;
        while self.is_runtime(pc) {
            let (mut tile, mut callers) = (start.clone(), self.clone());
            let from = Cycles(cycle.0.saturating_sub(window)).max(start.now());
            // The first run got this far, so only the deadlines stop these.
            _ = tile.run(Engine::Fast, from);
            _ = tile.run_observed(&mut callers, cycle);
            let caller = callers.last[context.index()];
            if caller.is_some() || from == start.now() {
                // An edit in the debugger can make it another run.
                return caller.filter(|_| tile.pc(context) == pc);
            }
            window = window.saturating_mul(64);
        }
        None
    }
}

impl Observer for Callers {
    fn after(&mut self, _: &Tile, issue: &Issue, _: &Effects) -> ControlFlow<()> {
        self.follow(issue);
        ControlFlow::Continue(())
    }
}

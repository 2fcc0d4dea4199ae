//! Charging the user's line for the cycles of the compiler's runtime, such as those of `memcpy`.

use std::ops::Range;
use std::sync::Arc;

use ipu_asm::Image;
use ipu_compiler::BUILT_IN;
use ipu_emulator::{Context, Issue};
use ipu_isa::Address;

/// Where each context last was in the user's code.
#[derive(Clone, Debug, Default)]
pub(super) struct Callers {
    /// The code that has no line of the user's, in order.
    runtime: Arc<[Range<Address>]>,
    last: [Option<Address>; Context::ALL.len()],
}

impl Callers {
    /// An image that our compiler had no part in has no runtime.
    pub(super) fn new(image: &Image) -> Self {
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

    fn is_runtime(&self, pc: Address) -> bool {
        let next = self.runtime.partition_point(|range| range.end <= pc);
        self.runtime.get(next).is_some_and(|it| it.contains(&pc))
    }

    /// Takes the next issue. If that is in the runtime, gives the instruction that led there.
    pub(super) fn follow(&mut self, issue: &Issue) -> Option<Address> {
        if self.is_runtime(issue.pc) {
            return self.last[issue.context.index()];
        }
        self.last[issue.context.index()] = Some(issue.pc);
        None
    }
}

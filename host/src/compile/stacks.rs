//! Where the stacks of a tile lie.

use ipu_asm::Image;
use ipu_emulator::Context;
use ipu_isa::abi::WORKER_SCRATCH_BYTES;
use ipu_isa::{Address, WORKERS};
use std::ops::Range;

/// The least stack of a context, in bytes.
const LEAST_BYTES: u32 = 256;
/// What the runtime keeps above the supervisor's `$sp`.
const RUNTIME_BYTES: u32 = 8;

/// Each worker's stack with its scratch space above it, and then the supervisor's stack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stacks {
    pub(crate) start: Address,
    /// The bytes of one context's stack.
    pub(crate) each: u32,
}

/// The bytes of stack that each context gets.
pub(super) fn bytes_for(image: &Image) -> u32 {
    let needed = image.stack_needed().min(image.target().memory_bytes());
    LEAST_BYTES.max((needed + RUNTIME_BYTES).next_multiple_of(16))
}

impl Stacks {
    /// The bytes of them all.
    pub(crate) fn bytes(self) -> u32 {
        self.each + WORKERS as u32 * (self.each + WORKER_SCRATCH_BYTES)
    }

    /// A worker's ends at its `$mworker_base`.
    pub(crate) fn of(self, context: Context) -> Range<Address> {
        let start = self.start + context.index() as u32 * (self.each + WORKER_SCRATCH_BYTES);
        start..start + self.each
    }

    /// The word above `$sp` that receives the value of a branch. The launcher has those before it.
    pub(super) const DECISION_WORD: u32 = 3;

    /// The word above `$sp` for the count of a loop or the return of a function, whose body keeps so many.
    pub(super) const fn kept_word(within: u32) -> u32 {
        Self::DECISION_WORD + 1 + within
    }

    /// The supervisor's `$sp`.
    pub(crate) fn pointer(self) -> Address {
        self.start + (self.bytes() - RUNTIME_BYTES)
    }
}

//! Who has used each word of memory during one step.

use ipu_emulator::Context;
use ipu_isa::{Address, Cycles};

use crate::finding::Site;
use crate::pages::{END, Pages};

const PAGE_WORDS: usize = 128;
const PAGES: usize = END as usize / 4 / PAGE_WORDS;
const PC_BITS: u32 = 19;
const CONTEXT_BITS: u32 = 3;
const CYCLE_SHIFT: u32 = PC_BITS + CONTEXT_BITS;

/// A [`Site`] in one word, or none. Stamps compare by time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp(u64);

impl Stamp {
    /// `start` is the first cycle of the step.
    #[inline]
    pub(crate) fn new(site: Site, start: Cycles) -> Self {
        let cycle =
            (site.cycle.0.wrapping_sub(start.0).wrapping_add(1)).min(u64::MAX >> CYCLE_SHIFT);
        Self(
            cycle << CYCLE_SHIFT
                | (site.context.index() as u64) << PC_BITS
                | u64::from(site.pc.0 / 4),
        )
    }

    pub(crate) fn is_some(self) -> bool {
        self.0 != 0
    }

    /// The index of its context.
    pub(crate) fn context(self) -> usize {
        (self.0 >> PC_BITS) as usize % (1 << CONTEXT_BITS)
    }

    pub(crate) fn site(self, start: Cycles) -> Site {
        Site {
            is_aux_half: false,
            context: Context::ALL[self.context()],
            pc: Address(self.0 as u32 % (1 << PC_BITS) * 4),
            cycle: start + Cycles(self.0 >> CYCLE_SHIFT) - Cycles(1),
        }
    }
}

/// The last uses of one word.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Word {
    pub(crate) store: Stamp,
    /// By two different contexts, so that one of them is not the next to store.
    pub(crate) loads: [Stamp; 2],
}

/// A [`Word`] for each address.
#[derive(Clone, Debug, Default)]
pub(crate) struct History(Pages<[Word; PAGE_WORDS], PAGES>);

impl History {
    /// Those of an aligned access, which cannot cross a page.
    #[inline(always)]
    pub(crate) fn words<const N: usize>(&mut self, address: Address) -> &mut [Word; N] {
        let page = self.0.get_or_make(address.0, || [Word::default(); _]);
        &mut page.as_chunks_mut().0[address.0 as usize / 4 % PAGE_WORDS / N]
    }
}

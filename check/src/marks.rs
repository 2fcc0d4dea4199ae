//! Which contexts have used each word since the workers were last joined. Marks have no times, so
//! they may be made in any order. They show where a race is possible, and not whether there is one.

use std::ops::Range;

use ipu_emulator::{AccessKind, Context};
use ipu_isa::Address;

use crate::pages::Pages;
use crate::ranges::Ranges;
use crate::walk::{Flags, PAGE_BYTES, PAGE_WORDS, PAGES, Page, Walk, pages, place, raise};

/// In a word's mark, above a bit for each context.
const STORED: u8 = 0x80;

/// A mark for each word.
type Table = Pages<Page, PAGES>;

impl Table {
    fn page(&self, address: u32) -> &Page {
        self.get(address).unwrap_or(&[0; _])
    }
}

impl Flags for Table {
    #[inline(always)]
    fn flags(&mut self, address: u32) -> &mut Page {
        self.get_or_make(address, || [0; _])
    }
}

/// The marks of one step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marks {
    present: Table,
    /// Those that are ordered before all later accesses. Only [`STORED`] matters here.
    past: Table,
    /// Whether a worker has been launched since the last join.
    is_shared: bool,
}

#[inline(always)]
fn mark(context: Context, kind: AccessKind) -> u8 {
    1 << context.index() | if kind == AccessKind::Store { STORED } else { 0 }
}

/// Whether the word has been stored to, and used by two contexts.
fn is_contended(mark: u8) -> bool {
    let users = mark & !STORED;
    (mark >= STORED) & (users & users.wrapping_sub(1) != 0)
}

/// Adds the words at these places of a page whose marks pass a test.
fn add(
    words: &mut Vec<Range<Address>>,
    start: u32,
    page: &Page,
    places: Range<usize>,
    test: impl Fn(u8) -> bool,
) {
    if (page[places.clone()].iter()).fold(false, |any, &mark| any | test(mark)) {
        let found = places.filter(|&place| test(page[place]));
        let found = found.map(|place| Address(start + 4 * place as u32));
        words.extend(found.map(|word| word..word + 4));
    }
}

impl Marks {
    /// A worker has been launched, so the supervisor's accesses can race.
    pub(crate) fn share(&mut self) {
        self.is_shared = true;
    }

    /// Marks an aligned access.
    #[inline(always)]
    pub(crate) fn access(&mut self, context: Context, kind: AccessKind, address: u32, size: u32) {
        if context != Context::SUPERVISOR || self.is_shared {
            let page = self.present.flags(address);
            raise(page, address, size, mark(context, kind));
        } else if kind == AccessKind::Store {
            raise(self.past.flags(address), address, size, STORED);
        }
    }

    /// Marks the accesses of a worker's loop.
    pub(crate) fn walk(&mut self, worker: Context, kind: AccessKind, walk: Walk) {
        walk.raise(&mut self.present, mark(worker, kind));
    }

    /// Marks a range along which these workers take turns, each with `size` bytes of whole words.
    pub(crate) fn turns(
        &mut self,
        workers: impl Iterator<Item = Context>,
        kind: AccessKind,
        size: u32,
        range: Range<u32>,
    ) {
        let (mut pattern, mut period) = ([0; 2 * PAGE_WORDS], 0);
        for worker in workers {
            pattern[period..][..4].fill(mark(worker, kind));
            period += size as usize / 4;
        }
        let mut filled = period;
        while filled < PAGE_WORDS + period {
            let copied = filled.min(PAGE_WORDS + period - filled);
            pattern.copy_within(..copied, filled);
            filled += copied;
        }
        for (address, places) in pages(range.clone()) {
            let pattern = &pattern[(address - range.start) as usize / 4 % period..];
            let marks = self.present.flags(address)[places].iter_mut();
            marks.zip(pattern).for_each(|(mark, new)| *mark |= new);
        }
    }

    /// Adds the words for which the order of two contexts may matter. Loads from `read_only` leave
    /// no marks, so any store there counts.
    pub(crate) fn contended(&self, read_only: &Ranges, words: &mut Vec<Range<Address>>) {
        for &(start, ref page) in self.present.iter() {
            add(words, start, page, 0..PAGE_WORDS, is_contended);
            for part in read_only.parts(Address(start)..Address(start + PAGE_BYTES)) {
                let places = place(part.start.0)..place(part.end.0 - 1) + 1;
                add(words, start, page, places, |mark| mark >= STORED);
            }
        }
    }

    /// All accesses so far come before any that follow.
    pub(crate) fn join(&mut self) {
        self.is_shared = false;
        for (start, page) in self.present.iter() {
            let past = self.past.flags(*start).iter_mut();
            past.zip(page).for_each(|(past, mark)| *past |= mark);
        }
        self.present.clear();
    }

    /// The words of a range that nothing has stored to in this step.
    pub(crate) fn unstored(&self, range: Range<u32>) -> impl Iterator<Item = u32> {
        pages(range).flat_map(|(address, places)| {
            let (present, past) = (self.present.page(address), self.past.page(address));
            let marks = present[places.clone()].iter().zip(&past[places.clone()]);
            let all = marks.fold(STORED, |all, (present, past)| all & (present | past));
            let places = if all == STORED { 0..0 } else { places };
            let missing = places.filter(move |&place| present[place] | past[place] < STORED);
            missing.map(move |place| address - address % PAGE_BYTES + 4 * place as u32)
        })
    }
}

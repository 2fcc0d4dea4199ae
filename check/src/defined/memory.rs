//! The shadow of a tile's memory. It costs nothing for pages that no vertex has used.

use super::shadow::{Origin, Shadow, Source, Stamp};
use crate::pages::{END, Pages};
use crate::walk::{Flags, PAGE_BYTES, PAGE_WORDS, PAGES, Walk, has, pages, place as index, raise};
use ipu_emulator::AccessKind;
use ipu_isa::Address;
use std::collections::BTreeMap;
use std::ops::Range;

/// In a word's state, one bit for each byte that is wholly defined.
const DEFINED: u8 = 0x0f;
/// One bit for each byte that the running vertices may use.
const OPEN: u8 = 0xf0;

#[derive(Clone)]
struct Page {
    states: [u8; PAGE_WORDS],
    /// What was stored in the bytes that are not defined, and by whom. A byte with no bits here
    /// is unwritten.
    stored: Option<Box<[(Shadow, Stamp); PAGE_WORDS]>>,
    /// From the lowest place that has had an entry there to the highest. A stack is forgotten at each
    /// launch, and is seldom used far down.
    spoilt: Range<usize>,
}

/// For each byte, whether it is defined and whether it is open to the running vertices.
#[derive(Clone, Default)]
pub(crate) struct Memory {
    pages: Pages<Page, PAGES>,
    /// What was last stored in words that are only partly open. A vertex may use all of such a word
    /// as scratch, and put the neighbour's bytes back afterwards.
    edges: BTreeMap<u32, Shadow>,
}

/// The bits of the bytes whose flags are set in the low four bits.
const fn bits_of(bytes: u8) -> u32 {
    (((bytes & 15) as u32 * 0x0020_4081) & 0x0101_0101) * 0xff
}

/// The flags of the bytes that hold any of these bits.
fn bytes_of(bits: u32) -> u8 {
    let bytes = bits.to_le_bytes().into_iter().enumerate();
    bytes
        .map(|(index, byte)| u8::from(byte != 0) << index)
        .sum()
}

/// The words that a range touches, in runs that lie in one page. Each comes with its first address,
/// its places in the page, and the flags of the bytes that the range has of each of its words.
fn runs(range: Range<u32>) -> impl Iterator<Item = (u32, Range<usize>, u8)> {
    let (mut start, end) = (range.start, range.end.min(END));
    std::iter::from_fn(move || {
        let word = (start < end).then_some(start & !3)?;
        let bytes = 15 >> (4 - (end - word).min(4)) & 15 << (start - word);
        start = match bytes {
            15 => (end & !3).min((word + 1).next_multiple_of(PAGE_BYTES)),
            _ => word + 4,
        };
        let count = (start - word) as usize / 4;
        Some((word, index(word)..index(word) + count, bytes))
    })
}

/// The flags that each word of a plain access has.
#[inline(always)]
const fn plain(kind: AccessKind) -> u8 {
    match kind {
        AccessKind::Load => DEFINED | OPEN,
        AccessKind::Store => OPEN,
    }
}

/// The same for an aligned access, which may take only some bytes of its word.
#[inline(always)]
const fn plain_bytes(kind: AccessKind, address: u32, size: u32) -> u8 {
    match size {
        1 => plain(kind) & 0x11 << (address % 4),
        2 => plain(kind) & 0x33 << (address & 2),
        _ => plain(kind),
    }
}

impl Flags for Memory {
    #[inline(always)]
    fn flags(&mut self, address: u32) -> &mut [u8; PAGE_WORDS] {
        &mut self.page_mut(address).states
    }
}

impl Memory {
    #[inline(always)]
    fn page_mut(&mut self, address: u32) -> &mut Page {
        self.pages.get_or_make(address, || Page {
            states: [0; _],
            stored: None,
            spoilt: 0..0,
        })
    }

    fn state(&self, word: u32) -> u8 {
        self.pages
            .get(word)
            .map_or(0, |page| page.states[index(word)])
    }

    /// Lets the running vertices use these bytes, or stops them.
    pub(super) fn set_open(&mut self, range: Range<u32>, open: bool) {
        self.edges.clear();
        for (word, places, bytes) in runs(range) {
            if open {
                self.page_mut(word).raise(places, bytes << 4);
            } else if let Some(page) = self.pages.get_mut(word) {
                page.lower(places, bytes << 4);
            }
        }
    }

    pub(crate) fn define(&mut self, range: Range<u32>) {
        for (word, places, bytes) in runs(range) {
            self.page_mut(word).raise(places, bytes);
        }
    }

    /// Makes these bytes unwritten.
    pub(super) fn forget(&mut self, range: Range<u32>) {
        for (word, places, bytes) in runs(range) {
            if let Some(page) = self.pages.get_mut(word) {
                page.lower(places.clone(), bytes);
                if let Some(stored) = &mut page.stored {
                    let spoilt =
                        places.start.max(page.spoilt.start)..places.end.min(page.spoilt.end);
                    for (shadow, _) in stored.get_mut(spoilt).unwrap_or_default() {
                        shadow.mask &= !bits_of(bytes);
                    }
                }
            }
        }
    }

    /// Makes these bytes undefined, with this origin and no store to blame.
    pub(super) fn undefine_as(&mut self, range: Range<u32>, origin: Origin) {
        self.spoil(range, origin, Stamp::NONE);
    }

    /// Makes these bytes undefined, with this origin and this instruction to blame.
    pub(super) fn spoil(&mut self, range: Range<u32>, origin: Origin, store: Stamp) {
        for (first, places, bytes) in runs(range) {
            let unset = Shadow::new(bits_of(bytes), origin);
            for word in (first..).step_by(4).take(places.len()) {
                let rest = self.contents(word).only(!unset.mask);
                self.page_mut(word).spoil(word, unset | rest, store);
            }
        }
    }

    fn stored(&self, word: u32) -> (Shadow, Stamp) {
        let stored = self.pages.get(word).and_then(|page| page.stored.as_ref());
        stored.map_or((Shadow::DEFINED, Stamp::NONE), |stored| stored[index(word)])
    }

    /// The origin of an undefined byte, and the store that put it there, if one did.
    pub(super) fn history(&self, address: u32) -> (Origin, Stamp) {
        let (shadow, store) = self.stored(address);
        match shadow.only(0xff << (address % 4 * 8)) {
            byte if byte.is_defined() => {
                let origin = Origin::new(Source::Unwritten(Address(address)));
                (origin, Stamp::NONE)
            }
            byte => (byte.origin(), store),
        }
    }

    /// What a word holds, whether or not it is open.
    fn contents(&self, word: u32) -> Shadow {
        let undefined = !self.state(word) & DEFINED;
        if undefined == 0 {
            return Shadow::DEFINED;
        }
        let stored = self.stored(word).0.only(bits_of(undefined));
        stored | fresh(word, undefined & !bytes_of(stored.mask), Source::Unwritten)
    }

    /// The bytes of a range that are not wholly defined.
    pub(super) fn undefined(&self, range: Range<u32>) -> impl Iterator<Item = u32> {
        let patchy = runs(range).filter(|(word, places, bytes)| {
            let common = |page: &Page| page.common(places.clone());
            !self.pages.get(*word).map_or(0, common) & bytes != 0
        });
        let words = patchy.flat_map(move |(first, places, bytes)| {
            let words = (first..).step_by(4).take(places.len());
            words.map(move |word| (word, !self.state(word) & bytes))
        });
        let words = words.filter(|&(_, bytes)| bytes != 0);
        words
            .flat_map(|(word, bytes)| (word..word + 4).filter(move |at| bytes >> (at % 4) & 1 != 0))
    }

    /// Whether an aligned access meets only defined, open bytes.
    #[inline]
    pub(super) fn is_plain(&self, address: u32, size: u32) -> bool {
        self.is_plain_for(AccessKind::Load, address, size)
    }

    /// The same for a load. A store needs only open words.
    #[inline(always)]
    pub(crate) fn is_plain_for(&self, kind: AccessKind, address: u32, size: u32) -> bool {
        let flags = plain_bytes(kind, address, size);
        (self.pages.get(address)).is_some_and(|page| has(&page.states, address, size, flags))
    }

    /// The same for all accesses within a range.
    #[inline]
    pub(crate) fn are_plain(&self, kind: AccessKind, range: Range<u32>) -> bool {
        pages(range).all(|(address, places)| {
            (self.pages.get(address)).is_some_and(|page| !page.common(places) & plain(kind) == 0)
        })
    }

    /// Follows an access of defined values if it is plain, and says whether it is.
    #[inline(always)]
    pub(crate) fn take_plain(&mut self, kind: AccessKind, address: u32, size: u32) -> bool {
        let Some(Page { states, .. }) = self.pages.get_mut(address) else {
            return false;
        };
        let is_plain = has(states, address, size, plain_bytes(kind, address, size));
        if is_plain && kind == AccessKind::Store {
            raise(states, address, size, DEFINED);
        }
        is_plain
    }

    /// Follows plain stores of defined values.
    pub(crate) fn define_walk(&mut self, walk: Walk) {
        walk.raise(self, DEFINED);
    }

    /// What a load finds in an aligned word.
    pub(super) fn load(&self, word: u32) -> Shadow {
        let closed = (!self.state(word) & OPEN) >> 4;
        let outside = match self.edges.get(&word) {
            Some(stored) => stored.only(bits_of(closed)),
            None => fresh(word, closed, Source::Outside),
        };
        self.contents(word).only(!bits_of(closed)) | outside
    }

    /// Stores to an aligned word. Only its open bytes stay as they are now when the vertices end.
    #[inline]
    pub(super) fn store(&mut self, word: u32, shadow: Shadow, store: Stamp) {
        if let Some(page) = self.pages.get_mut(word) {
            let open = page.states[index(word)] >> 4;
            page.states[index(word)] |= open;
            if !shadow.is_defined() {
                page.spoil(word, shadow.only(bits_of(open)), store);
            }
            if open != 0 && open != DEFINED {
                self.edges.insert(word, shadow);
            }
        }
    }
}

impl Page {
    fn raise(&mut self, places: Range<usize>, flags: u8) {
        for state in &mut self.states[places] {
            *state |= flags;
        }
    }

    fn lower(&mut self, places: Range<usize>, flags: u8) {
        for state in &mut self.states[places] {
            *state &= !flags;
        }
    }

    /// The flags that all these words have.
    fn common(&self, places: Range<usize>) -> u8 {
        self.states[places].iter().fold(!0, |all, one| all & one)
    }

    /// Records the undefined bits of a store, which has written all the open bytes of the word.
    #[inline(never)]
    fn spoil(&mut self, word: u32, shadow: Shadow, store: Stamp) {
        self.states[index(word)] &= !bytes_of(shadow.mask);
        let (place, Range { start, end }) = (index(word), self.spoilt.clone());
        self.spoilt = if start == end {
            place
        } else {
            start.min(place)
        }..end.max(place + 1);
        let unwritten = || Box::new([(Shadow::DEFINED, Stamp::NONE); _]);
        self.stored.get_or_insert_with(unwritten)[place] = (shadow, store);
    }
}

/// Bytes of a word that are their own source. Each half names its first.
fn fresh(word: u32, bytes: u8, source: impl Fn(Address) -> Source) -> Shadow {
    let half = |bytes: u8| {
        let first = Address(word + bytes.trailing_zeros());
        Shadow::new(bits_of(bytes), Origin::new(source(first)))
    };
    half(bytes & 3) | half(bytes & 12)
}

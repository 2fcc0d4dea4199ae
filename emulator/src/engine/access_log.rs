//! The words that workers use while they run out of time order, and how to undo their stores.

use crate::main_pipe::Data;
use crate::memory::Ram;
use crate::state::{Row, lanes_of};
use crate::vector::{Lanes, One};
use crate::{AccessKind, Stream};
use std::cell::{Cell, RefCell};

const WORDS: usize = size_of::<Ram>() / 4;
const PAGE_WORDS: usize = 128;
const PAGE_BYTES: usize = 4 * PAGE_WORDS;
/// In a mark, above a bit for each context that has used the word.
const STORED: u8 = 1 << 7;
/// The marks of a loop are set in pieces of this length, which most strides divide.
const PATTERN: usize = 48;

/// What has been done to a page.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Use {
    None,
    Loaded,
    Stored,
}

/// Who has used which words in the present attempt.
pub(super) struct AccessLog {
    marks: Box<[Cell<u8>; WORDS]>,
    uses: [Cell<Use>; WORDS / PAGE_WORDS],
    used_pages: RefCell<Vec<usize>>,
    /// The pages that have been stored to, as they were before.
    originals: RefCell<Vec<(usize, [u8; PAGE_BYTES])>>,
}

#[inline(always)]
const fn mark(lane: usize, kind: AccessKind) -> u8 {
    1 << (lane & 7)
        | if matches!(kind, AccessKind::Store) {
            STORED
        } else {
            0
        }
}

impl AccessLog {
    pub(super) fn new() -> Self {
        let marks = vec![Cell::new(0); WORDS].into_boxed_slice().try_into();
        Self {
            marks: marks.expect("the vector has this length"),
            uses: [const { Cell::new(Use::None) }; _],
            used_pages: RefCell::default(),
            originals: RefCell::default(),
        }
    }

    /// A worker whose accesses it notes.
    #[inline(always)]
    pub(super) fn track(&self, lane: usize) -> Tracked<'_> {
        Tracked {
            one: One(lane),
            log: self,
        }
    }

    #[inline(always)]
    fn touch(&self, ram: &Ram, page: usize, kind: AccessKind) {
        let wanted = if kind == AccessKind::Store {
            Use::Stored
        } else {
            Use::Loaded
        };
        if self.uses[page].get() < wanted {
            self.open(ram, page, wanted);
        }
    }

    #[cold]
    #[inline(never)]
    fn open(&self, ram: &Ram, page: usize, wanted: Use) {
        if self.uses[page].replace(wanted) == Use::None {
            self.used_pages.borrow_mut().push(page);
        }
        if wanted == Use::Stored {
            self.originals
                .borrow_mut()
                .push((page, ram.as_chunks().0[page]));
        }
    }

    /// Notes an aligned access of `N` words that is about to be made.
    #[inline(always)]
    fn note_words<const N: usize>(&self, ram: &Ram, lane: usize, kind: AccessKind, address: u32) {
        let word = address as usize / 4 % WORDS;
        self.touch(ram, word / PAGE_WORDS, kind);
        for own in &self.marks.as_chunks::<N>().0[word / N] {
            own.set(own.get() | mark(lane, kind));
        }
    }

    #[inline(always)]
    fn note(&self, ram: &Ram, lane: usize, kind: AccessKind, address: u32, size: u32) {
        match size {
            8 => self.note_words::<2>(ram, lane, kind, address),
            16 => self.note_words::<4>(ram, lane, kind, address),
            _ => self.note_words::<1>(ram, lane, kind, address),
        }
    }

    /// Notes an access of some contexts that is about to be made.
    #[inline(always)]
    pub(super) fn note_round(&self, ram: &Ram, members: u8, stream: &Stream) {
        for lane in lanes_of(members) {
            self.note(ram, lane, stream.kind, stream.start[lane], stream.size);
        }
    }

    /// The same in so many passes.
    #[inline(always)]
    pub(super) fn note_passes(&self, ram: &Ram, mut members: u8, stream: &Stream, passes: u32) {
        let &Stream {
            kind, size, stride, ..
        } = stream;
        let (period, words) = (stride as usize / 4, size as usize / 4);
        if words == 0 || stride <= 0 || !PATTERN.is_multiple_of(period) {
            for lane in lanes_of(members) {
                for pass in 0..passes {
                    let address = stream.start[lane].wrapping_add_signed(stride * pass as i32);
                    self.note(ram, lane, kind, address, size);
                }
            }
            return;
        }
        // Workers that take turns within a stride share a pattern.
        while let Some(first) = lanes_of(members)
            .map(|lane| stream.start[lane] as usize / 4)
            .min()
        {
            let mut pattern = [0; PATTERN];
            for lane in lanes_of(members) {
                let offset = stream.start[lane] as usize / 4 - first;
                if offset + words <= period {
                    pattern[offset..][..words]
                        .iter_mut()
                        .for_each(|it| *it |= mark(lane, kind));
                    members &= !(1 << lane);
                }
            }
            for word in period..PATTERN {
                pattern[word] = pattern[word - period];
            }
            let end = (first + period * passes as usize).min(WORDS);
            for page in first / PAGE_WORDS..end.div_ceil(PAGE_WORDS) {
                self.touch(ram, page, kind);
            }
            let (pieces, rest) = self.marks[first..end].as_chunks::<PATTERN>();
            let add = |marks: &[Cell<u8>]| {
                marks
                    .iter()
                    .zip(pattern)
                    .for_each(|(own, new)| own.set(own.get() | new))
            };
            pieces.iter().for_each(|piece| add(piece));
            add(rest);
        }
    }

    fn marks_of(&self, page: usize) -> &[Cell<u8>; PAGE_WORDS] {
        &self.marks.as_chunks().0[page]
    }

    /// Whether the order of issues may matter: contexts shared a word, or stored below `code_end`.
    pub(super) fn has_race(&self, code_end: u32) -> bool {
        self.originals.borrow().iter().any(|&(page, _)| {
            let (marks, code_words) = (
                self.marks_of(page),
                (code_end as usize / 4).saturating_sub(page * PAGE_WORDS),
            );
            let is_shared = |mark: u8| (mark > STORED) & (mark & mark.wrapping_sub(1) != STORED);
            marks
                .iter()
                .fold(false, |any, it| any | is_shared(it.get()))
                || marks.iter().take(code_words).any(|it| it.get() > STORED)
        })
    }

    pub(super) fn undo(&self, ram: &mut Ram) {
        for &(page, bytes) in &*self.originals.borrow() {
            ram.as_chunks_mut().0[page] = bytes;
        }
    }

    /// Forgets the last attempt.
    pub(super) fn begin(&self) {
        for page in self.used_pages.borrow_mut().drain(..) {
            self.uses[page].set(Use::None);
            self.marks_of(page).iter().for_each(|mark| mark.set(0));
        }
        self.originals.borrow_mut().clear();
    }
}

/// One worker, whose accesses go into the log.
#[derive(Clone, Copy)]
pub(super) struct Tracked<'a> {
    one: One,
    log: &'a AccessLog,
}

impl Lanes for Tracked<'_> {
    type V = u32;
    #[inline(always)]
    fn get(self, row: &Row) -> u32 {
        self.one.get(row)
    }
    #[inline(always)]
    fn set(self, row: &mut Row, value: u32) {
        self.one.set(row, value);
    }
    #[inline(always)]
    fn any(self, value: u32) -> bool {
        self.one.any(value)
    }
    #[inline(always)]
    fn first(self, value: u32) -> u32 {
        value
    }
    fn members(self) -> u8 {
        self.one.members()
    }
    fn row(value: u32) -> Row {
        One::row(value)
    }
    #[inline(always)]
    fn note(self, ram: &Ram, kind: AccessKind, address: u32, data: Data) {
        self.log.note(ram, self.one.0, kind, address, data.size());
    }
    #[inline(always)]
    fn load32(self, ram: &Ram, address: u32) -> u32 {
        self.one.load32(ram, address)
    }
    #[inline(always)]
    fn load64(self, ram: &Ram, address: u32) -> [u32; 2] {
        self.one.load64(ram, address)
    }
    #[inline(always)]
    fn store32(self, ram: &mut Ram, address: u32, value: u32) {
        self.one.store32(ram, address, value);
    }
    #[inline(always)]
    fn store64(self, ram: &mut Ram, address: u32, value: [u32; 2]) {
        self.one.store64(ram, address, value);
    }
    #[inline(always)]
    fn crosses(self, _: u32, _: u32) -> bool {
        false
    }
}

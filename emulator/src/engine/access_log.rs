//! The words that workers use while each runs alone.

use crate::memory::{self, Ram};
use crate::state::{ALL_WORKERS, Row};
use crate::vector::{Lanes, One};
use ipu_isa::WORKERS;
use std::cell::{Cell, RefCell};

const WORDS: usize = size_of::<Ram>() / 4;
/// In a mark, above the bits of the workers that used the word.
const STORED: u16 = 1 << WORKERS;
/// The rest of a mark numbers the attempt that it belongs to.
const ATTEMPT: u16 = STORED << 1;

/// Who has used which words in the present attempt, and how to undo its stores.
pub(super) struct AccessLog {
    marks: Box<[Cell<u16>; WORDS]>,
    attempt: Cell<u16>,
    raced: Cell<bool>,
    undo: RefCell<Vec<(u32, [u8; 4])>>,
}

impl AccessLog {
    pub(super) fn new() -> Self {
        let marks = vec![Cell::new(0); WORDS].into_boxed_slice().try_into();
        Self {
            marks: marks.expect("the vector has this length"),
            attempt: Cell::new(0),
            raced: Cell::new(false),
            undo: RefCell::default(),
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

    /// Whether the order of issues may matter: workers shared a word, or stored below `code_end`.
    pub(super) fn has_race(&self, code_end: u32) -> bool {
        let undo = self.undo.borrow();
        self.raced.get() || undo.iter().any(|&(address, _)| address < code_end)
    }

    pub(super) fn undo(&self, ram: &mut Ram) {
        for &(address, bytes) in self.undo.borrow().iter().rev() {
            memory::store(ram, address, bytes);
        }
    }

    pub(super) fn begin(&self) {
        self.attempt.set(self.attempt.get().wrapping_add(ATTEMPT));
        if self.attempt.get() == 0 {
            self.marks.iter().for_each(|mark| mark.set(0));
        }
        self.raced.set(false);
        self.undo.borrow_mut().clear();
    }
}

/// One worker, whose accesses go into the log.
#[derive(Clone, Copy)]
pub(super) struct Tracked<'a> {
    one: One,
    log: &'a AccessLog,
}

impl Tracked<'_> {
    pub(super) const fn lane(self) -> usize {
        self.one.0
    }

    /// Notes so many words from an address on, which are about to be loaded or stored.
    #[inline(always)]
    pub(super) fn note(self, ram: &Ram, address: u32, words: usize, stores: bool) {
        let (first, attempt) = (address as usize / 4 % WORDS, self.log.attempt.get());
        let (own, mut raced) = (1 << self.one.0, false);
        let (others, stored) = (
            u16::from(ALL_WORKERS) & !own,
            if stores { STORED } else { 0 },
        );
        for mark in &self.log.marks[first..][..words] {
            let earlier = if mark.get() ^ attempt < ATTEMPT {
                mark.get()
            } else {
                attempt
            };
            let used = earlier | stored;
            mark.set(used | own);
            raced |= (used & STORED != 0) & (used & others != 0);
        }
        if raced {
            self.log.raced.set(true);
        }
        if stores {
            let old = ram.as_chunks().0[first..][..words].iter().enumerate();
            let old = old.map(|(word, &bytes)| (address + 4 * word as u32, bytes));
            self.log.undo.borrow_mut().extend(old);
        }
    }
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
    fn lane(value: u32, _: usize) -> u32 {
        value
    }
    #[inline(always)]
    fn load32(self, ram: &Ram, address: u32) -> u32 {
        self.note(ram, address, 1, false);
        self.one.load32(ram, address)
    }
    #[inline(always)]
    fn load64(self, ram: &Ram, address: u32) -> [u32; 2] {
        self.note(ram, address, 2, false);
        self.one.load64(ram, address)
    }
    #[inline(never)]
    fn store32(self, ram: &mut Ram, address: u32, value: u32) {
        self.note(ram, address, 1, true);
        self.one.store32(ram, address, value);
    }
    #[inline(never)]
    fn store64(self, ram: &mut Ram, address: u32, value: [u32; 2]) {
        self.note(ram, address, 2, true);
        self.one.store64(ram, address, value);
    }
    #[inline(always)]
    fn crosses(self, _: u32, _: u32) -> bool {
        false
    }
}

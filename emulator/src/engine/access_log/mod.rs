//! The words that workers use while they run out of time order, and how to undo their stores.
//!
//! A group's accesses are only recorded as it runs. At the end, those that reach a page which was
//! stored to leave marks on their words. A worker alone leaves its marks at once.

mod marks;
mod order;

use crate::main_pipe::Data;
use crate::memory::Ram;
use crate::state::{Core, END_OF_TIME, Row, lanes_of};
use crate::vector::{Lanes, One};
use crate::{AccessKind, Stream};
use ipu_isa::WORKERS;
use marks::{Marks, PAGE_WORDS, WORDS};
use order::Record;
use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;

const PAGE_BYTES: usize = 4 * PAGE_WORDS;
/// With more shared words, their order is not looked into.
const MOST_SHARED: usize = 128;

/// What has been done to a page.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum PageUse {
    None,
    Marked,
    Stored,
}

/// Who has used which words in the present attempt.
pub(super) struct AccessLog {
    marks: RefCell<Marks>,
    uses: [Cell<PageUse>; WORDS / PAGE_WORDS],
    used_pages: RefCell<Vec<usize>>,
    /// The pages that have been stored to, as they were before.
    originals: RefCell<Vec<(usize, [u8; PAGE_BYTES])>>,
    /// All accesses, unless some `are_untimed`.
    records: RefCell<Vec<Record>>,
    are_untimed: Cell<bool>,
    /// The earliest and the latest `next` cycle of the contexts that are running.
    clock: Cell<[u64; 2]>,
}

#[inline(always)]
const fn page_of(address: u32) -> usize {
    address as usize / 4 % WORDS / PAGE_WORDS
}

fn pages_of(record: &Record, lane: usize) -> RangeInclusive<usize> {
    let [lowest, highest] = record.ends(lane);
    page_of(lowest)..=page_of(highest)
}

impl AccessLog {
    pub(super) fn new() -> Self {
        Self {
            marks: RefCell::new(Marks::new()),
            uses: [const { Cell::new(PageUse::None) }; _],
            used_pages: RefCell::default(),
            originals: RefCell::default(),
            records: RefCell::default(),
            are_untimed: Cell::new(false),
            clock: Cell::new([0; 2]),
        }
    }

    /// Forgets the last attempt.
    pub(super) fn begin(&self) {
        for page in self.used_pages.borrow_mut().drain(..) {
            self.uses[page].set(PageUse::None);
            self.marks.borrow_mut().clear(page);
        }
        self.originals.borrow_mut().clear();
        self.records.borrow_mut().clear();
        self.are_untimed.set(false);
    }

    /// These workers are about to run, or their `next` cycles have changed.
    pub(super) fn set_clock(&self, core: &Core, members: u8) {
        let cycles = lanes_of(members).map(|lane| core.next[lane]);
        self.clock
            .set(cycles.fold([u64::MAX, 0], |[first, last], it| {
                [first.min(it), last.max(it)]
            }));
    }

    /// Accesses follow whose cycles are not known.
    pub(super) fn stop_clock(&self) {
        self.clock.set([0, END_OF_TIME]);
    }

    /// A worker is about to run whose accesses leave marks, but no records.
    pub(super) fn expect_tracked(&self) {
        self.are_untimed.set(true);
    }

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
            PageUse::Stored
        } else {
            PageUse::Marked
        };
        if self.uses[page].get() < wanted {
            self.open(ram, page, wanted);
        }
    }

    #[cold]
    #[inline(never)]
    fn open(&self, ram: &Ram, page: usize, wanted: PageUse) {
        if self.uses[page].replace(wanted) == PageUse::None {
            self.used_pages.borrow_mut().push(page);
        }
        if wanted == PageUse::Stored {
            self.originals
                .borrow_mut()
                .push((page, ram.as_chunks().0[page]));
        }
    }

    #[inline(always)]
    fn record(
        &self,
        members: u8,
        stream: &Stream,
        elapsed: u64,
        [passes, period]: [u16; 2],
    ) -> Record {
        let [earliest, latest] = self.clock.get();
        Record {
            start: stream.start.0,
            cycles: [earliest + elapsed, latest + elapsed],
            stride: stream.stride,
            passes,
            period,
            size: stream.size as u8,
            kind: stream.kind,
            members,
        }
    }

    /// Notes an access that some contexts are about to make, `elapsed` cycles after the clock.
    #[inline(always)]
    pub(super) fn note_round(&self, ram: &Ram, members: u8, stream: &Stream, elapsed: u64) {
        self.records
            .borrow_mut()
            .push(self.record(members, stream, elapsed, [1, 0]));
        if stream.kind == AccessKind::Store {
            for lane in (0..WORKERS).filter(|lane| members >> lane & 1 != 0) {
                self.touch(ram, page_of(stream.start[lane]), AccessKind::Store);
            }
        }
    }

    /// The same in so many passes of so many cycles.
    pub(super) fn note_passes(
        &self,
        ram: &Ram,
        members: u8,
        stream: &Stream,
        elapsed: u64,
        passes: [u16; 2],
    ) {
        let record = self.record(members, stream, elapsed, passes);
        if stream.kind == AccessKind::Store {
            for page in lanes_of(members).flat_map(|lane| pages_of(&record, lane)) {
                self.touch(ram, page, AccessKind::Store);
            }
        }
        self.records.borrow_mut().push(record);
    }

    #[inline(always)]
    fn is_stored(&self, page: usize) -> bool {
        self.uses[page].get() == PageUse::Stored
    }

    /// Whether the order of emulation may have mattered: contexts shared a word out of time order,
    /// or stored below `code_end`.
    pub(super) fn has_race(&self, ram: &Ram, code_end: u32) -> bool {
        let (records, marks) = (self.records.borrow(), &mut *self.marks.borrow_mut());
        for record in records.iter() {
            let mut near = 0;
            if record.period == 0 {
                for lane in 0..=WORKERS {
                    near |= u8::from(self.is_stored(page_of(record.start[lane]))) << lane;
                }
                for lane in lanes_of(near & record.members) {
                    marks.add(lane, record.kind, record.start[lane], record.size.into());
                }
                continue;
            }
            for lane in lanes_of(record.members) {
                if pages_of(record, lane).any(|page| self.is_stored(page)) {
                    near |= 1 << lane;
                    pages_of(record, lane).for_each(|page| self.touch(ram, page, AccessKind::Load));
                }
            }
            marks.add_passes(record, near);
        }
        let mut shared = Vec::new();
        for &(page, _) in &*self.originals.borrow() {
            if marks.is_stored_below(page, code_end) {
                return true;
            }
            marks.list_shared(page, &mut shared);
        }
        let is_harmless = || {
            !self.are_untimed.get()
                && shared.len() <= MOST_SHARED
                && order::is_kept(&records, &shared, |it| marks.is_shared(it))
        };
        !(shared.is_empty() || is_harmless())
    }

    pub(super) fn undo(&self, ram: &mut Ram) {
        for &(page, bytes) in &*self.originals.borrow() {
            ram.as_chunks_mut().0[page] = bytes;
        }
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
        self.log.touch(ram, page_of(address), kind);
        self.log
            .marks
            .borrow_mut()
            .add(self.one.0, kind, address, data.size());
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

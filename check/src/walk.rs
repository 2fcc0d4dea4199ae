//! The accesses of one instruction over many passes of a loop, and the words that they touch.

use std::ops::Range;

use crate::pages::END;

/// The words in a page of [`Flags`].
pub(crate) const PAGE_WORDS: usize = 256;
pub(crate) const PAGE_BYTES: u32 = 4 * PAGE_WORDS as u32;
pub(crate) const PAGES: usize = (END / PAGE_BYTES) as usize;

/// A word's place in its page.
#[inline(always)]
pub(crate) const fn place(address: u32) -> usize {
    address as usize / 4 % PAGE_WORDS
}

/// A byte of flags for each word of a page.
pub(crate) type Page = [u8; PAGE_WORDS];

/// Those of up to four words, so that one operation serves them all.
#[inline(always)]
fn pack<const WORDS: usize>(flags: [u8; WORDS]) -> u32 {
    let mut bytes = [0; 4];
    bytes[..WORDS].copy_from_slice(&flags);
    u32::from_le_bytes(bytes)
}

#[inline(always)]
fn words_have<const WORDS: usize>(page: &Page, address: u32, flags: u8) -> bool {
    let words = page.as_chunks::<WORDS>().0[place(address) / WORDS];
    !pack(words) & pack([flags; WORDS]) == 0
}

#[inline(always)]
fn raise_words<const WORDS: usize>(page: &mut Page, address: u32, flags: u8) {
    let words = &mut page.as_chunks_mut::<WORDS>().0[place(address) / WORDS];
    let raised = pack(*words) | pack([flags; WORDS]);
    words.copy_from_slice(&raised.to_le_bytes()[..WORDS]);
}

/// Whether all the words of an aligned access have these flags.
#[inline(always)]
pub(crate) fn has(page: &Page, address: u32, size: u32, flags: u8) -> bool {
    match size {
        16 => words_have::<4>(page, address, flags),
        8 => words_have::<2>(page, address, flags),
        _ => words_have::<1>(page, address, flags),
    }
}

/// Gives them these flags.
#[inline(always)]
pub(crate) fn raise(page: &mut Page, address: u32, size: u32, flags: u8) {
    match size {
        16 => raise_words::<4>(page, address, flags),
        8 => raise_words::<2>(page, address, flags),
        _ => raise_words::<1>(page, address, flags),
    }
}

/// A byte of flags for each word of memory.
pub(crate) trait Flags {
    /// The page that holds an address.
    fn flags(&mut self, address: u32) -> &mut Page;
}

/// The words that a range touches, a page at a time: an address in the page, and their places.
#[inline]
pub(crate) fn pages(range: Range<u32>) -> impl Iterator<Item = (u32, Range<usize>)> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let first = (start < range.end).then_some(start)?;
        start = range.end.min((first | (PAGE_BYTES - 1)) + 1);
        Some((first, place(first)..place(start - 1) + 1))
    })
}

/// Aligned accesses at a fixed stride. There is at least one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Walk {
    pub(crate) start: u32,
    pub(crate) stride: i32,
    pub(crate) size: u32,
    pub(crate) count: u32,
}

impl Walk {
    #[inline]
    fn address(self, index: u32) -> u32 {
        (self.start).wrapping_add(index.wrapping_mul(self.stride.cast_unsigned()))
    }

    /// From its lowest byte to its highest.
    #[inline]
    pub(crate) fn hull(self) -> Range<u32> {
        let last = self.address(self.count - 1);
        self.start.min(last)..self.start.max(last) + self.size
    }

    /// How many accesses it makes before it leaves a range, which has the first.
    #[inline]
    pub(crate) fn within(self, range: Range<u32>) -> u32 {
        let room = match self.stride {
            ..0 => self.start - range.start,
            _ => range.end - self.size - self.start,
        };
        let step = self.stride.unsigned_abs();
        match u64::from(step) * u64::from(self.count - 1) <= room.into() {
            true => self.count,
            false => room / step + 1,
        }
    }

    /// How many it makes before the first whose address fails a test.
    pub(crate) fn leading(self, test: impl Fn(u32) -> bool) -> u32 {
        let failed = (0..self.count).find(|&index| !test(self.address(index)));
        failed.unwrap_or(self.count)
    }

    /// Raises flags of all its words.
    #[inline]
    pub(crate) fn raise(self, table: &mut impl Flags, flags: u8) {
        match self.size {
            _ if self.stride.unsigned_abs() <= self.size.max(4) => {
                for (address, places) in pages(self.hull()) {
                    let bytes = &mut table.flags(address)[places];
                    bytes.iter_mut().for_each(|byte| *byte |= flags);
                }
            }
            16 => self.raise_each::<4>(table, flags),
            8 => self.raise_each::<2>(table, flags),
            _ => self.raise_each::<1>(table, flags),
        }
    }

    fn raise_each<const WORDS: usize>(self, table: &mut impl Flags, flags: u8) {
        let (hull, step) = (self.hull(), self.stride.unsigned_abs());
        let mut address = hull.start;
        while address < hull.end {
            let end = hull.end.min((address | (PAGE_BYTES - 1)) + 1);
            let page = table.flags(address);
            while address < end {
                raise_words::<WORDS>(page, address, flags);
                address = address.wrapping_add(step);
            }
        }
    }
}

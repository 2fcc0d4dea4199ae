//! For each word of memory, the contexts that have used it, and whether any has stored to it.

use super::order::Record;
use crate::AccessKind;
use crate::memory::Ram;
use crate::state::lanes_of;

pub(super) const WORDS: usize = size_of::<Ram>() / 4;
pub(super) const PAGE_WORDS: usize = 128;
/// In a mark, above a bit for each context.
const STORED: u8 = 1 << 7;
/// The marks of a loop are set in pieces of this length, which most strides divide.
const PATTERN: usize = 48;

pub(super) struct Marks(Box<[u8; WORDS]>);

#[inline(always)]
const fn mark(lane: usize, kind: AccessKind) -> u8 {
    1 << (lane & 7)
        | if matches!(kind, AccessKind::Store) {
            STORED
        } else {
            0
        }
}

#[inline(always)]
const fn is_shared(mark: u8) -> bool {
    (mark > STORED) & (mark & mark.wrapping_sub(1) != STORED)
}

impl Marks {
    pub(super) fn new() -> Self {
        Self(
            vec![0; WORDS]
                .try_into()
                .expect("the vector has this length"),
        )
    }

    fn page(&self, page: usize) -> &[u8; PAGE_WORDS] {
        &self.0.as_chunks().0[page]
    }

    pub(super) fn clear(&mut self, page: usize) {
        self.0.as_chunks_mut().0[page] = [0; PAGE_WORDS];
    }

    #[inline(always)]
    fn add_words<const N: usize>(&mut self, address: u32, mark: u8) {
        for own in &mut self.0.as_chunks_mut::<N>().0[address as usize / 4 % WORDS / N] {
            *own |= mark;
        }
    }

    /// Marks the words of an aligned access.
    #[inline(always)]
    pub(super) fn add(&mut self, lane: usize, kind: AccessKind, address: u32, size: u32) {
        match size {
            8 => self.add_words::<2>(address, mark(lane, kind)),
            16 => self.add_words::<4>(address, mark(lane, kind)),
            _ => self.add_words::<1>(address, mark(lane, kind)),
        }
    }

    /// Marks the words that some of its members use in all passes of a loop.
    pub(super) fn add_passes(&mut self, record: &Record, mut members: u8) {
        let (pitch, words) = (record.stride as usize / 4, usize::from(record.size) / 4);
        let (passes, word) = (usize::from(record.passes), |lane: usize| {
            record.start[lane] as usize / 4
        });
        if words != 0 && pitch == words {
            for lane in lanes_of(members) {
                let marks = &mut self.0[word(lane)..][..words * passes];
                marks
                    .iter_mut()
                    .for_each(|own| *own |= mark(lane, record.kind));
            }
        } else if passes < PATTERN
            || words == 0
            || record.stride <= 0
            || !PATTERN.is_multiple_of(pitch)
        {
            for lane in lanes_of(members) {
                for pass in 0..passes as i32 {
                    let address = record.start[lane].wrapping_add_signed(record.stride * pass);
                    self.add(lane, record.kind, address, record.size.into());
                }
            }
        } else {
            // Workers that take turns within a stride share a pattern.
            while let Some(first) = lanes_of(members).map(word).min() {
                let mut pattern = [0; PATTERN];
                for lane in lanes_of(members).filter(|&lane| word(lane) - first + words <= pitch) {
                    let own = &mut pattern[word(lane) - first..][..words];
                    own.iter_mut().for_each(|it| *it |= mark(lane, record.kind));
                    members &= !(1 << lane);
                }
                for start in (pitch..PATTERN).step_by(pitch) {
                    pattern.copy_within(..pitch, start);
                }
                let end = (first + pitch * passes).min(WORDS);
                let (pieces, rest) = self.0[first..end].as_chunks_mut::<PATTERN>();
                for piece in pieces {
                    *piece = std::array::from_fn(|index| piece[index] | pattern[index]);
                }
                rest.iter_mut()
                    .zip(pattern)
                    .for_each(|(own, new)| *own |= new);
            }
        }
    }

    /// Whether a word has two users, and a store.
    pub(super) fn is_shared(&self, address: u32) -> bool {
        is_shared(self.0[address as usize / 4 % WORDS])
    }

    /// Adds the addresses of such words in a page.
    pub(super) fn list_shared(&self, page: usize, addresses: &mut Vec<u32>) {
        const PIECE: usize = 32;
        for (first, marks) in (page * PAGE_WORDS..)
            .step_by(PIECE)
            .zip(self.page(page).as_chunks::<PIECE>().0)
        {
            if marks
                .iter()
                .fold(0, |any, &it| any | u8::from(is_shared(it)))
                != 0
            {
                let words = (first..).zip(marks).filter(|it| is_shared(*it.1));
                addresses.extend(words.map(|it| 4 * it.0 as u32));
            }
        }
    }

    pub(super) fn is_stored_below(&self, page: usize, address: u32) -> bool {
        let words = (address as usize / 4).saturating_sub(page * PAGE_WORDS);
        self.page(page)
            .iter()
            .take(words)
            .any(|&mark| mark > STORED)
    }
}

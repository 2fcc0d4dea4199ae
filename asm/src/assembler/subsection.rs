//! Subsections: parts of a section that are filled in any order, and joined by their numbers.

use std::mem::{replace, swap};

use foldhash::HashMap;

use super::section::{Draft, Row, Sections};
use crate::object::RegisterName;

/// Where each subsection started in the pass before, by the index of its section and its number.
pub(super) type Starts = HashMap<(usize, u32), u32>;

/// A subsection that is not being filled.
#[derive(Default)]
pub(super) struct Subsection {
    start: u32,
    bytes: Vec<u8>,
    rows: Vec<Row>,
    register_names: Vec<RegisterName>,
}

impl Draft {
    /// Makes a subsection the one that is being filled. A new one is taken to begin at `start`.
    pub(super) fn resume(&mut self, number: u32, start: u32) {
        if number != self.subsection {
            let mut part = self.parked.remove(&number).unwrap_or_default();
            part.start = start;
            self.exchange(&mut part);
            self.parked
                .insert(replace(&mut self.subsection, number), part);
        }
    }

    fn exchange(&mut self, part: &mut Subsection) {
        swap(&mut self.start, &mut part.start);
        swap(&mut self.section.bytes, &mut part.bytes);
        swap(&mut self.rows, &mut part.rows);
        swap(&mut self.section.register_names, &mut part.register_names);
    }
}

impl Sections {
    /// Puts each section together. Returns whether a subsection starts elsewhere than was assumed.
    pub(super) fn join(&mut self, starts: &mut Starts) -> bool {
        let mut has_moved = false;
        for (index, draft) in self.drafts.iter_mut().enumerate() {
            draft.resume(0, 0);
            for (number, part) in std::mem::take(&mut draft.parked) {
                let start = draft.section.bytes.len() as u32;
                starts.insert((index, number), start);
                has_moved |= start != part.start;
                draft.section.bytes.extend(part.bytes);
                draft.rows.extend(part.rows);
                draft.section.register_names.extend(part.register_names);
            }
        }
        has_moved
    }
}

//! Finding elements that one step both writes and uses otherwise.

use super::effect::Effect;
use super::storage::{BufferId, Segment, Storage};
use crate::Error;
use foldhash::HashSet;

/// Bytes of a buffer that a user of a step reads or writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    buffer: BufferId,
    start: u32,
    end: u32,
    user: usize,
    writes: bool,
}

/// A byte that one user writes, and that is written again or read by another.
pub(super) struct Overlap {
    buffer: BufferId,
    offset: u32,
    writer: usize,
    other: usize,
    pub(super) both_write: bool,
}

/// What the users of one step touch.
#[derive(Default)]
pub(super) struct Footprint {
    written: Vec<Span>,
    read: Vec<(Segment, u32, usize)>,
}

fn spans(segment: Segment, size: u32, user: usize, writes: bool) -> impl Iterator<Item = Span> {
    let (count, bytes) = match segment.stride {
        _ if segment.is_dense(size) => (1, segment.len * size),
        // Two stand for any number of repeats.
        0 => (2, size),
        _ => (segment.len, size),
    };
    let starts = (0..count).map(move |index| segment.offset + index * segment.stride);
    starts.map(move |start| Span {
        buffer: segment.buffer,
        start,
        end: start + bytes,
        user,
        writes,
    })
}

impl Footprint {
    pub(super) fn add(&mut self, segments: &[Segment], size: u32, user: usize, writes: bool) {
        if writes {
            // Strided segments that lie side by side, as in a transposition, are one of wider elements.
            let is_beside = |a: &Segment, b: &Segment| {
                !a.is_dense(size)
                    && (a.buffer, a.offset + size, a.stride, a.len)
                        == (b.buffer, b.offset, b.stride, b.len)
            };
            let widened = |run: &[Segment]| spans(run[0], size * run.len() as u32, user, true);
            self.written
                .extend(segments.chunk_by(is_beside).flat_map(widened));
        } else {
            self.read
                .extend(segments.iter().map(|&segment| (segment, size, user)));
        }
    }

    /// Adds its writes to an effect.
    pub(super) fn fill(&self, effect: &mut Effect) {
        for spans in self
            .written
            .chunk_by(|a, b| a.buffer == b.buffer && a.end == b.start)
        {
            effect.write(spans[0].buffer, spans[0].start..spans[spans.len() - 1].end);
        }
    }

    /// A byte written twice or, failing that, one that is written by one user and read by another.
    pub(super) fn overlap(&mut self) -> Option<Overlap> {
        self.written.sort_unstable();
        let found = |writer: &Span, other: &Span| Overlap {
            buffer: writer.buffer,
            offset: writer.start.max(other.start),
            writer: writer.user,
            other: other.user,
            both_write: other.writes,
        };
        if let Some(pair) = self
            .written
            .windows(2)
            .find(|pair| pair[0].buffer == pair[1].buffer && pair[1].start < pair[0].end)
        {
            return Some(found(&pair[0], &pair[1]));
        }
        let buffers: HashSet<BufferId> = self.written.iter().map(|span| span.buffer).collect();
        let read = self
            .read
            .iter()
            .filter(|(segment, ..)| buffers.contains(&segment.buffer));
        read.flat_map(|&(segment, size, user)| spans(segment, size, user, false))
            .find_map(|read| {
                let first = self
                    .written
                    .partition_point(|span| (span.buffer, span.end) <= (read.buffer, read.start));
                let mut met = self.written[first..]
                    .iter()
                    .take_while(|span| span.buffer == read.buffer && span.start < read.end);
                met.find(|span| span.user != read.user)
                    .map(|writer| found(writer, &read))
            })
    }
}

impl Overlap {
    pub(super) fn into_error(self, storage: &Storage, describe: impl Fn(usize) -> String) -> Error {
        let (tensor, element) = storage
            .owner(self.buffer)
            .map_or((String::new(), 0), |variable| {
                let pieces = variable
                    .pieces
                    .iter()
                    .filter(|piece| piece.buffer == self.buffer && piece.offset <= self.offset);
                let element = pieces.map(|piece| {
                    piece.elements.start + ((self.offset - piece.offset) / variable.size) as usize
                });
                (variable.name.clone(), { element }.next_back().unwrap_or(0))
            });
        Error::Overlap {
            tensor,
            element,
            tile: storage.buffer(self.buffer).tile,
            writer: describe(self.writer).into(),
            other: describe(self.other).into(),
            both_write: self.both_write,
        }
    }
}

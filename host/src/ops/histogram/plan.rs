//! Choosing, by their costs, the vertices that count one tile's data.

use crate::{Cycles, Region, Result, Scalar, Target, Tensor};
use ipu_kernels::{Histogram, HistogramKind};
use std::ops::Range;

const WORKERS: usize = 6;
/// The supervisor takes about this long to start a vertex.
const LAUNCH_CYCLES: u64 = 22;
/// Scattered data are gathered in passes, each of at most a tile's memory divided by this.
const PASSES_IN_MEMORY: usize = 16;
/// What a worker should count at most: well within the integers that a float holds.
const MOST_ELEMENTS: usize = 1 << 23;
/// Starting a region costs a worker about as much as this many vectors.
const REGION_VECTORS: usize = 6;

/// One vertex.
pub(super) struct Task {
    /// Which compute set it belongs to.
    pub(super) pass: usize,
    pub(super) kind: HistogramKind,
    /// Its regions: one, unless the kind takes a list.
    pub(super) data: Vec<Tensor>,
}

/// A dense region by its index, and the places of a part of it.
type Part = (usize, Range<usize>);

pub(super) struct Planner<'a> {
    pub(super) target: Target,
    pub(super) kernels: Histogram,
    /// The flat input.
    pub(super) input: &'a Tensor,
    /// The most words of scratch for a vertex, unless even the least is more.
    pub(super) scratch: usize,
}

impl Planner<'_> {
    /// The vertices for the regions of one tile.
    pub(super) fn tasks(&self, regions: &[Region]) -> Result<Vec<Task>> {
        let places: Option<Vec<_>> = regions.iter().map(|region| region.dense.clone()).collect();
        let Some(places) = places else {
            return self.gathered(regions);
        };
        if let [place] = &places[..] {
            return Ok(vec![self.whole(0, &regions[0].ranges, place.clone())?]);
        }
        let shares = self.shares(&places);
        if self.gathered_cycles(&places) < self.shared_cycles(&shares) {
            return self.gathered(regions);
        }
        let view = |(index, part): Part| {
            let (region, start) = (
                self.input.select(&regions[index].ranges)?,
                places[index].start,
            );
            region.slice(0, part.start - start..part.end - start)
        };
        let task = |share: Vec<Part>| {
            Ok(Task {
                pass: 0,
                kind: HistogramKind::Regions,
                data: share.into_iter().map(view).collect::<Result<_>>()?,
            })
        };
        shares.into_iter().map(task).collect()
    }

    /// The quickest kind for a single region that has room, and its cycles.
    fn quickest(&self, place: Range<usize>) -> (HistogramKind, Cycles) {
        let search = |rows| HistogramKind::BySearch { rows };
        let fits = |&kind: &HistogramKind| self.kernels.scratch(kind) <= Some(self.scratch);
        let roomy = (2..=WORKERS).map(search).chain([HistogramKind::ByData]);
        let kinds = [HistogramKind::ByLimit, search(1)].into_iter();
        (kinds.chain(roomy.filter(fits)))
            .map(|kind| (kind, self.kernels.cycles(kind, Some(place.clone()))))
            .min_by_key(|&(_, cycles)| cycles)
            .expect("two kinds are always possible")
    }

    fn whole(&self, pass: usize, ranges: &[Range<usize>], place: Range<usize>) -> Result<Task> {
        Ok(Task {
            pass,
            kind: self.quickest(place).0,
            data: vec![self.input.select(ranges)?],
        })
    }

    /// The most elements that one pass gathers.
    fn pass_len(&self) -> usize {
        let bytes = self.target.memory_bytes() as usize / PASSES_IN_MEMORY;
        bytes / self.input.scalar().size() as usize
    }

    /// One vertex for each pass. The compiler gathers its data, and reuses that memory in the next.
    fn gathered(&self, regions: &[Region]) -> Result<Vec<Task>> {
        let (most, mut tasks) = (self.pass_len(), Vec::new());
        let (mut ranges, mut len) = (Vec::<Range<usize>>::new(), 0);
        for mut range in regions.iter().flat_map(|region| region.ranges.clone()) {
            while !range.is_empty() {
                if len == most {
                    tasks.push(self.whole(tasks.len(), &ranges, 0..len)?);
                    (ranges, len) = (Vec::new(), 0);
                }
                let end = range.end.min(range.start + most - len);
                match ranges.last_mut() {
                    Some(last) if last.end == range.start => last.end = end,
                    _ => ranges.push(range.start..end),
                }
                len += end - range.start;
                range.start = end;
            }
        }
        tasks.push(self.whole(tasks.len(), &ranges, 0..len)?);
        Ok(tasks)
    }

    /// About the cycles of [`Self::gathered`], with the costs of the runtime's copies: 10 slots for
    /// a row and 2 for a word, over six workers, and 21 of one worker for a half that is left over.
    fn gathered_cycles(&self, places: &[Range<usize>]) -> u64 {
        let copy = |place: &Range<usize>| match self.input.scalar() {
            Scalar::F16 => 10 + place.len() + place.len() % 2 * 21 * WORKERS,
            _ => 10 + 2 * place.len(),
        };
        let len: usize = places.iter().map(Range::len).sum();
        let passes = (0..len).step_by(self.pass_len());
        let count = |start| self.quickest(0..self.pass_len().min(len - start)).1.0;
        let counts: u64 = passes.map(|start| 4 * LAUNCH_CYCLES + count(start)).sum();
        counts + places.iter().map(copy).sum::<usize>() as u64
    }

    /// Deals dense regions out in shares of about equal cost, and cuts them only between vectors.
    fn shares(&self, places: &[Range<usize>]) -> Vec<Vec<Part>> {
        let (lanes, len) = (
            self.kernels.lanes(),
            places.iter().map(Range::len).sum::<usize>(),
        );
        let (start_up, count) = (
            REGION_VECTORS * lanes,
            len.div_ceil(MOST_ELEMENTS).max(WORKERS),
        );
        let quota = (len + places.len() * start_up).div_ceil(count) + start_up;
        let (mut shares, mut share, mut room) = (Vec::new(), Vec::new(), quota);
        for (index, mut place) in places.iter().cloned().enumerate() {
            while !place.is_empty() {
                if room <= start_up {
                    shares.push(std::mem::take(&mut share));
                    // The last share takes all that is left.
                    room = if shares.len() + 1 == count {
                        count * quota
                    } else {
                        quota
                    };
                }
                let end = (place.start + room - start_up)
                    .next_multiple_of(lanes)
                    .min(place.end);
                room = room.saturating_sub(start_up + end - place.start);
                share.push((index, place.start..end));
                place.start = end;
            }
        }
        shares.push(share);
        shares
    }

    /// About the cycles of a worker vertex for each share.
    fn shared_cycles(&self, shares: &[Vec<Part>]) -> u64 {
        let cycles = shares.iter().zip(0..).map(|(share, earlier)| {
            let places = share.iter().map(|(_, place)| place.clone());
            earlier * LAUNCH_CYCLES + self.kernels.cycles(HistogramKind::Regions, places).0
        });
        cycles.fold(0, u64::max) * shares.len().div_ceil(WORKERS) as u64
    }
}

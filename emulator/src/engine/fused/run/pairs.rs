//! Columns of pairs, for a loop that treats both words alike and goes straight through memory. A
//! column has a part for each worker, and a loaded one stays where it is.

use super::{Column, Job, Layout, Outputs, Place, Task};
use crate::engine::fused::Plan;
use crate::engine::fused::pairing::{self, Twins};
use crate::engine::fused::schedule::{MOST_LAG, PAIR_COLUMNS};
use crate::engine::ordinary::Watch;
use crate::memory::Ram;
use crate::state::{Row, lanes_of};
use crate::vector::{Lanes, Simd, Wide};
use ipu_isa::WORKERS;
use std::array::from_fn;
use std::marker::PhantomData;

/// The room before a worker's part of a column.
const HEAD: usize = 8 * MOST_LAG as usize;
/// From one part to the next. A power of two would crowd the parts in the host's cache.
const PART: usize = 8 * Plan::MOST_PASSES as usize + HEAD;
/// The bytes of a column that is not in memory, and where its parts start.
const LENGTH: usize = WORKERS * PART;
const PARTS: Row = {
    let part = PART as u32;
    Row([0, part, 2 * part, 3 * part, 4 * part, 5 * part, 0, 0])
};
/// So many vectors of a part are worked on at once.
const BLOCK: usize = 4;

pub(super) struct Pairs<'a, 'b, W, L> {
    job: &'a mut Job<'b, W>,
    twins: Twins,
    /// One bit for each column that is in memory.
    in_memory: u64,
    /// One bit for each column whose passes are all alike. It has only the first vector of each part.
    repeated: u64,
    vectors: PhantomData<L>,
}

/// Each worker's part of a column.
#[derive(Clone, Copy, Default)]
struct Parts {
    in_memory: bool,
    /// The bits of an offset that count: all, or none if the column is repeated.
    offset_mask: usize,
    starts: Row,
}

impl Parts {
    #[inline(always)]
    fn of<'a>(&self, lane: usize, ram: &'a Ram, columns: &'a Ram) -> &'a [u8; PART] {
        let bytes = if self.in_memory { ram } else { columns };
        let start = self.starts[lane] as usize;
        (bytes[start..start + PART].try_into()).expect("the range has this length")
    }
}

#[inline(always)]
fn part(bytes: &mut Ram, start: usize) -> &mut [u8; PART] {
    ((&mut bytes[start..start + PART]).try_into()).expect("the range has this length")
}

#[inline(always)]
const fn bit(column: Column) -> u64 {
    1 << (column.number % PAIR_COLUMNS)
}

/// Where a column begins.
#[inline(always)]
const fn start(column: Column) -> usize {
    column.number as usize * LENGTH + (HEAD as u8).wrapping_sub(column.lag.wrapping_mul(8)) as usize
}

/// A part of a column that is not in memory.
#[inline(always)]
fn own(columns: &mut Ram, column: Column, lane: usize) -> &mut [u8; PART] {
    part(columns, start(column) + lane * PART)
}

/// The offsets of the vectors in so many bytes, block by block. The last ones overlap, if they must.
/// The bounds never bite, but spare the loops their checks.
#[inline(always)]
fn blocks<L: Simd>(bytes: usize, room: usize) -> impl Iterator<Item = [usize; BLOCK]> {
    let size = 4 * L::LANES;
    let (last, mut first) = (bytes.clamp(size, room) - size, 0);
    std::iter::from_fn(move || {
        let block = (first < bytes).then(|| from_fn(|index| (first + index * size).min(last)))?;
        first += BLOCK * size;
        Some(block)
    })
}

impl<'a, 'b, W: Wide, L: Simd> Pairs<'a, 'b, W, L> {
    #[inline(always)]
    pub(super) fn new(job: &'a mut Job<'b, W>, twins: Twins) -> Self {
        Self {
            job,
            twins,
            in_memory: 0,
            repeated: 0,
            vectors: PhantomData,
        }
    }

    /// A column that is in memory keeps only where its parts start.
    #[inline(always)]
    fn place_in_memory(&mut self, column: Column, starts: W) {
        self.in_memory |= bit(column);
        starts.write(own(self.job.columns, column, 0));
    }

    #[inline(always)]
    fn parts(&mut self, column: Column) -> Parts {
        let in_memory = self.in_memory & bit(column) != 0;
        let starts = match in_memory {
            true => W::read(own(self.job.columns, column, 0)),
            false => W::from_row(&PARTS).offset(start(column) as u32),
        };
        Parts {
            in_memory,
            offset_mask: usize::from(self.repeated & bit(column) == 0).wrapping_neg(),
            starts: starts.to_row(),
        }
    }

    /// A place and its twin.
    #[inline(always)]
    fn rows(&mut self, place: Place) -> [Row; 2] {
        let twin = self.twins.of(place);
        [*place.row(self.job.core), *twin.row(self.job.core)]
    }
}

impl<W: Wide, L: Simd> Layout<L> for Pairs<'_, '_, W, L> {
    #[inline(always)]
    fn map<const I: usize, const O: usize, R: Outputs<L, O>>(
        &mut self,
        task: &Task,
        watch: &mut Watch<L>,
        compute: impl Fn(&mut Watch<L>, [L; I]) -> R,
    ) {
        if const { !pairing::fits(I, O) } {
            unreachable!("no graph of pairs has this kernel");
        }
        let mut sources = [Parts::default(); I];
        for (source, &column) in sources.iter_mut().zip(&task.columns) {
            *source = self.parts(column);
        }
        let (members, ends) = (
            self.job.group.members,
            from_fn::<_, O, _>(|output| task.columns[I + output]),
        );
        let (ram, columns) = (&*self.job.ram, &mut *self.job.columns);
        for block in blocks::<L>(8 * self.job.passes, PART) {
            for lane in lanes_of(members) {
                let mut inputs = [[L::splat(0); I]; BLOCK];
                for input in 0..I {
                    let part = sources[input].of(lane, ram, columns);
                    if sources[input].offset_mask == 0 {
                        inputs.iter_mut().for_each(|it| it[input] = L::read(part));
                        continue;
                    }
                    for index in 0..BLOCK {
                        inputs[index][input] = L::read(&part[block[index]..]);
                    }
                }
                for index in 0..BLOCK {
                    let outputs = compute(watch, inputs[index]);
                    for (output, &end) in ends.iter().enumerate() {
                        let part = own(columns, end, lane);
                        outputs.word(output).write(&mut part[block[index]..]);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn fill(&mut self, place: Place, alone: bool, column: Column) {
        let ([low, high], is_low) = (self.rows(place), L::numbers().mask(1).is_zero());
        let (high, members) = (if alone { &low } else { &high }, self.job.group.members);
        for lane in lanes_of(members) {
            let value = is_low.select(L::splat(low[lane]), L::splat(high[lane]));
            value.write(own(self.job.columns, column, lane));
        }
        self.repeated |= bit(column);
    }

    #[inline(always)]
    fn carry(&mut self, place: Place, from: Column, to: Column) {
        let (group, from, [low, high]) = (*self.job.group, self.parts(from), self.rows(place));
        // A loop that loads a pass ahead has mostly begun with the pair before its first.
        if from.in_memory {
            let earlier = W::from_row(&from.starts).minus(W::splat(8));
            let [x, y] = group.load64(self.job.ram, earlier);
            if !group.any(x.xor(group.get(&low)).or(y.xor(group.get(&high)))) {
                return self.place_in_memory(to, earlier);
            }
        }
        let (ram, columns) = (&*self.job.ram, &mut *self.job.columns);
        for lane in lanes_of(group.members) {
            let first = [low[lane], high[lane]].map(u32::to_le_bytes);
            own(columns, to, lane)[..8].copy_from_slice(first.as_flattened());
            if to.lag != 0 {
                continue;
            }
            for at in blocks::<L>(8 * self.job.passes - 8, PART - 8).flatten() {
                let moved = L::read(&from.of(lane, ram, columns)[at & from.offset_mask..]);
                moved.write(&mut own(columns, to, lane)[8 + at..]);
            }
        }
    }

    #[inline(always)]
    fn load(&mut self, access: u8, columns: &[Column]) {
        let starts = W::from_row(&self.job.streams[usize::from(access)].start);
        self.place_in_memory(columns[0], starts);
    }

    /// There is one term, which must not be repeated. The workers go side by side, as each addition
    /// waits for the one before.
    #[inline(always)]
    fn sum(&mut self, place: Place, terms: &[Column], to: Column) -> Option<()> {
        let (term, job) = (self.parts(terms[0]), &mut *self.job);
        (term.offset_mask != 0).then_some(())?;
        let low = job.singles(place)?.to_row();
        let high = job.singles(self.twins.of(place))?.to_row();
        // Other lanes repeat the terms of a member.
        let starts = job.group.filled(W::from_row(&term.starts)).to_row();
        let (term, passes) = (Parts { starts, ..term }, job.passes.clamp(1, PART / 8));
        let mut parts = [&[0; PART]; WORKERS];
        let mut sums = [[0.0; 2]; WORKERS];
        for lane in 0..WORKERS {
            parts[lane] = term.of(lane, job.ram, job.columns);
            sums[lane] = [f32::from_bits(low[lane]), f32::from_bits(high[lane])];
        }
        for pass in 0..passes {
            for lane in 0..WORKERS {
                let (pair, _) = parts[lane][8 * pass..].as_chunks();
                sums[lane][0] += f32::from_le_bytes(pair[0]);
                sums[lane][1] += f32::from_le_bytes(pair[1]);
            }
        }
        let mut watch = Watch::<W>::new();
        let bytes = sums.map(|pair| pair.map(f32::to_le_bytes));
        for (lane, pair) in bytes.iter().enumerate() {
            own(job.columns, to, lane)[8 * (passes - 1)..][..8]
                .copy_from_slice(pair.as_flattened());
        }
        let bytes = bytes.as_flattened().as_flattened();
        watch.single(W::read(bytes));
        watch.single(W::read(&bytes[8 * WORKERS - 4 * W::LANES..]));
        watch.amiss().disjoint(W::splat(!0)).then_some(())
    }

    #[inline(always)]
    fn keep_last(&mut self, place: Place, column: Column) {
        let (parts, job) = (self.parts(column), &mut *self.job);
        let last = (8 * (job.passes - 1)) & parts.offset_mask;
        let last = W::from_row(&parts.starts).offset(last as u32);
        let bytes = if parts.in_memory {
            &job.ram
        } else {
            &job.columns
        };
        let [low, high] = job.group.load64(bytes, last);
        job.group.set(place.row(job.core), low);
        job.group.set(self.twins.of(place).row(job.core), high);
    }

    #[inline(always)]
    fn store(&mut self, access: u8, [column, _]: [Column; 2]) {
        let (starts, members) = (
            self.job.streams[usize::from(access)].start,
            self.job.group.members,
        );
        let (ram, columns) = (&mut *self.job.ram, &mut *self.job.columns);
        for block in blocks::<L>(8 * self.job.passes, PART) {
            for lane in lanes_of(members) {
                let (from, to) = (own(columns, column, lane), part(ram, starts[lane] as usize));
                for at in block {
                    L::read(&from[at..]).write(&mut to[at..]);
                }
            }
        }
    }
}

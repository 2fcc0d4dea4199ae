//! Columns of pairs, for a loop that treats both words alike and goes straight through memory. A
//! column has a part for each worker, and a loaded one stays where it is.

use super::{COLUMNS, Job, Layout, Place, Task, interleave};
use crate::engine::fused::Plan;
use crate::engine::fused::pairing::Twins;
use crate::engine::ordinary::Watch;
use crate::memory::Ram;
use crate::state::{Row, lanes_of};
use crate::vector::{Lanes, Simd, Wide};
use ipu_isa::WORKERS;
use std::array::from_fn;
use std::marker::PhantomData;

/// The room for a worker's part of a column.
const PART: usize = 8 * Plan::MOST_PASSES as usize;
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
    vectors: PhantomData<L>,
}

/// Each worker's part of a column.
#[derive(Clone, Copy, Default)]
struct Parts {
    in_memory: bool,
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

/// Where a column begins.
#[inline(always)]
const fn start(column: u8) -> usize {
    column as usize * LENGTH
}

/// A part of a column that is not in memory.
#[inline(always)]
fn own(columns: &mut Ram, column: u8, lane: usize) -> &mut [u8; PART] {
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

/// Transposes a square of pairs, which takes the first `L::LANES / 2` vectors.
#[inline(always)]
fn transpose<L: Simd>(mut rows: [L; 8]) -> [L; 8] {
    let (side, numbers) = (L::LANES / 2, L::numbers());
    // Each round parts the even pairs from the odd.
    let even = numbers.plus(numbers.mask(!1));
    for _ in 0..side.ilog2() {
        let before = rows;
        for index in 0..side / 2 {
            let two = [before[2 * index], before[2 * index + 1]];
            rows[index] = L::pick(two, even);
            rows[side / 2 + index] = L::pick(two, even.offset(2));
        }
    }
    rows
}

impl<'a, 'b, W: Wide, L: Simd> Pairs<'a, 'b, W, L> {
    #[inline(always)]
    pub(super) fn new(job: &'a mut Job<'b, W>, twins: Twins) -> Self {
        Self {
            job,
            twins,
            in_memory: 0,
            vectors: PhantomData,
        }
    }

    /// A column that is in memory keeps only where its parts start.
    #[inline(always)]
    fn place_in_memory(&mut self, column: u8, starts: W) {
        self.in_memory |= 1 << (column % (COLUMNS / 2));
        starts.write(own(self.job.columns, column, 0));
    }

    #[inline(always)]
    fn parts(&mut self, column: u8) -> Parts {
        let in_memory = self.in_memory >> (column % (COLUMNS / 2)) & 1 != 0;
        let starts = match in_memory {
            true => W::read(own(self.job.columns, column, 0)),
            false => W::from_row(&PARTS).offset(start(column) as u32),
        };
        Parts {
            in_memory,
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
    fn map<const I: usize, const O: usize>(
        &mut self,
        task: &Task,
        watch: &mut Watch<L>,
        compute: impl Fn(&mut Watch<L>, [L; I]) -> [L; O],
    ) {
        // AMP has no twins, and alone has more operands.
        if I + O > 3 {
            return watch.refuse(L::splat(1));
        }
        let mut sources = [Parts::default(); I];
        for (source, column) in sources.iter_mut().zip(task.columns) {
            *source = self.parts(column);
        }
        let (members, numbers) = (self.job.group.members, task.columns);
        let (ram, columns) = (&*self.job.ram, &mut *self.job.columns);
        for block in blocks::<L>(8 * self.job.passes, PART) {
            for lane in lanes_of(members) {
                let mut inputs = [[L::splat(0); I]; BLOCK];
                for input in 0..I {
                    let part = sources[input].of(lane, ram, columns);
                    for index in 0..BLOCK {
                        inputs[index][input] = L::read(&part[block[index]..]);
                    }
                }
                for index in 0..BLOCK {
                    let outputs = compute(watch, inputs[index]);
                    for output in 0..O {
                        let part = own(columns, numbers[I + output], lane);
                        outputs[output].write(&mut part[block[index]..]);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn fill(&mut self, place: Place, alone: bool, column: u8) {
        let ([low, high], is_low) = (self.rows(place), L::numbers().mask(1).is_zero());
        let (high, members) = (if alone { &low } else { &high }, self.job.group.members);
        let columns = &mut *self.job.columns;
        for block in blocks::<L>(8 * self.job.passes, PART) {
            for lane in lanes_of(members) {
                let value = is_low.select(L::splat(low[lane]), L::splat(high[lane]));
                for at in block {
                    value.write(&mut own(columns, column, lane)[at..]);
                }
            }
        }
    }

    #[inline(always)]
    fn admit(&mut self, place: Place, alone: bool) -> Option<()> {
        self.job.singles(place)?;
        if !alone {
            self.job.singles(self.twins.of(place))?;
        }
        Some(())
    }

    #[inline(always)]
    fn carry(&mut self, place: Place, from: u8, to: u8) {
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
            for at in blocks::<L>(8 * self.job.passes - 8, PART - 8).flatten() {
                let moved = L::read(&from.of(lane, ram, columns)[at..]);
                moved.write(&mut own(columns, to, lane)[8 + at..]);
            }
        }
    }

    #[inline(always)]
    fn load(&mut self, access: u8, columns: &[u8]) {
        let starts = W::from_row(&self.job.streams[usize::from(access)].start);
        self.place_in_memory(columns[0], starts);
    }

    /// There is one term. The workers go side by side, as each addition waits for the one before.
    #[inline(always)]
    fn sum(&mut self, place: Place, terms: &[u8], to: u8) -> Option<()> {
        self.admit(place, false)?;
        let (mut term, [low, high]) = (self.parts(terms[0]), self.rows(place));
        let (job, side) = (&mut *self.job, L::LANES / 2);
        // Other lanes repeat the work of a member.
        term.starts = job.group.filled(W::from_row(&term.starts)).to_row();
        let [low, high] = [
            job.group.filled(W::from_row(&low)),
            job.group.filled(W::from_row(&high)),
        ];
        let (mut sums, mut watch) = ([0; 64], Watch::new());
        for (half, pairs) in interleave([low, high]).into_iter().enumerate() {
            pairs.write(&mut sums[32 * half..]);
        }
        for first in (0..WORKERS).step_by(side) {
            let mut parts = [&[0; PART]; 8];
            for lane in first..WORKERS.min(first + side) {
                parts[lane - first] = term.of(lane, job.ram, job.columns);
            }
            let (mut sum, passes) = (L::read(&sums[8 * first..]), job.passes.min(PART / 8));
            for square in 0..passes.div_ceil(side) {
                let mut rows = [L::splat(0); 8];
                for row in 0..side.min(WORKERS - first) {
                    rows[row] = L::read(&parts[row][8 * side * square..]);
                }
                for (row, &terms) in transpose(rows)[..side].iter().enumerate() {
                    if side * square + row < passes {
                        sum = sum.float_add(terms);
                    }
                }
            }
            watch.single(sum).write(&mut sums[8 * first..]);
        }
        let last = (8 * (job.passes - 1)).min(PART - 8);
        for (lane, sum) in sums.as_chunks::<8>().0.iter().take(WORKERS).enumerate() {
            own(job.columns, to, lane)[last..][..8].copy_from_slice(sum);
        }
        watch.amiss().disjoint(L::splat(!0)).then_some(())
    }

    #[inline(always)]
    fn keep_last(&mut self, place: Place, column: u8) {
        let (parts, job) = (self.parts(column), &mut *self.job);
        let last = W::from_row(&parts.starts).offset(8 * (job.passes as u32 - 1));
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
    fn store(&mut self, access: u8, [column, _]: [u8; 2]) {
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

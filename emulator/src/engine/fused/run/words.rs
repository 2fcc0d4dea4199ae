//! Columns of words, which serve any loop. A column holds the passes of one worker after those of
//! another, each padded to whole vectors. The padding is harmless, so tasks can ignore it.

use super::sum::{self, MOST_TERMS};
use super::{COLUMNS, Job, LONGEST, Layout, Place, Task};
use crate::engine::ordinary::Watch;
use crate::memory::Ram;
use crate::state::lanes_of;
use crate::vector::{Simd, Wide};
use ipu_isa::WORKERS;
use std::marker::PhantomData;

pub(super) struct Words<'a, W, L> {
    job: Job<'a, W>,
    /// The bytes of a worker's part of a column.
    pitch: usize,
    /// The bytes of a column.
    length: usize,
    vectors: PhantomData<L>,
}

impl<'a, W: Wide, L: Simd> Words<'a, W, L> {
    const BYTES: usize = 4 * L::LANES;

    #[inline(always)]
    pub(super) fn new(job: Job<'a, W>) -> Self {
        let pitch = 4 * job.passes.next_multiple_of(L::LANES);
        Self {
            length: pitch * lanes_of(job.group.members).count(),
            pitch,
            job,
            vectors: PhantomData,
        }
    }

    /// The bound here and that in [`Self::offsets`] never bite, but spare the loops their checks.
    #[inline(always)]
    fn start(&self, column: u8) -> usize {
        (usize::from(column) * self.length).min(usize::from(COLUMNS - 1) * LONGEST)
    }

    /// The offsets of the vectors in so many bytes.
    #[inline(always)]
    fn offsets(bytes: usize) -> impl Iterator<Item = usize> {
        (0..bytes.min(LONGEST) / Self::BYTES).map(|index| index * Self::BYTES)
    }

    /// Each worker's lane, and the offset of its part of a column.
    #[inline(always)]
    fn parts(&self) -> impl Iterator<Item = (usize, usize)> + use<W, L> {
        let (pitch, lanes) = (self.pitch, lanes_of(self.job.group.members).enumerate());
        lanes.map(move |(index, lane)| (lane, index * pitch))
    }

    #[inline(always)]
    fn load_words<const WORDS: usize>(&mut self, access: u8, columns: &[u8]) {
        let stream = &self.job.streams[usize::from(access)];
        let starts: [usize; WORDS] = std::array::from_fn(|word| self.start(columns[word]));
        let (stride, passes, pitch) = (stream.stride as usize, self.job.passes, self.pitch);
        for (lane, part) in self.parts() {
            let (columns, ram) = (&mut *self.job.columns, &*self.job.ram);
            let first = stream.start[lane] as usize;
            macro_rules! spaced {
                ($($words:literal)*) => {
                    match stride / 4 {
                        $($words if $words >= WORDS => for at in Self::offsets(pitch) {
                            let used = L::numbers().less(L::splat((passes - at / 4) as u32));
                            let words = spaced::<L, WORDS, $words>(&ram[first + $words * at..]);
                            for word in 0..WORDS {
                                words[word].and(used).write(&mut columns[starts[word] + part + at..]);
                            }
                        },)*
                        _ => for (word, start) in starts.into_iter().enumerate() {
                            let column = &mut columns[start + part..][..pitch];
                            L::splat(0).write(&mut column[pitch - Self::BYTES..]);
                            let mut address = first + 4 * word;
                            for to in &mut column.as_chunks_mut::<4>().0[..passes] {
                                to.copy_from_slice(&ram[address..][..4]);
                                address = address.wrapping_add(stride);
                            }
                        },
                    }
                };
            }
            spaced!(1 2 4 8);
        }
    }
}

impl<W: Wide, L: Simd> Layout<L> for Words<'_, W, L> {
    #[inline(always)]
    fn map<const I: usize, const O: usize>(
        &mut self,
        task: &Task,
        watch: &mut Watch<L>,
        compute: impl Fn(&mut Watch<L>, [L; I]) -> [L; O],
    ) {
        let mut starts = [0; _];
        for (start, &column) in starts.iter_mut().zip(&task.columns[..I + O]) {
            *start = self.start(column);
        }
        let (starts, columns): ([usize; Task::OPERANDS], _) = (starts, &mut *self.job.columns);
        for at in Self::offsets(self.length) {
            let mut inputs = [L::splat(0); I];
            for input in 0..I {
                inputs[input] = L::read(&columns[starts[input]..][..LONGEST][at..]);
            }
            let outputs = compute(watch, inputs);
            for output in 0..O {
                outputs[output].write(&mut columns[starts[I + output]..][..LONGEST][at..]);
            }
        }
    }

    #[inline(always)]
    fn fill(&mut self, place: Place, _: bool, column: u8, mut check: impl FnMut(L) -> L) {
        let start = self.start(column);
        for (lane, part) in self.parts() {
            let value = check(L::splat(place.row(self.job.core)[lane]));
            let column = &mut self.job.columns[start + part..][..self.pitch];
            for bytes in column.chunks_exact_mut(Self::BYTES) {
                value.write(bytes);
            }
        }
    }

    #[inline(always)]
    fn carry(&mut self, place: Place, from: u8, to: u8) {
        let (from, to, row) = (self.start(from), self.start(to), *place.row(self.job.core));
        let earlier = L::numbers().offset(L::LANES as u32 - 1);
        let (mut lanes, mut previous, mut part_end) =
            (lanes_of(self.job.group.members), earlier, 0);
        let columns = &mut *self.job.columns;
        for at in Self::offsets(self.length) {
            if at == part_end {
                previous = L::splat(row[lanes.next().unwrap_or(0)]);
                part_end += self.pitch;
            }
            let next = L::read(&columns[from..][..LONGEST][at..]);
            L::pick([previous, next], earlier).write(&mut columns[to..][..LONGEST][at..]);
            previous = next;
        }
    }

    #[inline(always)]
    fn load(&mut self, access: u8, columns: &[u8]) {
        match columns.len() {
            1 => self.load_words::<1>(access, columns),
            2 => self.load_words::<2>(access, columns),
            _ => self.load_words::<4>(access, columns),
        }
    }

    #[inline(always)]
    fn sum(&mut self, place: Place, terms: &[u8], to: u8) -> Option<()> {
        let (row, columns) = (
            sum::start(self.job.group, place.row(self.job.core))?,
            &self.job.columns,
        );
        let (mut sums, mut parts) = ([[0.0]; WORKERS], [[&[][..]; WORKERS]; MOST_TERMS]);
        for (&term, parts) in terms.iter().zip(&mut parts) {
            let column = &columns[self.start(term)..][..self.length];
            *parts = [column; WORKERS];
            for (lane, part) in self.parts() {
                parts[lane % WORKERS] = &column[part..];
                sums[lane % WORKERS] = [f32::from_bits(row[lane])];
            }
        }
        sum::add(&mut sums, &parts[..terms.len()], self.job.passes)?;
        let last = self.start(to) + 4 * (self.job.passes - 1);
        for (lane, part) in self.parts() {
            self.job.columns[last + part..][..4]
                .copy_from_slice(&sums[lane % WORKERS][0].to_le_bytes());
        }
        Some(())
    }

    #[inline(always)]
    fn keep_last(&mut self, place: Place, column: u8) {
        let (last, parts) = (self.start(column) / 4 + self.job.passes - 1, self.parts());
        let (row, words) = (place.row(self.job.core), self.job.columns.as_chunks().0);
        for (lane, part) in parts {
            row[lane] = u32::from_le_bytes(words[last + part / 4]);
        }
    }

    #[inline(always)]
    fn store(&mut self, access: u8, [low, high]: [u8; 2]) {
        let stream = &self.job.streams[usize::from(access)];
        let (passes, numbers) = (self.job.passes, L::numbers());
        let lower = numbers
            .right(1)
            .plus(numbers.mask(1).left(L::LANES.ilog2()));
        let upper = lower.offset(L::LANES as u32 / 2);
        let (mut pairs, parts) = ([0; 2 * LONGEST], self.parts());
        let columns = &self.job.columns;
        let (low, high) = (&columns[self.start(low)..], &columns[self.start(high)..]);
        if stream.size == 8 {
            for at in Self::offsets(self.length) {
                let words = [L::read(&low[at..]), L::read(&high[at..])];
                L::pick(words, lower).write(&mut pairs[2 * at..]);
                L::pick(words, upper).write(&mut pairs[2 * at + Self::BYTES..]);
            }
        }
        for (lane, part) in parts {
            let (ram, first) = (&mut *self.job.ram, stream.start[lane]);
            match stream.size {
                4 => scatter::<4>(ram, first, stream.stride, &low[part..][..4 * passes]),
                _ => scatter::<8>(ram, first, stream.stride, &pairs[2 * part..][..8 * passes]),
            }
        }
    }
}

#[inline(always)]
fn scatter<const SIZE: usize>(ram: &mut Ram, mut address: u32, stride: i32, bytes: &[u8]) {
    if stride == SIZE as i32 {
        return ram[address as usize..][..bytes.len()].copy_from_slice(bytes);
    }
    // The bounds check keeps the compiler from using the host's slow scatter instruction.
    for &element in bytes.as_chunks::<SIZE>().0 {
        ram[address as usize..][..SIZE].copy_from_slice(&element);
        address = address.wrapping_add_signed(stride);
    }
}

/// The first `WORDS` of every `SPACING` words, each in a vector of its own.
#[inline(always)]
fn spaced<L: Simd, const WORDS: usize, const SPACING: usize>(bytes: &[u8]) -> [L; WORDS] {
    let (bytes, mut vectors) = (&bytes[..4 * L::LANES * SPACING], [L::splat(0); SPACING]);
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = L::read(&bytes[4 * L::LANES * index..]);
    }
    // Each round keeps the first `WORDS` of every `2 * WORDS` words.
    let numbers = L::numbers();
    let kept = numbers.plus(numbers.mask(!(WORDS as u32 - 1)));
    for round in 1..=(SPACING / WORDS).max(1).ilog2() {
        for index in 0..SPACING >> round {
            vectors[index] = L::pick([vectors[2 * index], vectors[2 * index + 1]], kept);
        }
    }
    let mut words = [L::splat(0); WORDS];
    for word in 0..WORDS {
        words[word] = vectors[word % SPACING];
    }
    // Each round parts the even words from the odd.
    for _ in 0..WORDS.ilog2() {
        let before = words;
        for index in 0..WORDS / 2 {
            let pair = [before[2 * index], before[2 * index + 1]];
            words[index] = L::pick(pair, numbers.left(1));
            words[WORDS / 2 + index] = L::pick(pair, numbers.left(1).offset(1));
        }
    }
    words
}

//! Columns of words, which serve any loop. A column holds one pass after another, each with a word
//! for every member. Tasks ignore the rest of its last vector, which at worst makes a run fail.

use super::{Column, Job, Layout, Op, Outputs, Place, Task};
use crate::engine::fused::Plan;
use crate::engine::fused::schedule::{COLUMNS, MOST_LAG};
use crate::engine::ordinary::Watch;
use crate::memory::Ram;
use crate::random::Generator;
use crate::state::{Row, lanes_of};
use crate::vector::{Lanes, Simd, Wide};
use ipu_isa::WORKERS;
use std::array::from_fn;
use std::marker::PhantomData;

/// The bytes of the longest column.
const LONGEST: usize = 4 * WORKERS * Plan::MOST_PASSES as usize;
/// That, and room for a vector that overhangs it.
const ROOM: usize = LONGEST + 128;
/// The room before a column, for the passes by which it lags and a vector that overhangs those.
const HEAD: usize = 4 * WORKERS * MOST_LAG as usize + 64;
/// From one column to the next. It is an odd number of the host's cache lines.
const SPACING: usize = HEAD + ROOM + 64;
/// Beyond all columns.
const SPARE: usize = COLUMNS as usize * SPACING;

pub(super) struct Words<'a, 'b, W, L> {
    job: &'a mut Job<'b, W>,
    /// The members' lanes, in the order of a pass. The other lanes repeat the last.
    lanes: W,
    /// For each member's lane, its place in a pass.
    places: W,
    /// The bytes of a pass.
    pitch: usize,
    /// The bytes of all passes.
    length: usize,
    vectors: PhantomData<L>,
}

#[inline(always)]
fn column(columns: &mut Ram, start: usize) -> &mut [u8; ROOM] {
    (&mut columns[start..start + ROOM])
        .try_into()
        .expect("the range has this length")
}

impl<'a, 'b, W: Wide, L: Simd> Words<'a, 'b, W, L> {
    const BYTES: usize = 4 * L::LANES;

    #[inline(always)]
    pub(super) fn new(job: &'a mut Job<'b, W>) -> Self {
        let (mut lanes, mut places, mut count) = (Row::default(), Row::default(), 0);
        for lane in lanes_of(job.group.members) {
            (lanes[count & 7], places[lane]) = (lane as u32, count as u32);
            count += 1;
        }
        let used = W::numbers().least(W::splat(count as u32 - 1));
        Self {
            lanes: W::from_row(&lanes).permute(used),
            places: W::from_row(&places),
            pitch: 4 * count,
            length: 4 * count * job.passes,
            job,
            vectors: PhantomData,
        }
    }

    /// The offsets of a column's vectors, or of its passes. The bound never bites, but spares the
    /// loops their checks.
    #[inline(always)]
    fn offsets(&self, step: usize) -> impl Iterator<Item = usize> + use<W, L> {
        let (length, mut next) = (self.length.min(LONGEST), 0);
        std::iter::from_fn(move || {
            let at = (next < length).then_some(next)?;
            next += step;
            Some(at)
        })
    }

    /// Where a column begins. The bound never bites, but spares its users their checks.
    #[inline(always)]
    fn start(&self, Column { number, lag }: Column) -> usize {
        (HEAD + usize::from(number) * SPACING - usize::from(lag) * self.pitch).min(SPARE)
    }

    /// The same for a column that a task fills, and which therefore does not lag.
    #[inline(always)]
    fn own_start(column: Column) -> usize {
        HEAD + usize::from(column.number) * SPACING
    }

    /// What a place holds, as a pass.
    #[inline(always)]
    fn pass(&mut self, place: Place) -> W {
        W::from_row(place.row(self.job.core)).permute(self.lanes)
    }

    #[inline(always)]
    fn last_pass(&mut self, of: Column) -> &mut [u8] {
        let start = self.start(of);
        &mut column(self.job.columns, start)[(self.length - self.pitch).min(LONGEST)..]
    }

    /// The addresses of an access in the first pass, and its stride. If the members' elements follow
    /// one another through all passes, also where they start.
    #[inline(always)]
    fn addresses(&self, access: u8) -> (W, u32, Option<usize>) {
        let stream = &self.job.streams[usize::from(access)];
        let (starts, stride) = (W::from_row(&stream.start), stream.stride as u32);
        let offsets = self.places.left(stream.size.trailing_zeros());
        let first = (stride == stream.size * self.pitch as u32 / 4)
            .then(|| self.job.group.uniform(starts.minus(offsets)))
            .flatten();
        (
            starts.permute(self.lanes),
            stride,
            first.map(|it| it as usize),
        )
    }

    #[inline(always)]
    fn load_words<const WORDS: usize>(&mut self, access: u8, loaded: &[Column]) {
        let starts: [usize; WORDS] = from_fn(|word| Self::own_start(loaded[word]));
        let (mut addresses, stride, first) = self.addresses(access);
        let (vectors, passes) = (self.offsets(Self::BYTES), self.offsets(self.pitch));
        let data = self.job.streams[usize::from(access)].data;
        let (columns, ram) = (&mut *self.job.columns, &*self.job.ram);
        if let Some(first) = first.filter(|_| data.size() >= 4) {
            for at in vectors {
                let words = deal::<L, WORDS>(&ram[first + WORDS * at..]);
                for word in 0..WORDS {
                    words[word].write(&mut column(columns, starts[word])[at..]);
                }
            }
        } else {
            for at in passes {
                if WORDS == 1 {
                    data.take(addresses.gather32(ram), addresses)
                        .write(&mut column(columns, starts[0])[at..]);
                }
                for pair in 0..WORDS / 2 {
                    let [low, high] = addresses.offset(8 * pair as u32).gather64(ram);
                    low.write(&mut column(columns, starts[2 * pair])[at..]);
                    high.write(&mut column(columns, starts[2 * pair + 1])[at..]);
                }
                addresses = addresses.offset(stride);
            }
        }
        for start in starts {
            self.pad(start);
        }
    }

    #[inline(always)]
    fn pad(&mut self, start: usize) {
        let column = column(self.job.columns, start);
        let first = u32::from_le_bytes(column.as_chunks().0[0]);
        L::splat(first).write(&mut column[self.length.min(LONGEST)..]);
    }

    /// Fills the columns of all draws, and returns the generators as they would be afterwards.
    #[inline(always)]
    pub(super) fn draw(&mut self) -> Option<Generator<W>> {
        let tasks = &self.job.schedule.tasks;
        let draws = &tasks[..tasks
            .iter()
            .take_while(|it| matches!(it.op, Op::Draw(_)))
            .count()];
        draws.first()?;
        let mut generator = Generator([self.lanes; 4]);
        for word in 0..4 {
            generator.0[word] =
                W::from_row(&self.job.core.floating.generators[word]).permute(self.lanes);
        }
        for at in self.offsets(self.pitch) {
            for task in draws {
                let draw = generator.draw();
                for word in 0..4 {
                    draw.0[word].write(
                        &mut column(self.job.columns, Self::own_start(task.columns[word]))[at..],
                    );
                }
            }
        }
        Some(generator)
    }

    #[inline(always)]
    pub(super) fn keep_generator(&mut self, generator: Option<Generator<W>>) {
        if let Some(Generator(words)) = generator {
            for (row, word) in self.job.core.floating.generators.iter_mut().zip(words) {
                self.job.group.set(row, word.permute(self.places));
            }
        }
    }
}

impl<W: Wide, L: Simd> Layout<L> for Words<'_, '_, W, L> {
    #[inline(always)]
    fn map<const I: usize, const O: usize, R: Outputs<L, O>>(
        &mut self,
        task: &Task,
        watch: &mut Watch<L>,
        compute: impl Fn(&mut Watch<L>, [L; I]) -> R,
    ) {
        let sources: [usize; I] = from_fn(|input| self.start(task.columns[input]));
        let ends: [Column; O] = from_fn(|output| task.columns[I + output]);
        let (offsets, columns) = (self.offsets(Self::BYTES), &mut *self.job.columns);
        for at in offsets {
            let mut inputs = [L::splat(0); I];
            for input in 0..I {
                inputs[input] = L::read(&column(columns, sources[input])[at..]);
            }
            let outputs = compute(watch, inputs);
            for (output, &end) in ends.iter().enumerate() {
                outputs
                    .word(output)
                    .write(&mut column(columns, Self::own_start(end))[at..]);
            }
        }
    }

    #[inline(always)]
    fn fill(&mut self, place: Place, _: bool, to: Column) {
        let (pass, passes) = (self.pass(place), self.offsets(self.pitch));
        let column = column(self.job.columns, Self::own_start(to));
        passes.for_each(
            #[inline(always)]
            |at| pass.write(&mut column[at..]),
        );
        self.pad(Self::own_start(to));
    }

    #[inline(always)]
    fn carry(&mut self, place: Place, from: Column, to: Column) {
        let (first, offsets) = (self.pass(place), self.offsets(Self::BYTES));
        let (lags, from, to) = (to.lag != 0, self.start(from), self.start(to));
        if lags {
            // This vector ends where the second pass begins.
            let moved = first.permute(W::numbers().offset(self.pitch as u32 / 4));
            return moved.write(&mut self.job.columns[from - 4 * W::LANES..]);
        }
        let (pitch, columns) = (self.pitch.min(4 * WORKERS), &mut *self.job.columns);
        first.write(column(columns, to));
        for at in offsets {
            let moved = L::read(&column(columns, from)[at..]);
            moved.write(&mut column(columns, to)[at + pitch..]);
        }
    }

    #[inline(always)]
    fn load(&mut self, access: u8, columns: &[Column]) {
        match columns.len() {
            1 => self.load_words::<1>(access, columns),
            2 => self.load_words::<2>(access, columns),
            _ => self.load_words::<4>(access, columns),
        }
    }

    #[inline(always)]
    fn sum(&mut self, place: Place, terms: &[Column], to: Column) -> Option<()> {
        let mut sums = self.job.singles(place)?.permute(self.lanes);
        let used = W::numbers().less(W::splat(self.pitch as u32 / 4));
        if let [term] = *terms {
            let (passes, start) = (self.offsets(self.pitch), self.start(term));
            let term = column(self.job.columns, start);
            for at in passes {
                sums = sums.float_add(W::read(&term[at..]).and(used));
            }
        } else {
            for at in self.offsets(self.pitch) {
                for &term in terms {
                    let term = self.start(term);
                    sums = sums.float_add(W::read(&column(self.job.columns, term)[at..]).and(used));
                }
            }
        }
        self.job.ordinary(sums.permute(self.places))?;
        sums.write(self.last_pass(to));
        Some(())
    }

    #[inline(always)]
    fn keep_last(&mut self, place: Place, column: Column) {
        let last = W::read(self.last_pass(column)).permute(self.places);
        self.job.group.set(place.row(self.job.core), last);
    }

    #[inline(always)]
    fn store(&mut self, access: u8, [low, high]: [Column; 2]) {
        let (low, high) = (self.start(low), self.start(high));
        let (mut addresses, stride, first) = self.addresses(access);
        let (size, length) = (self.job.streams[usize::from(access)].size, self.length);
        let (vectors, passes) = (self.offsets(Self::BYTES), self.offsets(self.pitch));
        let (columns, ram) = (&mut *self.job.columns, &mut *self.job.ram);
        match (first, size) {
            (Some(first), 4) => {
                ram[first..][..length].copy_from_slice(&column(columns, low)[..length]);
            }
            (Some(first), _) => {
                for at in vectors {
                    let low = L::read(&column(columns, low)[at..]);
                    let [lower, upper] = interleave([low, L::read(&column(columns, high)[at..])]);
                    lower.write(&mut columns[SPARE + 2 * at..]);
                    upper.write(&mut columns[SPARE + 2 * at + Self::BYTES..]);
                }
                ram[first..][..2 * length].copy_from_slice(&columns[SPARE..][..2 * length]);
            }
            (None, _) => {
                // Other lanes store to address 0, which no code can read.
                let used = W::numbers().less(W::splat(self.pitch as u32 / 4));
                for at in passes {
                    let low = W::read(&column(columns, low)[at..]);
                    match size {
                        4 => addresses.and(used).scatter32(ram, low),
                        _ => {
                            let high = W::read(&column(columns, high)[at..]);
                            addresses.and(used).scatter64(ram, [low, high]);
                        }
                    }
                    addresses = addresses.offset(stride);
                }
            }
        }
    }
}

/// Low and high words as pairs.
#[inline(always)]
fn interleave<L: Simd>(words: [L; 2]) -> [L; 2] {
    let numbers = L::numbers();
    let lower = (numbers.right(1)).plus(numbers.mask(1).left(L::LANES.ilog2()));
    let upper = lower.offset(L::LANES as u32 / 2);
    [L::pick(words, lower), L::pick(words, upper)]
}

/// Deals words out to so many vectors.
#[inline(always)]
fn deal<L: Simd, const WORDS: usize>(bytes: &[u8]) -> [L; WORDS] {
    let (bytes, mut words) = (&bytes[..4 * L::LANES * WORDS], [L::splat(0); WORDS]);
    for (index, vector) in words.iter_mut().enumerate() {
        *vector = L::read(&bytes[4 * L::LANES * index..]);
    }
    // Each round parts the even words from the odd.
    let even = L::numbers().left(1);
    for _ in 0..WORDS.ilog2() {
        let before = words;
        for index in 0..WORDS / 2 {
            let pair = [before[2 * index], before[2 * index + 1]];
            words[index] = L::pick(pair, even);
            words[WORDS / 2 + index] = L::pick(pair, even.offset(1));
        }
    }
    words
}

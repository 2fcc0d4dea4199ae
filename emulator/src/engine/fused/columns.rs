//! Runs a schedule. A column holds the passes of one worker after those of another, each padded to
//! whole vectors. The padding holds harmless values, so a task need not know where it is.

use super::Plan;
use super::graph::{Bits, Op, Place};
use super::hazards::Stream;
use super::schedule::{Schedule, Task};
use crate::engine::ordinary::{Binary, Watch, Weights, dot};
use crate::memory::{self, Ram};
use crate::state::{Core, lanes_of};
use crate::vector::{LongTask, Simd};
use ipu_isa::WORKERS;

const BYTES: usize = 1 << 18;
const LONGEST_VECTOR: usize = 64;
pub(super) const MOST_COLUMNS: u8 = (BYTES / (4 * WORKERS * Plan::MOST_PASSES as usize)) as u8;
/// Every f32 from this one up is a whole multiple of the least normal, so no sum of them is denormal.
const COARSE: u32 = 24 << 23;

/// The bytes of all columns. The extra vector spares a masked offset its bounds check.
#[repr(align(64))]
pub(super) struct Columns([u8; BYTES + LONGEST_VECTOR]);

impl Columns {
    #[inline(always)]
    fn get<L: Simd>(&self, offset: usize) -> L {
        L::read(&self.0[offset % BYTES..])
    }

    #[inline(always)]
    fn set<L: Simd>(&mut self, offset: usize, value: L) {
        value.write(&mut self.0[offset % BYTES..]);
    }

    #[inline(always)]
    fn word(&self, offset: usize) -> [u8; 4] {
        *self.0[offset % BYTES..]
            .first_chunk()
            .expect("room for a word")
    }

    #[inline(always)]
    fn set_word(&mut self, offset: usize, word: [u8; 4]) {
        self.0[offset % BYTES..][..4].copy_from_slice(&word);
    }
}

/// Room for fused loops to work in, which is taken when the first one runs.
#[derive(Default)]
pub(in crate::engine) struct Scratch {
    streams: Vec<Stream>,
    columns: Option<Box<Columns>>,
}

impl Scratch {
    #[inline(always)]
    pub(super) fn parts(&mut self) -> (&mut Vec<Stream>, &mut Columns) {
        #[cold]
        #[inline(never)]
        fn zeroed() -> Box<Columns> {
            Box::new(Columns([0; _]))
        }
        (&mut self.streams, self.columns.get_or_insert_with(zeroed))
    }
}

/// Computes the columns and, if all values were ordinary, writes memory and registers.
pub(super) struct Job<'a> {
    pub(super) schedule: &'a Schedule,
    pub(super) streams: &'a [Stream],
    pub(super) weights: Option<&'a Weights>,
    pub(super) members: u8,
    pub(super) passes: usize,
    pub(super) columns: &'a mut Columns,
    pub(super) core: &'a mut Core,
    pub(super) ram: &'a mut Ram,
}

impl LongTask for Job<'_> {
    type Output = Option<()>;

    #[inline(always)]
    fn run<L: Simd>(self) -> Option<()> {
        let (schedule, pitch) = (self.schedule, 4 * self.passes.next_multiple_of(L::LANES));
        let mut runner = Runner::<L> {
            length: pitch * lanes_of(self.members).count(),
            pitch,
            watch: Watch::new(),
            job: self,
        };
        for task in &schedule.tasks {
            runner.task(task)?;
        }
        runner.watch.amiss().disjoint(L::splat(!0)).then_some(())?;
        for &(access, columns) in &schedule.stores {
            runner.store(access, columns);
        }
        for &(place, column) in &schedule.results {
            runner.keep_last(place, column);
        }
        Some(())
    }
}

struct Runner<'a, L> {
    job: Job<'a>,
    /// The bytes of a worker's part of a column.
    pitch: usize,
    /// The bytes of a column.
    length: usize,
    watch: Watch<L>,
}

impl<L: Simd> Runner<'_, L> {
    const BYTES: usize = 4 * L::LANES;

    #[inline(always)]
    fn start(&self, column: u8) -> usize {
        usize::from(column) * self.length
    }

    /// Each worker's lane, and the offset of its part of a column.
    #[inline(always)]
    fn parts(&self) -> impl Iterator<Item = (usize, usize)> + use<L> {
        let pitch = self.pitch;
        (lanes_of(self.job.members).enumerate()).map(move |(index, lane)| (lane, index * pitch))
    }

    /// The offsets of the vectors in so many bytes.
    #[inline(always)]
    fn vectors(bytes: usize) -> impl Iterator<Item = usize> {
        (0..bytes / Self::BYTES).map(|index| index * Self::BYTES)
    }

    /// Runs a task whose every lane depends only on the same lane of its inputs.
    #[inline(always)]
    fn map<const I: usize, const O: usize>(
        &mut self,
        task: &Task,
        compute: impl Fn(&mut Watch<L>, [L; I]) -> [L; O],
    ) {
        let (mut starts, mut watch) = (task.columns.map(usize::from), self.watch);
        starts[..I + O].iter_mut().for_each(|it| *it *= self.length);
        for at in Self::vectors(self.length) {
            let mut inputs = [L::splat(0); I];
            for (input, start) in inputs.iter_mut().zip(starts) {
                *input = self.job.columns.get(start + at);
            }
            let outputs = compute(&mut watch, inputs);
            for output in 0..O {
                self.job
                    .columns
                    .set(starts[I + output] + at, outputs[output]);
            }
        }
        self.watch = watch;
    }

    #[inline(always)]
    fn task(&mut self, task: &Task) -> Option<()> {
        macro_rules! map {
            (|$watch:pat_param, $inputs:pat_param| $outputs:expr) => {
                self.map(
                    task,
                    #[inline(always)]
                    |$watch, $inputs| $outputs,
                )
            };
        }
        macro_rules! binary {
            ($operation:ident: $($name:ident)*) => {
                match $operation {
                    $(Binary::$name => map!(|watch, [x, y]| [watch.single(Binary::$name.apply(x, y))]),)*
                }
            };
        }
        match task.op {
            Op::Carried(place) => self.carry(place, task),
            Op::Constant(value) => map!(|_, []| [L::splat(value)]),
            Op::Load { access, words: 1 } => self.load::<1>(access, task),
            Op::Load { access, words: 2 } => self.load::<2>(access, task),
            Op::Load { access, .. } => self.load::<4>(access, task),
            Op::Bits(Bits::And) => map!(|_, [x, y]| [x.and(y)]),
            Op::Bits(Bits::Or) => map!(|_, [x, y]| [x.or(y)]),
            Op::Bits(Bits::Xor) => map!(|_, [x, y]| [x.xor(y)]),
            Op::Bits(Bits::Roll16) => map!(|_, [x, y]| [x.right(16).or(y.left(16))]),
            Op::Bits(Bits::Sort4x16Lo) => map!(|_, [x, y]| [x.mask(0xffff).or(y.left(16))]),
            Op::Bits(Bits::Sort4x16Hi) => map!(|_, [x, y]| [x.right(16).or(y.mask(0xffff_0000))]),
            Op::Check => map!(|watch, [x]| {
                watch.single(x);
                []
            }),
            Op::Binary(operation) => binary!(operation: Add Sub Mul AbsAdd AbsMax Max Min),
            Op::Widen => map!(|watch, [word]| watch.halves(word).widen()),
            Op::Narrow => map!(|watch, [low, high]| [watch.halves(L::narrow([low, high]))]),
            Op::Factors { word } => {
                let weights = self.job.weights?;
                map!(|watch, values| {
                    let [[a, b], [c, d], [e, f], [g, h]] =
                        weights.factors(word.into(), values, watch);
                    [a, b, c, d, e, f, g, h]
                });
            }
            Op::AddDot { unit, word } => {
                // With finite factors, a dot product is too small to make a sum overflow.
                let weights = self.job.weights?.halves(unit.into(), word.into());
                weights.iter().sum::<f64>().is_finite().then_some(())?;
                map!(|_, [sum, a, b, c, d, e, f, g, h]| {
                    [sum.float_add(dot([[a, b], [c, d], [e, f], [g, h]], weights))]
                });
            }
            Op::AddScaled { unit, weight } => {
                let weights = &self.job.weights?.singles[usize::from(unit & 15)];
                let weight = self.watch.term(L::splat(weights[usize::from(weight & 7)]));
                map!(|watch, [sum, x]| {
                    let product = watch.term(x.float_mul(weight));
                    [watch.single(sum.float_add(product))]
                });
            }
            Op::Sum(place) => self.sum(place, task)?,
        }
        Some(())
    }

    /// The first pass gets what a place holds, and each later one what the pass before left there.
    #[inline(always)]
    fn carry(&mut self, place: Place, task: &Task) {
        let (from, to) = (self.start(task.columns[0]), self.start(task.columns[1]));
        let earlier = L::numbers().offset(L::LANES as u32 - 1);
        let row = *place.row(self.job.core);
        for (lane, part) in self.parts() {
            let (mut previous, columns) = (L::splat(row[lane]), &mut *self.job.columns);
            if task.inputs == 0 {
                for at in Self::vectors(self.pitch) {
                    columns.set(from + part + at, previous);
                }
                continue;
            }
            for at in Self::vectors(self.pitch) {
                let next = columns.get(from + part + at);
                columns.set(to + part + at, L::pick([previous, next], earlier));
                previous = next;
            }
        }
    }

    #[inline(always)]
    fn load<const WORDS: usize>(&mut self, access: u8, task: &Task) {
        let stream = &self.job.streams[usize::from(access)];
        let starts: [usize; WORDS] = std::array::from_fn(|word| self.start(task.columns[word]));
        let (stride, passes) = (stream.stride as usize, self.job.passes);
        for (lane, part) in self.parts() {
            let (columns, ram) = (&mut *self.job.columns, &*self.job.ram);
            let first = stream.start[lane] as usize;
            macro_rules! spaced {
                ($($words:literal)*) => {
                    match stride / 4 {
                        $($words if $words >= WORDS => for at in Self::vectors(self.pitch) {
                            let left = L::splat((passes - at / 4) as u32);
                            let words = spaced::<L, WORDS, $words>(&ram[first + $words * at..]);
                            for word in 0..WORDS {
                                let used = L::numbers().less(left);
                                columns.set(starts[word] + part + at, words[word].and(used));
                            }
                        },)*
                        _ => {
                            for start in starts {
                                columns.set(start + part + self.pitch - Self::BYTES, L::splat(0));
                            }
                            for pass in 0..passes {
                                let address = first.wrapping_add(stride.wrapping_mul(pass));
                                for (word, start) in starts.into_iter().enumerate() {
                                    let word = memory::load(ram, (address + 4 * word) as u32);
                                    columns.set_word(start + part + 4 * pass, word);
                                }
                            }
                        }
                    }
                };
            }
            spaced!(1 2 4 8);
        }
    }

    #[inline(always)]
    fn store(&mut self, access: u8, [low, high]: [u8; 2]) {
        let stream = &self.job.streams[usize::from(access)];
        let (stride, size) = (stream.stride as usize, stream.size as usize);
        let whole = if stride == size {
            self.job.passes / L::LANES * L::LANES
        } else {
            0
        };
        let lower = L::numbers()
            .right(1)
            .plus(L::numbers().mask(1).left(L::LANES.ilog2()));
        let upper = lower.offset(L::LANES as u32 / 2);
        for (lane, part) in self.parts() {
            let (low, high) = (self.start(low) + part, self.start(high) + part);
            let (columns, ram) = (&*self.job.columns, &mut *self.job.ram);
            let first = stream.start[lane] as usize;
            for at in Self::vectors(4 * whole) {
                let words: [L; 2] = [columns.get(low + at), columns.get(high + at)];
                if size == 4 {
                    words[0].write(&mut ram[first + at..]);
                } else {
                    let bytes = &mut ram[first + 2 * at..][..2 * Self::BYTES];
                    L::pick(words, lower).write(bytes);
                    L::pick(words, upper).write(&mut bytes[Self::BYTES..]);
                }
            }
            for pass in whole..self.job.passes {
                let address = first.wrapping_add(stride.wrapping_mul(pass)) as u32;
                memory::store(
                    ram,
                    address + size as u32 - 4,
                    columns.word(high + 4 * pass),
                );
                memory::store(ram, address, columns.word(low + 4 * pass));
            }
        }
    }

    /// Adds in the order of issue, with the workers side by side.
    #[inline(always)]
    fn sum(&mut self, place: Place, task: &Task) -> Option<()> {
        let (terms, row) = (
            &task.columns[..task.inputs.into()],
            *place.row(self.job.core),
        );
        let mut least = L::splat(!0);
        for &term in terms {
            for at in Self::vectors(self.length) {
                let value: L = self.job.columns.get(self.start(term) + at);
                least = least.least(value.plus(value).offset(!0));
            }
        }
        let (mut sums, mut parts) = ([0.0; WORKERS], [0; WORKERS]);
        for (index, (lane, part)) in self.parts().enumerate() {
            (sums[index % WORKERS], parts[index % WORKERS]) = (f32::from_bits(row[lane]), part);
            least = least.least(L::splat((row[lane] << 1).wrapping_sub(1)));
        }
        let floor = L::splat((COARSE << 1) - 1);
        least
            .least(floor)
            .xor(floor)
            .disjoint(L::splat(!0))
            .then_some(())?;
        for pass in 0..self.job.passes {
            for &term in terms {
                let at = self.start(term) + 4 * pass;
                for index in 0..WORKERS {
                    sums[index] += f32::from_le_bytes(self.job.columns.word(at + parts[index]));
                }
            }
        }
        let last = self.start(task.columns[terms.len()]) + 4 * (self.job.passes - 1);
        for (index, (_, part)) in self.parts().enumerate() {
            let sum: f32 = sums[index % WORKERS];
            sum.is_finite().then_some(())?;
            self.job.columns.set_word(last + part, sum.to_le_bytes());
        }
        Some(())
    }

    #[inline(always)]
    fn keep_last(&mut self, place: Place, column: u8) {
        let (last, parts) = (self.start(column) + 4 * (self.job.passes - 1), self.parts());
        let row = place.row(self.job.core);
        for (lane, part) in parts {
            row[lane] = u32::from_le_bytes(self.job.columns.word(last + part));
        }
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

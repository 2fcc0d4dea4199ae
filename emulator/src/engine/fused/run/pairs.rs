//! Columns of pairs, for a loop that treats both words alike and goes straight through memory. A
//! loaded column stays where it is. A worker's last vector overlaps the one before, if it must.

use super::sum::{self, MOST_TERMS};
use super::{COLUMNS, Job, Layout, Place, Plan, Task};
use crate::engine::fused::pairing::Twins;
use crate::engine::ordinary::Watch;
use crate::state::{Row, lanes_of};
use crate::vector::{Lanes, Simd, Wide};
use ipu_isa::WORKERS;
use std::marker::PhantomData;

/// The room for a worker's part of a column.
const PART: usize = 8 * Plan::MOST_PASSES as usize;
/// The bytes of a column that is not in memory, and where its parts start.
const LENGTH: usize = WORKERS * PART;
const PARTS: Row = {
    let part = PART as u32;
    Row([0, part, 2 * part, 3 * part, 4 * part, 5 * part, 0, 0])
};

/// Where a column is. By default, among the columns and after those of all earlier tasks.
#[derive(Clone, Copy, Default)]
struct Home {
    in_memory: bool,
    access: u8,
    /// It is so many passes behind its access.
    lag: u8,
}

pub(super) struct Pairs<'a, W, L> {
    job: Job<'a, W>,
    twins: Twins,
    homes: [Home; COLUMNS as usize / 2],
    vectors: PhantomData<L>,
}

/// Each worker's part of a column.
#[derive(Clone, Copy)]
struct Parts<'a> {
    bytes: &'a [u8],
    starts: &'a Row,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    fn of(self, lane: usize) -> &'a [u8; PART] {
        let start = self.starts[lane] as usize;
        self.bytes[start..start + PART]
            .try_into()
            .expect("the range has this length")
    }
}

#[inline(always)]
fn part(bytes: &mut [u8], start: usize) -> &mut [u8; PART] {
    (&mut bytes[start..start + PART])
        .try_into()
        .expect("the range has this length")
}

/// Runs a block for the offset of each vector in so many bytes. The bounds never bite, but spare
/// the block its checks.
macro_rules! each_vector {
    ($at:ident in $bytes:expr => $block:block) => {{
        let last = $bytes.clamp(4 * L::LANES, PART) - 4 * L::LANES;
        let mut $at = 0;
        while $at < last {
            $block
            $at += 4 * L::LANES;
        }
        $at = last;
        $block
    }};
}

impl<'a, W: Wide, L: Simd> Pairs<'a, W, L> {
    #[inline(always)]
    pub(super) fn new(job: Job<'a, W>, twins: Twins) -> Self {
        Self {
            job,
            twins,
            homes: [Home::default(); _],
            vectors: PhantomData,
        }
    }

    #[inline(always)]
    fn home(&self, column: u8) -> Home {
        self.homes[usize::from(column) % self.homes.len()]
    }

    /// Where the parts of a column start, in memory or among the columns.
    #[inline(always)]
    fn starts(&self, column: u8) -> W {
        match self.home(column) {
            Home {
                in_memory: true,
                access,
                lag,
            } => {
                let starts = &self.job.streams[usize::from(access)].start;
                W::from_row(starts).minus(W::splat(8 * u32::from(lag)))
            }
            _ => W::from_row(&PARTS).offset(u32::from(column) * LENGTH as u32),
        }
    }

    /// The parts of some columns, and the bytes from column `first` on, which are all later ones.
    #[inline(always)]
    fn split<'b, const N: usize>(
        &'b mut self,
        read: &[u8],
        starts: &'b mut [Row; N],
        first: u8,
    ) -> ([Parts<'b>; N], &'b mut [u8]) {
        let mut in_memory = [false; N];
        for index in 0..N.min(read.len()) {
            starts[index] = self.starts(read[index]).to_row();
            in_memory[index] = self.home(read[index]).in_memory;
        }
        let (earlier, later) = self.job.columns.split_at_mut(usize::from(first) * LENGTH);
        let mut all = [Parts {
            bytes: earlier,
            starts: &PARTS,
        }; N];
        for index in 0..N {
            all[index].starts = &starts[index];
            if in_memory[index] {
                all[index].bytes = self.job.ram;
            }
        }
        (all, later)
    }

    /// A place and its twin.
    #[inline(always)]
    fn rows(&mut self, place: Place) -> [Row; 2] {
        let twin = self.twins.of(place);
        [*place.row(self.job.core), *twin.row(self.job.core)]
    }
}

impl<W: Wide, L: Simd> Layout<L> for Pairs<'_, W, L> {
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
        let (members, bytes) = (self.job.group.members, 8 * self.job.passes);
        let first = if O == 0 { COLUMNS / 2 } else { task.columns[I] };
        let mut starts = [PARTS; I];
        let (columns, later) = self.split(&task.columns, &mut starts, first);
        let (written, _) = later[..2 * LENGTH].as_chunks_mut::<PART>();
        for lane in lanes_of(members).map(|lane| lane.min(WORKERS - 1)) {
            let mut parts = [&[0; PART]; I];
            for input in 0..I {
                parts[input] = columns[input].of(lane);
            }
            each_vector!(at in bytes => {
                let mut inputs = [L::splat(0); I];
                for input in 0..I {
                    inputs[input] = L::read(&parts[input][at..]);
                }
                let outputs = compute(watch, inputs);
                for output in 0..O {
                    outputs[output].write(&mut written[WORKERS * output + lane][at..]);
                }
            });
        }
    }

    #[inline(always)]
    fn fill(&mut self, place: Place, alone: bool, column: u8, mut check: impl FnMut(L) -> L) {
        let ([low, high], is_low) = (self.rows(place), L::numbers().mask(1).is_zero());
        let high = if alone { &low } else { &high };
        for lane in lanes_of(self.job.group.members) {
            let value = check(is_low.select(L::splat(low[lane]), L::splat(high[lane])));
            let part = part(self.job.columns, usize::from(column) * LENGTH + lane * PART);
            each_vector!(at in 8 * self.job.passes => {
                value.write(&mut part[at..]);
            });
        }
    }

    #[inline(always)]
    fn carry(&mut self, place: Place, from: u8, to: u8) {
        let (group, home, [low, high]) = (self.job.group, self.home(from), self.rows(place));
        // A loop that loads a pass ahead has mostly begun with the pair before its first.
        if home.in_memory {
            let [x, y] = group.load64(self.job.ram, self.starts(from).minus(W::splat(8)));
            if !group.any(x.xor(group.get(&low)).or(y.xor(group.get(&high)))) {
                self.homes[usize::from(to)] = Home {
                    lag: home.lag + 1,
                    ..home
                };
                return;
            }
        }
        let (bytes, mut starts) = (8 * self.job.passes, [PARTS]);
        let ([from], later) = self.split(&[from], &mut starts, to);
        for lane in lanes_of(group.members) {
            let (from, to) = (from.of(lane), part(later, lane * PART));
            to[..8].copy_from_slice([low[lane], high[lane]].map(u32::to_le_bytes).as_flattened());
            each_vector!(at in (bytes - 8).min(PART - 8) => {
                L::read(&from[at..]).write(&mut to[8 + at..]);
            });
        }
    }

    #[inline(always)]
    fn load(&mut self, access: u8, columns: &[u8]) {
        self.homes[usize::from(columns[0])] = Home {
            in_memory: true,
            access,
            lag: 0,
        };
    }

    #[inline(always)]
    fn sum(&mut self, place: Place, terms: &[u8], to: u8) -> Option<()> {
        let (group, passes, [low, high]) = (self.job.group, self.job.passes, self.rows(place));
        let (low, high) = (sum::start(group, &low)?, sum::start(group, &high)?);
        let mut sums = std::array::from_fn(|lane| [low[lane], high[lane]].map(f32::from_bits));
        let mut parts = [[&[][..]; WORKERS]; MOST_TERMS];
        for (&term, parts) in terms.iter().zip(&mut parts) {
            // Other lanes repeat the work of a member.
            let starts = group.filled(self.starts(term)).to_row();
            let bytes = match self.home(term).in_memory {
                true => &*self.job.ram,
                false => &*self.job.columns,
            };
            for lane in 0..WORKERS {
                parts[lane] = &bytes[starts[lane] as usize..][..PART];
            }
        }
        sum::add(&mut sums, &parts[..terms.len()], passes)?;
        let column = &mut self.job.columns[usize::from(to) * LENGTH..][..LENGTH];
        for (part, sums) in column.as_chunks_mut::<PART>().0.iter_mut().zip(sums) {
            let last = &mut part.as_chunks_mut::<8>().0[(passes - 1) % (PART / 8)];
            last.copy_from_slice(sums.map(f32::to_le_bytes).as_flattened());
        }
        Some(())
    }

    #[inline(always)]
    fn keep_last(&mut self, place: Place, column: u8) {
        let last = self.starts(column).offset(8 * (self.job.passes as u32 - 1));
        let (in_memory, job) = (self.home(column).in_memory, &mut self.job);
        let [low, high] = job
            .group
            .load64(if in_memory { job.ram } else { job.columns }, last);
        job.group.set(place.row(job.core), low);
        job.group.set(self.twins.of(place).row(job.core), high);
    }

    #[inline(always)]
    fn store(&mut self, access: u8, [column, _]: [u8; 2]) {
        let job = &mut self.job;
        let starts = &job.streams[usize::from(access)].start;
        for lane in lanes_of(job.group.members) {
            let from = part(job.columns, usize::from(column) * LENGTH + lane * PART);
            let to = part(job.ram, starts[lane] as usize);
            each_vector!(at in 8 * job.passes => {
                L::read(&from[at..]).write(&mut to[at..]);
            });
        }
    }
}

//! Tests, made before a loop, of whether its stores can touch what it loads.

use super::super::code::Int::{Add, Mul, Or, Sub, Ult};
use super::super::code::{Block, Function, Op, Word};
use super::affine::Affines;
use super::hides_memory;

/// The most pairs of streams that are worth testing.
const MOST_PAIRS: usize = 12;

/// Accesses that lie a constant distance apart.
#[derive(Clone, Copy)]
struct Stream {
    is_store: bool,
    start: Word,
    stride: i32,
    /// The bytes that a pass touches, counted from its start.
    low: i32,
    high: i32,
}

pub(super) struct Streams(Vec<Stream>);

impl Streams {
    /// All the accesses of a loop, if each moves upwards by a small constant or stands still.
    pub(super) fn of(f: &mut Function, block: &Block, affines: &Affines) -> Option<Self> {
        let mut streams: Vec<Stream> = Vec::new();
        for instruction in &block.body {
            let (access, is_store) = match instruction.op {
                _ if hides_memory(instruction) => return None,
                Op::Load(access) => (access, false),
                Op::Store(access) => (access, true),
                _ => continue,
            };
            let address = affines.get(f, instruction.uses[0])?;
            let stride = address
                .stride(f)
                .filter(|stride| (0..=4096).contains(stride))?;
            let low = Some(address.offset as i32).filter(|it| it.unsigned_abs() < 1 << 24)?;
            let (start, high) = (address.start, low + access.bytes as i32);
            match streams
                .iter_mut()
                .find(|it| (it.is_store, it.start, it.stride) == (is_store, start, stride))
            {
                Some(it) => (it.low, it.high) = (it.low.min(low), it.high.max(high)),
                None => streams.push(Stream {
                    is_store,
                    start,
                    stride,
                    low,
                    high,
                }),
            }
        }
        Some(Self(streams))
    }

    fn pairs(&self) -> impl Iterator<Item = (Stream, Stream)> {
        let stores = self.0.iter().filter(|it| it.is_store);
        stores.flat_map(|&store| self.0.iter().map(move |&other| (store, other)))
    }

    /// A word that is 1 if a store can reach a load whose address never changes.
    pub(super) fn constants_change(&self, f: &mut Function, count: Word) -> Word {
        let pairs = self
            .pairs()
            .filter(|(_, load)| !load.is_store && load.stride == 0);
        pairs.fold(f.number(0), |any, (store, load)| {
            let meets = match store.stride {
                0 => meet_within(f, store, load, 0, 0),
                _ => meet_ever(f, store, load, count),
            };
            f.int(Or, any, meets)
        })
    }

    /// A word that is 1 if a load can read a store of up to `window` passes before. With
    /// `both_ways`, it is also 1 if any access can touch a store that near on either side.
    pub(super) fn passes_depend(
        &self,
        f: &mut Function,
        count: Word,
        window: i32,
        both_ways: bool,
    ) -> Option<Word> {
        let pairs: Vec<_> = self
            .pairs()
            .filter(|(_, other)| both_ways || !other.is_store)
            .collect();
        let mut any = f.number(0);
        for &(store, other) in &pairs {
            let mut tests = Vec::new();
            if store.stride == other.stride {
                tests.push(meet_within(f, store, other, 1, window));
                tests.extend(both_ways.then(|| meet_within(f, store, other, -window, -1)));
            } else {
                tests.push(meet_ever(f, store, other, count));
            }
            any = tests
                .into_iter()
                .fold(any, |any, test| f.int(Or, any, test));
        }
        (pairs.len() <= MOST_PAIRS).then_some(any)
    }
}

/// Whether `other`, from `nearest` to `furthest` passes later, touches what `store` writes.
fn meet_within(
    f: &mut Function,
    store: Stream,
    other: Stream,
    nearest: i32,
    furthest: i32,
) -> Word {
    let least = other.low - store.high + nearest * store.stride + 1;
    let beyond = other.high - store.low + furthest * store.stride;
    let distance = f.int(Sub, store.start, other.start);
    let excess = f.with(Sub, distance, least as u32);
    f.with(Ult, excess, (beyond - least) as u32)
}

/// Whether two streams touch one byte in any of their passes.
fn meet_ever(f: &mut Function, a: Stream, b: Stream, count: Word) -> Word {
    let [is_in_b, is_in_a] = [(a, b), (b, a)].map(|(inner, outer)| {
        let distance = f.int(Sub, inner.start, outer.start);
        let distance = f.with(Add, distance, (inner.low - outer.low) as u32);
        let swept = f.with(Mul, count, outer.stride as u32);
        let length = f.with(Add, swept, (outer.high - outer.low - outer.stride) as u32);
        f.int(Ult, distance, length)
    });
    f.int(Or, is_in_a, is_in_b)
}

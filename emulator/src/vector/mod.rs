//! A register as one instruction sees it: a word for one context, or a vector for six workers.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod intrinsics;
mod portable;
mod routine;
#[cfg(test)]
mod tests;

use crate::main_pipe::Data;
use crate::memory::{self, Ram};
use crate::state::{Row, lanes_of};
use crate::{AccessKind, Engine};
use ipu_isa::WORKERS;
pub(crate) use routine::{Compiled, Outside, Routine, Site, routine};

/// Words that are operated on lane by lane. A comparison gives all ones or all zeros.
pub(crate) trait Vector: Copy {
    fn splat(value: u32) -> Self;
    fn zip(self, other: Self, lane: impl Fn(u32, u32) -> u32) -> Self;

    #[inline(always)]
    fn map(self, lane: impl Fn(u32) -> u32) -> Self {
        self.zip(self, |x, _| lane(x))
    }
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_add)
    }
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_sub)
    }
    #[inline(always)]
    fn and(self, other: Self) -> Self {
        self.zip(other, |x, y| x & y)
    }
    #[inline(always)]
    fn or(self, other: Self) -> Self {
        self.zip(other, |x, y| x | y)
    }
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self.zip(other, |x, y| x ^ y)
    }
    #[inline(always)]
    fn left(self, bits: u32) -> Self {
        self.map(|x| x << bits)
    }
    #[inline(always)]
    fn right(self, bits: u32) -> Self {
        self.map(|x| x >> bits)
    }
    #[inline(always)]
    fn right_signed(self, bits: u32) -> Self {
        self.map(|x| (x as i32 >> bits) as u32)
    }
    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        self.zip(other, |x, y| u32::from(x == y).wrapping_neg())
    }
    /// Signed.
    #[inline(always)]
    fn less(self, other: Self) -> Self {
        self.zip(other, |x, y| {
            u32::from((x as i32) < y as i32).wrapping_neg()
        })
    }
    /// Unsigned.
    #[inline(always)]
    fn least(self, other: Self) -> Self {
        self.zip(other, u32::min)
    }
    /// Unsigned.
    #[inline(always)]
    fn most(self, other: Self) -> Self {
        self.zip(other, u32::max)
    }
    /// `yes` where `self` is all ones, `no` where it is zero.
    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        no.xor(self.and(yes.xor(no)))
    }
    #[inline(always)]
    fn mask(self, bits: u32) -> Self {
        self.and(Self::splat(bits))
    }
    #[inline(always)]
    fn offset(self, amount: u32) -> Self {
        self.plus(Self::splat(amount))
    }
    #[inline(always)]
    fn is_zero(self) -> Self {
        self.equals(Self::splat(0))
    }
}

impl Vector for u32 {
    #[inline(always)]
    fn splat(value: u32) -> Self {
        value
    }
    #[inline(always)]
    fn zip(self, other: Self, lane: impl Fn(u32, u32) -> u32) -> Self {
        lane(self, other)
    }
}

/// A vector of the host. The float operations are the host's IEEE ones.
pub(crate) trait Simd: Vector {
    const LANES: usize;

    /// Runs an `#[inline(always)]` closure as a function of its own, with this type's instruction
    /// set. That keeps the engine's loop small, and the build quick.
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T;
    /// The first words of a slice, which must hold a whole vector.
    fn read(bytes: &[u8]) -> Self;
    fn write(self, bytes: &mut [u8]);
    /// Whether `self & other` is zero in all lanes.
    fn disjoint(self, other: Self) -> bool;
    /// Lane `i` of the result is lane `indices[i] % LANES` of `self`.
    fn permute(self, indices: Self) -> Self;
    fn float_add(self, other: Self) -> Self;
    fn float_mul(self, other: Self) -> Self;
    /// The low and the high f16 of each lane, as f32.
    fn widen(self) -> [Self; 2];
    /// The reverse, rounding to nearest even.
    fn narrow(halves: [Self; 2]) -> Self;
    /// The lower and the upper lanes as f64, each in two lanes.
    fn to_double(self) -> [Self; 2];
    fn from_double(value: [Self; 2]) -> Self;
    /// `self * weight` in f64, which must be exact.
    fn product(self, weight: f64) -> Self;
    /// `self + x * weight` in f64, where the product must be exact.
    fn add_product(self, x: Self, weight: f64) -> Self;

    /// All the f16 as f32, in whatever order is quickest.
    #[inline(always)]
    fn unpack(self) -> [Self; 2] {
        self.widen()
    }

    /// The reverse, rounding to nearest even.
    #[inline(always)]
    fn pack(values: [Self; 2]) -> Self {
        Self::narrow(values)
    }

    /// Each lane's own number.
    #[inline(always)]
    fn numbers() -> Self {
        const NUMBERS: [u8; 64] = {
            let (mut bytes, mut lane) = ([0; 64], 0);
            while lane < 16 {
                bytes[4 * lane] = lane as u8;
                lane += 1;
            }
            bytes
        };
        Self::read(&NUMBERS)
    }

    /// The lanes of two vectors that `indices` name, the second's being numbered after the first's.
    #[inline(always)]
    fn pick([first, second]: [Self; 2], indices: Self) -> Self {
        let is_first = indices.less(Self::splat(Self::LANES as u32));
        is_first.select(first.permute(indices), second.permute(indices))
    }
}

/// A vector with a lane for every context.
pub(crate) trait Wide: Simd + 'static {
    /// Whether a value is one of the host's registers, and so takes no stack.
    const IS_REGISTER: bool;

    /// Runs work with the longest vectors that go with this type.
    fn longest<T: LongTask>(task: T) -> T::Output;
    /// A routine as a function with this type's instruction set.
    fn routine<T: Routine>() -> Compiled<T>;
    fn from_row(row: &Row) -> Self;
    fn to_row(self) -> Row;
    /// The word at each worker's address.
    fn gather32(self, ram: &Ram) -> Self;
    fn gather64(self, ram: &Ram) -> [Self; 2];
    /// Stores for the workers' lanes, lowest first.
    fn scatter32(self, ram: &mut Ram, value: Self);
    fn scatter64(self, ram: &mut Ram, value: [Self; 2]);
}

/// Work that can be compiled for vectors of any length.
pub(crate) trait LongTask {
    type Output;
    /// Must be `#[inline(always)]`, as [`Task::run`].
    fn run<L: Simd>(self) -> Self::Output;
}

/// Work that can be compiled for any vector type.
pub(crate) trait Task {
    type Output;
    /// Must be `#[inline(always)]`, to take on the instruction set of its caller.
    fn run<W: Wide>(self) -> Self::Output;
}

/// Runs a task with the best vectors that this host has and the engine allows.
pub(crate) fn dispatch<T: Task>(task: T, engine: Engine) -> T::Output {
    #[cfg(target_arch = "x86_64")]
    let task = match avx2::run(task, engine) {
        Ok(output) => return output,
        Err(task) => task,
    };
    #[cfg(not(target_arch = "x86_64"))]
    let _ = engine;
    task.run::<Row>()
}

/// The contexts that execute an instruction together.
pub(crate) trait Lanes: Copy {
    type V: Vector;
    fn get(self, row: &Row) -> Self::V;
    fn set(self, row: &mut Row, value: Self::V);
    /// Whether any context's value is not zero.
    fn any(self, value: Self::V) -> bool;
    /// The value of the context that issues first.
    fn first(self, value: Self::V) -> u32;
    /// One bit for each context's lane.
    fn members(self) -> u8;
    /// Each context's value in its lane.
    fn row(value: Self::V) -> Row;
    fn load32(self, ram: &Ram, address: Self::V) -> Self::V;
    fn load64(self, ram: &Ram, address: Self::V) -> [Self::V; 2];
    fn store32(self, ram: &mut Ram, address: Self::V, value: Self::V);
    fn store64(self, ram: &mut Ram, address: Self::V, value: [Self::V; 2]);
    /// Whether one context may load from the address that another stores to.
    fn crosses(self, load: Self::V, store: Self::V) -> bool;

    /// Is told of each access before it is made.
    #[inline(always)]
    fn note(self, _: &Ram, _: AccessKind, _: Self::V, _: Data) {}

    /// The least value of any context.
    #[inline(always)]
    fn least(self, value: Self::V) -> u32 {
        self.uniform(value).unwrap_or_else(|| {
            lanes_of(self.members()).fold(u32::MAX, |least, lane| least.min(Self::row(value)[lane]))
        })
    }

    /// The outcome of a comparison, if all contexts agree on it.
    #[inline(always)]
    fn agreed(self, test: Self::V) -> Option<bool> {
        if !self.any(test) {
            return Some(false);
        }
        (!self.any(test.xor(Self::V::splat(!0)))).then_some(true)
    }

    /// The value, if all contexts agree on it.
    #[inline(always)]
    fn uniform(self, value: Self::V) -> Option<u32> {
        let first = self.first(value);
        (!self.any(value.xor(Self::V::splat(first)))).then_some(first)
    }
}

/// One context, by its lane.
#[derive(Clone, Copy)]
pub(crate) struct One(pub(crate) usize);

impl Lanes for One {
    type V = u32;
    #[inline(always)]
    fn get(self, row: &Row) -> u32 {
        row[self.0 & 7]
    }
    #[inline(always)]
    fn set(self, row: &mut Row, value: u32) {
        row[self.0 & 7] = value;
    }
    #[inline(always)]
    fn any(self, value: u32) -> bool {
        value != 0
    }
    #[inline(always)]
    fn first(self, value: u32) -> u32 {
        value
    }
    fn members(self) -> u8 {
        1 << self.0
    }
    fn row(value: u32) -> Row {
        Row([value; 8])
    }
    #[inline(always)]
    fn load32(self, ram: &Ram, address: u32) -> u32 {
        u32::from_le_bytes(memory::load(ram, address))
    }
    #[inline(always)]
    fn load64(self, ram: &Ram, address: u32) -> [u32; 2] {
        crate::decode::split(u64::from_le_bytes(memory::load(ram, address)))
    }
    #[inline(always)]
    fn store32(self, ram: &mut Ram, address: u32, value: u32) {
        memory::store(ram, address, value.to_le_bytes());
    }
    #[inline(always)]
    fn store64(self, ram: &mut Ram, address: u32, [low, high]: [u32; 2]) {
        memory::store(
            ram,
            address,
            (u64::from(high) << 32 | u64::from(low)).to_le_bytes(),
        );
    }
    #[inline(always)]
    fn crosses(self, _: u32, _: u32) -> bool {
        false
    }
}

/// Workers that issue one instruction in one round of the barrel. They write whole rows, so the
/// lanes of other contexts must be saved first and put back with [`Group::merge`].
#[derive(Clone, Copy)]
pub(crate) struct Group<W> {
    /// All ones in the members' lanes.
    live: W,
    /// The lanes in the order of issue.
    order: W,
    pub(crate) members: u8,
    leader: u8,
}

impl<W: Wide> Group<W> {
    /// `leader` is the member that issues first.
    #[inline(always)]
    pub(crate) fn new(members: u8, leader: usize) -> Self {
        const BITS: Row = Row([1, 2, 4, 8, 16, 32, 64, 128]);
        const NUMBERS: Row = Row([0, 1, 2, 3, 4, 5, 0, 0]);
        let bits = W::from_row(&BITS);
        let live = bits.mask(members.into()).equals(bits);
        let order = W::from_row(&NUMBERS).offset(leader as u32);
        let order = order.least(order.offset((WORKERS as u32).wrapping_neg()));
        Self {
            live,
            order,
            members,
            leader: leader as u8,
        }
    }

    /// Takes the members' lanes from `row`, and the others from `saved`.
    #[inline(always)]
    pub(crate) fn merge(self, row: &mut Row, saved: &Row) {
        let (ours, others) = (W::from_row(row), W::from_row(saved));
        *row = others.xor(self.live.and(ours.xor(others))).to_row();
    }

    /// The members' lanes, and zero in the others.
    #[inline(always)]
    pub(crate) fn only(self, value: W) -> W {
        value.and(self.live)
    }

    /// The members' lanes, and the leader's value in the others.
    #[inline(always)]
    pub(crate) fn filled(self, value: W) -> W {
        self.live
            .select(value, value.permute(self.order.permute(W::splat(0))))
    }

    /// Addresses in the order of issue. Other lanes get address 0, which no code can read.
    #[inline(always)]
    fn in_order(self, address: W) -> W {
        address.and(self.live).permute(self.order)
    }
}

impl<W: Wide> Lanes for Group<W> {
    type V = W;
    #[inline(always)]
    fn get(self, row: &Row) -> W {
        W::from_row(row)
    }
    #[inline(always)]
    fn set(self, row: &mut Row, value: W) {
        *row = value.to_row();
    }
    #[inline(always)]
    fn any(self, value: W) -> bool {
        !value.disjoint(self.live)
    }
    #[inline(always)]
    fn first(self, value: W) -> u32 {
        value.to_row()[usize::from(self.leader & 7)]
    }
    #[inline(always)]
    fn members(self) -> u8 {
        self.members
    }
    #[inline(always)]
    fn row(value: W) -> Row {
        value.to_row()
    }
    #[inline(always)]
    fn load32(self, ram: &Ram, address: W) -> W {
        address.and(self.live).gather32(ram)
    }
    #[inline(always)]
    fn load64(self, ram: &Ram, address: W) -> [W; 2] {
        address.and(self.live).gather64(ram)
    }
    #[inline(always)]
    fn store32(self, ram: &mut Ram, address: W, value: W) {
        self.in_order(address)
            .scatter32(ram, value.permute(self.order));
    }
    #[inline(always)]
    fn store64(self, ram: &mut Ram, address: W, [low, high]: [W; 2]) {
        self.in_order(address)
            .scatter64(ram, [low.permute(self.order), high.permute(self.order)]);
    }
    #[inline(always)]
    fn crosses(self, load: W, store: W) -> bool {
        let (stores, mut met) = (store.and(self.live), W::splat(0));
        for lane in 0..WORKERS as u32 {
            met = met.or(load.equals(stores.permute(W::splat(lane))));
        }
        self.any(met)
    }
}

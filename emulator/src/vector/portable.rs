//! Vectors as plain arrays, for any host. The compiler turns most of this into SIMD.

use super::{Compiled, Lanes, LongTask, One, Routine, Simd, Vector, Wide};
use crate::decode::split;
use crate::memory::Ram;
use crate::state::Row;
use half::f16;
use ipu_isa::WORKERS;
use std::array::from_fn;

/// Memory accesses are the same for every single context.
const ANY: One = One(0);

impl Vector for Row {
    #[inline(always)]
    fn splat(value: u32) -> Self {
        Self([value; 8])
    }
    fn zip(mut self, other: Self, lane: impl Fn(u32, u32) -> u32) -> Self {
        for index in 0..8 {
            self[index] = lane(self[index], other[index]);
        }
        self
    }
}

#[inline(always)]
fn floats(x: Row, y: Row, lane: impl Fn(f32, f32) -> f32) -> Row {
    x.zip(y, |x, y| {
        lane(f32::from_bits(x), f32::from_bits(y)).to_bits()
    })
}

impl Wide for Row {
    const IS_REGISTER: bool = false;

    fn longest<T: LongTask>(task: T) -> T::Output {
        task.run::<Self>()
    }
    fn routine<T: Routine>() -> Compiled<T> {
        super::routine::<T>
    }
    fn from_row(row: &Row) -> Self {
        *row
    }
    fn to_row(self) -> Row {
        self
    }
    fn gather32(self, ram: &Ram) -> Self {
        Vector::map(self, |address| ANY.load32(ram, address))
    }
    fn gather64(self, ram: &Ram) -> [Self; 2] {
        [self.gather32(ram), self.offset(4).gather32(ram)]
    }
    fn scatter32(self, ram: &mut Ram, value: Self) {
        (0..WORKERS).for_each(|lane| ANY.store32(ram, self[lane], value[lane]));
    }
    fn scatter64(self, ram: &mut Ram, [low, high]: [Self; 2]) {
        (0..WORKERS).for_each(|lane| ANY.store64(ram, self[lane], [low[lane], high[lane]]));
    }
}

impl Simd for Row {
    const LANES: usize = 8;

    #[inline(never)]
    fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    fn read(bytes: &[u8]) -> Self {
        let words = &bytes.as_chunks().0[..8];
        Self(from_fn(|lane| u32::from_le_bytes(words[lane])))
    }
    fn write(self, bytes: &mut [u8]) {
        bytes[..32].copy_from_slice(self.0.map(u32::to_le_bytes).as_flattened());
    }
    fn disjoint(self, other: Self) -> bool {
        self.and(other) == Self::splat(0)
    }
    fn permute(self, indices: Self) -> Self {
        Vector::map(indices, |index| self[index as usize % 8])
    }
    fn float_add(self, other: Self) -> Self {
        floats(self, other, |x, y| x + y)
    }
    fn float_mul(self, other: Self) -> Self {
        floats(self, other, |x, y| x * y)
    }
    fn widen(self) -> [Self; 2] {
        [0, 16].map(|shift| {
            Vector::map(self, |x| {
                f16::from_bits((x >> shift) as u16).to_f32().to_bits()
            })
        })
    }
    fn narrow([low, high]: [Self; 2]) -> Self {
        let half = |bits| u32::from(f16::from_f32(f32::from_bits(bits)).to_bits());
        low.zip(high, |low, high| half(low) | half(high) << 16)
    }
    fn to_double(self) -> [Self; 2] {
        [0, 4].map(|first| Self::of_doubles(from_fn(|i| f32::from_bits(self[first + i]).into())))
    }
    fn from_double(value: [Self; 2]) -> Self {
        let doubles = value.map(Self::doubles);
        Self(from_fn(|lane| {
            (doubles[lane / 4][lane % 4] as f32).to_bits()
        }))
    }
    fn product(self, weight: f64) -> Self {
        Self::of_doubles(self.doubles().map(|x| x * weight))
    }
    fn add_product(self, x: Self, weight: f64) -> Self {
        let (sum, x) = (self.doubles(), x.doubles());
        Self::of_doubles(from_fn(|i| sum[i] + x[i] * weight))
    }
}

impl Row {
    /// Its pairs of lanes as f64.
    #[inline(always)]
    fn doubles(self) -> [f64; 4] {
        from_fn(|i| f64::from_bits(u64::from(self[2 * i + 1]) << 32 | u64::from(self[2 * i])))
    }

    #[inline(always)]
    fn of_doubles(doubles: [f64; 4]) -> Self {
        Self(from_fn(|lane| split(doubles[lane / 2].to_bits())[lane % 2]))
    }
}

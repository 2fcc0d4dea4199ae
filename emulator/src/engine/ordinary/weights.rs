//! The AMP weights, and exact dot products with them.

use super::Watch;
use crate::decode::split;
use crate::state::Row;
use crate::vector::{Simd, Vector, Wide};

/// Four products of 22 bits sum exactly in an f64 if their exponents lie within this of each other.
const EXACT_SPREAD: u32 = 29;

/// The AMP weights, prepared for use.
pub(in crate::engine) struct Weights {
    /// As f32: the eight of each unit.
    pub(in crate::engine) singles: [Row; 16],
    /// No f32 weight is denormal.
    pub(in crate::engine) normal: bool,
    /// As f16: for each unit, the low halves of its eight 32-bit words, and the high halves.
    halves: [[[f64; 8]; 2]; 16],
    /// In lane `2k`, the greatest spread of exponents within any unit's weight word `k`. It is too
    /// great if a weight is not finite.
    spreads: Row,
}

/// The least exponent of the non-zero f32 values, less one, and the greatest.
#[inline(always)]
fn exponents<W: Vector, const N: usize>(values: [W; N]) -> (W, W) {
    let (mut least, mut most) = (W::splat(u32::MAX), W::splat(0));
    for value in values {
        let exponent = value.left(1).right(24);
        (least, most) = (least.least(exponent.offset(u32::MAX)), most.most(exponent));
    }
    (least, most)
}

#[inline(always)]
fn spread<W: Vector>((least, most): (W, W)) -> W {
    most.minus(least.offset(1))
}

#[inline(always)]
fn doubles<W: Wide>(values: W) -> [f64; 8] {
    let [low, high] = values.to_double();
    let ([a, b, c, d], [e, f, g, h]) = (low.to_row().doubles(), high.to_row().doubles());
    [a, b, c, d, e, f, g, h]
}

impl Weights {
    #[inline(always)]
    pub(in crate::engine) fn new<W: Wide>(words: &[[u64; 4]; 16]) -> Self {
        let mut weights = Self {
            singles: [Row::default(); 16],
            normal: false,
            halves: [[[0.0; 8]; 2]; 16],
            spreads: Row::default(),
        };
        let neighbour = W::numbers().xor(W::splat(1));
        let (mut spreads, mut watch) = (W::splat(0), Watch::new());
        for (unit, words) in words.iter().enumerate() {
            weights.singles[unit].copy_from_slice(words.map(split).as_flattened());
            let [low, high] = watch.term(W::from_row(&weights.singles[unit])).widen();
            weights.halves[unit] = [doubles(low), doubles(high)];
            let (least, most) = exponents([low, high]);
            let most = most.most(most.permute(neighbour));
            let spread = spread((least.least(least.permute(neighbour)), most));
            spreads = spreads.most(spread.or(most.equals(W::splat(0xff)).mask(0xff)));
        }
        weights.normal = watch.amiss().disjoint(W::splat(u32::MAX));
        weights.spreads = spreads.to_row();
        weights
    }

    /// The four f16 of a unit's weight word.
    #[inline(always)]
    pub(in crate::engine) fn halves(&self, unit: usize, word: usize) -> [f64; 4] {
        let ([low, high], at) = (&self.halves[unit & 15], 2 * (word & 3));
        [low[at], high[at], low[at + 1], high[at + 1]]
    }

    /// Four widened f16 as the factors of a [`dot`] with any unit's weight word.
    #[inline(always)]
    pub(in crate::engine) fn factors<W: Simd>(
        &self,
        word: usize,
        [a, b, c, d]: [W; 4],
        watch: &mut Watch<W>,
    ) -> [[W; 2]; 4] {
        let spread = spread(exponents([a, b, c, d])).offset(self.spreads[2 * (word & 3)]);
        watch.refuse(W::splat(EXACT_SPREAD).less(spread));
        [a.to_double(), b.to_double(), c.to_double(), d.to_double()]
    }
}

/// The exact dot product, rounded once. It is zero or at least 2^-48, so adding it to an f32 that
/// is zero or normal cannot give a denormal.
#[inline(always)]
pub(in crate::engine) fn dot<W: Simd>(factors: [[W; 2]; 4], weights: [f64; 4]) -> W {
    let mut sums = factors[0];
    for (half, sum) in sums.iter_mut().enumerate() {
        *sum = sum.product(weights[0]);
        for term in 1..4 {
            *sum = sum.add_product(factors[term][half], weights[term]);
        }
    }
    W::from_double(sums)
}

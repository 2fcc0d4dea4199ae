//! The test for ordinary values.

use crate::float::Format;
use crate::float::single::{SAFE, Single};
use crate::vector::Vector;

/// The square root of [`SAFE`].
const LEAST_FACTOR: f32 = 1.0 / (1_u64 << 50) as f32;
const _: () = assert!(LEAST_FACTOR * LEAST_FACTOR == SAFE);

/// Keeps track of whether values are ordinary.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Watch<W> {
    /// The least of the doubled f32 magnitudes less one, so that zero counts as huge.
    least: W,
    /// The same for factors.
    least_factor: W,
    /// The greatest of the doubled f32 magnitudes.
    most: W,
    /// Non-zero where something else is amiss.
    odd: W,
}

impl<W: Vector> Watch<W> {
    #[inline(always)]
    pub(in crate::engine) fn new() -> Self {
        Self {
            least: W::splat(u32::MAX),
            least_factor: W::splat(u32::MAX),
            most: W::splat(0),
            odd: W::splat(0),
        }
    }

    /// An f32 that must not be denormal. If it is not finite, that must show in a later value.
    #[inline(always)]
    pub(in crate::engine) fn term(&mut self, value: W) -> W {
        self.least = self.least.least(value.plus(value).offset(u32::MAX));
        value
    }

    /// A term that must be zero, or so large that its product with another factor is not small.
    #[inline(always)]
    pub(in crate::engine) fn factor(&mut self, value: W) -> W {
        self.least_factor = self.least_factor.least(value.plus(value).offset(u32::MAX));
        value
    }

    /// An f32 that must be finite.
    #[inline(always)]
    pub(in crate::engine) fn finite(&mut self, value: W) -> W {
        self.most = self.most.most(value.plus(value));
        value
    }

    /// An f32 that must be zero or normal.
    #[inline(always)]
    pub(in crate::engine) fn single(&mut self, value: W) -> W {
        let value = self.term(value);
        self.finite(value)
    }

    /// Two f16 that must be finite.
    #[inline(always)]
    pub(in crate::engine) fn halves(&mut self, word: W) -> W {
        self.odd = self
            .odd
            .or(word.mask(0x7c00_7c00).offset(0x0400_0400).mask(0x8000_8000));
        word
    }

    /// Non-zero lanes of `amiss` are not ordinary.
    #[inline(always)]
    pub(in crate::engine) fn refuse(&mut self, amiss: W) {
        self.odd = self.odd.or(amiss);
    }

    /// Takes on what another has seen.
    #[inline(always)]
    pub(in crate::engine) fn merge(&mut self, other: Self) {
        self.least = self.least.least(other.least);
        self.least_factor = self.least_factor.least(other.least_factor);
        self.most = self.most.most(other.most);
        self.refuse(other.odd);
    }

    /// Non-zero in the lanes that have held a value that is not ordinary, or is nearly denormal.
    #[inline(always)]
    pub(in crate::engine) fn amiss(self) -> W {
        let bound = |bits: u32| (bits << 1) - 1;
        let (floor, factor_floor, ceiling) = (
            W::splat(bound(SAFE.to_bits())),
            W::splat(bound(LEAST_FACTOR.to_bits())),
            W::splat(bound(Single::INFINITY)),
        );
        let small = self.least.least(floor).xor(floor);
        let small = small.or(self.least_factor.least(factor_floor).xor(factor_floor));
        small.or(self.most.most(ceiling).xor(ceiling)).or(self.odd)
    }
}

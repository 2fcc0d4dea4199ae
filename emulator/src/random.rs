//! Each worker's random number generator: xoroshiro128 with the AOX output (manual 2.14.2).

use crate::vector::Vector;

/// The state, as `$PRNG_0_0` to `$PRNG_1_1`. All zeros, as after reset, yields only zeros.
#[derive(Clone, Copy)]
pub(crate) struct Generator<V>(pub(crate) [V; 4]);

/// The 128 bits that one instruction takes from the generator.
#[derive(Clone, Copy)]
pub(crate) struct Draw<V>(pub(crate) [V; 4]);

/// Rotates two words to the left, by 1 to 31 bits.
#[inline(always)]
fn rotate<V: Vector>([low, high]: [V; 2], bits: u32) -> [V; 2] {
    [
        low.left(bits).or(high.right(32 - bits)),
        high.left(bits).or(low.right(32 - bits)),
    ]
}

impl Generator<u32> {
    /// The state that a write to `$PRNG_SEED` gives.
    pub(crate) const fn seeded(seed: u32) -> Self {
        Self([
            seed,
            !seed,
            seed << 13 | !seed >> 19,
            !seed << 13 | seed >> 19,
        ])
    }
}

impl<V: Vector> Generator<V> {
    #[inline(always)]
    fn step(&mut self) -> [V; 2] {
        let [a, b, c, d] = self.0;
        let ([low, high], both) = ([a.xor(c), b.xor(d)], [a.and(c), b.and(d)]);
        // Swapping the words rotates by 32 bits.
        let (turned, second) = (rotate([b, a], 55 - 32), rotate([high, low], 36 - 32));
        self.0 = [
            turned[0].xor(low).xor(low.left(14)),
            turned[1].xor(high).xor(rotate([low, high], 14)[1]),
            second[0],
            second[1],
        ];
        let (once, twice) = (rotate(both, 1), rotate(both, 2));
        [
            low.xor(once[0].or(twice[0])),
            high.xor(once[1].or(twice[1])),
        ]
    }

    #[inline(always)]
    pub(crate) fn draw(&mut self) -> Draw<V> {
        let ([a, b], [c, d]) = (self.step(), self.step());
        Draw([a, b, c, d])
    }
}

impl<V: Vector> Draw<V> {
    /// The 16 bits that decide whether `rmask` keeps an f16 lane.
    #[inline(always)]
    pub(crate) fn field(self, lane: usize) -> V {
        self.0[lane / 2].right(16 * (lane as u32 % 2)).mask(0xffff)
    }

    #[inline(always)]
    fn byte(self, index: usize) -> V {
        self.0[index / 4].right(8 * (index as u32 % 4)).mask(0xff)
    }

    /// The noise for rounding a lane to f16, aligned with an f32 significand (manual 2.14.6).
    #[inline(always)]
    pub(crate) fn half_noise(self, lane: usize) -> V {
        self.field(lane).or(self.byte(8 + lane).left(16))
    }

    /// The same for FP8, where only the top 11 bits of the significand take part.
    pub(crate) fn quarter_noise(self, lane: usize) -> V {
        (self.byte(lane).or(self.byte(8 + lane).mask(7).left(8))).left(13)
    }
}

/// A roughly normal f32 from half a draw: the centred sum of twelve 5-bit fields (manual 2.14.4).
#[inline(always)]
pub(crate) fn gaussian<V: Vector>(low: V, high: V) -> V {
    /// Every second one of six fields, which leaves each room for a sum of twelve.
    const SPACED: u32 = 31 | 31 << 10 | 31 << 20;
    let mut sums = V::splat(0);
    for six in [low, low.right(30).or(high.left(2))] {
        sums = sums.plus(six.mask(SPACED)).plus(six.right(5).mask(SPACED));
    }
    let sum = sums.plus(sums.right(10)).plus(sums.right(20)).mask(0x3ff);
    sum.map(|sum| ((sum as i32 as f32 - 186.0) / 32.0).to_bits())
}

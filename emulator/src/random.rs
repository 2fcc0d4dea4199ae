//! Each worker's random number generator: xoroshiro128 with the AOX output (manual 2.14.2).

/// The two words of state. All zeros, as after reset, yields only zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Generator(pub(crate) [u64; 2]);

/// The 128 bits that one instruction takes from the generator.
#[derive(Clone, Copy)]
pub(crate) struct Draw(pub(crate) [u64; 2]);

impl Generator {
    /// The state that a write to `$PRNG_SEED` gives.
    pub(crate) fn seeded(seed: u32) -> Self {
        let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        Self([
            join(seed, !seed),
            join(seed << 13 | !seed >> 19, !seed << 13 | seed >> 19),
        ])
    }

    fn step(&mut self) -> u64 {
        let [s0, s1] = self.0;
        let (differ, both) = (s0 ^ s1, s0 & s1);
        self.0 = [
            s0.rotate_left(55) ^ differ ^ differ << 14,
            differ.rotate_left(36),
        ];
        differ ^ (both.rotate_left(1) | both.rotate_left(2))
    }

    pub(crate) fn draw(&mut self) -> Draw {
        Draw([self.step(), self.step()])
    }

    /// One of the four CSRs `$PRNG_0_0` to `$PRNG_1_1`.
    pub(crate) fn word(self, index: usize) -> u32 {
        (self.0[index / 2] >> (index % 2 * 32)) as u32
    }

    pub(crate) fn set_word(&mut self, index: usize, value: u32) {
        self.0[index / 2] ^= u64::from(self.word(index) ^ value) << (index % 2 * 32);
    }
}

impl Draw {
    /// The 16 bits that decide whether `rmask` keeps an f16 lane.
    pub(crate) fn field(self, lane: usize) -> u32 {
        u32::from((self.0[0] >> (16 * lane)) as u16)
    }

    /// The noise for rounding a lane to f16, aligned with an f32 significand (manual 2.14.6).
    pub(crate) fn half_noise(self, lane: usize) -> u32 {
        self.field(lane) | u32::from(self.0[1].to_le_bytes()[lane]) << 16
    }

    /// The same for FP8, where only the top 11 bits of the significand take part.
    pub(crate) fn quarter_noise(self, lane: usize) -> u32 {
        let [low, high] = self.0.map(|word| u32::from(word.to_le_bytes()[lane]));
        (low | (high & 7) << 8) << 13
    }

    /// A roughly normal value: the centred sum of twelve 5-bit fields (manual 2.14.4).
    pub(crate) fn gaussian(self, lane: usize) -> f32 {
        let sum: u64 = (0..12).map(|field| self.0[lane] >> (5 * field) & 31).sum();
        (sum as f32 - 186.0) / 32.0
    }
}

//! Seeded random numbers for the tests that write random programs.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub(super) struct Dice(TestRng);

impl Dice {
    pub(super) fn new(seed: u64) -> Self {
        let seed = [seed.to_le_bytes(); 4];
        Self(TestRng::from_seed(
            RngAlgorithm::ChaCha,
            seed.as_flattened(),
        ))
    }

    pub(super) fn below(&mut self, limit: u32) -> u32 {
        self.word() % limit
    }

    pub(super) fn word(&mut self) -> u32 {
        self.0.next_u32()
    }
}

//! The host's vectors must agree with the portable ones.

use super::{LongTask, Simd, Task, Wide, dispatch};
use crate::Engine;

/// Applies the operations that move data between memory and lanes to 128 distinct bytes.
struct Moves;

impl LongTask for Moves {
    type Output = [Vec<u8>; 2];

    #[inline(always)]
    fn run<L: Simd>(self) -> [Vec<u8>; 2] {
        let bytes: Vec<u8> = (0..=128).collect();
        let mut words = [vec![0; 64], vec![0; 64]];
        for block in 0..16 / L::LANES {
            let from = &bytes[1 + 8 * L::LANES * block..];
            let pair = [L::read(from), L::read(&from[4 * L::LANES..])];
            for (word, bytes) in (0..).zip(&mut words) {
                let picked = L::pick(pair, L::numbers().left(1).offset(word));
                picked.write(&mut bytes[4 * L::LANES * block..]);
            }
        }
        words
    }
}

impl Task for Moves {
    type Output = [[Vec<u8>; 2]; 2];

    #[inline(always)]
    fn run<W: Wide>(self) -> Self::Output {
        [LongTask::run::<W>(Self), W::longest(Self)]
    }
}

#[test]
fn every_vector_type_splits_pairs_of_words() {
    let expected: [Vec<u8>; 2] =
        [0, 1].map(|word| (1..=128).filter(|n| (n - 1) / 4 % 2 == word).collect());
    for engine in [Engine::Portable, Engine::Avx2, Engine::Fast] {
        let found: [[Vec<u8>; 2]; 2] = dispatch(Moves, engine);
        assert_eq!(found, [expected.clone(), expected.clone()]);
    }
}

//! Edge values and seeded random ones, as bit patterns.

use super::reference::Format;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Random(TestRng);

impl Random {
    pub fn new() -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[0x5e; 32]))
    }

    pub fn word(&mut self) -> u32 {
        self.0.next_u32()
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        self.word() % limit
    }

    /// A value with this exponent field. Fractions often end in a run of zeros or ones, which makes
    /// ties, exact results and long carries.
    pub fn with_exponent<F: Format>(&mut self, exponent: u32) -> u32 {
        let width = fraction_bits::<F>();
        let run = (1 << self.below(width + 1)) - 1;
        let fraction = match self.below(4) {
            0 | 1 => self.word(),
            2 => self.word() & !run,
            _ => self.word() | run,
        };
        self.below(2) << (F::BITS - 1) | exponent << width | fraction & ((1 << width) - 1)
    }

    pub fn value<F: Format>(&mut self) -> u32 {
        let exponent = self.below(top_exponent::<F>() + 1);
        self.with_exponent::<F>(exponent)
    }

    /// A finite value within a significand's width of this exponent field.
    pub fn near<F: Format>(&mut self, exponent: u32) -> u32 {
        let reach = [1, fraction_bits::<F>() + 3][self.below(2) as usize];
        let exponent = (exponent + self.below(2 * reach + 1)).saturating_sub(reach);
        self.with_exponent::<F>(exponent.min(top_exponent::<F>() - 1))
    }
}

fn fraction_bits<F: Format>() -> u32 {
    F::PRECISION as u32 - 1
}

/// The exponent field of infinity.
fn top_exponent<F: Format>() -> u32 {
    F::INFINITY.bits() >> fraction_bits::<F>()
}

pub fn all_halves() -> impl Iterator<Item = [u32; 1]> {
    (0..=0xffff).map(|bits| [bits])
}

/// Both signs of zero, infinity, the NaNs, and the ends and middles of the binades where something
/// changes. Half a unit in the last place of 1 and of the largest number are among them.
pub fn edges<F: Format>() -> Vec<u32> {
    let (width, top) = (fraction_bits::<F>(), top_exponent::<F>());
    let one = top / 2;
    let exponents = [
        0,
        1,
        one - width - 1,
        one - 1,
        one,
        one + 1,
        top - width - 2,
        top - 1,
        top,
    ];
    let fractions = [0, 1, 1 << (width - 1), (1 << width) - 1];
    let magnitudes =
        exponents.map(|exponent| fractions.map(|fraction| exponent << width | fraction));
    signed::<F>(magnitudes.into_iter().flatten()).collect()
}

/// One value of each kind, for operations with too many operands for all the edges.
pub fn kinds<F: Format>() -> Vec<u32> {
    let numbers = [
        F::ZERO,
        F::SMALLEST,
        F::smallest_normalized(),
        F::from_u128(3).value,
        F::largest(),
    ];
    let others = [F::INFINITY, F::snan(Some(1)), F::qnan(Some(1))];
    signed::<F>(numbers.into_iter().chain(others).map(F::bits)).collect()
}

pub fn signed<F: Format>(magnitudes: impl IntoIterator<Item = u32>) -> impl Iterator<Item = u32> {
    magnitudes
        .into_iter()
        .flat_map(|bits| [bits, bits | 1 << (F::BITS - 1)])
}

/// Every choice of `N` of the values. The last place changes fastest.
pub fn combinations<const N: usize>(values: &[u32]) -> Vec<[u32; N]> {
    let stride = |place: usize| values.len().pow((N - 1 - place) as u32);
    let choice = |index| std::array::from_fn(|place| values[index / stride(place) % values.len()]);
    (0..values.len().pow(N as u32)).map(choice).collect()
}

/// Every pair of edge values, then random pairs. Their exponents are unrelated, or close, or such
/// that a product or quotient lies near either end of the range.
pub fn pairs<F: Format>(random_pairs: usize) -> Vec<[u32; 2]> {
    let (top, mut random) = (top_exponent::<F>(), Random::new());
    let mut pairs = combinations(&edges::<F>());
    pairs.extend((0..random_pairs).map(|_| {
        let first = random.below(top);
        let second = match random.below(5) {
            0 => random.below(top),
            1 | 2 => first,
            3 => (top + top / 2 - first) % top,
            _ => (first + top / 2) % top,
        };
        [random.with_exponent::<F>(first), random.near::<F>(second)]
    }));
    pairs
}

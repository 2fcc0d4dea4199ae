//! The AMP weights, prepared for use, and exact dot products with them.

use super::{Outputs, Watch};
use crate::decode::split;
use crate::float::quarter::{Quarter, scale_factor};
use crate::float::{Flags, half};
use crate::vector::{Simd, Vector};
use std::array::from_fn;

const UNITS: usize = 16;
/// Four products of 22 bits sum exactly in an f64 if their exponents lie within this of each other.
const HALF_SPREAD: u32 = 29;
/// The same for eight products of 8 bits.
const QUARTER_SPREAD: u32 = 42;

/// Each of the four weight words of every unit, as `N` numbers.
struct Narrow<const N: usize> {
    values: [[[f64; N]; UNITS]; 4],
    /// The greatest spread of exponents within a word, in the first set and in both.
    spreads: [[u32; 2]; 4],
}

/// The least exponent of the non-zero f32 values, subtracted from the greatest.
#[inline(always)]
fn spread<V: Vector, const N: usize>(values: [V; N]) -> V {
    let (mut least, mut most) = (V::splat(u32::MAX), V::splat(0));
    for value in values {
        let exponent = value.left(1).right(24);
        (least, most) = (least.least(exponent.offset(u32::MAX)), most.most(exponent));
    }
    most.minus(least.offset(1))
}

impl<const N: usize> Narrow<N> {
    fn new(words: &[[u64; 4]; UNITS], widen: impl Fn(u32) -> f32) -> Self {
        let mut narrow = Self {
            values: [[[0.0; N]; UNITS]; 4],
            spreads: [[0; 2]; 4],
        };
        for (word, (values, spreads)) in narrow
            .values
            .iter_mut()
            .zip(&mut narrow.spreads)
            .enumerate()
        {
            let mut most = 0;
            for unit in 0..UNITS {
                let lane = |lane| (words[unit][word] >> (64 / N * lane)) as u32 % (1 << (64 / N));
                let weights: [f32; N] = from_fn(|index| widen(lane(index)));
                values[unit] = weights.map(f64::from);
                most = most.max(spread(weights.map(f32::to_bits)));
                spreads[unit / 8] = most;
            }
        }
        narrow
    }

    /// The dot products with this word of the units of so many sets. They are exact unless the
    /// exponents are spread beyond `limit`.
    #[inline(always)]
    fn dots<L: Simd>(
        &self,
        word: u8,
        sets: usize,
        limit: u32,
        watch: &mut Watch<L>,
        inputs: [L; N],
    ) -> Dots<'_, L, N> {
        let word = usize::from(word & 3);
        watch.refuse(L::splat(limit).less(spread(inputs).offset(self.spreads[word][sets - 1])));
        let mut factors = [[inputs[0]; 2]; N];
        for term in 0..N {
            factors[term] = inputs[term].to_double();
        }
        Dots {
            factors,
            weights: &self.values[word],
        }
    }
}

/// The dot product of some inputs with the weights of each unit, rounded once. One is zero or at
/// least 2^-66, and a value that is not finite shows in it.
pub(super) struct Dots<'a, L, const N: usize> {
    factors: [[L; 2]; N],
    weights: &'a [[f64; N]; UNITS],
}

impl<L: Simd, const N: usize, const O: usize> Outputs<L, O> for Dots<'_, L, N> {
    #[inline(always)]
    fn word(&self, unit: usize) -> L {
        let ([low, high], weights) = (self.factors[0], &self.weights[unit]);
        let mut sums = [low.product(weights[0]), high.product(weights[0])];
        for (&[low, high], &weight) in self.factors[1..].iter().zip(&weights[1..]) {
            sums = [
                sums[0].add_product(low, weight),
                sums[1].add_product(high, weight),
            ];
        }
        L::from_double(sums)
    }
}

/// What FP8 bytes stand for, with one value of `$FP_NFMT` and of `$FP_SCL`.
struct Bytes {
    modes: [u32; 2],
    /// These include the scale. It is a power of two, so that changes no rounding.
    weights: [f32; 256],
    /// How far the bits of an input lie below their places in an f32.
    shift: u32,
    /// The f32 of the least normal input.
    least_normal: u32,
}

impl Bytes {
    fn new(modes @ [formats, scale]: [u32; 2]) -> Self {
        let widen = |format: Quarter, bits| format.operand(bits, &mut Flags::empty());
        let inputs = Quarter::of_registers(formats);
        Self {
            modes,
            weights: from_fn(|byte| {
                widen(Quarter::of_weights(formats), byte as u32) * scale_factor(scale)
            }),
            shift: 23 - inputs.fraction_bits(),
            least_normal: widen(inputs, 1 << inputs.fraction_bits()).to_bits(),
        }
    }

    /// The low byte as an f32, unless it is the NaN. A denormal is first read as if it were normal.
    #[inline(always)]
    fn input<L: Simd>(&self, word: L) -> L {
        let normal = (word.mask(0x7f).left(self.shift)).offset(self.least_normal - (1 << 23));
        let denormal = (normal.offset(1 << 23)).float_add(L::splat(self.least_normal | 1 << 31));
        normal.least(denormal).or(word.mask(0x80).left(24))
    }
}

/// The weights in each form that has been asked for since they changed.
#[derive(Default)]
pub(in crate::engine) struct Weights {
    words: [[u64; 4]; UNITS],
    /// Each unit's eight, and then 1. One that is too small to be a factor is NaN, so that it shows.
    singles: Option<[[u32; 9]; UNITS]>,
    halves: Option<Narrow<4>>,
    quarters: Option<Narrow<8>>,
    bytes: Option<Bytes>,
}

/// The format in which an instruction reads the weights.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum WeightFormat {
    Single,
    Half,
    Quarter,
}

const PREPARED: &str = "the recipe has asked for them";

impl Weights {
    /// The number of a weight that is 1.
    pub(in crate::engine) const ONE: u8 = 8;

    pub(in crate::engine) fn update(&mut self, words: &[[u64; 4]; UNITS]) {
        if self.words != *words {
            (self.words, self.singles, self.halves, self.quarters) = (*words, None, None, None);
        }
    }

    /// `modes` are `$FP_NFMT` and `$FP_SCL`.
    #[inline(always)]
    pub(in crate::engine) fn prepare(&mut self, format: WeightFormat, modes: [u32; 2]) {
        let is_ready = match format {
            WeightFormat::Single => self.singles.is_some(),
            WeightFormat::Half => self.halves.is_some(),
            WeightFormat::Quarter => {
                self.quarters.is_some() && self.bytes.as_ref().is_some_and(|it| it.modes == modes)
            }
        };
        if !is_ready {
            self.convert(format, modes);
        }
    }

    #[inline(never)]
    fn convert(&mut self, format: WeightFormat, modes: [u32; 2]) {
        match format {
            WeightFormat::Single => {
                let factor = |bits| {
                    let mut watch = Watch::new();
                    watch.factor(bits);
                    if watch.amiss() == 0 {
                        bits
                    } else {
                        f32::NAN.to_bits()
                    }
                };
                self.singles = Some(self.words.map(|words| {
                    from_fn(|it| {
                        words
                            .get(it / 2)
                            .map_or(1_f32.to_bits(), |&word| factor(split(word)[it % 2]))
                    })
                }));
            }
            WeightFormat::Half => {
                self.halves = Some(Narrow::new(&self.words, |bits| {
                    half::operand(bits, &mut Flags::empty())
                }));
            }
            WeightFormat::Quarter => {
                self.bytes.take_if(|it| it.modes != modes);
                let bytes = self.bytes.get_or_insert_with(|| Bytes::new(modes));
                self.quarters = Some(Narrow::new(&self.words, |bits| {
                    bytes.weights[bits as usize]
                }));
            }
        }
    }

    #[inline(always)]
    pub(super) fn single<L: Simd>(&self, unit: u8, weight: u8) -> L {
        L::splat(
            self.singles.as_ref().expect(PREPARED)[usize::from(unit) % UNITS]
                [usize::from(weight.min(Self::ONE))],
        )
    }

    #[inline(always)]
    pub(super) fn half_dots<L: Simd>(
        &self,
        word: u8,
        sets: usize,
        watch: &mut Watch<L>,
        [low, high]: [L; 2],
    ) -> Dots<'_, L, 4> {
        let ([a, b], [c, d]) = (low.widen(), high.widen());
        (self.halves.as_ref().expect(PREPARED)).dots(word, sets, HALF_SPREAD, watch, [a, b, c, d])
    }

    #[inline(always)]
    pub(super) fn quarter_dots<L: Simd>(
        &self,
        word: u8,
        watch: &mut Watch<L>,
        words: [L; 2],
    ) -> Dots<'_, L, 8> {
        let (bytes, mut inputs) = (self.bytes.as_ref().expect(PREPARED), [words[0]; 8]);
        for (lane, input) in (0..).zip(&mut inputs) {
            *input = bytes.input(words[lane as usize / 4].right(lane % 4 * 8));
            // The NaN has the bits that -0 would have.
            watch.refuse(input.equals(L::splat(1 << 31)));
        }
        (self.quarters.as_ref().expect(PREPARED)).dots(word, 2, QUARTER_SPREAD, watch, inputs)
    }
}

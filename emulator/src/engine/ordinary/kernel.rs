//! The steps that instructions are made of. Each maps words to words, lane by lane.

use super::binary::{Binary, compare, magnitude, not};
use super::{Watch, Weights, function, rounding};
use crate::float::function::Function;
use crate::float::{Flags, single};
use crate::random;
use crate::vector::Simd;
use ipu_isa::AuxOp;

/// A step from `I` words to `O` words.
pub(in crate::engine) trait Kernel<const I: usize, const O: usize>:
    Copy + Into<Op>
{
    /// Must be `#[inline(always)]`, to take on the instruction set of its caller.
    fn apply<'a, L: Simd>(
        self,
        weights: &'a Weights,
        watch: &mut Watch<L>,
        inputs: [L; I],
    ) -> impl Outputs<L, O> + use<'a, Self, L, I, O>;
}

/// The words that a kernel gives. If there are more than the host has registers, each is computed
/// when it is asked for.
pub(in crate::engine) trait Outputs<L, const O: usize> {
    fn word(&self, index: usize) -> L;
}

impl<L: Copy, const O: usize> Outputs<L, O> for [L; O] {
    #[inline(always)]
    fn word(&self, index: usize) -> L {
        self[index]
    }
}

/// Does something with a kernel whose type is known only from its [`Op`].
pub(in crate::engine) trait Visitor {
    fn visit<const I: usize, const O: usize>(self, kernel: impl Kernel<I, O>);
}

/// Declares a type for each kernel, and [`Op`].
macro_rules! kernels {
    ($(
        $(#[$doc:meta])*
        $name:ident $(($($field:ident: $ty:ty),*))?: $inputs:literal -> $outputs:literal =
            |$weights:pat_param, $watch:pat_param, $words:pat_param| $body:expr;
    )*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, PartialEq, Eq)]
            pub(in crate::engine) struct $name $(($(pub(in crate::engine) $ty),*))?;

            impl Kernel<$inputs, $outputs> for $name {
                #[inline(always)]
                fn apply<'a, L: Simd>(
                    self,
                    $weights: &'a Weights,
                    $watch: &mut Watch<L>,
                    $words: [L; $inputs],
                ) -> impl Outputs<L, $outputs> + use<'a, L> {
                    let Self $(($($field),*))? = self;
                    $body
                }
            }

            impl From<$name> for Op {
                fn from(kernel: $name) -> Self {
                    Self::$name(kernel)
                }
            }
        )*

        /// Any kernel.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(in crate::engine) enum Op {
            $($name($name),)*
        }

        impl Op {
            pub(in crate::engine) const fn outputs(self) -> u8 {
                match self {
                    $(Self::$name(_) => $outputs,)*
                }
            }

            #[inline(always)]
            pub(in crate::engine) fn accept(self, visitor: impl Visitor) {
                match self {
                    $(Self::$name(kernel) => visitor.visit(kernel),)*
                }
            }
        }
    };
}

kernels! {
    /// The first word of a bitwise instruction's result.
    Bitwise(op: AuxOp, imm: u32): 2 -> 1 = |_, _, [x, y]| {
        let result = crate::aux_pipe::bitwise(op, [x, x, y, y], L::splat(imm));
        [result.expect("it is bitwise")[0]]
    };
    /// All ones if none of these bits is set.
    Lacks(bits: u32): 1 -> 1 = |_, _, [x]| [x.mask(bits).is_zero()];
    /// Nothing, but the input must be an ordinary f32.
    Check: 1 -> 0 = |_, watch, [x]| {
        watch.single(x);
        []
    };
    /// The same for a factor, whose product must show if it is not finite.
    CheckFactor: 1 -> 0 = |_, watch, [x]| {
        watch.factor(x);
        []
    };

    /// An ordinary sum is right, whatever its terms are.
    Add: 2 -> 1 = |_, watch, [x, y]| [watch.single(x.float_add(y))];
    Mul: 2 -> 1 = |_, watch, [x, y]| {
        let product = watch.term(x).float_mul(watch.term(y));
        [watch.single(product)]
    };
    /// A product that goes on to a sum, which shows if it is not finite.
    Product: 2 -> 1 = |_, watch, [x, y]| [watch.factor(x).float_mul(watch.factor(y))];
    MultiplyAdd: 3 -> 1 = |_, watch, [scale, x, y]| {
        let product = watch.term(scale).float_mul(watch.term(x));
        [watch.single(product.float_add(y))]
    };
    /// The operations that have no kernel of their own.
    Singles(operation: Binary): 2 -> 1 = |_, watch, [x, y]| match operation.is_arithmetic() {
        true => [watch.single(operation.apply(x, y))],
        false => [operation.apply(watch.single(x), watch.single(y))],
    };
    Compare(op: AuxOp): 2 -> 1 = |_, watch, [x, y]| [compare(op, watch.single(x), watch.single(y))];
    Clamp: 3 -> 1 = |_, watch, [x, low, high]| {
        let (x, low, high) = (watch.single(x), watch.single(low), watch.single(high));
        [compare(AuxOp::F32CmpGt, x, high).select(high, Binary::Max.apply(x, low))]
    };
    /// Zeros are left to the aux pipe, since they take less time.
    Divide: 2 -> 1 = |_, watch, [x, y]| {
        watch.refuse(magnitude(x).is_zero());
        let quotient = watch.term(x).zip(watch.single(y), |x, y| {
            (f32::from_bits(x) / f32::from_bits(y)).to_bits()
        });
        [watch.single(quotient)]
    };
    SingleFunction(function: Function): 1 -> 1 = |_, watch, [x]| [function::single(function, watch, x)];

    FromInteger(signed: bool): 1 -> 1 = |_, _, [x]| match signed {
        true => [x.map(|x| (x as i32 as f32).to_bits())],
        false => [x.map(|x| (x as f32).to_bits())],
    };
    /// For values below 2^22, which adding a constant rounds to whole numbers.
    ToInteger(signed: bool): 1 -> 1 = |_, watch, [x]| {
        const LIMIT: f32 = (1 << 22) as f32;
        let shifter = L::splat((3.0 * LIMIT).to_bits());
        let whole = x.float_add(shifter).minus(shifter);
        watch.refuse(not(magnitude(x).less(L::splat(LIMIT.to_bits()))));
        if !signed {
            watch.refuse(whole.less(L::splat(0)));
        }
        [whole]
    };
    Integral(mode: u32): 1 -> 1 = |_, watch, [x]| {
        let x = watch.single(x);
        [L::out_of_line(move || x.map(|x| single::integral(x, mode, &mut Flags::empty())))]
    };

    /// Two f32 from a word of f16.
    Widen: 1 -> 2 = |_, watch, [word]| watch.halves(word).widen();
    /// A denormal rounds to zero, flushed or not.
    Narrow: 2 -> 1 = |_, watch, values| [watch.halves(L::narrow(values))];
    /// Makes this word of a result, with its word of a draw and the third one.
    NoisyNarrow(word: u8): 4 -> 1 = |_, watch, [low, high, fields, bytes]| {
        [watch.halves(rounding::with_noise([low, high], word, fields, bytes))]
    };
    /// An operand that is not finite shows in the result of arithmetic.
    Halves(operation: Binary): 2 -> 1 = |_, watch, [x, y]| {
        let ([x0, x1], [y0, y1]) = (x.unpack(), y.unpack());
        let result = L::pack([operation.apply(x0, y0), operation.apply(x1, y1)]);
        if !operation.is_arithmetic() {
            watch.halves(x);
            watch.halves(y);
        }
        [watch.halves(result)]
    };
    NoisyHalves(operation: Binary, word: u8): 4 -> 1 = |_, watch, [x, y, fields, bytes]| {
        let ([x0, x1], [y0, y1]) = (x.widen(), y.widen());
        let values = [operation.apply(x0, y0), operation.apply(x1, y1)];
        [watch.halves(rounding::with_noise(values, word, fields, bytes))]
    };
    CompareHalves(op: AuxOp): 2 -> 1 = |_, watch, [x, y]| {
        let ([x0, x1], [y0, y1]) = (watch.halves(x).widen(), watch.halves(y).widen());
        [compare(op, x0, y0).right(16).or(compare(op, x1, y1).left(16))]
    };
    HalfFunction(function: Function): 1 -> 1 = |_, watch, [word]| [function::halves(function, watch, word)];
    /// Products of f16 values are exact in f32, so a dot product of two terms is one f32 addition.
    /// It goes on to a sum.
    PairDot: 2 -> 1 = |_, _, [x, y]| {
        let ([x0, x1], [y0, y1]) = (x.widen(), y.widen());
        [x0.float_mul(y0).float_add(x1.float_mul(y1))]
    };
    /// Two f16 scales times the low halves of `x` and `y`, and times their high halves.
    Mix: 3 -> 2 = |_, watch, [scales, x, y]| {
        let ([a, b], [x0, x1], [y0, y1]) = (scales.widen(), x.widen(), y.widen());
        let low = watch.finite(a.float_mul(x0).float_add(b.float_mul(y0)));
        [low, watch.finite(a.float_mul(x1).float_add(b.float_mul(y1)))]
    };

    Gaussian: 2 -> 1 = |_, _, [low, high]| [random::gaussian(low, high)];
    /// Keeps the lanes, of 16 or 32 bits, whose fields of a draw are below a threshold.
    RandomMask(bits: u8): 3 -> 1 = |_, _, [x, threshold, fields]| {
        let (threshold, draw) = (threshold.mask(0x1_ffff), random::Draw([fields; 4]));
        let (low, high) = (draw.field(0).less(threshold), draw.field(usize::from(bits == 16)).less(threshold));
        [x.and(low.right(16).or(high.left(16)))]
    };
    SingleUnit: 1 -> 1 = |_, _, [x]| [x.map(|x| single::symmetric_unit(x, 32).to_bits())];
    HalfUnits: 1 -> 1 = |_, _, [x]| {
        let unit = |x| single::symmetric_unit(x, 16).to_bits();
        [L::narrow([x.mask(0xffff).map(unit), x.right(16).map(unit)])]
    };

    /// Four f16 times this weight word of each unit of the first set. They go on to sums.
    SetDots(word: u8): 2 -> 8 = |weights, watch, words| weights.half_dots(word, 1, watch, words);
    /// The same for both sets.
    AllDots(word: u8): 2 -> 16 = |weights, watch, words| weights.half_dots(word, 2, watch, words);
    /// The same for eight FP8.
    QuarterDots(word: u8): 2 -> 16 = |weights, watch, words| weights.quarter_dots(word, watch, words);
    /// Adds four dot products in turn.
    AddFour: 5 -> 1 = |_, watch, [sum, a, b, c, d]| {
        let sum = watch.term(sum).float_add(a).float_add(b);
        [watch.finite(sum.float_add(c).float_add(d))]
    };
    /// Adds a checked factor times one of a unit's f32 weights.
    AddScaled(unit: u8, weight: u8): 2 -> 1 = |weights, watch, [sum, x]| {
        [watch.single(sum.float_add(x.float_mul(weights.single(unit, weight))))]
    };
    /// The same four times in turn.
    AddFourScaled(unit: u8, numbers: [u8; 4]): 5 -> 1 = |weights, watch, [sum, a, b, c, d]| {
        let mut sum = watch.term(sum);
        for (x, weight) in [(a, numbers[0]), (b, numbers[1]), (c, numbers[2]), (d, numbers[3])] {
            sum = sum.float_add(x.float_mul(weights.single(unit, weight)));
        }
        [watch.finite(sum)]
    };
}

impl Op {
    /// Whether its outputs are whole multiples of the least normal f32, or not finite. No sum of
    /// such values is denormal.
    pub(in crate::engine) const fn gives_terms(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add(_) | Product(_) | Singles(_) | Widen(_) | PairDot(_)
        ) || self.gives_dots()
    }

    pub(in crate::engine) const fn gives_dots(self) -> bool {
        matches!(
            self,
            Self::SetDots(_) | Self::AllDots(_) | Self::QuarterDots(_)
        )
    }
}

//! Roots, reciprocals and transcendental functions (manual 4.1.3.31 to .38). Assumed: where the
//! manual allows an error, the result is the correctly rounded one. `libm` computes it in f64.

use super::{Flags, Narrowing, half, single};

/// A function of one operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Function {
    Sqrt,
    Reciprocal,
    ReciprocalRoot,
    Exp,
    Exp2,
    Ln,
    Log2,
    Tanh,
    Sigmoid,
}

impl Function {
    /// Whether the answer needs no computing: the operand is not finite, zero or outside the domain.
    pub(crate) fn is_special(self, x: f32) -> bool {
        use Function::*;
        !x.is_finite() || x == 0.0 || x < 0.0 && matches!(self, Sqrt | ReciprocalRoot | Ln | Log2)
    }

    /// The same for an f16 result, where an exponential that rounds to zero needs none either.
    pub(crate) fn is_special_half(self, x: f32) -> bool {
        /// The base-2 logarithm of half the smallest f16 denormal.
        const UNDERFLOW: f32 = -25.0;
        self.is_special(x)
            || match self {
                Self::Exp => x <= UNDERFLOW * std::f32::consts::LN_2,
                Self::Exp2 => x <= UNDERFLOW,
                _ => false,
            }
    }

    fn evaluate(self, operand: f32, flags: &mut Flags) -> f64 {
        let x = f64::from(operand);
        let result = match self {
            Self::Sqrt => x.sqrt(),
            Self::Reciprocal => 1.0 / x,
            Self::ReciprocalRoot => 1.0 / x.sqrt(),
            Self::Exp => libm::exp(x),
            Self::Exp2 => libm::exp2(x),
            Self::Ln => libm::log(x),
            Self::Log2 => libm::log2(x),
            Self::Tanh => libm::tanh(x),
            Self::Sigmoid => 1.0 / (1.0 + libm::exp(-x)),
        };
        flags.raise(Flags::INV, result.is_nan() && !x.is_nan());
        flags.raise(Flags::DIV0, result.is_infinite() && x == 0.0);
        result
    }

    pub(crate) fn single(self, bits: u32, flags: &mut Flags) -> u32 {
        let x = single::operand(bits, flags);
        let result = self.evaluate(x, flags) as f32;
        flags.raise(Flags::OFLO, result.is_infinite() && x.is_normal());
        single::pack(result, flags)
    }

    pub(crate) fn half(self, bits: u32, narrowing: Narrowing, flags: &mut Flags) -> u32 {
        let result = self.evaluate(half::operand(bits, flags), flags);
        // A huge exponential is an overflow, not an infinity.
        let result = if result > f32::MAX.into() {
            f32::MAX
        } else {
            round_to_odd(result)
        };
        half::pack(result, narrowing, flags)
    }
}

/// An f32 that rounds to the same f16 as `value` does.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !value.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let truncated = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(truncated | 1)
}

//! Roots, reciprocals and transcendental functions (manual 4.1.3.31 to .38). Assumed: where the
//! manual allows an error, the result is the correctly rounded one. `libm` computes it in f64.

use super::{Flags, Narrowing, half, single};
use crate::Assumptions;
use ipu_isa::AuxOp;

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
    pub(crate) const COUNT: usize = Self::Sigmoid as usize + 1;

    /// The one that an instruction applies.
    #[inline(always)]
    pub(crate) fn of(op: AuxOp) -> Self {
        use AuxOp::*;
        match op {
            F32Sqrt => Self::Sqrt,
            F32Oox => Self::Reciprocal,
            F32Oorx => Self::ReciprocalRoot,
            F32Exp | F16Exp => Self::Exp,
            F32Exp2 | F16Exp2 => Self::Exp2,
            F32Ln | F16Ln => Self::Ln,
            F32Log2 | F16Log2 => Self::Log2,
            F32Tanh | F16Tanh => Self::Tanh,
            F32Sigm | F16Sigm => Self::Sigmoid,
            _ => unreachable!("no function"),
        }
    }

    /// What an f32 result that is not special assumes.
    #[inline(always)]
    pub(crate) const fn single_assumptions(self) -> Assumptions {
        match self {
            Self::Sqrt | Self::Reciprocal => Assumptions::empty(),
            _ => Assumptions::TRANSCENDENTALS,
        }
    }

    /// The manual has the other f16 functions correctly rounded.
    #[inline(always)]
    pub(crate) const fn half_assumptions(self) -> Assumptions {
        match self {
            Self::Sigmoid => Assumptions::TRANSCENDENTALS,
            _ => Assumptions::empty(),
        }
    }

    #[inline(always)]
    pub(crate) const fn needs_positive(self) -> bool {
        matches!(
            self,
            Self::Sqrt | Self::ReciprocalRoot | Self::Ln | Self::Log2
        )
    }

    /// Whether the answer needs no computing: the operand is not finite, zero or outside the domain.
    pub(crate) fn is_special(self, x: f32) -> bool {
        !x.is_finite() || x == 0.0 || x < 0.0 && self.needs_positive()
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

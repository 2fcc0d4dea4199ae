//! Operations on two f32 values.

use crate::float::Format;
use crate::float::single::Single;
use crate::vector::Simd;
use ipu_isa::AuxOp;

/// A key by which ordinary f32 values sort as signed integers, with -0 below +0.
#[inline(always)]
pub(in crate::engine) fn rank<W: Simd>(value: W) -> W {
    value.xor(value.right_signed(31).right(1))
}

#[inline(always)]
fn greater_of<W: Simd>(x: W, y: W) -> W {
    rank(x).less(rank(y)).select(y, x)
}

#[inline(always)]
pub(in crate::engine) fn magnitude<W: Simd>(value: W) -> W {
    value.mask(!Single::SIGN)
}

#[inline(always)]
pub(in crate::engine) fn not<W: Simd>(value: W) -> W {
    value.xor(W::splat(u32::MAX))
}

/// An operation on two ordinary f32 values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Binary {
    Add,
    Sub,
    Mul,
    AbsAdd,
    AbsMax,
    Max,
    Min,
}

impl Binary {
    /// The operation that an instruction applies to each f32.
    #[inline(always)]
    pub(in crate::engine) const fn of_singles(op: AuxOp) -> Option<Self> {
        Some(match op {
            AuxOp::F32Add => Self::Add,
            AuxOp::F32Sub => Self::Sub,
            AuxOp::F32Mul => Self::Mul,
            AuxOp::F32AbsAdd => Self::AbsAdd,
            AuxOp::F32AbsMax => Self::AbsMax,
            AuxOp::F32Max => Self::Max,
            AuxOp::F32Min => Self::Min,
            _ => return None,
        })
    }

    /// The operation that an instruction applies to each f16.
    #[inline(always)]
    pub(in crate::engine) const fn of_halves(op: AuxOp) -> Option<Self> {
        Some(match op {
            AuxOp::F16Add => Self::Add,
            AuxOp::F16Sub => Self::Sub,
            AuxOp::F16Mul => Self::Mul,
            AuxOp::F16AbsAdd => Self::AbsAdd,
            AuxOp::F16AbsMax => Self::AbsMax,
            AuxOp::F16Max => Self::Max,
            AuxOp::F16Min => Self::Min,
            _ => return None,
        })
    }

    #[inline(always)]
    pub(in crate::engine) fn apply<W: Simd>(self, x: W, y: W) -> W {
        match self {
            Self::Add => x.float_add(y),
            Self::Sub => x.float_add(y.xor(W::splat(Single::SIGN))),
            Self::Mul => x.float_mul(y),
            Self::AbsAdd => magnitude(x).float_add(magnitude(y)),
            Self::AbsMax => magnitude(x).most(magnitude(y)),
            Self::Max => greater_of(x, y),
            Self::Min => rank(y).less(rank(x)).select(y, x),
        }
    }

    /// Whether an ordinary result is right whatever the operands are.
    pub(in crate::engine) const fn is_sum(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::AbsAdd)
    }

    /// Whether an operand that is not finite always shows in the result, which may need rounding.
    pub(in crate::engine) const fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::Mul | Self::AbsAdd)
    }
}

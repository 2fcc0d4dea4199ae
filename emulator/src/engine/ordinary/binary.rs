//! Operations on two f32 values.

use crate::float::Format;
use crate::float::single::Single;
use crate::vector::Simd;
use ipu_isa::AuxOp;

/// A key by which ordinary f32 values sort as signed integers, with -0 below +0.
#[inline(always)]
fn rank<W: Simd>(value: W) -> W {
    value.xor(value.right_signed(31).right(1))
}

#[inline(always)]
fn greater_of<W: Simd>(x: W, y: W) -> W {
    rank(x).less(rank(y)).select(y, x)
}

#[inline(always)]
pub(super) fn magnitude<W: Simd>(value: W) -> W {
    value.mask(!Single::SIGN)
}

#[inline(always)]
pub(super) fn not<W: Simd>(value: W) -> W {
    value.xor(W::splat(u32::MAX))
}

/// Compares two ordinary f32 values. Adding zero turns -0 into +0.
#[inline(always)]
pub(super) fn compare<W: Simd>(op: AuxOp, x: W, y: W) -> W {
    use AuxOp::*;
    let (x, y) = (
        rank(x.float_add(W::splat(0))),
        rank(y.float_add(W::splat(0))),
    );
    match op {
        F32CmpEq | F16CmpEq => x.equals(y),
        F32CmpNe | F16CmpNe => not(x.equals(y)),
        F32CmpLt | F16CmpLt => x.less(y),
        F32CmpGe | F16CmpGe => not(x.less(y)),
        F32CmpGt | F16CmpGt => y.less(x),
        _ => not(y.less(x)),
    }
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
    /// The operation that an instruction applies to each lane.
    #[inline(always)]
    pub(super) fn of(op: AuxOp) -> Self {
        use AuxOp::*;
        match op {
            F16Add => Self::Add,
            F32Sub | F16Sub => Self::Sub,
            F16Mul => Self::Mul,
            F32AbsAdd | F16AbsAdd => Self::AbsAdd,
            F32AbsMax | F16AbsMax => Self::AbsMax,
            F32Max | F16Max => Self::Max,
            F32Min | F16Min => Self::Min,
            _ => unreachable!("it has a kernel of its own"),
        }
    }

    #[inline(always)]
    pub(super) fn apply<W: Simd>(self, x: W, y: W) -> W {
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

    /// Whether an operand that is not finite always shows in the result, which may need rounding.
    pub(super) const fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::Mul | Self::AbsAdd)
    }
}

//! Element-wise arithmetic, comparison, logic and choice.

use super::map::{Map, lone_element};
use crate::{Error, Graph, Program, Result, Scalar, Tensor};

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident, $in_place:ident = $stem:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(graph: &mut Graph, program: &mut Program, a: &Tensor, b: &Tensor) -> Result<Tensor> {
            Map::new(stringify!($name), $stem, a, &[b])?.returning(graph, program, a.scalar(), &[a, b])
        }

        #[doc = concat!("Overwrites `a` with [`", stringify!($name), "`] of `a` and `b`, which may overlap.")]
        pub fn $in_place(graph: &mut Graph, program: &mut Program, a: &Tensor, b: &Tensor) -> Result<()> {
            Map::new(stringify!($in_place), $stem, a, &[b])?.in_place(graph, program, a, Some(b))
        }
    )*};
}

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident, $in_place:ident = $stem:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name(graph: &mut Graph, program: &mut Program, a: &Tensor) -> Result<Tensor> {
            Map::new(stringify!($name), $stem, a, &[])?.returning(graph, program, a.scalar(), &[a])
        }

        #[doc = concat!("Overwrites `a` with [`", stringify!($name), "`] of it.")]
        pub fn $in_place(graph: &mut Graph, program: &mut Program, a: &Tensor) -> Result<()> {
            Map::new(stringify!($in_place), $stem, a, &[])?.in_place(graph, program, a, None)
        }
    )*};
}

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident($a:ident, $b:ident) = $stem:literal $operands:tt;)*) => {$(
        $(#[$doc])*
        pub fn $name(graph: &mut Graph, program: &mut Program, $a: &Tensor, $b: &Tensor) -> Result<Tensor> {
            Map::new(stringify!($name), $stem, $a, &[$b])?.returning(graph, program, Scalar::Bool, &$operands)
        }
    )*};
}

binary! {
    /// `a + b`, on floats, halves or 32-bit integers, which wrap.
    add, add_in_place = "Add";
    /// `a - b`, on floats, halves or 32-bit integers, which wrap.
    sub, sub_in_place = "Sub";
    /// `a * b`, on floats, halves or 32-bit integers, which wrap.
    mul, mul_in_place = "Mul";
    /// `a / b`, on floats or halves.
    div, div_in_place = "Div";
    /// The lesser of `a` and `b`, on floats, halves or 32-bit integers. A quiet NaN gives the other.
    min, min_in_place = "Min";
    /// The greater of `a` and `b`, on floats, halves or 32-bit integers. A quiet NaN gives the other.
    max, max_in_place = "Max";
    /// `a & b`, on bools or the bits of 32-bit integers.
    and, and_in_place = "And";
    /// `a | b`, on bools or the bits of 32-bit integers.
    or, or_in_place = "Or";
    /// `a ^ b`, on bools or the bits of 32-bit integers.
    xor, xor_in_place = "Xor";
}

unary! {
    /// `-a`, on floats or halves. Only the sign bit changes.
    neg, neg_in_place = "Neg";
    /// The magnitude, on floats or halves. Only the sign bit changes.
    abs, abs_in_place = "Abs";
    /// The square root, on floats or halves.
    sqrt, sqrt_in_place = "Sqrt";
    /// `!a`, on bools.
    not, not_in_place = "Not";
}

comparisons! {
    /// `a == b` as bools, on floats, halves or 32-bit integers.
    equal(a, b) = "Equal" [a, b];
    /// `a != b` as bools. It is the only comparison that is true of a NaN.
    not_equal(a, b) = "NotEqual" [a, b];
    /// `a < b` as bools.
    less(a, b) = "Less" [a, b];
    /// `a <= b` as bools.
    less_equal(a, b) = "LessEqual" [a, b];
    /// `a > b` as bools.
    greater(a, b) = "Less" [b, a];
    /// `a >= b` as bools.
    greater_equal(a, b) = "LessEqual" [b, a];
}

/// The elements of `a` where `condition` is true, and those of `b` elsewhere, bit for bit.
pub fn select(
    graph: &mut Graph,
    program: &mut Program,
    condition: &Tensor,
    a: &Tensor,
    b: &Tensor,
) -> Result<Tensor> {
    let map = Map::new("select", "Select", a, &[b])?;
    if condition.scalar() != Scalar::Bool {
        return Err(Error::argument(
            "select",
            format!("the condition must be bool, not {condition:?}"),
        ));
    }
    let operands = [a, b, condition];
    let many = operands.iter().any(|operand| operand.len() > 1);
    let Some(condition) = lone_element(condition).filter(|_| many) else {
        return map.returning(graph, program, a.scalar(), &operands);
    };
    // One condition for all elements: only the chosen operand need be read.
    let out = map.add_result(graph, a.scalar(), &operands)?;
    let copy = |from: &Tensor| -> Result<Program> {
        let mut branch = Program::new();
        branch.copy(&from.broadcast(&out.shape())?, &out)?;
        Ok(branch)
    };
    program.if_else(&condition, copy(a)?, copy(b)?)?;
    Ok(out)
}

//! Arithmetic on numbers. Integers are exact up to 64 bits, and do not wrap.

use std::cmp::Ordering;

use ipu_isa::abi::Scalar;

use super::error::{ExprError, Result, unsuitable};
use super::tree::Arithmetic;
use crate::data::{Literal, Value};

pub(super) fn whole(number: Literal) -> Result<i128> {
    match number {
        Literal::Integer(integer) => Ok(integer),
        Literal::Bits(bits) => Ok(bits.into()),
        Literal::Float(float) => unsuitable(format!(
            "{:?} is a float, and an integer is needed; `.u` gives a float's bits",
            float as f32
        )),
    }
}

pub(super) fn real(number: Literal) -> f64 {
    match number {
        Literal::Integer(integer) => integer as f64,
        Literal::Bits(bits) => bits as f64,
        Literal::Float(float) => float,
    }
}

pub(super) fn compare(left: Literal, right: Literal) -> Option<Ordering> {
    match (left, right) {
        (Literal::Integer(left), Literal::Integer(right)) => Some(left.cmp(&right)),
        _ => real(left).partial_cmp(&real(right)),
    }
}

pub(super) fn calculate(operator: Arithmetic, left: Literal, right: Literal) -> Result<Literal> {
    use Arithmetic::*;
    if matches!(left, Literal::Float(_)) || matches!(right, Literal::Float(_)) {
        let (left, right) = (real(left), real(right));
        match operator {
            Add => return Ok(Literal::Float(left + right)),
            Subtract => return Ok(Literal::Float(left - right)),
            Multiply => return Ok(Literal::Float(left * right)),
            Divide => return Ok(Literal::Float(left / right)),
            _ => {}
        }
    }
    let (left, right) = (whole(left)?, whole(right)?);
    let result = match operator {
        Divide | Remainder if right == 0 => return Err(ExprError::DivisionByZero),
        ShiftLeft | ShiftRight if !(0..64).contains(&right) => {
            return unsuitable(format!("a shift is by 0 to 63 bits, not {right}"));
        }
        Add => left.checked_add(right),
        Subtract => left.checked_sub(right),
        Multiply => left.checked_mul(right),
        Divide => left.checked_div(right),
        Remainder => left.checked_rem(right),
        ShiftLeft => left.checked_mul(1 << right),
        ShiftRight => Some(left >> right),
        BitAnd => Some(left & right),
        BitOr => Some(left | right),
        BitXor => Some(left ^ right),
    };
    let fits = |result: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(result);
    result
        .filter(fits)
        .map(Literal::Integer)
        .ok_or(ExprError::Overflow)
}

/// A cast as in C: an integer wraps, and a float loses its fraction.
pub(super) fn convert(number: Literal, scalar: Scalar) -> Result<Value> {
    match number {
        _ if scalar == Scalar::Bool => Ok(Value::from_bits(scalar, (real(number) != 0.0).into())),
        _ if scalar.is_float() => exactly(number, scalar),
        Literal::Float(float) => exactly(Literal::Float(float.trunc()), scalar),
        _ => Ok(Value::from_bits(scalar, whole(number)? as u64)),
    }
}

/// A number as a value of a type that can hold it.
pub(super) fn exactly(number: Literal, scalar: Scalar) -> Result<Value> {
    (number.to_value(scalar)).or_else(|error| unsuitable(error.to_string()))
}

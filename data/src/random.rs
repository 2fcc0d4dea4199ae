//! Seeded uniform data. The values are part of the case format: a seed gives them for good.

use ipu_isa::abi::Scalar;

use super::value::integer_range;
use super::{Literal, Value};

/// The bounds that apply when a case gives none: -1 and 1, or the whole of an integer type.
pub fn default_bounds(scalar: Scalar) -> [Literal; 2] {
    if scalar.is_float() {
        return [Literal::Float(-1.0), Literal::Float(1.0)];
    }
    let range = integer_range(scalar);
    [
        Literal::Integer(*range.start()),
        Literal::Integer(*range.end()),
    ]
}

/// Values from `min` to `max`, both included. The bounds are finite, in order and of one type.
pub fn uniform(seed: u64, min: Value, max: Value) -> impl Iterator<Item = Value> {
    split_mix(seed).map(move |word| {
        let number = match min.to_integer().zip(max.to_integer()) {
            Some((min, max)) => {
                let choices = (max - min + 1).unsigned_abs();
                Literal::Integer(min + ((u128::from(word) * choices) >> 64).cast_signed())
            }
            None => Literal::Float(min.to_f64() + (max.to_f64() - min.to_f64()) * unit(word)),
        };
        number.to_value(min.scalar()).unwrap_or(max)
    })
}

/// Endless uniform numbers from 0 to just under 1. A seed gives the same ones on every host.
pub fn unit_interval(seed: u64) -> impl Iterator<Item = f64> + Clone {
    split_mix(seed).map(unit)
}

fn unit(word: u64) -> f64 {
    (word >> 11) as f64 / (1u64 << 53) as f64
}

/// SplitMix64.
fn split_mix(mut state: u64) -> impl Iterator<Item = u64> + Clone {
    std::iter::repeat_with(move || {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let word = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        word ^ word >> 31
    })
}

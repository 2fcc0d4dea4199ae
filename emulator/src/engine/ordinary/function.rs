//! Roots and transcendental functions for many lanes. [`Function`] alone says what they are: an f16
//! result comes from a table of its answers, and an f32 estimate counts only if it must round alike.

use super::Watch;
use super::binary::magnitude;
use crate::float::function::Function;
use crate::float::{Flags, Narrowing, half};
use crate::vector::Simd;
use std::f64::consts::{LN_2, LOG2_E};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Above the f16 result in an entry of a table.
const SPECIAL: u32 = 1 << 16;
const KNOWN: u32 = 1 << 17;
/// The result in an entry whose operand raises a flag.
const NOT_FINITE: u32 = 0x7c00;

type Table = [AtomicU32; 1 << 16];

/// Entries are made when they are first needed, so a short run pays for few.
static TABLES: [Table; Function::COUNT] = [const { [const { AtomicU32::new(0) }; _] }; _];

#[cold]
fn make_entry(function: Function, bits: u32) -> u32 {
    let (mut flags, narrowing) = (
        Flags::empty(),
        Narrowing {
            nanoo: false,
            noise: None,
        },
    );
    let result = function.half(bits, narrowing, &mut flags);
    let is_special = function.is_special_half(half::operand(bits, &mut flags));
    let entry = KNOWN
        | if is_special { SPECIAL } else { 0 }
        | if flags.is_empty() { result } else { NOT_FINITE };
    TABLES[function as usize][bits as usize].store(entry, Relaxed);
    entry
}

#[inline(always)]
pub(super) fn halves<L: Simd>(function: Function, watch: &mut Watch<L>, word: L) -> L {
    let table = &TABLES[function as usize];
    let entry = |bits: u32| table[usize::from(bits as u16)].load(Relaxed);
    let (mut low, mut high) = (word.map(entry), word.map(|word| entry(word >> 16)));
    if !low.least(high).is_zero().disjoint(L::splat(!0)) {
        [low, high] = L::out_of_line(move || {
            let known = |bits| match entry(bits) {
                0 => make_entry(function, bits),
                entry => entry,
            };
            [word.mask(0xffff).map(known), word.right(16).map(known)]
        });
    }
    // Two special operands take less time, unless the function is always quick.
    if function != Function::Tanh {
        watch.refuse(low.and(high).mask(SPECIAL));
    }
    watch.halves(low.mask(0xffff).or(high.left(16)))
}

/// What an estimate gives when it cannot tell.
const DOUBT: u32 = u32::MAX;
/// Estimates are made for exponents up to this.
const LARGEST_EXPONENT: f64 = 60.0;

/// The f32 for an estimate whose relative error is below 2^-42, unless that is near a tie.
#[inline(always)]
fn round(estimate: f64, is_valid: bool) -> u32 {
    const MARGIN: u32 = 1 << 12;
    let from_tie = (estimate.to_bits() as u32).wrapping_add((1 << 28) + MARGIN) % (1 << 29);
    match is_valid & (from_tie > 2 * MARGIN) {
        true => (estimate as f32).to_bits(),
        false => DOUBT,
    }
}

/// `e^t` as `scale * (1 + rest)`, where `scale` is a power of two.
#[inline(always)]
fn exponential(t: f64) -> (f64, f64) {
    /// Adding this leaves the nearest integer in the low bits.
    const SHIFTER: f64 = (3_u64 << 51) as f64;
    let shifted = t * LOG2_E + SHIFTER;
    let r = t - (shifted - SHIFTER) * LN_2;
    let square = r * r;
    // The terms of Taylor's series, two at a time.
    let low = (1.0 + r * (1.0 / 2.0)) + square * (1.0 / 6.0 + r * (1.0 / 24.0));
    let middle = (1.0 / 120.0 + r * (1.0 / 720.0)) + square * (1.0 / 5040.0 + r * (1.0 / 40_320.0));
    let high = (1.0 / 362_880.0 + r * (1.0 / 3_628_800.0)) + square * (1.0 / 39_916_800.0);
    let fourth = square * square;
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    (scale, r * (low + fourth * (middle + fourth * high)))
}

#[inline(always)]
fn exp(t: f64) -> u32 {
    let (scale, rest) = exponential(t);
    round(scale + scale * rest, t.abs() <= LARGEST_EXPONENT)
}

#[inline(always)]
fn sigmoid(x: f64) -> u32 {
    let (scale, rest) = exponential(-x);
    round(
        1.0 / (1.0 + scale + scale * rest),
        x.abs() <= LARGEST_EXPONENT,
    )
}

#[inline(always)]
fn tanh(bits: u32) -> u32 {
    // From here on it rounds to 1.
    let size = f32::from_bits((bits << 1 >> 1).min(20_f32.to_bits()));
    let (scale, rest) = exponential(2.0 * f64::from(size));
    let less_one = scale * rest + (scale - 1.0);
    round(less_one / (less_one + 2.0), true) | bits & 1 << 31
}

/// The natural logarithm of a positive normal f32, times `factor`.
#[inline(always)]
fn logarithm(bits: u32, factor: f64) -> u32 {
    let exponent = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32 >> 23;
    let near_one = f64::from(f32::from_bits(bits.wrapping_sub((exponent as u32) << 23)));
    let s = (near_one - 1.0) / (near_one + 1.0);
    let (square, mut series) = (s * s, 0.0);
    for odd in [17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * square + 2.0 / odd;
    }
    round((f64::from(exponent) * LN_2 + s * series) * factor, true)
}

#[inline(always)]
fn estimate<L: Simd>(function: Function, x: L) -> L {
    let value = |bits| f64::from(f32::from_bits(bits));
    match function {
        Function::Sqrt => x.map(|x| f32::from_bits(x).sqrt().to_bits()),
        Function::Reciprocal => x.map(|x| f32::from_bits(x).recip().to_bits()),
        Function::ReciprocalRoot => x.map(|x| (value(x).sqrt().recip() as f32).to_bits()),
        Function::Exp | Function::Exp2 => {
            let factor = if function == Function::Exp { 1.0 } else { LN_2 };
            x.map(
                #[inline(always)]
                |x| exp(value(x) * factor),
            )
        }
        Function::Ln | Function::Log2 => {
            let factor = if function == Function::Ln {
                1.0
            } else {
                LOG2_E
            };
            x.map(
                #[inline(always)]
                |x| logarithm(x, factor),
            )
        }
        // A closure can be marked for inlining, and the shim that calls a plain function cannot.
        #[allow(clippy::redundant_closure)]
        Function::Tanh => x.map(
            #[inline(always)]
            |x| tanh(x),
        ),
        Function::Sigmoid => x.map(
            #[inline(always)]
            |x| sigmoid(value(x)),
        ),
    }
}

/// Special operands are refused, since they take less time.
#[inline(always)]
pub(super) fn single<L: Simd>(function: Function, watch: &mut Watch<L>, x: L) -> L {
    let size = if function.needs_positive() {
        x
    } else {
        magnitude(x)
    };
    watch.refuse(size.less(L::splat(1)));
    watch.single(x);
    let result = L::out_of_line(
        #[inline(always)]
        move || {
            let estimates = estimate(function, x);
            if estimates.equals(L::splat(DOUBT)).disjoint(L::splat(!0)) {
                return estimates;
            }
            settle(function, x, estimates)
        },
    );
    watch.single(result)
}

#[cold]
#[inline(never)]
fn settle<L: Simd>(function: Function, x: L, estimates: L) -> L {
    x.zip(estimates, |x, estimate| match estimate {
        DOUBT => function.single(x, &mut Flags::empty()),
        _ => estimate,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::Row;
    use Function::*;

    /// `IPU_FUNCTION_STEP=1` tries every f32.
    #[test]
    fn an_estimate_that_counts_is_the_result_of_the_aux_pipe() {
        let step = std::env::var("IPU_FUNCTION_STEP").map_or(9973, |it| it.parse().unwrap());
        for function in [
            Sqrt,
            Reciprocal,
            ReciprocalRoot,
            Exp,
            Exp2,
            Ln,
            Log2,
            Tanh,
            Sigmoid,
        ] {
            let mut taken = 0;
            for first in (0..=u32::MAX).step_by(8 * step) {
                let x = Row(std::array::from_fn(|lane| first + lane as u32));
                let mut watch = Watch::new();
                let (result, amiss) = (single(function, &mut watch, x), watch.amiss());
                for lane in (0..8).filter(|&lane| amiss[lane] == 0) {
                    let mut flags = Flags::empty();
                    let expected = function.single(x[lane], &mut flags);
                    assert_eq!(
                        (result[lane], flags),
                        (expected, Flags::empty()),
                        "{:#x}",
                        x[lane]
                    );
                    taken += step;
                }
            }
            assert!(taken > 1 << 30, "{taken}");
        }
    }
}

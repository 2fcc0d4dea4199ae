//! Turns the text of a number into its bits.

use crate::ir::Type;

/// The words of `ValueKind::Bits`, if the text is a number of this type.
pub(super) fn bits(text: &str, ty: &Type) -> Option<Vec<u32>> {
    match ty {
        Type::Int(bits) => integer(text, *bits),
        Type::Half => match text.strip_prefix("0xH") {
            Some(digits) => Some(vec![u16::from_str_radix(digits, 16).ok()?.into()]),
            None => Some(vec![narrow(double(text)?, 5, 10)?]),
        },
        Type::Float => Some(vec![narrow(double(text)?, 8, 23)?]),
        Type::Double => double(text).map(|bits| vec![bits as u32, (bits >> 32) as u32]),
        _ => None,
    }
}

fn integer(text: &str, bits: u32) -> Option<Vec<u32>> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let mut words = vec![0_u32; bits.div_ceil(32) as usize];
    let top_mask = u32::MAX >> (bits.wrapping_neg() % 32);
    for digit in digits.chars() {
        let carry = multiply_add(&mut words, 10, digit.to_digit(10)?);
        if carry != 0 || *words.last()? > top_mask {
            return None;
        }
    }
    if text.starts_with('-') {
        words.iter_mut().for_each(|word| *word = !*word);
        multiply_add(&mut words, 1, 1);
        *words.last_mut()? &= top_mask;
    }
    Some(words)
}

/// Returns the carry.
fn multiply_add(words: &mut [u32], factor: u32, addend: u32) -> u32 {
    words.iter_mut().fold(addend, |carry, word| {
        let sum = u64::from(*word) * u64::from(factor) + u64::from(carry);
        *word = sum as u32;
        (sum >> 32) as u32
    })
}

/// Floats of any width are written as doubles.
fn double(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().map(f64::to_bits),
    }
}

/// The same value in a narrower format, if that holds it exactly. A NaN keeps its payload.
fn narrow(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u32> {
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i32, double & ((1 << 52) - 1));
    let infinite = (1 << exponent_bits) - 1;
    let (exponent, significand, shift) = match exponent - 1023 + infinite / 2 {
        _ if double << 1 == 0 => (0, 0, 0),
        _ if exponent == 0x7ff => (infinite, fraction, 0),
        biased if biased >= infinite => return None,
        biased if biased > 0 => (biased, fraction, 0),
        biased => (0, fraction | 1 << 52, biased.unsigned_abs() + 1),
    };
    let shift = shift + 52 - fraction_bits;
    let head = ((double >> 63) as u32) << exponent_bits | exponent as u32;
    (significand.trailing_zeros() >= shift)
        .then(|| head << fraction_bits | (significand >> shift) as u32)
}

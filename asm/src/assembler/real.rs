//! Reads the real numbers of `.float` and `.double`.

use super::lexer::Kind;
use super::statement::Statement;
use crate::source::Outcome;

/// Reads a real number with its sign, and returns its IEEE bits in `size` bytes, which is 4 or 8.
pub(super) fn real(size: usize, statement: &mut Statement) -> Outcome<u64> {
    let is_negative = statement.eat(Kind::Minus);
    if !is_negative {
        statement.eat(Kind::Plus);
    }
    if matches!(statement.peek(), None | Some(Kind::Comma)) {
        return Err(statement.expected("a real number"));
    }
    let range = statement.until_comma();
    let text = statement.slice(range.clone());
    let (sign, fraction_bits) = (1 << (8 * size - 1), if size == 4 { 23 } else { 52 });
    let infinity: u64 = (sign - 1) >> fraction_bits << fraction_bits;
    let bits = match text.to_ascii_lowercase().as_str() {
        "inf" | "infinity" => Some(infinity),
        // LLVM sets every bit of the payload.
        "nan" => Some(sign - 1),
        text => {
            let bits = match text.strip_prefix("0x") {
                Some(rest) => hexadecimal(rest, fraction_bits, infinity),
                None if text.starts_with(['+', '-']) => None,
                None if size == 4 => text.parse().ok().map(|real: f32| real.to_bits().into()),
                None => text.parse().ok().map(f64::to_bits),
            };
            if bits.is_some_and(|bits| bits >= infinity) {
                let message = format!("this is too large for {} bits", 8 * size);
                return Err(statement.error(range, message));
            }
            bits
        }
    };
    bits.map(|bits| if is_negative { sign | bits } else { bits })
        .ok_or_else(|| statement.error(range, format!("expected a real number, found `{text}`")))
}

/// The bits nearest to a number such as `1.8p-3`, with ties to even. An overflow gives `infinity`.
fn hexadecimal(text: &str, fraction_bits: i64, infinity: u64) -> Option<u64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if significand >> 96 == 0 {
            significand = significand << 4 | digit;
        } else {
            // So far down, a digit can only break a tie.
            significand |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let Some(top) = significand.checked_ilog2() else {
        return Some(0);
    };
    let bias = (infinity >> (fraction_bits + 1)).cast_signed();
    let scale = (exponent + i64::from(top)).max(1 - bias);
    if scale > bias {
        return Some(infinity);
    }
    let dropped = (scale - fraction_bits - exponent).min(120);
    let units = if dropped <= 0 {
        significand << -dropped
    } else {
        (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped
    };
    // The leading 1 of a normal number, or a carry out of the fraction, adds to the exponent.
    Some(((scale + bias - 1).cast_unsigned() << fraction_bits) + units as u64)
}

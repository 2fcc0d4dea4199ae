//! The spelling of numbers, characters and strings, for the preprocessor and the assembler.

use std::num::{IntErrorKind, ParseIntError};

/// The length of a literal after its opening quote, and whether it is closed on its line.
pub(crate) fn quoted_rest(rest: &str, quote: u8) -> (usize, bool) {
    let mut is_escaped = false;
    for (at, byte) in rest.bytes().enumerate() {
        match byte {
            b'\n' => return (at, false),
            _ if byte == quote && !is_escaped => return (at + 1, true),
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    (rest.len(), false)
}

/// The length of a character literal after its opening quote, or 0 for a mere apostrophe.
pub(crate) fn character_rest(rest: &str) -> usize {
    match rest.as_bytes() {
        [b'\\', b' '..=b'~', b'\'', ..] => 3,
        [b' '..=b'~', b'\'', ..] => 2,
        _ => 0,
    }
}

/// The value of a character literal of the assembler, given with its quotes. It has no numeric
/// escapes, so `'\0'` is the digit.
pub(crate) fn character(text: &str) -> Option<u8> {
    let inside = text.strip_prefix('\'')?.strip_suffix('\'')?;
    match *inside.as_bytes() {
        [b'\\', letter] => Some(named_escape(letter).unwrap_or(letter)),
        [byte] if byte != b'\\' => Some(byte),
        _ => None,
    }
}

/// The value of a character literal of C, given with its quotes. `char` is signed.
pub(crate) fn c_character(text: &str) -> Option<i64> {
    let inside = text.strip_prefix('\'')?.strip_suffix('\'')?;
    let bytes = match inside {
        r"\a" => vec![7],
        r"\v" => vec![11],
        r"\?" => vec![b'?'],
        _ => unescape(inside.as_bytes()).ok()?,
    };
    match bytes[..] {
        [] => None,
        [byte] => Some(byte.cast_signed().into()),
        _ => Some(
            (bytes
                .iter()
                .fold(0, |value, &byte| value << 8 | i32::from(byte)))
            .into(),
        ),
    }
}

/// The bytes that the inside of a string stands for.
pub(crate) fn unescape(mut rest: &[u8]) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        let (radix, most) = match rest.first() {
            Some(b'0'..=b'7') => (8, 3),
            Some(b'x' | b'X') => {
                rest = &rest[1..];
                (16, usize::MAX)
            }
            _ => {
                bytes.push(named_escape(
                    rest.split_off_first().copied().unwrap_or(b' '),
                )?);
                continue;
            }
        };
        let digits = rest
            .iter()
            .take(most)
            .map_while(|&digit| char::from(digit).to_digit(radix));
        let (count, value) = digits.fold((0, 0u32), |(count, value), digit| {
            (count + 1, value.saturating_mul(radix).saturating_add(digit))
        });
        let value = u8::try_from(value).ok().filter(|_| count > 0);
        bytes.push(value.ok_or("a numeric escape must give a byte, from 0 to 255")?);
        rest = &rest[count..];
    }
    Ok(bytes)
}

fn named_escape(letter: u8) -> Result<u8, String> {
    Ok(match letter {
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'"' | b'\'' | b'\\' => letter,
        _ => return Err(format!("unknown escape `\\{}`", letter.escape_ascii())),
    })
}

/// The value of a decimal, hexadecimal, binary or octal integer. C's `U` and `L` suffixes may follow.
pub(crate) fn integer(text: &str) -> Result<u64, String> {
    parse_integer(text, u64::from_str_radix)
}

/// Like [`integer`], with 128 bits.
pub(crate) fn wide_integer(text: &str) -> Result<u128, String> {
    parse_integer(text, u128::from_str_radix)
}

fn parse_integer<T>(
    text: &str,
    parse: impl Fn(&str, u32) -> Result<T, ParseIntError>,
) -> Result<T, String> {
    let number = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match number.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&number[2..], 16),
        [b'0', b'b' | b'B', ..] => (&number[2..], 2),
        [b'0', _, ..] => (&number[1..], 8),
        _ => (number, 10),
    };
    parse(digits, radix).map_err(|error| match error.kind() {
        IntErrorKind::PosOverflow => {
            format!("`{text}` does not fit in {} bits", 8 * size_of::<T>())
        }
        _ if radix == 8 && digits.bytes().all(|digit| digit.is_ascii_digit()) => {
            format!("`{text}` is not an integer: a leading 0 means octal")
        }
        _ => format!("`{text}` is not an integer"),
    })
}

/// The real number that a half literal such as `1.5h` or `infh` spells.
pub(crate) fn half_literal(text: &str) -> Option<f64> {
    let real = text.strip_suffix('h')?;
    let is_real = real.starts_with(|c: char| c.is_ascii_digit()) && real.contains(['.', 'e', 'E']);
    real.parse().ok().filter(|_| is_real || real == "inf")
}

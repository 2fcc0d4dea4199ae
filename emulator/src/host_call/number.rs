//! The digits of a magnitude, as C's `printf` writes them, in lower case.

use super::format::Style;

const FRACTION_BITS: usize = 52;

/// For `%d`, `%u`, `%o` and `%x`.
pub(super) fn whole(value: u64, letter: u8, style: &Style) -> String {
    let least = style.precision.unwrap_or(1);
    let digits = match letter {
        _ if value == 0 && least == 0 => String::new(),
        b'o' => format!("{value:0least$o}"),
        b'x' | b'X' => format!("{value:0least$x}"),
        _ => format!("{value:0least$}"),
    };
    match letter == b'o' && style.alternate && !digits.starts_with('0') {
        true => format!("0{digits}"),
        false => digits,
    }
}

/// For `%f`, `%e`, `%g` and `%a`: the mark of the radix, and the rest.
pub(super) fn real(value: f64, letter: u8, style: &Style) -> (&'static str, String) {
    if !value.is_finite() {
        return ("", if value.is_nan() { "nan" } else { "inf" }.to_owned());
    }
    let (letter, places) = (letter.to_ascii_lowercase(), style.precision.unwrap_or(6));
    let (mut digits, exponent) = match letter {
        b'f' => (format!("{value:.places$}"), None),
        b'e' => scientific(value, places),
        b'g' => general(value, places.max(1)),
        _ => hexadecimal(value, style.precision),
    };
    let is_trimmed = letter == b'g' || letter == b'a' && style.precision.is_none();
    if is_trimmed && digits.contains('.') && !(style.alternate && letter == b'g') {
        digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
    }
    if style.alternate && !digits.contains('.') {
        digits.push('.');
    }
    match (letter, exponent) {
        (_, None) => ("", digits),
        (b'a', Some(exponent)) => ("0x", format!("{digits}p{exponent:+}")),
        (_, Some(exponent)) => ("", format!("{digits}e{exponent:+03}")),
    }
}

fn scientific(value: f64, places: usize) -> (String, Option<i32>) {
    let text = format!("{value:.places$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    (digits.to_owned(), exponent.parse().ok())
}

fn general(value: f64, significant: usize) -> (String, Option<i32>) {
    match scientific(value, significant - 1) {
        (_, Some(exponent)) if (-4..significant as i32).contains(&exponent) => {
            let places = (significant as i32 - 1 - exponent) as usize;
            (format!("{value:.places$}"), None)
        }
        written => written,
    }
}

fn hexadecimal(value: f64, places: Option<usize>) -> (String, Option<i32>) {
    let (bits, all) = (value.to_bits(), FRACTION_BITS / 4);
    let biased = (bits >> FRACTION_BITS) as i32;
    let exponent = if bits == 0 { 0 } else { biased.max(1) - 1023 };
    let exact = bits & ((1 << FRACTION_BITS) - 1) | u64::from(biased != 0) << FRACTION_BITS;
    let places = places.unwrap_or(all);
    let kept = places.min(all);
    let unit = 1_u64 << (4 * (all - kept));
    let (quotient, remainder) = (exact / unit, exact % unit);
    let rounded = quotient + u64::from(2 * remainder + (quotient & 1) > unit);
    let mut digits = format!("{rounded:0count$x}", count = kept + 1) + &"0".repeat(places - kept);
    if places != 0 {
        digits.insert(1, '.');
    }
    (digits, Some(exponent))
}

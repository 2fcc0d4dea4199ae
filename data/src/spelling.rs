//! Numbers as people and programs spell them.

use nom::character::complete::{digit0, digit1, one_of};
use nom::combinator::{all_consuming, opt, recognize};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::number::{GAPS_START, Number};
use super::text::quote;

/// What spreadsheets, R, pandas and databases write for a value that is not there.
const MISSING: [&str; 11] = [
    "", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "-", "?", ".",
];

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl Decimal {
    pub(super) fn mark(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    pub(super) fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Reads a number with a decimal point and an `E` or Fortran `D` exponent, or `inf` or `nan`.
/// Digits that are beyond `f64` do not pass for infinity.
pub(super) fn plain(text: &str) -> Option<f64> {
    let number: f64 = (text.parse().ok())
        .or_else(|| text.replace(['d', 'D'], "e").replace('−', "-").parse().ok())?;
    Some(if overflowed(text, number) {
        f64::MAX.copysign(number)
    } else {
        number
    })
}

fn overflowed(text: &str, number: f64) -> bool {
    number.is_infinite() && text.contains(|c: char| c.is_ascii_digit())
}

/// Reads a number with this decimal mark, whose thousands may be grouped.
pub(super) fn localized(text: &str, decimal: Decimal) -> Option<f64> {
    if (decimal == Decimal::Point || !text.contains('.'))
        && let Some(number) = plain(text)
    {
        return Some(number);
    }
    let (whole, fraction) = match text.split_once(decimal.mark()) {
        Some((_, "")) => return None,
        parts => parts.unwrap_or((text, "")),
    };
    let digits = whole.trim_start_matches(['+', '-', '−']);
    let marks = [decimal.other().mark(), ' ', '\u{a0}', '\u{202f}', '\'', '’'];
    let mut groups = digits.split(marks);
    let first = groups.next()?;
    let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
    groups
        .all(|group| leads && group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit()))
        .then(|| plain(&format!("{}.{fraction}", whole.replace(marks, ""))))?
}

/// The number in `text`, which was read as `value`. A whole one with no exponent keeps its digits.
pub(super) fn exact(text: &str, value: f64) -> Number {
    if value.abs() < GAPS_START || text.contains(char::is_alphabetic) {
        return value.into();
    }
    // Without its marks it is the integer, followed by the zeros of a fraction.
    let digits = String::from_iter(text.chars().filter(char::is_ascii_digit));
    let lengths = digits.trim_end_matches('0').len()..=digits.len();
    (lengths.map_while(|length| digits[..length].parse::<u64>().ok()))
        .find(|&whole| whole as f64 == value.abs())
        .map_or(value.into(), |whole| {
            Number::from_integer(i128::from(whole) * value.signum() as i128)
        })
}

/// Reads one of a list of numbers on the command line, to the value that it has in a file.
pub fn listed_number(text: &str) -> Result<Number, &'static str> {
    let text = text.trim();
    match text.parse::<f64>() {
        Ok(value) if overflowed(text, value) => {
            Err("it overflows double, which ends at 1.8e308; write inf for infinity")
        }
        Ok(value) if !value.is_nan() => Ok(exact(text, value)),
        _ => Err("expected numbers with commas between them, such as -5,0,2.5"),
    }
}

/// Whether it is a number with either decimal mark.
pub(super) fn is_number(text: &str) -> bool {
    localized(text, Decimal::Point).is_some() || localized(text, Decimal::Comma).is_some()
}

/// Whether it is written like `1+2j` or `(3.5-1e2i)`.
pub(super) fn is_complex(text: &str) -> bool {
    let real = || {
        let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
        let fraction = preceded(one_of("."), digit0);
        recognize((opt(one_of("+-")), digit1, opt(fraction), opt(exponent)))
    };
    let parsed: IResult<_, _> =
        all_consuming((real(), opt(real()), one_of("ij"))).parse(text.trim_matches(['(', ')']));
    parsed.is_ok()
}

/// Why `text` was refused where a number belongs.
pub(super) fn refusal(text: &str) -> String {
    if is_complex(text) {
        format!("{} is complex, and the chip has no such type", quote(text))
    } else {
        format!("{} is not a number", quote(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_value_under_each_mark() {
        let cases = [
            ("12", Some(12.0), Some(12.0)),
            ("-.5", Some(-0.5), None),
            ("+1.5D+02", Some(150.0), None),
            ("−1,5e1", None, Some(-15.0)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("1,234.5", Some(1234.5), None),
            ("1.234.567,5", None, Some(1_234_567.5)),
            ("1\u{a0}234,5", None, Some(1234.5)),
            ("1e999", Some(f64::MAX), Some(f64::MAX)),
            ("01.02.2012", None, None),
            ("1,", None, None),
            ("1 2", None, None),
            ("", None, None),
        ];
        for (text, point, comma) in cases {
            assert_eq!(localized(text, Decimal::Point), point, "{text}");
            assert_eq!(localized(text, Decimal::Comma), comma, "{text}");
        }
    }
}

//! Numbers in command-line options.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// Reads a decimal or `0x` integer.
pub fn integer<T: TryFrom<i64>>(text: &str) -> Result<T, String> {
    let (digits, radix) = text
        .strip_prefix("0x")
        .map_or((text, 10), |digits| (digits, 16));
    let value = i64::from_str_radix(digits, radix)
        .map_err(|_| "expected an integer, such as 4096 or 0x4c000")?;
    T::try_from(value).map_err(|_| format!("{text} is out of range"))
}

/// Reads `NAME=INTEGER`.
pub fn assignment<T: TryFrom<i64>>(text: &str) -> Result<(String, T), String> {
    let parts = text.rsplit_once('=').filter(|(name, _)| !name.is_empty());
    let (name, value) = parts.ok_or("expected a name and a value, such as size=0x100")?;
    Ok((name.to_owned(), integer(value)?))
}

/// A parser of a few values, each given by its name and then its aliases.
pub fn one_of<T: Copy + Send + Sync>(
    choices: &'static [(&[&str], T)],
) -> impl TypedValueParser<Value = T> {
    let possible = choices
        .iter()
        .map(|(names, _)| PossibleValue::new(names[0]).aliases(&names[1..]));
    PossibleValuesParser::new(possible).try_map(|word| {
        let found = choices.iter().find(|(names, _)| names.contains(&&*word));
        found.map(|&(_, value)| value).ok_or("unknown value")
    })
}

//! Cuts the text of an expression into tokens.

use ipu_isa::RegisterGroup;

use super::error::{ExprError, Result};
use crate::data::Literal;

const MAX_BYTES: usize = 4096;

/// Those of two characters come first.
const MARKS: [&str; 33] = [
    "->", "||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "::", "+", "-", "*", "/", "%", "&", "|",
    "^", "~", "!", "<", ">", "@", "?", ":", "(", ")", "[", "]", "{", "}", ",", "=",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Number(Literal),
    Word,
    /// A name between single quotes. One character is a [`Kind::Number`].
    Quoted,
    Dollar,
    /// `.name`
    Member,
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a str,
    /// Its first byte.
    pub(super) start: usize,
}

pub(super) fn syntax<T>(message: impl Into<String>) -> Result<T> {
    Err(ExprError::Syntax(message.into()))
}

pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    if text.len() > MAX_BYTES {
        return syntax(format!("an expression has at most {MAX_BYTES} bytes"));
    }
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let (kind, length) = scan(first, rest)?;
        tokens.push(Token {
            kind,
            text: &rest[..length],
            start: text.len() - rest.len(),
        });
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// Where the letters and digits from `start` on end.
fn word_end(text: &str, start: usize) -> usize {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    start + text.bytes().skip(start).take_while(is_word).count()
}

fn scan(first: char, text: &str) -> Result<(Kind, usize)> {
    let digit_follows = text.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    Ok(match first {
        '0'..='9' => number(text)?,
        '.' if digit_follows => number(text)?,
        '.' | '$' if word_end(text, 1) == 1 => {
            return syntax(format!("expected a name after `{first}`"));
        }
        '.' => (Kind::Member, word_end(text, 1)),
        '$' => (Kind::Dollar, dollar_end(text)),
        'a'..='z' | 'A'..='Z' | '_' => (Kind::Word, word_end(text, 0)),
        '\'' => match text[1..].find('\'') {
            Some(length) => (quoted(&text[1..=length]), length + 2),
            None => return syntax("a `'` is not closed"),
        },
        _ => match MARKS.iter().find(|mark| text.starts_with(**mark)) {
            Some(mark) => (Kind::Mark, mark.len()),
            None => {
                let shown = first.escape_debug();
                return syntax(format!("`{shown}` has no meaning in an expression"));
            }
        },
    })
}

fn quoted(text: &str) -> Kind {
    let code = match text.as_bytes() {
        &[byte] => byte,
        br"\0" => 0,
        br"\n" => b'\n',
        br"\t" => b'\t',
        br"\\" => b'\\',
        _ => return Kind::Quoted,
    };
    Kind::Number(Literal::Integer(code.into()))
}

/// A colon is part of the name only in a group such as `$a0:1`.
fn dollar_end(text: &str) -> usize {
    let end = word_end(text, 1);
    let longer = text[end..]
        .starts_with(':')
        .then(|| word_end(text, end + 1));
    let is_group = |longer: &usize| RegisterGroup::from_name(&text[1..*longer]).is_some();
    longer.filter(is_group).unwrap_or(end)
}

fn number(text: &str) -> Result<(Kind, usize)> {
    let mut end = word_end(text, 0);
    let radix = match text.get(..2) {
        Some("0x" | "0X") => Some(16),
        Some("0b" | "0B") => Some(2),
        _ => None,
    };
    if radix.is_none() {
        if text[end..].starts_with('.') {
            end = word_end(text, end + 1);
        }
        if text[..end].ends_with(['e', 'E']) && text[end..].starts_with(['+', '-']) {
            end = word_end(text, end + 1);
        }
    }
    let digits = &text[..end];
    let integer = digits.trim_end_matches(['u', 'U', 'l', 'L']);
    let number = match radix {
        Some(radix) => u64::from_str_radix(&integer[2..], radix)
            .ok()
            .map(Literal::Bits),
        None if integer.bytes().all(|byte| byte.is_ascii_digit()) => integer
            .parse::<u64>()
            .ok()
            .map(|it| Literal::Integer(it.into())),
        None => (digits.strip_suffix('f').unwrap_or(digits).parse().ok()).map(Literal::Float),
    };
    match number {
        Some(number) => Ok((Kind::Number(number), end)),
        None => syntax(format!("`{digits}` is not a number of at most 64 bits")),
    }
}

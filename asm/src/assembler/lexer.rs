//! The tokens of assembly text. Every byte passes through here, so it is written for speed.

use std::ops::Range;

use crate::literal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A symbol, mnemonic, directive or register.
    Name,
    /// Anything that starts with a digit: `12`, `0x1f`, `1.5h`, `2b`.
    Number,
    String,
    Character,
    End,
    OpenBrace,
    CloseBrace,
    Open,
    Close,
    OpenBracket,
    CloseBracket,
    Comma,
    Colon,
    Assign,
    At,
    Backslash,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    Tilde,
    Bang,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    AndAnd,
    OrOr,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// A string or a comment that never ends.
    Unclosed,
    /// A character that has no meaning.
    Stray,
}

/// A token, as a range of the text that it is in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) start: usize,
    pub(super) end: usize,
}

impl Token {
    pub(super) fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// The first token of `text` from the byte `start` on, after any blanks and comments.
#[inline(always)]
pub(super) fn next_token(text: &str, mut start: usize) -> Option<Token> {
    loop {
        let rest = text.as_bytes().get(start..)?;
        let first = *rest.first()?;
        let (kind, length) = match first {
            b' ' | b'\t' | 0x0b | 0x0c => (None, 1),
            b',' => (Some(Kind::Comma), 1),
            b'\n' | b';' => (Some(Kind::End), 1),
            b'0'..=b'9' => (Some(Kind::Number), number(rest)),
            _ if is_name_byte(first) => {
                let length = rest.iter().position(|&byte| !is_name_byte(byte));
                (Some(Kind::Name), length.unwrap_or(rest.len()))
            }
            _ => other(&text[start..]),
        };
        let end = start + length;
        match kind {
            Some(kind) => return Some(Token { kind, start, end }),
            None => start = end,
        }
    }
}

fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] =
                byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// The length of the number that `rest` starts with.
fn number(rest: &[u8]) -> usize {
    let word = |from: usize| {
        let is_part = |&&byte: &&u8| is_name_byte(byte) && byte != b'$';
        from + rest[from..].iter().take_while(is_part).count()
    };
    let length = word(1);
    let has_signed_exponent = match rest.split_at(length) {
        ([mantissa @ .., b'e' | b'E'], [b'+' | b'-', b'0'..=b'9', ..]) => mantissa
            .iter()
            .all(|&byte| byte.is_ascii_digit() || byte == b'.'),
        _ => false,
    };
    if has_signed_exponent {
        word(length + 1)
    } else {
        length
    }
}

/// The kind and the length of the sign, literal or comment that `rest` starts with.
fn other(rest: &str) -> (Option<Kind>, usize) {
    let (kind, length) = match rest.as_bytes() {
        [b'#', ..] | [b'/', b'/', ..] => return (None, rest.find('\n').unwrap_or(rest.len())),
        [b'/', b'*', ..] => match rest[2..].find("*/") {
            Some(inside) => return (None, inside + 4),
            None => (Kind::Unclosed, rest.len()),
        },
        [b'"', ..] => match literal::quoted_rest(&rest[1..], b'"') {
            (length, true) => (Kind::String, 1 + length),
            (length, false) => (Kind::Unclosed, 1 + length),
        },
        [b'\'', ..] => match literal::character_rest(&rest[1..]) {
            0 => (Kind::Stray, 1),
            length => (Kind::Character, 1 + length),
        },
        [b'!', b'=', ..] | [b'<', b'>', ..] => (Kind::NotEqual, 2),
        [b'<', b'<', ..] => (Kind::ShiftLeft, 2),
        [b'>', b'>', ..] => (Kind::ShiftRight, 2),
        [b'&', b'&', ..] => (Kind::AndAnd, 2),
        [b'|', b'|', ..] => (Kind::OrOr, 2),
        [b'=', b'=', ..] => (Kind::Equal, 2),
        [b'<', b'=', ..] => (Kind::LessEqual, 2),
        [b'>', b'=', ..] => (Kind::GreaterEqual, 2),
        [b'<', ..] => (Kind::Less, 1),
        [b'>', ..] => (Kind::Greater, 1),
        [b'{', ..] => (Kind::OpenBrace, 1),
        [b'}', ..] => (Kind::CloseBrace, 1),
        [b'(', ..] => (Kind::Open, 1),
        [b')', ..] => (Kind::Close, 1),
        [b'[', ..] => (Kind::OpenBracket, 1),
        [b']', ..] => (Kind::CloseBracket, 1),
        [b':', ..] => (Kind::Colon, 1),
        [b'=', ..] => (Kind::Assign, 1),
        [b'@', ..] => (Kind::At, 1),
        [b'\\', ..] => (Kind::Backslash, 1),
        [b'+', ..] => (Kind::Plus, 1),
        [b'-', ..] => (Kind::Minus, 1),
        [b'*', ..] => (Kind::Star, 1),
        [b'/', ..] => (Kind::Slash, 1),
        [b'%', ..] => (Kind::Percent, 1),
        [b'~', ..] => (Kind::Tilde, 1),
        [b'!', ..] => (Kind::Bang, 1),
        [b'&', ..] => (Kind::And, 1),
        [b'|', ..] => (Kind::Or, 1),
        [b'^', ..] => (Kind::Xor, 1),
        _ => (Kind::Stray, rest.chars().next().map_or(1, char::len_utf8)),
    };
    (Some(kind), length)
}

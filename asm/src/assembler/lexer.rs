//! The tokens of assembly text.

use std::ops::Range;

use logos::{FilterResult, Lexer, Logos};

use crate::literal;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\x0b\x0c]+")]
#[logos(skip r"#[^\n]*")]
#[logos(skip r"//[^\n]*")]
pub(super) enum Kind {
    /// A symbol, mnemonic, directive or register.
    #[regex(r"[A-Za-z_.$][A-Za-z0-9_.$]*")]
    Name,
    /// Anything that starts with a digit: `12`, `0x1f`, `1.5h`, `2b`.
    #[regex("[0-9]", number)]
    Number,
    #[token("\"", string)]
    String,
    #[token("'", character)]
    Character,
    #[regex("[\n;]")]
    End,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("=")]
    Assign,
    #[token("@")]
    At,
    #[token("\\")]
    Backslash,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("~")]
    Tilde,
    #[token("!")]
    Bang,
    #[token("&")]
    And,
    #[token("|")]
    Or,
    #[token("^")]
    Xor,
    #[token("<<")]
    ShiftLeft,
    #[token(">>")]
    ShiftRight,
    #[token("&&")]
    AndAnd,
    #[token("||")]
    OrOr,
    #[token("==")]
    Equal,
    #[token("!=")]
    #[token("<>")]
    NotEqual,
    #[token("<")]
    Less,
    #[token("<=")]
    LessEqual,
    #[token(">")]
    Greater,
    #[token(">=")]
    GreaterEqual,
    /// A string or a comment that never ends.
    #[token("/*", block_comment)]
    Unclosed,
    /// A character that has no meaning.
    Stray,
}

fn number(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder().as_bytes();
    let word = |from: usize| {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.');
        from + rest[from..].iter().take_while(is_part).count()
    };
    let length = word(0);
    let has_signed_exponent = match rest.split_at(length) {
        ([mantissa @ .., b'e' | b'E'], [b'+' | b'-', b'0'..=b'9', ..]) => mantissa
            .iter()
            .all(|&byte| byte.is_ascii_digit() || byte == b'.'),
        _ => false,
    };
    lexer.bump(if has_signed_exponent {
        word(length + 1)
    } else {
        length
    });
}

fn string(lexer: &mut Lexer<Kind>) -> Kind {
    let (length, is_closed) = literal::string_rest(lexer.remainder());
    lexer.bump(length);
    if is_closed {
        Kind::String
    } else {
        Kind::Unclosed
    }
}

fn character(lexer: &mut Lexer<Kind>) -> bool {
    let length = literal::character_rest(lexer.remainder());
    lexer.bump(length);
    length > 0
}

fn block_comment(lexer: &mut Lexer<Kind>) -> FilterResult<(), ()> {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.map_or(FilterResult::Emit(()), |_| FilterResult::Skip)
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

/// The tokens of `text` from the byte `from` on.
pub(super) fn tokens(text: &str, from: usize) -> impl Iterator<Item = Token> {
    Kind::lexer(&text[from..])
        .spanned()
        .map(move |(kind, span)| Token {
            kind: kind.unwrap_or(Kind::Stray),
            start: from + span.start,
            end: from + span.end,
        })
}

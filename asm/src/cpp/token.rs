//! The tokens of C++, in text that has no comments or continued lines.

use std::rc::Rc;

use logos::{Lexer, Logos};

use crate::literal::quoted_rest;
use crate::source::Span;

/// What sort of token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
pub(crate) enum Kind {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Name,
    #[regex(r"\.?[0-9]([0-9A-Za-z_.]|'[0-9A-Fa-f]|[eEpP][+-])*")]
    Number,
    #[token("\"", |lexer| quoted(lexer, b'"'))]
    String,
    #[regex(r#"(u8|u|U|L)?R""#, raw_string)]
    RawString,
    #[token("'", |lexer| quoted(lexer, b'\''))]
    Character,
    /// Also any character that C++ has no use for.
    #[regex(r"::|->|<<|>>|<=|>=|==|!=|&&|\|\||##|\.\.\.|\+\+|--")]
    #[regex(r"[^A-Za-z0-9_]", priority = 0)]
    Punctuation,
}

/// Ends at the closing quote or, as in the text of an `#error`, with the line.
fn quoted(lexer: &mut Lexer<Kind>, quote: u8) {
    lexer.bump(quoted_rest(lexer.remainder(), quote).0);
}

fn raw_string(lexer: &mut Lexer<Kind>) -> bool {
    let rest = lexer.remainder();
    let open = rest.bytes().take(17).position(|byte| byte == b'(');
    let length = open.and_then(|open| {
        let end = format!("){}\"", &rest[..open]);
        Some(open + rest[open..].find(&end)? + end.len())
    });
    length.map(|length| lexer.bump(length)).is_some()
}

/// The kind and length of the token that `text` starts with. A raw string with no end is none.
pub(crate) fn first_token(text: &str) -> Option<(Kind, usize)> {
    let mut lexer = Kind::lexer(text);
    Some((lexer.next()?.ok()?, lexer.span().end))
}

/// A token and its place.
#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) text: Rc<str>,
    /// Counted from 1; 0 for a token that is not from the file itself.
    pub(crate) line: u32,
    pub(crate) span: Option<Span>,
    pub(crate) after_space: bool,
}

impl Token {
    /// A token that has no place.
    pub(crate) fn new(text: &str, after_space: bool) -> Self {
        Self {
            kind: first_token(text).map_or(Kind::Punctuation, |(kind, _)| kind),
            text: text.into(),
            line: 0,
            span: None,
            after_space,
        }
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub(crate) fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    /// A token of other text in the same place.
    pub(crate) fn replaced(&self, kind: Kind, text: &str) -> Self {
        Self {
            kind,
            text: text.into(),
            ..self.clone()
        }
    }

    /// What a string literal stands for.
    pub(crate) fn string(&self) -> Option<String> {
        let (_, inner) = self.text.strip_suffix('"')?.split_once('"')?;
        match self.kind {
            Kind::RawString => Some(inner.split_once('(')?.1.rsplit_once(')')?.0.to_owned()),
            Kind::String => Some(unescape(inner)),
            _ => None,
        }
    }
}

fn unescape(text: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let (digits, radix, most) = after
            .strip_prefix('x')
            .map_or((after, 8, 3), |hex| (hex, 16, 2));
        let count = digits
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count();
        if let Ok(code) = u8::from_str_radix(&digits[..count], radix) {
            plain.push(code.into());
            rest = &digits[count..];
            continue;
        }
        let mut characters = after.chars();
        plain.extend(characters.next().map(|escaped| match escaped {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            other => other,
        }));
        rest = characters.as_str();
    }
    plain + rest
}

/// The tokens of text that is in no file, such as the name of a class.
pub(crate) fn tokenize(text: &str) -> impl Iterator<Item = Token> {
    let spans = Kind::lexer(text).spanned().map(|(_, span)| span);
    let visible = spans.filter(|span| !text[span.clone()].trim().is_empty());
    visible.map(|span| {
        let after_space = text[..span.start].ends_with(char::is_whitespace);
        Token::new(&text[span], after_space)
    })
}

/// The tokens as text, with one space wherever the source had any.
pub(crate) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.after_space && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(&token.text);
    }
    text
}

/// Splits at each `separator` that no brackets enclose.
pub(crate) fn split_at<'a>(
    tokens: &'a [Token],
    separator: &'a str,
) -> impl Iterator<Item = &'a [Token]> {
    let mut depth = 0_i32;
    tokens.split(move |token| {
        depth +=
            i32::from(token.is_any(&["(", "[", "{"])) - i32::from(token.is_any(&[")", "]", "}"]));
        depth == 0 && token.is(separator)
    })
}

/// Which bracket matches which.
pub(crate) struct Brackets(Vec<Option<usize>>);

impl Brackets {
    pub(crate) fn new(tokens: &[Token]) -> Self {
        let mut partners = vec![None; tokens.len()];
        for (open, close) in [("(", ")"), ("[", "]"), ("{", "}")] {
            let mut unclosed = Vec::new();
            for (index, token) in tokens.iter().enumerate() {
                if token.is(open) {
                    unclosed.push(index);
                } else if token.is(close)
                    && let Some(start) = unclosed.pop()
                {
                    (partners[start], partners[index]) = (Some(index), Some(start));
                }
            }
        }
        Self(partners)
    }

    /// The index of the bracket that matches the one at `index`.
    pub(crate) fn partner(&self, index: usize) -> Option<usize> {
        *self.0.get(index)?
    }
}

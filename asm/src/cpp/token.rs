//! The C++ tokenizer. It refuses nothing but a comment or a raw string that never ends.

use std::rc::Rc;

use logos::{Lexer, Logos};

use super::CppError;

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
    #[regex(r"[ \t\r\x0b\x0c\u{feff}]+|\\\r?\n")]
    #[token("//", line_comment)]
    #[token("/*", |lexer| skip_past(lexer, "*/"))]
    Space,
    #[token("\n")]
    Newline,
}

/// Ends at the closing quote or, as in the text of an `#error`, with the line.
fn quoted(lexer: &mut Lexer<Kind>, quote: u8) {
    let mut escaped = false;
    let end = lexer.remainder().bytes().position(|byte| {
        let ends = !escaped && (byte == quote || byte == b'\n');
        escaped = if escaped {
            byte == b'\r'
        } else {
            byte == b'\\'
        };
        ends
    });
    let rest = lexer.remainder().as_bytes();
    lexer.bump(end.map_or(rest.len(), |end| end + usize::from(rest[end] == quote)));
}

fn line_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    let mut ends = rest.match_indices('\n').map(|(at, _)| at);
    let end = ends.find(|&at| !rest[..at].trim_end_matches('\r').ends_with('\\'));
    lexer.bump(end.unwrap_or(rest.len()));
}

fn raw_string(lexer: &mut Lexer<Kind>) -> bool {
    let rest = lexer.remainder();
    let open = rest.bytes().take(17).position(|byte| byte == b'(');
    open.is_some_and(|open| skip_past(lexer, &format!("){}\"", &rest[..open])))
}

fn skip_past(lexer: &mut Lexer<Kind>, end: &str) -> bool {
    lexer
        .remainder()
        .find(end)
        .map(|at| lexer.bump(at + end.len()))
        .is_some()
}

/// A token and its place.
#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    pub(crate) text: Rc<str>,
    /// Counted from 1; 0 for a token that is not from the file.
    pub(crate) line: u32,
    /// In bytes, from 0.
    pub(crate) column: u32,
    pub(crate) after_space: bool,
    pub(crate) starts_line: bool,
}

impl Token {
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
        let after = after.strip_prefix('\r').unwrap_or(after);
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
        plain.extend(characters.next().and_then(|escaped| match escaped {
            '\n' => None,
            'n' => Some('\n'),
            't' => Some('\t'),
            'r' => Some('\r'),
            other => Some(other),
        }));
        rest = characters.as_str();
    }
    plain + rest
}

/// The tokens of `source`, without spaces and comments.
pub(crate) fn tokenize(source: &str) -> Result<Vec<Token>, CppError> {
    let mut tokens = Vec::new();
    let (mut line, mut line_start, mut after_space, mut starts_line) = (1, 0, false, true);
    for (kind, span) in Kind::lexer(source).spanned() {
        let text = &source[span.clone()];
        let column = (span.start - line_start) as u32;
        let token = |kind| Token {
            kind,
            text: text.into(),
            line,
            column,
            after_space,
            starts_line,
        };
        match kind {
            Ok(Kind::Space) => after_space = true,
            Ok(Kind::Newline) => (after_space, starts_line) = (true, true),
            Ok(kind) => {
                tokens.push(token(kind));
                (after_space, starts_line) = (false, false);
            }
            Err(()) => {
                let what = if text == "/*" {
                    "comment"
                } else {
                    "raw string"
                };
                return Err(CppError::new(
                    &token(Kind::Punctuation),
                    format!("this {what} never ends"),
                ));
            }
        }
        for (at, _) in text.match_indices('\n') {
            (line, line_start) = (line + 1, span.start + at + 1);
        }
    }
    Ok(tokens)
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

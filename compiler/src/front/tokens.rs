//! The tokens of preprocessed C++, as far as the outline and the rewrites need them.

use std::ops::Range;

use logos::{Lexer, Logos};

/// What a token is. Each mark of punctuation is a token of its own.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f]+")]
pub enum Kind {
    /// A line marker or a pragma.
    #[regex(r"#[^\n]*")]
    Directive,
    #[regex(r"[A-Za-z_$][A-Za-z0-9_$]*")]
    Name,
    #[regex(r#""([^"\\\n]|\\.)*""#)]
    #[regex(r#"(u8|u|U|L)?R""#, raw_string)]
    String,
    #[regex(r"[0-9]([A-Za-z0-9_.]|'[A-Za-z0-9])*")]
    #[regex(r"'([^'\\\n]|\\.)*'")]
    #[token("::")]
    Other,
}

fn raw_string(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    let closing = format!("){}\"", rest.split('(').next().unwrap_or_default());
    lexer.bump(
        rest.find(&closing)
            .map_or(rest.len(), |at| at + closing.len()),
    );
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The tokens of `text`, with its directives.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    Kind::lexer(text).spanned().map(|(kind, span)| Token {
        kind: kind.unwrap_or(Kind::Other),
        text: text.get(span.clone()).unwrap_or_default(),
        start: span.start,
    })
}

/// Whether the tokens begin with these.
pub fn starts(tokens: &[Token], words: &[&str]) -> bool {
    tokens.len() >= words.len()
        && tokens
            .iter()
            .zip(words)
            .all(|(token, word)| token.text == *word)
}

/// The tokens that lie in no brackets, with their indices, up to an unmatched closing bracket and
/// with it. A group stands as its opening bracket. With `angles`, `<` opens one too.
pub fn outermost<'a, 'b>(
    tokens: &'b [Token<'a>],
    angles: bool,
) -> impl Iterator<Item = (usize, &'a str)> + 'b {
    let (mut depth, mut angle_depth) = (0_isize, 0_isize);
    let levels = tokens.iter().enumerate().map_while(move |(index, token)| {
        let before = (depth.min(angle_depth) >= 0).then_some(depth + angle_depth)?;
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            "<" if angles && depth == 0 => angle_depth += 1,
            ">" if angles && depth == 0 => angle_depth -= 1,
            // A comparison was taken for a bracket.
            ";" if depth == 0 && angle_depth > 0 => depth = -1,
            _ => {}
        }
        Some((before == 0).then_some((index, token.text)))
    });
    levels.flatten()
}

/// What lies between the bracket that `tokens` start with and its match, and what follows that.
pub fn enclosed<'a, 'b>(tokens: &'b [Token<'a>]) -> (&'b [Token<'a>], &'b [Token<'a>]) {
    let inside = tokens.get(1..).unwrap_or_default();
    let last = outermost(inside, starts(tokens, &["<"])).last();
    last.map_or((&[], &[]), |(end, _)| (&inside[..end], &inside[end + 1..]))
}

/// The pieces between the outermost `separator`s.
pub fn split<'a, 'b>(
    tokens: &'b [Token<'a>],
    separator: &str,
    angles: bool,
) -> Vec<&'b [Token<'a>]> {
    let ends = outermost(tokens, angles)
        .filter(|it| it.1 == separator)
        .map(|it| it.0);
    let mut start = 0;
    let piece = |end: usize| &tokens[std::mem::replace(&mut start, end + 1)..end];
    ends.chain([tokens.len()]).map(piece).collect()
}

/// The text of adjacent string literals, with their escapes as they are.
pub fn string(tokens: &[Token]) -> Option<String> {
    let pieces = tokens
        .iter()
        .map(|it| it.text.strip_prefix('"')?.strip_suffix('"'));
    pieces.collect::<Option<_>>().filter(|_| !tokens.is_empty())
}

/// A C string of this text, as a line marker has it.
pub fn quote(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// The line and the file, still escaped, of a line marker.
pub fn marker(line: &str) -> Option<(u32, &str)> {
    let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, rest.rsplit_once('"')?.0))
}

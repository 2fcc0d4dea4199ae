//! Preprocessing tokens. `$` and `.` stand alone, so a macro expands in `$name` and `.text.name`.

use std::ops::Range;
use std::rc::Rc;

use logos::{Lexer, Logos};

use crate::cpp;
use crate::source::{Origin, Text};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\x0b\x0c]+")]
pub(super) enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Identifier,
    #[regex("[0-9]", number)]
    Number,
    #[token("\"", string)]
    String,
    #[token("'", character)]
    Character,
    #[token("\n")]
    Newline,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token(",")]
    Comma,
    #[token("#")]
    Hash,
    #[token("##")]
    Paste,
    /// An operator, or any character that the preprocessor has no use for.
    #[regex(r"<<|>>|<=|>=|==|!=|&&|\|\|")]
    #[regex(r"[!$%&*+\-./:;<=>?@\[\\\]^{|}~]")]
    Other,
}

fn number(lexer: &mut Lexer<Kind>) {
    let mut previous = 0;
    let continues = |&byte: &u8| {
        let after_exponent = matches!(
            std::mem::replace(&mut previous, byte),
            b'e' | b'E' | b'p' | b'P'
        );
        is_word_byte(byte) || byte == b'.' || (after_exponent && matches!(byte, b'+' | b'-'))
    };
    lexer.bump(lexer.remainder().bytes().take_while(continues).count());
}

fn string(lexer: &mut Lexer<Kind>) {
    lexer.bump(crate::literal::quoted_rest(lexer.remainder(), b'"').0);
}

fn character(lexer: &mut Lexer<Kind>) {
    lexer.bump(crate::literal::quoted_rest(lexer.remainder(), b'\'').0);
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The kind and the range of the first token of `text`. C++ has longer tokens than assembly.
#[inline]
fn first_token(text: &str, is_cpp: bool) -> Option<(Kind, Range<usize>)> {
    let mut lexer = Kind::lexer(text);
    let kind = lexer.next()?.unwrap_or(Kind::Other);
    let Range { start, end } = lexer.span();
    if !is_cpp {
        return Some((kind, start..end));
    }
    Some(match cpp::first_token(&text[start..]) {
        Some((cpp::Kind::RawString, length)) => (Kind::String, start..start + length),
        Some((_, length)) => (kind, start..start + length),
        None => (kind, start..end),
    })
}

/// The kind of the one token that `text` is, if it is one.
pub(super) fn sole_kind(text: &str, is_cpp: bool) -> Option<Kind> {
    let (kind, range) = first_token(text, is_cpp)?;
    (range.end == text.len()).then_some(kind)
}

/// A token as it stands in a text.
#[derive(Clone, Debug)]
pub(super) struct Lexeme {
    pub(super) kind: Kind,
    pub(super) range: Range<usize>,
    pub(super) after_space: bool,
}

/// A position in a cleaned file.
#[derive(Clone)]
pub(super) struct Reader {
    pub(super) text: Rc<Text>,
    pub(super) at: usize,
    pub(super) is_cpp: bool,
}

impl Reader {
    pub(super) fn peek(&self) -> Option<Lexeme> {
        let (kind, span) = first_token(&self.text.as_str()[self.at..], self.is_cpp)?;
        Some(Lexeme {
            kind,
            range: self.at + span.start..self.at + span.end,
            after_space: span.start > 0,
        })
    }

    /// The next token, unless the line is at its end.
    pub(super) fn next_in_line(&mut self) -> Option<Lexeme> {
        self.next_if(|kind| kind != Kind::Newline)
    }

    pub(super) fn next_if(&mut self, wanted: impl FnOnce(Kind) -> bool) -> Option<Lexeme> {
        let lexeme = self.peek().filter(|lexeme| wanted(lexeme.kind))?;
        self.at = lexeme.range.end;
        Some(lexeme)
    }

    /// Moves to the line break, and returns the text before it.
    pub(super) fn rest_of_line(&mut self) -> &str {
        let start = self.at;
        // A raw string may hold line breaks.
        while self.is_cpp && self.next_in_line().is_some() {}
        let rest = &self.text.as_str()[self.at..];
        self.at += rest.find('\n').unwrap_or(rest.len());
        self.text.as_str()[start..self.at].trim()
    }

    pub(super) fn spelling(&self, lexeme: &Lexeme) -> &str {
        &self.text.as_str()[lexeme.range.clone()]
    }

    pub(super) fn origin(&self, lexeme: &Lexeme) -> Origin {
        self.text.origin(lexeme.range.clone())
    }
}

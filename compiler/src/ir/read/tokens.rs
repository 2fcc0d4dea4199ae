//! The tokens of one statement, and a cursor over them.

use std::str::FromStr;

use logos::Logos;

use super::{ReadError, Result};
use crate::ir::{Name, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r]+|;[^\n]*")]
pub(super) enum Kind {
    #[regex(r"[a-zA-Z_][a-zA-Z_0-9]*")]
    Word,
    #[regex(r"[-+]?[0-9][-+.0-9a-zA-Z]*")]
    Number,
    #[regex(r#"%([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Local,
    #[regex(r#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    /// A node's number, or the name of an attachment or of a kind of node.
    #[regex(r"![-a-zA-Z$._0-9]+")]
    Metadata,
    /// A group of attributes, or a comdat.
    #[regex(r#"[#$]([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Group,
    #[regex(r#""[^"]*""#)]
    String,
    #[regex(r"[(\[{<]")]
    Open,
    #[regex(r"[)\]}>]")]
    Close,
    #[regex(r"[,=*!:|]|\.\.\.")]
    Mark,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
}

impl<'t> Token<'t> {
    /// A name without its sigil and quotes, or a string without its quotes.
    pub fn bare(self) -> &'t str {
        self.text.get(1..).unwrap_or_default().trim_matches('"')
    }

    pub fn symbol(self) -> Name {
        let name = self.bare();
        unescape_text(name.strip_prefix("\\01").unwrap_or(name)).into()
    }
}

/// Decodes the `\5C` and `\\` of a string.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    while let [first, tail @ ..] = rest {
        let (byte, tail) = match (first, tail) {
            (b'\\', [b'\\', tail @ ..]) => (b'\\', tail),
            (b'\\', [high, low, after @ ..]) => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high * 16 + low) as u8, after),
                None => (*first, tail),
            },
            _ => (*first, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
    bytes
}

pub(in crate::ir) fn unescape_text(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}

/// A statement, as far as it is still to be read.
#[derive(Debug)]
pub(super) struct Tokens<'t> {
    tokens: Vec<Token<'t>>,
    at: usize,
    line: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(line: usize, text: &'t str) -> Result<Self> {
        let mut tokens = Self {
            tokens: Vec::with_capacity(24),
            at: 0,
            line,
        };
        tokens.append(text)?;
        Ok(tokens)
    }

    /// Adds a line to the statement.
    pub fn append(&mut self, text: &'t str) -> Result<()> {
        for (kind, span) in Kind::lexer(text).spanned() {
            match (kind, text.get(span.clone())) {
                (Ok(kind), Some(text)) => self.tokens.push(Token { kind, text }),
                _ => return self.fail(format!("cannot read column {}", span.start + 1)),
            }
        }
        Ok(())
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn fail<T>(&self, problem: impl Into<String>) -> Result<T> {
        Err(ReadError::new(self.line, problem))
    }

    pub fn require(&self, holds: bool, problem: &str) -> Result<()> {
        if holds { Ok(()) } else { self.fail(problem) }
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        match self.peek().text {
            "" => self.fail(format!("expected {what} before the end of the line")),
            found => self.fail(format!("expected {what}, and found `{found:.40}`")),
        }
    }

    pub fn rest(&self) -> &[Token<'t>] {
        &self.tokens[self.at..]
    }

    pub fn ahead(&self, distance: usize) -> Token<'t> {
        let end = Token {
            kind: Kind::End,
            text: "",
        };
        self.rest().get(distance).copied().unwrap_or(end)
    }

    pub fn peek(&self) -> Token<'t> {
        self.ahead(0)
    }

    pub fn is_empty(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn skip(&mut self, count: usize) {
        self.at = (self.at + count).min(self.tokens.len());
    }

    pub fn next(&mut self) -> Token<'t> {
        let token = self.peek();
        self.skip(1);
        token
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        self.skip(is_next.into());
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            self.expected(&format!("`{text}`"))
        }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_empty() {
            Ok(())
        } else {
            self.expected("the end of the line")
        }
    }

    pub fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'t>> {
        if self.peek().kind == kind {
            Ok(self.next())
        } else {
            self.expected(what)
        }
    }

    pub fn string(&mut self) -> Result<String> {
        Ok(unescape_text(self.take(Kind::String, "a string")?.bare()))
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T> {
        let Ok(number) = self.peek().text.parse() else {
            return self.expected("a number in range");
        };
        self.skip(1);
        Ok(number)
    }

    /// The number after `align`.
    pub fn alignment(&mut self) -> Result<u32> {
        let align: u32 = self.number()?;
        self.require(
            align.is_power_of_two(),
            "an alignment is not a power of two",
        )?;
        Ok(align)
    }

    /// The distance to what follows the token at `start`, or the bracket that it opens.
    pub fn after(&self, start: usize) -> usize {
        let (mut distance, mut depth) = (start, 0_isize);
        loop {
            match self.ahead(distance).kind {
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                Kind::End => depth = 0,
                _ => {}
            }
            distance += 1;
            if depth <= 0 {
                return distance;
            }
        }
    }

    /// Skips a token, or a bracket and all in it.
    pub fn skip_item(&mut self) {
        self.skip(self.after(0));
    }

    /// Items between commas, and then `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The node after `!dbg`, wherever that is.
    pub fn debug(&self) -> Option<NodeId> {
        let at = self.rest().iter().position(|token| token.text == "!dbg")?;
        self.ahead(at + 1).bare().parse().ok().map(NodeId)
    }

    /// Removes the metadata that is attached at the end.
    pub fn drop_attachments(&mut self) {
        let is_start = |pair: &[Token]| pair[1].kind == Kind::Metadata && pair[0].text == ",";
        if let Some(distance) = self.rest().windows(2).position(is_start) {
            self.tokens.truncate(self.at + distance);
        }
    }
}

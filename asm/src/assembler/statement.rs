//! One statement's tokens, and a cursor over them.

use std::ops::Range;
use std::rc::Rc;

use super::lexer::{Kind, Token, next_token};
use crate::source::{CallId, LocationId, Outcome, Problem, Site, Text};

/// A label, a brace, or everything up to the next `;`, `}` or line break. It is never empty.
#[derive(Default)]
pub(super) struct Statement {
    pub(super) text: Rc<Text>,
    pub(super) call: Option<CallId>,
    pub(super) location: Option<LocationId>,
    tokens: Vec<Token>,
    next: usize,
}

impl Statement {
    /// Becomes the first statement from the byte `from` on, with the cursor after its first token.
    /// Returns where the next one is to be looked for.
    pub(super) fn scan(&mut self, mut from: usize) -> Option<usize> {
        let text = self.text.as_str();
        self.tokens.clear();
        self.next = 1;
        while let Some(token) = next_token(text, from) {
            from = token.end;
            match (token.kind, self.tokens.as_slice()) {
                (Kind::End, []) => continue,
                (Kind::End, _) => return Some(token.end),
                (Kind::OpenBrace | Kind::CloseBrace, [])
                | (
                    Kind::Colon,
                    [
                        Token {
                            kind: Kind::Name | Kind::Number | Kind::String,
                            ..
                        },
                    ],
                ) => {
                    self.tokens.push(token);
                    return Some(token.end);
                }
                // A brace can be the text that `.ifc` compares.
                (Kind::CloseBrace, [head, ..]) if !text[head.range()].starts_with(".if") => {
                    return Some(token.start);
                }
                _ => self.tokens.push(token),
            }
        }
        (!self.tokens.is_empty()).then_some(text.len())
    }

    pub(super) fn head(&self) -> Token {
        self.tokens[0]
    }

    pub(super) fn head_site(&self) -> Site {
        self.site(self.head().range())
    }

    pub(super) fn head_text(&self) -> &str {
        self.spelling(self.head())
    }

    /// Whether it is `name:` or `name = value`.
    pub(super) fn is_definition(&self) -> bool {
        matches!(
            self.tokens.get(1).map(|second| second.kind),
            Some(Kind::Colon | Kind::Assign)
        )
    }

    /// The bytes of the whole statement.
    pub(super) fn range(&self) -> Range<usize> {
        self.head().start..self.tokens[self.tokens.len() - 1].end
    }

    pub(super) fn spelling(&self, token: Token) -> &str {
        self.slice(token.range())
    }

    pub(super) fn slice(&self, range: Range<usize>) -> &str {
        &self.text.as_str()[range]
    }

    pub(super) fn site(&self, range: Range<usize>) -> Site {
        Site {
            origin: self.text.origin(range),
            call: self.call,
            location: self.location,
        }
    }

    pub(super) fn error(&self, range: Range<usize>, message: impl Into<String>) -> Problem {
        Problem::error(self.site(range), message)
    }

    /// Moves the cursor to before the first token.
    pub(super) fn rewind(&mut self) {
        self.next = 0;
    }

    pub(super) fn return_to(&mut self, mark: usize) {
        self.next = mark;
    }

    /// The number that was read after the mark was taken, unless it is negative.
    pub(super) fn as_count(&self, number: i64, mark: usize) -> Outcome<usize> {
        let negative = |_| {
            self.error(
                self.since(mark),
                format!("expected a count, found {number}"),
            )
        };
        usize::try_from(number).map_err(negative)
    }

    /// The text of the tokens in `range`. With `is_preprocessed` a gap is one space, as clang's
    /// preprocessor leaves it, unless it came from within a macro's argument.
    pub(super) fn copy(&self, range: Range<usize>, is_preprocessed: bool) -> Text {
        let (mut text, mut copied) = (Text::default(), range.start);
        for pair in self.tokens.windows(2) {
            let gap = pair[0].end..pair[1].start;
            if is_preprocessed
                && range.contains(&gap.start)
                && !matches!(self.slice(gap.clone()), "" | " ")
                && self.text.origin(gap.clone()).via.is_none()
            {
                text.append(&self.text, copied..gap.start);
                text.push_separator(' ');
                copied = gap.end;
            }
        }
        text.append(&self.text, copied..range.end);
        text
    }

    /// The tokens after the cursor.
    pub(super) fn rest(&self) -> &[Token] {
        &self.tokens[self.next..]
    }

    pub(super) fn peek(&self) -> Option<Kind> {
        self.rest().first().map(|token| token.kind)
    }

    pub(super) fn advance(&mut self, count: usize) {
        self.next = (self.next + count).min(self.tokens.len());
    }

    /// A mark to give to [`Self::since`].
    pub(super) fn mark(&self) -> usize {
        self.next
    }

    /// The bytes of the tokens that were read after the mark was taken, or of the last one read.
    pub(super) fn since(&self, mark: usize) -> Range<usize> {
        let last = self.next.max(1) - 1;
        self.tokens[mark.min(last)].start..self.tokens[last].end
    }

    pub(super) fn take(&mut self, kind: Kind) -> Option<Token> {
        let token = self
            .rest()
            .first()
            .copied()
            .filter(|token| token.kind == kind)?;
        self.next += 1;
        Some(token)
    }

    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        self.take(kind).is_some()
    }

    pub(super) fn expect(&mut self, kind: Kind, what: &str) -> Outcome<Token> {
        self.take(kind).ok_or_else(|| self.expected(what))
    }

    pub(super) fn expect_end(&self) -> Outcome {
        self.peek()
            .map_or(Ok(()), |_| Err(self.expected("the end of the statement")))
    }

    /// Reads a name that is bare or in quotes, and returns its bytes without the quotes.
    pub(super) fn name(&mut self, what: &str) -> Outcome<Range<usize>> {
        match self.take(Kind::String) {
            Some(quoted) if quoted.range().len() == 2 => {
                Err(self.error(quoted.range(), format!("expected {what}")))
            }
            Some(quoted) => Ok(quoted.start + 1..quoted.end - 1),
            None => self.expect(Kind::Name, what).map(Token::range),
        }
    }

    /// Reads a word such as `@function`, which may also have a `%`, quotes or nothing round it.
    pub(super) fn tag(&mut self, what: &str) -> Outcome<Range<usize>> {
        if matches!(self.peek(), Some(Kind::At | Kind::Percent)) {
            self.advance(1);
        }
        self.name(what)
    }

    /// Reads up to a comma or the end, and returns the bytes, which may be none.
    pub(super) fn until_comma(&mut self) -> Range<usize> {
        self.next_tokens(
            self.rest()
                .iter()
                .take_while(|token| token.kind != Kind::Comma)
                .count(),
        )
    }

    /// Reads this many tokens, and returns their bytes, which may be none.
    pub(super) fn next_tokens(&mut self, count: usize) -> Range<usize> {
        let mark = self.mark();
        self.advance(count);
        if self.next == mark {
            0..0
        } else {
            self.since(mark)
        }
    }

    /// Reads items between commas up to the end. There may be none.
    pub(super) fn list(&mut self, mut item: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        if self.peek().is_none() {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.peek().is_none() {
                return Ok(());
            }
            self.expect(Kind::Comma, "a comma")?;
        }
    }

    /// The error for a cursor that is not at `what`.
    pub(super) fn expected(&self, what: &str) -> Problem {
        let Some(&found) = self.rest().first() else {
            let last = self.since(self.next);
            return self.error(
                last.clone(),
                format!("expected {what} after `{}`", self.slice(last)),
            );
        };
        let problem = self.error(
            found.range(),
            format!("expected {what}, found `{}`", self.spelling(found)),
        );
        match (found.kind, self.spelling(found).chars().next()) {
            (Kind::Backslash, _) => problem.help(
                "`\\name` must name a parameter of the macro that it is in; \
                 write `\\name\\()` if a letter, digit, `_` or `.` follows",
            ),
            (_, Some(c)) if !c.is_ascii_graphic() => problem.help(format!(
                "this is the character U+{:04X}; code must be plain ASCII",
                u32::from(c)
            )),
            _ => problem,
        }
    }

    /// Refuses a string or a comment that never ends.
    pub(super) fn check_closed(&self) -> Outcome {
        let last = self.tokens[self.tokens.len() - 1];
        match last.kind {
            Kind::Unclosed if self.spelling(last).starts_with('"') => {
                Err(self.error(last.range(), "this string has no closing `\"`"))
            }
            Kind::Unclosed => {
                Err(self.error(last.start..last.start + 2, "this comment has no `*/`"))
            }
            _ => Ok(()),
        }
    }

    /// Appends the statement as a line, with one space for any gap and no comments.
    pub(super) fn transcribe(&self, output: &mut String) {
        if !self.is_definition() {
            output.push_str("    ");
        }
        let mut end = self.head().start;
        for &token in &self.tokens {
            if std::mem::replace(&mut end, token.end) < token.start {
                output.push(' ');
            }
            output.push_str(self.spelling(token));
        }
        output.push('\n');
    }
}

//! Evaluates the condition of `#if`, with C's precedence and its signed and unsigned 64-bit types.

use super::lexer::{Kind, Reader};
use super::{COMMENT_HELP, Preprocessor, Token};
use crate::cpp::{Integer, precedence};
use crate::source::{Origin, Outcome, Problem};
use crate::{limits, literal};

impl Preprocessor<'_, '_> {
    pub(super) fn condition(&mut self, reader: &mut Reader, at: Origin) -> Outcome<bool> {
        let tokens = self.expand_line(reader, at, true)?;
        self.evaluate(&tokens)
            .map(|value| value != 0)
            .map_err(|reason| {
                let is_prose = tokens
                    .windows(2)
                    .any(|pair| pair.iter().all(|word| word.kind == Kind::Identifier));
                let problem = Problem::error(at, format!("bad condition: {reason}"));
                match is_prose {
                    true => problem.help(COMMENT_HELP),
                    false if tokens.is_empty() => problem,
                    false => problem.help(format!(
                        "the condition expands to `{}`",
                        self.spell(&tokens)
                    )),
                }
            })
    }

    /// The value of an expression in which every name counts as 0.
    pub(super) fn evaluate(&self, tokens: &[Token]) -> Result<i64, String> {
        let spelled: Vec<_> = tokens
            .iter()
            .map(|token| match self.names.text(token.spelling) {
                "true" if self.is_cpp() => (Kind::Number, "1"),
                text => (token.kind, text),
            })
            .collect();
        let mut parser = Parser {
            rest: &spelled,
            depth: 0,
        };
        let value = parser.sequence(true)?;
        match parser.rest {
            [] => Ok(value.bits),
            [(_, extra), ..] => Err(format!("expected an operator, found `{extra}`")),
        }
    }
}

/// In each method, `is_live` is false within an operand that is not evaluated.
struct Parser<'a> {
    rest: &'a [(Kind, &'a str)],
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.first().is_some_and(|next| next.1 == text)
            && self.rest.split_off_first().is_some()
    }

    fn expect(&mut self, text: &str) -> Result<(), String> {
        self.eat(text)
            .then_some(())
            .ok_or_else(|| format!("expected `{text}`"))
    }

    fn nested(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<Integer, String>,
    ) -> Result<Integer, String> {
        if self.depth >= limits::DEPTH {
            return Err(format!("it is nested more than {} deep", limits::DEPTH));
        }
        self.depth += 1;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    fn sequence(&mut self, is_live: bool) -> Result<Integer, String> {
        let mut value = self.ternary(is_live)?;
        while self.eat(",") {
            value = self.ternary(is_live)?;
        }
        Ok(value)
    }

    fn ternary(&mut self, is_live: bool) -> Result<Integer, String> {
        let test = self.binary(1, is_live)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let yes = self.nested(|parser| parser.ternary(is_live && test.bits != 0))?;
        self.expect(":")?;
        let no = self.nested(|parser| parser.ternary(is_live && test.bits == 0))?;
        let bits = if test.bits != 0 { yes.bits } else { no.bits };
        Ok(Integer::new(bits, yes.is_unsigned || no.is_unsigned))
    }

    fn binary(&mut self, least: u8, is_live: bool) -> Result<Integer, String> {
        let mut left = self.unary(is_live)?;
        while let Some(&(_, operator)) =
            self.rest.first().filter(|next| precedence(next.1) >= least)
        {
            self.rest = &self.rest[1..];
            let is_decided = operator == if left.bits == 0 { "&&" } else { "||" };
            let right = self
                .nested(|parser| parser.binary(precedence(operator) + 1, is_live && !is_decided))?;
            left = match left.apply(operator, right) {
                None if is_live => return Err("division by zero".into()),
                value => value.unwrap_or(Integer::new(0, left.is_unsigned || right.is_unsigned)),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Result<Integer, String> {
        let &(kind, text) = self
            .rest
            .split_off_first()
            .ok_or("expected a value at its end")?;
        match (kind, text) {
            (Kind::Identifier, _) => Ok(false.into()),
            (Kind::Number, _) => {
                let bits = literal::integer(&text.replace('\'', ""))?.cast_signed();
                Ok(Integer::new(bits, bits < 0 || text.contains(['u', 'U'])))
            }
            (Kind::Character, _) => {
                let bits = literal::c_character(text).ok_or("expected a character in quotes")?;
                Ok(Integer::new(bits, false))
            }
            (Kind::Open, _) => {
                let inner = self.nested(|parser| parser.sequence(is_live))?;
                self.expect(")").map(|()| inner)
            }
            (_, "+" | "-" | "~" | "!") => {
                let operand = self.nested(|parser| parser.unary(is_live))?;
                Ok(match text {
                    "-" => Integer::new(operand.bits.wrapping_neg(), operand.is_unsigned),
                    "~" => Integer::new(!operand.bits, operand.is_unsigned),
                    "!" => (operand.bits == 0).into(),
                    _ => operand,
                })
            }
            _ => Err(format!("expected a value, found `{text}`")),
        }
    }
}

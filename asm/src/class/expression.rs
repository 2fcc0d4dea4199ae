//! One grammar for types and constant expressions, evaluated as it is read.

use super::library;
use super::names::{Reader, Scope};
use super::outline::{enclosed, list, starts};
use super::value::{Outcome, Segment, Value, fail};
use crate::cpp::{Kind, Token, apply, integer, precedence};

const INTEGER_WORDS: &[&str] = &["unsigned", "signed", "char", "short", "int", "long"];
const QUALIFIERS: &[&str] = &[
    "const",
    "volatile",
    "typename",
    "__restrict",
    "__restrict__",
];

impl<'a> Reader<'a> {
    /// The value of `tokens`. `at` takes the blame if there are none.
    pub(super) fn evaluate(&self, at: &Token, tokens: &[Token], scope: &Scope<'a>) -> Value {
        let mut parser = Parser {
            reader: self,
            scope,
            last: at,
            rest: tokens,
        };
        match parser.conditional() {
            Ok(_) if !parser.rest.is_empty() => parser.unexpected().into(),
            outcome => outcome.into(),
        }
    }
}

/// Its methods fail on syntax only. Any other failure is a [`Value::Unknown`].
struct Parser<'a, 't> {
    reader: &'t Reader<'a>,
    scope: &'t Scope<'a>,
    last: &'t Token,
    rest: &'t [Token],
}

impl<'t> Parser<'_, 't> {
    fn unexpected<T>(&self) -> Outcome<T> {
        match self.rest.first() {
            Some(token) => fail(token, format!("`{}` is not understood here", token.text)),
            None => fail(self.last, "a type or a value is missing here"),
        }
    }

    fn take_if(&mut self, wanted: impl Fn(&Token) -> bool) -> Option<&'t Token> {
        (self.last, self.rest) = self.rest.split_first().filter(|(token, _)| wanted(token))?;
        Some(self.last)
    }

    fn take(&mut self, texts: &[&str]) -> Option<&'t Token> {
        self.take_if(|token| token.is_any(texts))
    }

    /// The values in the bracket that is next, if it is `open`.
    fn arguments(&mut self, open: &[&str]) -> Option<Vec<Value>> {
        let at = self.rest.first().filter(|token| token.is_any(open))?;
        let (inner, rest) = enclosed(self.rest);
        self.rest = rest;
        Some(
            list(inner)
                .iter()
                .map(|piece| self.reader.evaluate(at, piece, self.scope))
                .collect(),
        )
    }

    fn conditional(&mut self) -> Outcome<Value> {
        let _level = self.reader.descend(self.last, self.rest.len())?;
        let test = self.binary(1)?;
        let Some(mark) = self.take(&["?"]) else {
            return Ok(test);
        };
        let then = self.conditional()?;
        if self.take(&[":"]).is_none() {
            return self.unexpected();
        }
        let otherwise = self.conditional()?;
        Ok(test
            .integer(mark)
            .map(|test| if test != 0 { then } else { otherwise })
            .into())
    }

    fn binary(&mut self, loosest: u8) -> Outcome<Value> {
        let mut left = self.unary()?;
        while let Some((at, after)) = self.rest.split_first() {
            let is_shift = at.is(">") && starts(after, &[">"]);
            let operator = if is_shift { ">>" } else { &at.text };
            let level = precedence(operator);
            if level < loosest {
                break;
            }
            (self.last, self.rest) = (at, &after[usize::from(is_shift)..]);
            let right = self.binary(level + 1)?;
            left = combine(at, operator, &left, &right).into();
        }
        Ok(left)
    }

    fn unary(&mut self) -> Outcome<Value> {
        if let Some(at) = self.take(&["!", "not", "-", "+", "~"]) {
            let _level = self.reader.descend(at, 0)?;
            let value = self.unary()?.integer(at).map(|value| match &*at.text {
                "-" => Value::Integer(value.wrapping_neg()),
                "+" => Value::Integer(value),
                "~" => Value::Integer(!value),
                _ => Value::Bool(value == 0),
            });
            return Ok(value.into());
        }
        if let Some(at) = self.take_if(|token| token.kind == Kind::Number) {
            let not_integer = || fail(at, format!("`{}` is not an integer", at.text));
            return Ok(integer(&at.text)
                .map_or_else(not_integer, |value| Ok(Value::Integer(value)))
                .into());
        }
        if let Some(at) = self.take(&["true", "false"]) {
            return Ok(Value::Bool(at.is("true")));
        }
        if let Some(at) = self.rest.first().filter(|token| token.is("(")) {
            let (inner, rest) = enclosed(self.rest);
            self.rest = rest;
            let value = self.reader.evaluate(at, inner, self.scope);
            if !matches!(value, Value::Builtin(..)) || self.rest.is_empty() {
                return Ok(value);
            }
            let _level = self.reader.descend(at, 0)?;
            return Ok(library::cast(at, &value, &self.unary()?).into());
        }
        if let Some(items) = self.arguments(&["{"]) {
            return Ok(library::tuple(self.last, &items).into());
        }
        self.qualified()
    }

    /// A name or a type, with its qualifiers and stars.
    fn qualified(&mut self) -> Outcome<Value> {
        let mut is_const = self.qualifiers();
        let mut words = Vec::new();
        while let Some(word) = self.take(INTEGER_WORDS) {
            words.push(&*word.text);
        }
        let mut value = if words.is_empty() {
            self.path()?
        } else {
            library::integer_type(&words)
        };
        if let Some(operands) = self.arguments(&["(", "{"]) {
            return Ok(match &operands[..] {
                [operand] => library::cast(self.last, &value, operand).into(),
                [] if !matches!(value, Value::Builtin(..)) => value,
                _ => value
                    .known()
                    .and_then(|_| fail(self.last, "this call is not understood"))
                    .into(),
            });
        }
        is_const |= self.qualifiers();
        if matches!(value, Value::Builtin(..) | Value::Declared(..)) && self.take(&["*"]).is_some()
        {
            value = Value::plain(format!("{}{value}*", if is_const { "const " } else { "" }));
            self.qualifiers();
        }
        Ok(value)
    }

    /// Whether `const` is among the qualifiers that are next.
    fn qualifiers(&mut self) -> bool {
        std::iter::from_fn(|| self.take(QUALIFIERS))
            .filter(|word| word.is("const"))
            .count()
            > 0
    }

    fn path(&mut self) -> Outcome<Value> {
        self.take(&["::"]);
        let mut segments = Vec::new();
        loop {
            self.take(&["template"]);
            let Some(name) = self.take_if(|token| token.kind == Kind::Name) else {
                return self.unexpected();
            };
            let compares = starts(self.rest, &["<"])
                && (name.is("value") || self.reader.is_plain(name, self.scope));
            let arguments = if compares {
                None
            } else {
                self.arguments(&["<"])
            };
            segments.push(Segment { name, arguments });
            if self.take(&["::"]).is_none() {
                break;
            }
        }
        let operands = self.arguments(&["("]);
        Ok(self
            .reader
            .resolve(&segments, operands.as_deref(), self.scope)
            .into())
    }
}

fn combine(at: &Token, operator: &str, left: &Value, right: &Value) -> Outcome<Value> {
    let decides = |value: &Value| {
        value
            .integer(at)
            .is_ok_and(|value| (value != 0) == (operator == "||"))
    };
    match operator {
        "&&" | "||" if decides(left) || decides(right) => return Ok(Value::Bool(operator == "||")),
        "==" | "!=" => return Ok(Value::Bool(left.same(right, at)? == (operator == "=="))),
        _ => {}
    }
    let (left, right) = (left.integer(at)?, right.integer(at)?);
    match (apply(operator, left, right), operator) {
        (Some(value), "&&" | "||" | "<" | ">" | "<=" | ">=") => Ok(Value::Bool(value != 0)),
        (Some(value), _) => Ok(Value::Integer(value)),
        (None, _) => fail(at, format!("{left} {operator} {right} has no value")),
    }
}

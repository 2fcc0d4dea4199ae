//! Integer constant expressions, with C++ precedence, in 64 bits.

use super::token::{Kind, Token, spell};
use super::{CppError, MAX_DEPTH, apply, precedence};
use crate::literal;

/// Gives the value of a name. It gets the depth to pass on if it evaluates another expression.
type Resolve<'a> = &'a dyn Fn(&Token, usize) -> Result<i64, CppError>;

/// The value of `tokens`. `at` takes the blame if they end too soon.
pub(crate) fn evaluate(
    at: &Token,
    tokens: &[Token],
    depth: usize,
    resolve: Resolve,
) -> Result<i64, CppError> {
    let mut parser = Parser {
        last: at,
        rest: tokens,
        resolve,
    };
    let value = parser.conditional(depth)?;
    if parser.rest.is_empty() {
        Ok(value)
    } else {
        Err(parser.unexpected())
    }
}

struct Parser<'a> {
    last: &'a Token,
    rest: &'a [Token],
    resolve: Resolve<'a>,
}

impl<'a> Parser<'a> {
    fn unexpected(&self) -> CppError {
        match self.rest.first() {
            Some(token) => CppError::new(
                token,
                format!("`{}` has no place in an integer constant", token.text),
            ),
            None => CppError::new(self.last, "the expression ends too soon"),
        }
    }

    fn take_if(&mut self, wanted: impl Fn(&Token) -> bool) -> Option<&'a Token> {
        (self.last, self.rest) = self.rest.split_first().filter(|(token, _)| wanted(token))?;
        Some(self.last)
    }

    fn take(&mut self, text: &str) -> bool {
        self.take_if(|token| token.is(text)).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<(), CppError> {
        if self.take(text) {
            Ok(())
        } else {
            Err(self.unexpected())
        }
    }

    /// Takes the name of a scalar type between `open` and `close`, if that is next.
    fn take_type(&mut self, open: &str, close: &str) -> Option<Scalar> {
        let inner = self
            .rest
            .split_first()
            .filter(|(first, _)| first.is(open))?
            .1;
        let end = inner.iter().take(8).position(|token| token.is(close))?;
        let scalar = scalar(spell(&inner[..end]).trim_start_matches("std::"))?;
        self.rest = &inner[end + 1..];
        Some(scalar)
    }

    fn type_after(&mut self, keyword: &Token, open: &str, close: &str) -> Result<Scalar, CppError> {
        let message = format!("`{}` needs a built-in scalar type here", keyword.text);
        let scalar = self.take_type(open, close);
        scalar.ok_or_else(|| CppError::new(keyword, message))
    }

    fn conditional(&mut self, depth: usize) -> Result<i64, CppError> {
        let test = self.binary(1, depth)?;
        if !self.take("?") {
            return Ok(test);
        }
        let then = self.conditional(depth + 1)?;
        self.expect(":")?;
        let otherwise = self.conditional(depth + 1)?;
        Ok(if test != 0 { then } else { otherwise })
    }

    fn binary(&mut self, loosest: u8, depth: usize) -> Result<i64, CppError> {
        let mut left = self.unary(depth)?;
        while let Some(operator) = self.take_if(|token| precedence(&token.text) >= loosest) {
            let right = self.binary(precedence(&operator.text) + 1, depth + 1)?;
            let sign = &operator.text;
            let undefined =
                || CppError::new(operator, format!("{left} {sign} {right} has no value"));
            left = apply(sign, left, right).ok_or_else(undefined)?;
        }
        Ok(left)
    }

    fn unary(&mut self, depth: usize) -> Result<i64, CppError> {
        if depth > MAX_DEPTH {
            return Err(CppError::new(
                self.last,
                format!("the constant nests more than {MAX_DEPTH} deep"),
            ));
        }
        if let Some(cast) = self.take_type("(", ")") {
            return Ok(convert(cast, self.unary(depth + 1)?));
        }
        let starts = |token: &Token| {
            matches!(token.kind, Kind::Name | Kind::Number)
                || token.is_any(&["(", "-", "+", "~", "!"])
        };
        let mut token = self.take_if(starts).ok_or_else(|| self.unexpected())?;
        Ok(match &*token.text {
            "-" => self.unary(depth + 1)?.wrapping_neg(),
            "+" => self.unary(depth + 1)?,
            "~" => !self.unary(depth + 1)?,
            "!" => i64::from(self.unary(depth + 1)? == 0),
            "true" => 1,
            "false" => 0,
            "(" => {
                let value = self.conditional(depth + 1)?;
                self.expect(")")?;
                value
            }
            "sizeof" => self.type_after(token, "(", ")")?.0.into(),
            "static_cast" => convert(self.type_after(token, "<", ">")?, self.unary(depth + 1)?),
            text if token.kind == Kind::Number => integer(text)
                .ok_or_else(|| CppError::new(token, format!("`{text}` is not a 64-bit integer")))?,
            _ => {
                while self.take("::") {
                    token = self
                        .take_if(|next| next.kind == Kind::Name)
                        .ok_or_else(|| self.unexpected())?;
                }
                (self.resolve)(token, depth + 1)?
            }
        })
    }
}

pub(crate) fn integer(text: &str) -> Option<i64> {
    let bits = literal::integer(&text.replace('\'', ""));
    bits.ok().map(u64::cast_signed)
}

/// The size of a built-in type, and whether it is signed.
type Scalar = (u32, bool);

fn scalar(name: &str) -> Option<Scalar> {
    let bytes = match name.strip_prefix("unsigned ").unwrap_or(name) {
        "char" | "int8_t" | "uint8_t" => 1,
        "short" | "half" | "int16_t" | "uint16_t" => 2,
        "int" | "unsigned" | "long" | "size_t" | "int32_t" | "uint32_t" | "float" | "half2" => 4,
        "long long" | "int64_t" | "uint64_t" | "float2" | "half4" => 8,
        _ => return None,
    };
    Some((bytes, !name.starts_with('u') && name != "size_t"))
}

/// A value after a cast to an integer type.
pub(crate) fn convert((bytes, is_signed): Scalar, value: i64) -> i64 {
    let spare = 64 - 8 * bytes;
    match is_signed {
        true => value << spare >> spare,
        false => (value.cast_unsigned() << spare >> spare).cast_signed(),
    }
}

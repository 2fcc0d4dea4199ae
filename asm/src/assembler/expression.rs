//! Reads expressions.

use std::ops::{Range, RangeInclusive};

use ipu_isa::{Csr, RegisterGroup, Target, weight_index};

use super::lexer::{Kind, Token};
use super::statement::Statement;
use super::value::Value;
use super::{Assembler, Switches};
use crate::object::RelocationKind;
use crate::source::Outcome;
use crate::{limits, literal};

/// The suffixes that ask for a relocation.
static VARIANTS: [(&str, RelocationKind); 5] = [
    ("@relative@16@s2", RelocationKind::RELATIVE_16_S2),
    ("@abs18@s2", RelocationKind::ABS_18_S2),
    ("@abs19@s2", RelocationKind::ABS_19_S2),
    ("@abs@21", RelocationKind::ABS_21),
    ("@abs21", RelocationKind::ABS_21),
];

impl Assembler<'_> {
    /// Reads an expression, and works it out as far as the definitions so far allow.
    pub(super) fn expression(&mut self, statement: &mut Statement) -> Outcome<Value> {
        let value = self.binary(statement, 1, 0)?;
        Ok(self.symbols.resolve(value).unwrap_or(value))
    }

    /// Reads an expression whose value must be known at this point.
    pub(super) fn constant(&mut self, statement: &mut Statement) -> Outcome<i64> {
        let mark = statement.mark();
        let value = self.binary(statement, 1, 0)?;
        let number = self.symbols.number(value);
        number.map_err(|unknown| {
            self.symbols
                .not_constant(unknown, statement.site(statement.since(mark)))
        })
    }

    pub(super) fn constant_in(
        &mut self,
        statement: &mut Statement,
        range: RangeInclusive<i64>,
    ) -> Outcome<i64> {
        let mark = statement.mark();
        let number = self.constant(statement)?;
        if !range.contains(&number) {
            let message = format!(
                "{number} is out of range: this takes {} to {}",
                range.start(),
                range.end()
            );
            return Err(statement.error(statement.since(mark), message));
        }
        Ok(number)
    }

    /// Reads a constant that is not negative.
    pub(super) fn count(&mut self, statement: &mut Statement) -> Outcome<usize> {
        let mark = statement.mark();
        let number = self.constant(statement)?;
        statement.as_count(number, mark)
    }

    /// Reads a half literal, or an expression with the relocation that its suffix asks for.
    pub(super) fn immediate(
        &mut self,
        statement: &mut Statement,
    ) -> Outcome<(Value, Option<&'static RelocationKind>)> {
        if let Some(bits) = half(statement)? {
            return Ok((Value::Number(bits.into()), None));
        }
        let value = self.expression(statement)?;
        if statement.peek() != Some(Kind::At) {
            return Ok((value, None));
        }
        let suffix = statement.until_comma();
        match VARIANTS
            .iter()
            .find(|variant| variant.0 == statement.slice(suffix.clone()))
        {
            Some((_, kind)) => Ok((value, Some(kind))),
            None => {
                let help = format!(
                    "an expression can end in {}",
                    VARIANTS.map(|variant| variant.0).join(", ")
                );
                Err(statement
                    .error(suffix, "unknown relocation suffix")
                    .help(help))
            }
        }
    }

    fn binary(&mut self, statement: &mut Statement, least: u8, depth: usize) -> Outcome<Value> {
        let mark = statement.mark();
        let mut left = self.unary(statement, depth)?;
        while let Some(operator) = statement.peek().filter(|next| next.precedence() >= least) {
            statement.advance(1);
            let right = self.binary(statement, operator.precedence() + 1, depth + 1)?;
            left = self.apply(operator, left, right, statement, mark)?;
        }
        Ok(left)
    }

    fn apply(
        &mut self,
        operator: Kind,
        left: Value,
        right: Value,
        statement: &Statement,
        mark: usize,
    ) -> Outcome<Value> {
        let value = self.symbols.combine(operator, left, right);
        value.map_err(|unknown| {
            self.symbols
                .explain(unknown, statement.site(statement.since(mark)))
        })
    }

    fn unary(&mut self, statement: &mut Statement, depth: usize) -> Outcome<Value> {
        let mark = statement.mark();
        let Some(&token) = statement.rest().first() else {
            return Err(statement.expected("a value"));
        };
        if depth > limits::DEPTH {
            let message = format!("this expression is nested more than {} deep", limits::DEPTH);
            return Err(statement.error(token.range(), message));
        }
        let (left, operator) = match token.kind {
            Kind::Plus | Kind::Minus => (0, token.kind),
            Kind::Tilde => (-1, Kind::Xor),
            Kind::Bang => (0, Kind::Equal),
            _ => return self.primary(token, statement, depth),
        };
        statement.advance(1);
        let operand = self.unary(statement, depth + 1)?;
        let value = self.apply(operator, Value::Number(left), operand, statement, mark)?;
        match token.kind {
            // A true comparison is -1, but `!0` is 1.
            Kind::Bang => self.apply(Kind::And, value, Value::Number(1), statement, mark),
            _ => Ok(value),
        }
    }

    fn primary(&mut self, token: Token, statement: &mut Statement, depth: usize) -> Outcome<Value> {
        if statement.eat(Kind::Open) {
            let inner = self.binary(statement, 1, depth + 1)?;
            return statement.expect(Kind::Close, "`)`").map(|_| inner);
        }
        if statement.eat(Kind::OpenBracket) {
            let inner = self.binary(statement, 1, depth + 1)?;
            return statement.expect(Kind::CloseBracket, "`]`").map(|_| inner);
        }
        let text = statement.spelling(token);
        let value = match token.kind {
            Kind::Number => self.numeral(token, statement)?,
            Kind::Character => match literal::character(text) {
                Some(byte) => Value::Number(byte.into()),
                None => return Err(statement.expected("a character")),
            },
            Kind::Name if text == "." => self.symbols.here(self.sections.place()),
            Kind::Name => self.name_value(token.range(), statement)?,
            Kind::String if text.len() > 2 => self.symbol_value(&text[1..text.len() - 1]),
            _ => return Err(statement.expected("a value")),
        };
        statement.advance(1);
        Ok(value)
    }

    /// An integer, or a reference to a numeric label.
    fn numeral(&mut self, token: Token, statement: &Statement) -> Outcome<Value> {
        let text = statement.spelling(token);
        let error = |message| statement.error(token.range(), message);
        let label = |suffix| {
            let digits = text.strip_suffix(suffix)?;
            let is_plain = digits.bytes().all(|digit| digit.is_ascii_digit());
            is_plain.then(|| literal::integer(digits).ok())?
        };
        if let Some(number) = label('f') {
            return Ok(Value::Offset(self.symbols.forward(number), 0));
        }
        if let Some(number) = label('b') {
            let missing = || {
                error(format!("no label `{number}:` comes before this"))
                    .suggest(Some(format!("{number}f")))
            };
            return Ok(Value::Offset(
                self.symbols.back(number).ok_or_else(missing)?,
                0,
            ));
        }
        literal::integer(text)
            .map(|bits| Value::Number(bits.cast_signed()))
            .map_err(|message| match text.trim_end_matches('f').parse::<f32>() {
                _ if literal::half_literal(text).is_some() => {
                    error(message).help("a half literal must be the whole operand")
                }
                Ok(real) if text.contains(['.', 'e']) => error(message).help(format!(
                    "write `{real:?}h` for the bits of a half, or {:#010x} for those of a float",
                    real.to_bits()
                )),
                _ => error(message),
            })
    }

    /// A symbol, or the index of a CSR.
    fn name_value(&mut self, range: Range<usize>, statement: &Statement) -> Outcome<Value> {
        let (text, target) = (statement.slice(range.clone()), self.options.target);
        let Some(name) = text.strip_prefix('$') else {
            return Ok(self.symbol_value(text));
        };
        let error = |message| statement.error(range.clone(), message);
        if RegisterGroup::from_name(name).is_some() {
            return Err(error(format!(
                "expected a value, found the register `{text}`"
            )));
        }
        let weight = |&target: &Target| Some((weight_index(name, target)?, target));
        let (index, first_target) =
            match (Csr::from_name(name), Target::ALL.iter().find_map(weight)) {
                (Some(csr), _)
                    if !csr.exists_in(self.mode) && !self.switches.contains(Switches::ANY_MODE) =>
                {
                    return Err(self.wrong_mode(text, statement.site(range)));
                }
                (Some(csr), _) => (csr.operand(), csr.first_target()),
                (None, Some(weight)) => weight,
                (None, None) => return Ok(self.symbol_value(text)),
            };
        if first_target > target {
            return Err(self.wrong_target(
                &format!("`{text}`"),
                first_target,
                statement.site(range),
            ));
        }
        Ok(Value::Number(index.into()))
    }

    fn symbol_value(&mut self, name: &str) -> Value {
        let id = self.symbols.named(name);
        self.symbols[id].is_used = true;
        self.symbols.value(id)
    }
}

/// Reads a half literal with its sign, if the operand is one.
fn half(statement: &mut Statement) -> Outcome<Option<u16>> {
    let (mark, sign) = (
        statement.mark(),
        usize::from(statement.peek() == Some(Kind::Minus)),
    );
    let token = match statement.rest()[sign..] {
        [token] => token,
        [token, next, ..] if next.kind == Kind::Comma => token,
        _ => return Ok(None),
    };
    let Some(real) = literal::half_literal(statement.spelling(token)) else {
        return Ok(None);
    };
    statement.advance(sign + 1);
    let half = ipu_isa::abi::nearest_half(if sign == 1 { -real } else { real });
    if half.is_infinite() && token.kind == Kind::Number {
        let problem = statement.error(statement.since(mark), "this is too large for a half");
        return Err(problem.help("the largest half is 65504.0h, and infinity is written `infh`"));
    }
    Ok(Some(half.to_bits()))
}

//! Reads operands and constants.

use super::operations::{Syntax, is_operation};
use super::tokens::{Kind, Token, Tokens, unescape};
use super::{Reader, Result, numbers};
use crate::ir::{Op, Type, Value, ValueKind};

/// Constants that have no meaning on a tile.
const FOREIGN: [&str; 3] = ["blockaddress", "dso_local_equivalent", "no_cfi"];

pub(super) fn starts_value(token: Token) -> bool {
    const WORDS: [&str; 9] = [
        "true",
        "false",
        "null",
        "zeroinitializer",
        "undef",
        "poison",
        "none",
        "splat",
        "c",
    ];
    match token.kind {
        Kind::Word => {
            WORDS.contains(&token.text) || FOREIGN.contains(&token.text) || is_operation(token.text)
        }
        Kind::Open => token.text != "(",
        kind => matches!(kind, Kind::Local | Kind::Global | Kind::Number),
    }
}

/// A constant integer that fits a word.
pub(super) fn small_integer(value: &Value) -> Option<u32> {
    match (&value.ty, &value.kind) {
        (Type::Int(_), ValueKind::Zero) => Some(0),
        (Type::Int(_), ValueKind::Bits(words)) => {
            let (low, high) = words.split_first()?;
            high.iter().all(|word| *word == 0).then_some(*low)
        }
        _ => None,
    }
}

impl<'t> Reader<'t> {
    /// A type and then a value.
    pub(super) fn typed_value(&mut self, tokens: &mut Tokens<'t>) -> Result<Value> {
        let ty = self.sized_type(tokens)?;
        self.value(ty, tokens)
    }

    /// A comma, a type and a value.
    pub(super) fn next_operand(&mut self, tokens: &mut Tokens<'t>) -> Result<Value> {
        tokens.expect(",")?;
        self.typed_value(tokens)
    }

    pub(super) fn value(&mut self, ty: Type, tokens: &mut Tokens<'t>) -> Result<Value> {
        if !starts_value(tokens.peek()) {
            return tokens.expected("a value");
        }
        let token = tokens.next();
        let kind = match (token.kind, token.text) {
            (Kind::Local, _) => {
                tokens.require(self.depth == 0, "a constant holds a function's value")?;
                Some(ValueKind::Local(self.scope.mention(
                    token.bare(),
                    &ty,
                    tokens,
                )?))
            }
            (Kind::Global, _) => (ty == Type::Pointer).then(|| ValueKind::Global(token.symbol())),
            (Kind::Number, text) => numbers::bits(text, &ty).map(ValueKind::Bits),
            (_, word @ ("false" | "true")) => {
                (ty == Type::Int(1)).then(|| ValueKind::Bits(vec![u32::from(word == "true")]))
            }
            (_, "null") => (ty == Type::Pointer).then_some(ValueKind::Zero),
            (_, "zeroinitializer") => Some(ValueKind::Zero),
            (_, "undef" | "poison" | "none") => Some(ValueKind::Undefined),
            (_, "c") => {
                let bytes = unescape(tokens.take(Kind::String, "a string")?.bare());
                let fits = matches!(&ty, Type::Array(count, element)
                    if *count as usize == bytes.len() && **element == Type::Int(8));
                fits.then_some(ValueKind::Bytes(bytes))
            }
            (_, text) => self.nested(tokens.line(), |it| it.compound_value(text, &ty, tokens))?,
        };
        match kind {
            Some(kind) => Ok(Value { ty, kind }),
            None => tokens.fail(format!(
                "the value at `{:.40}` is not of its type",
                token.text
            )),
        }
    }

    /// The constant that starts with `first`, if it has this type.
    fn compound_value(
        &mut self,
        first: &str,
        ty: &Type,
        tokens: &mut Tokens<'t>,
    ) -> Result<Option<ValueKind>> {
        let elements = match first {
            "splat" => {
                tokens.expect("(")?;
                let lane = self.typed_value(tokens)?;
                tokens.expect(")")?;
                tokens.require(
                    lane.ty == *ty.lane() && lane.ty != *ty,
                    "a splat is not of its type",
                )?;
                vec![lane; ty.lanes() as usize]
            }
            "<" if tokens.eat("{") => {
                let members = self.typed_values("}", tokens)?;
                tokens.expect(">")?;
                members
            }
            "<" => self.typed_values(">", tokens)?,
            "[" => self.typed_values("]", tokens)?,
            "{" => self.typed_values("}", tokens)?,
            _ if FOREIGN.contains(&first) => {
                // The address of a label has its function and its block in brackets.
                tokens.skip_item();
                return Ok(Some(ValueKind::Expression(Box::new(Op::Other(
                    first.to_owned(),
                )))));
            }
            _ => {
                let (op, result) = self.operation(first, Syntax::Constant, tokens)?;
                return Ok((result == *ty).then(|| ValueKind::Expression(Box::new(op))));
            }
        };
        let types = elements.iter().map(|element| &element.ty);
        let fits = match ty {
            Type::Vector(count, element) | Type::Array(count, element) => {
                types.eq(std::iter::repeat_n(&**element, *count as usize))
            }
            Type::Struct(layout) => types.eq(layout.members.iter().map(|member| &member.0)),
            _ => false,
        };
        Ok(fits.then_some(ValueKind::Elements(elements)))
    }

    pub(super) fn typed_values(
        &mut self,
        close: &str,
        tokens: &mut Tokens<'t>,
    ) -> Result<Vec<Value>> {
        tokens.list(close, |tokens| self.typed_value(tokens))
    }
}

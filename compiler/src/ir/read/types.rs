//! Reads types.

use std::sync::Arc;

use super::tokens::{Kind, Token, Tokens};
use super::{DEEPEST, Reader, Result};
use crate::ir::{Struct, Type};

/// The most bits in an integer, and the most lanes in a vector.
const WIDEST: u32 = 4096;
/// The most types in a type. It bounds any walk over one.
const MOST_PARTS: usize = 100_000;

/// A named type, which is read at its first use.
pub(super) enum NamedType<'t> {
    /// The line and the text of its definition.
    Unread(usize, &'t str),
    Read(Type),
}

/// The name and the body in `%name = type body`.
pub(super) fn definition(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix('%')?;
    let (name, rest) = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => rest.split_at(rest.find(' ')?),
    };
    Some((name, rest.strip_prefix(" = type ")?))
}

fn scalar(word: &str) -> Option<Type> {
    Some(match word {
        "void" | "metadata" | "label" | "token" | "opaque" => Type::Void,
        "half" => Type::Half,
        "float" => Type::Float,
        "double" => Type::Double,
        "ptr" => Type::Pointer,
        _ => Type::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}

pub(super) fn starts_type(token: Token) -> bool {
    match token.kind {
        Kind::Word => scalar(token.text).is_some() || token.text == "bfloat",
        Kind::Open => token.text != "(",
        kind => kind == Kind::Local,
    }
}

pub(super) fn is_scalar(ty: &Type) -> bool {
    matches!(ty, Type::Int(_) | Type::Pointer) || is_float(ty)
}

pub(super) fn is_float(ty: &Type) -> bool {
    matches!(ty, Type::Half | Type::Float | Type::Double)
}

pub(super) fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Int(_))
}

/// `lane`, or a vector of it if `shape` is a vector.
pub(super) fn shaped_like(shape: &Type, lane: Type) -> Type {
    match shape {
        Type::Vector(lanes, _) => Type::Vector(*lanes, Arc::new(lane)),
        _ => lane,
    }
}

fn is_modest(ty: &Type, depth: usize, parts: &mut usize) -> bool {
    *parts += 1;
    depth <= DEEPEST
        && *parts <= MOST_PARTS
        && match ty {
            Type::Array(_, element) => is_modest(element, depth + 1, parts),
            Type::Struct(layout) => layout
                .members
                .iter()
                .all(|it| is_modest(&it.0, depth + 1, parts)),
            _ => true,
        }
}

impl<'t> Reader<'t> {
    /// A type. That of a function is `Void`.
    pub(super) fn ty(&mut self, tokens: &mut Tokens<'t>) -> Result<Type> {
        let ty = self.result_type(tokens)?;
        if tokens.peek().text != "(" {
            return Ok(ty);
        }
        tokens.skip_item();
        Ok(Type::Void)
    }

    /// A type that values can have.
    pub(super) fn sized_type(&mut self, tokens: &mut Tokens<'t>) -> Result<Type> {
        let ty = self.ty(tokens)?;
        tokens.require(ty != Type::Void, "a type has no size")?;
        Ok(ty)
    }

    /// A type, or only the result of a function's type.
    pub(super) fn result_type(&mut self, tokens: &mut Tokens<'t>) -> Result<Type> {
        if !starts_type(tokens.peek()) {
            return tokens.expected("a type");
        }
        // What a pointer points to is not read, since it may be the type that is being defined.
        let (mut end, mut last_star) = (tokens.after(0), None);
        while let suffix @ ("*" | "(") = tokens.ahead(end).text {
            end = tokens.after(end);
            last_star = if suffix == "*" { Some(end) } else { last_star };
        }
        if let Some(end) = last_star {
            tokens.skip(end);
            return Ok(Type::Pointer);
        }
        let token = tokens.next();
        match (token.kind, scalar(token.text)) {
            (_, Some(Type::Int(bits))) if !(1..=WIDEST).contains(&bits) => {
                tokens.fail(format!("an integer must have 1 to {WIDEST} bits"))
            }
            (_, Some(ty)) => Ok(ty),
            (Kind::Local, _) => {
                self.nested(tokens.line(), |it| it.named_type(token.bare(), tokens))
            }
            (Kind::Open, _) => self.nested(tokens.line(), |it| it.compound(token.text, tokens)),
            _ => tokens.fail(format!("a tile has no type `{}`", token.text)),
        }
    }

    fn named_type(&mut self, name: &'t str, tokens: &Tokens) -> Result<Type> {
        match self.types.get(name) {
            Some(NamedType::Read(ty)) => Ok(ty.clone()),
            Some(&NamedType::Unread(line, text)) => {
                let mut body = Tokens::new(line, text)?;
                let ty = self.ty(&mut body)?;
                body.expect_end()?;
                self.types.insert(name, NamedType::Read(ty.clone()));
                Ok(ty)
            }
            None => tokens.fail(format!("the type `%{name}` is not defined")),
        }
    }

    fn compound(&mut self, bracket: &str, tokens: &mut Tokens<'t>) -> Result<Type> {
        let is_packed = bracket == "<" && tokens.eat("{");
        let ty = if is_packed || bracket == "{" {
            let members = tokens.list("}", |tokens| self.sized_type(tokens))?;
            Struct::new(members, is_packed).map(|layout| Type::Struct(Arc::new(layout)))
        } else {
            let count: u32 = tokens.number()?;
            tokens.expect("x")?;
            let element = Arc::new(self.sized_type(tokens)?);
            if bracket == "[" {
                tokens.expect("]")?;
                count
                    .checked_mul(element.size())
                    .map(|_| Type::Array(count, element))
            } else {
                tokens.require(
                    count > 0 && is_scalar(&element),
                    "a vector must hold scalars",
                )?;
                (count <= WIDEST).then_some(Type::Vector(count, element))
            }
        };
        if bracket == "<" {
            tokens.expect(">")?;
        }
        match ty {
            Some(ty) if is_modest(&ty, 0, &mut 0) => Ok(ty),
            _ => tokens.fail("a type is too large"),
        }
    }
}

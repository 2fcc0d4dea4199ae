//! What a class and its bases declare about the vertex state.

use ipu_isa::abi::VertexKind;

use super::names::{Reader, Scope};
use super::outline::{Body, enclosed, layout_attribute, list};
use super::value::{Outcome, Value, fail};
use crate::cpp::Token;

#[derive(Default)]
pub(super) struct Members<'a> {
    /// `None` if the class is no vertex.
    pub(super) kind: Option<Outcome<VertexKind>>,
    pub(super) fields: Vec<(&'a Token, Value)>,
    pub(super) constraints: Vec<(String, &'a Token)>,
}

impl<'a> Members<'a> {
    pub(super) fn of(reader: &Reader<'a>, class: &Value, at: &Token) -> Outcome<Self> {
        let mut members = Self::default();
        members.add(reader, class, at)?;
        Ok(members)
    }

    fn add(&mut self, reader: &Reader<'a>, ty: &Value, at: &Token) -> Outcome<()> {
        let _level = reader.descend(at, 0)?;
        let (class, scope) = reader.instantiate(ty, at)?;
        if let Some(odd) = layout_attribute(class.attributes) {
            return fail(
                odd,
                format!("the layout of a class with `{}` is not known", odd.text),
            );
        }
        for (at, base) in reader.bases(class, &scope) {
            self.kind = Some(match (&base, &*base.to_string()) {
                (Value::Builtin(..), "Vertex") => Ok(VertexKind::Worker),
                (Value::Builtin(..), "MultiVertex") => Ok(VertexKind::Multi),
                (Value::Builtin(..), "SupervisorVertex") => Ok(VertexKind::Supervisor),
                // Whatever its condition, this base has no fields.
                (Value::Unknown(error), _) if at.is("SupervisorVertexIf") => Err(error.clone()),
                (Value::Bool(_) | Value::Integer(_), _) => continue,
                _ => {
                    self.add(reader, &base, at)?;
                    continue;
                }
            });
        }
        for (index, _) in class
            .attributes
            .iter()
            .enumerate()
            .filter(|(_, token)| token.is("constraint"))
        {
            for piece in list(enclosed(&class.attributes[index + 1..]).0) {
                let text = piece.iter().filter_map(Token::string).collect();
                self.constraints.extend(piece.first().map(|at| (text, at)));
            }
        }
        for member in &class.members {
            match member.body {
                Body::Field(ty, suffix) => {
                    let ty = reader.stored(&reader.evaluate(member.name, ty, &scope), member.name);
                    self.fields
                        .push((member.name, array(reader, ty, suffix, &scope).into()));
                }
                Body::Unreadable => {
                    return fail(member.name, "the space that this member takes is not known");
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The type `ty` with the bounds in `suffix`, all multiplied into one.
fn array<'a>(
    reader: &Reader<'a>,
    ty: Value,
    mut suffix: &[Token],
    scope: &Scope<'a>,
) -> Outcome<Value> {
    let mut count = None;
    while let Some(open) = suffix.first() {
        let (bound, rest) = enclosed(suffix);
        count = Some(
            reader
                .evaluate(open, bound, scope)
                .integer(open)?
                .saturating_mul(count.unwrap_or(1)),
        );
        suffix = rest;
    }
    match count {
        Some(count) => Ok(Value::plain(format!("{}[{count}]", ty.known()?))),
        None => Ok(ty),
    }
}

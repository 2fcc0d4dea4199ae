//! What the declaration of a local variable shows of its type.

use super::outline::{enclosed, list, starts};
use crate::cpp::{Brackets, Declarations, Token, spell};

/// A variable or parameter of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variable {
    /// Its type as written. For `auto`, that of the cast that it is set from, if there is one.
    pub spelling: String,
    /// The arguments of the `__builtin_ipu_tapack` that it is set from, if it is.
    pub packs: Vec<String>,
}

pub(super) fn find(tokens: &[Token], name: &str, line: u32) -> Option<Variable> {
    let position = tokens.iter().position(|token| token.line == line)?;
    let declarations = Declarations::new(tokens, &Brackets::new(tokens));
    let declaration = declarations.find(name, position)?;
    let is_auto = declaration.type_tokens.iter().any(|token| token.is("auto"));
    let (mut ty, mut packs) = (declaration.type_tokens, Vec::new());
    match declaration.value.unwrap_or_default() {
        [first, rest @ ..] if first.is("__builtin_ipu_tapack") => {
            packs = list(enclosed(rest).0).into_iter().map(spell).collect();
        }
        [first, rest @ ..] if is_auto && first.text.ends_with("_cast") => ty = enclosed(rest).0,
        value if is_auto && starts(value, &["("]) => ty = enclosed(value).0,
        _ => {}
    }
    let ty: Vec<_> = ty
        .iter()
        .filter(|token| !token.is_any(&["static", "constexpr", "register", "&"]))
        .cloned()
        .collect();
    Some(Variable {
        spelling: spell(&ty),
        packs,
    })
}

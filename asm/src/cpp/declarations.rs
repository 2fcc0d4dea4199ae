//! Variables and parameters, found by their shape: a type, a name, and perhaps a value.

use std::collections::HashMap;
use std::ops::Range;

use super::token::{Brackets, Kind, Token};

/// The most tokens in a type or in a value. Anything longer is not read.
const MAX_TOKENS: usize = 256;

/// One declared name.
#[derive(Clone, Debug)]
pub(crate) struct Declaration<'a> {
    /// What comes before the name, such as `static const float *`.
    pub(crate) type_tokens: &'a [Token],
    /// What follows `=`, or stands in braces.
    pub(crate) value: Option<&'a [Token]>,
    /// The string of `asm("...")` after the name.
    pub(crate) register: Option<&'a Token>,
    /// Parameters and loop variables have a value that the text does not fix.
    pub(crate) is_parameter: bool,
    /// The tokens that can see it, from its name on.
    pub(crate) scope: Range<usize>,
}

/// The declarations of a file.
pub(crate) struct Declarations<'a>(HashMap<&'a str, Vec<Declaration<'a>>>);

impl<'a> Declarations<'a> {
    pub(crate) fn new(tokens: &'a [Token], brackets: &Brackets) -> Self {
        let mut found = HashMap::<_, Vec<_>>::new();
        // For each open bracket: its partner, the end of the scope in it, and whether it is round.
        let mut scopes: Vec<(usize, usize, bool)> = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            while scopes.pop_if(|&mut (close, ..)| close <= index).is_some() {}
            let (_, end, is_parameter) = scopes.last().copied().unwrap_or((0, tokens.len(), false));
            if token.is_any(&["(", "{"])
                && let Some(close) = brackets.partner(index)
            {
                let is_namespace = tokens[..index]
                    .iter()
                    .rev()
                    .take(2)
                    .any(|before| before.is("namespace"));
                scopes.push(match &*token.text {
                    "(" => (close, body_end(tokens, brackets, close), true),
                    _ => (close, if is_namespace { end } else { close }, false),
                });
            } else if let Some(declaration) =
                declaration(tokens, brackets, index..end, is_parameter)
            {
                found.entry(&*token.text).or_default().push(declaration);
            }
        }
        Self(found)
    }

    /// What `name` means at the token `position`.
    pub(crate) fn find(&self, name: &str, position: usize) -> Option<&Declaration<'a>> {
        let all = self.0.get(name)?;
        let before = &all[..all.partition_point(|declaration| declaration.scope.start < position)];
        before
            .iter()
            .rfind(|declaration| declaration.scope.contains(&position))
    }
}

/// The end of the block or statement that follows the parenthesis at `close`.
fn body_end(tokens: &[Token], brackets: &Brackets, close: usize) -> usize {
    let next = tokens[close..]
        .iter()
        .take(MAX_TOKENS)
        .position(|token| token.is_any(&["{", ";"]));
    next.map_or(close, |next| {
        brackets.partner(close + next).unwrap_or(close + next)
    })
}

/// The declaration whose name is at the start of `scope`, if that is one.
fn declaration<'a>(
    tokens: &'a [Token],
    brackets: &Brackets,
    scope: Range<usize>,
    is_parameter: bool,
) -> Option<Declaration<'a>> {
    let mut next = scope.start + 1;
    let follows_name = tokens
        .get(next)?
        .is_any(&["=", ";", ",", ")", "{", "asm", "__asm", "__asm__"]);
    if tokens[scope.start].kind != Kind::Name || !follows_name {
        return None;
    }
    let type_tokens = type_before(&tokens[..scope.start])?;
    let mut register = None;
    if tokens[next].kind == Kind::Name {
        register = tokens.get(next + 2);
        next = brackets.partner(next + 1)? + 1;
    }
    let value = match &*tokens.get(next)?.text {
        "{" => Some(&tokens[next + 1..brackets.partner(next)?]),
        "=" => {
            let after = &tokens[next + 1..tokens.len().min(next + 1 + MAX_TOKENS)];
            let end = after.iter().position(|token| token.is(";"));
            end.and_then(|end| super::split_at(&after[..end], ",").next())
        }
        _ => None,
    };
    Some(Declaration {
        type_tokens,
        value,
        register,
        is_parameter,
        scope,
    })
}

/// The type that ends `tokens`, if it starts a statement or a parameter.
fn type_before(tokens: &[Token]) -> Option<&[Token]> {
    const NOT_TYPES: &[&str] = &[
        "return",
        "else",
        "case",
        "goto",
        "class",
        "struct",
        "enum",
        "namespace",
        "using",
    ];
    let mut angles = 0;
    let length = tokens.iter().rev().take(MAX_TOKENS).take_while(|token| {
        angles += match &*token.text {
            ">" => 1,
            ">>" => 2,
            "<" => -1,
            _ => 0,
        };
        let fits = token.kind == Kind::Name || token.is_any(&["*", "&", "&&", "::", "<"]);
        angles >= 0 && (fits || angles > 0) && !token.is_any(&[";", "{", "}", "(", ")"])
    });
    let (before, found) = tokens.split_at(tokens.len() - length.count());
    let starts = before
        .last()
        .is_none_or(|token| token.is_any(&[";", "{", "}", "(", ",", ":", "]"]));
    let is_type = found.first()?.kind == Kind::Name && !found.last()?.is("::");
    (starts && is_type && angles == 0 && !found.iter().any(|token| token.is_any(NOT_TYPES)))
        .then_some(found)
}

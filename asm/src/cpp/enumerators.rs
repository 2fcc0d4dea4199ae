//! The values of the enumerators of a file.

use std::collections::HashMap;

use super::token::{Brackets, Token, split_at};
use super::{CppError, evaluate};

/// By their unqualified names. One that two enumerations give different values has none.
pub(crate) struct Enumerators<'a>(HashMap<&'a str, Option<i64>>);

impl<'a> Enumerators<'a> {
    pub(crate) fn new(tokens: &'a [Token], brackets: &Brackets) -> Self {
        let mut found = Self(HashMap::new());
        let mut index = 0;
        while index < tokens.len() {
            if let Some((open, close)) = body(tokens, brackets, index) {
                found.add(&tokens[open + 1..close]);
                index = close;
            }
            index += 1;
        }
        found
    }

    pub(crate) fn get(&self, name: &str) -> Option<i64> {
        *self.0.get(name)?
    }

    fn add(&mut self, list: &'a [Token]) {
        let mut next = Some(0);
        for item in split_at(list, ",") {
            let (name, value) = match item {
                [name] => (name, next),
                [name, equals, value @ ..] if equals.is("=") => {
                    let earlier = |other: &Token, _| {
                        self.get(&other.text)
                            .ok_or_else(|| CppError::new(other, "not an enumerator"))
                    };
                    (name, evaluate(name, value, 0, &earlier).ok())
                }
                [name, ..] => (name, None),
                [] => continue,
            };
            let held = self.0.entry(&name.text).or_insert(value);
            *held = value.filter(|_| *held == value);
            next = value.and_then(|value| value.checked_add(1));
        }
    }
}

/// The braces of the enumeration that starts at `index`, if one does.
fn body(tokens: &[Token], brackets: &Brackets, index: usize) -> Option<(usize, usize)> {
    /// The most tokens from `enum` to its brace.
    const HEAD: usize = 12;
    let mut head = tokens[index..]
        .iter()
        .take(if tokens[index].is("enum") { HEAD } else { 0 });
    let open = index + head.position(|token| token.is_any(&["{", ";", "(", ")", "="]))?;
    let close = brackets.partner(open).filter(|_| tokens[open].is("{"))?;
    Some((open, close))
}

//! The macros of a C++ file, and their expansion.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use super::token::{Kind, Token, spell, split_at};
use super::{CppError, MAX_DEPTH};

/// The bytes of text that all the expansions of one file may make.
const MAX_EXPANSION: usize = 4 << 20;

struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<Token>,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<Rc<str>, Macro>,
    expanded: Cell<usize>,
}

impl Macros {
    /// Takes the tokens that follow `#define`.
    pub(super) fn define(&mut self, line: &[Token]) {
        let Some((name, rest)) = line.split_first() else {
            return;
        };
        let has_parameters = rest
            .first()
            .is_some_and(|next| next.is("(") && !next.after_space);
        let close = rest
            .iter()
            .position(|token| token.is(")"))
            .filter(|_| has_parameters);
        let parameters = close.map(|close| {
            let names = rest[1..close].iter().filter(|token| !token.is(","));
            names
                .map(|name| {
                    if name.is("...") {
                        "__VA_ARGS__".into()
                    } else {
                        name.text.clone()
                    }
                })
                .collect()
        });
        let body = rest[close.map_or(0, |close| close + 1)..].to_vec();
        self.defined
            .insert(name.text.clone(), Macro { parameters, body });
    }

    pub(super) fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    pub(super) fn expand(&self, tokens: &[Token]) -> Result<Vec<Token>, CppError> {
        self.expand_within(tokens, &[], 0)
    }

    /// `open` names the macros being expanded, which do not expand again.
    fn expand_within(
        &self,
        tokens: &[Token],
        open: &[&str],
        depth: usize,
    ) -> Result<Vec<Token>, CppError> {
        let mut output = Vec::new();
        let mut rest = tokens;
        while let Some((name, after)) = rest.split_first() {
            rest = after;
            let is_called = |found: &&Macro| {
                found.parameters.is_none() || after.first().is_some_and(|next| next.is("("))
            };
            let Some(found) = self
                .defined
                .get(&name.text)
                .filter(is_called)
                .filter(|_| !name.is_any(open))
            else {
                output.push(name.clone());
                continue;
            };
            if depth == MAX_DEPTH {
                return Err(CppError::new(
                    name,
                    format!("macros nest more than {MAX_DEPTH} deep"),
                ));
            }
            let mut arguments: &[Token] = &[];
            if found.parameters.is_some() {
                let unclosed = || CppError::new(name, "the arguments of this macro never end");
                let close = closing(after).ok_or_else(unclosed)?;
                (arguments, rest) = (&after[1..close], &after[close + 1..]);
            }
            let mut body = self.substitute(name, found, arguments, open, depth)?;
            if let Some(first) = body.first_mut() {
                first.after_space = name.after_space;
            }
            output.extend(self.expand_within(&body, &[open, &[&name.text]].concat(), depth + 1)?);
            // An expansion may end with the name of a macro whose arguments follow the call.
            let takes_arguments = |last: &mut Token| {
                let found = self.defined.get(&last.text);
                last.text != name.text && found.is_some_and(|found| found.parameters.is_some())
            };
            if rest.first().is_some_and(|next| next.is("("))
                && let Some(close) = closing(rest)
                && let Some(last) = output.pop_if(takes_arguments)
            {
                let call = [&[last], &rest[..=close]].concat();
                output.extend(self.expand_within(&call, open, depth + 1)?);
                rest = &rest[close + 1..];
            }
        }
        Ok(output)
    }

    /// The body of the macro that `name` calls, with its parameters replaced.
    fn substitute(
        &self,
        name: &Token,
        called: &Macro,
        arguments: &[Token],
        open: &[&str],
        depth: usize,
    ) -> Result<Vec<Token>, CppError> {
        let pieces: Vec<_> = split_at(arguments, ",").collect();
        let argument = |token: &Token| {
            let index = called
                .parameters
                .as_ref()?
                .iter()
                .position(|parameter| token.is(parameter))?;
            if token.is("__VA_ARGS__") {
                let start: usize = pieces.iter().take(index).map(|piece| piece.len() + 1).sum();
                return Some(arguments.get(start..).unwrap_or_default());
            }
            Some(pieces.get(index).copied().unwrap_or_default())
        };
        let mut output: Vec<Token> = Vec::new();
        let mut pastes = false;
        let mut body = called.body.iter().peekable();
        while let Some(token) = body.next() {
            let quoted = body
                .peek()
                .filter(|_| token.is("#"))
                .and_then(|next| argument(next));
            let before_paste = body.peek().is_some_and(|next| next.is("##"));
            let mut piece = match (quoted, argument(token)) {
                _ if token.is("##") => continue,
                (Some(quoted), _) => {
                    body.next();
                    let escaped = spell(quoted).replace('\\', "\\\\").replace('"', "\\\"");
                    vec![name.replaced(Kind::String, &format!("\"{escaped}\""))]
                }
                (_, Some(raw)) if pastes || before_paste => raw.to_vec(),
                (_, Some(raw)) => self.expand_within(raw, open, depth + 1)?,
                _ if token.line == 0 => vec![name.replaced(token.kind, &token.text)],
                _ => vec![token.clone()],
            };
            self.spend(name, &piece)?;
            let has_left = pastes || !piece.is_empty();
            if let Some(first) = piece.first_mut() {
                first.after_space = token.after_space;
                if pastes && let Some(left) = output.pop() {
                    *first = left.replaced(left.kind, &format!("{}{}", left.text, first.text));
                    self.spend(name, &piece[..1])?;
                }
            }
            output.append(&mut piece);
            pastes = before_paste && has_left;
        }
        Ok(output)
    }

    fn spend(&self, name: &Token, piece: &[Token]) -> Result<(), CppError> {
        let bytes: usize = piece.iter().map(|token| token.text.len()).sum();
        self.expanded.set(self.expanded.get() + bytes + 1);
        if self.expanded.get() > MAX_EXPANSION {
            return Err(CppError::new(
                name,
                format!("macros expand to over {} MiB", MAX_EXPANSION >> 20),
            ));
        }
        Ok(())
    }
}

/// The index of the parenthesis that closes the one at the start.
fn closing(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    })
}

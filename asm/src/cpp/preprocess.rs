//! The conditionals and definitions of a C++ file, and of the headers that its reader supplies.

use super::macros::Macros;
use super::token::{Kind, Token, tokenize};
use super::{CppError, MAX_DEPTH, evaluate};

/// A file after preprocessing.
#[derive(Default)]
pub(crate) struct Unit {
    pub(crate) tokens: Vec<Token>,
    /// The text that conditionals left out, each piece with the index in `tokens` that follows it.
    pub(crate) skipped: Vec<(usize, Vec<Token>)>,
}

/// An open `#if`.
struct Conditional {
    directive: Token,
    is_active: bool,
    /// No later branch can be taken.
    is_settled: bool,
}

/// Gives the tokens of the header that an `#include` line names, or none to pass over it.
pub(crate) type Include<'a> = &'a mut dyn FnMut(&[Token]) -> Result<Vec<Token>, CppError>;

struct Preprocessor<'a> {
    macros: Macros,
    open: Vec<Conditional>,
    outside: &'a dyn Fn(&str) -> Option<i64>,
}

/// Preprocesses `source`. `defines` are spelled as after `-D`, and `outside` gives the values of
/// macros that headers would have defined.
pub(crate) fn preprocess(
    source: &str,
    defines: &[String],
    outside: &dyn Fn(&str) -> Option<i64>,
    include: Include,
) -> Result<Unit, CppError> {
    let mut state = Preprocessor {
        macros: Macros::default(),
        open: Vec::new(),
        outside,
    };
    for define in defines {
        let (name, body) = define.split_once('=').unwrap_or((define, "1"));
        let mut tokens = tokenize(&format!("{name} {body}")).map_err(|mut error| {
            error.at.line = 0;
            error.help(format!("it is in the definition `{define}`"))
        })?;
        tokens.iter_mut().for_each(|token| token.line = 0);
        state.macros.define(&tokens);
    }
    let mut unit = Unit::default();
    state.file(&tokenize(source)?, &mut unit, include, 0)?;
    match state.open.last() {
        Some(open) => Err(CppError::new(
            &open.directive,
            "this conditional has no `#endif`",
        )),
        None => Ok(unit),
    }
}

impl Preprocessor<'_> {
    fn file(
        &mut self,
        mut rest: &[Token],
        unit: &mut Unit,
        include: Include,
        depth: usize,
    ) -> Result<(), CppError> {
        let starts_directive = |token: &Token| token.starts_line && token.is("#");
        while let Some((first, after)) = rest.split_first() {
            let is_directive = starts_directive(first);
            let ends = |token: &Token| {
                if is_directive {
                    token.starts_line
                } else {
                    starts_directive(token)
                }
            };
            let (piece, later) =
                rest.split_at(1 + after.iter().position(ends).unwrap_or(after.len()));
            rest = later;
            match piece {
                [_, name, operands @ ..]
                    if is_directive && name.is("include") && self.is_active() =>
                {
                    if depth == MAX_DEPTH {
                        return Err(CppError::new(
                            name,
                            format!("includes nest more than {MAX_DEPTH} deep"),
                        ));
                    }
                    self.file(&include(operands)?, unit, include, depth + 1)?;
                }
                [_, name, operands @ ..] if is_directive => self.directive(name, operands)?,
                _ if is_directive => {}
                _ if self.is_active() => unit.tokens.extend(self.macros.expand(piece)?),
                _ => unit.skipped.push((unit.tokens.len(), piece.to_vec())),
            }
        }
        Ok(())
    }

    fn is_active(&self) -> bool {
        self.open.last().is_none_or(|open| open.is_active)
    }

    fn directive(&mut self, name: &Token, operands: &[Token]) -> Result<(), CppError> {
        let close = |open: &mut Vec<Conditional>| {
            open.pop()
                .ok_or_else(|| CppError::new(name, format!("`#{}` has no `#if`", name.text)))
        };
        let was_settled = match &*name.text {
            "if" | "ifdef" | "ifndef" => !self.is_active(),
            "elif" | "else" => close(&mut self.open)?.is_settled,
            "endif" => return close(&mut self.open).map(drop),
            _ => {
                match (&*name.text, operands) {
                    _ if !self.is_active() => {}
                    ("define", _) => self.macros.define(operands),
                    ("undef", [macro_name, ..]) => self.macros.undefine(&macro_name.text),
                    _ => {}
                }
                return Ok(());
            }
        };
        let is_active = !was_settled && self.test(name, operands)?;
        let is_settled = was_settled || is_active;
        self.open.push(Conditional {
            directive: name.clone(),
            is_active,
            is_settled,
        });
        Ok(())
    }

    fn is_defined(&self, name: &Token) -> bool {
        self.macros.is_defined(&name.text) || (self.outside)(&name.text).is_some()
    }

    fn test(&self, directive: &Token, operands: &[Token]) -> Result<bool, CppError> {
        match (&*directive.text, operands) {
            ("else", _) => return Ok(true),
            ("ifdef", [name, ..]) => return Ok(self.is_defined(name)),
            ("ifndef", [name, ..]) => return Ok(!self.is_defined(name)),
            _ => {}
        }
        let mut plain = Vec::new();
        let mut rest = operands;
        while let Some((token, after)) = rest.split_first() {
            let (holds, later) = match after {
                [open, name, _, later @ ..] if token.is("defined") && open.is("(") => {
                    (self.is_defined(name), later)
                }
                [name, later @ ..] if token.is("defined") => (self.is_defined(name), later),
                // `__has_include(...)` and its kin.
                _ if token.text.starts_with("__has_") => {
                    let close = after.iter().position(|token| token.is(")"));
                    (false, &after[close.map_or(0, |close| close + 1)..])
                }
                _ => {
                    plain.push(token.clone());
                    rest = after;
                    continue;
                }
            };
            plain.push(token.replaced(Kind::Number, if holds { "1" } else { "0" }));
            rest = later;
        }
        let value_of = |name: &Token| Ok((self.outside)(&name.text).unwrap_or(0));
        Ok(
            evaluate(directive, &self.macros.expand(&plain)?, 0, &|name, _| {
                value_of(name)
            })? != 0,
        )
    }
}

//! The bodies of `constexpr` functions: variables, aliases, `if` and `return`.

use super::names::{Reader, Scope};
use super::outline::{enclosed, find, starts};
use super::value::{Outcome, Value, fail};
use crate::cpp::{Kind, Token};

impl<'a> Reader<'a> {
    pub(super) fn call(
        &self,
        name: &Token,
        body: &[Token],
        scope: &mut Scope<'a>,
    ) -> Outcome<Value> {
        let result = self.statements(body, scope)?;
        result.map_or_else(
            || fail(name, format!("`{}` returns nothing", name.text)),
            Ok,
        )
    }

    fn statements(&self, mut rest: &[Token], scope: &mut Scope<'a>) -> Outcome<Option<Value>> {
        while !rest.is_empty() {
            if let Some(result) = self.statement(&mut rest, scope, true)? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// Carries out `a = b = value`.
    fn assign(&self, at: &Token, tokens: &[Token], scope: &mut Scope<'a>) -> Outcome<Value> {
        let _level = self.descend(at, 0)?;
        match tokens {
            [name, equals, rest @ ..] if equals.is("=") => {
                let value = self.assign(equals, rest, scope)?;
                match scope.bound.iter_mut().rfind(|bound| bound.0 == name.text) {
                    Some(bound) => bound.1 = value.clone(),
                    None => return fail(name, format!("`{}` is not a local variable", name.text)),
                }
                Ok(value)
            }
            _ => Ok(self.evaluate(at, tokens, scope)),
        }
    }

    /// Takes one statement off `rest`, and gives what it returns if it `runs`.
    fn statement(
        &self,
        rest: &mut &[Token],
        scope: &mut Scope<'a>,
        runs: bool,
    ) -> Outcome<Option<Value>> {
        let Some((first, after)) = rest.split_first() else {
            return Ok(None);
        };
        let _level = self.descend(first, 0)?;
        if first.is("{") {
            let (inner, later) = enclosed(rest);
            *rest = later;
            let outer = scope.bound.len();
            let result = self.statements(if runs { inner } else { &[] }, scope);
            scope.bound.truncate(outer);
            return result;
        }
        if first.is("if") {
            let (test, later) = enclosed(&after[usize::from(starts(after, &["constexpr"]))..]);
            *rest = later;
            let holds = runs && self.evaluate(first, test, scope).integer(first)? != 0;
            let then = self.statement(rest, scope, holds)?;
            if !starts(rest, &["else"]) {
                return Ok(then);
            }
            *rest = &rest[1..];
            return Ok(then.or(self.statement(rest, scope, runs && !holds)?));
        }
        let (whole, later) = rest.split_at(find(rest, &[";"], false).unwrap_or(rest.len()));
        *rest = later.get(1..).unwrap_or_default();
        match (&*first.text, find(whole, &["="], true)) {
            _ if !runs => {}
            (";" | "static_assert", _) => {}
            ("return", _) => return Ok(Some(self.evaluate(first, &whole[1..], scope))),
            (_, Some(1)) => drop(self.assign(first, whole, scope)?),
            (_, Some(equals @ 2..))
                if whole[..equals]
                    .iter()
                    .all(|token| token.kind == Kind::Name || token.is("::"))
                    && !first.is("do") =>
            {
                let value = self.evaluate(first, &whole[equals + 1..], scope);
                scope.bound.push((whole[equals - 1].text.clone(), value));
            }
            _ => {
                return fail(
                    first,
                    "a `constexpr` function is read only if it has just variables, `if` and `return`",
                );
            }
        }
        Ok(None)
    }
}

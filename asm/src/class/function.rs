//! The bodies of `constexpr` functions: constants, aliases, `if` and `return`.

use super::names::{Reader, Scope};
use super::outline::{enclosed, find, starts};
use super::value::{Outcome, Value, fail};
use crate::cpp::Token;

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
            return self.statements(if runs { inner } else { &[] }, &mut scope.clone());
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
            ("const" | "constexpr" | "using" | "auto" | "bool", Some(equals @ 2..)) => {
                let value = self.evaluate(first, &whole[equals + 1..], scope);
                scope.bound.push((whole[equals - 1].text.clone(), value));
            }
            _ => {
                return fail(
                    first,
                    "a `constexpr` function is read only if it has just constants, `if` and `return`",
                );
            }
        }
        Ok(None)
    }
}

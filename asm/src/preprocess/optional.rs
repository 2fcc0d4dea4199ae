//! `__VA_OPT__`, which gives a variadic macro two bodies.

use super::Preprocessor;
use super::define::{Part, Role};
use super::lexer::Kind;
use crate::source::{Origin, Outcome, Problem};

impl Preprocessor<'_, '_> {
    pub(super) fn is_optional(&self, part: &Part) -> bool {
        self.names.text(part.token.spelling) == "__VA_OPT__"
    }

    /// `body` with each `__VA_OPT__(...)` replaced by its contents if `keep`, or else by nothing.
    pub(super) fn settle_optional(
        &self,
        body: &[Part],
        keep: bool,
        at: Origin,
    ) -> Outcome<Vec<Part>> {
        let refuse = |reason| Problem::error(at, format!("`__VA_OPT__` {reason}"));
        let (mut settled, mut rest) = (Vec::<Part>::new(), body);
        while let Some(&part) = rest.split_off_first() {
            if !self.is_optional(&part) {
                settled.push(part);
                continue;
            }
            let close = closing(rest).ok_or_else(|| refuse("needs its text in parentheses"))?;
            let inner = &rest[1..close];
            if inner.iter().any(|part| self.is_optional(part)) {
                return Err(refuse("cannot be nested"));
            }
            if rest[0].is_pasted || rest[1].is_pasted || rest[close].is_pasted {
                return Err(refuse("cannot start or end with `##`"));
            }
            if settled
                .last()
                .is_some_and(|last| last.token.kind == Kind::Hash && last.role == Role::Literal)
            {
                return Err(
                    refuse("cannot follow `#`").help("pass it to a macro that quotes its argument")
                );
            }
            let start = settled.len();
            match keep && !inner.is_empty() {
                true => settled.extend(inner),
                false => settled.push(Part {
                    role: Role::Nothing,
                    ..part
                }),
            }
            settled[start].is_pasted = part.is_pasted;
            settled[start].token.after_space = part.token.after_space;
            rest = &rest[close + 1..];
        }
        Ok(settled)
    }
}

/// The index of the parenthesis that closes the one at the start.
fn closing(parts: &[Part]) -> Option<usize> {
    parts
        .first()
        .filter(|first| first.token.kind == Kind::Open)?;
    let mut depth = 0;
    parts.iter().position(|part| {
        depth +=
            i32::from(part.token.kind == Kind::Open) - i32::from(part.token.kind == Kind::Close);
        depth == 0
    })
}

//! Template arguments, and the choice of a specialisation.

use super::names::{Reader, Scope};
use super::outline::{Body, Entity, Parameter, enclosed, list};
use super::value::{MAX_SIZE, Outcome, Value, fail};
use crate::cpp::{Token, spell};

impl<'a> Reader<'a> {
    /// Gives each parameter its argument or its default, and returns those values.
    pub(super) fn bind(
        &self,
        parameters: &[Parameter],
        given: &[Value],
        scope: &mut Scope<'a>,
        at: &Token,
    ) -> Outcome<Vec<Value>> {
        let wrong_count = || {
            let needed = parameters.iter().rposition(|it| it.default.is_none());
            let wanted = match (needed.map_or(0, |last| last + 1), parameters.len()) {
                (1, 1) => "1 template argument".to_owned(),
                (least, most) if least == most => format!("{most} template arguments"),
                (least, most) => format!("{least} to {most} template arguments"),
            };
            fail(
                at,
                format!("`{}` takes {wanted}, not {}", at.text, given.len()),
            )
        };
        if given.len() > parameters.len() {
            return wrong_count();
        }
        let mut values = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let value = match (given.get(index), parameter.default) {
                (Some(value), _) => value.clone(),
                (None, Some(default)) => self.evaluate(at, default, scope),
                (None, None) => return wrong_count(),
            };
            let value = match value {
                Value::Integer(number) if parameter.is_bool => Value::Bool(number != 0),
                _ if value.size() > MAX_SIZE => {
                    return fail(at, "this template argument is too large");
                }
                _ => value,
            };
            scope.bound.extend(
                parameter
                    .name
                    .map(|name| (name.text.clone(), value.clone())),
            );
            values.push(value);
        }
        Ok(values)
    }

    /// The template arguments with their defaults, which any declaration may give.
    pub(super) fn complete(
        &self,
        found: &[&'a Entity<'a>],
        given: &[Value],
        scope: &Scope<'a>,
        at: &Token,
    ) -> Outcome<Vec<Value>> {
        let primaries = found.iter().filter(|entity| entity.written.len() == 1);
        let mut tries =
            primaries.map(|primary| self.bind(&primary.parameters, given, &mut scope.clone(), at));
        let first = tries.next().unwrap_or_else(|| Ok(given.to_vec()));
        first.or_else(|error| tries.find(Result::is_ok).unwrap_or(Err(error)))
    }

    /// The definition that fits `arguments` with the fewest parameters, and its scope.
    pub(super) fn specialise(
        &self,
        found: &[&'a Entity<'a>],
        arguments: &[Value],
        scope: &Scope<'a>,
        at: &Token,
    ) -> Outcome<(&'a Entity<'a>, Scope<'a>)> {
        let mut fits = Vec::new();
        for &entity in found
            .iter()
            .filter(|entity| !matches!(entity.body, Body::Forward))
        {
            let mut inside = scope.clone();
            if entity.written.len() == 1 {
                if self
                    .bind(&entity.parameters, arguments, &mut inside, at)
                    .is_ok()
                {
                    fits.push((usize::MAX, entity, inside));
                }
                continue;
            }
            let pattern = list(enclosed(&entity.written[1..]).0);
            for name in entity
                .parameters
                .iter()
                .filter_map(|parameter| parameter.name)
            {
                let place = pattern
                    .iter()
                    .position(|piece| matches!(piece, [only] if only.text == name.text));
                let undeduced = || {
                    fail(
                        name,
                        format!(
                            "`{}` is not a whole argument of its specialisation",
                            name.text
                        ),
                    )
                    .into()
                };
                let value = place
                    .and_then(|place| arguments.get(place))
                    .cloned()
                    .unwrap_or_else(undeduced);
                inside.bound.push((name.text.clone(), value));
            }
            let wanted: Vec<_> = pattern
                .iter()
                .map(|piece| self.evaluate(entity.name, piece, &inside))
                .collect();
            let wanted = self.complete(found, &wanted, scope, entity.name)?;
            let tests: Vec<_> = wanted
                .iter()
                .zip(arguments)
                .map(|(a, b)| a.same(b, at))
                .collect();
            if !tests.iter().any(|test| matches!(test, Ok(false))) {
                tests.into_iter().try_for_each(|test| test.map(drop))?;
                fits.push((entity.parameters.len(), entity, inside));
            }
        }
        fits.sort_by_key(|fit| fit.0);
        // An alias may be declared again.
        fits.dedup_by(|a, b| matches!((&a.1.body, &b.1.body), (Body::Defined(x), Body::Defined(y)) if spell(x) == spell(y) && a.0 == b.0));
        match &fits[..] {
            [] => fail(
                found[0].name,
                format!("`{}` has no definition for these arguments", at.text),
            ),
            [a, b, ..] if a.0 == b.0 => fail(
                b.1.name,
                format!("several definitions of `{}` fit these arguments", at.text),
            ),
            [(_, entity, inside), ..] => Ok((entity, inside.clone())),
        }
    }
}

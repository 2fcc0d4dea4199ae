//! What a name means: lookup in classes and namespaces.

use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;

use ipu_isa::Target;

use super::library;
use super::outline::{Body, Class, Entity, Outline};
use super::value::{Outcome, Segment, Value, fail};
use crate::cpp::{MAX_DEPTH, Token};

/// The tokens that reading one class may look at, counting every visit.
const MAX_WORK: usize = 2_000_000;

/// The names in view, apart from those of namespaces.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    namespace: Rc<str>,
    pub(super) bound: Vec<(Rc<str>, Value)>,
    /// The enclosing classes, innermost last, each with the number of names bound at its start.
    classes: Vec<(&'a Class<'a>, usize)>,
}

impl Scope<'_> {
    pub(super) fn global(namespace: &str) -> Self {
        Self {
            namespace: namespace.into(),
            bound: Vec::new(),
            classes: Vec::new(),
        }
    }

    fn value(&self, name: &Token) -> Option<&Value> {
        self.bound
            .iter()
            .rfind(|bound| bound.0 == name.text)
            .map(|bound| &bound.1)
    }
}

/// The declarations of one name, and the scope that they are in.
type Found<'a> = (Vec<&'a Entity<'a>>, Scope<'a>);

pub(super) struct Reader<'a> {
    /// By their own names. A plain enumeration is listed under each of its enumerators too.
    entities: HashMap<&'a str, Vec<&'a Entity<'a>>>,
    sdk: HashMap<String, i64>,
    depth: Cell<usize>,
    work: Cell<usize>,
}

/// One level of nesting, until it is dropped.
pub(super) struct Level<'r>(&'r Cell<usize>);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

fn names<'a>(entity: &'a Entity<'a>) -> impl Iterator<Item = &'a Token> {
    let items = match &entity.body {
        Body::Enum {
            is_scoped: false,
            items,
            ..
        } => &items[..],
        _ => &[],
    };
    std::iter::once(entity.name).chain(items.iter().map(|item| &item[0]))
}

impl<'a> Reader<'a> {
    pub(super) fn new(outline: &'a Outline<'a>, target: Target) -> Self {
        let mut entities = HashMap::<_, Vec<_>>::new();
        for entity in &outline.entities {
            names(entity).for_each(|name| entities.entry(&*name.text).or_default().push(entity));
        }
        let sdk =
            crate::sdk::constants(target).map(|(name, value)| (name.to_string(), value.into()));
        Self {
            entities,
            sdk: sdk.collect(),
            depth: Cell::new(0),
            work: Cell::new(0),
        }
    }

    /// Starts on another class.
    pub(super) fn refuel(&self) {
        self.work.set(0);
    }

    pub(super) fn descend(&self, at: &Token, work: usize) -> Outcome<Level<'_>> {
        self.work.set(self.work.get().saturating_add(work + 8));
        if self.depth.get() >= MAX_DEPTH {
            return fail(
                at,
                format!("types and constants nest more than {MAX_DEPTH} deep"),
            );
        }
        if self.work.get() > MAX_WORK {
            return fail(
                at,
                format!("the class takes more than {MAX_WORK} steps to read"),
            );
        }
        self.depth.set(self.depth.get() + 1);
        Ok(Level(&self.depth))
    }

    /// Whether `name` is known to be no template, so that a `<` after it compares.
    pub(super) fn is_plain(&self, name: &Token, scope: &Scope<'a>) -> bool {
        let found = || {
            self.in_classes(name, scope)
                .or_else(|| self.in_namespaces("", name, scope).ok()?)
        };
        scope.value(name).is_some()
            || found()
                .is_some_and(|found| found.0.iter().all(|entity| entity.parameters.is_empty()))
    }

    fn in_classes(&self, name: &Token, scope: &Scope<'a>) -> Option<Found<'a>> {
        scope
            .classes
            .iter()
            .enumerate()
            .rev()
            .find_map(|(index, &(class, bound))| {
                let (bound, classes) = (
                    scope.bound[..bound].to_vec(),
                    scope.classes[..=index].to_vec(),
                );
                self.member(
                    name,
                    class,
                    Scope {
                        bound,
                        classes,
                        namespace: scope.namespace.clone(),
                    },
                )
            })
    }

    /// A member of `class`, whose scope is `inside`, or of a base class.
    fn member(&self, name: &Token, class: &'a Class<'a>, inside: Scope<'a>) -> Option<Found<'a>> {
        let _level = self.descend(name, class.members.len()).ok()?;
        let own = class
            .members
            .iter()
            .filter(|member| names(member).any(|own| own.text == name.text));
        let own: Vec<_> = own.collect();
        if !own.is_empty() {
            return Some((own, inside));
        }
        self.bases(class, &inside).iter().find_map(|(at, base)| {
            let (class, inside) = self.instantiate(base, at).ok()?;
            self.member(name, class, inside)
        })
    }

    /// The base classes of `class`, whose scope is `inside`. They cannot see its members.
    pub(super) fn bases(
        &self,
        class: &'a Class<'a>,
        inside: &Scope<'a>,
    ) -> Vec<(&'a Token, Value)> {
        let mut outside = inside.clone();
        outside.classes.pop();
        let bases = class.bases.iter().filter_map(|&base| {
            let access = base
                .iter()
                .take_while(|token| token.is_any(&["public", "protected", "private"]));
            let base = &base[access.count()..];
            Some((base.first()?, self.evaluate(base.first()?, base, &outside)))
        });
        bases.collect()
    }

    /// The innermost enclosing namespace wins. Any other will do if it is the only one, which
    /// stands in for `using`.
    fn in_namespaces(&self, path: &str, name: &Token, scope: &Scope) -> Outcome<Option<Found<'a>>> {
        let all = self
            .entities
            .get(&*name.text)
            .map_or(&[][..], Vec::as_slice);
        let _level = self.descend(name, all.len())?;
        let outer = |entity: &'a Entity| {
            entity
                .namespace
                .strip_suffix(path)
                .filter(|outer| outer.is_empty() || outer.ends_with("::"))
        };
        let mut outers: Vec<_> = all.iter().filter_map(|entity| outer(entity)).collect();
        outers.sort_unstable();
        outers.dedup();
        let chosen = match (
            outers
                .iter()
                .rfind(|outer| scope.namespace.starts_with(**outer)),
            &outers[..],
        ) {
            (Some(chosen), _) | (None, [chosen]) => *chosen,
            (None, []) => return Ok(None),
            (None, [a, b, ..]) => {
                return fail(
                    name,
                    format!("`{0}` may be `{a}{path}{0}` or `{b}{path}{0}`", name.text),
                );
            }
        };
        let found = all
            .iter()
            .copied()
            .filter(|entity| outer(entity) == Some(chosen));
        Ok(Some((
            found.collect(),
            Scope::global(&[chosen, path].concat()),
        )))
    }

    /// The value of a path, which is called if it has `operands`.
    pub(super) fn resolve(
        &self,
        segments: &[Segment],
        operands: Option<&[Value]>,
        scope: &Scope<'a>,
    ) -> Outcome<Value> {
        let first = segments[0].name;
        let call = |index: usize| operands.filter(|_| index + 1 == segments.len());
        let (mut value, mut index) = if let Some(value) = scope.value(first) {
            (value.clone(), 0)
        } else if let Some(found) = self.in_classes(first, scope) {
            (self.meaning(found, &segments[0], call(0))?, 0)
        } else {
            let mut path = String::new();
            let mut segments_left = segments.iter().enumerate();
            loop {
                let Some((index, segment)) = segments_left
                    .next()
                    .filter(|_| path != "poplar::" && path != "std::")
                else {
                    let sdk = self
                        .sdk
                        .get(&*first.text)
                        .map(|&value| Ok(Value::Integer(value)));
                    return sdk.unwrap_or_else(|| library::resolve(segments, operands));
                };
                if let Some(found) = self.in_namespaces(&path, segment.name, scope)? {
                    break (self.meaning(found, segment, call(index))?, index);
                }
                path = path + &segment.name.text + "::";
            }
        };
        while let Some(segment) = segments.get(index + 1) {
            index += 1;
            value = self.inside(&value, segment, call(index))?;
        }
        match (&value, operands) {
            (Value::Builtin(..), Some([operand])) => library::cast(first, &value, operand),
            (Value::Declared(..), Some([])) => self.constant_of(&value, first),
            _ => Ok(value),
        }
    }

    /// The value of a trait: its member `value`, or that of `true_type` and its kin as a base.
    fn constant_of(&self, class: &Value, at: &Token) -> Outcome<Value> {
        let name = at.replaced(at.kind, "value");
        self.inside(
            class,
            &Segment {
                name: &name,
                arguments: None,
            },
            None,
        )
    }

    fn inside(
        &self,
        outer: &Value,
        segment: &Segment,
        operands: Option<&[Value]>,
    ) -> Outcome<Value> {
        let _level = self.descend(segment.name, 0)?;
        if let (Value::Bool(_) | Value::Integer(_), true) = (outer, segment.name.is("value")) {
            return Ok(outer.clone());
        }
        let (found, scope) = self.declarations(outer, segment.name)?;
        if let Body::Enum { .. } = found[0].body {
            return self.enumerator(found[0], segment.name, &scope);
        }
        let (class, inside) = self.instantiate(outer, segment.name)?;
        match (
            self.member(segment.name, class, inside.clone()),
            &self.bases(class, &inside)[..],
        ) {
            (Some(found), _) => self.meaning(found, segment, operands),
            (None, [(_, base)]) if segment.name.is("value") => self.inside(base, segment, operands),
            _ => fail(
                segment.name,
                format!("found no member `{}` in `{outer}`", segment.name.text),
            ),
        }
    }

    fn enumerator(
        &self,
        entity: &'a Entity<'a>,
        name: &Token,
        scope: &Scope<'a>,
    ) -> Outcome<Value> {
        let (mut scope, mut next) = (scope.clone(), Some(0));
        let Body::Enum {
            items, is_scoped, ..
        } = &entity.body
        else {
            return fail(name, "this is no enumerator");
        };
        for item in items {
            if let Some(written) = item.get(2..) {
                next = self.evaluate(&item[0], written, &scope).integer(name).ok();
            }
            let owner = if *is_scoped {
                format!("{}::", entity.name.text)
            } else {
                String::new()
            };
            let value =
                Value::Enumerator(format!("{}{owner}{}", entity.namespace, item[0].text), next);
            if item[0].text == name.text {
                return Ok(value);
            }
            scope.bound.push((item[0].text.clone(), value));
            next = next.and_then(|value: i64| value.checked_add(1));
        }
        fail(
            name,
            format!("`{}` has no enumerator `{}`", entity.name.text, name.text),
        )
    }

    fn meaning(
        &self,
        (found, scope): Found<'a>,
        segment: &Segment,
        operands: Option<&[Value]>,
    ) -> Outcome<Value> {
        let (at, first) = (segment.name, found[0]);
        if first.name.text != at.text {
            return self.enumerator(first, at, &scope);
        }
        let given = segment.arguments.as_deref().unwrap_or_default();
        let arguments = self.complete(&found, given, &scope, at)?;
        if let Body::Class(_) | Body::Forward | Body::Enum { .. } = first.body {
            return match (&first.body, scope.classes.is_empty()) {
                (_, true) => {
                    let known = arguments.iter().map(|argument| argument.known().cloned());
                    Ok(Value::Declared(
                        format!("{}{}", first.namespace, at.text),
                        known.collect::<Outcome<_>>()?,
                    ))
                }
                _ => fail(
                    at,
                    format!("`{}` is a type inside a class, which is not read", at.text),
                ),
            };
        }
        let (entity, mut scope) = self.specialise(&found, &arguments, &scope, at)?;
        match (&entity.body, operands) {
            (Body::Defined(tokens), _) => Ok(self.evaluate(entity.name, tokens, &scope)),
            (Body::Function(parameters, statements), Some(operands)) => {
                self.bind(parameters, operands, &mut scope, at)?;
                self.call(entity.name, statements, &mut scope)
            }
            _ => fail(at, format!("`{}` is not a type or a constant", at.text)),
        }
    }

    fn declarations(&self, ty: &Value, at: &Token) -> Outcome<Found<'a>> {
        if let Value::Declared(name, _) = ty.known()? {
            let (path, own) = name.split_at(name.rfind(':').map_or(0, |colon| colon + 1));
            if let Some(found) =
                self.in_namespaces(path, &at.replaced(at.kind, own), &Scope::global(""))?
            {
                return Ok(found);
            }
        }
        fail(at, format!("`{ty}` is not a class of this file"))
    }

    /// The integer type that holds an enumeration. Any other type is its own.
    pub(super) fn stored(&self, ty: &Value, at: &Token) -> Value {
        match (ty, self.declarations(ty, at)) {
            (Value::Builtin(name, all), _) => Value::Builtin(
                name.clone(),
                all.iter().map(|ty| self.stored(ty, at)).collect(),
            ),
            (_, Ok((found, scope))) => match found[0].body {
                Body::Enum { underlying: [], .. } => Value::plain("int"),
                Body::Enum { underlying, .. } => self.evaluate(at, underlying, &scope),
                _ => fail(at, format!("`{ty}` is a class, and a field holds numbers")).into(),
            },
            _ => ty.clone(),
        }
    }

    /// The definition of a class, and the scope of its members.
    pub(super) fn instantiate(
        &self,
        ty: &Value,
        at: &Token,
    ) -> Outcome<(&'a Class<'a>, Scope<'a>)> {
        let (found, scope) = self.declarations(ty, at)?;
        let arguments = if let Value::Declared(_, all) = ty {
            &all[..]
        } else {
            &[]
        };
        let (entity, mut inside) = self.specialise(&found, arguments, &scope, found[0].name)?;
        let Body::Class(class) = &entity.body else {
            return fail(at, format!("`{ty}` is not a class"));
        };
        inside.classes.push((class, inside.bound.len()));
        Ok((class, inside))
    }
}

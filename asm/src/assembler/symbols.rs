//! The symbol table, and the arithmetic on values that refer to it.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;

use super::lexer::Kind;
use super::section::Place;
use super::value::{SymbolId, TermId, Value};
use crate::limits;
use crate::object::{Binding, SymbolKind};
use crate::source::{Name, Names, Problem, Site, correction};

/// What a symbol is called.
#[derive(Clone, Copy)]
pub(super) enum Label {
    Named(Name),
    Numeric(u64),
    /// A use of `.`.
    Here,
}

#[derive(Clone, Copy)]
pub(super) enum Definition {
    None,
    At(Place),
    /// The latest value. A use that comes before them all is worked out with the last.
    Set(Value),
}

pub(super) struct Symbol {
    pub(super) label: Label,
    pub(super) definition: Definition,
    /// Where it is defined, once it is.
    pub(super) site: Option<Site>,
    pub(super) binding: Option<Binding>,
    pub(super) kind: SymbolKind,
    /// An expression has named it.
    pub(super) is_used: bool,
    /// `.weakref` has given it another name.
    pub(super) has_weak_alias: bool,
    /// The object never lists it.
    pub(super) is_private: bool,
    /// It comes from `.comm`, which `.ifdef` does not count as a definition.
    pub(super) is_common: bool,
}

#[derive(Clone, Copy)]
struct Term {
    operator: Kind,
    operands: [Value; 2],
    /// What it came to, after so many reassignments.
    result: Option<(usize, Value)>,
}

/// Why a value is not a number, or not a symbol plus a number.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unknown {
    Undefined(SymbolId),
    Address(SymbolId),
    TwoSections,
    DivisionByZero,
    Circular,
}

/// The two symbols that the number of a numeric label can mean.
#[derive(Default)]
struct Neighbours {
    back: Option<SymbolId>,
    forward: Option<SymbolId>,
}

#[derive(Default)]
pub(super) struct Symbols {
    all: Vec<Symbol>,
    names: Names<Option<SymbolId>>,
    numeric: HashMap<u64, Neighbours>,
    terms: Vec<Term>,
    reassignments: usize,
    /// What `.size` has said.
    pub(super) sizes: Vec<(SymbolId, Value, Site)>,
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.0]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.0]
    }
}

impl Symbols {
    pub(super) fn ids(&self) -> impl ExactSizeIterator<Item = SymbolId> + use<> {
        (0..self.all.len()).map(SymbolId)
    }

    fn create(&mut self, label: Label, definition: Definition) -> SymbolId {
        self.all.push(Symbol {
            label,
            definition,
            site: None,
            binding: None,
            kind: SymbolKind::Unspecified,
            is_used: false,
            has_weak_alias: false,
            is_private: false,
            is_common: false,
        });
        SymbolId(self.all.len() - 1)
    }

    pub(super) fn named(&mut self, text: &str) -> SymbolId {
        let name = self.names.intern(text, || None);
        let id =
            self.names[name].unwrap_or_else(|| self.create(Label::Named(name), Definition::None));
        *self.names[name].insert(id)
    }

    pub(super) fn here(&mut self, place: Place) -> Value {
        Value::Offset(self.create(Label::Here, Definition::At(place)), 0)
    }

    /// The label that `1b` means.
    pub(super) fn back(&self, number: u64) -> Option<SymbolId> {
        self.numeric.get(&number)?.back
    }

    /// The label that `1f` means.
    pub(super) fn forward(&mut self, number: u64) -> SymbolId {
        let known = self
            .numeric
            .get(&number)
            .and_then(|neighbours| neighbours.forward);
        let id = known.unwrap_or_else(|| self.create(Label::Numeric(number), Definition::None));
        *self.numeric.entry(number).or_default().forward.insert(id)
    }

    /// The label that `1:` defines.
    pub(super) fn reach(&mut self, number: u64) -> SymbolId {
        let id = self.forward(number);
        self.numeric.insert(
            number,
            Neighbours {
                back: Some(id),
                forward: None,
            },
        );
        id
    }

    pub(super) fn find(&self, text: &str) -> Option<SymbolId> {
        self.names[self.names.find(text)?]
    }

    /// What `.ifdef` says. Another name for an undefined symbol is undefined too.
    pub(super) fn is_defined(&mut self, text: &str) -> bool {
        self.find(text)
            .is_some_and(|id| match self.resolve(self.value(id)) {
                Ok(Value::Offset(base, _)) => self.place(base).is_ok() && !self[base].is_common,
                _ => true,
            })
    }

    pub(super) fn set(&mut self, id: SymbolId, value: Value, site: Site) {
        self.reassignments += usize::from(self[id].site.is_some());
        self[id].definition = Definition::Set(value);
        self[id].site = Some(site);
    }

    /// The name of a symbol, if it has one that another object could use.
    pub(super) fn public_name(&self, id: SymbolId) -> Option<&str> {
        let (Label::Named(name), false) = (self[id].label, self[id].is_private) else {
            return None;
        };
        let is_exported = self[id]
            .binding
            .is_some_and(|binding| binding != Binding::Local);
        Some(self.names.text(name)).filter(|text| is_exported || !text.starts_with(".L"))
    }

    /// The value that a use of the symbol has at this point.
    pub(super) fn value(&self, id: SymbolId) -> Value {
        match self[id].definition {
            Definition::Set(latest) => latest,
            _ => Value::Offset(id, 0),
        }
    }

    /// Applies an operator now if it can be, and otherwise leaves it for later.
    pub(super) fn combine(
        &mut self,
        operator: Kind,
        left: Value,
        right: Value,
    ) -> Result<Value, Unknown> {
        self.fold(operator, left, right)
            .or_else(|unknown| match unknown {
                Unknown::DivisionByZero => Err(unknown),
                _ => {
                    self.terms.push(Term {
                        operator,
                        operands: [left, right],
                        result: None,
                    });
                    Ok(Value::Deferred(TermId(self.terms.len() - 1)))
                }
            })
    }

    fn fold(&self, operator: Kind, left: Value, right: Value) -> Result<Value, Unknown> {
        use Value::{Number, Offset};
        let number = |a, b| operator.apply(a, b).ok_or(Unknown::DivisionByZero);
        match (left, operator, right) {
            (Number(a), _, Number(b)) => number(a, b).map(Number),
            (Offset(id, a), Kind::Plus | Kind::Minus, Number(b))
            | (Number(a), Kind::Plus, Offset(id, b)) => Ok(Offset(id, number(a, b)?)),
            (Offset(one, a), _, Offset(other, b)) if operator.is_relative() => {
                let (x, y) = (self.place(one)?, self.place(other)?);
                if x.section != y.section {
                    return Err(Unknown::TwoSections);
                }
                number(
                    a.wrapping_add(x.offset.into()),
                    b.wrapping_add(y.offset.into()),
                )
                .map(Number)
            }
            (Offset(id, _), ..) | (.., Offset(id, _)) => Err(self.why_no_number(id)),
            _ => Err(Unknown::Circular),
        }
    }

    pub(super) fn place(&self, id: SymbolId) -> Result<Place, Unknown> {
        match self[id].definition {
            Definition::At(place) => Ok(place),
            _ => Err(Unknown::Undefined(id)),
        }
    }

    fn why_no_number(&self, id: SymbolId) -> Unknown {
        self.place(id).err().unwrap_or(Unknown::Address(id))
    }

    /// Works a value out with the definitions so far. The result is never deferred.
    pub(super) fn resolve(&mut self, value: Value) -> Result<Value, Unknown> {
        self.resolve_within(value, limits::DEPTH)
    }

    fn resolve_within(&mut self, value: Value, levels: usize) -> Result<Value, Unknown> {
        let levels = levels.checked_sub(1).ok_or(Unknown::Circular)?;
        match value {
            Value::Number(_) => Ok(value),
            Value::Offset(id, offset) => match self[id].definition {
                Definition::Set(latest) => {
                    let base = self.resolve_within(latest, levels)?;
                    self.fold(Kind::Plus, base, Value::Number(offset))
                }
                _ => Ok(value),
            },
            Value::Deferred(id) => match self.terms[id.0] {
                Term {
                    result: Some((age, value)),
                    ..
                } if age == self.reassignments => self.resolve_within(value, levels),
                Term {
                    operator,
                    operands: [left, right],
                    ..
                } => {
                    let (left, right) = (
                        self.resolve_within(left, levels)?,
                        self.resolve_within(right, levels)?,
                    );
                    let value = self.fold(operator, left, right)?;
                    self.terms[id.0].result = Some((self.reassignments, value));
                    Ok(value)
                }
            },
        }
    }

    pub(super) fn number(&mut self, value: Value) -> Result<i64, Unknown> {
        match self.resolve(value)? {
            Value::Number(number) => Ok(number),
            Value::Offset(id, _) => Err(self.why_no_number(id)),
            Value::Deferred(_) => Err(Unknown::Circular),
        }
    }

    pub(super) fn spelling(&self, id: SymbolId) -> String {
        match self[id].label {
            Label::Named(name) => self.names.text(name).to_owned(),
            Label::Numeric(number) if self[id].site.is_none() => format!("{number}f"),
            Label::Numeric(number) => format!("{number}:"),
            Label::Here => ".".to_owned(),
        }
    }

    /// The error for a value that must be known where it stands.
    pub(super) fn not_constant(&self, unknown: Unknown, site: Site) -> Problem {
        let Unknown::Undefined(id) = unknown else {
            return self.explain(unknown, site);
        };
        let name = self.spelling(id);
        Problem::error(
            site,
            format!("a constant is needed here, but `{name}` has no value yet"),
        )
        .help("define it above this line, with `#define` or `.equ`")
        .suggest(self.similar(&name))
    }

    /// The error for a value that is still unknown at the end.
    pub(super) fn explain(&self, unknown: Unknown, site: Site) -> Problem {
        let error = |message: String| Problem::error(site, message);
        match unknown {
            Unknown::Undefined(id) => match (self[id].label, self.spelling(id)) {
                (Label::Numeric(number), _) => error(format!("no label `{number}:` comes after this"))
                    .suggest(self.back(number).map(|_| format!("{number}b"))),
                (_, name) => error(format!("`{name}` is not defined")).suggest(self.similar(&name)),
            },
            Unknown::Address(id) => {
                error(format!("the address of `{}` is not known until the code is linked", self.spelling(id)))
                    .help("only the distance between two labels of one section is a constant; the linker can add a constant to an address")
            }
            Unknown::TwoSections => error("these labels are in different sections, so their distance is not known".into()),
            Unknown::DivisionByZero => error("division by zero".into()),
            Unknown::Circular => {
                error(format!("this value depends on itself, or on a chain of over {} definitions", limits::DEPTH))
            }
        }
    }

    fn similar(&self, written: &str) -> Option<&str> {
        let defined = self
            .names
            .iter()
            .filter(|(_, id)| id.is_some_and(|id| self[id].site.is_some()));
        correction(written, defined.map(|(text, _)| text))
    }
}

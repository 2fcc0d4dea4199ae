//! Settles the references that looked forward, and builds the object.

use super::Assembler;
use super::section::{Draft, Place, SectionId, only_zeros};
use super::symbols::{Definition, Unknown};
use super::value::{SymbolId, Value};
use crate::diagnostic::Diagnostic;
use crate::object::{
    Binding, LineRow, Object, Relocation, RelocationKind, RelocationTarget, Section, SectionKind,
    Symbol, SymbolValue,
};
use crate::source::{Outcome, Problem, Site};

/// A value for a field, which was no plain number when it was read.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub(super) value: Value,
    pub(super) kind: &'static RelocationKind,
    /// The field is a whole datum, so a negative number suits it too.
    pub(super) is_data: bool,
    pub(super) site: Site,
}

impl Reference {
    pub(super) fn at(self, place: Place) -> Fixup {
        Fixup {
            reference: self,
            place,
        }
    }
}

/// A reference, and where its field is.
pub(super) struct Fixup {
    reference: Reference,
    place: Place,
}

/// The object's symbols.
struct Table {
    symbols: Vec<Symbol>,
    /// For each symbol of the assembly, its place in `symbols` if it has one.
    indices: Vec<Option<usize>>,
}

impl Assembler<'_> {
    pub(super) fn finish(&mut self) -> (Object, Vec<Diagnostic>) {
        let mut object = Object::new(self.options.target, std::mem::take(&mut self.name));
        if !self.report.is_stopped() {
            if let Some(bundle) = self.bundle.take() {
                self.report.add(bundle.unclosed());
            }
            self.define_section_names();
            object.symbols = self.settle();
            self.check_repeats();
        }
        let is_exported = |symbol: &Symbol| {
            symbol.binding != Binding::Local && symbol.value != SymbolValue::Undefined
        };
        if self.sections.size == 0
            && !object.symbols.iter().any(is_exported)
            && !self.report.has_errors()
        {
            let problem = Problem::unplaced(format!("{} assembles to nothing", object.name)).help(
                "if its code is within `#if` or `.macro`, check the condition or call the macro",
            );
            self.report.add(problem.warning());
        }
        let drafts = std::mem::take(&mut self.sections.drafts);
        object.sections = drafts
            .into_iter()
            .map(|draft| self.with_lines(draft))
            .collect();
        (
            object,
            std::mem::take(&mut self.report).finish(&self.sources),
        )
    }

    /// The name of a section stands for its start, unless it is a symbol in its own right.
    fn define_section_names(&mut self) {
        for (index, draft) in self.sections.drafts.iter().enumerate() {
            if let Some(id) = self.symbols.find(&draft.section.name)
                && let symbol = &mut self.symbols[id]
                && symbol.site.is_none()
                && symbol.binding.is_none()
            {
                let section = SectionId(index);
                symbol.definition = Definition::At(Place { section, offset: 0 });
            }
        }
    }

    fn with_lines(
        &self,
        Draft {
            mut section, rows, ..
        }: Draft,
    ) -> Section {
        section.lines = rows
            .into_iter()
            .map(|row| LineRow {
                offset: row.offset,
                source: self.sources.table_line(row.site),
            })
            .collect();
        let column = |row: &LineRow| row.source.as_ref().map(|source| source.column);
        section.lines.dedup_by(|row, previous| {
            row.source == previous.source && column(row) == column(previous)
        });
        section
    }

    /// Fills in or relocates every reference, and returns the object's symbols.
    fn settle(&mut self) -> Vec<Symbol> {
        let mut table = Table {
            symbols: Vec::new(),
            indices: vec![None; self.symbols.ids().len()],
        };
        for id in self.symbols.ids() {
            match self.final_value(id) {
                Ok(Some(value)) => drop(self.enter_symbol(id, value, &mut table)),
                Ok(None) => {}
                Err(problem) => self.report.add(problem),
            }
        }
        for (id, size, site) in std::mem::take(&mut self.symbols.sizes) {
            // A directive may describe a symbol that nothing defines.
            if let Some(index) = table.indices[id.0] {
                match self.size(size, site) {
                    Ok(size) => table.symbols[index].size = size,
                    Err(problem) => self.report.add(problem),
                }
            }
        }
        for fixup in std::mem::take(&mut self.fixups) {
            if !self.report.is_stopped() {
                let outcome = self.fix(&fixup, &mut table);
                self.report.check(outcome);
            }
        }
        table.symbols
    }

    fn size(&mut self, size: Value, site: Site) -> Outcome<u32> {
        let size = self
            .symbols
            .number(size)
            .map_err(|unknown| self.symbols.explain(unknown, site))?;
        u32::try_from(size).map_err(|_| Problem::error(site, format!("{size} cannot be a size")))
    }

    /// What the object says of a symbol that is defined here, if anything.
    fn final_value(&mut self, id: SymbolId) -> Outcome<Option<SymbolValue>> {
        let Some(site) = self.symbols[id]
            .site
            .filter(|_| self.symbols.public_name(id).is_some())
        else {
            return Ok(None);
        };
        let value = match self.symbols.resolve(self.symbols.value(id)) {
            Ok(Value::Number(number)) => {
                fits(number, 4).then_some(SymbolValue::Absolute(number as u32))
            }
            Ok(Value::Offset(base, addend)) => self.symbols.place(base).ok().and_then(|place| {
                let offset = u32::try_from(addend.checked_add(place.offset.into())?).ok()?;
                let is_inside = offset as usize <= self.sections[place.section].section.bytes.len();
                is_inside.then_some(SymbolValue::InSection {
                    section: place.section.0,
                    offset,
                })
            }),
            Err(unknown @ (Unknown::Circular | Unknown::DivisionByZero)) => {
                return Err(self.symbols.explain(unknown, site));
            }
            _ => None,
        };
        if value.is_none()
            && self.symbols[id]
                .binding
                .is_some_and(|binding| binding != Binding::Local)
        {
            let problem = Problem::error(
                site,
                format!("`{}` cannot be exported", self.symbols.spelling(id)),
            );
            return Err(problem.help(
                "its value must be a 32-bit constant, or a place in a section of this file",
            ));
        }
        Ok(value)
    }

    /// The symbol's index in the object, unless it is private to the assembly.
    fn enter_symbol(&self, id: SymbolId, value: SymbolValue, table: &mut Table) -> Option<usize> {
        if table.indices[id.0].is_none() {
            let (symbol, name) = (&self.symbols[id], self.symbols.public_name(id)?.to_owned());
            let binding = match (symbol.binding, value) {
                (Some(Binding::Local), SymbolValue::Undefined) => return None,
                (Some(binding), _) => binding,
                (None, SymbolValue::Undefined) if symbol.has_weak_alias && !symbol.is_used => {
                    Binding::Weak
                }
                (None, SymbolValue::Undefined) => Binding::Global,
                (None, _) => Binding::Local,
            };
            table.indices[id.0] = Some(table.symbols.len());
            table.symbols.push(Symbol {
                name,
                binding,
                kind: symbol.kind,
                value,
                size: 0,
            });
        }
        table.indices[id.0]
    }

    fn fix(&mut self, fixup: &Fixup, table: &mut Table) -> Outcome {
        let (
            Reference {
                value, kind, site, ..
            },
            place,
        ) = (fixup.reference, fixup.place);
        let section = &self.sections[place.section].section;
        if section.kind == SectionKind::Zeroed {
            return Err(only_zeros(section, site));
        }
        if place.offset as usize + kind.size > section.bytes.len() {
            return Err(Problem::error(site, "this field is outside the section"));
        }
        let (target, addend) = match self.symbols.resolve(value) {
            Ok(Value::Number(number)) => return self.store(number, fixup),
            Ok(Value::Offset(id, addend)) => {
                match (self.symbols[id].definition, table.indices[id.0]) {
                    (_, Some(index)) => (RelocationTarget::Symbol(index), addend),
                    (Definition::At(label), None) => (
                        RelocationTarget::Section(label.section.0),
                        addend.wrapping_add(label.offset.into()),
                    ),
                    _ => {
                        let index = self.enter_symbol(id, SymbolValue::Undefined, table);
                        let undefined = || self.symbols.explain(Unknown::Undefined(id), site);
                        (
                            RelocationTarget::Symbol(index.ok_or_else(undefined)?),
                            addend,
                        )
                    }
                }
            }
            other => {
                return Err(self
                    .symbols
                    .explain(other.err().unwrap_or(Unknown::Circular), site));
            }
        };
        if let RelocationTarget::Symbol(index) = target {
            let Symbol { name, value, .. } = &table.symbols[index];
            if *value == SymbolValue::Undefined && name.starts_with('$') {
                let message = format!(
                    "`{name}` is not a register, so it is taken for a symbol of another file"
                );
                self.report.add(Problem::error(site, message).warning());
            }
        }
        let too_far =
            |_| Problem::error(site, format!("the offset {addend} does not fit in 32 bits"));
        let relocation = Relocation {
            offset: place.offset,
            kind: *kind,
            target,
            addend: addend.try_into().map_err(too_far)?,
        };
        self.sections[place.section]
            .section
            .relocations
            .push(relocation);
        Ok(())
    }

    fn store(&mut self, number: i64, fixup: &Fixup) -> Outcome {
        let Reference {
            kind,
            is_data,
            site,
            ..
        } = fixup.reference;
        let bytes = &mut self.sections[fixup.place.section].section.bytes
            [fixup.place.offset as usize..][..kind.size];
        if is_data {
            bytes.copy_from_slice(&number.to_le_bytes()[..kind.size]);
            return if fits(number, kind.size) {
                Ok(())
            } else {
                Err(too_wide(number, kind.size, site))
            };
        }
        kind.apply(number, self.options.target.memory().start.0, bytes)
            .map_err(|error| {
                let problem = Problem::error(site, format!("this comes to {number}, but {error}"));
                match *kind {
                    RelocationKind::ABS_8 => problem
                        .help("an `rpt` body has 1 to 256 bundles, and this operand is one less"),
                    _ => problem,
                }
            })
    }
}

/// Whether a number fits in `size` bytes, as a signed or an unsigned one.
pub(super) fn fits(number: i64, size: usize) -> bool {
    let bits = 8 * size as u32;
    bits >= 64 || (-(1 << (bits - 1))..1 << bits).contains(&number)
}

pub(super) fn too_wide(number: i64, size: usize, site: Site) -> Problem {
    Problem::error(site, format!("{number} does not fit in {} bits", 8 * size))
}

//! From the compiler's DWARF to scopes and variables.

use std::ops::Range;

use foldhash::HashMap;
use gimli::{AttributeValue, EndianSlice, LittleEndian, Operation, UnitRef};
use ipu_isa::{Address, Register};

use super::read_types::Declared;
use super::{Description, Piece, Place, Scope, ScopeKind, SourceVariable, TypeId, Variable};
use crate::dwarf::{Compiled, DROPPED, DwarfError, MAX_DEPTH};

pub(super) type Slice<'a> = EndianSlice<'a, LittleEndian>;
pub(super) type Entry<'u, 'a> = gimli::DebuggingInformationEntry<'u, 'u, Slice<'a>>;
pub(super) type Result<T> = std::result::Result<T, DwarfError>;

/// What an open entry stands for.
#[derive(Clone, Copy)]
enum Parent {
    Unit,
    Scope(usize),
    Type(TypeId),
    Other,
}

#[derive(Default)]
pub(super) struct Reader {
    description: Description,
    /// By [`TypeId`].
    pub(super) declared: Vec<Declared>,
    /// The types of the current unit, by the offsets of their entries.
    ids: HashMap<usize, TypeId>,
    budget: usize,
}

pub(super) fn read(compiled: &Compiled) -> Result<Description> {
    let load = |id| Ok::<_, gimli::Error>(EndianSlice::new(compiled.bytes(id), LittleEndian));
    let dwarf = gimli::Dwarf::load(load)?;
    let mut reader = Reader {
        declared: vec![Declared::default()],
        budget: 1 << 28,
        ..Reader::default()
    };
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        // Units may share tables, which are then parsed again for each.
        let tables = [gimli::SectionId::DebugAbbrev, gimli::SectionId::DebugLine];
        reader.spend(tables.map(|it| compiled.bytes(it).len()).iter().sum())?;
        reader.ids.clear();
        reader.unit(dwarf.unit(header)?.unit_ref(&dwarf))?;
    }
    reader.description.types = super::read_types::resolve(&reader.declared);
    Ok(reader.description)
}

pub(super) fn number(entry: &Entry, name: gimli::DwAt) -> Result<Option<u32>> {
    let value = entry.attr(name)?.and_then(|it| it.udata_value());
    Ok(value.and_then(|it| it.try_into().ok()))
}

pub(super) fn name<'a>(entry: &Entry<'_, 'a>) -> Result<String> {
    Ok(match entry.attr_value(gimli::DW_AT_name)? {
        Some(AttributeValue::String(name)) => name.to_string_lossy().into_owned(),
        _ => String::new(),
    })
}

fn addresses(range: gimli::Range) -> Range<Address> {
    Address(range.begin as u32)..Address(range.end as u32)
}

impl Reader {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or(DwarfError::TooLarge)?;
        Ok(())
    }

    pub(super) fn type_at(&mut self, offset: gimli::UnitOffset) -> TypeId {
        *self.ids.entry(offset.0).or_insert_with(|| {
            self.declared.push(Declared::default());
            TypeId(self.declared.len() - 1)
        })
    }

    pub(super) fn type_of(&mut self, entry: &Entry) -> Result<TypeId> {
        Ok(match entry.attr_value(gimli::DW_AT_type)? {
            Some(AttributeValue::UnitRef(offset)) => self.type_at(offset),
            _ => TypeId::VOID,
        })
    }

    fn unit<'a>(&mut self, unit: UnitRef<Slice<'a>>) -> Result<()> {
        let (mut entries, mut open, mut depth) = (unit.entries(), Vec::new(), 0);
        while let Some((step, entry)) = entries.next_dfs()? {
            depth += step;
            open.truncate(depth.max(0).cast_unsigned());
            if open.len() == MAX_DEPTH {
                return Err(DwarfError::TooDeep);
            }
            let parent = match open.last() {
                None => Parent::Unit,
                Some(&parent) => self.entry(unit, entry, parent)?,
            };
            open.push(parent);
        }
        Ok(())
    }

    fn entry<'a>(
        &mut self,
        unit: UnitRef<Slice<'a>>,
        entry: &Entry<'_, 'a>,
        parent: Parent,
    ) -> Result<Parent> {
        match (parent, entry.tag()) {
            (Parent::Unit, gimli::DW_TAG_subprogram) => {
                let scope = self.scope(unit, entry)?;
                self.description.functions.push(scope);
                return Ok(Parent::Scope(scope));
            }
            (Parent::Unit, gimli::DW_TAG_variable) => self.global(unit, entry)?,
            (Parent::Unit, _) => return self.declare(entry).map(Parent::Type),
            (Parent::Type(id), _) => self.add_part(id, entry)?,
            (Parent::Scope(outer), gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter) => {
                let variable = self.variable(unit, entry)?;
                self.description.scopes[outer].variables.push(variable);
            }
            (Parent::Scope(outer), gimli::DW_TAG_label) => {
                if let Some(AttributeValue::Addr(at)) = entry.attr_value(gimli::DW_AT_low_pc)? {
                    self.description.scopes[outer].prologue_end = Some(Address(at as u32));
                }
            }
            (Parent::Scope(outer), _) => {
                let scope = self.scope(unit, entry)?;
                self.description.scopes[outer].inner.push(scope);
                return Ok(Parent::Scope(scope));
            }
            (Parent::Other, _) => {}
        }
        Ok(Parent::Other)
    }

    fn scope<'a>(&mut self, unit: UnitRef<Slice<'a>>, entry: &Entry<'_, 'a>) -> Result<usize> {
        let kind = match entry.tag() {
            gimli::DW_TAG_subprogram => ScopeKind::Function(name(entry)?),
            gimli::DW_TAG_inlined_subroutine => {
                let file = match (
                    entry.attr_value(gimli::DW_AT_call_file)?,
                    &unit.line_program,
                ) {
                    (Some(AttributeValue::FileIndex(index)), Some(program)) => {
                        program.header().file(index)
                    }
                    _ => None,
                };
                let file = file
                    .map(|it| unit.attr_string(it.path_name()))
                    .transpose()?;
                self.spend(file.map_or(0, |it| it.len()))?;
                ScopeKind::Inlined {
                    function: name(entry)?,
                    file: file.map(|it| it.to_string_lossy().into()),
                    line: number(entry, gimli::DW_AT_call_line)?.unwrap_or(0),
                    column: number(entry, gimli::DW_AT_call_column)?.unwrap_or(0),
                }
            }
            _ => ScopeKind::Block,
        };
        let (mut ranges, mut list) = (Vec::new(), unit.die_ranges(entry)?);
        while let Some(range) = list.next()? {
            self.spend(8)?;
            ranges.push(addresses(range));
        }
        self.description.scopes.push(Scope {
            kind,
            ranges,
            prologue_end: None,
            variables: Vec::new(),
            inner: Vec::new(),
        });
        Ok(self.description.scopes.len() - 1)
    }

    fn variable<'a>(
        &mut self,
        unit: UnitRef<Slice<'a>>,
        entry: &Entry<'_, 'a>,
    ) -> Result<Variable> {
        let mut places = Vec::new();
        match entry.attr_value(gimli::DW_AT_location)? {
            Some(AttributeValue::Exprloc(expression)) => {
                places.push((Address(0)..Address(u32::MAX), pieces(unit, expression)?));
            }
            Some(AttributeValue::LocationListsRef(offset)) => {
                let mut list = unit.locations(offset)?;
                while let Some(it) = list.next()? {
                    self.spend(8 + it.data.0.len())?;
                    places.push((addresses(it.range), pieces(unit, it.data)?));
                }
            }
            _ => {}
        }
        Ok(Variable {
            name: name(entry)?,
            ty: self.type_of(entry)?,
            is_argument: entry.tag() == gimli::DW_TAG_formal_parameter,
            line: number(entry, gimli::DW_AT_decl_line)?.unwrap_or(0),
            places,
        })
    }

    /// Several files may describe one variable, and only some of them have its place.
    fn global<'a>(&mut self, unit: UnitRef<Slice<'a>>, entry: &Entry<'_, 'a>) -> Result<()> {
        let new = self.variable(unit, entry)?.at(Address(0));
        self.spend(self.description.globals.len() / 16)?;
        let is_same = |old: &&mut SourceVariable| {
            old.name == new.name
                && (old.pieces == new.pieces || old.pieces.is_empty() || new.pieces.is_empty())
        };
        match self.description.globals.iter_mut().find(is_same) {
            Some(old) if old.pieces.is_empty() => *old = new,
            Some(_) => {}
            None => self.description.globals.push(new),
        }
        Ok(())
    }
}

/// Each piece of one of our expressions ends in `DW_OP_piece`.
fn pieces(unit: UnitRef<Slice>, expression: gimli::Expression<Slice>) -> Result<Vec<Piece>> {
    let register = |number: gimli::Register| match number.0 {
        0..16 => Some(Register::m(number.0 as u8)),
        16..32 => Some(Register::a(number.0 as u8 - 16)),
        _ => None,
    };
    let (mut pieces, mut start, mut steps) = (Vec::new(), 0_u32, Vec::new());
    let mut operations = expression.operations(unit.encoding());
    while let Some(operation) = operations.next()? {
        let Operation::Piece { size_in_bits, .. } = operation else {
            steps.push(operation);
            continue;
        };
        let place = match steps[..] {
            [Operation::Register { register: it }] => register(it).map(Place::Register),
            [Operation::UnsignedConstant { value }, Operation::StackValue] => {
                Some(Place::Constant(value as u32))
            }
            [Operation::Address { address }] if address != DROPPED.into() => {
                Some(Place::Address(Address(address as u32)))
            }
            [
                Operation::RegisterOffset {
                    register: it,
                    offset,
                    ..
                },
                ref rest @ ..,
            ] => register(it).and_then(|base| {
                let offset = offset.try_into().ok()?;
                match rest {
                    [] => Some(Place::Memory { base, offset }),
                    [Operation::Deref { .. }] => Some(Place::Indirect { base, offset }),
                    _ => None,
                }
            }),
            _ => None,
        };
        let bytes = start..start.saturating_add((size_in_bits / 8) as u32);
        start = bytes.end;
        let is_word = matches!(place, Some(Place::Register(_) | Place::Constant(_)));
        let place = place.filter(|_| !is_word || bytes.len() <= 4);
        pieces.extend(place.map(|place| Piece { bytes, place }));
        steps.clear();
    }
    Ok(pieces)
}

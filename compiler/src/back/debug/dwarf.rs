//! Writes one unit of DWARF 4 as assembly. The assembler makes the line table from `.loc`.

use std::fmt::Write;
use std::ops::Range;

use gimli::write::{
    self, Address, AttributeValue, DwarfUnit, Expression, LineProgram, LineString, Location,
    LocationList, RangeList, RelocationTarget, Sections, UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding};
use ipu_asm::{DwarfOutput as Output, Piece, Place};

use super::super::code::Registers;
use super::scopes::{Scope, is_users, size_of};
use super::types::{Types, set_name, set_number};
use super::{Described, DescribedFunction};
use crate::ir::{Metadata, Node, NodeId};

const ENCODING: Encoding = Encoding {
    address_size: 4,
    format: Format::Dwarf32,
    version: 4,
};

/// The start of the names of the functions that the front end writes to run `compute`.
const ENTRY: &str = "__ipu_entry_";

struct Writer<'a> {
    dwarf: DwarfUnit,
    metadata: &'a Metadata,
    types: Types<'a>,
    /// The expression for each symbol of an [`Address`].
    symbols: Vec<&'a str>,
    /// The static variables of functions, each with its scope and its place.
    statics: Vec<(NodeId, Node<'a>, Option<Expression>)>,
}

/// The sections that describe the functions and variables.
pub(in crate::back) fn dwarf(described: &Described, metadata: &Metadata) -> String {
    let unit = metadata
        .named("llvm.dbg.cu")
        .and_then(|it| it.items().next()?.node());
    let Some(unit) = unit else {
        return String::new();
    };
    let mut writer = Writer::new(metadata);
    for global in unit.list("globals") {
        let symbol = global.id.and_then(|it| described.symbols.get(&it));
        writer.global(global, symbol.map(String::as_str));
    }
    for function in &described.functions {
        writer.function(function);
    }
    writer.finish()
}

/// Every piece ends in `DW_OP_piece`, even if it is the whole value.
fn expression(pieces: &[Piece]) -> Expression {
    let number = |register| gimli::Register(Registers::index(register) as u16);
    let (mut expression, mut done) = (Expression::new(), 0);
    for Piece { bytes, place } in pieces {
        if bytes.start > done {
            expression.op_piece((bytes.start - done).into());
        }
        match *place {
            Place::Register(register) => expression.op_reg(number(register)),
            Place::Constant(value) => {
                expression.op_constu(value.into());
                expression.op(gimli::DW_OP_stack_value);
            }
            Place::Memory { base, offset } => expression.op_breg(number(base), offset.into()),
            Place::Indirect { base, offset } => {
                expression.op_breg(number(base), offset.into());
                expression.op_deref();
            }
            Place::Address(address) => expression.op_addr(Address::Constant(address.0.into())),
        }
        expression.op_piece(bytes.len() as u64);
        done = bytes.end;
    }
    expression
}

fn path(name: &str) -> LineString {
    LineString::String(
        if name.is_empty() { "?" } else { name }
            .replace('\0', "?")
            .into(),
    )
}

impl<'a> Writer<'a> {
    fn new(metadata: &'a Metadata) -> Self {
        let mut dwarf = DwarfUnit::new(ENCODING);
        let (unit, lines) = (&mut dwarf.unit, LineEncoding::default());
        unit.line_program = LineProgram::new(ENCODING, lines, path("."), None, path("C++"), None);
        let root = unit.get_mut(unit.root());
        root.set(
            gimli::DW_AT_producer,
            AttributeValue::String("ipu cc".into()),
        );
        root.set(
            gimli::DW_AT_language,
            AttributeValue::Language(gimli::DW_LANG_C_plus_plus_14),
        );
        root.set(
            gimli::DW_AT_low_pc,
            AttributeValue::Address(Address::Constant(0)),
        );
        Self {
            dwarf,
            metadata,
            types: Types::default(),
            symbols: Vec::new(),
            statics: Vec::new(),
        }
    }

    fn address(&mut self, expression: &'a str) -> Address {
        self.symbols.push(expression);
        Address::Symbol {
            symbol: self.symbols.len() - 1,
            addend: 0,
        }
    }

    fn ends(&mut self, function: &'a DescribedFunction, range: &Range<usize>) -> [Address; 2] {
        [range.start, range.end].map(|it| self.address(&function.addresses[it]))
    }

    fn set(&mut self, entry: UnitEntryId, name: gimli::DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    fn set_file(&mut self, entry: UnitEntryId, name: gimli::DwAt, file: &str) {
        let program = &mut self.dwarf.unit.line_program;
        let file = program.add_file(path(file), program.default_directory(), None);
        self.set(entry, name, AttributeValue::FileIndex(Some(file)));
    }

    fn global(&mut self, global: Node<'a>, symbol: Option<&'a str>) {
        let Some(variable) = global.node("var").filter(|it| is_users(self.metadata, *it)) else {
            return;
        };
        let steps = global
            .text("expr")
            .and_then(|it| it.strip_prefix("!DIExpression("));
        let steps = Vec::from_iter(steps.unwrap_or_default().split([',', ')']).map(str::trim));
        let size = size_of(variable);
        let place = match (symbol, &steps[..]) {
            (Some(symbol), ["", ""]) => {
                let mut place = Expression::new();
                place.op_addr(self.address(symbol));
                place.op_piece(size.into());
                Some(place)
            }
            (_, ["DW_OP_constu", value, "DW_OP_stack_value", ""]) if size <= 8 => {
                let piece = |value: u64, start: u32| Piece {
                    bytes: start..size.min(start + 4),
                    place: Place::Constant((value >> (8 * start)) as u32),
                };
                let starts = (0..size).step_by(4);
                let pieces = value
                    .parse()
                    .map(|it| Vec::from_iter(starts.map(|at| piece(it, at))));
                pieces.ok().map(|it| expression(&it))
            }
            _ => None,
        };
        let scope = variable.node("scope");
        if let Some(scope) = scope.filter(|it| matches!(it.kind, "DISubprogram" | "DILexicalBlock"))
        {
            self.statics
                .extend(scope.id.map(|it| (it, variable, place.clone())));
        }
        let declared = variable.node("declaration").unwrap_or(variable);
        let (root, place) = (self.dwarf.unit.root(), place.map(AttributeValue::Exprloc));
        self.variable(root, variable, &declared.qualified_name(), place);
    }

    fn variable(
        &mut self,
        parent: UnitEntryId,
        node: Node<'a>,
        name: &str,
        place: Option<AttributeValue>,
    ) {
        let tag = match node.text("arg") {
            Some(_) => gimli::DW_TAG_formal_parameter,
            None => gimli::DW_TAG_variable,
        };
        let unit = &mut self.dwarf.unit;
        let entry = unit.add(parent, tag);
        set_name(unit, entry, name);
        set_number(unit, entry, gimli::DW_AT_decl_line, node.integer("line"));
        self.types.set(unit, entry, node.node("type"));
        if let Some(place) = place {
            self.set(entry, gimli::DW_AT_location, place);
        }
    }

    fn function(&mut self, function: &'a DescribedFunction) {
        let mut entries: Vec<Option<UnitEntryId>> = Vec::new();
        for (scope, ranges) in function.scopes.list.iter().zip(&function.scope_ranges) {
            let parent = scope
                .parent
                .map_or(Some(self.dwarf.unit.root()), |it| entries[it]);
            let node = self
                .metadata
                .node(scope.node)
                .filter(|_| !ranges.is_empty());
            entries.push(parent.zip(node).map(|(parent, node)| {
                let entry = self.scope(parent, node, scope);
                let range = |it| {
                    let [begin, end] = self.ends(function, it);
                    write::Range::StartEnd { begin, end }
                };
                let list = RangeList(ranges.iter().map(range).collect());
                let list = self.dwarf.unit.ranges.add(list);
                self.set(
                    entry,
                    gimli::DW_AT_ranges,
                    AttributeValue::RangeListRef(list),
                );
                self.locals(entry, function, scope);
                entry
            }));
        }
        if let Some(entry) = entries[0] {
            let label = self.dwarf.unit.add(entry, gimli::DW_TAG_label);
            set_name(&mut self.dwarf.unit, label, "prologue end");
            let address = self.address(&function.addresses[function.prologue_end]);
            self.set(label, gimli::DW_AT_low_pc, AttributeValue::Address(address));
        }
    }

    fn scope(&mut self, parent: UnitEntryId, node: Node<'a>, scope: &Scope) -> UnitEntryId {
        let unit = &mut self.dwarf.unit;
        if node.kind != "DISubprogram" {
            return unit.add(parent, gimli::DW_TAG_lexical_block);
        }
        let tag = match scope.parent {
            Some(_) => gimli::DW_TAG_inlined_subroutine,
            None => gimli::DW_TAG_subprogram,
        };
        let (entry, name) = (unit.add(parent, tag), node.qualified_name());
        let symbol = node
            .string("linkageName")
            .filter(|_| name.starts_with(ENTRY) || name.is_empty());
        set_name(
            unit,
            entry,
            symbol.unwrap_or(name).trim_start_matches('\u{1}'),
        );
        if let Some(call) = &scope.call {
            set_number(unit, entry, gimli::DW_AT_call_line, Some(call.line.into()));
            set_number(
                unit,
                entry,
                gimli::DW_AT_call_column,
                Some(call.column.into()),
            );
            self.set_file(entry, gimli::DW_AT_call_file, &call.file);
        }
        entry
    }

    /// The arguments in their order, and then the other variables in theirs.
    fn locals(&mut self, entry: UnitEntryId, function: &'a DescribedFunction, scope: &Scope) {
        let (mut order, all) = (scope.variables.clone(), &function.scopes.variables);
        order.sort_by_key(|&it| all[it].argument.unwrap_or(u32::MAX));
        for index in order {
            let Some(node) = self.metadata.node(all[index].node) else {
                continue;
            };
            let location = |(range, pieces): &(Range<usize>, Vec<Piece>)| {
                let ([begin, end], data) = (self.ends(function, range), expression(pieces));
                Location::StartEnd { begin, end, data }
            };
            let list = Vec::from_iter(function.variable_ranges[index].iter().map(location));
            let list =
                (!list.is_empty()).then(|| self.dwarf.unit.locations.add(LocationList(list)));
            let name = node.string("name").unwrap_or_default();
            self.variable(
                entry,
                node,
                &name,
                list.map(AttributeValue::LocationListRef),
            );
        }
        let statics = self.statics.iter().filter(|it| it.0 == scope.node);
        for (_, node, place) in Vec::from_iter(statics.cloned()) {
            let name = node.string("name").unwrap_or_default();
            self.variable(entry, node, &name, place.map(AttributeValue::Exprloc));
        }
    }

    fn finish(mut self) -> String {
        self.types.finish(&mut self.dwarf.unit);
        let mut sections = Sections::new(Output::default());
        // Only a place of thousands of pieces is too long for DWARF, and code matters more.
        if self.dwarf.write(&mut sections).is_err() {
            return String::new();
        }
        let mut text = String::from("\n");
        _ = sections
            .for_each(|id, output| write_section(&mut text, output, id.name(), &self.symbols));
        text
    }
}

fn write_section(
    text: &mut String,
    output: &Output,
    name: &str,
    symbols: &[&str],
) -> std::fmt::Result {
    let (bytes, mut done) = (output.bytes.slice(), 0);
    if bytes.is_empty() {
        return Ok(());
    }
    writeln!(text, "  .section .ipu{name}")?;
    let mut relocations = Vec::from_iter(&output.relocations);
    relocations.sort_by_key(|it| it.offset);
    for run in relocations.chunk_by(|a, b| a.offset + 4 == b.offset) {
        write_string(text, &bytes[done..run[0].offset])?;
        let words = run.iter().map(|it| match it.target {
            RelocationTarget::Symbol(index) => symbols[index].to_owned(),
            RelocationTarget::Section(id) => format!(".ipu{}+{}", id.name(), it.addend),
        });
        writeln!(text, "  .long {}", Vec::from_iter(words).join(", "))?;
        done = run[0].offset + 4 * run.len();
    }
    write_string(text, &bytes[done..])
}

/// Writes bytes so that neither the assembler nor its preprocessor sees anything else in them.
fn write_string(text: &mut String, bytes: &[u8]) -> std::fmt::Result {
    for row in bytes.chunks(256) {
        text.push_str("  .ascii \"");
        for &byte in row {
            match byte.is_ascii_alphanumeric() || b" _:<>,".contains(&byte) {
                true => text.push(byte.into()),
                false => write!(text, "\\{byte:03o}")?,
            }
        }
        text.push_str("\"\n");
    }
    Ok(())
}

//! From line rows to DWARF sections.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use gimli::write::{
    self, Address, AttributeValue, DwarfUnit, FileId, LineProgram, LineString, Sections,
    UnitEntryId,
};
use gimli::{Encoding, Format, LineEncoding};

use super::{INCLUDE, Output, SECTIONS};
use crate::object::c_string;
use crate::object::{
    Expansion, ExpansionKind, Object, Relocation, RelocationKind, RelocationTarget, Section,
    SectionKind, SourceLine,
};

const ENCODING: Encoding = Encoding {
    address_size: 4,
    format: Format::Dwarf32,
    version: 4,
};

/// The DWARF sections for `contents`, to follow its own. Without `addresses` they have relocations.
pub(crate) fn write(contents: &Object, addresses: Option<&[ipu_isa::Address]>) -> Vec<Section> {
    let mut described = contents
        .sections
        .iter()
        .enumerate()
        .filter(|(_, section)| has_lines(section))
        .peekable();
    let compiled = &contents.compiled;
    if described.peek().is_none() && compiled.is_empty() {
        return Vec::new();
    }
    let mut unit = Unit::new(&contents.name);
    if let Some(addresses) = addresses {
        let range = |(index, section): (usize, &Section)| {
            addresses[index].0..addresses[index].0 + section.bytes.len() as u32
        };
        let ranges = described.clone().map(range);
        unit.cover(
            ranges
                .reduce(|all, next| all.start.min(next.start)..all.end.max(next.end))
                .unwrap_or_default(),
        );
    }
    for (index, section) in described {
        unit.describe(section, |offset| match addresses {
            Some(addresses) => Address::Constant((addresses[index] + offset).0.into()),
            None => Address::Symbol {
                symbol: index,
                addend: offset.into(),
            },
        });
    }
    let mut output = Sections::new(Output::default());
    let Ok(()) = output.for_each_mut(|id, output| {
        write::Writer::write(&mut output.bytes, compiled.bytes(id)).expect("a vector can grow");
        Ok::<_, Infallible>(())
    });
    unit.dwarf
        .write(&mut output)
        .expect("the unit is well formed");
    let outputs = [
        output.debug_abbrev.0,
        output.debug_info.0,
        output.debug_line.0,
        output.debug_loc.0,
        output.debug_ranges.0,
    ];
    let first = addresses.is_none().then_some(contents.sections.len());
    let mut sections: Vec<_> = SECTIONS
        .into_iter()
        .zip(outputs)
        .map(|(name, output)| output.into_section(name, first))
        .collect();
    if compiled.is_empty() {
        sections.retain(|section| !section.bytes.is_empty());
        return sections;
    }
    if let Some(first) = first {
        for (part, section) in sections.iter_mut().enumerate() {
            section
                .relocations
                .extend(compiled.relocations(part, first));
        }
    }
    sections.push(compiled.lengths());
    sections
}

fn has_lines(section: &Section) -> bool {
    section.kind.is_loaded()
        && section
            .lines
            .first()
            .is_some_and(|row| (row.offset as usize) < section.bytes.len())
}

fn path(name: &str) -> LineString {
    LineString::String(c_string(if name.is_empty() { "?" } else { name }))
}

struct Unit {
    dwarf: DwarfUnit,
    files: HashMap<Arc<str>, FileId>,
}

impl Unit {
    fn new(name: &str) -> Self {
        let mut dwarf = DwarfUnit::new(ENCODING);
        dwarf.unit.line_program = LineProgram::new(
            ENCODING,
            LineEncoding::default(),
            path("."),
            None,
            path(name),
            None,
        );
        let root = dwarf.unit.get_mut(dwarf.unit.root());
        root.set(gimli::DW_AT_name, AttributeValue::String(c_string(name)));
        root.set(
            gimli::DW_AT_language,
            AttributeValue::Language(gimli::DW_LANG_Mips_Assembler),
        );
        Self {
            dwarf,
            files: HashMap::default(),
        }
    }

    /// States the unit's addresses, by which LLVM's tools find it.
    fn cover(&mut self, range: Range<u32>) {
        let (root, start) = (
            self.dwarf.unit.root(),
            Address::Constant(range.start.into()),
        );
        let entry = self.dwarf.unit.get_mut(root);
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(start));
        self.close(root, range.end - range.start);
    }

    fn file(&mut self, name: &Arc<str>) -> FileId {
        let program = &mut self.dwarf.unit.line_program;
        *self
            .files
            .entry(name.clone())
            .or_insert_with(|| program.add_file(path(name), program.default_directory(), None))
    }

    /// Adds one sequence to the line table, and a tree of entries for the expansions in it.
    fn describe(&mut self, section: &Section, address: impl Fn(u32) -> Address) {
        let size = section.bytes.len() as u32;
        let top = self.entry(
            self.dwarf.unit.root(),
            gimli::DW_TAG_subprogram,
            &section.name,
            address(0),
        );
        self.close(top, size);
        self.dwarf
            .unit
            .line_program
            .begin_sequence(Some(address(0)));
        // The expansions of the last row, outermost first, each with its entry and first offset.
        let mut open: Vec<(&Expansion, UnitEntryId, u32)> = Vec::new();
        let no_line = SourceLine {
            file: "".into(),
            line: 0,
            column: 0,
            expansion: None,
        };
        let mut previous: Option<(&SourceLine, FileId)> = None;
        for row in section.lines.iter().filter(|row| row.offset < size) {
            let source = row.source.as_ref().unwrap_or(&no_line);
            let file = match previous {
                Some((last, file)) if Arc::ptr_eq(&last.file, &source.file) => file,
                _ => self.file(&source.file),
            };
            let program = &mut self.dwarf.unit.line_program;
            (
                program.row().address_offset,
                program.row().file,
                program.row().line,
            ) = (row.offset.into(), file, source.line.into());
            program.row().column = source.column.into();
            program.generate_row();

            let call = |source: &SourceLine| source.expansion.as_ref().map(Arc::as_ptr);
            let previous = previous.replace((source, file));
            if previous.is_some_and(|(last, _)| call(last) == call(source)) {
                continue;
            }
            let mut chain: Vec<_> = source.expansions().collect();
            chain.reverse();
            let shared = open
                .iter()
                .zip(&chain)
                .take_while(|(open, step)| is_same_step(open.0, step))
                .count();
            for (_, entry, start) in open.drain(shared..) {
                self.close(entry, row.offset - start);
            }
            for &step in &chain[shared..] {
                let parent = open.last().map_or(top, |outer| outer.1);
                open.push((
                    step,
                    self.expansion(parent, step, address(row.offset)),
                    row.offset,
                ));
            }
        }
        for (_, entry, start) in open {
            self.close(entry, size - start);
        }
        self.dwarf.unit.line_program.end_sequence(size.into());
    }

    fn entry(
        &mut self,
        parent: UnitEntryId,
        tag: gimli::DwTag,
        name: &str,
        start: Address,
    ) -> UnitEntryId {
        let id = self.dwarf.unit.add(parent, tag);
        let entry = self.dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, AttributeValue::String(c_string(name)));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(start));
        id
    }

    fn expansion(&mut self, parent: UnitEntryId, step: &Expansion, start: Address) -> UnitEntryId {
        let name = match &step.kind {
            ExpansionKind::Macro(name) => name,
            ExpansionKind::Include => INCLUDE,
        };
        let file = self.file(&step.at.file);
        let id = self.entry(parent, gimli::DW_TAG_inlined_subroutine, name, start);
        let entry = self.dwarf.unit.get_mut(id);
        entry.set(
            gimli::DW_AT_call_file,
            AttributeValue::FileIndex(Some(file)),
        );
        entry.set(
            gimli::DW_AT_call_line,
            AttributeValue::Udata(step.at.line.into()),
        );
        id
    }

    fn close(&mut self, entry: UnitEntryId, size: u32) {
        self.dwarf
            .unit
            .get_mut(entry)
            .set(gimli::DW_AT_high_pc, AttributeValue::Udata(size.into()));
    }
}

/// Compares one step, and not the steps outside it.
fn is_same_step(one: &Expansion, other: &Expansion) -> bool {
    (one.at.line, &one.at.file, &one.kind) == (other.at.line, &other.at.file, &other.kind)
}

impl Output {
    /// `first` is the index that the first DWARF section will have, if relocations are wanted.
    fn into_section(self, name: &str, first: Option<usize>) -> Section {
        let mut section = Section {
            bytes: self.bytes.into_vec(),
            ..Section::new(name, SectionKind::Metadata)
        };
        for write::Relocation {
            offset,
            target,
            addend,
            ..
        } in self.relocations
        {
            // Tools that do not know our relocations can still show offsets into each section.
            section.bytes[offset..offset + 4].copy_from_slice(&(addend as u32).to_le_bytes());
            let Some(first) = first else { continue };
            let index = match target {
                write::RelocationTarget::Symbol(index) => Some(index),
                write::RelocationTarget::Section(id) => SECTIONS
                    .iter()
                    .position(|&name| name == id.name())
                    .map(|at| first + at),
            };
            section.relocations.extend(index.map(|index| Relocation {
                offset: offset as u32,
                kind: RelocationKind::ABS_32,
                target: RelocationTarget::Section(index),
                addend: addend as i32,
            }));
        }
        section
    }
}

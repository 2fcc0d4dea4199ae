//! From DWARF sections to line rows.

use std::sync::Arc;

use foldhash::HashMap;
use gimli::{AttributeValue, DwarfSections, EndianSlice, LittleEndian, UnitRef};
use ipu_isa::Address;

use super::INCLUDE;
use crate::object::{
    Expansion, ExpansionKind, LineRow, Object, RelocationKind, RelocationTarget, Section,
    SourceLine, SymbolValue,
};

type Slice<'a> = EndianSlice<'a, LittleEndian>;
type Entry<'u, 'a> = gimli::DebuggingInformationEntry<'u, 'u, Slice<'a>>;

/// How deep entries may nest: well beyond what the assembler's limits allow.
pub(crate) const MAX_DEPTH: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub(crate) enum DwarfError {
    #[error(transparent)]
    Format(#[from] gimli::Error),
    #[error("entries nest more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("it claims far more than it holds")]
    TooLarge,
}

/// Fills in the line rows of each loaded section. `addresses` are those of a linked image.
pub(crate) fn read(contents: &mut Object, addresses: Option<&[Address]>) -> Result<(), DwarfError> {
    let starts = starts(contents, addresses);
    let sections =
        DwarfSections::load(|id| Ok::<_, gimli::Error>(relocated(contents, id.name(), &starts)))?;
    let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian));
    let metadata = contents
        .sections
        .iter()
        .filter(|section| !section.kind.is_loaded());
    let budget = (1 << 20) + 16 * metadata.map(|section| section.bytes.len()).sum::<usize>();
    let mut reader = Reader {
        rows: Vec::new(),
        calls: Vec::new(),
        files: HashMap::default(),
        budget,
    };
    let mut headers = dwarf.units();
    let compiled = contents.compiled.bytes(gimli::SectionId::DebugInfo).len();
    while let Some(header) = headers.next()? {
        if (header.offset().as_debug_info_offset()).is_some_and(|it| it.0 < compiled) {
            continue;
        }
        // Units may share tables, which are then parsed again for each.
        reader.spend(gimli::Section::reader(&dwarf.debug_abbrev).len() / 16)?;
        let unit = dwarf.unit(header)?;
        reader.files.clear();
        reader.read_rows(unit.unit_ref(&dwarf))?;
        reader.read_calls(unit.unit_ref(&dwarf))?;
    }

    let rows = reader.finish();
    for (section, &start) in contents
        .sections
        .iter_mut()
        .zip(&starts)
        .filter(|(section, _)| section.kind.is_loaded())
    {
        let end = start + section.bytes.len() as u64;
        let inside = rows[rows.partition_point(|row| row.0 < start)..]
            .iter()
            .take_while(|row| row.0 < end);
        section.lines = inside
            .map(|(address, source)| LineRow {
                offset: (address - start) as u32,
                source: source.clone(),
            })
            .collect();
    }
    Ok(())
}

/// The address of each section. Those of an object are made up, so that no two overlap.
fn starts(contents: &Object, addresses: Option<&[Address]>) -> Vec<u64> {
    let mut next = 1;
    let sections = contents.sections.iter().enumerate();
    let start = |(index, section): (usize, &Section)| match addresses {
        Some(addresses) => addresses[index].0.into(),
        None if section.kind.is_loaded() => {
            let start = next;
            next += section.bytes.len() as u64 + 1;
            start
        }
        None => 0,
    };
    sections.map(start).collect()
}

/// The bytes of the last section called `name`, with its addresses and offsets filled in.
fn relocated(contents: &Object, name: &str, starts: &[u64]) -> Vec<u8> {
    let Some(section) = contents
        .sections
        .iter()
        .rfind(|section| section.name == name && !section.kind.is_loaded())
    else {
        return Vec::new();
    };
    let mut bytes = section.bytes.clone();
    for relocation in section
        .relocations
        .iter()
        .filter(|relocation| relocation.kind == RelocationKind::ABS_32)
    {
        let start = match relocation.target {
            RelocationTarget::Section(index) => starts[index],
            RelocationTarget::Symbol(index) => match contents.symbols[index].value {
                SymbolValue::InSection { section, offset } => starts[section] + u64::from(offset),
                _ => 0,
            },
            RelocationTarget::Absolute => 0,
        };
        let value = (start as u32).wrapping_add_signed(relocation.addend);
        bytes[relocation.offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
    }
    bytes
}

/// The addresses that one macro call or include made.
struct Call {
    start: u64,
    end: u64,
    expansion: Arc<Expansion>,
}

struct Reader {
    rows: Vec<(u64, Option<SourceLine>)>,
    /// Each follows the calls that enclose it.
    calls: Vec<Call>,
    /// The paths of the current unit.
    files: HashMap<u64, Option<Arc<str>>>,
    budget: usize,
}

impl Reader {
    fn spend(&mut self, bytes: usize) -> Result<(), DwarfError> {
        self.budget = self.budget.checked_sub(bytes).ok_or(DwarfError::TooLarge)?;
        Ok(())
    }

    fn string<'a>(
        &mut self,
        unit: UnitRef<Slice<'a>>,
        value: AttributeValue<Slice<'a>>,
    ) -> Result<String, DwarfError> {
        let string = unit.attr_string(value)?;
        self.spend(string.len())?;
        Ok(string.to_string_lossy().into_owned())
    }

    fn line(
        &mut self,
        unit: UnitRef<Slice>,
        file: u64,
        line: u64,
    ) -> Result<Option<SourceLine>, DwarfError> {
        if !self.files.contains_key(&file) {
            let path = self.path(unit, file)?;
            self.files.insert(file, path);
        }
        let line = u32::try_from(line).ok().filter(|&line| line > 0);
        Ok(self.files[&file]
            .clone()
            .zip(line)
            .map(|(file, line)| SourceLine {
                file,
                line,
                column: 0,
                expansion: None,
            }))
    }

    fn path(&mut self, unit: UnitRef<Slice>, index: u64) -> Result<Option<Arc<str>>, DwarfError> {
        let header = unit.line_program.as_ref().map(|program| program.header());
        let Some((header, file)) = header.and_then(|header| Some((header, header.file(index)?)))
        else {
            return Ok(None);
        };
        let name = self.string(unit, file.path_name())?;
        Ok(Some(
            match file
                .directory(header)
                .filter(|_| file.directory_index() != 0 && !name.starts_with('/'))
            {
                Some(directory) => format!("{}/{name}", self.string(unit, directory)?).into(),
                None => name.into(),
            },
        ))
    }

    fn read_rows(&mut self, unit: UnitRef<Slice>) -> Result<(), DwarfError> {
        let Some(program) = unit.line_program.clone() else {
            return Ok(());
        };
        self.spend(program.header().unit_length())?;
        let mut rows = program.rows();
        while let Some((_, row)) = rows.next_row()? {
            if row.end_sequence() {
                continue;
            }
            let column = match row.column() {
                gimli::ColumnType::LeftEdge => 0,
                gimli::ColumnType::Column(column) => column.get().try_into().unwrap_or(0),
            };
            let source = self.line(unit, row.file_index(), row.line().map_or(0, u64::from))?;
            let source = source.map(|source| SourceLine { column, ..source });
            self.rows.push((row.address(), source));
        }
        Ok(())
    }

    fn read_calls(&mut self, unit: UnitRef<Slice>) -> Result<(), DwarfError> {
        let mut open: Vec<(isize, Arc<Expansion>)> = Vec::new();
        let (mut entries, mut depth) = (unit.entries(), 0);
        while let Some((step, entry)) = entries.next_dfs()? {
            depth += step;
            while open.pop_if(|(at, _)| *at >= depth).is_some() {}
            if open.len() == MAX_DEPTH {
                return Err(DwarfError::TooDeep);
            }
            if entry.tag() == gimli::DW_TAG_inlined_subroutine
                && let Some(call) =
                    self.call(unit, entry, open.last().map(|outer| outer.1.clone()))?
            {
                open.push((depth, call.expansion.clone()));
                self.calls.push(call);
            }
        }
        Ok(())
    }

    /// There is none for an entry of another shape than ours.
    fn call<'a>(
        &mut self,
        unit: UnitRef<Slice<'a>>,
        entry: &Entry<'_, 'a>,
        outer: Option<Arc<Expansion>>,
    ) -> Result<Option<Call>, DwarfError> {
        let value = |name| entry.attr_value(name);
        let (
            Some(name),
            Some(AttributeValue::Addr(start)),
            Some(AttributeValue::Udata(size)),
            Some(AttributeValue::FileIndex(file)),
            Some(AttributeValue::Udata(line)),
        ) = (
            value(gimli::DW_AT_name)?,
            value(gimli::DW_AT_low_pc)?,
            value(gimli::DW_AT_high_pc)?,
            value(gimli::DW_AT_call_file)?,
            value(gimli::DW_AT_call_line)?,
        )
        else {
            return Ok(None);
        };
        let name = self.string(unit, name)?;
        let kind = if name == INCLUDE {
            ExpansionKind::Include
        } else {
            ExpansionKind::Macro(name.into())
        };
        Ok(self.line(unit, file, line)?.map(|at| Call {
            start,
            end: start.saturating_add(size),
            expansion: Arc::new(Expansion {
                kind,
                at: SourceLine {
                    expansion: outer,
                    ..at
                },
            }),
        }))
    }

    /// The rows in order of address, each with the innermost call that holds it.
    fn finish(mut self) -> Vec<(u64, Option<SourceLine>)> {
        self.rows.sort_by_key(|row| row.0);
        self.calls.sort_by_key(|call| call.start);
        let mut waiting = self.calls.iter().peekable();
        let mut begun = Vec::new();
        for (address, source) in &mut self.rows {
            begun.extend(std::iter::from_fn(|| {
                waiting.next_if(|call| call.start <= *address)
            }));
            while begun.pop_if(|call| call.end <= *address).is_some() {}
            if let Some(source) = source {
                source.expansion = begun.last().map(|call| call.expansion.clone());
            }
        }
        self.rows
    }
}

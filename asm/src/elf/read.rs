//! Reads an ELF file, and checks every index and range, so that later phases need not.

use ipu_isa::{Address, Target};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, elf};

use super::{ElfError, MACHINE, TARGET_FLAGS};
use crate::image::Image;
use crate::object::{
    Binding, Object, Relocation, RelocationKind, RelocationTarget, Section, SectionKind, Symbol,
    SymbolKind, SymbolValue,
};

type Header = elf::FileHeader32<LE>;

/// What a file may unpack to beyond twice its size. Zeroed and overlapping sections and shared
/// names would otherwise let a small file claim any amount of memory.
const SPARE_BYTES: usize = 128 << 20;

pub(super) struct File {
    pub(super) contents: Object,
    /// Present in an executable.
    pub(super) placement: Option<Placement>,
}

pub(super) struct Placement {
    /// Of each section.
    pub(super) addresses: Vec<Address>,
    entry: Option<Address>,
}

fn damaged(reason: impl ToString) -> ElfError {
    ElfError::Damaged(reason.to_string())
}

pub(super) fn read(bytes: &[u8]) -> Result<File, ElfError> {
    let header = header(bytes)?;
    let flags = header.e_flags(LE) as u8;
    let known = TARGET_FLAGS.iter().find(|row| row.1 == flags);
    let &(target, _) = known
        .ok_or_else(|| ElfError::Unsupported(format!("the architecture flags {flags:#04x}")))?;
    let is_linked = match header.e_type(LE) {
        elf::ET_REL => false,
        elf::ET_EXEC => true,
        other => return Err(ElfError::Unsupported(format!("the ELF type {other}"))),
    };
    let table = header.sections(LE, bytes).map_err(damaged)?;
    if table.is_empty() {
        return Err(ElfError::Unsupported("no section table".to_owned()));
    }
    let mut reader = Reader::new(bytes, table, target);
    reader.sections(is_linked)?;
    let targets = reader.symbols(&table.symbols(LE, bytes, elf::SHT_SYMTAB).map_err(damaged)?)?;
    if !is_linked {
        reader.relocations(&targets)?;
    }
    let entry = Some(Address(header.e_entry(LE))).filter(|entry| entry.0 != 0);
    let placement = is_linked.then_some(Placement {
        addresses: reader.addresses,
        entry,
    });
    Ok(File {
        contents: reader.contents,
        placement,
    })
}

fn header(bytes: &[u8]) -> Result<&Header, ElfError> {
    if !bytes.starts_with(&elf::ELFMAG) {
        return Err(ElfError::NotElf);
    }
    if bytes.len() < size_of::<Header>() {
        return Err(damaged("it ends inside its header"));
    }
    if bytes[4..6] != [elf::ELFCLASS32, elf::ELFDATA2LSB] || bytes[18..20] != MACHINE.to_le_bytes()
    {
        return Err(ElfError::NotIpu);
    }
    Header::parse(bytes).map_err(damaged)
}

struct Reader<'a> {
    bytes: &'a [u8],
    table: SectionTable<'a, Header>,
    contents: Object,
    /// Our index for each ELF section that holds contents.
    indices: Vec<Option<usize>>,
    addresses: Vec<Address>,
    budget: usize,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8], table: SectionTable<'a, Header>, target: Target) -> Self {
        let budget = SPARE_BYTES.saturating_add(bytes.len().saturating_mul(2));
        Self {
            bytes,
            table,
            contents: Object::new(target, ""),
            indices: Vec::new(),
            addresses: Vec::new(),
            budget,
        }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), ElfError> {
        let too_large = || {
            damaged(format!(
                "it claims over {} MiB more than it holds",
                SPARE_BYTES >> 20
            ))
        };
        self.budget = self.budget.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    fn name(&mut self, name: object::Result<&[u8]>) -> Result<String, ElfError> {
        let name = name.map_err(damaged)?;
        self.spend(name.len())?;
        Ok(String::from_utf8_lossy(name).into_owned())
    }

    fn sections(&mut self, is_linked: bool) -> Result<(), ElfError> {
        for header in self.table.iter() {
            let Some(kind) = kind(header)? else {
                self.indices.push(None);
                continue;
            };
            let name = self.name(self.table.section_name(LE, header))?;
            let data = header.data(LE, self.bytes).map_err(|_| {
                damaged(format!("the section {name} lies past the end of the file"))
            })?;
            let (size, align) = (header.sh_size(LE) as usize, header.sh_addralign(LE).max(1));
            if !align.is_power_of_two() {
                return Err(damaged(format!(
                    "the section {name} is aligned to {align}, which is not a power of two"
                )));
            }
            self.spend(size)?;
            let bytes = if data.is_empty() {
                vec![0; size]
            } else {
                data.to_vec()
            };
            self.indices.push(Some(self.contents.sections.len()));
            self.addresses
                .push(Address(if is_linked { header.sh_addr(LE) } else { 0 }));
            let blank = Section::new(name, kind);
            self.contents.sections.push(Section {
                align: align.max(blank.align),
                bytes,
                ..blank
            });
        }
        Ok(())
    }

    /// Reads the symbols, and returns what a relocation means by each ELF symbol number.
    fn symbols(
        &mut self,
        table: &SymbolTable<'a, Header>,
    ) -> Result<Vec<Option<RelocationTarget>>, ElfError> {
        let mut targets = vec![Some(RelocationTarget::Absolute)];
        for (index, row) in table.enumerate().skip(1) {
            let name = self.name(table.symbol_name(LE, row))?;
            let value = self.value(table, index, row, &name)?;
            targets.push(match (row.st_type(), value) {
                (elf::STT_FILE, _) => {
                    if self.contents.name.is_empty() {
                        self.contents.name = name;
                    }
                    None
                }
                (elf::STT_SECTION, Some(SymbolValue::InSection { section, .. })) => {
                    Some(RelocationTarget::Section(section))
                }
                (_, Some(value)) => {
                    self.contents.symbols.push(symbol(name, row, value));
                    Some(RelocationTarget::Symbol(self.contents.symbols.len() - 1))
                }
                (_, None) => None,
            });
        }
        if self.contents.name.is_empty() {
            "an unnamed object".clone_into(&mut self.contents.name);
        }
        Ok(targets)
    }

    /// There is none for a symbol in one of ELF's own tables.
    fn value(
        &self,
        table: &SymbolTable<'a, Header>,
        index: SymbolIndex,
        row: &elf::Sym32<LE>,
        name: &str,
    ) -> Result<Option<SymbolValue>, ElfError> {
        let value = row.st_value(LE);
        let section = match (
            row.st_shndx(LE),
            table.symbol_section(LE, row, index).map_err(damaged)?,
        ) {
            (elf::SHN_UNDEF, _) => return Ok(Some(SymbolValue::Undefined)),
            (elf::SHN_ABS, _) => return Ok(Some(SymbolValue::Absolute(value))),
            (elf::SHN_COMMON, _) => {
                return Err(ElfError::Unsupported(format!("the common symbol `{name}`")));
            }
            (_, section) => section.and_then(|section| self.indices.get(section.0)),
        };
        let section =
            section.ok_or_else(|| damaged(format!("the section of `{name}` does not exist")))?;
        Ok(section.map(|section| SymbolValue::InSection {
            section,
            offset: value.wrapping_sub(self.addresses[section].0),
        }))
    }

    fn relocations(&mut self, targets: &[Option<RelocationTarget>]) -> Result<(), ElfError> {
        for header in self.table.iter() {
            let Some((rows, _)) = header.rela(LE, self.bytes).map_err(damaged)? else {
                continue;
            };
            self.spend(size_of_val(rows))?;
            let index = self
                .indices
                .get(header.sh_info(LE) as usize)
                .copied()
                .flatten();
            let index = index
                .ok_or_else(|| damaged("relocations apply to a section that does not exist"))?;
            let section = &mut self.contents.sections[index];
            for row in rows {
                let (offset, number) = (row.r_offset(LE), row.r_type(LE));
                let fault = |what| {
                    damaged(format!(
                        "the relocation at {}+{offset:#x} {what}",
                        section.name
                    ))
                };
                let kind = RelocationKind::from_number(number).ok_or_else(|| {
                    ElfError::Unsupported(format!("the relocation type {number}"))
                })?;
                let target = targets
                    .get(row.r_sym(LE) as usize)
                    .copied()
                    .flatten()
                    .ok_or_else(|| fault("has no symbol"))?;
                if u64::from(offset) + kind.size as u64 > section.bytes.len() as u64
                    || section.kind == SectionKind::Zeroed
                {
                    return Err(fault("lies outside the section's contents"));
                }
                section.relocations.push(Relocation {
                    offset,
                    kind,
                    target,
                    addend: Rela::r_addend(row, LE),
                });
            }
        }
        Ok(())
    }
}

/// What a section holds, unless it is one of ELF's own tables.
fn kind(header: &elf::SectionHeader32<LE>) -> Result<Option<SectionKind>, ElfError> {
    let has = |flag| header.sh_flags(LE) & flag != 0;
    Ok(Some(match header.sh_type(LE) {
        elf::SHT_REL => {
            return Err(ElfError::Unsupported(
                "relocations without addends".to_owned(),
            ));
        }
        elf::SHT_NULL
        | elf::SHT_SYMTAB
        | elf::SHT_SYMTAB_SHNDX
        | elf::SHT_STRTAB
        | elf::SHT_RELA
        | elf::SHT_GROUP => return Ok(None),
        _ if !has(elf::SHF_ALLOC) => SectionKind::Metadata,
        elf::SHT_NOBITS => SectionKind::Zeroed,
        _ if has(elf::SHF_EXECINSTR) => SectionKind::Code,
        _ if has(elf::SHF_WRITE) => SectionKind::Data,
        _ => SectionKind::ReadOnly,
    }))
}

fn symbol(name: String, row: &elf::Sym32<LE>, value: SymbolValue) -> Symbol {
    let binding = match row.st_bind() {
        elf::STB_LOCAL => Binding::Local,
        elf::STB_WEAK => Binding::Weak,
        _ => Binding::Global,
    };
    let kind = match row.st_type() {
        elf::STT_FUNC => SymbolKind::Function,
        elf::STT_OBJECT => SymbolKind::Object,
        _ => SymbolKind::Unspecified,
    };
    Symbol {
        name,
        binding,
        kind,
        value,
        size: row.st_size(LE),
    }
}

/// Keeps the loaded sections of an executable, in order of address.
pub(super) fn image(mut contents: Object, placement: &Placement) -> Result<Image, ElfError> {
    let mut indices = vec![None; contents.sections.len()];
    let all = std::mem::take(&mut contents.sections)
        .into_iter()
        .enumerate();
    let mut loaded: Vec<_> = all
        .filter(|(_, section)| section.kind.is_loaded())
        .collect();
    loaded.sort_by_key(|(index, section)| (placement.addresses[*index], !section.bytes.is_empty()));
    let memory = contents.target.memory();
    let (mut addresses, mut free) = (Vec::new(), memory.start);
    for (index, section) in loaded {
        let (address, name) = (placement.addresses[index], &section.name);
        if address < memory.start
            || u64::from(address.0) + section.bytes.len() as u64 > memory.end.0.into()
        {
            return Err(damaged(format!(
                "the section {name} at {address} lies outside the memory of {}",
                contents.target
            )));
        }
        if address < free {
            return Err(damaged(format!(
                "the section {name} at {address} overlaps the one before it"
            )));
        }
        free = address + section.bytes.len() as u32;
        indices[index] = Some(addresses.len());
        addresses.push(address);
        contents.sections.push(section);
    }
    contents
        .symbols
        .retain_mut(|symbol| match &mut symbol.value {
            SymbolValue::InSection { section, .. } => {
                indices[*section].map(|index| *section = index).is_some()
            }
            _ => true,
        });
    Ok(Image::new(contents, addresses, placement.entry))
}

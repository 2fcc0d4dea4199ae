//! Writes an ELF file: the headers, the contents, the symbols, the relocations, the section table.

use object::write::StringId;
use object::write::elf::{
    FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer,
};
use object::{Endianness, elf};

use super::{MACHINE, TARGET_FLAGS};
use crate::image::{Image, Segment};
use crate::object::c_string;
use crate::object::{
    Binding, Object, RelocationTarget, Section, SectionKind, Symbol, SymbolKind, SymbolValue,
};

/// The file for `contents` followed by `appendix`. With an `image`, it is an executable.
pub(super) fn write(contents: &Object, appendix: &[Section], image: Option<&Image>) -> Vec<u8> {
    let sections: Vec<_> = contents.sections.iter().chain(appendix).collect();
    let (symbols, numbers) = symbol_table(
        contents,
        if image.is_some() { 0 } else { sections.len() },
        image,
    );
    let rela_names: Vec<_> = sections
        .iter()
        .map(|section| c_string(&format!(".rela{}", section.name)))
        .collect();
    let file = File {
        contents,
        image,
        sections,
        symbols,
        numbers,
        rela_names,
    };
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, false, &mut bytes);
    let plan = file.reserve(&mut writer);
    file.write_contents(&mut writer, &plan);
    file.write_tables(&mut writer, &plan);
    file.write_section_headers(&mut writer, &plan);
    bytes
}

struct File<'a> {
    contents: &'a Object,
    image: Option<&'a Image>,
    sections: Vec<&'a Section>,
    symbols: Vec<Entry>,
    /// The ELF number of each of the object's symbols.
    numbers: Vec<u32>,
    /// The name of each section, after `.rela`.
    rela_names: Vec<Vec<u8>>,
}

/// A row of the symbol table.
struct Entry {
    name: Vec<u8>,
    symbol: Sym,
}

/// Where everything goes in the file.
#[derive(Default)]
struct Plan {
    segments: Vec<usize>,
    sections: Vec<(StringId, usize)>,
    /// The section that each applies to, its name and its offset.
    relocations: Vec<(usize, StringId, usize)>,
    symbol_names: Vec<Option<StringId>>,
}

/// The symbols of the file and of the sections precede those of the object.
const FIRST_SECTION_SYMBOL: usize = 2;

fn section_index(section: usize) -> SectionIndex {
    SectionIndex(section as u32 + 1)
}

impl<'a> File<'a> {
    fn segments(&self) -> &'a [Segment] {
        self.image.map_or(&[], Image::segments)
    }

    fn address(&self, section: usize) -> Option<u32> {
        Some(self.image?.addresses.get(section)?.0)
    }

    /// Whether the section's bytes are written on their own, and not as part of a segment.
    fn stands_alone(&self, section: usize) -> bool {
        self.address(section).is_none() && self.sections[section].kind != SectionKind::Zeroed
    }

    fn reserve(&'a self, writer: &mut Writer<'a>) -> Plan {
        let mut plan = Plan::default();
        writer.reserve_file_header();
        writer.reserve_program_headers(self.segments().len() as u32);
        plan.segments = self
            .segments()
            .iter()
            .map(|segment| writer.reserve(segment.bytes.len(), 4))
            .collect();
        for (index, (section, name)) in self.sections.iter().zip(&self.rela_names).enumerate() {
            writer.reserve_section_index();
            let in_segment = self.address(index).and_then(|address| {
                let at = self
                    .segments()
                    .partition_point(|segment| segment.address.0 <= address)
                    .checked_sub(1)?;
                let segment = &self.segments()[at];
                Some(
                    plan.segments[at]
                        + segment
                            .bytes
                            .len()
                            .min((address - segment.address.0) as usize),
                )
            });
            let size = if self.stands_alone(index) {
                section.bytes.len()
            } else {
                0
            };
            let offset = in_segment.unwrap_or_else(|| {
                writer.reserve(size, if self.stands_alone(index) { 4 } else { 1 })
            });
            plan.sections
                .push((writer.add_section_name(&name[".rela".len()..]), offset));
        }
        for Entry { name, symbol } in &self.symbols {
            writer.reserve_symbol_index(symbol.section);
            plan.symbol_names
                .push((!name.is_empty()).then(|| writer.add_string(name)));
        }
        writer.reserve_symtab();
        writer.reserve_symtab_shndx();
        writer.require_strtab();
        writer.reserve_strtab();
        for (index, section) in self
            .sections
            .iter()
            .enumerate()
            .filter(|(_, section)| !section.relocations.is_empty())
        {
            writer.reserve_section_index();
            let name = writer.add_section_name(&self.rela_names[index]);
            plan.relocations.push((
                index,
                name,
                writer.reserve_relocations(section.relocations.len(), true),
            ));
        }
        writer.reserve_symtab_section_index();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
        }
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
        plan
    }

    fn write_contents(&self, writer: &mut Writer, plan: &Plan) {
        let flags = TARGET_FLAGS
            .iter()
            .find(|row| row.0 == self.contents.target);
        let header = FileHeader {
            os_abi: elf::ELFOSABI_STANDALONE,
            abi_version: 0,
            e_type: if self.image.is_some() {
                elf::ET_EXEC
            } else {
                elf::ET_REL
            },
            e_machine: MACHINE,
            e_entry: self
                .image
                .and_then(Image::entry)
                .map_or(0, |entry| entry.0.into()),
            e_flags: flags.expect("every target has flags").1.into(),
        };
        writer
            .write_file_header(&header)
            .expect("a vector can grow");
        writer.write_align_program_headers();
        for (segment, &offset) in self.segments().iter().zip(&plan.segments) {
            writer.write_program_header(&ProgramHeader {
                p_type: elf::PT_LOAD,
                p_flags: elf::PF_R
                    | if segment.is_code {
                        elf::PF_X
                    } else {
                        elf::PF_W
                    },
                p_offset: offset as u64,
                p_vaddr: segment.address.0.into(),
                p_paddr: segment.address.0.into(),
                p_filesz: segment.bytes.len() as u64,
                p_memsz: segment.bytes.len() as u64,
                p_align: if segment.address.0.is_multiple_of(4) {
                    4
                } else {
                    1
                },
            });
        }
        let alone = self
            .sections
            .iter()
            .enumerate()
            .filter(|&(index, _)| self.stands_alone(index));
        for bytes in self
            .segments()
            .iter()
            .map(|segment| &segment.bytes)
            .chain(alone.map(|(_, section)| &section.bytes))
        {
            writer.write_align(4);
            writer.write(bytes);
        }
    }

    fn write_tables(&self, writer: &mut Writer, plan: &Plan) {
        writer.write_null_symbol();
        for (entry, &name) in self.symbols.iter().zip(&plan.symbol_names) {
            writer.write_symbol(&Sym {
                name,
                ..entry.symbol
            });
        }
        writer.write_symtab_shndx();
        writer.write_strtab();
        for &(section, ..) in &plan.relocations {
            writer.write_align_relocation();
            for relocation in &self.sections[section].relocations {
                let r_sym = match relocation.target {
                    RelocationTarget::Absolute => 0,
                    RelocationTarget::Section(index) => (FIRST_SECTION_SYMBOL + index) as u32,
                    RelocationTarget::Symbol(index) => self.numbers[index],
                };
                let (r_offset, r_addend) = (relocation.offset.into(), relocation.addend.into());
                writer.write_relocation(
                    true,
                    &Rel {
                        r_offset,
                        r_sym,
                        r_type: relocation.kind.number,
                        r_addend,
                    },
                );
            }
        }
        writer.write_shstrtab();
    }

    fn write_section_headers(&self, writer: &mut Writer, plan: &Plan) {
        writer.write_null_section_header();
        for (index, (section, &(name, offset))) in
            self.sections.iter().zip(&plan.sections).enumerate()
        {
            let flags = match section.kind {
                SectionKind::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
                SectionKind::ReadOnly => elf::SHF_ALLOC,
                SectionKind::Data | SectionKind::Zeroed => elf::SHF_ALLOC | elf::SHF_WRITE,
                SectionKind::Metadata => 0,
            };
            writer.write_section_header(&SectionHeader {
                name: Some(name),
                sh_type: if section.kind == SectionKind::Zeroed {
                    elf::SHT_NOBITS
                } else {
                    elf::SHT_PROGBITS
                },
                sh_flags: flags.into(),
                sh_addr: self.address(index).unwrap_or(0).into(),
                sh_offset: offset as u64,
                sh_size: section.bytes.len() as u64,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: section.align.into(),
                sh_entsize: 0,
            });
        }
        let table = writer.symtab_index();
        for &(section, name, offset) in &plan.relocations {
            let count = self.sections[section].relocations.len();
            writer.write_relocation_section_header(
                name,
                section_index(section),
                table,
                offset,
                count,
                true,
            );
        }
        let locals = self
            .symbols
            .iter()
            .filter(|entry| entry.symbol.st_info >> 4 == elf::STB_LOCAL)
            .count();
        writer.write_symtab_section_header(locals as u32 + 1);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

/// The rows after the null one, locals first, and the number that each symbol gets.
fn symbol_table(
    contents: &Object,
    section_symbols: usize,
    image: Option<&Image>,
) -> (Vec<Entry>, Vec<u32>) {
    let blank = Sym {
        name: None,
        section: None,
        st_info: 0,
        st_other: 0,
        st_shndx: 0,
        st_value: 0,
        st_size: 0,
    };
    let file = Sym {
        st_info: elf::STT_FILE,
        st_shndx: elf::SHN_ABS,
        ..blank
    };
    let mut entries = vec![Entry {
        name: c_string(&contents.name),
        symbol: file,
    }];
    entries.extend((0..section_symbols).map(|index| Entry {
        name: Vec::new(),
        symbol: Sym {
            st_info: elf::STT_SECTION,
            section: Some(section_index(index)),
            ..blank
        },
    }));
    let mut numbers = vec![0; contents.symbols.len()];
    let mut ordered: Vec<_> = contents.symbols.iter().enumerate().collect();
    ordered.sort_by_key(|(_, symbol)| symbol.binding != Binding::Local);
    for (index, symbol) in ordered {
        let (section, st_shndx, value) = match symbol.value {
            SymbolValue::Undefined => (None, elf::SHN_UNDEF, 0),
            SymbolValue::Absolute(value) => (None, elf::SHN_ABS, value),
            SymbolValue::InSection { section, offset } => (
                Some(section_index(section)),
                0,
                image.map_or(offset, |image| (image.addresses[section] + offset).0),
            ),
        };
        let row = Sym {
            section,
            st_shndx,
            st_info: info(symbol),
            st_value: value.into(),
            st_size: symbol.size.into(),
            ..blank
        };
        entries.push(Entry {
            name: c_string(&symbol.name),
            symbol: row,
        });
        numbers[index] = entries.len() as u32;
    }
    (entries, numbers)
}

fn info(symbol: &Symbol) -> u8 {
    let binding = match symbol.binding {
        Binding::Local => elf::STB_LOCAL,
        Binding::Global => elf::STB_GLOBAL,
        Binding::Weak => elf::STB_WEAK,
    };
    let kind = match symbol.kind {
        SymbolKind::Unspecified => elf::STT_NOTYPE,
        SymbolKind::Function => elf::STT_FUNC,
        SymbolKind::Object => elf::STT_OBJECT,
    };
    binding << 4 | kind
}

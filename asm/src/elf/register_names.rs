//! The section that records the names of registers: strings of tab-separated fields.

use ipu_isa::RegisterGroup;

use super::ElfError;
use crate::object::{RegisterName, Section, SectionKind};

pub(super) const SECTION: &str = ".ipu.registers";

pub(super) fn encode(sections: &[Section]) -> Option<Section> {
    let mut table = Section::new(SECTION, SectionKind::Metadata);
    for (index, section) in sections.iter().enumerate() {
        for known in &section.register_names {
            let RegisterName {
                name,
                registers,
                first,
                last,
            } = known;
            let record = format!("{index}\t{first}\t{last}\t{registers}\t{name}\0");
            table.bytes.extend(record.bytes());
        }
    }
    (!table.bytes.is_empty()).then_some(table)
}

/// Gives each section its names, if one of the sections is the table of them.
pub(super) fn decode(sections: &mut [Section]) -> Result<(), ElfError> {
    let Some(table) = sections.iter().rfind(|section| section.name == SECTION) else {
        return Ok(());
    };
    let text = String::from_utf8_lossy(&table.bytes).into_owned();
    for (index, record) in text.split_terminator('\0').enumerate() {
        let damaged = || ElfError::Damaged(format!("record {index} of {SECTION} makes no sense"));
        add_record(sections, record).ok_or_else(damaged)?;
    }
    Ok(())
}

fn add_record(sections: &mut [Section], record: &str) -> Option<()> {
    let mut fields = record.split('\t');
    let mut number = || fields.next()?.parse::<u32>().ok();
    let (section, first, last) = (number()?, number()?, number()?);
    let registers = RegisterGroup::from_name(fields.next()?.strip_prefix('$')?)?;
    let name = fields.next()?.to_owned();
    let names = &mut sections.get_mut(section as usize)?.register_names;
    names.push(RegisterName {
        name,
        registers,
        first,
        last,
    });
    Some(())
}

//! The record of where a link put each section, and of what it dropped.

use std::fmt;

use ipu_isa::Address;

use super::SectionId;
use super::layout::Layout;
use crate::object::{Object, SymbolValue};

/// Every loadable section of a link. It displays as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkMap {
    /// The kept sections in order of address, then the dropped ones in input order.
    pub sections: Vec<MappedSection>,
}

/// One row of a [`LinkMap`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MappedSection {
    /// The section's name.
    pub name: String,
    /// The name of the object that it came from.
    pub object: String,
    /// Where it went, unless it was dropped.
    pub address: Option<Address>,
    /// In bytes.
    pub size: usize,
    /// Its global symbols, each with its offset, in order of offset.
    pub symbols: Vec<(u32, String)>,
}

impl LinkMap {
    pub(super) fn new(objects: &[Object], layout: &Layout) -> Self {
        let mut symbols: Vec<_> = objects
            .iter()
            .map(|object| vec![Vec::new(); object.sections.len()])
            .collect();
        for (object, by_section) in objects.iter().zip(&mut symbols) {
            for symbol in object.symbols.iter().filter(|symbol| symbol.is_exported()) {
                if let SymbolValue::InSection { section, offset } = symbol.value {
                    by_section[section].push((offset, symbol.name.clone()));
                }
            }
        }
        let row = |id: SectionId| {
            let mut symbols = std::mem::take(&mut symbols[id.object][id.section]);
            symbols.sort();
            MappedSection {
                name: id.get(objects).name.clone(),
                object: objects[id.object].name.clone(),
                address: layout.address(id),
                size: id.get(objects).bytes.len(),
                symbols,
            }
        };
        let mut sections: Vec<_> = SectionId::loaded(objects).map(row).collect();
        sections.retain(|section| section.size > 0 || !section.symbols.is_empty());
        sections.sort_by_key(|section| (section.address.is_none(), section.address));
        Self { sections }
    }
}

impl fmt::Display for LinkMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Address    Size  Section and symbols")?;
        for MappedSection {
            name,
            object,
            address,
            size,
            symbols,
        } in &self.sections
        {
            let Some(address) = address else {
                writeln!(f, "dropped {size:7}  {name} ({object})")?;
                continue;
            };
            writeln!(f, "{address} {size:7}  {name} ({object})")?;
            for (offset, symbol) in symbols {
                writeln!(f, "{}            {symbol}", *address + *offset)?;
            }
        }
        Ok(())
    }
}

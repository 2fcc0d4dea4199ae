//! A linked image: bytes at tile addresses, with the symbols and source lines behind them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use ipu_isa::{Address, Target};

use crate::debug::Parsed;
use crate::link::StackUse;
use crate::object::InlineStatement;
use crate::object::{Binding, Object, RegisterName, SectionKind, SourceLine, SymbolValue};

/// Code and data with every address settled, ready to copy into any number of tiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Has only loaded sections, in order of address, and no relocations.
    pub(crate) contents: Object,
    /// Where each of those sections starts.
    pub(crate) addresses: Vec<Address>,
    entry: Option<Address>,
    segments: Vec<Segment>,
    /// In order of address.
    symbols: Vec<ImageSymbol>,
    /// What [`Self::with_stacks`] fills in.
    pub(crate) stack_uses: Vec<StackUse>,
    pub(crate) parsed: Parsed,
}

/// A run of bytes to copy into tile memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Segment {
    /// Where the first byte goes.
    pub address: Address,
    /// The contents, zeroed variables included.
    pub bytes: Vec<u8>,
    /// Whether it holds instructions.
    pub is_code: bool,
}

impl Segment {
    /// The addresses that it covers.
    pub fn range(&self) -> Range<Address> {
        self.address..self.address + self.bytes.len() as u32
    }
}

/// A name with its final address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageSymbol {
    /// The name.
    pub name: String,
    /// Its address or, for an absolute symbol, its value.
    pub address: Address,
    /// What `.size` says, or 0.
    pub size: u32,
    /// Whether every object could refer to it.
    pub is_global: bool,
    /// Whether it is a number and not a place in a section.
    pub is_absolute: bool,
}

impl Image {
    /// The sections must lie in tile memory, in order of address, without overlap.
    pub(crate) fn new(contents: Object, addresses: Vec<Address>, entry: Option<Address>) -> Self {
        let mut symbols = Vec::new();
        for symbol in &contents.symbols {
            let address = match symbol.value {
                SymbolValue::Undefined => continue,
                SymbolValue::Absolute(value) => Address(value),
                SymbolValue::InSection { section, offset } => addresses[section] + offset,
            };
            symbols.push(ImageSymbol {
                name: symbol.name.clone(),
                address,
                size: symbol.size,
                is_global: symbol.binding != Binding::Local,
                is_absolute: matches!(symbol.value, SymbolValue::Absolute(_)),
            });
        }
        symbols.sort_by_key(|symbol| (symbol.address, symbol.is_global));
        let segments = segments(&contents, &addresses);
        Self {
            contents,
            addresses,
            entry,
            segments,
            symbols,
            stack_uses: Vec::new(),
            parsed: Parsed::default(),
        }
    }

    /// The chip that the image is for.
    pub fn target(&self) -> Target {
        self.contents.target
    }

    /// The address of the first entry that the linker was given.
    pub fn entry(&self) -> Option<Address> {
        self.entry
    }

    /// What to copy into a tile, in order of address.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// The address after the last byte. Memory from here on is free.
    pub fn end(&self) -> Address {
        let last = self.segments.last();
        last.map_or(self.target().memory().start, |segment| segment.range().end)
    }

    /// All symbols, in order of address.
    pub fn symbols(&self) -> &[ImageSymbol] {
        &self.symbols
    }

    /// The global symbol of this name, or else the lowest local one.
    pub fn symbol(&self, name: &str) -> Option<&ImageSymbol> {
        let named = self.symbols.iter().filter(|symbol| symbol.name == name);
        named.min_by_key(|symbol| !symbol.is_global)
    }

    /// The last label at or before `address` in the section that holds it.
    pub fn symbol_at(&self, address: Address) -> Option<&ImageSymbol> {
        let start = self.addresses[self.section_at(address)?];
        let after = self
            .symbols
            .partition_point(|symbol| symbol.address <= address);
        let before = self.symbols[..after].iter().rev();
        before
            .take_while(|symbol| symbol.address >= start)
            .find(|symbol| !symbol.is_absolute)
    }

    /// Gives every source file the path that `rename` returns. It is asked once about each.
    pub fn rename_source_files(&mut self, mut rename: impl FnMut(&str) -> String) {
        let mut names = HashMap::<Arc<str>, Arc<str>>::new();
        let sections = self.contents.sections.iter_mut();
        for row in sections.flat_map(|section| &mut section.lines) {
            let mut next = row.source.as_mut();
            while let Some(line) = next {
                let name = names.entry(line.file.clone());
                line.file = name.or_insert_with_key(|old| rename(old).into()).clone();
                next = (line.expansion.as_mut()).map(|step| &mut Arc::make_mut(step).at);
            }
        }
    }

    /// The source line that made the byte at `address`.
    pub fn line_at(&self, address: Address) -> Option<&SourceLine> {
        let section = self.section_at(address)?;
        self.contents.sections[section].line_at(address.0 - self.addresses[section].0)
    }

    /// The addresses of the section that holds `address`, and the names that its source gives to
    /// registers, in order of first use.
    pub fn section_around(&self, address: Address) -> Option<(Range<Address>, &[RegisterName])> {
        let index = self.section_at(address)?;
        let (start, section) = (self.addresses[index], &self.contents.sections[index]);
        Some((
            start..start + section.bytes.len() as u32,
            &section.register_names,
        ))
    }

    /// Whether it holds a built-in runtime routine whose cycles a run may count.
    pub fn has_stand_ins(&self) -> bool {
        let sections = self.contents.sections.iter();
        let mut firsts = sections.filter_map(|section| section.line_at(0));
        firsts.any(|line| crate::routines::takes_cycles(&line.file))
    }

    /// The inline `asm` statements whose code the image holds.
    pub fn statements(&self) -> &[InlineStatement] {
        self.contents.statements()
    }

    pub(crate) fn section_at(&self, address: Address) -> Option<usize> {
        let index = self
            .addresses
            .partition_point(|&start| start <= address)
            .checked_sub(1)?;
        let offset = address.0 - self.addresses[index].0;
        ((offset as usize) < self.contents.sections[index].bytes.len()).then_some(index)
    }
}

/// Joins sections of one kind that only alignment keeps apart.
fn segments(contents: &Object, addresses: &[Address]) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    for (section, &address) in contents.sections.iter().zip(addresses) {
        let is_code = section.kind == SectionKind::Code;
        match segments.last_mut() {
            _ if section.bytes.is_empty() => {}
            Some(last)
                if last.is_code == is_code && address.0 - last.range().end.0 < section.align =>
            {
                last.bytes.resize((address.0 - last.address.0) as usize, 0);
                last.bytes.extend_from_slice(&section.bytes);
            }
            _ => segments.push(Segment {
                address,
                bytes: section.bytes.clone(),
                is_code,
            }),
        }
    }
    segments
}

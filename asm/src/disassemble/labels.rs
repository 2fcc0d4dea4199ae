//! A distinct name for every section, symbol and place that the text refers to.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use ipu_isa::{Address, Instruction};

use super::code;
use crate::image::Image;
use crate::object::{
    Binding, Object, Relocation, RelocationTarget, SectionKind, SymbolKind, SymbolValue,
};

/// Stands for 0 in a relocation that has no symbol.
const ZERO: &str = ".Lzero";

/// A section's index, and an offset into it.
pub(crate) type Place = (usize, u32);

pub(super) struct Labels<'a> {
    contents: &'a Object,
    sections: Vec<String>,
    symbols: Vec<String>,
    /// The names at each place, with the index of each one's symbol if it has one.
    places: BTreeMap<Place, Vec<(String, Option<usize>)>>,
}

/// Hands out names, each once.
#[derive(Default)]
struct Namer {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Namer {
    fn take(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let count = self.repeats.entry(wanted.to_owned()).or_default();
            *count += 1;
            name = format!("{wanted}.{count}");
        }
        name
    }
}

/// The name as source, in quotes unless it is a plain one.
fn written(name: String) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit() && c != '$')
        && name != "."
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
    if is_plain {
        return name;
    }
    format!(
        "\"{}\"",
        name.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace(char::is_control, "?")
    )
}

impl<'a> Labels<'a> {
    pub(super) fn new(contents: &'a Object, image: Option<&Image>) -> Self {
        let mut namer = Namer::default();
        let sections = contents
            .sections
            .iter()
            .map(|section| written(namer.take(&section.name)))
            .collect();
        let mut labels = Self {
            contents,
            sections,
            symbols: vec![String::new(); contents.symbols.len()],
            places: BTreeMap::new(),
        };

        // Globals go first: they keep their names, and references prefer them.
        let mut namer = Namer::default();
        namer.take(ZERO);
        let mut ordered: Vec<_> = contents.symbols.iter().enumerate().collect();
        ordered.sort_by_key(|(_, symbol)| symbol.binding == Binding::Local);
        for (index, symbol) in ordered {
            labels.symbols[index] = written(namer.take(&symbol.name));
            if let SymbolValue::InSection { section, offset } = symbol.value {
                labels
                    .places
                    .entry((section, offset))
                    .or_default()
                    .push((labels.symbols[index].clone(), Some(index)));
            }
        }
        let mut referred = image.map_or_else(|| relocation_targets(contents), branch_targets);
        referred.sort_unstable();
        referred.dedup();
        referred.retain(|place| !labels.places.contains_key(place));
        for (number, place) in referred.into_iter().enumerate() {
            labels
                .places
                .insert(place, vec![(namer.take(&format!(".L{number}")), None)]);
        }
        labels
    }

    pub(super) fn section(&self, index: usize) -> &str {
        &self.sections[index]
    }

    pub(super) fn at(&self, place: Place) -> Option<&str> {
        Some(&self.places.get(&place)?.first()?.0)
    }

    /// The offset of the first label after `offset`.
    pub(super) fn next_after(&self, section: usize, offset: u32) -> Option<u32> {
        let (&(found, next), _) = self
            .places
            .range((section, offset.checked_add(1)?)..)
            .next()?;
        (found == section).then_some(next)
    }

    /// The lines that define the labels in `offsets`, for an assembler that has reached its start.
    pub(super) fn definitions(&self, section: usize, offsets: Range<u64>) -> Vec<String> {
        let from = self
            .places
            .range((section, offsets.start as u32)..=(section, u32::MAX));
        let mut lines = Vec::new();
        for (&(_, offset), names) in from.take_while(|(place, _)| offsets.contains(&place.1.into()))
        {
            for (name, symbol) in names {
                lines.extend(symbol.iter().flat_map(|&index| self.attributes(index)));
                lines.push(match u64::from(offset) - offsets.start {
                    0 => format!("{name}:"),
                    ahead => format!(".set {name}, . + {ahead}"),
                });
            }
        }
        lines
    }

    fn attributes(&self, index: usize) -> impl Iterator<Item = String> {
        let (symbol, name) = (&self.contents.symbols[index], &self.symbols[index]);
        let binding = match symbol.binding {
            Binding::Local => None,
            Binding::Global => Some(format!(".globl {name}")),
            Binding::Weak => Some(format!(".weak {name}")),
        };
        let kind = match symbol.kind {
            SymbolKind::Unspecified => None,
            SymbolKind::Function => Some(format!(".type {name}, @function")),
            SymbolKind::Object => Some(format!(".type {name}, @object")),
        };
        let size = (symbol.size > 0).then(|| format!(".size {name}, {}", symbol.size));
        [binding, kind, size].into_iter().flatten()
    }

    /// Declares the symbols outside any section. These come last, since a constant that is already
    /// known would change the meaning of a branch.
    pub(super) fn closing_directives(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, symbol) in self.contents.symbols.iter().enumerate() {
            if !matches!(symbol.value, SymbolValue::InSection { .. }) {
                lines.extend(self.attributes(index));
            }
            if let SymbolValue::Absolute(value) = symbol.value {
                lines.push(format!(".set {}, {value:#x}", self.symbols[index]));
            }
        }
        let mut relocations = self
            .contents
            .sections
            .iter()
            .flat_map(|section| &section.relocations);
        if relocations.any(|relocation| relocation.target == RelocationTarget::Absolute) {
            lines.push(format!(".set {ZERO}, 0"));
        }
        lines
    }

    /// What a relocation refers to, such as `table + 8`.
    pub(super) fn expression(&self, relocation: &Relocation) -> String {
        let addend = i64::from(relocation.addend);
        let (name, addend) = match relocation.target {
            RelocationTarget::Absolute => (ZERO, addend),
            RelocationTarget::Symbol(index) => (self.symbols[index].as_str(), addend),
            RelocationTarget::Section(section) => {
                let place = nearest(self.contents, section, relocation.addend);
                (
                    self.at(place).expect("every target has a label"),
                    addend - i64::from(place.1),
                )
            }
        };
        match addend {
            0 => name.to_owned(),
            1.. => format!("{name} + {addend}"),
            _ => format!("{name} - {}", -addend),
        }
    }
}

/// The place in a section that is nearest to `addend`. In code, it is the start of a word.
fn nearest(contents: &Object, index: usize, addend: i32) -> Place {
    let section = &contents.sections[index];
    let offset = addend
        .max(0)
        .cast_unsigned()
        .min(section.bytes.len() as u32);
    (
        index,
        if section.kind == SectionKind::Code {
            offset & !3
        } else {
            offset
        },
    )
}

fn relocation_targets(contents: &Object) -> Vec<Place> {
    let relocations = contents
        .sections
        .iter()
        .flat_map(|section| &section.relocations);
    let target = |relocation: &Relocation| match relocation.target {
        RelocationTarget::Section(section) => Some(nearest(contents, section, relocation.addend)),
        _ => None,
    };
    relocations.filter_map(target).collect()
}

fn branch_targets(image: &Image) -> Vec<Place> {
    let code = image
        .contents
        .sections
        .iter()
        .filter(|section| section.kind == SectionKind::Code);
    let words = code.flat_map(|section| section.bytes.as_chunks().0);
    let instructions = words.filter_map(|&word| Instruction::decode(u32::from_le_bytes(word)));
    instructions
        .filter_map(|instruction| place_in(image, code::branch_target(instruction)?.1))
        .collect()
}

pub(crate) fn place_in(image: &Image, address: Address) -> Option<Place> {
    let section = image.section_at(address)?;
    Some((section, address.0 - image.addresses[section].0))
}

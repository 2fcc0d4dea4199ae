//! The instructions of an object or an image in order, with the targets of their branches.

use std::sync::Arc;

use ipu_isa::{Instruction, Lane, MainOp, Op};

use crate::disassemble::code::{branch_target, is_co_issued};
use crate::disassemble::labels::{Place, place_in};
use crate::image::Image;
use crate::object::{
    Binding, Object, Relocation, RelocationTarget, SectionKind, SourceLine, SymbolKind, SymbolValue,
};

/// An instruction and the line that made it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Half {
    /// An operand that the linker has yet to fill in is zero.
    pub instruction: Instruction,
    /// Its line.
    pub source: Option<SourceLine>,
}

/// A lone instruction, a bundle, or a word of a code section that is neither.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeItem {
    /// The name of its section.
    pub section: Arc<str>,
    /// Its address in an image, or its offset in an object's section.
    pub address: u32,
    /// Whether linking leaves its address as it is, modulo 8.
    pub keeps_alignment: bool,
    /// Its instruction of the main lane.
    pub main: Option<Half>,
    /// That of the aux lane.
    pub aux: Option<Half>,
    /// The index of the item that it branches to or calls, if that is known and among these.
    pub target: Option<usize>,
    /// Whether code may come here other than by those targets: it is exported or a function, or an object takes its address.
    pub is_entry: bool,
    /// Whether it ends its section.
    pub is_last: bool,
}

impl CodeItem {
    /// Its instructions: none, one or two.
    pub fn halves(&self) -> impl Iterator<Item = &Half> {
        self.main.iter().chain(&self.aux)
    }

    /// Whether it has two.
    pub fn is_bundle(&self) -> bool {
        self.main.is_some() && self.aux.is_some()
    }

    /// The operation of its main lane.
    pub fn main_op(&self) -> Option<MainOp> {
        match self.main.as_ref()?.instruction.form().op() {
            Op::Main(op) => Some(op),
            Op::Aux(_) => None,
        }
    }
}

impl Object {
    /// The items of its code sections.
    pub fn code(&self) -> Vec<CodeItem> {
        code(self, None)
    }

    /// What a relocation refers to, if that is in this object and no other can replace it.
    fn referent(&self, relocation: &Relocation) -> Option<Place> {
        let (section, offset) = match relocation.target {
            RelocationTarget::Section(section) => (section, 0),
            RelocationTarget::Symbol(index) => match &self.symbols[index] {
                symbol if symbol.binding == Binding::Weak => return None,
                symbol => place_of(symbol.value)?,
            },
            RelocationTarget::Absolute => return None,
        };
        Some((section, offset.wrapping_add_signed(relocation.addend)))
    }
}

impl Image {
    /// The items of its code sections.
    pub fn code(&self) -> Vec<CodeItem> {
        code(&self.contents, Some(self))
    }
}

fn place_of(value: SymbolValue) -> Option<Place> {
    match value {
        SymbolValue::InSection { section, offset } => Some((section, offset)),
        _ => None,
    }
}

fn code(object: &Object, image: Option<&Image>) -> Vec<CodeItem> {
    let (mut items, mut places) = (Vec::new(), Vec::<Place>::new());
    let sections = object.sections.iter().enumerate();
    for (index, section) in sections.filter(|(_, section)| section.kind == SectionKind::Code) {
        let (name, start) = (
            Arc::<str>::from(&*section.name),
            image.map_or(0, |it| it.addresses[index].0),
        );
        let (words, mut at) = (section.bytes.as_chunks().0, 0);
        let decode = |at: usize| {
            let word = u32::from_le_bytes(*words.get(at)?);
            let (instruction, source) = (
                Instruction::decode(word)?,
                section.line_at(4 * at as u32).cloned(),
            );
            Some((
                instruction.form().lane(),
                is_co_issued(instruction, word),
                Half {
                    instruction,
                    source,
                },
            ))
        };
        while at < words.len() {
            let (main, aux) = match decode(at) {
                Some((Lane::Main, false, half)) => (Some(half), None),
                Some((Lane::Aux, false, half)) => (None, Some(half)),
                Some((Lane::Main, true, main)) => match decode(at + 1) {
                    Some((Lane::Aux, true, aux)) => (Some(main), Some(aux)),
                    _ => (None, None),
                },
                _ => (None, None),
            };
            let offset = 4 * at as u32;
            at += 1 + usize::from(main.is_some() && aux.is_some());
            places.push((index, offset));
            items.push(CodeItem {
                section: name.clone(),
                address: start + offset,
                keeps_alignment: image.is_some() || section.align >= 8,
                main,
                aux,
                target: None,
                is_entry: false,
                is_last: at == words.len(),
            });
        }
    }
    let find = |place: Option<Place>| places.binary_search(&place?).ok();
    let branch = |item: &CodeItem| Some(branch_target(item.main.as_ref()?.instruction)?.1);
    for (index, section) in object
        .sections
        .iter()
        .enumerate()
        .filter(|(_, it)| it.kind.is_loaded())
    {
        for relocation in &section.relocations {
            let from = find(Some((index, relocation.offset)))
                .filter(|&from| branch(&items[from]).is_some());
            match (from, find(object.referent(relocation))) {
                (Some(from), to) => items[from].target = to,
                (None, Some(to)) => items[to].is_entry = true,
                (None, None) => {}
            }
        }
    }
    if let Some(image) = image {
        for item in &mut items {
            item.target = find(branch(item).and_then(|address| place_in(image, address)));
        }
    }
    for symbol in object
        .symbols
        .iter()
        .filter(|it| it.kind != SymbolKind::Object)
    {
        if let Some(index) = find(place_of(symbol.value)) {
            items[index].is_entry |= symbol.is_exported() || symbol.kind == SymbolKind::Function;
        }
    }
    items
}

//! The DWARF that our compiler writes, which is carried as bytes until a debugger asks for it.
//!
//! The compiler puts it in sections such as `.ipu.debug_info`. In an ELF file it is the start of
//! the standard sections, and [`LENGTHS`] says where the assembler's own unit follows it.

use gimli::SectionId;

use super::SECTIONS;
use crate::object::{Object, Relocation, RelocationKind, RelocationTarget, Section, SectionKind};

/// The section with the length of each part, as words.
pub(crate) const LENGTHS: &str = ".ipu.debug";

/// The address of whatever the linker drops. A range of two zeros would end its list.
pub(crate) const DROPPED: u32 = 1;

/// A part for each of [`SECTIONS`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Compiled(Box<[Part; SECTIONS.len()]>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Part {
    bytes: Vec<u8>,
    /// The words that hold addresses.
    addresses: Vec<Relocation>,
    /// The words that hold offsets. The target of each is the index of a part.
    offsets: Vec<(Relocation, usize)>,
}

fn last_named(object: &Object, name: &str) -> Option<usize> {
    let is_it = |section: &Section| section.name == name && !section.kind.is_loaded();
    object.sections.iter().rposition(is_it)
}

fn store(bytes: &mut [u8], relocation: &Relocation, start: u32) {
    let value = start.wrapping_add_signed(relocation.addend);
    bytes[relocation.offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
}

impl Compiled {
    /// Takes it out of the sections of an assembly, if there is any.
    pub(crate) fn take_from_assembly(object: &mut Object) {
        let sections = SECTIONS.map(|name| last_named(object, &format!(".ipu{name}")));
        if sections.iter().any(Option::is_some) {
            object.compiled = Self::copy(object, sections, |_| usize::MAX);
        }
        for index in sections.into_iter().flatten() {
            let section = &mut object.sections[index];
            (section.bytes, section.relocations) = Default::default();
        }
    }

    /// Copies it from the sections of an ELF file.
    pub(crate) fn from_file(object: &Object) -> Self {
        let Some(index) = last_named(object, LENGTHS) else {
            return Self::default();
        };
        let (lengths, _) = object.sections[index].bytes.as_chunks();
        let length = |part| lengths.get(part).map_or(0, |&it| u32::from_le_bytes(it));
        let sections = SECTIONS.map(|name| last_named(object, name));
        Self::copy(object, sections, |part| length(part) as usize)
    }

    fn copy(
        object: &Object,
        sections: [Option<usize>; SECTIONS.len()],
        length: impl Fn(usize) -> usize,
    ) -> Self {
        Self(Box::new(std::array::from_fn(|index| {
            let mut part = Part::default();
            let Some(section) = sections[index].map(|it| &object.sections[it]) else {
                return part;
            };
            part.bytes = section.bytes[..length(index).min(section.bytes.len())].to_vec();
            for &relocation in &section.relocations {
                if relocation.kind != RelocationKind::ABS_32
                    || relocation.offset as usize + 4 > part.bytes.len()
                {
                    continue;
                }
                store(&mut part.bytes, &relocation, 0);
                match relocation.target {
                    RelocationTarget::Section(to) if !object.sections[to].kind.is_loaded() => {
                        let target = RelocationTarget::Absolute;
                        let to = sections.iter().position(|&it| it == Some(to));
                        part.offsets.extend(to.map(|to| {
                            (
                                Relocation {
                                    target,
                                    ..relocation
                                },
                                to,
                            )
                        }));
                    }
                    _ => part.addresses.push(relocation),
                }
            }
            part
        })))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().all(|part| part.bytes.is_empty())
    }

    pub(crate) fn bytes(&self, section: SectionId) -> &[u8] {
        let index = SECTIONS.iter().position(|&name| name == section.name());
        index.map_or(&[], |index| &self.0[index].bytes)
    }

    /// Appends that of an object to that of an image. `address` gives none for what is dropped.
    pub(crate) fn link(&mut self, other: &Self, address: impl Fn(RelocationTarget) -> Option<u32>) {
        let starts = self.0.each_ref().map(|part| part.bytes.len());
        for ((whole, part), start) in self.0.iter_mut().zip(&*other.0).zip(starts) {
            whole.bytes.extend(&part.bytes);
            let bytes = &mut whole.bytes[start..];
            for (relocation, to) in &part.offsets {
                store(bytes, relocation, starts[*to] as u32);
            }
            for relocation in &part.addresses {
                let dropped = DROPPED.wrapping_sub(relocation.addend.cast_unsigned());
                store(
                    bytes,
                    relocation,
                    address(relocation.target).unwrap_or(dropped),
                );
            }
        }
    }

    /// The relocations of a part, if the first of [`SECTIONS`] has the index `first`.
    pub(super) fn relocations(&self, part: usize, first: usize) -> Vec<Relocation> {
        let part = &self.0[part];
        let offsets = part.offsets.iter().map(|&(relocation, to)| Relocation {
            target: RelocationTarget::Section(first + to),
            ..relocation
        });
        offsets.chain(part.addresses.iter().copied()).collect()
    }

    pub(super) fn lengths(&self) -> Section {
        let lengths = self.0.iter().map(|part| part.bytes.len() as u32);
        Section {
            bytes: lengths.flat_map(u32::to_le_bytes).collect(),
            ..Section::new(LENGTHS, SectionKind::Metadata)
        }
    }
}

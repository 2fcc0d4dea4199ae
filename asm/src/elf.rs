//! Objects and images as `elf32-colossus` files.

mod read;
mod register_names;
mod statements;
mod write;

use ipu_isa::{Address, Target};

use crate::assemble::AssembleError;
use crate::diagnostic::Diagnostic;
use crate::dwarf::{self, Compiled};
use crate::image::Image;
use crate::object::{Object, RelocationTarget, Section, SymbolValue};

/// `EM_GRAPHCORE_IPU`.
const MACHINE: u16 = 248;

/// The low byte of `e_flags` for each target.
const TARGET_FLAGS: [(Target, u8); 3] = [
    (Target::Ipu1, 0x01),
    (Target::Ipu2, 0x02),
    (Target::Ipu21, 0x21),
];

/// Why bytes are not a usable ELF file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ElfError {
    /// They do not start like one.
    #[error("it is not an ELF file")]
    NotElf,
    /// The file is for another processor.
    #[error("it is an ELF file for another processor, not for the IPU")]
    NotIpu,
    /// An object was wanted.
    #[error("it is a linked image, and only objects can be linked")]
    NotAnObject,
    /// An image was wanted.
    #[error("it is an object that has not been linked")]
    NotAnImage,
    /// The file uses a feature that this library lacks.
    #[error("it has {0}, which is not supported")]
    Unsupported(String),
    /// The file is cut short or contradicts itself.
    #[error("the ELF file is damaged: {0}")]
    Damaged(String),
}

/// What an ELF file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binary {
    /// A relocatable object.
    Object(Object),
    /// A linked image.
    Image(Image),
}

impl Binary {
    /// Reads an ELF file of either kind.
    ///
    /// # Errors
    ///
    /// If it is not for the IPU, or is damaged.
    pub fn from_elf(bytes: &[u8]) -> Result<Self, ElfError> {
        let read::File {
            mut contents,
            placement,
        } = read::read(bytes)?;
        let addresses = placement.as_ref().map(|placement| &placement.addresses[..]);
        contents.compiled = Compiled::from_file(&contents);
        dwarf::read(&mut contents, addresses)
            .map_err(|error| ElfError::Damaged(format!("in the line table: {error}")))?;
        if let Some(section) = contents
            .sections
            .iter()
            .rfind(|section| section.name == statements::SECTION)
        {
            contents.statements = statements::decode(&section.bytes)?;
        }
        register_names::decode(&mut contents.sections)?;
        match placement {
            Some(placement) => read::image(contents, &placement).map(Self::Image),
            None => Ok(Self::Object(without_appendix(contents))),
        }
    }

    /// The chip that it is for.
    pub fn target(&self) -> Target {
        match self {
            Self::Object(object) => object.target(),
            Self::Image(image) => image.target(),
        }
    }
}

impl Object {
    /// The object as a relocatable ELF file, with DWARF line tables.
    pub fn to_elf(&self) -> Vec<u8> {
        write::write(self, &appendix(self, None), None)
    }

    /// The object as its file would read back, so that objects in memory and on disk are alike.
    pub(crate) fn through_elf(mut self) -> Result<Self, AssembleError> {
        Compiled::take_from_assembly(&mut self);
        Self::from_elf(&self.to_elf()).map_err(|error| {
            let message = format!(
                "the object for {} does not fit an ELF file: {error}",
                self.name
            );
            AssembleError::Invalid(vec![Diagnostic::error(message)])
        })
    }

    /// Reads a relocatable ELF file.
    ///
    /// # Errors
    ///
    /// If it is not an object for the IPU, or is damaged.
    pub fn from_elf(bytes: &[u8]) -> Result<Self, ElfError> {
        match Binary::from_elf(bytes)? {
            Binary::Object(object) => Ok(object),
            Binary::Image(_) => Err(ElfError::NotAnObject),
        }
    }
}

impl Image {
    /// The image as an executable ELF file, with DWARF line tables.
    pub fn to_elf(&self) -> Vec<u8> {
        write::write(
            &self.contents,
            &appendix(&self.contents, Some(&self.addresses)),
            Some(self),
        )
    }

    /// Reads an executable ELF file.
    ///
    /// # Errors
    ///
    /// If it is not an image for the IPU, is damaged, or lies outside tile memory.
    pub fn from_elf(bytes: &[u8]) -> Result<Self, ElfError> {
        match Binary::from_elf(bytes)? {
            Binary::Image(image) => Ok(image),
            Binary::Object(_) => Err(ElfError::NotAnImage),
        }
    }
}

/// The sections that follow an object's own, to hold its source lines, statements and register names.
fn appendix(contents: &Object, addresses: Option<&[Address]>) -> Vec<Section> {
    let mut sections = dwarf::write(contents, addresses);
    sections.extend(statements::encode(&contents.statements));
    sections.extend(register_names::encode(&contents.sections));
    sections
}

/// Drops the sections of the [`appendix`], unless the rest of the object refers to them.
fn without_appendix(mut object: Object) -> Object {
    let own = object.sections.iter().rposition(|section| {
        let name = &*section.name;
        section.kind.is_loaded()
            || ![statements::SECTION, register_names::SECTION, dwarf::LENGTHS].contains(&name)
                && !dwarf::SECTIONS.contains(&name.strip_prefix(".ipu").unwrap_or(name))
    });
    let count = own.map_or(0, |last| last + 1);
    let mut relocations = object.sections[..count]
        .iter()
        .flat_map(|section| &section.relocations);
    let is_used = relocations.any(|relocation| matches!(relocation.target, RelocationTarget::Section(index) if index >= count))
        || object.symbols.iter().any(|symbol| matches!(symbol.value, SymbolValue::InSection { section, .. } if section >= count));
    if !is_used {
        object.sections.truncate(count);
    }
    object
}

//! A relocatable object: what the assembler makes and the linker takes.

mod register_name;
mod relocation;
mod source_line;
mod statement;

use ipu_isa::Target;

use crate::dwarf::Compiled;
pub use register_name::RegisterName;
pub(crate) use register_name::note_use;
pub(crate) use relocation::{Relocation, RelocationKind, RelocationTarget};
pub use source_line::{Expansion, ExpansionKind, SourceLine};
pub use statement::{InlineOperand, InlineStatement, OperandLocation};

/// One assembled source file: sections of code and data, symbols, relocations and line tables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub(crate) target: Target,
    /// The source file's path, for messages.
    pub(crate) name: String,
    pub(crate) sections: Vec<Section>,
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) statements: Vec<InlineStatement>,
    pub(crate) compiled: Compiled,
}

impl Object {
    /// An object with no sections and no symbols.
    pub(crate) fn new(target: Target, name: impl Into<String>) -> Self {
        Self {
            target,
            name: name.into(),
            sections: Vec::new(),
            symbols: Vec::new(),
            statements: Vec::new(),
            compiled: Compiled::default(),
        }
    }

    /// The chip that the object was assembled for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The bytes of tile memory that the object's code takes.
    pub fn code_size(&self) -> usize {
        self.size_of(|kind| kind == SectionKind::Code)
    }

    /// The bytes of tile memory that the object's data takes.
    pub fn data_size(&self) -> usize {
        self.size_of(|kind| kind.is_loaded() && kind != SectionKind::Code)
    }

    /// The names that the object defines for other objects to use.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        let exported = self.symbols.iter().filter(|symbol| symbol.is_exported());
        exported.map(|symbol| symbol.name.as_str())
    }

    /// The inline `asm` statements that the object was made from, in source order.
    pub fn statements(&self) -> &[InlineStatement] {
        &self.statements
    }

    fn size_of(&self, counts: impl Fn(SectionKind) -> bool) -> usize {
        let sections = self.sections.iter().filter(|section| counts(section.kind));
        sections.map(|section| section.bytes.len()).sum()
    }
}

/// What a section holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SectionKind {
    /// Instructions: flags `"ax"`.
    Code,
    /// Constants: flags `"a"`.
    ReadOnly,
    /// Variables: flags `"aw"`.
    Data,
    /// Variables that start as zero and take no room in the file: `@nobits`.
    Zeroed,
    /// Anything that stays out of tile memory, such as `.stack_sizes`.
    Metadata,
}

impl SectionKind {
    /// Whether the section takes room in tile memory.
    pub(crate) fn is_loaded(self) -> bool {
        self != Self::Metadata
    }
}

/// A run of bytes that the linker places, or drops, as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Section {
    pub(crate) name: String,
    pub(crate) kind: SectionKind,
    /// In bytes; a power of two.
    pub(crate) align: u32,
    /// The contents, with every relocated field zero. All zeros in a [`SectionKind::Zeroed`].
    pub(crate) bytes: Vec<u8>,
    pub(crate) relocations: Vec<Relocation>,
    /// In order of offset. A row holds until the next one, or the end of the section.
    pub(crate) lines: Vec<LineRow>,
    /// In order of first use.
    pub(crate) register_names: Vec<RegisterName>,
}

impl Section {
    /// An empty section, aligned to a word if it is for code.
    pub(crate) fn new(name: impl Into<String>, kind: SectionKind) -> Self {
        Self {
            name: name.into(),
            kind,
            align: if kind == SectionKind::Code { 4 } else { 1 },
            bytes: Vec::new(),
            relocations: Vec::new(),
            lines: Vec::new(),
            register_names: Vec::new(),
        }
    }

    /// The source line that made the byte at `offset`.
    pub(crate) fn line_at(&self, offset: u32) -> Option<&SourceLine> {
        let after = self.lines.partition_point(|row| row.offset <= offset);
        self.lines[after.checked_sub(1)?].source.as_ref()
    }
}

/// The source line that made the bytes from `offset` on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LineRow {
    pub(crate) offset: u32,
    /// `None` for code that a compiler says has no line.
    pub(crate) source: Option<SourceLine>,
}

/// Who can see a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    Local,
    Global,
    /// Gives way to a global definition, and is 0 if nothing defines it.
    Weak,
}

/// What `.type` says of a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SymbolKind {
    Unspecified,
    Function,
    Object,
}

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SymbolValue {
    /// Left to another object.
    Undefined,
    Absolute(u32),
    /// A place in `Object::sections[section]`.
    InSection {
        section: usize,
        offset: u32,
    },
}

/// A named place or number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Symbol {
    pub(crate) name: String,
    pub(crate) binding: Binding,
    pub(crate) kind: SymbolKind,
    pub(crate) value: SymbolValue,
    /// What `.size` says, or 0.
    pub(crate) size: u32,
}

impl Symbol {
    /// Whether it is a definition that other objects can use.
    pub(crate) fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.value != SymbolValue::Undefined
    }
}

/// A name as the bytes of a string that a zero ends.
pub(crate) fn c_string(name: &str) -> Vec<u8> {
    name.replace('\0', "?").into_bytes()
}

//! What a caller needs to know to assemble and launch a vertex.

use ipu_isa::Target;
use ipu_isa::abi::{FieldType, StateLayout, VertexKind, entry_symbol};

/// An embedded assembly file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// Its path under the crate's `asm` directory. Includes are relative to it.
    pub path: &'static str,
    /// Its contents.
    pub text: &'static str,
}

/// A field of a vertex class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// The name that the header of the source gives it.
    pub name: &'static str,
    /// Its type.
    pub ty: FieldType,
}

/// A demand on where the data of a vertex's fields lie. Fields go by their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Constraint {
    /// `elem(*a) != elem(*b)`: no memory element holds data of both, over-read bytes included.
    DifferentElements(&'static str, &'static str),
    /// The vertex reads past the end of a field. The bytes must exist, and may hold anything.
    OverRead {
        /// The field.
        field: &'static str,
        /// How far.
        bytes: u32,
    },
    /// The field is working space, or has padding: the vertex need not write all of it.
    Scratch(&'static str),
}

/// A vertex class. The header of its source says what it computes, demands and costs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vertex {
    /// The class name.
    pub name: &'static str,
    /// How it is launched.
    pub kind: VertexKind,
    /// The file that defines it. Several classes may share one.
    pub source: Source,
    /// Its fields, in declaration order.
    pub fields: Vec<Field>,
    /// The first chip that can run it. All later ones can.
    pub since: Target,
    /// What it demands of placement, beyond the alignment and interleaving in its fields' types.
    pub constraints: &'static [Constraint],
}

impl Vertex {
    /// The symbol of its first instruction.
    pub fn entry(&self) -> String {
        entry_symbol(self.name)
    }

    /// The field with this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// Where each field lies in the vertex state.
    pub fn layout(&self, target: Target) -> StateLayout {
        StateLayout::new(target, self.fields.iter().map(|field| &field.ty))
    }
}

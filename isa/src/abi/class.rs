//! Vertex classes: how a piece of code is launched, what its fields are, and where they may lie.

use super::{Constraint, FieldType, StateLayout, Storage, VertexKind, entry_symbol};
use crate::Target;

/// The bytes past the end of a field that a pipelined loop may read, by PopLibs' convention.
pub const DEFAULT_OVER_READ: u32 = 24;

/// A field of a [`VertexClass`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassField {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: FieldType,
    /// Its offset in the state, unless it follows the field before at its natural alignment.
    pub offset: Option<u32>,
    /// How far past the end of its data the vertex may read.
    pub over_read: u32,
    /// Whether it is working space, which the vertex may leave unwritten or undefined.
    pub is_scratch: bool,
}

impl ClassField {
    /// A field at its natural offset, with the usual allowance for reading ahead.
    pub fn new(name: &str, ty: FieldType) -> Self {
        Self {
            name: name.into(),
            ty,
            offset: None,
            over_read: DEFAULT_OVER_READ,
            is_scratch: false,
        }
    }
}

/// A mistake in the declaration of a class.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("vertex class `{class}`: {problem}")]
pub struct ClassError {
    class: String,
    problem: String,
}

/// The declaration of a vertex, which in Poplar is its C++ class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VertexClass {
    /// Its qualified name, with every template argument.
    pub name: String,
    /// How it is launched.
    pub kind: VertexKind,
    /// The symbol of its first instruction.
    pub entry: String,
    fields: Vec<ClassField>,
    /// What it demands of placement, beyond the alignment and interleaving in its fields' types.
    pub constraints: Vec<Constraint>,
}

impl VertexClass {
    /// A class without fields. Its code starts at the symbol that Poplar derives from `name`.
    pub fn new(name: &str, kind: VertexKind) -> Self {
        Self {
            name: name.into(),
            kind,
            entry: entry_symbol(name),
            fields: Vec::new(),
            constraints: Vec::new(),
        }
    }

    /// Starts its code at another symbol.
    #[must_use]
    pub fn entry(mut self, symbol: &str) -> Self {
        self.entry = symbol.into();
        self
    }

    /// Adds the next field, with its type spelled as in C++: `Input<Vector<float, SPAN, 8>>`.
    pub fn field(self, name: &str, ty: &str) -> Result<Self, ClassError> {
        let ty = (ty.parse()).map_err(|error| self.error(format!("field `{name}`: {error}")))?;
        if self.position(name).is_some() {
            return Err(self.error(format!("there are two fields named `{name}`")));
        }
        Ok(self.with_fields([ClassField::new(name, ty)]))
    }

    /// Adds the next fields as they are.
    #[must_use]
    pub fn with_fields(mut self, fields: impl IntoIterator<Item = ClassField>) -> Self {
        self.fields.extend(fields);
        self
    }

    /// The constraint `elem(*a) != elem(*b)`: two fields never share a memory element.
    pub fn different_elements(mut self, a: &str, b: &str) -> Result<Self, ClassError> {
        if a == b {
            return Err(self.error(format!("`{a}` cannot be kept apart from itself")));
        }
        let sides = [self.known(a)?, self.known(b)?].map(Storage::Data);
        self.constraints.push(sides);
        Ok(self)
    }

    /// Lets the vertex read further past the end of a field than the usual 24 bytes.
    pub fn over_read(mut self, field: &str, bytes: u32) -> Result<Self, ClassError> {
        let index = self.known(field)?;
        self.fields[index].over_read = bytes.max(DEFAULT_OVER_READ);
        Ok(self)
    }

    /// Tells the checkers that the vertex may leave parts of a field unwritten or undefined. A later
    /// use of those parts is still reported.
    pub fn scratch(mut self, field: &str) -> Result<Self, ClassError> {
        let index = self.known(field)?;
        self.fields[index].is_scratch = true;
        Ok(self)
    }

    /// Its fields, in declaration order.
    pub fn fields(&self) -> &[ClassField] {
        &self.fields
    }

    /// The index of the first field with this name.
    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|known| known.name == field)
    }

    /// Where each field lies in the vertex state.
    pub fn layout(&self, target: Target) -> StateLayout {
        StateLayout::with_offsets(target, self.fields.iter().map(|it| (&it.ty, it.offset)))
    }

    /// An error that names this class.
    pub fn error(&self, problem: impl Into<String>) -> ClassError {
        ClassError {
            class: self.name.clone(),
            problem: problem.into(),
        }
    }

    fn known(&self, field: &str) -> Result<usize, ClassError> {
        self.position(field)
            .ok_or_else(|| self.error(format!("there is no field `{field}`")))
    }
}

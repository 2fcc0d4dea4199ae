//! Vertex classes: how a piece of assembly is launched, and what its fields are.

use crate::{Error, Result};
use ipu_isa::abi::{FieldType, VertexKind, entry_symbol};

/// A field of a class.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) ty: FieldType,
    /// How far past its end the vertex may read.
    pub(crate) over_read: u32,
    pub(crate) is_scratch: bool,
}

/// What PopLibs' kernels may read past the end of any field.
const USUAL_OVER_READ: u32 = ipu_check::DEFAULT_OVER_READ;

/// The declaration of a vertex, which in Poplar is its C++ class.
#[derive(Clone, Debug)]
pub struct VertexClass {
    pub(crate) name: String,
    pub(crate) kind: VertexKind,
    pub(crate) entry: String,
    pub(crate) fields: Vec<Field>,
    /// Pairs of fields, by index, that must not share a memory element.
    pub(crate) apart: Vec<(usize, usize)>,
}

impl VertexClass {
    /// A class without fields. Its code starts at the symbol that Poplar derives from `name`.
    pub fn new(name: &str, kind: VertexKind) -> Self {
        Self {
            name: name.into(),
            kind,
            entry: entry_symbol(name),
            fields: Vec::new(),
            apart: Vec::new(),
        }
    }

    /// Starts its code at another symbol.
    #[must_use]
    pub fn entry(self, symbol: &str) -> Self {
        Self {
            entry: symbol.into(),
            ..self
        }
    }

    fn error(&self, problem: String) -> Error {
        Error::Class {
            class: self.name.clone(),
            problem,
        }
    }

    pub(crate) fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|known| known.name == field)
    }

    fn known(&self, field: &str) -> Result<usize> {
        self.position(field)
            .ok_or_else(|| self.error(format!("there is no field `{field}`")))
    }

    /// Adds the next field, with its type spelled as in C++: `Input<Vector<float, SPAN, 8>>`.
    pub fn field(self, name: &str, ty: &str) -> Result<Self> {
        let ty = ty
            .parse()
            .map_err(|error| self.error(format!("field `{name}`: {error}")))?;
        self.typed_field(name, ty)
    }

    fn typed_field(mut self, name: &str, ty: FieldType) -> Result<Self> {
        if self.position(name).is_some() {
            return Err(self.error(format!("there are two fields named `{name}`")));
        }
        self.fields.push(Field {
            name: name.into(),
            ty,
            over_read: USUAL_OVER_READ,
            is_scratch: false,
        });
        Ok(self)
    }

    /// The constraint `elem(*a) != elem(*b)`: two fields never share a memory element.
    pub fn different_elements(mut self, a: &str, b: &str) -> Result<Self> {
        if a == b {
            return Err(self.error(format!("`{a}` cannot be kept apart from itself")));
        }
        self.apart.push((self.known(a)?, self.known(b)?));
        Ok(self)
    }

    /// Lets the vertex read further past the end of a field than the usual 24 bytes.
    pub fn over_read(mut self, field: &str, bytes: u32) -> Result<Self> {
        let index = self.known(field)?;
        self.fields[index].over_read = bytes.max(USUAL_OVER_READ);
        Ok(self)
    }

    /// Tells the checkers that the vertex may leave parts of a field unwritten or undefined. A later
    /// use of those parts is still reported.
    pub fn scratch(mut self, field: &str) -> Result<Self> {
        let index = self.known(field)?;
        self.fields[index].is_scratch = true;
        Ok(self)
    }

    pub(crate) fn of_kernel(kernel: &ipu_kernels::Vertex) -> Result<Self> {
        use ipu_kernels::Constraint::{DifferentElements, OverRead, Scratch};
        let bare = Self::new(kernel.name, kernel.kind);
        let class = kernel
            .fields
            .iter()
            .try_fold(bare, |class, field| class.typed_field(field.name, field.ty))?;
        kernel
            .constraints
            .iter()
            .try_fold(class, |class, constraint| match *constraint {
                DifferentElements(a, b) => class.different_elements(a, b),
                OverRead { field, bytes } => class.over_read(field, bytes),
                Scratch(field) => class.scratch(field),
                other => Err(class.error(format!("the compiler does not know {other:?}"))),
            })
    }
}

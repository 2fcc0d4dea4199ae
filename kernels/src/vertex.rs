//! What a caller needs to know to assemble and launch a vertex.

use std::ops::Deref;

use ipu_isa::Target;
use ipu_isa::abi::VertexClass;

/// An embedded assembly file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// Its path under the crate's `asm` directory. Includes are relative to it.
    pub path: &'static str,
    /// Its contents.
    pub text: &'static str,
}

/// A vertex class and its code. The header of its source says what it computes, demands and costs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Vertex {
    /// Its declaration.
    pub class: VertexClass,
    /// The file that defines it. Several classes may share one.
    pub source: Source,
    /// The first chip that can run it. All later ones can.
    pub since: Target,
}

impl Deref for Vertex {
    type Target = VertexClass;

    fn deref(&self) -> &VertexClass {
        &self.class
    }
}

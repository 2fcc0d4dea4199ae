//! What the compiler says of C++ code: its functions, inlined calls, variables and types.

mod types;

use ipu_isa::{Address, Register};

use crate::object::SourceLine;
pub use types::{Enumerator, Member, Scalar, Shape, SourceType, TypeId};

/// A call of a C++ function that is under way at some address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The function's name with its classes and namespaces, such as `Blur<float>::compute`.
    pub function: String,
    /// The line that it is at. In all but the innermost frame, that is the line of an inlined call.
    pub line: Option<SourceLine>,
    /// Whether its code is a part of the next frame's.
    pub is_inlined: bool,
    /// The variables in scope. Those of inner scopes come first.
    pub variables: Vec<SourceVariable>,
}

/// A C++ variable, and where its value is before the instruction at some address runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceVariable {
    /// Its name. That of a global variable includes its classes and namespaces.
    pub name: String,
    /// Its type.
    pub ty: TypeId,
    /// Whether it is a parameter of its function, as `this` is.
    pub is_argument: bool,
    /// In order of offset. A byte that no piece covers has been optimised away.
    pub pieces: Vec<Piece>,
}

/// Some bytes of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Which bytes of the value they are.
    pub bytes: std::ops::Range<u32>,
    /// Where the first of them is.
    pub place: Place,
}

/// Where a [`Piece`] is. At a call, only `$sp`, `$mvertex_base` and preserved registers are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the low bytes of a register.
    Register(Register),
    /// Nowhere, since they are the low bytes of this number.
    Constant(u32),
    /// In memory, at a register plus an offset.
    Memory {
        /// Usually `$sp`.
        base: Register,
        /// In bytes.
        offset: i32,
    },
    /// In memory, at the address that is stored at a register plus an offset.
    Indirect {
        /// Usually `$sp`.
        base: Register,
        /// In bytes.
        offset: i32,
    },
    /// In memory, at a fixed address.
    Address(Address),
}

impl crate::Image {
    /// The C++ functions that the code at `pc` belongs to, innermost first. There are none for
    /// code that our compiler did not make.
    pub fn frames_at(&self, _pc: Address) -> Vec<SourceFrame> {
        Vec::new()
    }

    /// The first address at which the compiled function that holds `pc` has set up its frame and
    /// its arguments.
    pub fn prologue_end(&self, _pc: Address) -> Option<Address> {
        None
    }

    /// The type that an id from this image stands for.
    pub fn source_type(&self, _id: TypeId) -> &SourceType {
        static VOID: SourceType = SourceType {
            name: String::new(),
            size: 0,
            shape: Shape::Opaque,
        };
        &VOID
    }

    /// The global variables of the C++ code.
    pub fn source_globals(&self) -> &[SourceVariable] {
        &[]
    }
}

//! What a checker is told: the vertices that run, and the memory that all of them may use.

use std::ops::Range;
use std::sync::Arc;

use ipu_isa::abi::{Access, ClassField, DEFAULT_OVER_READ, VertexKind};
use ipu_isa::{Address, RegisterGroup, WORKERS};

/// How far from a field an address is still described by it. One that is farther is no overrun.
pub const NEAR_BYTES: u32 = 4096;

/// The memory that belongs to no field.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Workspace {
    /// Instructions, with any constants among them. Vertices may read them.
    pub code: Vec<Range<Address>>,
    /// The part of the code that a compiler made, which relies on the calling convention.
    pub compiled: Vec<Range<Address>>,
    /// The program's own constants and variables. Vertices may read and write them.
    pub data: Vec<Range<Address>>,
    /// The supervisor's stack, which its workers may use too.
    pub supervisor_stack: Range<Address>,
    /// Each worker's stack.
    pub worker_stacks: [Range<Address>; WORKERS],
    /// Each worker's scratch space.
    pub worker_scratch: [Range<Address>; WORKERS],
}

/// A vertex, a function or an inline statement that is about to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Vertex {
    /// What findings call it.
    pub name: Arc<str>,
    /// How it is launched.
    pub kind: VertexKind,
    /// Its first instruction.
    pub entry: Address,
    /// Its vertex state.
    pub state: Range<Address>,
    /// The data of its fields, a row at a time, and their row tables. They may overlap.
    pub fields: Vec<Field>,
    /// Memory in which its workers race on purpose.
    pub intended_races: Vec<Range<Address>>,
    /// How it gets its inputs.
    pub call: Call,
}

impl Vertex {
    /// A vertex with no fields yet.
    pub fn new(
        name: impl Into<Arc<str>>,
        kind: VertexKind,
        entry: Address,
        state: Range<Address>,
    ) -> Self {
        Self {
            name: name.into(),
            kind,
            entry,
            state,
            fields: Vec::new(),
            intended_races: Vec::new(),
            call: Call::Vertex,
        }
    }
}

/// How code gets its inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Call {
    /// Through its vertex state.
    Vertex,
    /// In registers, with `$sp` and `$lr` set.
    Function(Vec<Operand>),
    /// In registers, with `$sp` set. It must leave all others as they were.
    Statement {
        /// Its operands that are in registers.
        operands: Vec<Operand>,
        /// The registers of its clobber list.
        clobbers: Vec<RegisterGroup>,
    },
}

/// An operand, argument or result in registers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Operand {
    /// Its name.
    pub name: Arc<str>,
    /// Whether the registers hold a value at the start, a result at the end, or both.
    pub access: Access,
    /// Where it is.
    pub registers: RegisterGroup,
    /// The bytes of its type, which may not fill the registers.
    pub bytes: u32,
}

impl Operand {
    /// An operand that fills its registers.
    pub fn new(name: impl Into<Arc<str>>, access: Access, registers: RegisterGroup) -> Self {
        Self {
            name: name.into(),
            access,
            registers,
            bytes: 4 * u32::from(registers.count()),
        }
    }
}

/// The data of a field, or one row of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: Arc<str>,
    /// The row, if the field has rows.
    pub row: Option<usize>,
    /// What the vertex may do with it. A row table is [`Access::Member`].
    pub access: Access,
    /// Its bytes, without padding.
    pub range: Range<Address>,
    /// How many bytes past its end may be read.
    pub over_read: u32,
    /// Whether it is working space, which the vertex may leave unwritten or undefined.
    pub is_scratch: bool,
}

impl Field {
    /// A field without rows, with the usual allowance for reading ahead.
    pub fn new(name: impl Into<Arc<str>>, access: Access, range: Range<Address>) -> Self {
        Self {
            name: name.into(),
            row: None,
            access,
            range,
            over_read: DEFAULT_OVER_READ,
            is_scratch: false,
        }
    }

    /// The data of a class's field, or one row of it.
    pub fn declared(field: &ClassField, row: Option<usize>, range: Range<Address>) -> Self {
        Self {
            row,
            over_read: field.over_read,
            is_scratch: field.is_scratch,
            ..Self::new(&*field.name, field.ty.access, range)
        }
    }
}

/// How a message names it.
impl std::fmt::Display for Field {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.access, self.row) {
            (Access::Member, _) => write!(f, "the row table of `{}`", self.name),
            (_, Some(row)) => write!(f, "`{}[{row}]`", self.name),
            (_, None) => write!(f, "`{}`", self.name),
        }
    }
}

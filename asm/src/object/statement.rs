//! What an object records about an inline `asm` statement.

use ipu_isa::{Mode, RegisterGroup};

/// One `asm` statement of a C++ file, assembled as a function of its own.
///
/// Its symbol's size covers the statement alone. One more word follows, which ends the run:
/// `exitz $mzero` in a worker, or `br $lr` in the supervisor.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlineStatement {
    /// Its position among the file's statements, counted from 1.
    pub number: usize,
    /// The global symbol at its first instruction.
    pub symbol: String,
    /// The line of the `asm` keyword.
    pub line: u32,
    /// The kind of context that it runs in.
    pub mode: Mode,
    /// The outputs, then the inputs.
    pub operands: Vec<InlineOperand>,
    /// The registers of its clobber list.
    pub clobbers: Vec<RegisterGroup>,
}

/// One operand of an [`InlineStatement`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InlineOperand {
    /// The name in brackets or, with none, the position counted from 0.
    pub name: String,
    /// The constraint as written, such as `+r`.
    pub constraint: String,
    /// The C++ expression in parentheses.
    pub expression: String,
    /// What stands for it in the text.
    pub location: OperandLocation,
}

impl InlineOperand {
    /// Whether it must hold a value when the statement starts.
    pub fn is_read(&self) -> bool {
        !self.constraint.starts_with('=')
    }

    /// Whether it holds a result when the statement ends.
    pub fn is_written(&self) -> bool {
        self.constraint.starts_with(['=', '+'])
    }
}

/// Where an operand's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum OperandLocation {
    /// In a register or a group.
    Register(RegisterGroup),
    /// In the instructions that use it.
    Constant(i64),
}

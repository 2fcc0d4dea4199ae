//! Inline asm: from the `asm` statements of a C++ file to an object with a symbol for each.

mod statement;

pub use statement::{InlineOperand, InlineStatement, OperandLocation};

//! Reads the text of a module.

use super::Module;

/// Text that is not the IR that we know.
#[derive(Debug, thiserror::Error)]
#[error("line {line} of the IR: {problem}")]
pub struct ReadError {
    line: usize,
    problem: String,
}

/// Reads the text of a module.
pub fn read(_text: &str) -> Result<Module, ReadError> {
    todo!()
}

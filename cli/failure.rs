//! The ways a command can fail, and the exit status of each.

use std::path::PathBuf;

use ipu_asm::Diagnostic;
use ipu_devtools::files::OutputError;

/// Why a command did not succeed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Status 0: the user has left the debugger, and with it an operation.
    #[error("the run was abandoned, and no result was written")]
    Quit,
    /// Status 1: the user's code does not assemble or link.
    #[error("the code has errors")]
    Code(Vec<Diagnostic>),
    /// Status 1: the user's code is at fault, and the command has printed its own report.
    #[error("the code is at fault")]
    Reported,
    /// Status 1: an operation stopped on the chip.
    #[error("{0}")]
    Run(String),
    /// Status 2: wrong usage, an input that makes no sense, or an output that cannot be written.
    #[error("{0}")]
    Usage(String),
    /// Status 2: a mistake at a known place in an input file.
    #[error("{0}")]
    Input(Box<Diagnostic>),
    /// Status 2: an input file is missing or damaged.
    #[error("cannot read {}: {reason}", path.display())]
    Read { path: PathBuf, reason: String },
}

impl Failure {
    /// The end of a command that has printed its own report.
    pub fn reported_if(is_at_fault: bool) -> Result<(), Self> {
        if is_at_fault {
            Err(Self::Reported)
        } else {
            Ok(())
        }
    }

    /// The file at `path` cannot be read, for this reason.
    pub fn read(path: impl Into<PathBuf>, reason: impl ToString) -> Self {
        Self::Read {
            path: path.into(),
            reason: reason.to_string(),
        }
    }
}

impl From<OutputError> for Failure {
    fn from(error: OutputError) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<ipu_data::Error> for Failure {
    fn from(error: ipu_data::Error) -> Self {
        Self::Usage(error.to_string())
    }
}

impl From<ipu_compiler::Error> for Failure {
    fn from(error: ipu_compiler::Error) -> Self {
        ipu_devtools::Error::from(error).into()
    }
}

impl From<ipu_devtools::Error> for Failure {
    fn from(error: ipu_devtools::Error) -> Self {
        match error {
            ipu_devtools::Error::Case(diagnostic) => Self::Input(diagnostic),
            ipu_devtools::Error::Code(diagnostics) => Self::Code(diagnostics),
        }
    }
}

//! Why an expression has no value.

use ipu_emulator::{Context, OutsideMemory};
use ipu_isa::Register;

/// Why an expression or a format cannot be read, evaluated, watched or assigned to.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExprError {
    /// The text is not an expression or a format.
    #[error("{0}")]
    Syntax(String),
    /// Nothing has this name here.
    #[error("there is no {what} `{name}`{}", .nearest.as_ref().map_or(String::new(), |it| format!("; did you mean `{it}`?")))]
    Unknown {
        /// What was looked for.
        what: &'static str,
        /// As typed.
        name: String,
        /// A known name that is much like it.
        nearest: Option<String>,
    },
    /// The register belongs to the other kind of context.
    #[error("{} has no `${name}`; write `{other}::${name}`", subject(*.context))]
    WrongContext {
        /// The context that was asked.
        context: Context,
        /// The register's name, without its `$`.
        name: String,
        /// The prefix of a context that has it.
        other: &'static str,
    },
    /// The optimiser has not kept this variable, or this part of one, at the instruction in scope.
    #[error("`{0}` is optimised away here; `optimize = 0` keeps every variable")]
    Gone(String),
    /// A value does not suit what is done with it.
    #[error("{0}")]
    Unsuitable(String),
    /// An index is outside something that is not in memory.
    #[error("there is no element {index}; there are {count}, counted from 0")]
    Index {
        /// The index.
        index: i128,
        /// The number of elements.
        count: usize,
    },
    /// A divisor is the integer 0.
    #[error("division by zero")]
    DivisionByZero,
    /// An integer has more than 64 bits.
    #[error("the result does not fit in 64 bits")]
    Overflow,
    /// A number is used as an address, and is negative or has more than 32 bits.
    #[error("{0} is not an address")]
    NotAnAddress(i128),
    /// The bytes are not in tile memory.
    #[error(transparent)]
    OutsideMemory(#[from] OutsideMemory),
    /// The register drops what is written to it.
    #[error("{0} is read-only")]
    ReadOnly(Register),
}

pub(super) type Result<T> = std::result::Result<T, ExprError>;

fn subject(context: Context) -> String {
    match context {
        Context::SUPERVISOR => "the supervisor".to_owned(),
        worker => worker.to_string(),
    }
}

pub(super) fn unsuitable<T>(message: impl Into<String>) -> Result<T> {
    Err(ExprError::Unsuitable(message.into()))
}

/// The error for a name that is none of `known`.
pub(super) fn unknown(what: &'static str, name: &str, known: &[impl AsRef<str>]) -> ExprError {
    let nearest = ipu_asm::correction(name, known.iter().map(AsRef::as_ref));
    ExprError::Unknown {
        what,
        name: name.to_owned(),
        nearest: nearest.map(str::to_owned),
    }
}

//! What a session refuses to do.

use ipu_emulator::{Context, OutsideMemory};
use ipu_isa::{Address, Csr, Register};

use super::BreakpointId;
use super::inspect::ExprError;

/// A request that cannot be met. The session is as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SessionError {
    #[error("there is no symbol `{name}`{}", .nearest.as_ref().map_or(String::new(), |it| format!("; did you mean `{it}`?")))]
    NoSymbol {
        name: String,
        nearest: Option<String>,
    },
    #[error("no code comes from a file `{0}`")]
    NoFile(String),
    #[error("the code here has no source lines; write FILE:LINE, a symbol or *ADDRESS")]
    NoSource,
    #[error("{file} has no code at or after line {line}")]
    NoLine { file: String, line: u32 },
    #[error("`{0}` is not a location; write a symbol, LINE, FILE:LINE or *ADDRESS")]
    BadLocation(String),
    #[error("`{0}` is not a hit count; write N, >N, >=N or %N")]
    BadHitCount(String),
    #[error("{0} is not the address of an instruction")]
    NotCode(Address),
    #[error("there is no breakpoint or watchpoint {0}")]
    NoBreakpoint(BreakpointId),
    #[error(transparent)]
    Expression(#[from] ExprError),
    #[error(
        "`{0}` moves between registers, so only its changes can be watched; `optimize = 0` keeps it in memory"
    )]
    Moves(String),
    #[error("the range of addresses is empty")]
    EmptyRange,
    #[error(transparent)]
    OutsideMemory(#[from] OutsideMemory),
    #[error("{0} cannot write {1}")]
    ReadOnly(Context, Register),
    #[error("{} has no ${}", .0, .1.name())]
    NoCsr(Context, Csr),
    #[error("${} cannot be written", .0.name())]
    ReadOnlyCsr(Csr),
    #[error("{0} has no accumulator {1}")]
    NoAccumulator(Context, usize),
    #[error("there is no frame {index}; the outermost is {outermost}")]
    NoFrame { index: usize, outermost: usize },
    #[error("{0} is not in a loop")]
    NoLoop(Context),
    #[error("the run has ended; go back first")]
    Ended,
    #[error("{0}")]
    Tile(String),
    #[error(
        "a case with `tiles` cannot be changed in the debugger, because its other tiles have run already; change the case or the code"
    )]
    Recorded,
}

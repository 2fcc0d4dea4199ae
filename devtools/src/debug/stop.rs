//! How a session is asked to move, and what it says when it stops.

use ipu_emulator::{AccessKind, Context};
use ipu_isa::{Address, Cycles};

use super::{BreakpointId, Place, Transfer};
use crate::check::Finding;
use crate::halt::Halt;

/// Which way time runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To later cycles.
    Forward,
    /// To earlier cycles.
    Backward,
}

/// How far the selected context steps. The others run along with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepKind {
    /// One instruction or bundle.
    Instruction,
    /// The same, but a call counts as one.
    OverInstruction,
    /// To another source line, or to the same one in the next turn of a loop. It does not stop in
    /// our headers or our runtime.
    Line,
    /// The same, without stopping inside calls or inlined calls.
    OverLine,
    /// To just after the call that the selected frame is in or, backwards, to that call.
    OutOfCall,
    /// To the first instruction outside the innermost loop, an `rpt` or a backward branch.
    OutOfLoop,
    /// Out of the loop of assembly if there is one, or else out of the call.
    Out,
    /// One cycle of the tile, whoever issues in it.
    Cycle,
}

/// Where a session has stopped, and why.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stop {
    /// Why.
    pub reason: StopReason,
    /// The context that it concerns, which is now the selected one.
    pub context: Context,
    /// The next cycle to be run.
    pub cycle: Cycles,
}

/// Why a session has stopped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum StopReason {
    /// It is at the start of the run.
    Start,
    /// The step is done, or the cycle is reached.
    Arrived,
    /// The stepping context has exited or, backwards, is at its first instruction.
    Exited,
    /// The context is about to issue at these breakpoints.
    Breakpoint(Vec<BreakpointId>),
    /// One bundle touches watched places. Forwards the state is from after it; backwards, before.
    Watchpoint(Vec<(BreakpointId, Touch)>),
    /// The frame of a watched variable has ended or, backwards, has not begun.
    /// [`Session::take_ended_watchpoints`](super::Session::take_ended_watchpoints) names it.
    FrameEnded,
    /// The condition of this breakpoint could not be evaluated, for this reason.
    BadCondition(BreakpointId, String),
    /// The checkers object to the next bundle, or to the state at the end. The run can go on.
    Findings(Vec<Finding>),
    /// The context is about to issue `trap` with this operand. Going on, it acts as a `nop`.
    Trap(u8),
    /// The next bundle faults, or the cycle limit is reached. Only an edit gets past a fault.
    Halted(Halt),
    /// The interrupt flag was set.
    Interrupted,
    /// The run has ended. [`Session::outcome`](super::Session::outcome) has a case's results.
    Finished,
}

/// One bundle's use of a watched place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Touch {
    /// Who issued it.
    pub context: Context,
    /// Where it is.
    pub pc: Address,
    /// When.
    pub cycle: Cycles,
    /// Whether it read or wrote.
    pub kind: AccessKind,
    /// The register, or those of the watched bytes that it touched. That is none of them if a
    /// variable has become a constant.
    pub place: Place,
    /// What that held before, least significant byte first.
    pub old: Vec<u8>,
    /// What it held afterwards.
    pub new: Vec<u8>,
    /// The same in the terms of the source, if a C++ value is watched.
    pub value: Option<TouchedValue>,
    /// The item that the exchange moved, if that is the use. `pc` is then its instruction.
    pub transfer: Option<Transfer>,
}

/// What a [`Touch`] concerns, as text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TouchedValue {
    /// `y[4]` or `point.x`.
    pub name: String,
    /// Its value before.
    pub old: String,
    /// Its value afterwards.
    pub new: String,
}

/// Who last wrote a place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LastWrite {
    /// An instruction did.
    Instruction(Touch),
    /// The user did, at this cycle.
    Edit(Cycles),
    /// Nobody has since the start of the run.
    Never,
    /// The search was interrupted.
    Interrupted,
}

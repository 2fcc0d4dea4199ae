//! The numbers of breakpoints.

/// The number of a breakpoint or watchpoint, counted from 1 and never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
pub struct BreakpointId(pub u32);

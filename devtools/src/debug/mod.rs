//! The debugger's core: a [`Session`] moves a tile forwards and backwards through its run, and a
//! [`DebugInfo`] says what the tile's bytes mean.

mod audit;
mod breakpoint;
mod call_history;
mod checkpoints;
mod code;
mod debug_info;
mod edit;
mod error;
mod exchange;
mod footprint;
mod graph;
mod id;
pub mod inspect;
mod lifetime;
mod line_step;
mod passes;
mod place;
mod replay;
mod scan;
mod session;
mod shape;
mod sites;
mod stepper;
mod stop;
mod timeline;
mod touch;
mod watched;
mod windows;

pub use breakpoint::{Breakpoint, HitCount, Location, Trigger, Watch};
pub use code::{code_lines, lines_at};
pub use debug_info::{DebugInfo, FieldInfo, OperandInfo, SharedFiles, VertexInfo};
pub use edit::Edit;
pub use error::SessionError;
pub use exchange::Transfer;
pub(crate) use graph::entrance;
pub use graph::{Choice, GraphDebugger, GraphError, GraphStop, Next, NoMatch, Site, StopCause};
pub use id::BreakpointId;
pub use place::Place;
pub use session::{Checks, EndedWatchpoint, KeptBreakpoints, Session, StackFrame};
pub use sites::FrameKind;
pub use stop::{Direction, LastWrite, StepKind, Stop, StopReason, Touch, TouchedValue};

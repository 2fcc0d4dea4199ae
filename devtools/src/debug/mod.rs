//! The debugger's core: a [`Session`] moves a tile forwards and backwards through its run, and a
//! [`Scene`] says what the tile's bytes mean.

mod audit;
mod breakpoint;
mod code;
mod edit;
mod error;
mod footprint;
mod graph;
pub mod inspect;
mod ladder;
mod replay;
mod scan;
mod scene;
mod session;
mod shape;
mod stepper;
mod stop;
mod sweep;
mod timeline;
mod touch;

pub use breakpoint::{Breakpoint, BreakpointId, HitCount, Location, Place, Trigger, Watch};
pub use error::SessionError;
pub use graph::{Choice, GraphDebugger, GraphError, GraphStop, Next, NoMatch, Site, StopCause};
pub use scene::{Scene, SceneField, SceneOperand, SceneVertex, SharedFiles};
pub use session::{Checks, KeptBreakpoints, Session};
pub use stop::{Direction, Edit, LastWrite, Step, Stop, StopReason, Touch};

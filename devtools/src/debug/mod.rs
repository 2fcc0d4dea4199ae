//! The debugger's core: a [`Session`] moves a tile forwards and backwards through its run, and a
//! [`Scene`] says what the tile's bytes mean.

mod audit;
mod breakpoint;
mod code;
mod edit;
mod error;
mod footprint;
mod graph;
mod id;
pub mod inspect;
mod ladder;
mod place;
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

pub use breakpoint::{Breakpoint, HitCount, Location, Trigger, Watch};
pub use edit::Edit;
pub use error::SessionError;
pub(crate) use graph::entrance;
pub use graph::{Choice, GraphDebugger, GraphError, GraphStop, Next, NoMatch, Site, StopCause};
pub use id::BreakpointId;
pub use place::Place;
pub use scene::{Scene, SceneField, SceneOperand, SceneVertex, SharedFiles};
pub use session::{Checks, KeptBreakpoints, Session};
pub use stop::{Direction, LastWrite, Step, Stop, StopReason, Touch};

//! The debugger's core: a [`Session`] moves a tile forwards and backwards through its run, and a
//! [`Scene`] says what the tile's bytes mean.

mod breakpoint;
mod error;
pub mod inspect;
mod scene;
mod session;
mod stop;

pub use breakpoint::{Breakpoint, BreakpointId, HitCount, Location, Place, Trigger, Watch};
pub use error::SessionError;
pub use scene::{Scene, SceneField, SceneOperand, SceneVertex, SharedFiles};
pub use session::{Checks, Session};
pub use stop::{Direction, Edit, LastWrite, Step, Stop, StopReason, Touch};

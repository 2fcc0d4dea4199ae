//! Expressions and views: what a stopped tile holds, as data for any front end.
//!
//! ```
//! use std::sync::Arc;
//!
//! use ipu_asm::MemoryFiles;
//! use ipu_devtools::debug::inspect::{Format, View};
//! use ipu_devtools::debug::{Checks, Session};
//! use ipu_devtools::{Case, Program};
//!
//! let case = "sources = ['idle.S']
//!     vertex = 'idle'
//!     fields.y = { type = 'Input<Vector<float>>', data = [1, 2.5, 4], address = 0x80000 }";
//! let files = MemoryFiles::new().with("idle.S", "idle: exitz $mzero").with("idle.toml", case);
//! let case = Case::read("idle.toml", &files)?;
//! let program = Program::build(&case, &files)?;
//! let session = Session::load(&case, &program, Arc::new(files), Checks::Off)?;
//!
//! let view = View::new(session.info(), session.tile(), session.selected());
//! assert!(view.holds(&"y[1] > 2".parse()?)?);
//! let pointer = view.evaluate(&"y + 2".parse()?, Format::Natural)?;
//! assert_eq!(pointer.to_string(), "0x80008 <&y[2]>");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod assign;
mod barrel;
mod code;
mod cpp;
mod error;
mod evaluate;
mod expr;
mod format;
mod item;
mod member;
mod memory;
mod names;
mod operator;
mod parse;
mod scope;
mod source;
mod token;
mod tree;
mod variable;

use ipu_emulator::{Context, Tile};

use super::DebugInfo;

pub use barrel::{BarrelSlot, ContextState};
pub use code::CodeRow;
pub(super) use cpp::WatchedValue;
pub use error::ExprError;
pub use expr::{Assignment, Expr};
pub use format::Format;
pub use memory::{Examine, MemoryListing, MemoryRow};
pub use scope::{FrameRegisters, FrameScope};
pub use source::{Frame, ListedLine};
pub use variable::{Group, Variable};

/// A tile as one of its contexts sees it.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    info: &'a DebugInfo,
    tile: &'a Tile,
    context: Context,
    scope: Option<FrameScope>,
    previous: Option<&'a Tile>,
}

impl<'a> View<'a> {
    /// A view in which nothing is marked as changed.
    pub fn new(info: &'a DebugInfo, tile: &'a Tile, context: Context) -> Self {
        Self {
            info,
            tile,
            context,
            scope: None,
            previous: None,
        }
    }

    /// The same, with the differences from `previous` marked.
    #[must_use]
    pub fn since(self, previous: &'a Tile) -> Self {
        Self {
            previous: Some(previous),
            ..self
        }
    }

    /// The same tile as another context sees it.
    #[must_use]
    pub fn of(self, context: Context) -> Self {
        let scope = self.scope.filter(|scope| scope.context == context);
        Self {
            context,
            scope,
            ..self
        }
    }

    /// The same tile, with the variables of one frame in scope.
    #[must_use]
    pub fn in_frame(self, scope: FrameScope) -> Self {
        Self {
            context: scope.context,
            scope: Some(scope),
            ..self
        }
    }
}

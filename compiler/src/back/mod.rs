//! The back end: from LLVM IR to assembly text.

use std::collections::HashSet;
use std::sync::Arc;

use ipu_isa::{Mode, Target};

use crate::ir::{Module, Name, Place};

/// The prefix of the paths of our own headers and runtime. Line tables leave such places out.
pub const BUILT_IN: &str = "<built-in>/";

/// What to compile from a module.
#[derive(Clone, Debug)]
pub struct Request {
    /// The chip.
    pub target: Target,
    /// Whether to optimise. Otherwise each instruction of the IR is translated where it stands.
    pub optimize: bool,
    /// The functions and variables to define, and the context that runs each. All that they use
    /// follows, in the context of its user. A function that both contexts use is compiled twice.
    pub roots: Vec<(Name, Mode)>,
    /// The functions that a worker is launched at. The parameter of one, if it has any, is
    /// `$mvertex_base`. It sets `$sp`, saves no register, and exits with its result.
    pub worker_entries: HashSet<Name>,
    /// The passes whose output is wanted, by their names in [`PASSES`].
    pub dumps: Vec<String>,
}

/// The passes, in order.
pub const PASSES: &[&str] = &[
    "legalise", "simplify", "loops", "select", "allocate", "schedule",
];

/// The code of a module.
#[derive(Clone, Debug, Default)]
pub struct Generated {
    /// Assembly that needs no preprocessor, with `.file` and `.loc`.
    pub assembly: String,
    /// The symbols that compiled code uses and nothing here defines, and the context of each use.
    pub undefined: Vec<(Name, Mode)>,
    /// The output of the passes that were asked for.
    pub dumps: String,
}

/// Something that a tile cannot do, or that the back end does not handle.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// What it is.
    pub message: String,
    /// The line of the user's that asks for it.
    pub place: Option<Place>,
}

/// Finds the module of our runtime that defines a symbol.
pub type Runtime<'a> = dyn FnMut(&str) -> Result<Option<Arc<Module>>, Refusal> + 'a;

/// Compiles `request.roots` and all that they use, from `module` or else from the runtime.
pub fn generate(
    _module: &Module,
    _request: &Request,
    _runtime: &mut Runtime,
) -> Result<Generated, Refusal> {
    todo!()
}

//! Debug information. It watches the passes, and none of them depends on it.
//!
//! A [`Story`] says which value each variable has at each moment of the source, and every
//! instruction keeps its moment in its place. [`track`] finds those values in the final code.

mod assignments;
mod bindings;
mod dwarf;
mod ranges;
mod scopes;
mod story;
mod track;
mod types;

use foldhash::HashMap;

use super::program::Job;
use crate::ir::{self, NodeId};
pub use assignments::Assignments;
pub(super) use dwarf::dwarf;
pub(super) use ranges::{DescribedFunction, MARK, PADDING, describe};
pub(super) use story::Story;
pub(super) use track::{Effect, Holder, Issue, track};

/// What has been compiled from the user's file.
#[derive(Default)]
pub(super) struct Described {
    pub(super) functions: Vec<DescribedFunction>,
    /// The symbol of each `DIGlobalVariableExpression` that is in memory.
    symbols: HashMap<NodeId, String>,
}

impl Described {
    pub(super) fn add_global(&mut self, job: &Job, variable: &ir::Variable) {
        let node = variable.debug.filter(|_| job.module == 0);
        self.symbols.extend(node.map(|it| (it, job.symbol.clone())));
    }
}

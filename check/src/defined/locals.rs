//! Undefined values that come from the local variables of compiled C++. A variable is known by the
//! address of its description.

use std::collections::btree_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use super::Defined;
use super::shadow::{Origin, Source};
use crate::locals::Variable;

impl Defined {
    /// A variable, which is `read` if it is new.
    pub(crate) fn variable(
        &mut self,
        description: u32,
        read: impl FnOnce() -> Option<Variable>,
    ) -> Option<Arc<Variable>> {
        Some(match self.labels.variables.entry(description) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(read()?.into()).clone(),
        })
    }

    /// These bytes are a variable that has just been declared.
    pub(crate) fn unset(&mut self, range: Range<u32>, description: u32) {
        (self.memory).undefine_as(range, Origin::new(Source::Local(description)));
    }

    /// The variable that left all of these bytes unset. They then count as set, so that one mistake
    /// gives one finding.
    pub(crate) fn take_unset(&mut self, range: Range<u32>) -> Option<Arc<Variable>> {
        if self.memory.undefined(range.clone()).count() != range.len() {
            return None;
        }
        let Source::Local(description) = self.memory.history(range.start).0.source() else {
            return None;
        };
        self.memory.define(range);
        self.labels.variables.get(&description).cloned()
    }
}

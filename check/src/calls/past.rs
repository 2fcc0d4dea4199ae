//! The calls that have ended lately. A finding is often made well after the issue that it is about.

use std::collections::VecDeque;

use ipu_isa::Cycles;

use super::{CallStack, OpenCall};

/// How many are kept.
const KEPT: usize = 256;

/// The ended calls of one context.
#[derive(Clone, Debug, Default)]
pub(crate) struct PastCalls {
    /// Each with the cycle in which it ended, oldest first.
    ended: VecDeque<(OpenCall, Cycles)>,
    /// The first cycle whose calls are all still known.
    known_from: Cycles,
}

impl PastCalls {
    pub(crate) fn add(&mut self, call: OpenCall, end: Cycles) {
        if self.ended.len() == KEPT
            && let Some((_, end)) = self.ended.pop_front()
        {
            self.known_from = end + Cycles(1);
        }
        self.ended.push_back((call, end));
    }

    /// The stack that the issue in this cycle found, if it is still known.
    pub(crate) fn stack_at(&self, cycle: Cycles, present: &CallStack) -> Option<CallStack> {
        if cycle < self.known_from {
            return None;
        }
        let ended = self.ended.iter().filter(|(_, end)| cycle <= *end);
        let all = present.calls.iter().chain(ended.map(|(call, _)| call));
        let mut calls = Vec::from_iter(all.filter(|call| call.cycle < cycle).copied());
        calls.sort_by_key(|call| call.cycle);
        Some(CallStack {
            calls,
            forgotten: present.forgotten,
            last_branch: None,
        })
    }
}

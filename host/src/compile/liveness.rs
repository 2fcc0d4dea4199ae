//! When each buffer is in use, so that others can have its memory at other times.
//!
//! A variable lives from its first use to its last, and throughout any loop that uses it. It lives
//! for ever if it is exposed, constant, used by several programs, or read before it is written.

use super::plan::{Block, Node};
use super::storage::{BufferId, Purpose, Storage};
use std::ops::Range;

pub(super) const FOR_EVER: Range<u32> = 0..u32::MAX;

struct Walk<'a> {
    storage: &'a mut Storage,
    blocks: &'a [Block],
    functions: &'a [Vec<Node>],
    /// For each function that has been walked, all the buffers that it uses.
    summaries: Vec<Option<Vec<BufferId>>>,
    /// Every use so far, from which loops and functions take their own.
    uses: Vec<BufferId>,
    moment: u32,
    program_start: u32,
}

pub(super) fn find(
    storage: &mut Storage,
    blocks: &[Block],
    functions: &[Vec<Node>],
    programs: &[Vec<Node>],
) {
    for index in 0..storage.buffers.len() {
        let exposed = storage
            .owner(index as BufferId)
            .is_some_and(|variable| variable.exposed);
        if exposed || matches!(storage.buffers[index].purpose, Purpose::Values(_)) {
            storage.buffers[index].life = FOR_EVER;
        }
    }
    let mut walk = Walk {
        storage,
        blocks,
        functions,
        summaries: vec![None; functions.len()],
        uses: Vec::new(),
        moment: 1,
        program_start: 0,
    };
    for program in programs {
        walk.program_start = walk.moment;
        walk.nodes(program);
    }
}

impl Walk<'_> {
    fn touch(&mut self, id: BufferId, reads: bool) {
        let buffer = &mut self.storage.buffers[id as usize];
        let (variable, fresh) = (
            matches!(buffer.purpose, Purpose::Variable(_)),
            buffer.life.is_empty(),
        );
        if variable && (fresh && reads || !fresh && buffer.life.start < self.program_start) {
            buffer.life = FOR_EVER;
        } else if fresh {
            buffer.life = self.moment..self.moment + 1;
        }
        buffer.life.end = buffer.life.end.max(self.moment + 1);
        self.uses.push(id);
    }

    /// Makes the variables that have been used since a point live from `start` until now.
    fn stretch(&mut self, first_use: usize, start: u32) {
        for &id in &self.uses[first_use..] {
            let buffer = &mut self.storage.buffers[id as usize];
            if matches!(buffer.purpose, Purpose::Variable(_)) {
                buffer.life = buffer.life.start.min(start)..buffer.life.end.max(self.moment);
            }
        }
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            let (first_use, start) = (self.uses.len(), self.moment);
            self.node(node);
            self.moment += 1;
            if matches!(node, Node::Repeat { .. } | Node::While { .. }) {
                self.stretch(first_use, start);
            }
        }
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Block(block) => {
                let block = &self.blocks[*block];
                block
                    .reads
                    .iter()
                    .for_each(|&buffer| self.touch(buffer, true));
                block
                    .writes
                    .iter()
                    .for_each(|&buffer| self.touch(buffer, false));
            }
            Node::Repeat { body, .. } | Node::Phase { body, .. } => self.nodes(body),
            Node::While {
                condition,
                predicate,
                body,
            } => {
                self.nodes(condition);
                self.touch(predicate.value.buffer, true);
                self.nodes(body);
            }
            Node::Switch {
                control,
                cases,
                default,
            } => {
                self.touch(control.value.buffer, true);
                cases.iter().for_each(|(_, case)| self.nodes(case));
                self.nodes(default);
            }
            Node::Call(function) => self.call(*function),
        }
    }

    /// The first call is walked in full. A later one uses all the same buffers at one moment.
    fn call(&mut self, function: usize) {
        let first_use = self.uses.len();
        let summary = match self.summaries[function].take() {
            Some(summary) => {
                summary.iter().for_each(|&buffer| self.touch(buffer, false));
                summary
            }
            None => {
                self.nodes(&self.functions[function]);
                let mut summary = self.uses[first_use..].to_vec();
                summary.sort_unstable();
                summary.dedup();
                summary
            }
        };
        self.summaries[function] = Some(summary);
    }
}

//! When each buffer is in use, so that others can have its memory at other times.
//!
//! A buffer lives from its first use to its last, and to the end of any loop that needs its
//! contents from before a pass. It lives for ever if it is exposed, or if a program may read a byte
//! of it that the same run has not written.

use super::effect::Effect;
use super::plan::{Block, Decision, Node, Plan, Sequence};
use super::storage::{BufferId, FOR_EVER, Purpose, Storage};
use foldhash::HashSet;

struct Walk<'a> {
    storage: &'a mut Storage,
    blocks: &'a [Block],
    functions: &'a mut [Sequence],
    /// For each function that has been walked, all the buffers that it uses, and its effect.
    summaries: Vec<Option<(Vec<BufferId>, Effect)>>,
    /// Every use so far, from which functions take their own.
    uses: Vec<BufferId>,
    moment: u32,
    /// The blocks and the functions whose effects the current part has. A second use adds nothing.
    counted: [HashSet<usize>; 2],
}

pub(super) fn find(storage: &mut Storage, plan: &mut Plan) {
    let Plan {
        blocks,
        functions,
        programs,
    } = plan;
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
        summaries: vec![None; functions.len()],
        functions,
        uses: Vec::new(),
        moment: 1,
        counted: Default::default(),
    };
    for program in programs {
        for id in walk.part(program).needed() {
            walk.storage.buffers[id as usize].life = FOR_EVER;
        }
    }
}

impl Walk<'_> {
    fn touch(&mut self, id: BufferId) {
        let life = &mut self.storage.buffers[id as usize].life;
        if life.end == 0 {
            life.start = self.moment;
        }
        life.end = life.end.max(self.moment + 1);
        self.uses.push(id);
    }

    /// Keeps what a pass of a loop needs until the loop's end, which is now.
    fn carry(&mut self, pass: &Effect) {
        for id in pass.needed() {
            let life = &mut self.storage.buffers[id as usize].life;
            life.end = life.end.max(self.moment);
        }
    }

    fn decide(&mut self, decision: &Decision, effect: &mut Effect) {
        self.touch(decision.value.buffer);
        effect.then(&Effect::of_reads([(decision.value, decision.size)]));
        self.moment += 1;
    }

    fn part(&mut self, sequence: &mut Sequence) -> Effect {
        let (mut effect, outer) = (Effect::default(), std::mem::take(&mut self.counted));
        self.sequence(sequence, &mut effect);
        self.counted = outer;
        effect
    }

    fn sequence(&mut self, sequence: &mut Sequence, effect: &mut Effect) {
        for node in &mut sequence.nodes {
            sequence.moments.push(self.moment);
            self.node(node, effect);
        }
        sequence.moments.push(self.moment);
    }

    /// Adds a node to the effect of those before it.
    fn node(&mut self, node: &mut Node, effect: &mut Effect) {
        match node {
            Node::Block(index) => {
                let block = &self.blocks[*index];
                block.buffers.iter().for_each(|&id| self.touch(id));
                if self.counted[0].insert(*index) {
                    effect.then(&block.effect);
                }
                self.moment += 1;
            }
            Node::Phase { body, .. } => self.sequence(body, effect),
            Node::Repeat { count: 0, body } => effect.then_maybe(&self.part(body)),
            Node::Repeat { body, .. } => {
                let pass = self.part(body);
                self.carry(&pass);
                effect.then(&pass);
            }
            Node::While {
                condition,
                predicate,
                body,
            } => {
                let mut pass = self.part(condition);
                self.decide(predicate, &mut pass);
                pass.then_maybe(&self.part(body));
                self.carry(&pass);
                effect.then(&pass);
            }
            Node::Switch {
                control,
                cases,
                default,
            } => {
                self.decide(control, effect);
                let mut any = self.part(default);
                cases
                    .iter_mut()
                    .for_each(|(_, case)| any.or(&self.part(case)));
                effect.then(&any);
            }
            Node::Call(function) => self.call(*function, effect),
        }
    }

    /// The first call is walked in full. A later one uses all the same buffers at one moment.
    fn call(&mut self, function: usize, effect: &mut Effect) {
        let first_use = self.uses.len();
        let summary = match self.summaries[function].take() {
            Some(summary) => {
                summary.0.iter().for_each(|&id| self.touch(id));
                self.moment += 1;
                summary
            }
            None => {
                let mut sequence = std::mem::take(&mut self.functions[function]);
                let body = self.part(&mut sequence);
                self.functions[function] = sequence;
                let mut buffers = self.uses[first_use..].to_vec();
                buffers.sort_unstable();
                buffers.dedup();
                (buffers, body)
            }
        };
        if self.counted[1].insert(function) {
            effect.then(&summary.1);
        }
        self.summaries[function] = Some(summary);
    }
}

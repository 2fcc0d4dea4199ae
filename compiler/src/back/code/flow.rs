//! The order of blocks, their dominators and their loops.

use super::{Function, Op};

/// A natural loop.
#[derive(Clone, Debug)]
pub(in crate::back) struct Loop {
    /// In order, so the header is first.
    pub(in crate::back) blocks: Vec<usize>,
    /// Those that jump back to the header.
    pub(in crate::back) latches: Vec<usize>,
    /// The one block that enters the loop, if it can go nowhere else.
    pub(in crate::back) preheader: Option<usize>,
    pub(in crate::back) is_innermost: bool,
    parent: Option<usize>,
}

#[derive(Debug)]
pub(in crate::back) struct Flow {
    /// The blocks that can be reached, each after those that dominate it.
    pub(in crate::back) order: Vec<usize>,
    pub(in crate::back) predecessors: Vec<Vec<usize>>,
    /// Each comes before those inside it.
    pub(in crate::back) loops: Vec<Loop>,
    pub(in crate::back) depth: Vec<u32>,
    innermost: Vec<Option<usize>>,
    rank: Vec<usize>,
    dominator: Vec<usize>,
}

/// The nodes that node 0 leads to. Of a node's successors, the first comes last.
pub(in crate::back) fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; successors.len()]);
    let mut stack = vec![(0, 0)];
    seen[0] = true;
    while let Some((node, done)) = stack.pop() {
        let Some(&next) = successors[node].get(done) else {
            order.push(node);
            continue;
        };
        stack.push((node, done + 1));
        if !std::mem::replace(&mut seen[next], true) {
            stack.push((next, 0));
        }
    }
    order.reverse();
    order
}

impl Flow {
    pub(in crate::back) fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut successors: Vec<_> =
            (function.blocks.iter().map(|it| it.successors.clone())).collect();
        let mut flow = Self {
            order: reverse_postorder(&successors),
            predecessors: vec![Vec::new(); count],
            loops: Vec::new(),
            depth: vec![0; count],
            innermost: vec![None; count],
            rank: vec![usize::MAX; count],
            dominator: vec![usize::MAX; count],
        };
        for (rank, &block) in flow.order.iter().enumerate() {
            flow.rank[block] = rank;
            for &next in &successors[block] {
                flow.predecessors[next].push(block);
            }
        }
        flow.find_dominators();
        flow.find_loops(&successors);
        // With its exits last, a loop is laid out in one piece.
        for next in &mut successors {
            next.sort_by_key(|&block| flow.depth[block]);
        }
        flow.order = reverse_postorder(&successors);
        flow
    }

    fn find_dominators(&mut self) {
        self.dominator[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let done = self.predecessors[block].iter().copied();
                let done = done.filter(|&it| self.dominator[it] != usize::MAX);
                let common = done.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if self.rank[a] > self.rank[b] {
                            &mut a
                        } else {
                            &mut b
                        };
                        *later = self.dominator[*later];
                    }
                    a
                });
                let common = common.expect("a block follows one of its predecessors");
                changed |= std::mem::replace(&mut self.dominator[block], common) != common;
            }
        }
    }

    pub(in crate::back) fn dominates(&self, above: usize, mut block: usize) -> bool {
        while self.rank[block] > self.rank[above] {
            block = self.dominator[block];
        }
        block == above
    }

    fn find_loops(&mut self, successors: &[Vec<usize>]) {
        for &header in &self.order {
            let (latches, outside): (Vec<_>, Vec<_>) =
                (self.predecessors[header].iter()).partition(|&&it| self.dominates(header, it));
            if latches.is_empty() {
                continue;
            }
            let (this, parent) = (Some(self.loops.len()), self.innermost[header]);
            let (mut blocks, mut pending) = (vec![header], latches.clone());
            self.innermost[header] = this;
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut self.innermost[block], this) != this {
                    blocks.push(block);
                    pending.extend(&self.predecessors[block]);
                }
            }
            blocks.sort_by_key(|&block| self.rank[block]);
            blocks.iter().for_each(|&block| self.depth[block] += 1);
            if let Some(parent) = parent {
                self.loops[parent].is_innermost = false;
            }
            self.loops.push(Loop {
                blocks,
                latches,
                preheader: match outside[..] {
                    [block] if successors[block].len() == 1 => Some(block),
                    _ => None,
                },
                is_innermost: true,
                parent,
            });
        }
    }

    /// The smallest loop that has `block`.
    pub(in crate::back) fn loop_of(&self, block: usize) -> Option<&Loop> {
        self.innermost[block].map(|index| &self.loops[index])
    }

    pub(in crate::back) fn is_inside(&self, block: usize, outer: &Loop) -> bool {
        let around = |it: &&Loop| it.parent.map(|index| &self.loops[index]);
        std::iter::successors(self.loop_of(block), around).any(|it| it.blocks[0] == outer.blocks[0])
    }

    /// A guess at how often a block runs.
    pub(in crate::back) fn weight(&self, block: usize) -> u64 {
        8_u64.pow(self.depth[block].min(8))
    }
}

impl Function {
    /// Gives every loop a preheader, and every exit of a loop a block of its own.
    pub(in crate::back) fn separate_loops(&mut self) -> Flow {
        let flow = Flow::new(self);
        for it in flow.loops.iter().filter(|it| it.preheader.is_none()) {
            let entering = flow.predecessors[it.blocks[0]].iter().copied();
            let entering: Vec<_> = entering.filter(|from| !it.latches.contains(from)).collect();
            self.interpose(&entering, it.blocks[0]);
        }
        let flow = Flow::new(self);
        for &block in &flow.order {
            let Some(around) = flow.loop_of(block) else {
                continue;
            };
            for next in self.blocks[block].successors.clone() {
                if !flow.is_inside(next, around) && flow.predecessors[next].len() > 1 {
                    self.interpose(&[block], next);
                }
            }
        }
        Flow::new(self)
    }

    /// Puts one new block on the edges from `sources` to `target`.
    fn interpose(&mut self, sources: &[usize], target: usize) {
        self.place = self.blocks[sources[0]].end.place;
        self.cursor = self.block();
        self.end(Op::Jump, &[], &[target]);
        for &source in sources {
            let successors = self.blocks[source].successors.iter_mut();
            successors
                .filter(|it| **it == target)
                .for_each(|it| *it = self.cursor);
        }
        for (index, phi) in self.blocks[target].phis().to_vec().into_iter().enumerate() {
            let words: Vec<_> = sources
                .iter()
                .filter_map(|&it| phi.coming_from(it))
                .collect();
            let mut merged = words[0];
            if words.iter().any(|&word| word != merged) {
                merged = self.word_like(phi.defs[0]);
                self.push(Op::Phi(sources.to_vec()), &[merged], &words);
            }
            let phi = &mut self.blocks[target].body[index];
            phi.keep_incoming(|from| !sources.contains(&from));
            phi.add_incoming(self.cursor, merged);
        }
    }
}

impl super::Instruction {
    /// Drops the operands of a phi that come from other blocks than those wanted.
    pub(in crate::back) fn keep_incoming(&mut self, is_wanted: impl Fn(usize) -> bool) {
        if let Op::Phi(blocks) = &mut self.op {
            let pairs = blocks.iter().copied().zip(self.uses.iter().copied());
            (*blocks, self.uses) = pairs.filter(|pair| is_wanted(pair.0)).unzip();
        }
    }

    pub(in crate::back) fn add_incoming(&mut self, from: usize, word: super::Word) {
        if let Op::Phi(blocks) = &mut self.op {
            blocks.push(from);
            self.uses.push(word);
        }
    }
}

//! Checks a function's flow of control: that each phi and each use has a value on every path.

use crate::ir::{Block, Label, Op};

/// The blocks that an instruction leads to, if it is a terminator that we know.
pub(super) fn successors(op: &Op) -> Option<Vec<Label>> {
    match op {
        Op::Return(_) | Op::Unreachable => Some(Vec::new()),
        Op::Jump(label) => Some(vec![*label]),
        Op::Branch(_, yes, no) => Some(vec![*yes, *no]),
        Op::Switch(_, default, cases) => {
            Some(cases.iter().map(|case| case.1).chain([*default]).collect())
        }
        _ => None,
    }
}

pub(super) struct Flow {
    predecessors: Vec<Vec<Label>>,
    /// The position of each block in postorder, unless nothing reaches it.
    rank: Vec<Option<usize>>,
    /// The immediate dominator of each block that is reached. The entry is its own.
    dominator: Vec<Option<Label>>,
}

impl Flow {
    pub fn new(blocks: &[Block]) -> Self {
        let targets = |block: &Block| block.last().and_then(|last| successors(&last.op));
        let mut edges = Vec::from_iter(
            blocks
                .iter()
                .map(|block| targets(block).unwrap_or_default()),
        );
        let mut flow = Self {
            predecessors: vec![Vec::new(); blocks.len()],
            rank: vec![None; blocks.len()],
            dominator: vec![None; blocks.len()],
        };
        for (label, targets) in edges.iter().enumerate() {
            targets
                .iter()
                .for_each(|target| flow.predecessors[*target].push(label));
        }
        let (mut path, mut postorder, mut is_seen) =
            (vec![0], Vec::new(), vec![false; blocks.len()]);
        while let Some(&label) = path.last() {
            is_seen[label] = true;
            match edges[label].pop() {
                Some(target) => path.extend((!is_seen[target]).then_some(target)),
                None => {
                    flow.rank[label] = Some(postorder.len());
                    postorder.extend(path.pop());
                }
            }
        }
        flow.dominator[0] = Some(0);
        while flow.refine(&postorder) {}
        flow
    }

    /// One pass of Cooper, Harvey and Kennedy's iteration. Tells whether anything changed.
    fn refine(&mut self, postorder: &[Label]) -> bool {
        let mut has_changed = false;
        for &label in postorder.iter().rev().skip(1) {
            let known = self.predecessors[label]
                .iter()
                .filter(|it| self.dominator[**it].is_some());
            let common = known
                .copied()
                .reduce(|first, second| self.common_dominator(first, second));
            has_changed |= std::mem::replace(&mut self.dominator[label], common) != common;
        }
        has_changed
    }

    fn common_dominator(&self, mut first: Label, mut second: Label) -> Label {
        while first != second {
            let deeper = if self.rank[first] < self.rank[second] {
                &mut first
            } else {
                &mut second
            };
            *deeper = self.dominator[*deeper].unwrap_or(0);
        }
        first
    }

    /// Whether every path to `user`, which is reached, passes through `definer`.
    pub fn dominates(&self, definer: Label, user: Label) -> bool {
        definer == 0 || self.common_dominator(definer, user) == definer
    }

    /// Whether each phi has a value for each block that leads to its own.
    pub fn phis_are_complete(&self, blocks: &[Block]) -> bool {
        blocks
            .iter()
            .zip(&self.predecessors)
            .all(|(block, predecessors)| {
                block.iter().all(|instruction| {
                    let Op::Phi(sources) = &instruction.op else {
                        return true;
                    };
                    let mut labels: Vec<Label> = sources.iter().map(|source| source.1).collect();
                    labels.sort_unstable();
                    predecessors
                        .iter()
                        .all(|label| labels.binary_search(label).is_ok())
                })
            })
    }

    pub fn reaches(&self, label: Label) -> bool {
        self.rank[label].is_some()
    }
}

//! Where each word is live. The instruction numbered n reads at 2n, and writes at 2n + 1.

use std::ops::Range;

use super::super::code::{Flow, Function, Op, Word};

/// Positions at which a register holds a value. Copies of one value may share a register.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub(super) range: Range<usize>,
    pub(super) value: Word,
}

pub(super) struct Lives {
    /// The positions of each block. They include one pair before its first instruction, for its phis.
    pub(super) blocks: Vec<Range<usize>>,
    pub(super) spans: Vec<Vec<Span>>,
    /// How often each word is read or written.
    pub(super) weights: Vec<u64>,
    /// The words that have a definition.
    pub(super) words: Vec<Word>,
    pub(super) length: usize,
}

/// Sorts spans, and joins those of one value that touch.
pub(super) fn tidy(spans: &mut Vec<Span>) {
    spans.sort_by_key(|span| span.range.start);
    spans.dedup_by(|next, span| {
        let joins = next.value == span.value && next.range.start <= span.range.end;
        if joins {
            span.range.end = span.range.end.max(next.range.end);
        }
        joins
    });
}

impl Lives {
    pub(super) fn new(f: &Function, flow: &Flow) -> Self {
        let count = f.word_count();
        let mut lives = Self {
            blocks: vec![0..0; f.blocks.len()],
            spans: vec![Vec::new(); count],
            weights: vec![0; count],
            words: Vec::new(),
            length: 0,
        };
        let (mut homes, mut uses) = (vec![0; count], vec![Vec::new(); count]);
        for &block in &flow.order {
            let start = lives.length;
            lives.length += 2 * (f.blocks[block].body.len() + 2);
            lives.blocks[block] = start..lives.length;
        }
        for &block in &flow.order {
            let (start, weight) = (lives.blocks[block].start, flow.weight(block));
            for (instruction, at) in f.blocks[block].all().zip((start + 2..).step_by(2)) {
                for (index, &word) in instruction.defs.iter().enumerate() {
                    let (from, value) = match &instruction.op {
                        Op::Phi(_) => (start, word),
                        Op::Machine(machine) if machine.early.contains(&index) => (at, word),
                        Op::Copy => (at + 1, lives.spans[instruction.uses[0].index()][0].value),
                        _ => (at + 1, word),
                    };
                    lives.spans[word.index()].push(Span {
                        range: from..at + 2,
                        value,
                    });
                    lives.words.push(word);
                    homes[word.index()] = block;
                }
                for (index, word) in instruction.uses.iter().enumerate() {
                    uses[word.index()].push(match &instruction.op {
                        Op::Phi(sources) => (sources[index], lives.blocks[sources[index]].end),
                        _ => (block, at + 1),
                    });
                }
                if !matches!(instruction.op, Op::Phi(_) | Op::Copy) {
                    (instruction.defs.iter().chain(&instruction.uses))
                        .for_each(|it| lives.weights[it.index()] += weight);
                }
            }
        }
        let mut entered = vec![None; f.blocks.len()];
        for &word in &lives.words {
            let (spans, pending) = (&mut lives.spans[word.index()], &mut uses[word.index()]);
            let value = spans[0].value;
            while let Some((block, end)) = pending.pop() {
                if block == homes[word.index()] {
                    spans[0].range.end = spans[0].range.end.max(end);
                    continue;
                }
                spans.push(Span {
                    range: lives.blocks[block].start..end,
                    value,
                });
                if entered[block].replace(word) != Some(word) {
                    pending.extend(
                        flow.predecessors[block]
                            .iter()
                            .map(|&from| (from, lives.blocks[from].end)),
                    );
                }
            }
            tidy(spans);
        }
        lives
    }

    /// The source place of the instruction at a position.
    pub(super) fn place_at(&self, f: &Function, position: usize) -> usize {
        let found = self
            .blocks
            .iter()
            .zip(&f.blocks)
            .find(|it| it.0.contains(&position));
        let instruction = found.and_then(|(range, block)| {
            block
                .all()
                .nth(((position - range.start) / 2).saturating_sub(1))
        });
        instruction.map_or(0, |it| it.place)
    }
}

//! The values that move by a fixed amount in each pass of a loop.

use foldhash::{HashMap, HashSet};

use super::super::code::Int::{Add, Mul, Or, Shl, Sub};
use super::super::code::{Function, Instruction, Op, Word};

/// A value that is `start + offset + n * step` in pass n.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Affine {
    pub(super) start: Word,
    pub(super) offset: u32,
    pub(super) step: Word,
}

impl Affine {
    fn new(f: &mut Function, first: Word, step: Word) -> Self {
        let (start, offset) = match f[first].constant {
            Some(constant) => (f.constant(constant.base, 0), constant.offset),
            None => f.made_with(first, Add).unwrap_or((first, 0)),
        };
        Self {
            start,
            offset,
            step,
        }
    }

    pub(super) fn stride(self, f: &Function) -> Option<i32> {
        f.as_number(self.step).map(|step| step as i32)
    }

    pub(super) fn first(self, f: &mut Function) -> Word {
        f.with(Add, self.start, self.offset)
    }

    pub(super) fn at(self, f: &mut Function, pass: Word) -> Word {
        let (first, moved) = (self.first(f), f.int(Mul, self.step, pass));
        f.int(Add, first, moved)
    }
}

pub(super) struct Affines {
    inside: HashSet<Word>,
    known: HashMap<Word, Affine>,
}

impl Affines {
    /// Computes the starts and the steps in the preheader, and leaves the cursor there.
    pub(super) fn new(f: &mut Function, preheader: usize, blocks: &[usize], latch: usize) -> Self {
        let all = || blocks.iter().flat_map(|&block| &f.blocks[block].body);
        let mut affines = Self {
            inside: all().flat_map(|it| &it.defs).copied().collect(),
            known: HashMap::default(),
        };
        let integers: Vec<_> = all()
            .filter(|it| matches!(it.op, Op::Int(_)))
            .cloned()
            .collect();
        (f.cursor, f.place) = (preheader, f.blocks[latch].end.place);
        for phi in f.blocks[blocks[0]].phis().to_vec() {
            let affine = affines.of_phi(f, &phi, preheader, latch);
            affines
                .known
                .extend(affine.map(|affine| (phi.defs[0], affine)));
        }
        for instruction in &integers {
            let affine = affines.of_integer(f, instruction);
            affines
                .known
                .extend(affine.map(|affine| (instruction.defs[0], affine)));
        }
        affines
    }

    pub(super) fn is_invariant(&self, word: Word) -> bool {
        !self.inside.contains(&word)
    }

    pub(super) fn get(&self, f: &mut Function, word: Word) -> Option<Affine> {
        if self.is_invariant(word) {
            let step = f.number(0);
            return Some(Affine::new(f, word, step));
        }
        self.known.get(&word).copied()
    }

    fn of_phi(
        &self,
        f: &mut Function,
        phi: &Instruction,
        preheader: usize,
        latch: usize,
    ) -> Option<Affine> {
        let (first, own) = (phi.coming_from(preheader)?, phi.defs[0]);
        let step = match f[phi.coming_from(latch)?].made_by? {
            (Add, x, step) | (Add, step, x) if x == own && self.is_invariant(step) => step,
            (Sub, x, step) if x == own && self.is_invariant(step) => f.from(Sub, 0, step),
            _ => return None,
        };
        Some(Affine::new(f, first, step))
    }

    fn of_integer(&self, f: &mut Function, instruction: &Instruction) -> Option<Affine> {
        let (&Op::Int(op), &[a, b]) = (&instruction.op, &instruction.uses[..]) else {
            return None;
        };
        let (a, b) = if op == Mul && self.is_invariant(a) {
            (b, a)
        } else {
            (a, b)
        };
        let (x, y) = (self.get(f, a)?, self.get(f, b)?);
        let op = if op == Or && f.most(a) & f.most(b) == 0 {
            Add
        } else {
            op
        };
        Some(match (op, f.as_number(b)) {
            (Add | Sub, _) => Affine {
                start: f.int(op, x.start, y.start),
                offset: op.of(x.offset, y.offset),
                step: f.int(op, x.step, y.step),
            },
            (Mul | Shl, Some(number)) => Affine {
                start: f.int(op, x.start, b),
                offset: op.of(x.offset, number),
                step: f.int(op, x.step, b),
            },
            (Mul | Shl, None) if self.is_invariant(b) => {
                let first = x.first(f);
                Affine {
                    start: f.int(op, first, b),
                    offset: 0,
                    step: f.int(op, x.step, b),
                }
            }
            _ => return None,
        })
    }
}

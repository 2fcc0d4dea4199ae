//! Makes counted loops use `rpt` or `brnzdec`, vectorises simple ones, and gives each stream of
//! loads or stores a pointer that steps.
//!
//! `rpt` cuts its count, and reordering needs data that do not overlap. Where either is not known,
//! a test before the loop chooses between the fast copy and the original.

mod affine;
mod count;
mod overlap;
mod streams;
mod vectorise;

use foldhash::{HashMap, HashSet};
use ipu_isa::Mode;

use super::code::{Block, Function, Instruction, Int, Memory, Op, Repeat, Test, Unit, Word};
use super::simplify::{remove_dead, simplify};
use affine::Affines;
use overlap::Streams;

/// The most instructions in a loop that is given to `rpt`.
const LONGEST_BODY: usize = 160;

pub(super) fn improve_loops(function: &mut Function, may_repeat: bool) {
    if may_repeat && function.mode == Mode::Worker {
        for around in function.separate_loops().loops {
            if let (&[body], Some(preheader)) = (&around.blocks[..], around.preheader) {
                repeat(function, preheader, body);
            }
        }
        simplify(function);
    }
    let flow = function.separate_loops();
    flow.loops
        .iter()
        .for_each(|around| _ = count::count_down(function, around));
    simplify(function);
    for around in function.separate_loops().loops {
        if let (&[body], Some(preheader)) = (&around.blocks[..], around.preheader) {
            streams::step_pointers(function, preheader, body);
        }
    }
    remove_dead(function);
}

/// A loop of one block, and what is known of it before it starts.
struct Simple {
    index: usize,
    preheader: usize,
    block: Block,
    affines: Affines,
    /// The results of loads that have been made before the loop instead.
    hoisted: HashMap<Word, Word>,
}

/// Adds a copy of a loop that runs under `rpt`, if it can.
fn repeat(f: &mut Function, preheader: usize, index: usize) -> Option<()> {
    let block = f.blocks[index].clone();
    let is_barrier =
        |it: &Instruction| matches!(&it.op, Op::Machine(it) if it.unit == Unit::Barrier);
    if block.body.len() > LONGEST_BODY || block.body.iter().any(is_barrier) {
        return None;
    }
    let exit = *block.successors.iter().find(|&&next| next != index)?;
    let affines = Affines::new(f, preheader, &[index], index);
    let (more, mut is_slow) = count::bounded(f, &affines, &block, index)?;
    let mut simple = Simple {
        index,
        preheader,
        block,
        affines,
        hoisted: HashMap::default(),
    };
    let count = f.with(Int::Add, more, 1);
    let streams = Streams::of(f, &simple.block, &simple.affines);
    // Whether a test can ever allow what it guards.
    let mut guard = |f: &mut Function, fails: Option<Word>| {
        let fails = fails.filter(|&it| f.as_number(it) != Some(1));
        fails
            .inspect(|&it| is_slow = f.int(Int::Or, is_slow, it))
            .is_some()
    };
    let fails = streams.as_ref().map(|it| it.constants_change(f, count));
    let may_hoist = guard(f, fails);

    let (fast, leaving) = (f.block(), used_outside(f, index));
    f.cursor = fast;
    if may_hoist {
        simple.hoist_loads(f);
    }
    let is_closed = leaving
        .iter()
        .all(|&word| simple.affines.get(f, word).is_some());
    let vectors = streams.as_ref().filter(|_| is_closed);
    let done = vectors.and_then(|streams| vectorise::vectorise(f, &simple, streams, count));
    let rest = std::mem::replace(&mut f.cursor, preheader);
    let has_aux = simple
        .block
        .body
        .iter()
        .any(|it| matches!(it.op, Op::Float(..) | Op::Machine(_)));
    let fails = streams
        .filter(|_| has_aux && done.is_none())
        .and_then(|it| it.passes_depend(f, count, 1, false));
    let is_independent = guard(f, fails);
    if f.as_number(is_slow) == Some(1) {
        return None;
    }
    f.end(Op::Branch(Test::NonZero), &[is_slow], &[index, fast]);

    f.cursor = rest;
    let copies = simple.copy(f, done, count, is_independent);
    f.end(Op::Jump, &[], &[exit]);
    let last_value = |word: &Word| match simple.affines.get(f, *word) {
        Some(affine) => affine.at(f, more),
        None => copies[word],
    };
    let results: Vec<_> = leaving.iter().map(last_value).collect();
    join_exits(f, [index, f.cursor], exit, &leaving, &results);
    Some(())
}

/// The words of a block that other blocks use.
fn used_outside(f: &Function, index: usize) -> Vec<Word> {
    let mut own: HashSet<_> = f.blocks[index]
        .body
        .iter()
        .flat_map(|it| &it.defs)
        .collect();
    let others = f.blocks.iter().enumerate().filter(|it| it.0 != index);
    let uses = others.flat_map(|it| it.1.all()).flat_map(|it| &it.uses);
    uses.filter(|word| own.remove(word)).copied().collect()
}

/// Makes the code after the loops take each result from the copy that ran.
fn join_exits(
    f: &mut Function,
    from: [usize; 2],
    exit: usize,
    originals: &[Word],
    copies: &[Word],
) {
    let joined: HashMap<_, _> = originals
        .iter()
        .map(|&word| (word, f.word_like(word)))
        .collect();
    let rename = |word: &mut Word| *word = joined.get(word).copied().unwrap_or(*word);
    for block in (0..f.blocks.len()).filter(|&block| block != from[0] && !joined.is_empty()) {
        for index in 0..f.blocks[block].body.len() {
            let instruction = &mut f.blocks[block].body[index];
            instruction.uses.iter_mut().for_each(rename);
            if let (Op::Int(op), &[word], &[x, y]) = (
                &instruction.op,
                &instruction.defs[..],
                &instruction.uses[..],
            ) {
                let made_by = Some((*op, x, y));
                f[word].made_by = made_by;
            }
        }
        f.blocks[block].end.uses.iter_mut().for_each(rename);
    }
    for (original, &copy) in originals.iter().zip(copies) {
        let phi = f.instruction(
            Op::Phi(from.to_vec()),
            &[joined[original]],
            &[*original, copy],
        );
        f.blocks[exit].body.insert(0, phi);
    }
}

impl Simple {
    /// Makes the loads whose addresses never change.
    fn hoist_loads(&mut self, f: &mut Function) {
        for load in self
            .block
            .body
            .iter()
            .filter(|it| matches!(it.op, Op::Load(_)))
        {
            if let Some(address) = self
                .affines
                .get(f, load.uses[0])
                .filter(|it| it.stride(f) == Some(0))
            {
                f.place = load.place;
                let address = address.first(f);
                self.hoisted
                    .extend(load.defs.iter().copied().zip(f.repeat(load, &[address])));
            }
        }
    }

    /// Appends the loop from pass `done` on, and returns the copy of each of its words.
    fn copy(
        &self,
        f: &mut Function,
        done: Option<Word>,
        count: Word,
        is_independent: bool,
    ) -> HashMap<Word, Word> {
        let (mut copies, phis) = (self.hoisted.clone(), self.block.phis());
        let start = |phi: &Instruction| match (done, self.affines.get(f, phi.defs[0])) {
            (Some(done), Some(affine)) => Some(affine.at(f, done)),
            _ => phi.coming_from(self.preheader),
        };
        let starts: Vec<_> = phis.iter().filter_map(start).collect();
        let count = done.map_or(count, |done| f.int(Int::Sub, count, done));
        let before = self.open(f, count, done.is_some(), is_independent);
        for (phi, start) in phis.iter().zip(starts) {
            let word = f.word_like(phi.defs[0]);
            f.push(Op::Phi(vec![before]), &[word], &[start]);
            copies.insert(phi.defs[0], word);
        }
        let copy_of =
            |copies: &HashMap<Word, Word>, word| copies.get(&word).copied().unwrap_or(word);
        for instruction in &self.block.body[phis.len()..] {
            if !instruction
                .defs
                .iter()
                .any(|word| self.hoisted.contains_key(word))
            {
                f.place = instruction.place;
                let uses: Vec<_> = instruction
                    .uses
                    .iter()
                    .map(|&word| copy_of(&copies, word))
                    .collect();
                copies.extend(
                    instruction
                        .defs
                        .iter()
                        .copied()
                        .zip(f.repeat(instruction, &uses)),
                );
            }
        }
        let body = f.cursor;
        for (position, next) in phis
            .iter()
            .filter_map(|phi| phi.coming_from(self.index))
            .enumerate()
        {
            f.blocks[body].body[position].add_incoming(body, copy_of(&copies, next));
        }
        self.close(f);
        f.equals
            .extend(copies.iter().map(|(&old, &new)| (old, new)));
        copies
    }

    /// Ends the current block with `rpt`, which it returns, and starts the body.
    fn open(&self, f: &mut Function, count: Word, may_skip: bool, is_independent: bool) -> usize {
        f.place = self.block.end.place;
        let (before, body) = (f.cursor, f.block());
        let repeat = Repeat {
            count: None,
            may_skip,
            is_independent,
        };
        f.end(Op::Repeat(repeat), &[count], &[body]);
        f.cursor = body;
        before
    }

    /// Ends the body, and starts the block after it.
    fn close(&self, f: &mut Function) {
        f.place = self.block.end.place;
        let after = f.block();
        f.end(Op::EndRepeat, &[], &[f.cursor, after]);
        f.cursor = after;
    }
}

/// Whether an instruction uses memory in a way that cannot be reasoned about.
fn hides_memory(instruction: &Instruction) -> bool {
    match &instruction.op {
        Op::Load(access) | Op::Store(access) => access.is_volatile,
        Op::Machine(machine) => machine.memory != Memory::None,
        _ => false,
    }
}

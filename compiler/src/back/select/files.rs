//! Chooses the register file of each word.
//!
//! Loads, phis, selects and bit operations work in either file. Those that feed each other form a
//! web, which goes to the file that needs the fewest moves between the two.

use ipu_isa::Mode;
use ipu_isa::RegisterFile::{self, Aux, Main};

use super::super::code::{Flow, Function, Instruction, Op, Word};

/// The file in which an instruction gives a result, unless it can use either.
fn def_file(instruction: &Instruction, index: usize) -> Option<RegisterFile> {
    match &instruction.op {
        Op::Int(op) if !op.is_in_both_pipes() => Some(Main),
        Op::Float(..) => Some(Aux),
        Op::Load(access) if index >= access.words() || (access.bytes < 4 && !access.repeats) => {
            Some(Main)
        }
        Op::Store(_) => Some(Main),
        Op::Machine(machine) => Some(machine.def_homes[index].file()),
        _ => None,
    }
}

enum Need {
    File(RegisterFile),
    /// The file of the result.
    Same,
    Any,
}

fn need(instruction: &Instruction, index: usize) -> Need {
    match &instruction.op {
        Op::Phi(_) | Op::Copy => Need::Same,
        Op::Select if index > 0 => Need::Same,
        Op::Int(op) if op.is_in_both_pipes() => Need::Same,
        Op::Float(..) => Need::File(Aux),
        Op::Store(access) if (1..=access.words()).contains(&index) => Need::Any,
        Op::Machine(machine) => Need::File(machine.use_homes[index].file()),
        _ => Need::File(Main),
    }
}

struct Webs(Vec<usize>);

impl Webs {
    fn of(&mut self, word: Word) -> usize {
        let mut index = word.index();
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, a: Word, b: Word) {
        let (a, b) = (self.of(a), self.of(b));
        self.0[a] = b;
    }
}

pub(super) fn choose_files(f: &mut Function, flow: &Flow) {
    if f.mode == Mode::Supervisor {
        return;
    }
    let all = || {
        flow.order
            .iter()
            .flat_map(|&block| f.blocks[block].all().map(move |it| (block, it)))
    };
    let mut forced = vec![None; f.word_count()];
    for (_, instruction) in all() {
        for (index, word) in instruction.defs.iter().enumerate() {
            forced[word.index()] = def_file(instruction, index);
        }
    }
    let is_free = |word: Word| forced[word.index()].is_none() && f[word].constant.is_none();
    let mut webs = Webs((0..f.word_count()).collect());
    for (_, instruction) in all() {
        if matches!(instruction.op, Op::Load(access) if access.bytes == 8) {
            webs.join(instruction.defs[0], instruction.defs[1]);
        }
        for (index, &word) in instruction.uses.iter().enumerate() {
            if matches!(need(instruction, index), Need::Same) && is_free(word) {
                webs.join(word, instruction.defs[0]);
            }
        }
    }
    // The instructions that a web saves in the aux file. A move to it takes two, and from it one.
    let mut saved = vec![0_i64; f.word_count()];
    for (block, instruction) in all() {
        let mut save = |word, count: i64| saved[webs.of(word)] += count * flow.weight(block) as i64;
        match instruction.op {
            Op::Load(access) if access.bytes == 8 || access.repeats => save(instruction.defs[0], 1),
            Op::Store(access) if access.bytes == 8 => save(instruction.uses[1], 1),
            Op::Select => save(instruction.defs[0], -4),
            _ => {}
        }
        for (index, &word) in instruction.uses.iter().enumerate() {
            match (need(instruction, index), forced[word.index()]) {
                (Need::File(file), None) => save(word, if file == Aux { 2 } else { -1 }),
                (Need::Same, Some(file)) => {
                    save(instruction.defs[0], if file == Aux { 1 } else { -2 })
                }
                _ => {}
            }
        }
    }
    let words: Vec<_> = all().flat_map(|it| &it.1.defs).copied().collect();
    for word in words {
        f[word].file =
            forced[word.index()].unwrap_or(if saved[webs.of(word)] > 0 { Aux } else { Main });
    }
}

//! Chooses the instructions of the tile. Afterwards every operand is a word in the right file.

mod compute;
mod files;
mod memory;

use foldhash::HashMap;
use ipu_isa::Register;
use ipu_isa::RegisterFile::{self, Aux, Main};

use super::code::{
    Base, Constant, Flow, Function, Home, Instruction, Int, Machine, Op, Piece, Repeat, Test, Unit,
    Word,
};
use super::simplify::remove_dead;

/// The spill slot through which a word goes from the main file to the aux file.
const CROSSING: u32 = 0;

/// An operand of an instruction.
enum Operand<'a> {
    Def(&'a [Word]),
    Use(&'a [Word]),
    /// A result and the operand whose register it takes.
    Tied(Word, Word),
    Number(i64),
    /// What follows the operand before it.
    Suffix(&'static str),
}

struct Selector<'a> {
    f: &'a mut Function,
    flow: &'a Flow,
    homes: Vec<Option<usize>>,
    /// The operands that have been prepared in each preheader.
    prepared: HashMap<(usize, Vec<Word>, RegisterFile), Vec<Word>>,
}

pub(super) fn select(f: &mut Function) {
    let flow = f.separate_loops();
    files::choose_files(f, &flow);
    isolate_phis(f, &flow);
    let mut selector = Selector {
        homes: f.homes(),
        f,
        flow: &flow,
        prepared: HashMap::default(),
    };
    for &block in &flow.order {
        for instruction in selector.f.reopen(block) {
            selector.f.place = instruction.place;
            selector.instruction(instruction);
        }
        selector.end(block);
    }
    remove_dead(f);
}

/// Copies the operands and the result of each phi, so that all of them can be one register.
fn isolate_phis(f: &mut Function, flow: &Flow) {
    for &block in &flow.order {
        let mut copies = Vec::new();
        for (index, mut phi) in f.blocks[block].phis().to_vec().into_iter().enumerate() {
            let (Op::Phi(sources), result) = (&phi.op, phi.defs[0]) else {
                continue;
            };
            for (&source, word) in sources.iter().zip(&mut phi.uses) {
                (f.cursor, f.place) = (source, f.blocks[source].end.place);
                let copy = f.word_like(result);
                f.push(Op::Copy, &[copy], &[std::mem::replace(word, copy)]);
            }
            (phi.defs[0], f.place) = (f.word_like(result), phi.place);
            copies.push(f.instruction(Op::Copy, &[result], &phi.defs));
            f.blocks[block].body[index] = phi;
        }
        f.blocks[block]
            .body
            .splice(copies.len()..copies.len(), copies);
    }
}

impl Selector<'_> {
    fn instruction(&mut self, instruction: Instruction) {
        let Instruction { defs, uses, .. } = &instruction;
        match instruction.op {
            Op::Copy => self.copy(defs[0], uses[0]),
            Op::Int(op) => self.integer(op, defs[0], uses[0], uses[1]),
            Op::Select => self.choose(defs[0], uses[0], uses[1], uses[2]),
            Op::Float(name, immediate) => self.float(name, immediate, defs, uses),
            Op::Load(access) => self.load(access, defs, uses),
            Op::Store(access) => self.store(access, defs, uses),
            Op::Machine(_) => self.house(instruction),
            _ => self.f.blocks[self.f.cursor].body.push(instruction),
        }
    }

    fn end(&mut self, block: usize) {
        let mut end = self.f.blocks[block].end.clone();
        self.f.place = end.place;
        match &mut end.op {
            Op::Branch(test @ Test::NonZero) => {
                if let Some((word, 0)) = self.f.made_with(end.uses[0], Int::Eq) {
                    self.f.blocks[block].successors.reverse();
                    end.uses[0] = word;
                }
                end.uses[0] = self.truth(end.uses[0]);
                if let Some((word, 0)) = self.f.made_with(end.uses[0], Int::Slt) {
                    (*test, end.uses[0]) = (Test::Negative, word);
                } else if let Some((Int::Slt, bound, word)) = self.f[end.uses[0]].made_by
                    && self.f.as_number(bound) == Some(u32::MAX)
                {
                    self.f.blocks[block].successors.reverse();
                    (*test, end.uses[0]) = (Test::Negative, word);
                }
            }
            Op::Exit if self.f.as_number(end.uses[0]) == Some(1) => end.uses.clear(),
            Op::Repeat(Repeat { count, .. }) => {
                *count = self
                    .f
                    .as_number(end.uses[0])
                    .filter(|&count| count < 1 << 12);
                if count.is_some() {
                    end.uses.clear();
                } else {
                    // The scheduler may change the count, after running some of the body.
                    let (copy, changed) = (self.f.word(), self.f.word());
                    self.copy(copy, end.uses[0]);
                    (end.defs, end.uses) = (vec![changed], vec![copy]);
                    let body = self.f.blocks[block].successors[0];
                    self.f.blocks[body].end.uses = vec![changed];
                }
            }
            _ => {}
        }
        end.uses = end
            .uses
            .iter()
            .map(|&word| self.single(word, Main))
            .collect();
        self.f.blocks[block].end = end;
    }

    /// A word that is 0 exactly when this one is.
    fn truth(&self, word: Word) -> Word {
        match self.f.made_with(word, Int::Ne) {
            Some((inner, 0)) => inner,
            _ => word,
        }
    }

    fn pinned(&mut self, register: Register) -> Word {
        let word = self.f.word_in(register.file());
        self.f[word].register = Some(register);
        word
    }

    fn constant(&self, word: Word) -> Option<Constant> {
        let Constant { base, offset } = self.f[word].constant?;
        Some(match base {
            Base::Locals => Constant {
                base: Base::Register(Register::SP),
                offset: offset.wrapping_add(self.f.frame.locals_at()),
            },
            _ => Constant { base, offset },
        })
    }

    /// Sets `to`, which may be in the other file.
    fn copy(&mut self, to: Word, from: Word) {
        self.f.equals.push((to, from));
        match (self.constant(from), self.f[to].file) {
            (
                Some(Constant {
                    base: base @ Base::Register(_),
                    offset,
                }),
                file,
            ) if file == Aux || offset > 0xffff => {
                let [base, offset] = [self.f.constant(base, 0), self.f.number(offset)]
                    .map(|it| self.single(it, Main));
                let sum = self.f.word();
                self.emit(
                    "add",
                    Main,
                    &[
                        Operand::Def(&[sum]),
                        Operand::Use(&[base]),
                        Operand::Use(&[offset]),
                    ],
                );
                self.copy(to, sum);
            }
            (Some(constant), _) => self.f.push(Op::Constant(constant), &[to], &[]),
            (None, file) if file == self.f[from].file => self.f.push(Op::Copy, &[to], &[from]),
            (None, Main) => {
                _ = self.emit("atom", Main, &[Operand::Def(&[to]), Operand::Use(&[from])])
            }
            (None, Aux) => {
                self.f.frame.spills = 4;
                self.f.push(Op::Spill(CROSSING), &[], &[from]);
                self.f.push(Op::Reload(CROSSING), &[to], &[]);
            }
        }
    }

    fn single(&mut self, word: Word, file: RegisterFile) -> Word {
        self.group(&[word], file)[0]
    }

    /// Words with these values that can be one operand. In an innermost loop, those that no pass
    /// changes are prepared before it.
    fn group(&mut self, words: &[Word], file: RegisterFile) -> Vec<Word> {
        if words.len() <= 2 && words.iter().all(|&word| self.f.as_number(word) == Some(0)) {
            return (16 - words.len() as u8..16)
                .map(|number| self.pinned(Register::new(file, number)))
                .collect();
        }
        if let &[word] = words {
            match self.constant(word) {
                None if self.f[word].file == file => return vec![word],
                Some(Constant {
                    base: Base::Register(register),
                    offset: 0,
                }) if file == Main => {
                    return vec![self.pinned(register)];
                }
                _ => {}
            }
        }
        let here = self.f.cursor;
        let around = self.flow.loop_of(here).filter(|around| around.is_innermost);
        let is_fixed = |around, word: &Word| match self.homes.get(word.index()).copied().flatten() {
            Some(home) => !self.flow.is_inside(home, around),
            None => self.f[*word].constant.is_some(),
        };
        let around = around.filter(|around| words.iter().all(|word| is_fixed(around, word)));
        let key = around
            .and_then(|around| around.preheader)
            .map(|block| (block, words.to_vec(), file));
        if let Some(known) = key.as_ref().and_then(|key| self.prepared.get(key)) {
            return known.clone();
        }
        let place = self.f.place;
        if let Some((preheader, ..)) = key {
            self.f.go_to_end(preheader);
        }
        let copies: Vec<_> = words.iter().map(|_| self.f.word_in(file)).collect();
        copies
            .iter()
            .zip(words)
            .for_each(|(&copy, &word)| self.copy(copy, word));
        (self.f.cursor, self.f.place) = (here, place);
        self.prepared.extend(key.map(|key| (key, copies.clone())));
        copies
    }

    /// Appends an instruction for the pipe of `file`.
    fn emit(
        &mut self,
        mnemonic: &'static str,
        file: RegisterFile,
        operands: &[Operand],
    ) -> &mut Machine {
        let mut machine = Machine {
            mnemonic,
            unit: if file == Main { Unit::Main } else { Unit::Aux },
            pieces: vec![Piece::Text(format!("{mnemonic} "))],
            ..Machine::default()
        };
        let (mut defs, mut uses) = (Vec::new(), Vec::new());
        let add = |list: &mut Vec<Word>, words: &[Word]| {
            list.extend(words);
            list.len() - words.len()..list.len()
        };
        for (index, operand) in operands.iter().enumerate() {
            if index > 0 && !matches!(operand, Operand::Suffix(_)) {
                machine.pieces.push(Piece::Text(", ".into()));
            }
            machine.pieces.push(match *operand {
                Operand::Def(words) => Piece::Defs(add(&mut defs, words)),
                Operand::Use(words) => Piece::Uses(add(&mut uses, words)),
                Operand::Tied(result, old) => {
                    let copy = self.f.word_in(self.f[result].file);
                    self.copy(copy, old);
                    machine
                        .ties
                        .push((defs.len(), add(&mut uses, &[copy]).start));
                    Piece::Defs(add(&mut defs, &[result]))
                }
                Operand::Number(number) => Piece::Text(number.to_string()),
                Operand::Suffix(text) => Piece::Text(text.into()),
            });
        }
        self.f.push(Op::Machine(machine.into()), &defs, &uses);
        match self.f.blocks[self.f.cursor]
            .body
            .last_mut()
            .map(|it| &mut it.op)
        {
            Some(Op::Machine(machine)) => machine,
            _ => unreachable!("it has just been appended"),
        }
    }

    /// Brings the operands of a call or an `asm` statement to their homes, and its results from theirs.
    fn house(&mut self, mut instruction: Instruction) {
        let groups = instruction.use_groups();
        let Instruction {
            op: Op::Machine(machine),
            defs,
            uses,
            ..
        } = &mut instruction
        else {
            return;
        };
        let mut pins = Vec::new();
        for range in groups {
            let home = machine.use_homes[range.start];
            let is_tied = machine.ties.iter().any(|tie| tie.1 == range.start);
            if !is_tied && home == Home::File(home.file()) {
                let words = self.group(&uses[range.clone()], home.file());
                uses[range].copy_from_slice(&words);
                continue;
            }
            for index in range {
                let word = match machine.use_homes[index] {
                    Home::Register(register) => self.pinned(register),
                    Home::File(file) => self.f.word_in(file),
                };
                pins.push((word, std::mem::replace(&mut uses[index], word), is_tied));
            }
        }
        for (word, source, is_tied) in pins {
            self.copy(word, source);
            let last = self.f.blocks[self.f.cursor].body.last_mut();
            if let Some(copy) = last.filter(|it| is_tied && matches!(it.op, Op::Copy)) {
                copy.op = Op::Duplicate;
            }
        }
        let mut copies = Vec::new();
        for (def, home) in defs.iter_mut().zip(&machine.def_homes) {
            if let Home::Register(register) = *home {
                let word = self.pinned(register);
                copies.push((std::mem::replace(def, word), word));
            }
        }
        self.f.blocks[self.f.cursor].body.push(instruction);
        copies
            .into_iter()
            .for_each(|(to, from)| self.copy(to, from));
    }
}

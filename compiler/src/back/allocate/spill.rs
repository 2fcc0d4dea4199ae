//! Moves groups to the stack. Each is loaded where it is used, or once before a loop that only
//! reads it, and a constant is made again instead.

use foldhash::{HashMap, HashSet};
use ipu_isa::RegisterFile;

use super::super::code::{Constant, Flow, Function, Instruction, Op, Word};
use super::super::simplify::remove_dead;
use super::Remnants;
use super::group::Groups;

/// Where the value of a spilled word comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Slot(u32),
    Constant(Constant),
}

/// What is known of a group that is spilled.
#[derive(Default)]
struct Spilled {
    /// For each instruction that sets it, what could make its value again, and its loop.
    definitions: Vec<(Option<Source>, Option<usize>)>,
    slot: u32,
    /// What makes it again, so that it is never stored.
    remade: Option<Source>,
    may_enter_loops: bool,
}

struct Spiller<'a> {
    f: &'a mut Function,
    flow: &'a Flow,
    groups: &'a Groups,
    remnants: &'a mut Remnants,
    spilled: HashMap<usize, Spilled>,
    /// The preheaders of the loops that call nothing.
    quiet: HashSet<usize>,
    loaded: HashMap<(usize, Source, RegisterFile, usize), Vec<Word>>,
}

fn innermost_preheader(flow: &Flow, block: usize) -> Option<usize> {
    flow.loop_of(block).filter(|it| it.is_innermost)?.preheader
}

pub(super) fn spill(
    f: &mut Function,
    flow: &Flow,
    groups: &Groups,
    homeless: &[usize],
    remnants: &mut Remnants,
) {
    let mut spilled: HashMap<_, _> = homeless
        .iter()
        .map(|&group| (group, Spilled::default()))
        .collect();
    let mut quiet: HashSet<_> = flow.loops.iter().filter_map(|it| it.preheader).collect();
    let mut used_in_loops = HashSet::default();
    for &block in &flow.order {
        let preheader = innermost_preheader(flow, block);
        for instruction in f.blocks[block].all().filter(|it| !is_idle(groups, it)) {
            if let (Op::Machine(machine), Some(preheader)) = (&instruction.op, preheader)
                && machine.is_call
            {
                quiet.remove(&preheader);
            }
            let source = match instruction.op {
                Op::Constant(constant) => Some(Source::Constant(constant)),
                Op::Reload(slot) if remnants.in_loop.contains(&instruction.defs[0]) => {
                    Some(Source::Slot(slot))
                }
                _ => None,
            };
            for (group, _) in instruction
                .defs
                .iter()
                .filter_map(|&word| groups.place(word))
            {
                spilled
                    .entry(group)
                    .and_modify(|it| it.definitions.push((source, preheader)));
            }
            used_in_loops.extend(
                instruction
                    .uses
                    .iter()
                    .filter_map(|&word| Some(preheader.and(groups.place(word))?.0)),
            );
        }
    }
    for index in homeless {
        let (group, plan) = (&groups.list[*index], spilled.entry(*index).or_default());
        // The aux pipe is the busier one in a loop, so there a load is cheaper than a constant.
        let loads = group.file == RegisterFile::Aux && used_in_loops.contains(index);
        plan.may_enter_loops = !group
            .words
            .iter()
            .any(|word| remnants.in_loop.contains(word));
        match plan.definitions[..] {
            [(source @ Some(Source::Constant(_)), _)] if group.lanes.len() == 1 && !loads => {
                plan.remade = source
            }
            [(source @ Some(Source::Slot(_)), _)] if group.words.len() == 1 => plan.remade = source,
            _ => {
                let bytes = 4 * group.lanes.len() as u32;
                plan.slot = f.frame.spills.next_multiple_of(bytes.min(8));
                f.frame.spills = plan.slot + bytes;
            }
        }
    }
    let mut spiller = Spiller {
        f,
        flow,
        groups,
        remnants,
        spilled,
        quiet,
        loaded: HashMap::default(),
    };
    for &block in &flow.order {
        for instruction in spiller.f.reopen(block) {
            spiller.f.place = instruction.place;
            spiller.instruction(instruction);
        }
        spiller.end(block);
    }
    remove_dead(f);
}

/// Whether it copies a register to itself.
fn is_idle(groups: &Groups, instruction: &Instruction) -> bool {
    matches!(instruction.op, Op::Copy | Op::Duplicate)
        && groups
            .place(instruction.defs[0])
            .is_some_and(|to| Some(to) == groups.place(instruction.uses[0]))
}

impl Spiller<'_> {
    fn source(&self, word: Word) -> Option<Source> {
        let (group, lane) = self.groups.place(word)?;
        let plan = self.spilled.get(&group)?;
        Some(
            plan.remade
                .unwrap_or(Source::Slot(plan.slot + 4 * lane as u32)),
        )
    }

    fn fetch(&mut self, source: Source, into: &[Word]) {
        match source {
            Source::Slot(slot) => self.f.push(Op::Reload(slot), into, &[]),
            Source::Constant(constant) => self.f.push(Op::Constant(constant), into, &[]),
        }
    }

    fn brief(&mut self, words: &[Word]) -> Vec<Word> {
        let brief: Vec<_> = words.iter().map(|&word| self.f.word_like(word)).collect();
        self.remnants.brief.extend(&brief);
        brief
    }

    /// Words that hold a spilled operand throughout the current loop, if it never changes there.
    fn for_loop(&mut self, source: Source, words: &[Word]) -> Option<Vec<Word>> {
        let (here, plan) = (
            self.f.cursor,
            &self.spilled[&self.groups.place(words[0])?.0],
        );
        let preheader =
            innermost_preheader(self.flow, here).filter(|it| self.quiet.contains(it))?;
        if !plan.may_enter_loops || plan.definitions.iter().any(|it| it.1 == Some(preheader)) {
            return None;
        }
        let key = (preheader, source, self.f[words[0]].file, words.len());
        if !self.loaded.contains_key(&key) {
            let copies: Vec<_> = words.iter().map(|&word| self.f.word_like(word)).collect();
            let place = self.f.place;
            self.f.go_to_end(preheader);
            self.fetch(source, &copies);
            (self.f.cursor, self.f.place) = (here, place);
            self.remnants.in_loop.extend(&copies);
            self.loaded.insert(key, copies);
        }
        self.loaded.get(&key).cloned()
    }

    fn load_operands(&mut self, instruction: &mut Instruction) {
        let mut done: Vec<(Source, Vec<Word>)> = Vec::new();
        for range in instruction.use_groups() {
            let words = &instruction.uses[range.clone()];
            let Some(source) = self.source(words[0]) else {
                continue;
            };
            let is_tied = instruction.ties().iter().any(|tie| range.contains(&tie.1));
            let is_like = |it: &[Word], this: &Self| {
                it.len() == words.len() && this.f[it[0]].file == this.f[words[0]].file
            };
            let known = done
                .iter()
                .find(|it| it.0 == source && is_like(&it.1, self))
                .map(|it| it.1.clone());
            let shared = if is_tied {
                None
            } else {
                known.or_else(|| self.for_loop(source, words))
            };
            let loaded = shared.unwrap_or_else(|| {
                let brief = self.brief(words);
                self.fetch(source, &brief);
                done.extend((!is_tied).then(|| (source, brief.clone())));
                brief
            });
            instruction.uses[range].copy_from_slice(&loaded);
        }
    }

    fn instruction(&mut self, mut instruction: Instruction) {
        let target = instruction.defs.first().and_then(|&word| self.source(word));
        let group = instruction
            .defs
            .first()
            .and_then(|&word| self.groups.place(word));
        let is_remade = group
            .and_then(|it| self.spilled.get(&it.0))
            .is_some_and(|it| it.remade.is_some());
        match (&instruction.op, target) {
            _ if is_remade => return,
            (Op::Phi(_), Some(source)) => {
                if let Source::Slot(slot) = source {
                    self.f
                        .spilled_phis
                        .push((self.f.cursor, instruction.defs[0], slot));
                }
                return;
            }
            (_, Some(_)) if is_idle(self.groups, &instruction) => return,
            (Op::Copy | Op::Duplicate, Some(Source::Slot(slot))) => {
                (instruction.op, instruction.defs) = (Op::Spill(slot), Vec::new());
            }
            (Op::Copy | Op::Duplicate, None) => {
                if let Some(source) = self.source(instruction.uses[0]) {
                    return self.fetch(source, &instruction.defs);
                }
            }
            _ => {}
        }
        self.load_operands(&mut instruction);
        let mut stores = Vec::new();
        for range in instruction.def_groups() {
            if let Some(Source::Slot(slot)) = self.source(instruction.defs[range.start]) {
                let brief = self.brief(&instruction.defs[range.clone()]);
                let olds = instruction.defs[range.clone()].iter().copied();
                self.f.equals.extend(olds.zip(brief.iter().copied()));
                instruction.defs[range].copy_from_slice(&brief);
                stores.push(self.f.instruction(Op::Spill(slot), &[], &brief));
            }
        }
        self.f.blocks[self.f.cursor]
            .body
            .extend([instruction].into_iter().chain(stores));
    }

    fn end(&mut self, block: usize) {
        let mut end = self.f.blocks[block].end.clone();
        self.f.place = end.place;
        if let Op::EndRepeat = end.op {
            end.uses.retain(|&word| self.source(word).is_none());
        }
        self.load_operands(&mut end);
        if end.defs.iter().any(|&word| self.source(word).is_some()) {
            end.defs = self.brief(&end.defs);
        }
        self.f.blocks[block].end = end;
    }
}

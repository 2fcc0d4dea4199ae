//! Cleans up after legalisation: folds, shares equal values, hoists from loops, and drops dead code.

use foldhash::{HashMap, HashSet};

use super::code::{Access, Flow, Function, Instruction, Int, Op, Test, Word};

pub(super) fn simplify(function: &mut Function) {
    // Folding can make two operations equal, or a phi trivial.
    for _ in 0..2 {
        remove_unreachable(function);
        share(function);
    }
    remove_unreachable(function);
    remove_dead(function);
    trim_loads(function);
    hoist(function);
}

pub(super) fn remove_unreachable(function: &mut Function) {
    let flow = Flow::new(function);
    for (index, block) in function.blocks.iter_mut().enumerate() {
        let predecessors = &flow.predecessors[index];
        if index > 0 && predecessors.is_empty() {
            (block.body, block.successors) = Default::default();
            (block.end.op, block.end.uses) = (Op::Trap, Vec::new());
        }
        for phi in &mut block.body {
            phi.keep_incoming(|from| predecessors.contains(&from));
        }
    }
}

/// Builds every block again, and reuses a result wherever an equal instruction dominates.
fn share(function: &mut Function) {
    type Key = (Option<Int>, &'static str, u8, Vec<Word>);
    let flow = Flow::new(function);
    let mut renamed: HashMap<Word, Word> = HashMap::default();
    let mut seen: HashMap<Key, Vec<(usize, Vec<Word>)>> = HashMap::default();
    let rename = |renamed: &HashMap<Word, Word>, instruction: &mut Instruction| {
        for word in &mut instruction.uses {
            *word = renamed.get(word).copied().unwrap_or(*word);
        }
    };
    for &block in &flow.order {
        for mut instruction in function.reopen(block) {
            rename(&renamed, &mut instruction);
            let Instruction { defs, uses, .. } = &instruction;
            let key = match instruction.op {
                Op::Int(op) => (Some(op), "", 0, uses.clone()),
                Op::Select => (None, "", 0, uses.clone()),
                Op::Float(name, immediate) => (None, name, immediate, uses.clone()),
                _ => {
                    match sole_source(&instruction) {
                        Some(source) => _ = renamed.insert(defs[0], source),
                        None => function.blocks[block].body.push(instruction),
                    }
                    continue;
                }
            };
            let equals = seen.entry(key).or_default();
            let above = equals
                .iter()
                .rev()
                .take(8)
                .find(|it| flow.dominates(it.0, block));
            let results = above.map(|it| it.1.clone()).unwrap_or_else(|| {
                function.place = instruction.place;
                let results = function.repeat(&instruction, uses);
                equals.push((block, results.clone()));
                results
            });
            renamed.extend(defs.iter().copied().zip(results));
        }
        rename(&renamed, &mut function.blocks[block].end);
        settle_branch(function, block);
    }
    // Only a phi can use a word before its definition.
    for block in &mut function.blocks {
        let phis = block
            .body
            .iter_mut()
            .filter(|it| matches!(it.op, Op::Phi(_)));
        phis.for_each(|phi| rename(&renamed, phi));
    }
    function.equals.extend(renamed);
}

/// The one value that a phi can have.
fn sole_source(instruction: &Instruction) -> Option<Word> {
    let Op::Phi(_) = instruction.op else {
        return None;
    };
    let mut sources = instruction
        .uses
        .iter()
        .filter(|&&it| it != instruction.defs[0]);
    let first = *sources.next()?;
    sources.all(|&other| other == first).then_some(first)
}

fn settle_branch(function: &mut Function, block: usize) {
    let end = &function.blocks[block].end;
    if let Op::Branch(Test::NonZero) = end.op
        && let Some(value) = function.as_number(end.uses[0])
    {
        let target = function.blocks[block].successors[usize::from(value == 0)];
        function.place = end.place;
        function.end(Op::Jump, &[], &[target]);
    }
}

impl Function {
    /// Appends an instruction like `model` with other operands, and returns its results.
    pub(super) fn repeat(&mut self, model: &Instruction, uses: &[Word]) -> Vec<Word> {
        match model.op {
            Op::Int(op) => vec![self.int(op, uses[0], uses[1])],
            Op::Select => vec![self.select(uses[0], uses[1], uses[2])],
            _ => {
                let defs: Vec<_> = model.defs.iter().map(|&it| self.word_like(it)).collect();
                self.push(model.op.clone(), &defs, uses);
                defs
            }
        }
    }
}

pub(super) fn remove_dead(function: &mut Function) {
    let mut makers: Vec<Option<&Instruction>> = vec![None; function.word_count()];
    let mut pending: Vec<&Instruction> = Vec::new();
    for block in &function.blocks {
        for instruction in &block.body {
            (instruction.defs.iter()).for_each(|word| makers[word.index()] = Some(instruction));
        }
        pending.extend(block.body.iter().filter(|it| it.has_effects()));
        pending.push(&block.end);
    }
    let mut is_used = vec![false; function.word_count()];
    while let Some(instruction) = pending.pop() {
        for word in &instruction.uses {
            if !std::mem::replace(&mut is_used[word.index()], true) {
                pending.extend(makers[word.index()]);
            }
        }
    }
    for block in &mut function.blocks {
        (block.body)
            .retain(|it| it.has_effects() || it.defs.iter().any(|word| is_used[word.index()]));
    }
    function.forget_appended();
}

/// Loads one word where only one of a pair is used, which frees a register.
fn trim_loads(function: &mut Function) {
    let all = function.blocks.iter().flat_map(|block| block.all());
    let used: HashSet<Word> = all.flat_map(|it| &it.uses).copied().collect();
    for block in 0..function.blocks.len() {
        for mut instruction in function.reopen(block) {
            if let Op::Load(access) = &mut instruction.op
                && *access == Access::new(8)
                && let Some(unused) = instruction.defs.iter().position(|it| !used.contains(it))
            {
                (access.bytes, function.place) = (4, instruction.place);
                instruction.defs.remove(unused);
                instruction.uses[0] =
                    function.with(Int::Add, instruction.uses[0], 4 - 4 * unused as u32);
            }
            function.blocks[block].body.push(instruction);
        }
    }
}

/// Moves what no pass of a loop changes to its preheader.
fn hoist(function: &mut Function) {
    let flow = function.separate_loops();
    let mut homes = function.homes();
    for around in flow.loops.iter().rev() {
        let Some(preheader) = around.preheader else {
            continue;
        };
        for &block in &around.blocks {
            let is_sure = block == around.blocks[0] && is_plain(&function.blocks[block].body);
            for instruction in function.reopen(block) {
                let may_move = match instruction.op {
                    Op::Int(_) | Op::Select => true,
                    // It can trap, and an `asm` statement can change how it rounds.
                    Op::Float(..) => is_sure,
                    _ => false,
                };
                let varies =
                    |word: &Word| homes[word.index()].is_some_and(|it| flow.is_inside(it, around));
                let moves = may_move && !instruction.uses.iter().any(varies);
                let home = if moves { preheader } else { block };
                (instruction.defs.iter()).for_each(|word| homes[word.index()] = Some(home));
                function.blocks[home].body.push(instruction);
            }
        }
    }
}

fn is_plain(body: &[Instruction]) -> bool {
    !body.iter().any(|it| matches!(it.op, Op::Machine(_)))
}

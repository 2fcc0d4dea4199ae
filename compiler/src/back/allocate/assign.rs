//! Finds registers for the groups.

use std::cmp::Reverse;
use std::ops::Range;

use ipu_isa::{Register, RegisterFile};

use super::super::code::{Flow, Function, Op, Registers, Word};
use super::group::{Group, Groups};
use super::live::{Lives, Span};

/// What a register holds at a position.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Free,
    Value(Word),
    Clobbered,
}

#[derive(Clone)]
struct Board<'a> {
    f: &'a Function,
    groups: &'a Groups,
    contents: Vec<Vec<Content>>,
    /// The first register of each group.
    firsts: Vec<Option<Register>>,
}

fn after(first: Register, lanes: usize) -> Register {
    Register::new(first.file(), first.number() + lanes as u8)
}

/// Sets the register of every word, or returns the groups that should be spilled.
pub(super) fn assign(
    f: &mut Function,
    flow: &Flow,
    lives: &Lives,
    groups: &Groups,
) -> Result<(), Vec<usize>> {
    let (mut board, mut homeless) = (Board::new(f, flow, lives, groups), Vec::new());
    for file in [RegisterFile::Main, RegisterFile::Aux] {
        board = assign_file(board, file, flow, lives, &mut homeless);
    }
    if !homeless.is_empty() {
        return Err(homeless);
    }
    let registers: Vec<_> = lives
        .words
        .iter()
        .map(|&word| board.register(word))
        .collect();
    lives
        .words
        .iter()
        .zip(registers)
        .for_each(|(&word, register)| f[word].register = register);
    Ok(())
}

/// Tries the orders that give the best code, and then one that leaves out the least used groups.
fn assign_file<'a>(
    mut board: Board<'a>,
    file: RegisterFile,
    flow: &Flow,
    lives: &Lives,
    homeless: &mut Vec<usize>,
) -> Board<'a> {
    let groups = &board.groups.list;
    let is_wanted = |&index: &usize| groups[index].file == file && !groups[index].words.is_empty();
    let mut order: Vec<_> = (0..groups.len()).filter(is_wanted).collect();
    let starts: Vec<_> = flow
        .order
        .iter()
        .map(|&block| lives.blocks[block].start)
        .collect();
    // The block of a group that lives in only one.
    let block_of = |group: &Group| {
        let block = flow.order[starts.partition_point(|&start| start <= group.start()) - 1];
        let inside = |span: &Span| {
            span.range.start > lives.blocks[block].start && span.range.end < lives.blocks[block].end
        };
        group.spans().all(inside).then_some(block)
    };
    // Long lives first, and then each block from its start, seldom leaves a register unusable.
    order.sort_by_cached_key(|&index| {
        let group = &groups[index];
        let is_local = block_of(group).is_some();
        (
            is_local,
            Reverse(if is_local { 0 } else { group.lanes.len() }),
            group.start(),
        )
    });
    let spreads: &[bool] = if file == RegisterFile::Aux {
        &[true, false]
    } else {
        &[false]
    };
    for &spreads in spreads {
        let mut attempt = board.clone();
        let mut place = |index: usize| {
            let block = block_of(&groups[index]).filter(|&block| spreads && flow.depth[block] > 0);
            attempt.place(index, block.map(|block| lives.blocks[block].clone()))
        };
        if order.iter().all(|&index| place(index)) {
            return attempt;
        }
    }
    order.sort_by_cached_key(|&index| {
        let group = &groups[index];
        let length: usize = group.spans().map(|span| span.range.len()).sum();
        let density = (group.weight << 16) / (length as u64 + 32);
        Reverse((group.is_brief.then_some(group.lanes.len()), density))
    });
    homeless.extend(order.into_iter().filter(|&index| !board.place(index, None)));
    board
}

impl<'a> Board<'a> {
    fn new(f: &'a Function, flow: &Flow, lives: &Lives, groups: &'a Groups) -> Self {
        let mut board = Self {
            f,
            groups,
            contents: vec![Vec::new(); 32],
            firsts: vec![None; groups.list.len()],
        };
        for register in Registers::allocatable() {
            board.contents[Registers::index(register)] = vec![Content::Free; lives.length];
        }
        for &word in &lives.words {
            if let Some(register) = f[word].register {
                board.fill(register, &lives.spans[word.index()]);
            }
        }
        for &block in &flow.order {
            for (instruction, at) in f.blocks[block]
                .all()
                .zip((lives.blocks[block].start + 2..).step_by(2))
            {
                if let Op::Machine(machine) = &instruction.op {
                    for register in machine.clobbers.iter() {
                        board.contents[Registers::index(register)]
                            [at + usize::from(machine.is_call)..at + 2]
                            .fill(Content::Clobbered);
                    }
                }
            }
        }
        board
    }

    fn fill(&mut self, register: Register, spans: &[Span]) {
        for span in spans {
            self.contents[Registers::index(register)][span.range.clone()]
                .fill(Content::Value(span.value));
        }
    }

    fn register(&self, word: Word) -> Option<Register> {
        match self.groups.place(word) {
            Some((group, lane)) => Some(after(self.firsts[group]?, lane)),
            None => self.f[word].register,
        }
    }

    fn fits(&self, group: &Group, first: Register) -> bool {
        let fits = |(lane, spans): (usize, &Vec<Span>)| {
            let contents = &self.contents[Registers::index(after(first, lane))];
            let is_free = |span: &Span| {
                contents[span.range.clone()]
                    .iter()
                    .all(|&it| it == Content::Free || it == Content::Value(span.value))
            };
            !contents.is_empty() && spans.iter().all(is_free)
        };
        usize::from(first.number()).is_multiple_of(group.lanes.len())
            && group.lanes.iter().enumerate().all(fits)
    }

    /// How well these registers suit a group in a loop. A load should be free to start early, and
    /// any other result should stay out of the way of the loads after it.
    fn clearance(&self, group: &Group, first: Register, block: &Range<usize>) -> (usize, usize) {
        let (start, end) = (
            group.start(),
            group.spans().map(|span| span.range.end).max().unwrap_or(0),
        );
        let is_taken = |position: usize| {
            let position = block.start + (position - block.start) % block.len();
            (0..group.lanes.len()).any(|lane| {
                self.contents[Registers::index(after(first, lane))][position] != Content::Free
            })
        };
        let distance = |at: &dyn Fn(usize) -> usize| {
            (0..block.len().min(96))
                .take_while(|&it| !is_taken(at(it)))
                .count()
        };
        let (before, after) = (
            distance(&|it| start + block.len() - 1 - it),
            distance(&|it| end + it),
        );
        if group.is_loaded {
            (before, after)
        } else {
            (after, usize::MAX - before)
        }
    }

    /// Places a group if it can. Within `spread`, it keeps clear of its neighbours, which lets the
    /// scheduler move it.
    fn place(&mut self, index: usize, spread: Option<Range<usize>>) -> bool {
        let group = &self.groups.list[index];
        let mut hints = group.partners.iter().filter_map(|&(own, other)| {
            let number = self
                .register(other)?
                .number()
                .checked_sub(self.groups.place(own)?.1 as u8)?;
            Some(Register::new(group.file, number))
        });
        let found = hints.find(|&first| self.fits(group, first)).or_else(|| {
            let mut free = Registers::allocatable()
                .filter(|&it| it.file() == group.file && self.fits(group, it));
            match spread {
                Some(block) => {
                    free.min_by_key(|&first| Reverse(self.clearance(group, first, &block)))
                }
                None => free.next(),
            }
        });
        let Some(first) = found else {
            return false;
        };
        self.firsts[index] = found;
        group
            .lanes
            .iter()
            .enumerate()
            .for_each(|(lane, spans)| self.fill(after(first, lane), spans));
        true
    }
}

//! Merges words into groups of one, two or four registers.

use std::cmp::Reverse;

use ipu_isa::RegisterFile;

use super::super::code::{Flow, Function, Op, Unit, Word};
use super::Remnants;
use super::live::{Lives, Span, tidy};

/// Words whose registers are fixed relative to each other.
#[derive(Debug)]
pub(super) struct Group {
    pub(super) file: RegisterFile,
    /// For each of its registers, when it is in use.
    pub(super) lanes: Vec<Vec<Span>>,
    /// Empty once it is merged into another.
    pub(super) words: Vec<Word>,
    pub(super) weight: u64,
    pub(super) is_brief: bool,
    /// Whether a load sets it.
    pub(super) is_loaded: bool,
    /// The words outside it that its own are copied from or to.
    pub(super) partners: Vec<(Word, Word)>,
}

impl Group {
    pub(super) fn spans(&self) -> impl Iterator<Item = &Span> {
        self.lanes.iter().flatten()
    }

    pub(super) fn start(&self) -> usize {
        self.spans().map(|span| span.range.start).min().unwrap_or(0)
    }
}

pub(super) struct Groups {
    pub(super) list: Vec<Group>,
    /// The group and the lane of each word. One that is pinned to a register has none.
    places: Vec<Option<(usize, usize)>>,
}

fn interfere(a: &[Span], b: &[Span]) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.iter().any(|span| {
        let near = &long[long.partition_point(|it| it.range.end <= span.range.start)..];
        near.iter()
            .take_while(|it| it.range.start < span.range.end)
            .any(|it| it.value != span.value)
    })
}

impl Groups {
    pub(super) fn new(f: &Function, flow: &Flow, lives: &Lives, remnants: &Remnants) -> Self {
        let mut groups = Self {
            list: Vec::new(),
            places: vec![None; f.word_count()],
        };
        for &word in lives
            .words
            .iter()
            .filter(|&&word| f[word].register.is_none())
        {
            groups.places[word.index()] = Some((groups.list.len(), 0));
            groups.list.push(Group {
                file: f[word].file,
                lanes: vec![lives.spans[word.index()].clone()],
                words: vec![word],
                weight: lives.weights[word.index()],
                is_brief: remnants.brief.contains(&word),
                is_loaded: false,
                partners: Vec::new(),
            });
        }
        let all = || {
            flow.order
                .iter()
                .flat_map(|&block| f.blocks[block].all().map(move |it| (block, it)))
        };
        for (_, instruction) in all() {
            for (words, ranges) in [
                (&instruction.defs, instruction.def_groups()),
                (&instruction.uses, instruction.use_groups()),
            ] {
                ranges
                    .into_iter()
                    .for_each(|range| groups.line_up(&words[range]));
            }
        }
        let mut copies = Vec::new();
        for (block, instruction) in all() {
            let (defs, uses) = (&instruction.defs, &instruction.uses);
            match instruction.op {
                Op::Phi(_) => uses
                    .iter()
                    .for_each(|&word| _ = groups.merge(defs[0], word, true)),
                Op::Copy | Op::Duplicate => copies.push((flow.weight(block), defs[0], uses[0])),
                _ => (instruction.ties().iter())
                    .for_each(|tie| _ = groups.merge(defs[tie.0], uses[tie.1], true)),
            }
        }
        copies.sort_by_key(|copy| Reverse(copy.0));
        copies.retain(|&(_, to, from)| groups.merge(to, from, false).is_none());
        for (own, other) in copies
            .into_iter()
            .flat_map(|(_, to, from)| [(to, from), (from, to)])
        {
            if let Some((group, _)) = groups.place(own) {
                groups.list[group].partners.push((own, other));
            }
        }
        for (_, instruction) in all() {
            let is_load = match &instruction.op {
                Op::Machine(machine) => machine.unit == Unit::Main,
                op => matches!(op, Op::Reload(_)),
            };
            if let Some((group, _)) = instruction
                .defs
                .first()
                .and_then(|&word| groups.place(word))
            {
                groups.list[group].is_loaded |= is_load;
            }
        }
        groups
    }

    pub(super) fn place(&self, word: Word) -> Option<(usize, usize)> {
        self.places.get(word.index()).copied().flatten()
    }

    /// Makes one group of the words of a wide operand, unless an earlier use has done so.
    fn line_up(&mut self, words: &[Word]) {
        let Some((first, _)) = self
            .place(words[0])
            .filter(|it| self.list[it.0].lanes.len() < words.len())
        else {
            return;
        };
        self.list[first].lanes.resize(words.len(), Vec::new());
        for (lane, &word) in words.iter().enumerate().skip(1) {
            if let Some((other, _)) = self.place(word) {
                self.absorb(first, other, lane);
            }
        }
    }

    /// Gives two words one register, if their groups can be combined.
    fn merge(&mut self, a: Word, b: Word, is_required: bool) -> Option<()> {
        let (mut wide, mut narrow) = (self.place(a)?, self.place(b)?);
        if wide.0 == narrow.0 {
            return (wide == narrow).then_some(());
        }
        let size = |group: &Group| (group.lanes.len(), group.words.len());
        if size(&self.list[wide.0]) < size(&self.list[narrow.0]) {
            std::mem::swap(&mut wide, &mut narrow);
        }
        let (into, from) = (&self.list[wide.0], &self.list[narrow.0]);
        let offset = wide
            .1
            .checked_sub(narrow.1)
            .filter(|it| it.is_multiple_of(from.lanes.len()))?;
        let clashes = || {
            into.lanes[offset..]
                .iter()
                .zip(&from.lanes)
                .any(|(a, b)| interfere(a, b))
        };
        (is_required || !(into.is_brief || from.is_brief || clashes()))
            .then(|| self.absorb(wide.0, narrow.0, offset))
    }

    fn absorb(&mut self, into: usize, from: usize, offset: usize) {
        let from = &mut self.list[from];
        let (lanes, words, weight) = (
            std::mem::take(&mut from.lanes),
            std::mem::take(&mut from.words),
            from.weight,
        );
        for word in &words {
            self.places[word.index()] = self.place(*word).map(|(_, lane)| (into, lane + offset));
        }
        let into = &mut self.list[into];
        for (lane, spans) in into.lanes[offset..].iter_mut().zip(lanes) {
            lane.extend(spans);
            tidy(lane);
        }
        into.words.extend(words);
        into.weight += weight;
    }
}

//! Follows values through the final code, to find where each variable is at each issue.
//!
//! A register or a slot holds a value at an issue only if it does on every way there. So in a loop
//! it never holds the value of an earlier pass, since the way in from outside has none.

use foldhash::HashSet;
use ipu_asm::{Piece, Place};
use ipu_isa::Register;

use super::super::code::{Base, Constant, Flow, Function, Op, Registers, Word};
use super::bindings::{Binding, Source};
use super::story::Story;
use crate::ir::Local;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::back) enum Holder {
    Register(Register),
    /// An offset in the frame's area for spills.
    Slot(u32),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::back) enum Effect {
    Make(Register, Word),
    Move {
        to: Holder,
        from: Holder,
    },
    /// These may change at any time within a call or an `asm` statement.
    Spoil(Registers),
    /// `$sp` rises by so many bytes. Nothing overwrites the frame before the return.
    Pop(u32),
}

/// A bundle, or an instruction alone.
pub(in crate::back) struct Issue {
    /// None if nothing is known of the registers there.
    pub(in crate::back) block: Option<usize>,
    pub(in crate::back) place: usize,
    /// The place of the aux half, if that is on another line.
    pub(in crate::back) aux_place: Option<usize>,
    pub(in crate::back) writes: Registers,
    pub(in crate::back) effects: Vec<Effect>,
}

/// What a debugger can see before an instruction.
#[derive(Clone, Debug, Default)]
pub(in crate::back) struct Sight {
    pub(super) scope: usize,
    pub(super) is_in_prologue: bool,
    /// The pieces of the variables that have any.
    pub(super) variables: Vec<(usize, Vec<Piece>)>,
}

/// The sight at an issue, and that at its aux half if it differs.
pub(super) type Sights = (Sight, Option<Sight>);

/// Where the values are.
#[derive(Clone, Default)]
struct State {
    held: Vec<(Holder, Word)>,
    popped: u32,
}

struct Tracker<'a> {
    f: &'a Function,
    story: &'a Story,
    /// For each word, one of those that equal it: a constant if there is any.
    leaders: Vec<Option<Word>>,
    /// The leaders that some variable has.
    wanted: HashSet<Word>,
    overlapped: &'a [usize],
}

/// The sights at `issues`. In the `overlapped` blocks two passes run at once, so no value of
/// either is followed.
pub(in crate::back) fn track(
    f: &Function,
    flow: &Flow,
    story: &Story,
    issues: &[Issue],
    overlapped: &[usize],
) -> Vec<Sights> {
    if story.scopes.list.is_empty() {
        return Vec::new();
    }
    let tracker = Tracker::new(f, story, overlapped);
    let mut of_block = vec![Vec::new(); f.blocks.len()];
    for (index, issue) in issues.iter().enumerate() {
        issue.block.inspect(|&it| of_block[it].push(index));
    }
    let mut starts: Vec<Option<State>> = vec![None; f.blocks.len()];
    starts[0] = Some(State::default());
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for &block in &flow.order {
            let mut state = tracker.enter(block, &starts[block]);
            for &index in &of_block[block] {
                tracker.run(&issues[index], &mut state, |_| {});
            }
            for next in successors(f, block) {
                let start = &mut starts[next].get_or_insert_with(|| state.clone()).held;
                let count = start.len();
                start.retain(|it| state.held.contains(it));
                is_changed |= start.len() < count;
            }
        }
    }
    let blind = |issue| tracker.sights(issue, &State::default());
    let mut sights = Vec::from_iter(
        issues
            .iter()
            .map(|it| it.block.map_or_else(|| blind(it), |_| Sights::default())),
    );
    for &block in &flow.order {
        let mut state = tracker.enter(block, &starts[block]);
        for &index in &of_block[block] {
            let issue = &issues[index];
            tracker.run(issue, &mut state, |it| {
                sights[index] = tracker.sights(issue, it)
            });
        }
    }
    sights
}

/// With the way past an `rpt` loop that may run no pass.
fn successors(f: &Function, block: usize) -> impl Iterator<Item = usize> {
    let block = &f.blocks[block];
    let past = match block.end.op {
        Op::Repeat(repeat) if repeat.may_skip => f.blocks[block.successors[0]].successors.last(),
        _ => None,
    };
    block.successors.iter().chain(past).copied()
}

impl<'a> Tracker<'a> {
    fn new(f: &'a Function, story: &'a Story, overlapped: &'a [usize]) -> Self {
        let mut tracker = Self {
            f,
            story,
            leaders: vec![None; f.word_count()],
            wanted: HashSet::default(),
            overlapped,
        };
        // The oldest word leads, which keeps chains short and the result the same in any order.
        for &(a, b) in &f.equals {
            let mut pair = [a, b].map(|it| tracker.leader(it));
            pair.sort_by_key(|&it| (f[it].constant.is_none(), it));
            if pair[0] != pair[1] {
                tracker.leaders[pair[1].index()] = Some(pair[0]);
            }
        }
        let moments = story.moments.values().chain([&story.start]);
        let bindings = moments.flat_map(|it| it.bindings.iter().map(|it| &it.1));
        let word = |binding: &Binding| match binding.source {
            Source::Word(local, index) => tracker.word(local, index),
            Source::Memory(local, _) | Source::Indirect(local) => tracker.word(local, 0),
            Source::Number(_) => None,
        };
        tracker.wanted = bindings
            .chain(story.homes.values())
            .filter_map(word)
            .collect();
        tracker
    }

    fn leader(&self, mut word: Word) -> Word {
        while let Some(next) = self.leaders[word.index()] {
            word = next;
        }
        word
    }

    fn word(&self, local: Local, index: usize) -> Option<Word> {
        let words = self.story.words[local.0 as usize].as_ref()?;
        Some(self.leader(*words.get(index)?))
    }

    fn fact(&self, holder: Holder, word: Word) -> Option<(Holder, Word)> {
        Some((holder, self.leader(word))).filter(|it| self.wanted.contains(&it.1))
    }

    /// Adds the values that need no instruction: those of phis, and the arguments.
    fn enter(&self, block: usize, start: &Option<State>) -> State {
        let mut state = start.clone().unwrap_or_default();
        if self.overlapped.contains(&block) {
            return state;
        }
        let own = &self.f.blocks[block];
        let receives = |op: &Op| matches!(op, Op::Machine(it) if it.pieces.is_empty());
        let arguments = own.body.first().filter(|it| block == 0 && receives(&it.op));
        let words = own.phis().iter().chain(arguments).flat_map(|it| &it.defs);
        let in_registers =
            words.filter_map(|&it| Some((Holder::Register(self.f[it].register?), it)));
        let spilled = self.f.spilled_phis.iter().filter(|it| it.0 == block);
        let all = in_registers.chain(spilled.map(|it| (Holder::Slot(it.2), it.1)));
        state
            .held
            .extend(all.filter_map(|(holder, word)| self.fact(holder, word)));
        state
    }

    /// Shows `look` the state before an issue, and moves it past.
    fn run(&self, issue: &Issue, state: &mut State, look: impl FnOnce(&State)) {
        let is_among =
            |holder, set: Registers| matches!(holder, Holder::Register(it) if set.contains(it));
        for effect in &issue.effects {
            if let Effect::Spoil(registers) = *effect {
                state.held.retain(|it| !is_among(it.0, registers));
            }
        }
        look(state);
        let (mut new, mut overwritten) = (Vec::new(), Vec::new());
        for effect in &issue.effects {
            match *effect {
                Effect::Make(to, word) => new.extend(self.fact(Holder::Register(to), word)),
                Effect::Move { to, from } => {
                    overwritten.push(to);
                    new.extend(
                        state
                            .held
                            .iter()
                            .filter(|it| it.0 == from)
                            .map(|it| (to, it.1)),
                    );
                }
                Effect::Spoil(_) => {}
                Effect::Pop(bytes) => state.popped += bytes,
            }
        }
        state
            .held
            .retain(|it| !is_among(it.0, issue.writes) && !overwritten.contains(&it.0));
        if issue.block.is_some_and(|it| !self.overlapped.contains(&it)) {
            for fact in new {
                if !state.held.contains(&fact) {
                    state.held.push(fact);
                }
            }
        }
    }

    fn sights(&self, issue: &Issue, state: &State) -> Sights {
        let sight = |place| self.sight(place, state);
        (sight(issue.place), issue.aux_place.map(sight))
    }

    fn sight(&self, place: usize, state: &State) -> Sight {
        let (story, own) = (self.story, self.story.moments.get(&place));
        let moment = own.unwrap_or(&story.start);
        let scopes = story.scopes.around(moment.scope).filter(|_| own.is_some());
        let in_scope = scopes.flat_map(|it| &story.scopes.list[it].variables);
        let homes = in_scope.filter_map(|it| Some((*it, story.homes.get(it)?)));
        let mut variables: Vec<(usize, Vec<Piece>)> = Vec::new();
        for (variable, binding) in moment.bindings.iter().map(|it| (it.0, &it.1)).chain(homes) {
            let Some(place) = self.find(binding.source, state) else {
                continue;
            };
            let piece = Piece {
                bytes: binding.bytes.clone(),
                place,
            };
            match variables.last_mut() {
                Some(last) if last.0 == variable => last.1.push(piece),
                _ => variables.push((variable, vec![piece])),
            }
        }
        Sight {
            scope: moment.scope,
            is_in_prologue: own.is_none(),
            variables,
        }
    }

    fn find(&self, source: Source, state: &State) -> Option<Place> {
        let memory = |local, distance: u32| {
            let word = self.word(local, 0)?;
            match (self.f[word].constant, self.place_of(word, state)) {
                (
                    Some(Constant {
                        base: Base::Locals,
                        offset,
                    }),
                    _,
                ) => Some(self.in_frame(
                    (self.f.frame.locals_at() + distance).wrapping_add(offset),
                    state,
                )),
                (_, Some(Place::Register(base))) => Some(Place::Memory {
                    base,
                    offset: distance.cast_signed(),
                }),
                (_, Some(Place::Memory { base, offset })) if distance == 0 => {
                    Some(Place::Indirect { base, offset })
                }
                _ => None,
            }
        };
        match source {
            Source::Number(number) => Some(Place::Constant(number)),
            Source::Word(local, index) => self.place_of(self.word(local, index)?, state),
            Source::Memory(local, distance) => memory(local, distance),
            Source::Indirect(local) => match memory(local, 0)? {
                Place::Memory { base, offset } => Some(Place::Indirect { base, offset }),
                _ => None,
            },
        }
    }

    fn in_frame(&self, offset: u32, state: &State) -> Place {
        Place::Memory {
            base: Register::SP,
            offset: offset.wrapping_sub(state.popped).cast_signed(),
        }
    }

    /// The oldest holder is chosen, so that a variable seldom moves.
    fn place_of(&self, word: Word, state: &State) -> Option<Place> {
        match self.f[word].constant {
            Some(Constant {
                base: Base::Zero,
                offset,
            }) => return Some(Place::Constant(offset)),
            Some(Constant {
                base: Base::Register(base),
                offset: 0,
            }) if base != Register::SP => {
                return Some(Place::Register(base));
            }
            _ => {}
        }
        let mut holders = state.held.iter().filter(|it| it.1 == word);
        holders.find_map(|it| match it.0 {
            Holder::Register(register) if register.is_writable() => Some(Place::Register(register)),
            Holder::Register(_) => None,
            Holder::Slot(slot) => Some(self.in_frame(self.f.frame.spills_at() + slot, state)),
        })
    }
}

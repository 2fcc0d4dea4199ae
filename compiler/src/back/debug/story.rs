//! The value that each variable has in the source, at each instruction of the IR.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::super::Request;
use super::super::code::{Word, reverse_postorder};
use super::super::legalise::successors;
use super::assignments::Assigned;
use super::bindings::{Binding, Change, Source, change, is_in_memory};
use super::scopes::{Finder, Scopes};
use crate::ir::{self, Metadata};

/// A point in the run of the source.
#[derive(Clone, Debug, Default)]
pub(in crate::back) struct Moment {
    pub(super) scope: usize,
    /// The block of the IR.
    block: usize,
    /// The values of the variables in scope, by variable and then by offset.
    pub(super) bindings: Rc<[(usize, Binding)]>,
}

/// All that is known of a function's variables before it has any code.
#[derive(Default)]
pub(in crate::back) struct Story {
    /// Empty if the function has no debug information.
    pub(super) scopes: Scopes,
    /// By variable, where it is all the time. Only code that is not optimised keeps that up to date.
    pub(super) homes: HashMap<usize, Binding>,
    /// The arguments, as the function receives them.
    pub(super) start: Moment,
    at_instruction: HashMap<*const ir::Instruction, Moment>,
    /// By place. Any other place is in the prologue.
    pub(in crate::back) moments: HashMap<usize, Moment>,
    /// The words of each `Local`.
    pub(in crate::back) words: Vec<Option<Vec<Word>>>,
}

/// The bindings, by variable and first byte.
#[derive(Clone, Default, PartialEq)]
struct State(BTreeMap<(usize, u32), Binding>);

impl State {
    fn of(&self, variable: usize) -> impl Iterator<Item = &Binding> {
        let own = self.0.range((variable, 0)..=(variable, u32::MAX));
        own.map(|it| it.1)
    }

    fn apply(&mut self, variable: usize, change: &Change) {
        let overlaps =
            |it: &&Binding| it.bytes.start < change.bytes.end && change.bytes.start < it.bytes.end;
        let stale = Vec::from_iter(self.of(variable).filter(overlaps).map(|it| it.bytes.start));
        for start in stale {
            self.0.remove(&(variable, start));
        }
        for binding in &change.bindings {
            self.0
                .insert((variable, binding.bytes.start), binding.clone());
        }
    }

    fn moment(&self, scopes: &Scopes, scope: usize, block: usize) -> Moment {
        let variables = scopes
            .around(scope)
            .flat_map(|it| &scopes.list[it].variables);
        let bindings = variables.flat_map(|&it| self.of(it).map(move |own| (it, own.clone())));
        Moment {
            scope,
            block,
            bindings: bindings.collect(),
        }
    }
}

/// For each block, the changes and the positions of the instructions that they come before.
type Changes = Vec<Vec<(usize, usize, Change)>>;

/// What holds at the start of each block, whichever way it is reached.
fn at_starts(function: &ir::Function, changes: &Changes) -> Vec<Option<State>> {
    let next = Vec::from_iter(function.blocks.iter().map(successors));
    let (order, mut starts) = (reverse_postorder(&next), vec![None; next.len()]);
    starts[0] = Some(State::default());
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for &block in &order {
            let mut state: State = starts[block].clone().unwrap_or_default();
            for (_, variable, change) in &changes[block] {
                state.apply(*variable, change);
            }
            for &next in &next[block] {
                let start = &mut starts[next].get_or_insert_with(|| state.clone()).0;
                let count = start.len();
                start.retain(|key, binding| state.0.get(key) == Some(binding));
                is_changed |= start.len() < count;
            }
        }
    }
    starts
}

/// Clang moves instructions past assignments and leaves them their lines, so a variable that
/// changes could show the value of another line. This drops all such values but those of a counter
/// that changes only on the line that declares it, as each pass of its loop starts.
fn drop_doubtful(
    changes: &mut Changes,
    function: &ir::Function,
    metadata: &Metadata,
    scopes: &Scopes,
    request: &Request,
) {
    let all = function.blocks.iter().flatten();
    let phis = all.filter(|it| matches!(it.op, ir::Op::Phi(_)));
    let phis = HashSet::from_iter(phis.filter_map(|it| it.result));
    let is_phi =
        |it: &Binding| matches!(it.source, Source::Word(local, _) if phis.contains(&local));
    let (mut firsts, mut changing) = (HashMap::default(), HashSet::default());
    for (_, variable, change) in changes.iter().flatten() {
        let first = firsts.entry((*variable, change.bytes.start));
        let is_new = **first.or_insert(&change.bindings) != change.bindings;
        changing.extend(is_new.then_some(*variable));
    }
    for (_, variable, change) in changes.iter_mut().flatten() {
        let node = metadata.node(scopes.variables[*variable].node);
        match request.assignments.get(node) {
            Assigned::Once if !changing.contains(variable) => {}
            Assigned::OnItsLine => change.bindings.retain(is_phi),
            _ => change.bindings.clear(),
        }
    }
}

impl Story {
    pub(in crate::back) fn of(
        function: &ir::Function,
        metadata: &Metadata,
        request: &Request,
    ) -> Self {
        let mut story = Self::default();
        let Some(subprogram) = function.debug else {
            return story;
        };
        let mut finder = Finder::new(metadata, subprogram);
        let mut changes = story.gather(function, &mut finder, request.optimize);
        // The first record of an argument gives the value that it came with.
        let mut start = State::default();
        for (_, variable, change) in changes[0].iter().rev() {
            if finder.scopes.variables[*variable].argument.is_some() {
                start.apply(*variable, change);
            }
        }
        story.start = start.moment(&finder.scopes, 0, 0);
        drop_doubtful(&mut changes, function, metadata, &finder.scopes, request);
        let starts = at_starts(function, &changes);
        for (block, (instructions, state)) in function.blocks.iter().zip(starts).enumerate() {
            let (mut state, mut own) =
                (state.unwrap_or_default(), changes[block].iter().peekable());
            let mut last: Option<Moment> = None;
            for (position, instruction) in instructions.iter().enumerate() {
                while let Some((_, variable, change)) = own.next_if(|it| it.0 == position) {
                    state.apply(*variable, change);
                    last = None;
                }
                let scope = instruction.debug.map_or(0, |it| finder.scope_at(it));
                last.take_if(|it| it.scope != scope);
                let moment = last.get_or_insert_with(|| state.moment(&finder.scopes, scope, block));
                story.at_instruction.insert(instruction, moment.clone());
            }
        }
        story.scopes = finder.scopes;
        story
    }

    /// Notes the homes, and returns the changes of the other variables. The optimiser drops and
    /// moves stores, so in optimised code nothing is known of a variable that has an address.
    fn gather(&mut self, function: &ir::Function, finder: &mut Finder, optimize: bool) -> Changes {
        let (mut changes, mut addressed) = (Changes::new(), HashSet::default());
        for block in &function.blocks {
            let mut own = Vec::new();
            for (position, instruction) in block.iter().enumerate() {
                for record in &instruction.records {
                    let Some(variable) = finder.variable_at(record.variable, record.location)
                    else {
                        continue;
                    };
                    let mut change = change(record, finder.scopes.variables[variable].size);
                    if !is_in_memory(record) {
                        own.push((position, variable, change));
                        continue;
                    }
                    addressed.insert(variable);
                    let home = change.bindings.pop().filter(|_| !optimize);
                    self.homes.extend(home.map(|it| (variable, it)));
                }
            }
            changes.push(own);
        }
        for own in &mut changes {
            own.retain(|it| !addressed.contains(&it.1));
        }
        changes
    }

    /// The moment of an instruction, unless it shares that of the place `before` it. One with no
    /// line takes the line before it, and in another block only the values that both agree on.
    pub(in crate::back) fn moment_of(
        &self,
        instruction: &ir::Instruction,
        has_line: bool,
        before: usize,
    ) -> Option<Moment> {
        let own = self.at_instruction.get(&std::ptr::from_ref(instruction))?;
        if has_line {
            return Some(own.clone());
        }
        let before = self
            .moments
            .get(&before)
            .filter(|it| it.block != own.block)?;
        let agreed = (before.bindings.iter()).filter(|it| own.bindings.contains(it));
        Some(Moment {
            scope: before.scope,
            block: own.block,
            bindings: agreed.cloned().collect(),
        })
    }
}

//! The stack that compiled code needs, from the calls in a linked image.
//!
//! Each section is one node of the graph, so a section of several functions is charged for all
//! their frames at once.

use std::collections::BTreeSet;
use std::ops::Range;

use ipu_isa::{Address, Instruction, Register};

use crate::disassemble::code::branch_target;
use crate::image::Image;
use crate::object::{Section, SectionKind};

/// The bytes of stack that are added for recursion and for calls through pointers, whose depth the
/// code does not show.
pub const STACK_ALLOWANCE: u32 = 4096;

#[derive(Default)]
struct Node {
    is_compiled: bool,
    /// All that its instructions take from the stack.
    frame: u32,
    /// The other sections that it calls, branches to or takes the address of.
    callees: BTreeSet<usize>,
    /// It calls itself, or calls through a pointer.
    is_unbounded: bool,
}

impl Image {
    /// The bytes of stack with which any context can run any entry of the image, or 0 if it holds
    /// no compiled code. Compiled code is known by its `.loc` directives.
    ///
    /// This is the deepest chain of calls and launches that passes through compiled code. With
    /// recursion or a call through a pointer, it is all the frames and [`STACK_ALLOWANCE`] more.
    pub fn stack_needed(&self) -> u32 {
        if !self.contents.sections.iter().any(is_compiled) {
            return 0;
        }
        let sections = 0..self.contents.sections.len();
        let nodes = Vec::from_iter(sections.clone().map(|index| self.node(index)));
        let mut callers = vec![BTreeSet::new(); nodes.len()];
        for (caller, node) in nodes.iter().enumerate() {
            for &callee in &node.callees {
                callers[callee].insert(caller);
            }
        }
        let compiled = sections.filter(|&index| nodes[index].is_compiled);
        let above = reachable(compiled.collect(), |index| &callers[index]);
        let members = reachable(above, |index| &nodes[index].callees);
        deepest(&nodes, &callers, &members).unwrap_or_else(|| {
            let frames = members.iter().map(|&index| nodes[index].frame);
            frames.fold(STACK_ALLOWANCE, u32::saturating_add)
        })
    }

    /// The addresses of the sections that hold compiled code.
    pub fn compiled_code(&self) -> impl Iterator<Item = Range<Address>> {
        let sections = self.contents.sections.iter().zip(&self.addresses);
        let compiled = sections.filter(|(section, _)| is_compiled(section));
        compiled.map(|(section, &start)| start..start + section.bytes.len() as u32)
    }

    fn node(&self, index: usize) -> Node {
        let (section, mut node) = (&self.contents.sections[index], Node::default());
        if section.kind != SectionKind::Code {
            return node;
        }
        node.is_compiled = is_compiled(section);
        let words = section.bytes.as_chunks().0.iter();
        for instruction in words.filter_map(|&word| Instruction::decode(u32::from_le_bytes(word))) {
            let mnemonic = instruction.form().mnemonic();
            let writes = |register: Register| instruction.register(0) == Some(register.into());
            let constant = instruction.values().last().unwrap_or(0);
            let target = match mnemonic {
                "add" if writes(Register::SP) && constant < 0 => {
                    node.frame = node.frame.saturating_add(constant.unsigned_abs() as u32);
                    None
                }
                "setzi" => Some(Address(constant as u32)),
                _ => branch_target(instruction).map(|(_, address)| address),
            };
            let Some((target, callee)) = target.and_then(|at| Some((at, self.section_at(at)?)))
            else {
                continue;
            };
            if callee != index {
                node.callees.insert(callee);
            } else if node.is_compiled {
                // `setzi $lr` of a place nearby gives an indirect call its way back.
                node.is_unbounded |= mnemonic == "setzi" && writes(Register::LR)
                    || mnemonic == "call" && self.starts_function(target);
            }
        }
        node
    }

    fn starts_function(&self, address: Address) -> bool {
        let symbols = self.symbols();
        let from = &symbols[symbols.partition_point(|symbol| symbol.address < address)..];
        let mut here = from.iter().take_while(|symbol| symbol.address == address);
        here.any(|symbol| symbol.size > 0)
    }
}

/// Only a `.loc` gives code a column, or takes its line away.
fn is_compiled(section: &Section) -> bool {
    let mut sources = section.lines.iter().map(|row| row.source.as_ref());
    sources.any(|source| source.is_none_or(|source| source.column > 0))
}

fn reachable<'a>(
    mut found: BTreeSet<usize>,
    next: impl Fn(usize) -> &'a BTreeSet<usize>,
) -> BTreeSet<usize> {
    let mut waiting = Vec::from_iter(found.iter().copied());
    while let Some(index) = waiting.pop() {
        waiting.extend(next(index).iter().filter(|&&other| found.insert(other)));
    }
    found
}

/// The greatest sum of frames along a path through `members`, if there is one. They include all
/// their callees.
fn deepest(nodes: &[Node], callers: &[BTreeSet<usize>], members: &BTreeSet<usize>) -> Option<u32> {
    let mut open = Vec::from_iter(nodes.iter().map(|node| node.callees.len()));
    let mut ready = Vec::from_iter(members.iter().copied().filter(|&index| open[index] == 0));
    let (mut depths, mut settled) = (vec![0_u32; nodes.len()], 0);
    while let Some(index) = ready.pop() {
        let node = &nodes[index];
        let below = node.callees.iter().map(|&callee| depths[callee]).max();
        depths[index] = node.frame.saturating_add(below.unwrap_or(0));
        settled += usize::from(!node.is_unbounded);
        for &caller in callers[index].iter().filter(|it| members.contains(it)) {
            open[caller] -= 1;
            ready.extend((open[caller] == 0).then_some(caller));
        }
    }
    depths
        .into_iter()
        .max()
        .filter(|_| settled == members.len())
}

//! Reads the blocks of a function, and checks its names and the shape of its blocks.

use foldhash::HashMap;

use super::tokens::{Kind, Tokens};
use super::{Lines, ReadError, Reader, Result};
use crate::ir::{Block, Label, Local, Op, Type};

/// What is known of a `Local`.
struct Known<'t> {
    name: &'t str,
    ty: Option<Type>,
    is_defined: bool,
    first_line: usize,
}

/// The values and labels of a function.
#[derive(Default)]
pub(super) struct Scope<'t> {
    names: HashMap<&'t str, Local>,
    locals: Vec<Known<'t>>,
    labels: HashMap<&'t str, Label>,
    /// The number that names an entry without a label: the count of parameters without names.
    unlabelled_entry: Option<usize>,
}

impl<'t> Scope<'t> {
    fn local(
        &mut self,
        name: Option<&'t str>,
        ty: Option<&Type>,
        tokens: &Tokens,
    ) -> Result<Local> {
        let new = Local(self.locals.len() as u32);
        let local = name.map_or(new, |name| *self.names.entry(name).or_insert(new));
        let name = name.unwrap_or_default();
        if local == new {
            self.locals.push(Known {
                name,
                ty: None,
                is_defined: false,
                first_line: tokens.line(),
            });
        }
        let known = &mut self.locals[local.0 as usize].ty;
        if ty.is_some_and(|ty| known.get_or_insert_with(|| ty.clone()) != ty) {
            return tokens.fail(format!("`%{name}` has two types"));
        }
        Ok(local)
    }

    /// Notes a use, which may come before the definition.
    pub fn mention(&mut self, name: &'t str, ty: &Type, tokens: &Tokens) -> Result<Local> {
        self.local(Some(name), Some(ty), tokens)
    }

    pub fn define(
        &mut self,
        name: Option<&'t str>,
        ty: Option<&Type>,
        tokens: &Tokens,
    ) -> Result<Local> {
        let local = self.local(name, ty, tokens)?;
        let known = &mut self.locals[local.0 as usize];
        if std::mem::replace(&mut known.is_defined, true) {
            return tokens.fail(format!("`%{}` is defined twice", known.name));
        }
        Ok(local)
    }

    pub fn label(&self, tokens: &mut Tokens) -> Result<Label> {
        let name = tokens.take(Kind::Local, "a label")?.bare();
        match self.labels.get(name) {
            Some(label) => Ok(*label),
            None if self
                .unlabelled_entry
                .is_some_and(|it| name.parse() == Ok(it)) =>
            {
                Ok(0)
            }
            None => tokens.fail(format!("no block is labelled `%{name}`")),
        }
    }

    /// The number of `Local`s, if each is defined. The scope is left empty.
    pub fn close(&mut self) -> Result<usize> {
        let locals = std::mem::take(self).locals;
        match locals.iter().find(|known| !known.is_defined) {
            Some(known) => Err(ReadError::new(
                known.first_line,
                format!("`%{}` is not defined", known.name),
            )),
            None => Ok(locals.len()),
        }
    }

    /// Reads up to the function's `}`, and returns the statements of each block.
    fn split_blocks(
        &mut self,
        header: &Tokens,
        lines: &mut Lines<'t>,
    ) -> Result<Vec<Vec<Tokens<'t>>>> {
        let mut blocks: Vec<Vec<Tokens>> = Vec::new();
        for (number, line) in lines {
            let statement = blocks.last_mut().and_then(|block| block.last_mut());
            if line == "}" {
                header.require(!blocks.is_empty(), "a function has no blocks")?;
                return Ok(blocks);
            } else if let Some(statement) = statement.filter(|it| continues(it, line)) {
                statement.append(line)?;
            } else if let Some(name) = label(line) {
                if self.labels.insert(name, blocks.len()).is_some() {
                    return Err(ReadError::new(
                        number,
                        format!("two blocks are labelled `%{name}`"),
                    ));
                }
                blocks.push(Vec::new());
            } else if let Some(block) = blocks.last_mut() {
                block.push(Tokens::new(number, line)?);
            } else {
                let is_numbered = |it: &&Known| it.name.bytes().all(|byte| byte.is_ascii_digit());
                self.unlabelled_entry = Some(self.locals.iter().filter(is_numbered).count());
                blocks.push(vec![Tokens::new(number, line)?]);
            }
        }
        header.fail("a function has no end")
    }
}

/// The name in `name:`.
fn label(line: &str) -> Option<&str> {
    let (name, rest) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => line.split_at(line.find([':', ' '])?),
    };
    let rest = rest.strip_prefix(':')?.trim_ascii_start();
    (rest.is_empty() || rest.starts_with(';')).then_some(name)
}

/// Whether a line is the rest of a statement: the cases of a `switch`, or where an `asm goto` leads.
fn continues(statement: &Tokens, line: &str) -> bool {
    let is_case =
        |line: &str| line.starts_with('i') && line[1..].starts_with(|it: char| it.is_ascii_digit());
    line.starts_with("to label ")
        || statement.peek().text == "switch"
            && label(line).is_none()
            && (line.starts_with(']') || is_case(line))
}

/// The blocks that an instruction leads to, if it is a terminator that we know.
fn successors(op: &Op) -> Option<Vec<Label>> {
    match op {
        Op::Return(_) | Op::Unreachable => Some(Vec::new()),
        Op::Jump(label) => Some(vec![*label]),
        Op::Branch(_, yes, no) => Some(vec![*yes, *no]),
        Op::Switch(_, default, cases) => {
            Some(cases.iter().map(|case| case.1).chain([*default]).collect())
        }
        _ => None,
    }
}

/// Whether each phi has a value for each block that leads to its own.
fn phis_are_complete(blocks: &[Block]) -> bool {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (label, block) in blocks.iter().enumerate() {
        let targets = block.last().and_then(|last| successors(&last.op));
        targets
            .into_iter()
            .flatten()
            .for_each(|target| predecessors[target].push(label));
    }
    blocks
        .iter()
        .zip(&predecessors)
        .all(|(block, predecessors)| {
            block.iter().all(|instruction| {
                let Op::Phi(sources) = &instruction.op else {
                    return true;
                };
                let mut labels: Vec<Label> = sources.iter().map(|source| source.1).collect();
                labels.sort_unstable();
                predecessors
                    .iter()
                    .all(|label| labels.binary_search(label).is_ok())
            })
        })
}

impl<'t> Reader<'t> {
    /// The blocks of a function whose parameters are in scope.
    pub(super) fn body(
        &mut self,
        returned: &Type,
        header: &Tokens,
        lines: &mut Lines<'t>,
    ) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for statements in self.scope.split_blocks(header, lines)? {
            header.require(!statements.is_empty(), "a block of the function is empty")?;
            let (count, mut block) = (statements.len(), Block::new());
            for mut tokens in statements {
                let instruction = self.instruction(returned, &mut tokens)?;
                let (op, is_last) = (&instruction.op, block.len() + 1 == count);
                let is_in_place = matches!(op, Op::Other(_)) || successors(op).is_some() == is_last;
                tokens.require(is_in_place, "a block must end in its only terminator")?;
                let may_merge =
                    !blocks.is_empty() && block.last().is_none_or(|it| matches!(it.op, Op::Phi(_)));
                tokens.require(
                    may_merge || !matches!(op, Op::Phi(_)),
                    "a phi is out of place",
                )?;
                block.push(instruction);
            }
            blocks.push(block);
        }
        header.require(
            phis_are_complete(&blocks),
            "a phi of the function lacks a value",
        )?;
        Ok(blocks)
    }
}

//! Reads the blocks of a function, and checks its names and the shape of its blocks.

use foldhash::HashMap;

use super::flow::{Flow, successors};
use super::tokens::{Kind, Tokens};
use super::{Lines, ReadError, Reader, Result, records};
use crate::ir::{Block, Label, Local, Op, Type};

/// What is known of a `Local`.
struct Known<'t> {
    name: &'t str,
    ty: Option<Type>,
    /// The block and the line of its definition.
    definition: Option<(Label, usize)>,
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
    /// The block that is being read.
    block: Label,
    uses: Vec<Use>,
}

/// A place where a `Local` must have a value.
struct Use {
    local: Local,
    block: Label,
    line: usize,
    /// A phi uses a value at the end of the block that it comes from.
    is_at_end: bool,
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
                definition: None,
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
        let local = self.local(Some(name), Some(ty), tokens)?;
        self.uses.push(Use {
            local,
            block: self.block,
            line: tokens.line(),
            is_at_end: false,
        });
        Ok(local)
    }

    /// The `Local` of this name and type, without a note of its use.
    pub fn find(&self, name: &str, ty: &Type) -> Option<Local> {
        let local = *self.names.get(name)?;
        (self.locals[local.0 as usize].ty.as_ref() == Some(ty)).then_some(local)
    }

    /// Notes that the last use is a phi's, for the way from `block`.
    pub fn move_use(&mut self, block: Label) {
        if let Some(last) = self.uses.last_mut() {
            (last.block, last.is_at_end) = (block, true);
        }
    }

    fn check_uses(&self, flow: &Flow) -> Result<()> {
        for it in self.uses.iter().filter(|it| flow.reaches(it.block)) {
            let Known {
                name, definition, ..
            } = self.locals[it.local.0 as usize];
            let has_value = definition.is_none_or(|(block, line)| match block == it.block {
                true => it.is_at_end || line < it.line,
                false => flow.dominates(block, it.block),
            });
            if !has_value {
                return Err(ReadError::new(
                    it.line,
                    format!("`%{name}` is used where it has no value"),
                ));
            }
        }
        Ok(())
    }

    pub fn define(
        &mut self,
        name: Option<&'t str>,
        ty: Option<&Type>,
        tokens: &Tokens,
    ) -> Result<Local> {
        let local = self.local(name, ty, tokens)?;
        let known = &mut self.locals[local.0 as usize];
        if known
            .definition
            .replace((self.block, tokens.line()))
            .is_some()
        {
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
        match locals.iter().find(|known| known.definition.is_none()) {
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

impl<'t> Reader<'t> {
    /// The blocks of a function whose parameters are in scope.
    pub(super) fn body(
        &mut self,
        returned: &Type,
        header: &Tokens,
        lines: &mut Lines<'t>,
    ) -> Result<Vec<Block>> {
        let (mut blocks, mut records) = (Vec::new(), Vec::new());
        for all in self.scope.split_blocks(header, lines)? {
            let mut statements = Vec::new();
            for tokens in all {
                match records::kind(&tokens) {
                    Some(_) => records.push((blocks.len(), statements.len(), tokens)),
                    None => statements.push(tokens),
                }
            }
            header.require(!statements.is_empty(), "a block of the function is empty")?;
            let (count, mut block) = (statements.len(), Block::new());
            self.scope.block = blocks.len();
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
        let flow = Flow::new(&blocks);
        header.require(
            flow.phis_are_complete(&blocks),
            "a phi of the function lacks a value",
        )?;
        self.scope.check_uses(&flow)?;
        for (block, position, mut tokens) in records {
            if let Some(next) = blocks[block].get_mut(position) {
                next.records.extend(self.record(&mut tokens));
            }
        }
        Ok(blocks)
    }
}

//! A function as text, for people who work on the compiler.

use std::fmt;

use super::{Base, Constant, Flow, Function, Op, Piece, Word};

impl Function {
    /// A constant as the assembler writes it, unless it counts from a register.
    pub(in crate::back) fn spell(&self, Constant { base, offset }: Constant) -> String {
        let base = match base {
            Base::Zero => return (offset as i32).to_string(),
            Base::Register(register) => register.to_string(),
            Base::Locals => "locals".to_owned(),
            Base::Symbol(index) => self.symbols[index].clone(),
        };
        match offset {
            0 => base,
            _ => format!("{base}{:+}", offset as i32),
        }
    }

    fn list(&self, words: &[Word]) -> String {
        let name = |&word: &Word| match (self[word].register, self[word].constant) {
            (Some(register), _) => register.to_string(),
            (_, Some(constant)) => self.spell(constant),
            _ => format!("%{}", word.0),
        };
        words.iter().map(name).collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for index in Flow::new(self).order {
            let block = &self.blocks[index];
            writeln!(out, "block {index}, then {:?}", block.successors)?;
            for instruction in block.all() {
                let (defs, uses) = (&instruction.defs, &instruction.uses);
                let Op::Machine(machine) = &instruction.op else {
                    let (defs, uses) = (self.list(defs), self.list(uses));
                    writeln!(out, "  {defs:>12} = {:?} {uses}", instruction.op)?;
                    continue;
                };
                let text = machine.pieces.iter().map(|piece| match piece {
                    Piece::Text(text) => text.clone(),
                    Piece::Defs(range) => self.list(&defs[range.clone()]),
                    Piece::Uses(range) => self.list(&uses[range.clone()]),
                    Piece::FrameSize => "frame".to_owned(),
                });
                let (text, defs): (String, _) = (text.collect(), self.list(defs));
                writeln!(out, "  {defs:>12} = `{text}` {}", self.list(uses))?;
            }
        }
        Ok(())
    }
}

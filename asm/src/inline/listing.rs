//! Joins the statements of a file into one fragment of assembly, a function for each.

use std::collections::HashMap;
use std::path::Path;

use ipu_isa::{Mode, spellings};

use super::InlineStatement;
use super::syntax::TextLine;
use super::template::commands;
use crate::options::Fragment;

pub(super) struct Listing {
    pub(super) fragment: Fragment,
    /// The assembler macros so far. Each has the line that defines it, until it is purged.
    macros: HashMap<String, Option<u32>>,
}

/// A macro defined again before it was purged, as in the branches of an `if constexpr`.
pub(super) struct Redefinition {
    pub(super) name: String,
    pub(super) line: u32,
    pub(super) earlier: u32,
}

impl Listing {
    pub(super) fn new(path: &Path) -> Self {
        let mut fragment = Fragment::new(path);
        // The compiler turns this on for every C++ file.
        fragment.push(1, ".allow_optimizations");
        Self {
            fragment,
            macros: HashMap::new(),
        }
    }

    /// Adds a statement whose operands have been substituted into `lines`.
    pub(super) fn add(
        &mut self,
        statement: &InlineStatement,
        mut lines: Vec<TextLine>,
    ) -> Vec<Redefinition> {
        let InlineStatement {
            symbol, line, mode, ..
        } = statement;
        let section = format!(".section .text.{symbol}, \"ax\", @progbits\n.{mode}");
        self.fragment.push(
            *line,
            &format!("{section}\n.align 8\n.globl {symbol}\n.type {symbol}, @function\n{symbol}:"),
        );
        let redefinitions = self.carry_macros(&mut lines);
        for TextLine { number, text } in &lines {
            self.fragment.push(*number, text);
        }
        let exit = if *mode == Mode::Worker {
            "exitz $mzero"
        } else {
            "br $lr"
        };
        self.fragment.push(
            *line,
            &format!("{section}\n.size {symbol}, . - {symbol}\n{exit}"),
        );
        redefinitions
    }

    /// Makes an earlier definition of a macro the current one.
    pub(super) fn restore(&mut self, mut definition: Vec<TextLine>) {
        self.carry_macros(&mut definition);
        for TextLine { number, text } in &definition {
            self.fragment.push(*number, text);
        }
    }

    /// Notes the macros that a statement purges, though it is not assembled.
    pub(super) fn pass_over(&mut self, lines: &[TextLine]) {
        for command in commands(lines).filter(|command| command.name == ".purgem") {
            self.macros
                .entry(command.operands.to_owned())
                .and_modify(|defined| *defined = None);
        }
    }

    /// The C++ decides which statements are compiled together, so several may define or purge one
    /// macro. Here a macro lasts until its next definition, unless it hides an instruction.
    fn carry_macros(&mut self, lines: &mut [TextLine]) -> Vec<Redefinition> {
        let named = commands(lines).filter(|command| matches!(command.name, ".macro" | ".purgem"));
        let named = named.filter_map(|command| {
            let name = command.first_word();
            spellings(name)
                .is_empty()
                .then(|| (command.name == ".macro", name.to_owned(), command.line))
        });
        let mut redefinitions = Vec::new();
        for (defines, name, index) in named.collect::<Vec<_>>() {
            let TextLine { number: line, text } = &mut lines[index];
            if !defines {
                if let (Some(defined), Some(start)) =
                    (self.macros.get_mut(&name), text.find(".purgem"))
                {
                    *defined = None;
                    let end = text[start..]
                        .find(';')
                        .map_or(text.len(), |end| start + end);
                    text.replace_range(start..end, "");
                }
            } else if let Some(earlier) = self.macros.insert(name.clone(), Some(*line)) {
                *text = text.replacen(".macro", &format!(".purgem {name}; .macro"), 1);
                redefinitions.extend(earlier.map(|earlier| Redefinition {
                    name,
                    line: *line,
                    earlier,
                }));
            }
        }
        redefinitions
    }
}

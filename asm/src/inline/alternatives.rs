//! Assembler macros that several statements define, among which the C++ would have chosen.

use std::collections::HashMap;

use super::syntax::TextLine;
use super::template::commands;

/// The most trial assemblies for one file.
const MAX_TRIALS: usize = 64;

#[derive(Default)]
pub(super) struct Alternatives {
    by_name: HashMap<String, Rivals>,
    trials: usize,
}

#[derive(Default)]
struct Rivals {
    definitions: Vec<Vec<TextLine>>,
    /// A statement has called or purged the macro, so its next definition starts a new set.
    is_closed: bool,
}

/// The definition that a statement gets.
pub(super) struct Choice {
    pub(super) name: String,
    pub(super) definition: Vec<TextLine>,
    /// How many there were to choose from.
    pub(super) among: usize,
}

impl Alternatives {
    /// Takes note of a statement. Returns whether it only defines a macro, as a rival of others.
    pub(super) fn note(&mut self, lines: &[TextLine]) -> bool {
        let commands: Vec<_> = commands(lines).collect();
        if let [first, body @ .., last] = &commands[..]
            && (first.name, last.name) == (".macro", ".endm")
            && body.iter().all(|command| command.name != ".macro")
        {
            let rivals = self
                .by_name
                .entry(first.first_word().to_owned())
                .or_default();
            if rivals.is_closed {
                *rivals = Rivals::default();
            }
            rivals.definitions.push(lines.to_vec());
            return rivals.definitions.len() > 1;
        }
        for command in &commands {
            if command.name == ".macro" {
                self.by_name.remove(command.first_word());
            }
            let name = if command.name == ".purgem" {
                command.first_word()
            } else {
                command.name
            };
            if let Some(rivals) = self.by_name.get_mut(name) {
                rivals.is_closed = true;
            }
        }
        false
    }

    /// For each macro with rival definitions that `lines` call: the last that `fits`, or the last.
    pub(super) fn choose(
        &mut self,
        lines: &[TextLine],
        fits: impl Fn(&[TextLine]) -> bool,
    ) -> Vec<Choice> {
        let mut names: Vec<_> = commands(lines).map(|command| command.name).collect();
        names.sort_unstable();
        names.dedup();
        let choose = |name: &str| {
            let all = &self.by_name.get(name)?.definitions;
            let mut tried = all.iter().rev().take_while(|_| {
                self.trials += usize::from(all.len() > 1);
                all.len() > 1 && self.trials <= MAX_TRIALS
            });
            let definition = tried.find(|definition| fits(definition)).or(all.last())?;
            (all.len() > 1).then(|| Choice {
                name: name.to_owned(),
                definition: definition.clone(),
                among: all.len(),
            })
        };
        names.into_iter().filter_map(choose).collect()
    }
}

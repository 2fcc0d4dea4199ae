//! Obeys `#pragma`. One that is not known has no effect.

use super::lexer::Reader;
use super::{Binding, Preprocessor};
use crate::files::normalize;
use crate::source::{Origin, Outcome, Problem};

impl Preprocessor<'_, '_> {
    pub(super) fn pragma(&mut self, reader: &mut Reader, at: Origin) -> Outcome {
        let lexemes: Vec<_> = std::iter::from_fn(|| reader.next_in_line()).collect();
        let words: Vec<_> = lexemes.iter().map(|word| reader.spelling(word)).collect();
        match words[..] {
            ["once", ..] => {
                self.once.insert(normalize(self.sources.path(at.span.file)));
            }
            [action @ ("push_macro" | "pop_macro"), ref operand @ ..] => {
                let name = match operand {
                    ["(", name, ")", ..] if name.starts_with('"') => name.trim_matches('"'),
                    _ => return Err(Problem::error(at, format!("`{action}` needs (\"NAME\")"))),
                };
                let name = self.names.intern(name, Binding::default);
                let (saved, binding) = (self.saved.entry(name).or_default(), &mut self.names[name]);
                if action == "push_macro" {
                    saved.push(binding.definition.clone());
                } else if let Some(definition) = saved.pop() {
                    binding.definition = definition;
                }
            }
            _ if reader.is_cpp => {}
            ["GCC", "error", ref text @ ..] => return Err(Problem::error(at, text.concat())),
            ["GCC", "warning", ref text @ ..] | ["message", ref text @ ..] => {
                return Err(Problem::error(at, text.concat()).warning());
            }
            _ => {}
        }
        Ok(())
    }
}

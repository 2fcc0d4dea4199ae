//! Notes the preprocessor's definitions and expansions down for an editor.

use super::Preprocessor;
use super::define::{Definition, Macro};
use super::lexer::{Lexeme, Reader};
use crate::source::{Defined, Name, Use};
use crate::survey::DefinitionKind;

impl Preprocessor<'_, '_> {
    #[cold]
    pub(super) fn index_definition(&mut self, name: Name, new: &Macro) {
        let is_plain = new.parameters.is_none() && new.body.iter().all(|part| !part.is_pasted);
        let body = Vec::from_iter(new.body.iter().map(|part| part.token));
        let defined = Defined {
            name: self.names.text(name).to_owned(),
            kind: DefinitionKind::Define,
            at: new.name,
            value: is_plain.then(|| self.spell(&body)),
        };
        if let Some(index) = &mut self.sources.index {
            index.definitions.push(defined);
        }
    }

    /// The macro `name` has just been expanded to the output from `start` on.
    #[cold]
    pub(super) fn index_use(&mut self, reader: &Reader, name: &Lexeme, start: usize) {
        let binding = self.names.find(reader.spelling(name));
        let definition = binding.and_then(|it| self.names[it].definition.as_deref());
        if let (Some(Definition::Written(found)), Some(index)) =
            (definition, &mut self.sources.index)
        {
            let first = index.expansions.len();
            index.expansions += self.output.as_str()[start..].trim();
            index.uses.push(Use {
                at: reader.origin(name).span,
                definition: found.name,
                text: first..index.expansions.len(),
            });
        }
    }
}

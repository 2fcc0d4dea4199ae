//! Notes the assembler's macros, their calls and the symbols down for an editor.

use std::path::Path;

use super::Assembler;
use super::symbols::{Definition, Label};
use crate::source::{Defined, Index, Report, Site, Use};
use crate::survey::{DefinitionKind, Survey};

#[derive(Default)]
pub(super) struct Log {
    /// Its uses are parts of the transcript.
    index: Index,
    /// The uses that are still expanding, each with the depth of the input at its call.
    open: Vec<(usize, usize)>,
}

impl Assembler<'_> {
    pub(crate) fn survey(mut self, path: &Path, bytes: Vec<u8>) -> Survey {
        self.report = Report::outlasting_missing_files();
        self.sources.index = Some(Index::default());
        (self.transcript, self.log) = (Some(String::new()), Some(Log::default()));
        self.open_file(path, bytes);
        let mut last = self.read_until_settled();
        last.input.close();
        last.log_returns();
        let mut index = last.log.take().unwrap_or_default().index;
        index.expansions = last.transcript.take().unwrap_or_default();
        index.definitions.extend(last.defined_symbols());
        let (object, diagnostics) = last.finish();
        let layers = [last.sources.index.take().unwrap_or_default(), index];
        Survey::new(object, diagnostics, layers, last.sources.into_texts())
    }

    fn defined_symbols(&mut self) -> impl Iterator<Item = Defined> {
        let symbols = &mut self.symbols;
        symbols.ids().filter_map(move |id| {
            let (Label::Named(_), Some(site)) = (symbols[id].label, symbols[id].site) else {
                return None;
            };
            let (kind, value) = match symbols[id].definition {
                Definition::Set(value) => (DefinitionKind::Set, symbols.number(value).ok()),
                _ => (DefinitionKind::Label, None),
            };
            Some(Defined {
                name: symbols.spelling(id),
                kind,
                at: site.origin.span,
                value: value.map(|number| number.to_string()),
            })
        })
    }

    pub(super) fn log_macro(&mut self, name: &str, site: Site) {
        if let Some(log) = &mut self.log {
            log.index.definitions.push(Defined {
                name: name.to_owned(),
                kind: DefinitionKind::Macro,
                at: site.origin.span,
                value: None,
            });
        }
    }

    /// A macro's body is about to be read.
    pub(super) fn log_call(&mut self, call: Site, definition: Site) {
        if let (Some(log), Some(transcript)) = (&mut self.log, &self.transcript) {
            log.open.push((log.index.uses.len(), self.input.depth()));
            log.index.uses.push(Use {
                at: call.origin.span,
                definition: definition.origin.span,
                text: transcript.len()..transcript.len(),
            });
        }
    }

    /// Ends the calls whose bodies the input has left.
    pub(super) fn log_returns(&mut self) {
        if let (Some(log), Some(transcript)) = (&mut self.log, &self.transcript) {
            while let Some((call, _)) = log.open.pop_if(|it| it.1 >= self.input.depth()) {
                log.index.uses[call].text.end = transcript.len();
            }
        }
    }
}

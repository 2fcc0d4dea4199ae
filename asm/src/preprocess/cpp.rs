//! Preprocesses C++ into tokens, for the class scanner and for inline asm.
//!
//! The SDK's and the standard library's headers are not at hand. A header that cannot be read is
//! therefore passed over, and so is an `#error`, which may only be the result of that.

use std::path::Path;
use std::rc::Rc;

use super::define::Definition;
use super::lexer::Reader;
use super::{Binding, Preprocessor, Token};
use crate::cpp::{self, Unit};
use crate::diagnostic::{Diagnostic, Severity};
use crate::files::Files;
use crate::options::Options;
use crate::source::{Language, Origin, Outcome, Report, Sources, Span};

/// What the preprocessor keeps for C++ alone.
pub(super) struct Cpp {
    unit: Unit,
    /// Where each token was written, by its `place`.
    pub(super) places: Vec<Span>,
    /// Whether the header of this name is read.
    pub(super) is_wanted: fn(&str) -> bool,
}

/// The tokens of the file at `path` and of the headers that are wanted, or the first error.
pub(crate) fn preprocess_cpp(
    path: &Path,
    bytes: Vec<u8>,
    files: &dyn Files,
    options: &Options,
    is_wanted: fn(&str) -> bool,
) -> Result<Unit, Box<Diagnostic>> {
    let mut sources = Sources::new(files, options, Language::Cpp);
    let mut report = Report::default();
    let file = sources.add(path, bytes, None);
    let mut preprocessor = Preprocessor::new(&mut sources, &mut report);
    preprocessor.cpp.is_wanted = is_wanted;
    for (name, value) in crate::sdk::constants(options.target) {
        let name = preprocessor.names.intern(&name, Binding::default);
        preprocessor.names[name].definition = Some(Rc::new(Definition::Constant(value)));
    }
    let outcome = file.map(|file| preprocessor.run(file, options));
    let unit = preprocessor.cpp.unit;
    report.check(outcome);
    let mut diagnostics = report.finish(&sources).into_iter();
    match diagnostics.find(|diagnostic| diagnostic.severity == Severity::Error) {
        Some(error) => Err(error.into()),
        None => Ok(Unit {
            texts: sources.into_texts(),
            ..unit
        }),
    }
}

impl Cpp {
    pub(super) fn new() -> Self {
        Self {
            unit: Unit::default(),
            places: Vec::new(),
            is_wanted: |_| true,
        }
    }

    /// Starts a piece of text that a conditional may leave out.
    pub(super) fn start_piece(&mut self) {
        self.unit.skipped.pop_if(|(_, piece)| piece.is_empty());
        self.unit.skipped.push((self.unit.tokens.len(), Vec::new()));
    }
}

impl Preprocessor<'_, '_> {
    /// Adds the tokens of a line to the unit: expanded if it is active, and else as left out.
    pub(super) fn cpp_line(&mut self, reader: &mut Reader, is_active: bool) -> Outcome {
        let mut starts_line = true;
        while (is_active || self.depth == 0)
            && let Some(lexeme) = reader.next_in_line()
        {
            let (mut token, at) = (self.token(reader, &lexeme), reader.origin(&lexeme));
            token.after_space |= std::mem::take(&mut starts_line);
            if is_active {
                self.expand_use(reader, token, at, |this, token| {
                    let token = this.cpp_token(token, at);
                    this.cpp.unit.tokens.push(token);
                })?;
            } else {
                let token = self.cpp_token(token, at);
                if let Some((_, piece)) = self.cpp.unit.skipped.last_mut() {
                    piece.push(token);
                }
            }
        }
        Ok(())
    }

    /// A token stays where it was written, unless a macro brought it from another file to `used`.
    fn cpp_token(&self, token: Token, used: Origin) -> cpp::Token {
        let written = token.place.map(|place| self.cpp.places[place as usize]);
        let span = written.filter(|span| span.file == used.span.file);
        let span = span.unwrap_or(used.span);
        let line = match self.depth {
            0 => self.sources.line(span.into()).line,
            _ => 0,
        };
        cpp::Token {
            line,
            span: Some(span),
            ..cpp::Token::new(self.names.text(token.spelling), token.after_space)
        }
    }
}

//! `.file` and `.loc`, by which a compiler names the lines that its output comes from.

use std::path::PathBuf;

use super::Assembler;
use super::lexer::Kind;
use super::statement::Statement;
use crate::literal;
use crate::object::SourceLine;
use crate::source::Outcome;

impl Assembler<'_> {
    /// `.file "name"`, or `.file number ["directory"] "name" ...`.
    pub(super) fn number_file(&mut self, statement: &mut Statement) -> Outcome {
        if statement.peek() == Some(Kind::String) {
            return Ok(());
        }
        let number = number(statement, "the file's number")?;
        let mut path = self.path(statement)?;
        if statement.peek() == Some(Kind::String) {
            path.push(self.path(statement)?);
        }
        let path = self.sources.find_located(path, statement.head_site());
        self.numbered_files.insert(number, path);
        Ok(())
    }

    /// `.loc number [line [column]] ...`.
    pub(super) fn locate(&mut self, statement: &mut Statement) -> Outcome {
        self.sections.current().location = None;
        statement.location = None;
        let mark = statement.mark();
        let file = number(statement, "the number of a file")?;
        let range = statement.since(mark);
        let mut optional = || match statement.peek() {
            None | Some(Kind::Name) => Ok(0),
            Some(_) => number(statement, "a line or a column"),
        };
        let (line, column) = (optional()?, optional()?);
        let source = match self.numbered_files.get(&file) {
            _ if line == 0 => None,
            Some(file) => Some(SourceLine {
                file: file.clone(),
                line,
                column,
                expansion: None,
            }),
            None => {
                let message = format!("no `.file` above this has the number {file}");
                return Err(statement.error(range, message));
            }
        };
        self.sections.current().location = Some(self.sources.add_location(source));
        Ok(())
    }

    fn path(&mut self, statement: &mut Statement) -> Outcome<PathBuf> {
        Ok(String::from_utf8_lossy(&self.string(statement)?)
            .into_owned()
            .into())
    }
}

/// These operands have no commas between them, so each is a plain integer.
fn number(statement: &mut Statement, what: &str) -> Outcome<u32> {
    let token = statement.expect(Kind::Number, what)?;
    let text = statement.spelling(token);
    let too_wide = |_| format!("`{text}` does not fit in 32 bits");
    literal::integer(text)
        .and_then(|number| u32::try_from(number).map_err(too_wide))
        .map_err(|message| statement.error(token.range(), message))
}

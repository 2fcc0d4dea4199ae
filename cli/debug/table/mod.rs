//! How a word finds its command. The rows drive parsing, `help` and completion alike.

mod rows;

pub use rows::{COMMANDS, INFO};

use super::debugger::{Answer, Debugger, Refusal, refuse};

/// The commands, or the subjects of `info`.
pub struct Table {
    /// What one row is called in messages.
    pub noun: &'static str,
    /// The command that lists the rows.
    pub listing: &'static str,
    /// The rows, under the headings of `help`.
    pub sections: &'static [(&'static str, &'static [Command])],
}

pub struct Command {
    /// The name, then short forms and gdb's other names. Any unambiguous start of one works too.
    pub names: &'static [&'static str],
    /// The arguments, for `help`. Unless they start with a bracket, some must be given.
    pub syntax: &'static str,
    pub summary: &'static str,
    /// What `help COMMAND` adds.
    pub details: &'static [&'static str],
    pub operand: Operand,
    pub repeat: Repeat,
    action: Action,
}

type Action = fn(&mut Debugger, &str) -> Answer;

/// What completes a command's argument.
#[derive(Clone, Copy)]
pub enum Operand {
    Nothing,
    Location,
    Expression,
    Path,
    Row(fn() -> &'static Table),
    Words(&'static [&'static str]),
}

/// What an empty line does after a command.
#[derive(Clone, Copy)]
pub enum Repeat {
    Never,
    Same,
    /// The command without its arguments, which goes on where it ended.
    Onward,
}

/// A command's name, and its arguments. These may follow without a space, as in `p/x` and `p$m0`.
pub fn split(line: &str) -> (&str, &str) {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let end = match line.find(|c| !is_in_name(c)) {
        Some(0) => line.find(char::is_whitespace),
        end => end,
    };
    let (name, arguments) = line.split_at(end.unwrap_or(line.len()));
    (name, arguments.trim())
}

impl Table {
    pub fn rows(&self) -> impl Iterator<Item = &'static Command> + use<> {
        self.sections.iter().flat_map(|(_, rows)| *rows)
    }

    pub fn find(&self, word: &str) -> Result<&'static Command, Refusal> {
        if let Some(row) = self.rows().find(|row| row.names.contains(&word)) {
            return Ok(row);
        }
        let Self { noun, listing, .. } = self;
        let begins = |row: &&Command| row.names.iter().any(|name| name.starts_with(word));
        let rows: Vec<_> = self.rows().filter(begins).collect();
        match (&rows[..], self.nearest(word)) {
            ([only], _) => Ok(only),
            ([], Some(near)) => refuse(format!("unknown {noun} `{word}`; did you mean `{near}`?")),
            ([], None) => refuse(format!("unknown {noun} `{word}`; `{listing}` lists them")),
            (several, _) => {
                let names: Vec<_> = several.iter().map(|row| row.name()).collect();
                refuse(format!("`{word}` could be {}", names.join(", ")))
            }
        }
    }

    /// The name that `word`, or a start of which `word`, is a slip for.
    fn nearest(&self, word: &str) -> Option<&'static str> {
        let names = || self.rows().flat_map(|row| row.names).copied();
        let start = |name: &'static str| &name[..name.len().min(word.len())];
        let by_start = || {
            let near = ipu_asm::correction(word, names().map(start))?;
            names().find(|name| name.starts_with(near))
        };
        let near = ipu_asm::correction(word, names()).or_else(by_start);
        near.filter(|_| word.len() >= 3)
    }
}

impl Command {
    const fn new(
        names: &'static [&'static str],
        syntax: &'static str,
        summary: &'static str,
        action: Action,
    ) -> Self {
        Self {
            names,
            syntax,
            summary,
            details: &[],
            operand: Operand::Nothing,
            repeat: Repeat::Never,
            action,
        }
    }

    const fn details(self, details: &'static [&'static str]) -> Self {
        Self { details, ..self }
    }

    const fn takes(self, operand: Operand) -> Self {
        Self { operand, ..self }
    }

    const fn repeats(self, repeat: Repeat) -> Self {
        Self { repeat, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    /// Whether it looks at one context, or changes it, without moving the tile.
    pub fn looks(&self) -> bool {
        rows::LOOKING.iter().any(|row| row.name() == self.name())
    }

    pub fn usage(&self) -> String {
        let gap = if self.syntax.is_empty() || self.syntax.starts_with("[/") {
            ""
        } else {
            " "
        };
        format!("{}{gap}{}", self.name(), self.syntax)
    }

    pub fn call(&self, debugger: &mut Debugger, arguments: &str) -> Answer {
        let is_optional = self.syntax.is_empty() || self.syntax.starts_with('[');
        match arguments {
            "" if !is_optional => refuse(format!("usage: {}", self.usage())),
            _ if self.syntax.is_empty() && !arguments.is_empty() => {
                refuse(format!("`{}` takes no arguments", self.name()))
            }
            _ => (self.action)(debugger, arguments),
        }
    }
}

impl Debugger<'_> {
    pub fn execute(&mut self, line: &str) -> Answer {
        self.settings.repeat.clear();
        let (name, arguments) = split(line);
        let command = COMMANDS.find(name)?;
        let repeat = match command.repeat {
            Repeat::Never => "",
            Repeat::Same => line,
            Repeat::Onward if arguments == "-" => line,
            Repeat::Onward => name,
        };
        command.call(self, arguments)?;
        self.settings.repeat = repeat.to_owned();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_hides_another() {
        for table in [&COMMANDS, &INFO] {
            for row in table.rows() {
                for name in row.names {
                    assert_eq!(table.find(name).unwrap().name(), row.name());
                }
            }
        }
    }

    #[test]
    fn the_manual_names_every_command() {
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/debugging.md");
        let manual = std::fs::read_to_string(manual).unwrap();
        for (table, prefix) in [(&COMMANDS, ""), (&INFO, "info ")] {
            for row in table.rows() {
                let name = format!("`{prefix}{}", row.name());
                assert!(manual.contains(&name), "{name}`");
            }
        }
    }
}

//! Help, scripts and saving.

use std::path::Path;

use crate::debug::debugger::{Answer, Debugger, Refusal, refuse};
use crate::debug::table::{self, COMMANDS, Command, Operand, Table};

impl Debugger<'_> {
    pub fn help(&mut self, text: &str) -> Answer {
        if text.is_empty() {
            self.list_rows(&COMMANDS);
            self.say("\n`help COMMAND` says more. Any unambiguous start of a name will do.");
            self.say("Enter repeats, Tab completes, and Ctrl-C interrupts a run.");
            return Ok(());
        }
        let (name, subject) = table::split(text);
        let command = COMMANDS.find(name)?;
        match command.operand {
            Operand::Row(table) if command.name() != "help" => match subject {
                "" => self.list_rows(table()),
                _ => self.describe(&format!("{} ", command.name()), table().find(subject)?),
            },
            _ => self.describe("", command),
        }
        Ok(())
    }

    pub fn list_rows(&mut self, table: &Table) {
        let names = |row: &Command| {
            let short = row
                .names
                .get(1)
                .filter(|name| name.len() < row.name().len());
            short.map_or(row.name().to_owned(), |short| {
                format!("{}, {short}", row.name())
            })
        };
        let width = table.rows().map(|row| names(row).len()).max().unwrap_or(0);
        for (heading, rows) in table.sections {
            self.say(heading);
            for row in *rows {
                self.say(format!("  {:width$}  {}", names(row), row.summary));
            }
        }
    }

    fn describe(&mut self, prefix: &str, command: &Command) {
        self.say(format!("{prefix}{}\n{}.", command.usage(), command.summary));
        for paragraph in command.details {
            self.say(paragraph);
        }
        if let [_, others @ ..] = command.names
            && !others.is_empty()
        {
            self.say(format!("Also: {}", others.join(", ")));
        }
    }

    pub fn source(&mut self, path: &str) -> Answer {
        self.script = Some(path.trim_matches('"').into());
        Ok(())
    }

    /// As in gdb, `\n` is a line break. The text always ends a line.
    pub fn echo(&mut self, text: &str) -> Answer {
        self.say(text.replace("\\n", "\n"));
        Ok(())
    }

    pub fn save_case(&mut self, path: &str) -> Answer {
        let Some(save) = &mut self.save else {
            return refuse("this is a case already; `save` is for an operation's `--debug`");
        };
        let message = save(self.session, Path::new(path.trim_matches('"'))).map_err(Refusal)?;
        self.say(message);
        Ok(())
    }
}

//! `info`: tables of the tile's state.

use ipu_devtools::debug::Checks;
use ipu_devtools::debug::inspect::{ContextState, Format, Group, Variable};
use ipu_emulator::Context;

use super::words;
use crate::debug::debugger::{Answer, Debugger, Refusal, refuse};
use crate::debug::report::Detail;
use crate::debug::table::{self, INFO};

impl Debugger<'_> {
    pub fn info(&mut self, text: &str) -> Answer {
        if text.is_empty() {
            self.list_rows(&INFO);
            return Ok(());
        }
        let (subject, arguments) = table::split(text);
        INFO.find(subject)?.call(self, arguments)
    }

    /// Outside C++, the fields or operands are all the variables that there are.
    pub fn info_frame_group(&mut self, group: Group, text: &str) -> Answer {
        match self.view().is_in_cpp() {
            true => self.info_group(group, text),
            false => self.info_group(Group::Fields, text),
        }
    }

    pub fn info_group(&mut self, group: Group, text: &str) -> Answer {
        let (letters, names) = words::slashed(text);
        let format = letters.parse()?;
        let mut variables = self.view().variables(group, format);
        if !names.is_empty() {
            let named = |name| self.variable(name, &variables, format);
            variables = names
                .split_whitespace()
                .map(named)
                .collect::<Result<_, _>>()?;
        }
        if variables.is_empty() {
            self.say(match group {
                Group::Arguments => "No arguments.",
                Group::Locals => "No local variables.",
                Group::Globals => "No global variables.",
                Group::Fields => return refuse("the code here has no fields or operands"),
                _ => return refuse(format!("the {} has none", self.session.selected())),
            });
            return Ok(());
        }
        let rows = variables.into_iter().map(|variable| {
            let mark = if variable.is_changed { '*' } else { ' ' };
            let (about, value, note) = match group {
                Group::Arguments | Group::Locals | Group::Globals | Group::Fields => {
                    (variable.ty.clone(), format!("= {variable}"), None)
                }
                _ => (variable.aliases.join(" "), variable.value, variable.note),
            };
            let name = format!("{mark} {}", variable.name);
            [name, about, value, note.unwrap_or_default()]
        });
        self.tabulate(&rows.collect::<Vec<_>>());
        Ok(())
    }

    /// A member of a group, with or without its `$`, or else any register.
    fn variable(
        &self,
        name: &str,
        group: &[Variable],
        format: Format,
    ) -> Result<Variable, Refusal> {
        let bare = name.trim_start_matches('$');
        let is_named = |variable: &&Variable| {
            let mut names = variable.aliases.iter().chain([&variable.name]);
            names.any(|own| own.trim_start_matches('$') == bare)
        };
        match group.iter().find(is_named) {
            Some(variable) => Ok(variable.clone()),
            None => Ok(self.view().evaluate(&format!("${bare}").parse()?, format)?),
        }
    }

    pub fn info_threads(&mut self) -> Answer {
        let mut rows = vec![["  Context", "Issues", "State", "Where"].map(String::from)];
        rows.extend(Context::ALL.map(|context| {
            let state = self.view().of(context).state();
            let mark = if context == self.session.selected() {
                '*'
            } else {
                ' '
            };
            let place = state.code.map(|code| self.locate(code.address));
            let (name, issues) = (format!("{mark} {context}"), state.issues.to_string());
            [name, issues, state.doing, place.unwrap_or_default()]
        }));
        self.tabulate(&rows);
        Ok(())
    }

    pub fn info_barrel(&mut self) -> Answer {
        let heading = ["   Slot", "Cycle", "Holder", "State", "Line", "Instruction"];
        let mut rows = vec![heading.map(String::from)];
        for slot in self.view().barrel() {
            let mut row = <[String; 6]>::default();
            row[0] = format!(
                "{} {}",
                if slot.is_next { "=>" } else { "  " },
                slot.position
            );
            row[1] = slot.cycle.to_string();
            row[2] = "-".to_owned();
            if let Some(ContextState {
                context,
                doing,
                code,
                ..
            }) = slot.holder
            {
                (row[2], row[3]) = (context.to_string(), doing);
                if let Some(code) = code {
                    row[4] = code
                        .source
                        .map_or(code.address.to_string(), |it| it.to_string());
                    row[5] = code.text;
                }
            }
            rows.push(row);
        }
        self.tabulate(&rows);
        Ok(())
    }

    pub fn info_findings(&mut self) -> Answer {
        let findings = self.session.findings_so_far();
        match self.session.checks() {
            Checks::Off => self.say("The checkers are off in this session."),
            Checks::On if findings.is_empty() => self.say("No findings so far."),
            Checks::On => self.show_findings(&findings),
        }
        Ok(())
    }

    pub fn info_memory(&mut self) -> Answer {
        let mut rows = vec![["Start", "End", "Bytes", "What"].map(String::from)];
        for region in self.session.info().map.regions() {
            let (start, end) = (region.range.start, region.range.end);
            let bytes = (end.0 - start.0).to_string();
            rows.push([
                start.to_string(),
                end.to_string(),
                bytes,
                region.role.to_string(),
            ]);
        }
        self.tabulate(&rows);
        Ok(())
    }

    pub fn info_program(&mut self) -> Answer {
        self.say(self.subject());
        self.report_stop(Detail::Place);
        Ok(())
    }
}

//! The commands that print and change values.

use ipu_devtools::debug::inspect::{Assignment, Examine, Expr, Format};
use ipu_isa::Address;

use super::code::Row;
use super::words;
use crate::debug::debugger::{Answer, Debugger, Refusal, refuse};
use crate::debug::settings::Shown;

impl Shown {
    /// As in gdb, a count, a size or `i` makes a display list memory.
    fn lists_memory(&self) -> bool {
        self.letters.parse::<Format>().is_err()
    }

    fn command(&self) -> String {
        match &self.letters[..] {
            "" => self.expr.to_string(),
            letters if self.lists_memory() => format!("x/{letters} {}", self.expr),
            letters => format!("/{letters} {}", self.expr),
        }
    }
}

impl Debugger<'_> {
    pub fn print(&mut self, text: &str) -> Answer {
        let (letters, text) = words::slashed(text);
        let format = letters.parse()?;
        let expr = match (text.parse(), text.parse::<Assignment>()) {
            _ if text.is_empty() => return refuse("usage: print[/FORMAT] EXPRESSION"),
            (Err(_), Ok(assignment)) => {
                self.edit(&assignment)?;
                assignment.target
            }
            (expr, _) => expr?,
        };
        let value = self.view().evaluate(&expr, format)?;
        self.say(format!("{expr} = {value}"));
        Ok(())
    }

    pub fn print_type(&mut self, text: &str, is_full: bool) -> Answer {
        let ty = self.view().describe_type(text, is_full)?;
        self.say(format!("type = {ty}"));
        Ok(())
    }

    pub fn assign(&mut self, text: &str) -> Answer {
        let text = match words::split(text) {
            ("var" | "variable", rest) if !rest.starts_with('=') => rest,
            // Scripts written for gdb start with these, and nothing here pages or asks.
            ("pagination" | "confirm", "off") => return Ok(()),
            _ => text,
        };
        self.edit(&text.parse()?)
    }

    fn edit(&mut self, assignment: &Assignment) -> Answer {
        for edit in self.view().edits(assignment)? {
            self.session.edit(edit)?;
        }
        Ok(())
    }

    pub fn examine(&mut self, text: &str) -> Answer {
        let (letters, text) = words::slashed(text);
        let (expr, examine) = match self.examined {
            Some((next, last)) if text.is_empty() => {
                let examine = if letters.is_empty() {
                    last
                } else {
                    letters.parse()?
                };
                (next.to_string().parse()?, examine)
            }
            None if text.is_empty() => return refuse("usage: x[/COUNT FORMAT SIZE] ADDRESS"),
            _ => (text.parse()?, letters.parse()?),
        };
        let (rows, next) = self.list_memory(&expr, examine)?;
        self.tabulate(&rows);
        self.examined = Some((next, examine));
        Ok(())
    }

    /// The rows of a listing, and the address after it.
    fn list_memory(&self, expr: &Expr, examine: Examine) -> Result<(Vec<Row>, Address), Refusal> {
        if examine.is_code {
            return self.list_code(self.view().address(expr)?, examine.count.unwrap_or(1));
        }
        let listing = self.view().examine(expr, examine)?;
        let values = listing.rows.iter().flat_map(|row| &row.values);
        let width = values.map(|(text, _)| text.len()).max().unwrap_or(0);
        let rows = listing.rows.iter().map(|row| {
            let label = row.label.as_ref().map(|label| format!(" <{label}>"));
            let value = |(text, is_changed): &(String, bool)| {
                format!("{text:>width$}{} ", if *is_changed { '*' } else { ' ' })
            };
            [
                format!("{}{}:", row.address, label.unwrap_or_default()),
                row.values.iter().map(value).collect(),
            ]
        });
        Ok((rows.collect(), listing.next))
    }

    pub fn display(&mut self, text: &str) -> Answer {
        if text.is_empty() {
            self.show_displays();
            return Ok(());
        }
        let (letters, text) = words::slashed(text);
        let shown = Shown {
            number: self.settings.last_display + 1,
            letters: letters.to_owned(),
            expr: text.parse()?,
        };
        self.show(&shown)?;
        self.settings.last_display = shown.number;
        self.settings.displays.push(shown);
        Ok(())
    }

    pub fn show_displays(&mut self) {
        for shown in self.settings.displays.clone() {
            if let Err(Refusal(reason)) = self.show(&shown) {
                self.say(format!(
                    "{}: {} = <{reason}>",
                    shown.number,
                    shown.command()
                ));
            }
        }
    }

    fn show(&mut self, shown: &Shown) -> Answer {
        let heading = format!("{}: {}", shown.number, shown.command());
        if shown.lists_memory() {
            let (rows, _) = self.list_memory(&shown.expr, shown.letters.parse()?)?;
            self.say(heading);
            self.tabulate(&rows);
            return Ok(());
        }
        let value = self.view().evaluate(&shown.expr, shown.letters.parse()?)?;
        let mark = if value.is_changed { " *" } else { "" };
        self.say(format!("{heading} = {value}{mark}"));
        Ok(())
    }

    pub fn undisplay(&mut self, list: &str) -> Answer {
        let shown = &mut self.settings.displays;
        let known: Vec<_> = shown.iter().map(|shown| shown.number).collect();
        let chosen = words::choose(list, &known, "display")?;
        shown.retain(|shown| !chosen.contains(&shown.number));
        Ok(())
    }

    pub fn info_displays(&mut self) -> Answer {
        let shown = self.settings.displays.iter();
        let rows: Vec<_> = shown
            .map(|it| [format!("{}:", it.number), it.command()])
            .collect();
        match rows.is_empty() {
            true => self.say("No displays."),
            false => self.tabulate(&rows),
        }
        Ok(())
    }
}

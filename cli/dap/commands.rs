//! The debug console. A line is an expression, an assignment, or a command of `ipu debug`.

use ipu_devtools::debug::Session;
use ipu_devtools::debug::inspect::Assignment;
use serde_json::{Value, json};

use super::adapter::{Adapter, NOT_LAUNCHED};
use super::background::{Interruption, Work};
use super::request::{Evaluate, Query, Ticket};
use super::variables::format;
use crate::debug::debugger::Debugger;
use crate::debug::table::{self, COMMANDS, Command};

/// The sections of `help` whose commands may move the tile, or take long.
const MOVING: [&str; 2] = ["Running", "Going back"];

impl Adapter {
    pub(super) fn console(&mut self, ticket: &Ticket, mut typed: Evaluate) {
        let Some(debuggee) = &mut self.debuggee else {
            return self.client.respond(ticket, Err(NOT_LAUNCHED.to_owned()));
        };
        let frame = match debuggee.frame(typed.frame_id) {
            Ok(frame) => frame,
            Err(message) => return self.client.respond(ticket, Err(message)),
        };
        let line = typed.expression.trim().to_owned();
        // A field may be called `x` or `n`, so what has a value is no command.
        let value = debuggee.evaluate(frame, &line, format(typed.format));
        match (value, line.parse::<Assignment>(), command(&line)) {
            (Err(_), Ok(Assignment { target, value }), _) => {
                let (target, value) = (target.to_string(), value.to_string());
                match debuggee.assign(frame, &target, &value, format(typed.format)) {
                    Ok(_) => {
                        typed.expression = target;
                        self.query(ticket, Query::Evaluate(typed));
                        self.edited();
                    }
                    refusal => self.client.respond(ticket, refusal),
                }
            }
            (Err(_), _, Some(command)) => {
                debuggee.session.select(frame.context);
                // The frame has just been found.
                _ = debuggee.session.select_frame(frame.index);
                self.obey(ticket, command, &line);
            }
            (value, ..) => self.client.respond(ticket, value),
        }
    }

    fn obey(&mut self, ticket: &Ticket, command: &Command, line: &str) {
        if matches!(command.name(), "source" | "quit") {
            let message = format!("`{}` works only in a terminal", command.name());
            return self.client.respond(ticket, Err(message));
        }
        let sections = COMMANDS.sections.iter().filter(|it| MOVING.contains(&it.0));
        let may_move = sections
            .flat_map(|it| it.1)
            .any(|it| it.name() == command.name());
        if may_move {
            self.continued();
        }
        let settings = (self.debuggee.as_mut()).map(|it| std::mem::take(&mut it.settings));
        let mut settings = settings.unwrap_or_default();
        let work = |session: &mut Session| {
            let mut debugger = Debugger::new(session, &mut settings, None);
            let answer = debugger.execute(line).map_err(|refusal| refusal.0);
            answer.map(|()| debugger.take_output())
        };
        let Some((answer, interruption)) = self.busy(Work::Whole, work) else {
            return;
        };
        if let Some(debuggee) = &mut self.debuggee {
            debuggee.settings = settings;
        }
        self.client
            .respond(ticket, answer.map(|text| result(&text)));
        match interruption {
            Some(Interruption::Leaving) => {}
            _ if may_move => self.report_stop(false),
            _ if matches!(command.name(), "set" | "print") => self.edited(),
            _ => {}
        }
    }
}

/// The command that a line starts with. `x[9]` is a faulty expression, and not the command `x`.
fn command(line: &str) -> Option<&'static Command> {
    let (name, _) = table::split(line);
    let next = line[name.len()..].chars().next();
    let is_word = !name.is_empty() && next.is_none_or(|c| c == '/' || c.is_whitespace());
    COMMANDS.find(name).ok().filter(|_| is_word)
}

fn result(text: &str) -> Value {
    json!({ "result": text.trim_end(), "variablesReference": 0 })
}

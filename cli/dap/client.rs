//! What goes to the client: numbered responses and events.

use std::io;

use ipu_asm::Diagnostic;
use serde_json::{Value, json};

use super::request::Ticket;
use crate::wire;

/// The body of a response, or the message of a refusal.
pub(super) type Reply = Result<Value, String>;

/// Where the editor shows some text.
#[derive(Clone, Copy, Debug)]
pub(super) enum Category {
    /// The debugger's own remarks.
    Console,
    /// The results of the run.
    Stdout,
    /// Errors and warnings.
    Stderr,
}

/// The editor, on standard output.
#[derive(Debug, Default)]
pub(super) struct Client {
    sent: i64,
    is_gone: bool,
}

impl Client {
    /// Whether a write has failed, so that nobody is listening.
    pub(super) fn is_gone(&self) -> bool {
        self.is_gone
    }

    pub(super) fn respond(&mut self, ticket: &Ticket, reply: Reply) {
        let mut response = json!({
            "type": "response",
            "request_seq": ticket.seq,
            "command": ticket.command,
            "success": reply.is_ok(),
        });
        match reply {
            Ok(body) => response["body"] = body,
            Err(message) => {
                let is_shown = matches!(ticket.command.as_str(), "launch" | "restart");
                let error = json!({ "id": 1, "format": message, "showUser": is_shown });
                response["body"] = json!({ "error": error });
                response["message"] = message.into();
            }
        }
        self.send(response);
    }

    pub(super) fn event(&mut self, event: &str, body: Value) {
        self.send(json!({ "type": "event", "event": event, "body": body }));
    }

    /// Shows whole lines of text.
    pub(super) fn output(&mut self, category: Category, text: &str) {
        let category = match category {
            Category::Console => "console",
            Category::Stdout => "stdout",
            Category::Stderr => "stderr",
        };
        let output = format!("{}\n", text.trim_end());
        self.event("output", json!({ "category": category, "output": output }));
    }

    /// Says why some input gets no response.
    pub(super) fn ignored(&mut self, reason: &str) {
        self.output(Category::Stderr, &format!("ignored a message: {reason}"));
    }

    pub(super) fn diagnostics(&mut self, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.output(Category::Stderr, &diagnostic.render(false));
        }
    }

    fn send(&mut self, mut message: Value) {
        self.sent += 1;
        message["seq"] = self.sent.into();
        drop_nulls(&mut message);
        self.is_gone |= wire::write(&mut io::stdout().lock(), &message).is_err();
    }
}

/// The protocol leaves an unknown value out. Only `dataId` says so with a null.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|key, member| !member.is_null() || key == "dataId");
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

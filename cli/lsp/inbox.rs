//! What comes from the client. A thread reads it, so the server can see what is waiting.
//! The reader of `lsp-server` is not used, because it ends at the first malformed message.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use lsp_server::{ErrorCode, Message, Notification};
use serde::Deserialize;
use serde_json::Value;

use crate::wire::Messages;

/// Input that is no message.
pub(super) struct Refusal {
    /// Null, unless it could be read.
    pub(super) id: Value,
    pub(super) code: ErrorCode,
    pub(super) message: String,
}

type Input = Result<Message, Refusal>;

pub(super) struct Inbox {
    receiver: Receiver<Input>,
    waiting: VecDeque<Input>,
}

impl Inbox {
    /// Starts to read standard input.
    pub(super) fn open() -> Self {
        let (sender, receiver) = channel();
        thread::spawn(move || {
            let mut inputs = Messages::new(io::stdin().lock()).map(|json| {
                parse(&json.map_err(|malformed| Refusal {
                    id: Value::Null,
                    code: ErrorCode::ParseError,
                    message: malformed.to_string(),
                })?)
            });
            inputs.try_for_each(|input| sender.send(input).ok())
        });
        let waiting = VecDeque::new();
        Self { receiver, waiting }
    }

    pub(super) fn is_empty(&mut self) -> bool {
        self.waiting.extend(self.receiver.try_iter());
        self.waiting.is_empty()
    }

    /// Waits for the next input, unless there will be no more.
    pub(super) fn receive(&mut self) -> Option<Input> {
        self.waiting
            .pop_front()
            .or_else(|| self.receiver.recv().ok())
    }

    /// The notifications that are waiting.
    pub(super) fn notifications(&mut self) -> impl Iterator<Item = &Notification> {
        self.waiting.extend(self.receiver.try_iter());
        self.waiting.iter().filter_map(|input| match input {
            Ok(Message::Notification(notification)) => Some(notification),
            _ => None,
        })
    }
}

fn parse(json: &Value) -> Input {
    match Message::deserialize(json) {
        // A request with an id that the protocol forbids would pass for a notification.
        Ok(Message::Notification(_)) if !json["id"].is_null() => None,
        message => message.ok().filter(|_| json.is_object()),
    }
    .ok_or_else(|| Refusal {
        id: json["id"].clone(),
        code: ErrorCode::InvalidRequest,
        message: "a request needs a `method`, and an `id` that is a string or a 32-bit integer"
            .into(),
    })
}

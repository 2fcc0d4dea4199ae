//! What comes from the client. A thread reads it, so that a request can arrive while the tile runs.

use std::collections::VecDeque;
use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use serde::Deserialize;
use serde_json::Value;

use super::request::{Request, Ticket};
use crate::wire::Messages;

#[derive(Debug)]
pub(super) enum Input {
    Request(Ticket, Box<Request>),
    /// A request that cannot be served, and why.
    Refused(Ticket, String),
    /// Something that cannot even be answered, and why.
    Malformed(String),
    /// The end of the input.
    Closed,
    /// The work that was given the [`Bell`] is over.
    Done,
}

#[derive(Debug)]
pub(super) struct Inbox {
    sender: Sender<Input>,
    receiver: Receiver<Input>,
    deferred: VecDeque<Input>,
}

/// Sends [`Input::Done`] when it is dropped.
#[derive(Debug)]
pub(super) struct Bell(Sender<Input>);

impl Drop for Bell {
    fn drop(&mut self) {
        // The inbox outlives its bells.
        let _ = self.0.send(Input::Done);
    }
}

impl Inbox {
    /// Starts to read standard input.
    pub(super) fn open() -> Self {
        let (sender, receiver) = channel();
        let reader = sender.clone();
        thread::spawn(move || {
            let inputs = Messages::new(io::stdin().lock()).map(|message| match message {
                Ok(message) => Input::of(message),
                Err(malformed) => Input::Malformed(malformed.to_string()),
            });
            (inputs.chain([Input::Closed])).try_for_each(|input| reader.send(input).ok())
        });
        Self {
            sender,
            receiver,
            deferred: VecDeque::new(),
        }
    }

    /// Waits for an input that has not been seen before.
    pub(super) fn receive(&self) -> Input {
        self.receiver.recv().unwrap_or(Input::Closed)
    }

    /// Keeps an input for later.
    pub(super) fn defer(&mut self, input: Input) {
        self.deferred.push_back(input);
    }

    pub(super) fn take_deferred(&mut self) -> Option<Input> {
        self.deferred.pop_front()
    }

    pub(super) fn bell(&self) -> Bell {
        Bell(self.sender.clone())
    }
}

impl Input {
    fn of(mut message: Value) -> Self {
        let ticket = match Ticket::deserialize(&message) {
            Ok(ticket) if message.is_object() => ticket,
            _ => return Self::Malformed("a request needs a number `seq` and a `command`".into()),
        };
        if message["type"] != "request" {
            return Self::Refused(ticket, "the `type` of a message must be `request`".into());
        }
        match Request::parse(&ticket.command, message["arguments"].take()) {
            Ok(request) => Self::Request(ticket, Box::new(request)),
            Err(message) => Self::Refused(ticket, message),
        }
    }
}

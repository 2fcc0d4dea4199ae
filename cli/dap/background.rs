//! Long work on the session. It runs on a thread of its own, while this one listens to the client.

use std::sync::atomic::Ordering;
use std::{panic, thread};

use ipu_devtools::debug::Session;
use serde_json::Value;

use super::adapter::Adapter;
use super::client::Client;
use super::inbox::{Inbox, Input};
use super::request::Request;

/// Whether some work can be broken off and taken up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Work {
    /// It can, so breakpoints change at once and queries are refused.
    Resumable,
    /// It cannot, so requests wait for it.
    Whole,
}

/// Why the client broke off some work, the least urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Interruption {
    Breakpoints,
    Pause,
    /// The launch is about to be ended.
    Leaving,
}

impl Adapter {
    /// Does some work on the session, which a request may interrupt. `None` if there is no session.
    pub(super) fn busy<T: Send>(
        &mut self,
        kind: Work,
        work: impl FnOnce(&mut Session) -> T + Send,
    ) -> Option<(T, Option<Interruption>)> {
        let threads = self.threads();
        let session = &mut self.debuggee.as_mut()?.session;
        let (flag, bell) = (session.interrupt_flag(), self.inbox.bell());
        let mut interruption = None;
        let result = thread::scope(|scope| {
            let worker = scope.spawn(move || {
                let _bell = bell;
                work(session)
            });
            loop {
                let input = self.inbox.receive();
                if matches!(input, Input::Done) {
                    break worker.join();
                }
                let cause = meanwhile(&mut self.client, &mut self.inbox, input, kind, &threads);
                interruption = interruption.max(cause);
                flag.fetch_or(cause.is_some(), Ordering::Relaxed);
            }
        });
        flag.store(false, Ordering::Relaxed);
        Some((
            result.unwrap_or_else(|it| panic::resume_unwind(it)),
            interruption,
        ))
    }
}

/// Answers or defers what arrives while the tile runs.
fn meanwhile(
    client: &mut Client,
    inbox: &mut Inbox,
    input: Input,
    kind: Work,
    threads: &Value,
) -> Option<Interruption> {
    let interruption = match &input {
        Input::Request(ticket, request) => match (&**request, kind) {
            (Request::Threads, _) => {
                client.respond(ticket, Ok(threads.clone()));
                return None;
            }
            (Request::Pause(_), _) => {
                client.respond(ticket, Ok(Value::Null));
                return Some(Interruption::Pause);
            }
            (Request::Terminate | Request::Disconnect, _) => Some(Interruption::Leaving),
            // If the new build fails, the old one stays where it was paused.
            (Request::Restart(_), _) => Some(Interruption::Pause),
            (_, Work::Whole) => None,
            (Request::SetBreakpoints(_) | Request::SetExceptionBreakpoints(_), _) => {
                Some(Interruption::Breakpoints)
            }
            _ => {
                client.respond(
                    ticket,
                    Err("the case is running; pause it first".to_owned()),
                );
                return None;
            }
        },
        Input::Refused(ticket, message) => {
            client.respond(ticket, Err(message.clone()));
            return None;
        }
        Input::Malformed(reason) => {
            client.ignored(reason);
            return None;
        }
        Input::Closed | Input::Done => Some(Interruption::Leaving),
    };
    inbox.defer(input);
    interruption
}

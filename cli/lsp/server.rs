//! The life of the server: from `initialize` to `exit`, one message at a time.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ipu_isa::Target;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    Cancel, DidChangeTextDocument, Exit, LogMessage, Notification as _, ShowMessage,
};
use lsp_types::request::{Initialize, InlayHintRequest, Request as _, Shutdown};
use lsp_types::{LogMessageParams, MessageType, ShowMessageParams};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::inbox::{Inbox, Refusal};
use super::session::Session;
use super::setup;
use crate::wire;

/// Why a message was not served.
pub(super) type Fault = (ErrorCode, String);

enum State {
    New(Target),
    Running(Box<Session>),
    ShutDown,
}

/// Returns false if the client said `exit` too soon.
pub(super) fn serve(target: Target) -> bool {
    let (mut inbox, mut state) = (Inbox::open(), State::New(target));
    loop {
        // Files are checked only while nothing waits, so a burst of edits costs one check.
        while let State::Running(session) = &mut state
            && inbox.is_empty()
            && let Some(path) = session.next_to_publish()
        {
            report(guarded(|| {
                session.publish(&path);
                Ok(())
            }));
        }
        match inbox.receive() {
            None => return true,
            Some(Err(Refusal { id, code, message })) => {
                let error = json!({ "code": code as i32, "message": message });
                let refusal = json!({ "jsonrpc": "2.0", "id": id, "error": error });
                let _ = wire::write(&mut io::stdout().lock(), &refusal);
            }
            Some(Ok(Message::Request(request))) => {
                let id = request.id.clone();
                let answer = check_wanted(&request, &mut inbox)
                    .and_then(|()| guarded(|| state.answer(request)));
                send(match answer {
                    Ok(result) => Response::new_ok(id, result),
                    Err((code, message)) => Response::new_err(id, code as i32, message),
                });
            }
            Some(Ok(Message::Notification(notification))) => match &mut state {
                _ if notification.method == Exit::METHOD => {
                    return matches!(state, State::ShutDown);
                }
                State::Running(session) => report(guarded(|| session.note(notification))),
                _ => {}
            },
            Some(Ok(Message::Response(_))) => {}
        }
    }
}

impl State {
    fn answer(&mut self, request: Request) -> Result<Value, Fault> {
        match (&mut *self, &*request.method) {
            (Self::New(target), Initialize::METHOD) => {
                *self = Self::Running(Session::new(&parse(request.params)?, *target).into());
                Ok(json!(setup::capabilities()))
            }
            (Self::New(_), _) => Err((
                ErrorCode::ServerNotInitialized,
                "`initialize` must come first".into(),
            )),
            (Self::ShutDown, _) => Err((
                ErrorCode::InvalidRequest,
                "only `exit` may follow `shutdown`".into(),
            )),
            (_, Initialize::METHOD) => Err((
                ErrorCode::InvalidRequest,
                "`initialize` may come only once".into(),
            )),
            (_, Shutdown::METHOD) => {
                *self = Self::ShutDown;
                Ok(Value::Null)
            }
            (Self::Running(session), _) => session.answer(request),
        }
    }
}

/// Refuses a request that is already cancelled, or that asks for the hints of a text that has changed again.
fn check_wanted(request: &Request, inbox: &mut Inbox) -> Result<(), Fault> {
    let (id, uri) = (json!(request.id), &request.params["textDocument"]["uri"]);
    inbox
        .notifications()
        .try_for_each(|later| match &*later.method {
            Cancel::METHOD if later.params["id"] == id => Err((
                ErrorCode::RequestCanceled,
                "the request was cancelled".into(),
            )),
            DidChangeTextDocument::METHOD
                if request.method == InlayHintRequest::METHOD
                    && later.params["textDocument"]["uri"] == *uri =>
            {
                Err((ErrorCode::ContentModified, "the file has changed".into()))
            }
            _ => Ok(()),
        })
}

/// A bug that one text meets must not cost the user the server.
fn guarded<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    let message = "ipu lsp has met a bug of its own; its standard error has the details";
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err((ErrorCode::InternalError, message.into())))
}

/// What has no response of its own goes to the client's log.
fn report(outcome: Result<(), Fault>) {
    if let Err((_, message)) = outcome {
        let typ = MessageType::ERROR;
        notify::<LogMessage>(LogMessageParams { typ, message });
    }
}

pub(super) fn warn(message: String) {
    let typ = MessageType::WARNING;
    notify::<ShowMessage>(ShowMessageParams { typ, message });
}

pub(super) fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Fault> {
    serde_json::from_value(params).map_err(|error| {
        (
            ErrorCode::InvalidParams,
            format!("wrong parameters: {error}"),
        )
    })
}

pub(super) fn notify<N: lsp_types::notification::Notification>(params: N::Params) {
    send(Notification::new(N::METHOD.into(), params));
}

/// If the client has gone, the input ends too.
pub(super) fn send(message: impl Into<Message>) {
    let _ = message.into().write(&mut io::stdout().lock());
}

//! The life of a connection: it takes the requests in turn, and knows when each is in order.

use ipu_isa::Target;
use serde_json::{Value, json};

use super::breakpoints::Breakpoints;
use super::client::{Client, Reply};
use super::debuggee::Debuggee;
use super::inbox::{Inbox, Input};
use super::request::{Filter, Initialize, Launch, Query, Request, Ticket};

pub(super) const NOT_LAUNCHED: &str = "no case is launched";

#[derive(Debug)]
pub(super) struct Adapter {
    pub(super) client: Client,
    pub(super) inbox: Inbox,
    pub(super) breakpoints: Breakpoints,
    pub(super) filters: Vec<Filter>,
    pub(super) debuggee: Option<Debuggee>,
    pub(super) abilities: Initialize,
    /// The last launch that succeeded, which `restart` repeats.
    launch: Option<Launch>,
    /// From `--target`.
    target: Option<Target>,
    /// Whether the client has sent its first breakpoints.
    is_configured: bool,
    is_over: bool,
}

impl Adapter {
    pub(super) fn new(target: Option<Target>) -> Self {
        Self {
            client: Client::default(),
            inbox: Inbox::open(),
            breakpoints: Breakpoints::default(),
            filters: vec![Filter::Findings, Filter::Mismatch],
            debuggee: None,
            abilities: Initialize::default(),
            launch: None,
            target,
            is_configured: false,
            is_over: false,
        }
    }

    pub(super) fn serve(mut self) {
        while !self.is_over && !self.client.is_gone() {
            let input = self.inbox.take_deferred();
            self.take(input.unwrap_or_else(|| self.inbox.receive()));
        }
    }

    pub(super) fn take(&mut self, input: Input) {
        match input {
            Input::Request(ticket, request) => self.answer(&ticket, *request),
            Input::Refused(ticket, message) => self.client.respond(&ticket, Err(message)),
            Input::Malformed(message) => self.client.ignored(&message),
            Input::Closed => self.is_over = true,
            Input::Done => {}
        }
    }

    fn answer(&mut self, ticket: &Ticket, request: Request) {
        let reply = match request {
            Request::Initialize(abilities) => {
                self.abilities = abilities;
                self.client.respond(ticket, Ok(capabilities()));
                return self.client.event("initialized", Value::Null);
            }
            Request::Launch(_) if self.debuggee.is_some() => {
                Err("a case is launched already".to_owned())
            }
            Request::Launch(launch) => return self.launch(ticket, launch),
            Request::Restart(restart) => match restart.arguments.or(self.launch.clone()) {
                Some(launch) => return self.launch(ticket, launch),
                None => Err(NOT_LAUNCHED.to_owned()),
            },
            Request::ConfigurationDone if self.is_configured => Ok(Value::Null),
            Request::ConfigurationDone => {
                self.is_configured = true;
                self.client.respond(ticket, Ok(Value::Null));
                return self.start();
            }
            Request::Terminate => {
                self.debuggee = None;
                self.client.respond(ticket, Ok(Value::Null));
                return self.client.event("terminated", Value::Null);
            }
            Request::Disconnect => {
                self.is_over = true;
                Ok(Value::Null)
            }
            Request::SetBreakpoints(replacement) => {
                let (dialect, debuggee) = (self.abilities.into(), self.debuggee.as_mut());
                self.breakpoints.replace(replacement, dialect, debuggee)
            }
            Request::SetExceptionBreakpoints(chosen) => {
                self.filters = chosen.filters;
                self.apply_filters();
                Ok(Value::Null)
            }
            Request::Move(motion, step) => return self.go(ticket, motion, &step),
            Request::Pause(thread) => (self.debuggee.as_ref())
                .ok_or(NOT_LAUNCHED.to_owned())
                .and_then(|_| super::ids::context_of_thread(thread.thread_id))
                .map(|_| Value::Null),
            Request::Threads => Ok(self.threads()),
            Request::Query(Query::Evaluate(typed)) if typed.context.as_deref() == Some("repl") => {
                return self.console(ticket, typed);
            }
            Request::Query(query) => return self.query(ticket, query),
        };
        self.client.respond(ticket, reply);
    }

    pub(super) fn threads(&self) -> Value {
        (self.debuggee.as_ref()).map_or(json!({ "threads": [] }), Debuggee::threads)
    }

    fn apply_filters(&mut self) {
        if let Some(debuggee) = &mut self.debuggee {
            let stops = debuggee.is_debugged && self.filters.contains(&Filter::Findings);
            debuggee.session.stop_at_findings(stops);
        }
    }

    /// Builds the case anew. If that fails, the one before it stays.
    fn launch(&mut self, ticket: &Ticket, launch: Launch) {
        let reply: Reply = match Debuggee::load(&launch, self.target, self.abilities.into()) {
            Ok(mut debuggee) => {
                self.client.diagnostics(&debuggee.program.warnings);
                for breakpoint in self.breakpoints.install_all(&mut debuggee) {
                    let change = json!({ "reason": "changed", "breakpoint": breakpoint });
                    self.client.event("breakpoint", change);
                }
                self.continued();
                (self.debuggee, self.launch) = (Some(debuggee), Some(launch));
                self.apply_filters();
                Ok(Value::Null)
            }
            Err(diagnostics) => {
                self.client.diagnostics(&diagnostics);
                Err(super::debuggee::first_error(&diagnostics))
            }
        };
        let is_launched = reply.is_ok();
        self.client.respond(ticket, reply);
        if is_launched && self.is_configured {
            self.start();
        }
    }
}

fn capabilities() -> Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsRestartRequest": true,
        "supportsTerminateRequest": true,
        "supportsFunctionBreakpoints": true,
        "supportsInstructionBreakpoints": true,
        "supportsDataBreakpoints": true,
        "supportsDataBreakpointBytes": true,
        "supportsConditionalBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsStepBack": true,
        "supportsSteppingGranularity": true,
        "supportsDelayedStackTraceLoading": true,
        "supportsEvaluateForHovers": true,
        "supportsValueFormattingOptions": true,
        "supportsSetVariable": true,
        "supportsSetExpression": true,
        "supportsDisassembleRequest": true,
        "supportsReadMemoryRequest": true,
        "supportsWriteMemoryRequest": true,
        "supportsExceptionInfoRequest": true,
        "exceptionBreakpointFilters": [
            { "filter": "findings", "label": "Findings of the checkers", "default": true },
            { "filter": "mismatch", "label": "Unexpected results", "default": true },
            { "filter": "end", "label": "End of the run", "default": false },
        ],
    })
}

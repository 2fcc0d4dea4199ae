//! The requests that read or change a stopped tile.

use serde_json::json;

use super::adapter::{Adapter, NOT_LAUNCHED};
use super::client::Reply;
use super::debuggee::Debuggee;
use super::request::{Query, Ticket};
use super::variables::format;
use super::{code, ids, memory, watch};

impl Adapter {
    pub(super) fn query(&mut self, ticket: &Ticket, query: Query) {
        let Some(debuggee) = &mut self.debuggee else {
            return self.client.respond(ticket, Err(NOT_LAUNCHED.to_owned()));
        };
        let is_edit = matches!(
            query,
            Query::SetVariable(_) | Query::SetExpression(_) | Query::WriteMemory(_)
        );
        let reply = debuggee.answer(query);
        let is_edited = is_edit && reply.is_ok();
        self.client.respond(ticket, reply);
        if is_edited {
            self.edited();
        }
    }

    /// One place has many views, so the client must fetch them all again.
    pub(super) fn edited(&mut self) {
        if let Some(debuggee) = &mut self.debuggee {
            debuggee.is_spent = false;
        }
        if self.abilities.supports_invalidated_event {
            let areas = json!({ "areas": ["stacks", "variables"] });
            self.client.event("invalidated", areas);
        }
    }
}

impl Debuggee {
    fn answer(&mut self, query: Query) -> Reply {
        match query {
            Query::StackTrace(request) => code::stack_trace(self, &request),
            Query::Scopes(it) => Ok(self.scopes(self.frame(Some(it.frame_id))?)),
            Query::Variables(request) => self.variables(&request),
            Query::SetVariable(it) => {
                let (frame, target) = self.handles.child(it.variables_reference, &it.name)?;
                self.assign(frame, &target.to_string(), &it.value, format(it.format))
            }
            Query::SetExpression(it) => {
                let frame = self.frame(it.frame_id)?;
                self.assign(frame, &it.expression, &it.value, format(it.format))
            }
            Query::Evaluate(it) => {
                self.evaluate(self.frame(it.frame_id)?, &it.expression, format(it.format))
            }
            Query::DataBreakpointInfo(request) => watch::info(self, &request),
            Query::ExceptionInfo(thread) => {
                ids::context_of_thread(thread.thread_id)?;
                let exception = self.exception().ok_or("this stop is not an exception")?;
                Ok(exception.info())
            }
            Query::Source(request) => code::source(self, request),
            Query::Disassemble(request) => code::disassemble(self, &request),
            Query::ReadMemory(request) => memory::read(&self.session, &request),
            Query::WriteMemory(request) => memory::write(&mut self.session, &request),
        }
    }
}

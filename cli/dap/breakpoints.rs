//! The client's breakpoints. They outlive a launch, and are put into each new session.

use ipu_devtools::debug::inspect::Expr;
use ipu_devtools::debug::{BreakpointId, HitCount, Location, Trigger, Watch, lines_at};
use ipu_isa::Address;
use serde_json::{Value, json};

use super::client::Reply;
use super::debuggee::Debuggee;
use super::request::{AccessType, Conditions, MemoryPlace, Replacement, Source};
use super::sources::Dialect;
use super::{memory, watch};

#[derive(Debug, Default)]
pub(super) struct Breakpoints {
    entries: Vec<Entry>,
    last_id: u64,
}

#[derive(Debug)]
struct Entry {
    /// The client's number for it.
    id: u64,
    wish: Wish,
    /// The session's number for it, or why it has none.
    state: Result<BreakpointId, String>,
}

/// A breakpoint as the client asked for it.
#[derive(Debug, PartialEq, Eq)]
struct Wish {
    spot: Spot,
    conditions: Conditions,
}

#[derive(Debug, PartialEq, Eq)]
enum Spot {
    /// The line counts from 1.
    Line(Source, u32),
    Function(String),
    Instruction(MemoryPlace),
    Data(String, Watch),
}

impl Breakpoints {
    /// Those that are asked for again keep their numbers and their counts of hits.
    pub(super) fn replace(
        &mut self,
        replacement: Replacement,
        dialect: Dialect,
        mut debuggee: Option<&mut Debuggee>,
    ) -> Reply {
        let is_replaced = |entry: &mut Entry| replacement.covers(&entry.wish.spot);
        let mut old: Vec<_> = self.entries.extract_if(.., is_replaced).collect();
        let mut bodies = Vec::new();
        for wish in replacement.wishes(dialect) {
            let same = (old.iter()).position(|entry| entry.wish == wish && entry.state.is_ok());
            let entry = same.map(|at| old.swap_remove(at)).unwrap_or_else(|| {
                self.last_id += 1;
                let state = match &mut debuggee {
                    Some(debuggee) => wish.install(debuggee),
                    None => Err("the case is not launched yet".to_owned()),
                };
                let id = self.last_id;
                Entry { id, wish, state }
            });
            bodies.push(entry.describe(debuggee.as_deref()));
            self.entries.push(entry);
        }
        if let Some(debuggee) = debuggee {
            for id in old.into_iter().flat_map(|entry| entry.state) {
                // The console may have deleted it.
                let _ = debuggee.session.delete(id);
            }
        }
        Ok(json!({ "breakpoints": bodies }))
    }

    /// Puts them all into a new session, and gives what has become of each.
    pub(super) fn install_all(&mut self, debuggee: &mut Debuggee) -> Vec<Value> {
        let install = |entry: &mut Entry| {
            entry.state = entry.wish.install(debuggee);
            entry.describe(Some(debuggee))
        };
        self.entries.iter_mut().map(install).collect()
    }

    /// Forgets one that the session has deleted, and gives the protocol's `Breakpoint` for it.
    pub(super) fn end(&mut self, id: BreakpointId) -> Option<Value> {
        let index = self.entries.iter().position(|it| it.state == Ok(id))?;
        Some(self.entries.remove(index).describe(None))
    }

    /// The client's numbers for these, and the protocol's name for a stop at the first.
    pub(super) fn hit(&self, ids: &[BreakpointId]) -> (Vec<u64>, &'static str) {
        let is_hit = |entry: &&Entry| entry.state.as_ref().is_ok_and(|id| ids.contains(id));
        let mut hit = self.entries.iter().filter(is_hit).peekable();
        let reason = match hit.peek().map(|entry| &entry.wish.spot) {
            Some(Spot::Function(_)) => "function breakpoint",
            Some(Spot::Instruction(_)) => "instruction breakpoint",
            _ => "breakpoint",
        };
        (hit.map(|entry| entry.id).collect(), reason)
    }
}

impl Replacement {
    fn covers(&self, spot: &Spot) -> bool {
        match (self, spot) {
            (Self::Source(list), Spot::Line(source, _)) => list.source.is_same_as(source),
            (Self::Function(_), Spot::Function(_))
            | (Self::Instruction(_), Spot::Instruction(_))
            | (Self::Data(_), Spot::Data(..)) => true,
            _ => false,
        }
    }

    fn wishes(self, dialect: Dialect) -> Vec<Wish> {
        let wish = |spot, conditions| Wish { spot, conditions };
        match self {
            Self::Source(list) => {
                let at = |line| Spot::Line(list.source.clone(), dialect.line_from_client(line));
                match list.breakpoints {
                    Some(breakpoints) => (breakpoints.into_iter())
                        .map(|it| wish(at(it.line), it.conditions))
                        .collect(),
                    None => (list.lines.into_iter())
                        .map(|line| wish(at(line), Conditions::default()))
                        .collect(),
                }
            }
            Self::Function(list) => (list.breakpoints.into_iter())
                .map(|it| wish(Spot::Function(it.name), it.conditions))
                .collect(),
            Self::Instruction(list) => (list.breakpoints.into_iter())
                .map(|it| {
                    let place = MemoryPlace {
                        memory_reference: it.instruction_reference,
                        offset: it.offset,
                    };
                    wish(Spot::Instruction(place), it.conditions)
                })
                .collect(),
            Self::Data(list) => (list.breakpoints.into_iter())
                .map(|it| {
                    let watch = match it.access_type {
                        None | Some(AccessType::Write) => Watch::Write,
                        Some(AccessType::Read) => Watch::Read,
                        Some(AccessType::ReadWrite) => Watch::Access,
                    };
                    wish(Spot::Data(it.data_id, watch), it.conditions)
                })
                .collect(),
        }
    }
}

impl Wish {
    fn install(&self, debuggee: &mut Debuggee) -> Result<BreakpointId, String> {
        if !debuggee.is_debugged {
            return Err("the case runs without debugging".to_owned());
        }
        let condition: Option<Expr> = parse(self.conditions.condition.as_deref())?;
        let hit_count: Option<HitCount> = parse(self.conditions.hit_condition.as_deref())?;
        let added = match &self.spot {
            Spot::Line(source, line) => {
                let file = debuggee.sources.name(source)?.to_owned();
                debuggee
                    .session
                    .break_at(&Location::Line(Some(file), *line))
            }
            Spot::Function(name) => name.parse().and_then(|it| debuggee.session.break_at(&it)),
            Spot::Instruction(at) => debuggee.session.break_at(&Location::Address(at.address()?)),
            Spot::Data(id, watch) => {
                let (expr, scope) = watch::subject(debuggee, id)?;
                debuggee.session.watch_expr(&expr, scope, *watch)
            }
        };
        let added = added.and_then(|id| {
            let breakpoint = debuggee.session.breakpoint_mut(id)?;
            breakpoint.condition = condition;
            breakpoint.hit_count = hit_count.unwrap_or_default();
            Ok(id)
        });
        added.map_err(|error| error.to_string())
    }
}

/// A blank condition is none.
fn parse<T>(text: Option<&str>) -> Result<Option<T>, String>
where
    T: std::str::FromStr<Err: ToString>,
{
    let text = text.map(str::trim).filter(|text| !text.is_empty());
    (text.map(str::parse).transpose()).map_err(|error: T::Err| error.to_string())
}

impl Entry {
    /// The protocol's `Breakpoint`.
    fn describe(&self, debuggee: Option<&Debuggee>) -> Value {
        let mut body = json!({ "id": self.id, "verified": self.state.is_ok() });
        match (&self.state, debuggee) {
            (Err(message), _) => {
                body["message"] = json!(message);
                body["reason"] = json!(debuggee.map_or("pending", |_| "failed"));
            }
            (&Ok(id), Some(debuggee)) => {
                let trigger = debuggee.session.breakpoint(id).map(|it| &it.trigger);
                if let Ok(Trigger::Code(addresses)) = trigger
                    && let Some(&address) = addresses.first()
                {
                    self.locate(debuggee, address, &mut body);
                }
            }
            (Ok(_), None) => {}
        }
        body
    }

    fn locate(&self, debuggee: &Debuggee, address: Address, body: &mut Value) {
        let (sources, image) = (&debuggee.sources, &debuggee.program.image);
        body["instructionReference"] = json!(memory::reference(address));
        // The two halves of a bundle may come from two lines.
        let halves = [address, address + 4].into_iter();
        let mut lines = halves.flat_map(|at| lines_at(image, at));
        let line = match &self.wish.spot {
            Spot::Line(source, wanted) => lines
                .filter(|it| sources.name(source) == Ok(&it.file) && it.line >= *wanted)
                .min_by_key(|it| it.line),
            _ => lines.next(),
        };
        if let Some(line) = line {
            body["source"] = sources.describe(&line.file);
            body["line"] = json!(sources.dialect.line_to_client(line.line));
        }
    }
}

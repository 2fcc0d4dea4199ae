//! The commands for breakpoints and watchpoints.

use ipu_asm::SourceFrame;
use ipu_devtools::debug::inspect::Expr;
use ipu_devtools::debug::{Breakpoint, BreakpointId, Checks, HitCount, LastWrite, Trigger, Watch};

use super::words::{self, Clauses};
use crate::debug::debugger::{Answer, Debugger, Refusal, refuse};

/// The clauses of a breakpoint, read before it is made so that a mistake leaves none behind.
struct Conditions<'a> {
    clauses: Clauses<'a>,
    hit_count: HitCount,
    condition: Option<Expr>,
}

impl<'a> Conditions<'a> {
    fn parse(text: &'a str) -> Result<Self, Refusal> {
        let clauses = Clauses::parse(text)?;
        Ok(Self {
            hit_count: clauses.hit.map(str::parse).transpose()?.unwrap_or_default(),
            condition: clauses.condition.map(str::parse).transpose()?,
            clauses,
        })
    }

    fn apply(self, breakpoint: &mut Breakpoint) {
        if !self.clauses.subject.is_empty() {
            breakpoint.label = self.clauses.subject.to_owned();
        }
        breakpoint.context = self.clauses.context;
        breakpoint.tile = self.clauses.tile;
        breakpoint.hit_count = self.hit_count;
        breakpoint.condition = self.condition;
    }
}

impl Debugger<'_> {
    pub fn add_breakpoint(&mut self, text: &str, is_temporary: bool) -> Answer {
        let conditions = Conditions::parse(text)?;
        let location = self.location(conditions.clauses.subject)?;
        let id = self.session.break_at(&location)?;
        let breakpoint = self.session.breakpoint_mut(id)?;
        conditions.apply(breakpoint);
        breakpoint.is_temporary = is_temporary;
        self.announce(id, "at")
    }

    pub fn add_watchpoint(&mut self, text: &str, watch: Watch) -> Answer {
        // gdb's `-location` asks for what every watchpoint here does.
        let text = match words::split(text) {
            ("-l" | "-location", rest) => rest,
            _ => text,
        };
        let conditions = Conditions::parse(text)?;
        let Clauses {
            subject, context, ..
        } = conditions.clauses;
        let view = self.view().of(context.unwrap_or(self.session.selected()));
        let scope = view.scope();
        let id = self.session.watch_expr(&subject.parse()?, scope, watch)?;
        conditions.apply(self.session.breakpoint_mut(id)?);
        self.announce(id, "on")
    }

    fn announce(&mut self, id: BreakpointId, preposition: &str) -> Answer {
        let breakpoint = self.session.breakpoint(id)?;
        let (kind, place) = (kind(breakpoint), self.place_of(breakpoint));
        let clauses = clauses(breakpoint).into_iter().map(|it| format!(", {it}"));
        let clauses: String = clauses.collect();
        self.say(format!("{kind} {id} {preposition} {place}{clauses}"));
        Ok(())
    }

    fn place_of(&self, breakpoint: &Breakpoint) -> String {
        let label = &breakpoint.label;
        let locate = |pc| {
            let frames = self.session.info().image.frames_at(pc);
            match frames.get(breakpoint.inline_depth_at(pc)) {
                Some(SourceFrame {
                    function,
                    line: Some(line),
                    ..
                }) => format!("{function} at {line}"),
                _ => self.locate(pc),
            }
        };
        match &breakpoint.trigger {
            Trigger::Code(addresses) => match &addresses[..] {
                [only] => locate(*only),
                [first, ..] => format!("{} ({} addresses)", locate(*first), addresses.len()),
                [] => label.clone(),
            },
            Trigger::Data(places, _) if places.is_empty() => {
                format!("{label}, wherever the optimiser has kept it")
            }
            Trigger::Data(places, _) if places.len() == 1 && !breakpoint.watches_cpp() => {
                match self.view().describe_place(&places[0]) {
                    place if place.starts_with(label) => place,
                    place => format!("{label} ({place})"),
                }
            }
            _ => label.clone(),
        }
    }

    pub fn condition(&mut self, text: &str) -> Answer {
        let (id, text) = words::split(text);
        let id = BreakpointId(words::number(id, "breakpoint number")?);
        let condition = (!text.is_empty()).then(|| text.parse()).transpose()?;
        self.session.breakpoint_mut(id)?.condition = condition;
        if text.is_empty() {
            self.say(format!("Breakpoint {id} has no condition now."));
        }
        Ok(())
    }

    pub fn ignore(&mut self, text: &str) -> Answer {
        let (id, count) = words::split(text);
        let id = BreakpointId(words::number(id, "breakpoint number")?);
        let count: u64 = words::number(count, "count")?;
        let breakpoint = self.session.breakpoint_mut(id)?;
        breakpoint.hit_count = match count {
            0 => HitCount::Any,
            _ => HitCount::AtLeast(breakpoint.hits.saturating_add(count).saturating_add(1)),
        };
        self.say(match count {
            0 => format!("Breakpoint {id} will stop at its next hit."),
            1 => format!("Breakpoint {id} will pass its next hit."),
            _ => format!("Breakpoint {id} will pass its next {count} hits."),
        });
        Ok(())
    }

    pub fn delete(&mut self, list: &str) -> Answer {
        if let ("display", list) = words::split(list) {
            return self.undisplay(list);
        }
        for id in self.chosen(list)? {
            self.session.delete(id)?;
        }
        Ok(())
    }

    pub fn clear(&mut self, location: &str) -> Answer {
        let addresses = self.session.resolve(&self.location(location)?)?;
        let is_there = |(_, breakpoint): &(_, &Breakpoint)| match &breakpoint.trigger {
            Trigger::Code(own) => own.iter().any(|it| addresses.contains(it)),
            _ => false,
        };
        let there = self.session.breakpoints().filter(is_there);
        let ids: Vec<_> = there.map(|(id, _)| id).collect();
        if ids.is_empty() {
            return refuse("there is no breakpoint there");
        }
        for id in ids {
            self.session.delete(id)?;
            self.say(format!("Deleted breakpoint {id}."));
        }
        Ok(())
    }

    pub fn enable(&mut self, list: &str, is_enabled: bool) -> Answer {
        for id in self.chosen(list)? {
            self.session.breakpoint_mut(id)?.is_enabled = is_enabled;
        }
        Ok(())
    }

    fn chosen(&self, list: &str) -> Result<Vec<BreakpointId>, Refusal> {
        let list = list.strip_prefix("breakpoints").unwrap_or(list).trim();
        let known: Vec<_> = self.session.breakpoints().map(|(id, _)| id.0).collect();
        let numbers = words::choose(list, &known, "breakpoint")?;
        Ok(numbers.into_iter().map(BreakpointId).collect())
    }

    pub fn stop_at_findings(&mut self, word: &str) -> Answer {
        match (word, self.session.checks()) {
            ("on", Checks::Off) => return refuse("the checkers are off in this session"),
            ("on" | "off", _) => self.session.stop_at_findings(word == "on"),
            _ => return refuse(format!("expected `on` or `off`, not `{word}`")),
        }
        Ok(())
    }

    pub fn last_write(&mut self, text: &str) -> Answer {
        let places = self.view().places(&text.parse()?)?;
        match self.session.last_write(&places)? {
            LastWrite::Instruction(touch) => self.show_touch("", &touch),
            LastWrite::Edit(cycle) => self.say(format!("You set {text} at cycle {cycle}.")),
            LastWrite::Never => self.say(format!("Nothing has written {text} since cycle 0.")),
            _ => {
                self.was_interrupted = true;
                self.say("The search was interrupted.");
            }
        }
        Ok(())
    }

    pub fn info_breakpoints(&mut self) -> Answer {
        let mut rows = vec![["Num", "Type", "Enabled", "Hits", "Where", ""].map(String::from)];
        rows.extend(self.session.breakpoints().map(|(id, breakpoint)| {
            [
                id.to_string(),
                kind(breakpoint).to_lowercase(),
                (if breakpoint.is_enabled { "yes" } else { "no" }).to_owned(),
                breakpoint.hits.to_string(),
                self.place_of(breakpoint),
                clauses(breakpoint).join(", "),
            ]
        }));
        match rows.len() {
            1 => self.say("No breakpoints or watchpoints."),
            _ => self.tabulate(&rows),
        }
        Ok(())
    }
}

fn kind(breakpoint: &Breakpoint) -> &'static str {
    match breakpoint.trigger {
        Trigger::Data(_, Watch::Write) => "Watchpoint",
        Trigger::Data(_, Watch::Read) => "Read watchpoint",
        Trigger::Data(_, Watch::Access) => "Access watchpoint",
        _ if breakpoint.is_temporary => "Temporary breakpoint",
        _ => "Breakpoint",
    }
}

fn clauses(breakpoint: &Breakpoint) -> Vec<String> {
    let hits = match breakpoint.hit_count {
        HitCount::Exactly(count) => Some(format!("hit {count}")),
        HitCount::AtLeast(count) => Some(format!("hit >={count}")),
        HitCount::Every(count) => Some(format!("hit %{count}")),
        _ => None,
    };
    let clauses = [
        breakpoint.context.map(|context| context.to_string()),
        breakpoint.tile.map(|tile| format!("tile {tile}")),
        hits,
        breakpoint.condition.as_ref().map(|it| format!("if {it}")),
    ];
    clauses.into_iter().flatten().collect()
}

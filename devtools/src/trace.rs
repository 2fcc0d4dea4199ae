//! The text trace: one line for each issue, with nothing in it that depends on the host.

use std::io::{self, Write};
use std::ops::ControlFlow;

use ipu_emulator::{Context, Delivery, Issue, Observer, Stop, Tile};
use ipu_host::numbers::counted;
use ipu_isa::{Cycles, Instruction};

use crate::run::Part;

/// An endless loop must not fill the disk.
const MAX_LINES: u64 = 10_000_000;
/// The cycles of several tiles that are put in order at a time.
const WINDOW: Cycles = Cycles(1024);

/// Pauses the run when it can write no more.
pub(crate) struct Trace<'a> {
    out: &'a mut dyn Write,
    contexts: &'a [Context],
    origin: Cycles,
    lines: u64,
    status: io::Result<()>,
}

impl<'a> Trace<'a> {
    pub(crate) fn new(out: &'a mut dyn Write, contexts: &'a [Context], origin: Cycles) -> Self {
        Self {
            out,
            contexts,
            origin,
            lines: 0,
            status: Ok(()),
        }
    }

    pub(crate) fn close(self) -> io::Result<()> {
        self.status.and_then(|()| self.out.flush())
    }
}

/// All of an issue's line but its cycle.
fn write_issue(out: &mut dyn Write, issue: &Issue) -> io::Result<()> {
    let text = |word| {
        let instruction = Instruction::decode_as_hardware(word);
        instruction.map_or_else(|| format!(".word {word:#010x}"), |known| known.to_string())
    };
    write!(out, "{:10}  {}  ", issue.context, issue.pc)?;
    match *issue.words() {
        [main, aux] => writeln!(out, "{{ {} ; {} }}", text(main), text(aux)),
        ref words => (words.iter()).try_for_each(|&word| writeln!(out, "{}", text(word))),
    }
}

fn write_cut(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# the trace is cut after {MAX_LINES} issues")
}

impl Observer for Trace<'_> {
    fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
        if !self.contexts.contains(&issue.context) {
            return ControlFlow::Continue(());
        }
        if self.lines == MAX_LINES {
            self.status = write_cut(self.out);
            return ControlFlow::Break(());
        }
        self.lines += 1;
        self.status = write!(self.out, "{:>8}  ", issue.cycle - self.origin)
            .and_then(|()| write_issue(self.out, issue));
        if self.status.is_ok() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}

enum Event<'a> {
    Issue(Issue),
    Arrival(&'a Delivery),
}

/// Collects the issues of some contexts.
struct Issues<'a>(&'a [Context], Vec<Issue>);

impl Observer for Issues<'_> {
    fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
        self.1
            .extend(self.0.contains(&issue.context).then_some(issue));
        ControlFlow::Continue(())
    }
}

/// Replays some tiles side by side, and writes their issues and arrivals in the order of time.
pub(crate) fn of_tiles(
    out: &mut dyn Write,
    parts: &[&Part],
    contexts: &[Context],
    origin: Cycles,
) -> io::Result<()> {
    let mut replays = Vec::from_iter(parts.iter().map(|part| Replay::of(part)));
    let (mut edge, mut lines) = (origin, 0);
    while !replays.is_empty() {
        edge += WINDOW;
        let mut events = Vec::new();
        replays.retain_mut(|replay| replay.advance(edge, contexts, &mut events));
        events.sort_by_key(|&(cycle, ..)| cycle);
        for (cycle, tile, event) in events {
            if lines == MAX_LINES {
                return write_cut(out).and_then(|()| out.flush());
            }
            write!(out, "{:>8}  tile {tile:<4}  ", cycle - origin)?;
            match event {
                Event::Issue(issue) => write_issue(out, &issue)?,
                Event::Arrival(Delivery { from, address, .. }) => writeln!(
                    out,
                    "{:10}  {address}  {} from {} of {}, sent from cycle {} by {}",
                    "receives",
                    counted(from.bytes() / 4, "word"),
                    from.address,
                    from.by.site,
                    from.by.cycle - origin,
                    from.by.pc,
                )?,
            }
            lines += 1;
        }
    }
    out.flush()
}

struct Replay<'a> {
    part: &'a Part,
    /// `None` once it has stopped.
    tile: Option<Tile>,
    arrivals: &'a [Delivery],
}

impl<'a> Replay<'a> {
    fn of(part: &'a Part) -> Self {
        Self {
            part,
            tile: Some(Tile::clone(&part.start)),
            arrivals: &part.traffic.received,
        }
    }

    /// Adds the events before a cycle, each with its cycle and tile. Returns whether more may come.
    fn advance(
        &mut self,
        edge: Cycles,
        contexts: &[Context],
        events: &mut Vec<(Cycles, u32, Event<'a>)>,
    ) -> bool {
        let (Part { id, end, .. }, mut issues) = (self.part, Issues(contexts, Vec::new()));
        let due = self.arrivals.partition_point(|it| it.to.cycle < edge);
        let due = self.arrivals.split_off(..due).unwrap_or_default();
        events.extend(due.iter().map(|it| (it.to.cycle, *id, Event::Arrival(it))));
        self.tile.take_if(|tile| {
            tile.run_observed(&mut issues, edge.min(*end)) != Stop::Deadline || edge >= *end
        });
        events.extend(
            issues
                .1
                .into_iter()
                .map(|it| (it.cycle, *id, Event::Issue(it))),
        );
        self.tile.is_some() || !self.arrivals.is_empty()
    }
}

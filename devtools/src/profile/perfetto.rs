//! A profile as a trace in Chrome's JSON format.
//!
//! The format counts microseconds, and Perfetto keeps whole nanoseconds. A cycle is shorter than
//! that, so one cycle is written as one microsecond.

use foldhash::HashMap;
use ipu_emulator::Context;
use serde_json::{Value, json};

use super::barrel::{Barrel, Turn};
use super::stages::Activity;
use super::{Chip, Profile, Use};

/// The most slices on the tiles' tracks.
const TILE_SLICES: usize = 300_000;

/// A group of tracks, which the format calls a process.
#[derive(Clone, Copy)]
enum Group {
    Chip = 1,
    Tiles,
    Barrel,
}

/// A group, and a track in it.
#[derive(Clone, Copy)]
struct Track(Group, usize);

#[derive(Default)]
struct Events(Vec<String>);

impl Events {
    fn push(&mut self, Track(group, track): Track, mut event: Value) {
        // Threads are numbered across processes, and share no number with one.
        (event["pid"], event["tid"]) = (json!(group as u8), json!(group as usize * 10_000 + track));
        self.0.push(event.to_string());
    }

    fn name(&mut self, track: Track, what: &str, name: &str) {
        self.push(
            track,
            json!({ "ph": "M", "name": what, "args": { "name": name } }),
        );
    }

    fn slice(&mut self, track: Track, name: &str, kind: &str, start: u64, cycles: u64) {
        let event = json!({ "ph": "X", "name": name, "cat": kind, "ts": start, "dur": cycles });
        if cycles > 0 {
            self.push(track, event);
        }
    }

    fn mark(&mut self, track: Track, name: &str, at: u64) {
        self.push(
            track,
            json!({ "ph": "i", "s": "p", "name": name, "ts": at }),
        );
    }
}

pub(super) fn trace(profile: &Profile) -> String {
    let mut events = Events::default();
    let first = match &profile.chip {
        Some(chip) => {
            supersteps(&mut events, chip);
            tiles(&mut events, chip);
            Group::Chip
        }
        None => {
            barrel(&mut events, profile);
            Group::Barrel
        }
    };
    events.name(Track(first, 0), "process_name", &profile.title);
    if let Some(halt) = &profile.halt {
        events.mark(Track(first, 0), halt, profile.cycles.0);
    }
    let mut about = json!({ "target": profile.target.name(), "unit": "1 µs stands for 1 cycle" });
    if let Some(compiler) = &profile.compiler {
        about["compiler"] = json!(compiler);
    }
    let events = events.0.join(",\n");
    format!("{{\"traceEvents\":[\n{events}\n],\"otherData\":{about}}}\n")
}

/// A track for each context, and on it a slice for each issue and each stall.
fn barrel(events: &mut Events, profile: &Profile) {
    let Barrel { exact, cycles, .. } = &profile.barrel;
    let track = |context: Context| Track(Group::Barrel, context.index());
    for context in Context::ALL {
        events.name(track(context), "thread_name", &context.to_string());
    }
    let mut names = HashMap::default();
    for (file, line) in profile.lines() {
        for placed in &line.instructions {
            let name = format!("{}  ({}:{})", placed.text, file.path, line.number);
            names.insert(placed.key, name);
        }
    }
    let round = Context::WORKERS.len();
    let same =
        |a: &Turn, b: &Turn| a.purpose.is_stall() && (a.site, a.purpose) == (b.site, b.purpose);
    let mut now = 0;
    for turns in exact.chunk_by(same) {
        let (turn, start) = (turns[0], now);
        now += turns.len();
        let (Some(context), Some(text)) = (turn.context, names.get(&turn.site)) else {
            continue;
        };
        let (name, length) = match turn.purpose {
            Use::Latency => continue,
            Use::WorkerIssue => {
                let later = exact[start..].iter().step_by(round).skip(1);
                let waits = later.take_while(|turn| turn.purpose == Use::Latency);
                (text.as_str(), round * (1 + waits.count()))
            }
            Use::SupervisorIssue => (text.as_str(), 1),
            stall => (stall.name(), turns.len()),
        };
        let kind = if turn.purpose.is_stall() {
            "stall"
        } else {
            "issue"
        };
        events.slice(track(context), name, kind, start as u64, length as u64);
    }
    if *cycles > exact.len() as u64 {
        let text = format!("the trace is cut here; the run has {cycles} cycles");
        events.mark(Track(Group::Barrel, 0), &text, exact.len() as u64);
    }
}

/// Tracks for the phases, the compute sets, and what the chip as a whole does.
fn supersteps(events: &mut Events, chip: &Chip) {
    let [phases, steps, kinds] = [0, 1, 2].map(|track| Track(Group::Chip, track));
    for (track, name) in [
        (phases, "phase"),
        (steps, "compute set"),
        (kinds, "superstep"),
    ] {
        events.name(track, "thread_name", name);
    }
    let mut end = 0;
    for stages in chip.stages.all.chunk_by(|a, b| a.label.0 == b.label.0) {
        for stage in stages {
            let (cost, name) = (stage.cost, &chip.steps[stage.label.1].name);
            events.slice(steps, name, "step", stage.start, cost.cycles().0);
            end = stage.start;
            for (kind, cycles) in [
                ("sync", cost.sync),
                ("exchange", cost.exchange),
                ("compute", cost.compute),
            ] {
                events.slice(kinds, kind, kind, end, cycles.0);
                end += cycles.0;
            }
        }
        if let (Some(phase), start) = (stages[0].label.0, stages[0].start) {
            events.slice(
                phases,
                &chip.phases[phase].name,
                "phase",
                start,
                end - start,
            );
        }
    }
    if chip.supersteps > chip.stages.all.len() as u64 {
        let text = format!(
            "the trace is cut here; the run has {} supersteps",
            chip.supersteps
        );
        events.mark(phases, &text, end);
    }
}

/// A track for each tile in use, with a slice for each of its launches and exchange rows.
fn tiles(events: &mut Events, chip: &Chip) {
    let track = |tile| Track(Group::Tiles, tile);
    events.name(track(0), "process_name", "tiles");
    for (tile, totals) in chip.tiles.iter().enumerate() {
        if totals.memory.is_some() {
            events.name(track(tile), "thread_name", &format!("tile {tile}"));
        }
    }
    let (mut cut, first) = (chip.stages.cut, events.0.len());
    for stage in &chip.stages.all {
        if events.0.len() - first > TILE_SLICES {
            cut = cut.into_iter().chain([stage.start]).min();
            break;
        }
        let (name, kind) = match stage.activity {
            Activity::Compute => (&*chip.steps[stage.label.1].name, "compute"),
            Activity::Exchange => ("exchange", "exchange"),
        };
        for span in chip.stages.spans_of(stage) {
            let start = stage.released().saturating_add_signed(span.offset);
            for tile in span.tile..span.tile + span.tiles {
                events.slice(track(tile as usize), name, kind, start, span.cycles);
            }
        }
    }
    if let Some(cut) = cut {
        events.mark(track(0), "the tiles' tracks are cut here", cut);
    }
}

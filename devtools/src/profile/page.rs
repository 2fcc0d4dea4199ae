//! A profile as one HTML page. The files in `page/` draw it from the JSON that is made here.

use std::fmt::Write;

use foldhash::HashMap;
use ipu_host::TileMemory;
use serde_json::{Value, json};

use super::chip::Stage;
use super::listing::Placed;
use super::picture::Column;
use super::text::plain;
use super::{Chip, Line, Part, Profile, SourceFile, Tally, TileTotals, Use};

const FRAME: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 6] = [
    include_str!("page/common.js"),
    include_str!("page/timeline.js"),
    include_str!("page/source.js"),
    include_str!("page/barrel.js"),
    include_str!("page/chip.js"),
    include_str!("page/main.js"),
];
/// A tile's compute in a bin is one of so many letters after `a`, which stands for none.
const SHADES: u64 = 25;
/// How many of a tile's largest allocations are named.
const LARGEST: usize = 3;

/// Whether `text` is the start of the page of a profile.
pub(crate) fn is_page(text: &str) -> bool {
    text.starts_with("<!DOCTYPE html>") && text.contains("<title>ipu profile</title>")
}

pub(super) fn page(profile: &Profile) -> String {
    // Without `<`, nothing in the data can end its element or open a comment.
    let data = data(profile).to_string().replace('<', "\\u003c");
    // The data goes in last, so that no placeholder in it is filled.
    FRAME
        .replace("/*style*/", STYLE)
        .replace("/*script*/", &SCRIPTS.join("\n"))
        .replace("/*data*/", &data)
}

fn data(profile: &Profile) -> Value {
    let purpose = |purpose: Use| json!({ "name": purpose.name(), "stall": purpose.is_stall() });
    json!({
        "title": profile.title,
        "target": profile.target.name(),
        "compiler": profile.compiler,
        "clock": profile.target.clock_hz(),
        "cycles": profile.cycles.0,
        "halt": profile.halt,
        "uses": Use::ALL.map(purpose),
        "total": tally(&profile.total()),
        "files": profile.files.iter().map(file).collect::<Value>(),
        "barrel": barrel(profile),
        "chip": profile.chip.as_ref().map(chip),
    })
}

/// The cycles of each use, then the empty main and aux halves. Null if nothing ran.
fn tally(tally: &Tally) -> Value {
    if *tally == Tally::default() {
        return Value::Null;
    }
    let empty = [tally.empty_main, tally.empty_aux];
    tally.uses.into_iter().chain(empty).collect()
}

fn file(file: &SourceFile) -> Value {
    let instruction = |placed: &Placed| {
        let address = placed.key.pc.to_string();
        json!([address, placed.text, tally(&placed.tally), placed.caller])
    };
    let line = |line: &Line| {
        if !line.ran() {
            return json!([line.number, line.text]);
        }
        let code: Value = line.instructions.iter().map(instruction).collect();
        let early = line.early.map(|register| register.to_string());
        json!([
            line.number,
            line.text,
            tally(&line.own),
            tally(&line.called),
            early,
            code
        ])
    };
    let lines: Value = file.lines.iter().map(line).collect();
    json!({ "path": file.path, "hasText": file.has_text, "lines": lines })
}

/// Each exact cycle is three numbers: its instruction, counted through the files; its use; its context.
fn barrel(profile: &Profile) -> Value {
    let instructions = profile.lines().flat_map(|(_, line)| &line.instructions);
    let places: HashMap<_, _> = instructions.map(|placed| placed.key).zip(0_i64..).collect();
    let barrel = &profile.barrel;
    let exact = barrel.exact.iter().flat_map(|turn| {
        let context = turn.context.map_or(-1, |context| context.index() as i64);
        [places[&turn.site], turn.purpose as i64, context]
    });
    json!({
        "cycles": barrel.cycles,
        "exact": exact.collect::<Value>(),
        "width": barrel.width,
        "bins": barrel.bins,
    })
}

fn chip(chip: &Chip) -> Value {
    let (picture, cost) = (&chip.picture, chip.total);
    let column = |(index, bin): (u64, &Column)| {
        column(
            bin,
            picture.width.min(cost.cycles().0 - index * picture.width),
        )
    };
    json!({
        "cost": [cost.compute.0, cost.exchange.0, cost.sync.0],
        "supersteps": chip.supersteps,
        "phases": chip.phases.iter().map(part).collect::<Value>(),
        "steps": chip.steps.iter().map(part).collect::<Value>(),
        "tiles": chip.tiles.iter().map(tile).collect::<Value>(),
        "width": picture.width,
        "columns": (0..).zip(&picture.columns).map(column).collect::<Value>(),
        "stages": chip.stages.iter().map(stage).collect::<Value>(),
        "spansCut": chip.spans_cut,
        "barrelOf": chip.barrel_of,
    })
}

fn part(part: &Part) -> Value {
    json!({
        "name": part.name,
        "supersteps": part.supersteps,
        "cost": [part.cost.compute.0, part.cost.exchange.0, part.cost.sync.0],
        "busy": part.busy.0,
        "bytes": part.cost.exchanged_bytes,
    })
}

fn tile(tile: &TileTotals) -> Value {
    let memory = |of: &TileMemory| {
        let largest = of.largest.iter().take(LARGEST);
        let largest: Value = largest
            .map(|(name, bytes)| json!([plain(name), bytes]))
            .collect();
        let parts = [of.code, of.exchange_code, of.stacks, of.tables, of.data];
        json!([of.capacity, parts, largest])
    };
    json!([
        tile.busy.0,
        tile.sent,
        tile.received,
        tile.memory.as_ref().map(memory)
    ])
}

/// The tiles are letters, each followed by a count if it is repeated.
fn column(column: &Column, width: u64) -> Value {
    // Rounding up keeps the shortest launch visible.
    let shade = |&cycles: &u64| char::from(b'a' + (cycles * SHADES).div_ceil(width) as u8);
    let shades: Vec<_> = column.compute.iter().map(shade).collect();
    let mut tiles = String::new();
    for run in shades.chunk_by(char::eq) {
        tiles.push(run[0]);
        if run.len() > 1 {
            _ = write!(tiles, "{}", run.len());
        }
    }
    let longest = column.labels.iter().max_by_key(|(_, cycles)| **cycles);
    json!([
        tiles,
        column.exchange,
        column.sync,
        longest.map(|(label, _)| label)
    ])
}

/// Each span is four numbers: its first tile, its tiles, its lead on the superstep and its cycles.
fn stage(stage: &Stage) -> Value {
    let spans = stage.spans.iter().flat_map(|span| {
        let lead = stage.start as i64 - span.start as i64;
        [
            span.tile.into(),
            span.tiles.into(),
            lead,
            (span.end - span.start) as i64,
        ]
    });
    let cost = [stage.cost.compute, stage.cost.exchange, stage.cost.sync].map(|cycles| cycles.0);
    json!([stage.label, cost, spans.collect::<Value>()])
}

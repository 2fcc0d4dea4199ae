//! A profile as one HTML page. The files in `page/` draw it from the JSON that is made here.

mod chip;

use std::io::Write;

use base64::Engine;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use foldhash::HashMap;
use ipu_isa::{Mode, Target, Work};
use serde_json::{Value, json};

use super::barrel::Barrel;
use super::listing::Placed;
use super::sites::Key;
use super::{Function, Line, Loop, Profile, SourceFile, Tally, Use};

const FRAME: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: [&str; 9] = [
    include_str!("page/common.js"),
    include_str!("page/timeline.js"),
    include_str!("page/source.js"),
    include_str!("page/code.js"),
    include_str!("page/barrel.js"),
    include_str!("page/tiles.js"),
    include_str!("page/memory.js"),
    include_str!("page/chip.js"),
    include_str!("page/main.js"),
];

/// The number of each instruction, counted through the files.
type Places = HashMap<Key, i64>;

/// Whether `text` is the start of the page of a profile.
pub(crate) fn is_page(text: &str) -> bool {
    text.starts_with("<!DOCTYPE html>") && text.contains("<title>ipu profile</title>")
}

pub(super) fn page(profile: &Profile) -> String {
    FRAME
        .replace("/*style*/", STYLE)
        .replace("/*script*/", &SCRIPTS.join("\n"))
        .replace("/*data*/", &pack(&data(profile)))
}

/// Compressed, and in Base64, in which nothing can end the element or open a comment.
fn pack(data: &Value) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    let written = encoder.write_all(data.to_string().as_bytes());
    let bytes = written.and_then(|()| encoder.finish());
    base64::engine::general_purpose::STANDARD.encode(bytes.expect("writing to memory cannot fail"))
}

fn data(profile: &Profile) -> Value {
    let purpose = |purpose: Use| json!({ "name": purpose.name(), "stall": purpose.is_stall() });
    let (total, target) = (profile.total(), profile.target);
    let instructions = profile.lines().flat_map(|(_, line)| &line.instructions);
    let places: HashMap<_, _> = instructions.map(|placed| placed.key).zip(0..).collect();
    json!({
        "title": profile.title,
        "target": profile.target.name(),
        "compiler": profile.compiler,
        "clock": profile.target.clock_hz(),
        "cycles": profile.cycles.0,
        "halt": profile.halt,
        "uses": Use::ALL.map(purpose),
        "total": tally(&total),
        "work": work(&total, target),
        "peakFlops": Work::ELEMENT_BYTES.map(|bytes| target.peak_flops(bytes)),
        "peakBytes": Work::PEAK_BYTES,
        "functions": profile.functions.iter().map(|it| function(it, target)).collect::<Value>(),
        "loops": profile.loops.iter().map(|it| a_loop(it, target, &places)).collect::<Value>(),
        "files": profile.files.iter().map(file).collect::<Value>(),
        "barrel": barrel(&profile.barrel, &places),
        "chip": profile.chip.as_ref().map(chip::chip),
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

fn work(tally: &Tally, target: Target) -> Value {
    let (work, shares) = (tally.work, tally.shares_of_peak(target));
    json!({
        "flops": work.flops,
        "bytes": [work.loaded, work.stored],
        "shares": [shares.flops, shares.loads, shares.stores],
    })
}

fn function(function: &Function, target: Target) -> Value {
    json!({
        "name": function.name,
        "inlinedIn": function.inlined_in,
        "isWorker": function.mode == Mode::Worker,
        "tally": tally(&function.tally),
        "work": work(&function.tally, target),
    })
}

fn a_loop(it: &Loop, target: Target, places: &Places) -> Value {
    let expected = it.expected.as_ref();
    json!({
        "heading": places[&it.heading],
        "first": it.addresses.start().0,
        "last": it.addresses.end().0,
        "passes": it.passes,
        "cost": it.cost_in_words(),
        "static": expected.map(|it| [it.headline(), it.details()]),
        "tally": tally(&it.tally),
        "work": work(&it.tally, target),
    })
}

fn file(file: &SourceFile) -> Value {
    let instruction = |placed: &Placed| {
        let (address, is_runtime) = (placed.key.pc.0, placed.key.caller.is_some());
        json!([
            address,
            placed.text,
            tally(&placed.tally),
            placed.call,
            placed.function,
            is_runtime,
            placed.target.map(|target| target.0)
        ])
    };
    let line = |line: &Line| {
        if !line.ran() {
            return json!([line.number, line.text]);
        }
        let code: Value = line.instructions.iter().map(instruction).collect();
        let expansions = line.expansions().into_iter();
        let expansions: Value = expansions
            .map(|it| json!([it.text, it.call, tally(&it.tally)]))
            .collect();
        let early = line.early.map(|register| register.to_string());
        json!([
            line.number,
            line.text,
            tally(&line.own),
            tally(&line.called),
            early,
            code,
            expansions
        ])
    };
    let lines: Value = file.lines.iter().map(line).collect();
    json!({ "path": file.path, "hasText": file.has_text, "lines": lines })
}

/// Each exact cycle is three numbers: its instruction; its use; its context.
fn barrel(barrel: &Barrel, places: &Places) -> Value {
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

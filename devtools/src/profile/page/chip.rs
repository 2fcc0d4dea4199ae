//! The page's data about a graph.

use ipu_host::TileMemory;
use serde_json::{Value, json};

use crate::profile::picture::Column;
use crate::profile::stages::{Span, Stage};
use crate::profile::text::plain;
use crate::profile::{Chip, LiveMemory, Part, TileTotals};

/// The most rows of the binned picture, which is as many pixels high. Neighbouring tiles share one.
const ROWS: usize = 368;
/// A row's share of a bin is one of so many letters after `a`, which stands for none.
const SHADES: u64 = 12;
/// How many of a tile's largest allocations are named.
const LARGEST: usize = 3;

pub(super) fn chip(chip: &Chip) -> Value {
    let (picture, stages, cost) = (&chip.picture, &chip.stages, chip.total);
    let tiles = 0..chip.tiles.len();
    let shown = Vec::from_iter(tiles.filter(|&tile| chip.tiles[tile].memory.is_some()));
    let band = shown.len().div_ceil(ROWS).max(1);
    let column = |(index, bin): (u64, &Column)| {
        let width = picture.width.min(cost.cycles().0 - index * picture.width);
        column(bin, width, shown.chunks(band))
    };
    json!({
        "cost": [cost.compute.0, cost.exchange.0, cost.sync.0],
        "supersteps": chip.supersteps,
        "phases": chip.phases.iter().map(part).collect::<Value>(),
        "steps": chip.steps.iter().map(part).collect::<Value>(),
        "tiles": chip.tiles.iter().map(tile).collect::<Value>(),
        "width": picture.width,
        "band": band,
        "shades": SHADES,
        "columns": (0..).zip(&picture.columns).map(column).collect::<Value>(),
        "stages": stages.all.iter().map(stage).collect::<Value>(),
        "patterns": stages.patterns.iter().map(|spans| pattern(spans)).collect::<Value>(),
        "spansCut": stages.cut,
        "live": chip.live.iter().map(live).collect::<Value>(),
        "barrelOf": chip.barrel_of,
    })
}

fn part(part: &Part) -> Value {
    json!({
        "name": part.name,
        "supersteps": part.supersteps,
        "cost": [part.cost.compute.0, part.cost.exchange.0, part.cost.sync.0],
        "busy": part.busy.0,
        "exchanging": part.exchanging.0,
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
        tile.memory.as_ref().map(memory),
        tile.exchanging.0
    ])
}

fn live(live: &LiveMemory) -> Value {
    json!({ "tile": live.tile.map(|tile| tile.0), "peak": live.peak(), "holders": live.holders })
}

/// The compute of the rows is a letter for each, and so is their exchange.
fn column<'a>(
    column: &Column,
    width: u64,
    rows: impl Iterator<Item = &'a [usize]> + Clone,
) -> Value {
    let shades = [0, 1].map(|activity| {
        let shade = |tiles: &[usize]| {
            let cycles: u64 = tiles.iter().map(|&tile| column.tiles[tile][activity]).sum();
            // Rounding up keeps the shortest launch visible.
            char::from(b'a' + (cycles * SHADES).div_ceil(width * tiles.len() as u64) as u8)
        };
        String::from_iter(rows.clone().map(shade))
    });
    let longest = column.labels.iter().max_by_key(|(_, cycles)| **cycles);
    json!([
        shades,
        column.exchange,
        column.sync,
        longest.map(|(label, _)| label)
    ])
}

fn stage(stage: &Stage) -> Value {
    let cost = [stage.cost.compute, stage.cost.exchange, stage.cost.sync].map(|cycles| cycles.0);
    json!([stage.label, cost, stage.activity as u8, stage.pattern])
}

/// Four lists with a number for each span: the tiles that it skips, its tiles, its offset and its
/// cycles. Like numbers that lie together pack best.
fn pattern(spans: &[Span]) -> Value {
    let ends = std::iter::once(0).chain(spans.iter().map(|span| span.tile + span.tiles));
    json!([
        Vec::from_iter(spans.iter().zip(ends).map(|(span, end)| span.tile - end)),
        Vec::from_iter(spans.iter().map(|span| span.tiles)),
        Vec::from_iter(spans.iter().map(|span| span.offset)),
        Vec::from_iter(spans.iter().map(|span| span.cycles)),
    ])
}

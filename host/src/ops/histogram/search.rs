//! Counting numbers that no type of the chip holds, as keys of several words.

use super::exact::constant;
use super::{COUNT, Number, Room, SUM};
use crate::ops::{Reduction, reduce};
use crate::{Graph, Program, Result, Scalar, Tensor};

const WORKERS: usize = 6;
/// A tile gets at least this many keys, so that a little data does not send the levels far.
const LEAST_KEYS: usize = 8 * WORKERS;

/// A constant with the first `words` words of each number's key.
fn keys(
    graph: &mut Graph,
    name: &str,
    numbers: impl Iterator<Item = Number>,
    words: usize,
) -> Result<Tensor> {
    let split = |number: Number| [64, 32, 0].map(|shift| (number.key() >> shift) as u32);
    let keys = numbers.flat_map(|number| split(number).into_iter().take(words));
    let keys = constant(graph, name, Scalar::U32, keys.map(u32::to_le_bytes))?;
    graph.map_in_grains(&keys, words, words * LEAST_KEYS)?;
    Ok(keys)
}

/// The u32 counts of at least one value. Two `words` hold a double, and three any number.
pub(super) fn histogram(
    graph: &mut Graph,
    program: &mut Program,
    values: impl Iterator<Item = Number>,
    levels: impl ExactSizeIterator<Item = Number>,
    words: usize,
    absolute: bool,
) -> Result<Tensor> {
    let length = levels.len();
    let data = keys(graph, "data", values, words)?;
    let levels = keys(graph, "levels", levels, words)?;
    let room = Room {
        target: graph.target(),
        tiles: graph.tiles(),
        size: words * size_of::<u32>(),
    };

    let mut shares = Vec::new();
    for (tile, ranges) in graph.tile_mapping(&data)? {
        let held = data.select(&ranges)?;
        // Each worker needs a row of counts.
        let spare_rows = room.scratch_words(held.len() / words, length) / (length + 1);
        let workers = spare_rows.clamp(1, WORKERS);
        let share = (held.len() / words).div_ceil(workers) * words;
        for start in (0..held.len()).step_by(share) {
            shares.push((tile, held.slice(0, start..held.len().min(start + share))?));
        }
    }
    let rows = graph.add_variable("histogram/rows", Scalar::U32, &[shares.len(), length + 1])?;
    let (set, class) = (
        graph.add_compute_set(COUNT),
        format!("HistogramSearch{words}"),
    );
    for (index, (tile, share)) in shares.into_iter().enumerate() {
        let row = rows.index(index)?;
        graph.set_tile(&row, tile)?;
        graph
            .add_vertex(set, &class, tile)?
            .connect("data", &share)?
            .connect("levels", &levels)?
            .connect("counts", &row)?
            .set_count("length", length)?
            .set("absolute", if absolute { u32::MAX } else { 0 })?;
    }

    let (mut count, mut sum) = (Program::new(), Program::new());
    count.execute(set);
    let counts = reduce(graph, &mut sum, &rows, &[0], Reduction::Sum, Scalar::U32)?;
    program.phase(COUNT, count);
    program.phase(SUM, sum);
    Ok(counts)
}

//! The `[state]` table of a saved case.

use ipu_emulator::{Context, Tile};
use ipu_isa::Csr;

use super::spelling::list;
use crate::case::state::table_name;

fn bits(words: impl IntoIterator<Item = u32>) -> String {
    list(words.into_iter().map(|word| format!("\"{word:#010x}\"")))
}

/// The weights of `tile`, and each worker's accumulators and `$TAS`, bit for bit.
pub(super) fn table(tile: &Tile) -> String {
    let unit = |entries: &[u64]| {
        let words = entries
            .iter()
            .flat_map(|&it| [it as u32, (it >> 32) as u32]);
        format!("    {},\n", bits(words))
    };
    let units: String = tile.weights().chunks(4).map(unit).collect();
    let count = 2 * tile.target().amp_units() as usize;
    let worker = |worker| {
        let (name, tas) = (table_name(worker), tile.csr(worker, Csr::Tas).unwrap_or(0));
        let accumulators = bits(tile.accumulators(worker).into_iter().take(count));
        format!("{name}.TAS = \"{tas:#010x}\"\n{name}.AACC = {accumulators}\n")
    };
    let workers = Context::WORKERS.map(worker).concat();
    format!("\n[state]\nCWEI = [\n{units}]\n{workers}")
}

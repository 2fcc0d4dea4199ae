//! The options that choose a vertex of an operation, and the command that chooses a faulting one.

use std::num::NonZeroU64;

use ipu_devtools::debug::Choice;
use ipu_host::{TileId, VertexFault};

/// The group of the options that act on a chosen vertex.
pub(super) const ACTION: &str = "vertex_action";

/// The options that the offered command replaces. Each takes a value.
const REPLACED: [&str; 8] = [
    "--save-vertex",
    "--vertex",
    "--compute-set",
    "--phase",
    "--on-tile",
    "--superstep",
    "--index",
    "--nth",
];

/// Which vertex `--debug` or `--save-vertex` is for.
#[derive(Debug, clap::Args)]
#[group(id = "choice", multiple = true, requires = ACTION)]
pub(super) struct Options {
    /// Choose a vertex of this class
    #[arg(long, value_name = "CLASS")]
    vertex: Option<String>,
    /// Choose one in a compute set of this name
    #[arg(long, value_name = "NAME")]
    compute_set: Option<String>,
    /// Choose one in this phase
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// Choose one on this tile
    #[arg(long, value_name = "TILE")]
    on_tile: Option<u32>,
    /// Choose one in this superstep, counted from 0
    #[arg(long, value_name = "N")]
    superstep: Option<u64>,
    /// Choose one by its place in its compute set, counted from 0
    #[arg(long, value_name = "N")]
    index: Option<usize>,
    /// Choose the Nth of the vertices that match
    #[arg(long, value_name = "N", default_value = "1")]
    nth: NonZeroU64,
}

impl Options {
    pub(super) fn choice(&self) -> Choice {
        let mut choice = Choice::default();
        choice.class.clone_from(&self.vertex);
        choice.compute_set.clone_from(&self.compute_set);
        choice.phase.clone_from(&self.phase);
        choice.tile = self.on_tile.map(TileId);
        choice.superstep = self.superstep;
        choice.index = self.index;
        choice.skip = self.nth.get() - 1;
        choice
    }
}

/// The command line of this process, changed to save the vertex that has faulted.
pub(super) fn saving_command(fault: &VertexFault) -> Option<String> {
    let (index, superstep) = (fault.vertex.as_ref()?.0, fault.superstep);
    let is_free = |name: &String| ipu_devtools::save::check_path(name.as_ref()).is_ok();
    let numbered = (2..100).map(|number| format!("fault-{number}.toml"));
    let name = ["fault.toml".to_owned()]
        .into_iter()
        .chain(numbered)
        .find(is_free);
    let name = name.as_deref().unwrap_or("FILE.toml");

    let mut words = crate::words().map(|word| word.to_string_lossy().into_owned());
    let (mut kept, mut operands) = (vec!["ipu".to_owned()], Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            _ if word == "--" => operands.extend([word].into_iter().chain(&mut words).map(quoted)),
            Some((option, _)) if REPLACED.contains(&option) => {}
            _ if REPLACED.contains(&&*word) => _ = words.next(),
            _ => kept.push(quoted(word)),
        }
    }
    kept.push(format!(
        "--save-vertex {name} --superstep {superstep} --index {index}"
    ));
    Some([kept, operands].concat().join(" "))
}

/// A word as a POSIX shell needs it.
fn quoted(word: String) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,:+@".contains(c);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word,
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

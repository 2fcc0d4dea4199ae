//! Tests of case files, placement and the runner, on files held in memory.

mod case;
mod graph_stops;
mod graphs;
mod inspect;
mod layouts;
mod npy;
mod placement;
mod save;
mod session;

use ipu_asm::{Diagnostic, MemoryFiles};
use ipu_devtools::{Case, Data, Error};

/// Three lines that every vertex case starts with.
const HEAD: &str = "sources = ['k.S']\nvertex = 'K'\nkind = 'worker'\n";

fn read(text: &str, files: MemoryFiles) -> Result<Case, Error> {
    Case::read("case.toml", &files.with("case.toml", text))
}

fn with_fields(fields: &str) -> String {
    format!("{HEAD}[fields]\n{fields}")
}

fn complaint<T>(result: Result<T, Error>) -> Diagnostic {
    match result {
        Err(Error::Case(diagnostic)) => *diagnostic,
        Err(error) => panic!("the code was blamed: {error}"),
        Ok(_) => panic!("the case was accepted"),
    }
}

fn numbers(data: &Data) -> Vec<f64> {
    data.values().map(|value| value.to_f64()).collect()
}

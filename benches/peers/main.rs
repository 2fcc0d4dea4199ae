//! `cargo bench --bench peers`: our workloads and their peers, in turn. Arguments pick workloads
//! by name. It prints the tables of `docs/performance.md`, which has the method.

mod assembler;
mod commands;
mod editor;
mod emulated;
mod entries;
mod growth;
mod loops;
mod lu;
mod measure;
mod operations;
mod options;
mod peer;
mod python;
mod suite;
mod table;

use options::OPTIONS;

type Failure = Box<dyn std::error::Error>;

/// The top of the repository.
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> std::process::ExitCode {
    let parts = [
        suite::compare,
        loops::compare,
        entries::measure,
        python::compare,
        lu::compare,
        growth::measure,
        assembler::compare,
        editor::measure,
    ];
    // A part that fails does not cost the others their figures.
    let failures = parts.into_iter().filter_map(|part| part().err());
    let mut failures = Vec::from_iter(failures.map(|failure| failure.to_string()));
    failures.extend(
        OPTIONS
            .unused()
            .map(|name| format!("no workload has `{name}` in its name")),
    );
    for failure in &failures {
        eprintln!("error: {failure}");
    }
    u8::from(!failures.is_empty()).into()
}

//! The front end, through the crate's public interface. Most of these tests need clang.

mod cache;
mod classes;
mod errors;
mod idioms;
mod linking;

use ipu_asm::MemoryFiles;
use ipu_compiler::{Error, Options, Unit};
use ipu_isa::Target;

/// What comes before the source of a test.
const HEAD: &str = "#include <poplar/Vertex.hpp>\nusing namespace poplar; ";

fn options() -> Options {
    Options::new(Target::Ipu2)
}

/// A file `k.cpp`, whose `source` starts on line 2.
fn unit_with(source: &str, options: &Options) -> Unit {
    let files = MemoryFiles::new().with("k.cpp", format!("{HEAD}{source}"));
    Unit::open("k.cpp", &files, options).unwrap()
}

fn unit(source: &str) -> Unit {
    unit_with(source, &options())
}

#[track_caller]
fn ok<T>(result: Result<T, Error>) -> T {
    result.unwrap_or_else(|error| panic!("{error}"))
}

/// Checks that the first error has these words, and gives its file, line and underlined text.
#[track_caller]
fn refused<T>(result: Result<T, Error>, words: &str) -> String {
    let error = result.err().expect("it should be refused");
    let mut errors =
        (error.diagnostics.iter()).filter(|it| it.severity == ipu_asm::Severity::Error);
    let first = errors.next().unwrap();
    assert!(first.to_string().contains(words), "{error}");
    let at = first.at.as_ref();
    at.map(|at| format!("{}:{} {}", at.file, at.line, &at.text[at.span.clone()]))
        .unwrap_or_default()
}

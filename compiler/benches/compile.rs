//! The time from a C++ source to a linked image of its first vertex, cold and cached.
//!
//! `cargo bench -p ipu-compiler -- [-IDIR]... [-DNAME]... [FILE]...`. Options apply to every file.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use ipu_asm::{DiskFiles, LinkOptions, link};
use ipu_compiler::{Options, Unit, Wanted};
use ipu_isa::Target;
use ipu_isa::abi::entry_symbol;

const SAMPLE: &str = "#include <poplar/Vertex.hpp>
struct Scale : poplar::Vertex {
  poplar::InOut<poplar::Vector<float>> x;
  float by;
  void compute() { for (float &item : x) item *= by; }
};";

fn main() -> Result<(), Box<dyn Error>> {
    let (mut options, mut paths) = (Options::new(Target::default()), Vec::new());
    for argument in std::env::args().skip(1) {
        match argument.split_at_checked(2) {
            Some(("-I", directory)) => options = options.include_dir(directory),
            Some(("-D", definition)) => options = options.define(definition),
            Some(("--", _)) => {}
            _ => paths.push(argument.into()),
        }
    }
    let directory = tempfile::tempdir()?;
    if paths.is_empty() {
        paths.push(directory.path().join("scale.cpp"));
        std::fs::write(&paths[0], SAMPLE)?;
    }
    let (mut colds, mut cacheds) = (Vec::new(), Vec::new());
    println!("{:>10} {:>10}", "cold", "cached");
    for (index, path) in paths.iter().enumerate() {
        options.cache = Some(directory.path().join(index.to_string()));
        match time(path, &options).and_then(|cold| Ok((cold, time(path, &options)?))) {
            Ok((cold, cached)) => {
                println!("{cold:>10.1?} {cached:>10.1?}  {}", path.display());
                colds.push(cold);
                cacheds.push(cached);
            }
            Err(error) => {
                let reason = error.to_string();
                println!(
                    "left out: {}: {}",
                    path.display(),
                    reason.lines().next().unwrap_or("")
                );
            }
        }
    }
    if let (Some(cold), Some(cached)) = (median(&mut colds), median(&mut cacheds)) {
        println!(
            "{cold:>10.1?} {cached:>10.1?}  the median of {} files",
            colds.len()
        );
    }
    Ok(())
}

fn time(path: &Path, options: &Options) -> Result<Duration, Box<dyn Error>> {
    let start = Instant::now();
    let unit = Unit::open(path, &DiskFiles, options)?;
    let is_compiled = |name: &String| unit.defines(&entry_symbol(name)).is_ok_and(|it| it);
    let name = unit
        .vertices()?
        .into_iter()
        .find(is_compiled)
        .ok_or("it has no vertex in C++")?;
    let entry = unit.class(&name)?.class.entry;
    let object = unit.compile(&[Wanted::Vertex(name)])?.object;
    link(&[object], &LinkOptions::new().entry(entry).open_stacks())?;
    Ok(start.elapsed())
}

fn median(times: &mut [Duration]) -> Option<Duration> {
    times.sort();
    times.get(times.len() / 2).copied()
}
